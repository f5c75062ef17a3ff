package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
)

// slowBurstsInARow is how many slow bursts show that bursts see a fault, and are not just noisy.
const slowBurstsInARow = 3

// addEvidence updates the port's evidence with a graded attempt, and notes in next which diagnoses that calls for.
func (r *results) addEvidence(a *attempt, next *followUp) {
	e := r.of(a.kind)
	now := r.now()
	if a.peer.instance == "" || a.skipped() {
		return
	}
	if a.err == nil {
		e.measured = now
	}
	if a.answered && a.partner && (a.err == nil || a.reached) {
		latest := caller{peerEvent{a.peer.instance, now}, a.relation == link.SameSwitch, a.grade != probe.GradeUnknown}
		e.noteCaller(latest, r.callerLifetime(a.kind))
	}
	if a.kind == probe.Latency {
		r.addReach(a)
	}
	if !a.answered && !a.near && (a.reached || a.err == nil) {
		recovered := e.trouble.Add(a.peer.instance, a.grade, a.err == nil)
		if recovered && a.kind == probe.Latency {
			// The port passes data again. A job may keep bandwidth probes from showing that for days.
			r.dropDead(r.of(probe.Bandwidth))
		}
	}
	switch {
	case a.grade == probe.GradeGood:
		r.addGood(a, e)
	case a.grade.Bad():
		r.addBad(a, e, next)
	}
	if a.tallied && a.kind != probe.Latency && (a.grade == probe.GradeGood || a.grade == probe.GradeSlow) {
		r.addToTally(a, e, next)
	}
}

// addReach notes whether a latency probe passed data. Any result, however slow, shows that the port is not dead.
func (r *results) addReach(a *attempt) {
	if a.answered && a.grade == probe.GradeUnreachable {
		r.stalling = a.peer.instance
	} else if a.answered && r.stalling == a.peer.instance {
		r.stalling = ""
	}
	if a.err != nil {
		return
	}
	r.reached.add(a.peer.instance, a.peer.asked)
	if bad := r.of(probe.Latency).inRole(a.role()); bad.dead() {
		*bad = badResults{}
	}
}

// dropDead forgets the bad results, and the blames, that say that the port passes no data.
func (r *results) dropDead(e *evidence) {
	for _, bad := range e.allBadResults() {
		if bad.dead() {
			*bad = badResults{}
		}
	}
}

// addGood clears the bad results and the blame of the attempt's kind and role. Bandwidth probes and
// bursts measure the same thing, so each may clear the other too.
func (r *results) addGood(a *attempt, e *evidence) {
	bursts := &r.of(probe.Burst).started
	bandwidth := r.of(probe.Bandwidth)
	switch {
	case a.answered:
	case a.kind == probe.Bandwidth: // A bandwidth probe overrules the bursts.
		r.burstsMislead = r.burstsMislead || bursts.count >= slowBurstsInARow
		*bursts = badResults{}
	case a.kind == probe.Burst:
		// A good burst clears bad bandwidth if bursts had shown the same fault. A blame from before
		// a restart has no histories. If it says that the port is dead, any good burst disproves it.
		for _, bad := range [...]*badResults{&bandwidth.started, &bandwidth.answered} {
			burstsSawIt := bursts.count >= slowBurstsInARow && !bursts.firstBad.After(bad.lastBad)
			if burstsSawIt && (bad.histories != nil || bad == &bandwidth.started) ||
				bad.histories == nil && bad.dead() {
				*bad = badResults{}
			}
		}
		r.burstsMislead = false
	}
	if !a.answered && e.started.histories != nil && e.answered.blame == nil {
		// The trouble has paused, as congestion does, so the other role's spell starts again too.
		e.answered.spellStart = r.now()
	}
	e.lastGood.add(a.peer.instance, a.peer.asked)
	*e.inRole(a.role()) = badResults{}
	e.needsGoodResult = e.needsGoodResult && a.answered
}

// addBad stores a bad result, and asks for a diagnosis unless one is under way.
func (r *results) addBad(a *attempt, e *evidence, next *followUp) {
	if a.kind == probe.Burst && (a.answered || r.burstsMislead) {
		return
	}
	bad := e.inRole(a.role())
	now := r.now()
	bad.add(a.peer.instance, a.address, r.gradedResult(a), blame.LongestPause(r.Interval))
	// Whichever end is at fault, the other now needs a good result with someone
	// else. Latency probes and bursts come often enough to wait for one.
	if !e.needsGoodResult {
		wait := [...]time.Duration{min(r.LatencyInterval+r.tick(), r.Interval), 0, r.Interval / 3}[indexOf(a.kind)]
		next.diagnoses[indexOf(a.kind)] = now.Add(wait)
		// A port that is bad only when it answers, and has just started a good probe, need not start
		// another. Its ration of retests is better spent on probes that it answers.
		goodAgo := e.lastGood.ago(a.peer.instance, now)
		e.needsGoodResult = !a.answered || len(bad.histories) < 2 || goodAgo == 0 || goodAgo > r.Interval/3 ||
			e.lastGood[0].at.Before(bad.firstBad)
	}
	if a.kind == probe.Burst && bad.count == slowBurstsInARow {
		r.of(probe.Bandwidth).needsGoodResult = true
		next.diagnoses[indexOf(probe.Bandwidth)] = now
	}
}

func (r *results) gradedResult(a *attempt) blame.GradedResult {
	return blame.GradedResult{
		Peer:         a.peer.node,
		Time:         r.now(),
		Grade:        a.grade,
		Result:       a.result,
		Limits:       a.limits,
		Relation:     a.relation,
		Reached:      a.reached,
		PeerLastGood: a.peer.lastGood(a.kind, a.grade),
		PeerTroubled: a.peer.standing(a.kind).Troubled,
		PeerReach:    a.peer.Reach,
	}
}

// addToTally counts a result towards finding a fault that comes and goes, or towards ending its blame.
func (r *results) addToTally(a *attempt, e *evidence, next *followUp) {
	result := r.gradedResult(a)
	e.tally.Add(&result, a.peer.standing(a.kind).SlowCount, r.Interval)
	e.intermittent.lastBad = result.Time
	if e.tally.Recovered() {
		if e.intermittent.blame != nil {
			e.tally = blame.Tally{}
			e.intermittent = badResults{}
		}
	} else if a.grade == probe.GradeSlow {
		if _, found := e.tally.Intermittent(a.kind); found {
			e.intermittent.suspected = true
			next.diagnoses[indexOf(a.kind)] = result.Time
		}
	}
}
