package mesh

import (
	"errors"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

const (
	// retestBackoff is the age of an unproved trouble over the pause between its retests. The retests that a bad rail
	// causes thus thin out, and a verdict comes at most a fifth later for it.
	retestBackoff = 5
	// burstsPerResult is about how many bursts it takes in a job for one that meets none of its traffic.
	burstsPerResult = 4
	// looksPerSpell is how often a blamed port is retested in the time of a spell, so that its repair is seen within one.
	looksPerSpell = 2
	// unseenSpells is how many spells a proof may span without a result. Its results lie one apart, so that allows for
	// one missed retest.
	unseenSpells = 2
)

// evidence is what a port's results with anyone, in both roles, show of one symptom.
type evidence struct {
	record blame.Record
	suspicion
}

// suspicion is the part of the evidence that ends with the port's trouble.
type suspicion struct {
	ledger  blame.Ledger
	lastBad time.Time
	// convincing is true once the current run of bad results would blame the port on a rail without spells.
	convincing bool
	// seenByBursts is true once bursts have shown the same trouble as bandwidth probes. Good bursts then count
	// too, since a job may keep bandwidth probes away for days.
	seenByBursts bool
	blame        *probe.Blame
}

// addEvidence enters a graded attempt for each symptom that it bears on.
func (r *results) addEvidence(a *attempt, next *followUp) {
	if a.peer.instance == "" || a.skipped() {
		return
	}
	r.spells.hear(&a.peer)
	if a.kind == probe.Burst {
		r.addBurst(a, next)
		return
	}
	lost, slow := loss, highLatency
	if a.kind == probe.Bandwidth {
		lost, slow = largeLoss, lowBandwidth
	}
	unreachable := a.grade == probe.GradeUnreachable
	// A failed bandwidth probe tells of large packets only if small ones get through.
	small := &r.evidence[loss].ledger
	failing, _ := small.Run()
	tellsOfSize := a.reached && unreachable && failing.IsZero() && !small.Widespread()
	if a.err == nil || unreachable && lost == loss || tellsOfSize {
		r.enter(lost, a, unreachable, next)
	}
	if a.grade == probe.GradeGood || a.grade == probe.GradeSlow {
		r.enter(slow, a, a.grade == probe.GradeSlow, next)
	}
	if a.kind == probe.Bandwidth && !a.answered && a.grade != probe.GradeUnknown {
		r.wantsBandwidth = false
	}
	if a.kind == probe.Bandwidth && a.grade == probe.GradeGood { // It overrules the bursts.
		r.evidence[slowBursts].suspicion = suspicion{}
	}
}

// addBurst also lets bursts call for a bandwidth probe, and speak for one.
func (r *results) addBurst(a *attempt, next *followUp) {
	if a.grade != probe.GradeUnknown {
		r.enter(slowBursts, a, a.grade == probe.GradeSlow, next)
	}
	_, slow := r.evidence[slowBursts].ledger.Run()
	if a.grade == probe.GradeSlow && slow == probe.BadRunning && a.telling {
		r.wantsBandwidth = true
		next.diagnoses[indexOf(probe.Bandwidth)] = r.now()
	}
	r.lendBurst(lowBandwidth, a, slow >= probe.BadRunning, a.grade == probe.GradeGood, next)
	r.lendBurst(largeLoss, a, errors.Is(a.err, errBurstStalled), a.err == nil, next)
}

// lendBurst counts a good burst as a good bandwidth probe, if bursts have shown the same symptom.
func (r *results) lendBurst(s symptom, a *attempt, shows, good bool, next *followUp) {
	e := &r.evidence[s]
	switch {
	case e.ledger.Empty():
	case shows:
		e.seenByBursts = true
	case good && e.seenByBursts && e.blame != nil:
		r.enter(s, a, false, next)
	}
}

// enter adds one result to the evidence of a symptom, and asks for a retest if that is worth making.
func (r *results) enter(s symptom, a *attempt, bad bool, next *followUp) {
	e := &r.evidence[s]
	now := r.now()
	if s.standingIn(&a.peer.Offer).Blamed && bad {
		e.record.Excuse(a.peer.node)
		return
	}
	if !bad {
		e.record.NoteGood(blame.GoodResult{Peer: a.peer.node, Address: a.address, At: a.peer.asked})
	}
	// What the ledger leaves out, the record must too. Ports that fail together would else look worse to themselves
	// than to each other.
	if s == loss && !bad && e.ledger.Crowded(a.peer.node, now.Add(-max(r.pace(loss), engine.StallTimeout))) {
		return
	}
	if a.telling && (a.reached || !bad) {
		e.record.Count(a.peer.node, bad)
	}
	if !bad && e.ledger.Empty() {
		return
	}
	r.expire(e, now)
	wasSpell := !bad && r.endsSpell(e, a)
	// Others' traffic often slows a burst that leaves the switch, and the hosts' own load often delays an answer.
	steady := s == highLatency || s == slowBursts && a.relation != link.SameSwitch
	trial := blame.Trial{At: now, Bad: bad, Answered: a.answered, Telling: a.telling, Steady: steady}
	acquitted := e.ledger.Add(trial, a.witness(s))
	if bad {
		e.lastBad = now
		r.judge(s, a)
	} else {
		r.noteRecovery(s, wasSpell, acquitted)
	}
	if e.ledger.WorthRetest(r.gaps(s), s == loss) {
		when := &next.diagnoses[indexOf(s.kind())]
		*when = sooner(*when, now.Add(r.retestPause(s)))
	}
}

// endsSpell reports whether a good result shows that a convincing run of bad ones has passed by itself. It does not
// if it is with a new peer, or in the role that was good all along.
func (r *results) endsSpell(e *evidence, a *attempt) bool {
	since, _ := e.ledger.Run()
	telling := e.ledger.FailedAlike(a.peer.node, a.answered) && (a.answered || e.ledger.Role() == probe.Started)
	return e.convincing && telling && r.now().Sub(since) < r.Interval
}

// noteRecovery follows a good result.
func (r *results) noteRecovery(s symptom, wasSpell, acquitted bool) {
	e := &r.evidence[s]
	if since, _ := e.ledger.Run(); since.IsZero() {
		e.convincing = false
	}
	if wasSpell {
		r.spells.last = r.now()
	}
	if e.ledger.Empty() || wasSpell && e.blame == nil {
		e.suspicion = suspicion{}
	}
	if acquitted && s == loss { // A dead port fails bandwidth probes too, and a job may keep those away.
		r.evidence[largeLoss].suspicion = suspicion{}
	}
}

// expire drops a suspicion that no bad result has renewed for long, not counting time in jobs.
func (r *results) expire(e *evidence, now time.Time) {
	if !e.ledger.Empty() && !stillValid(e.lastBad, r.lastJob, now, r.evidenceLifetime()) {
		e.suspicion = suspicion{}
	}
}

// calmGaps are how far apart two bad results must lie to count as two, on a rail without spells.
func (r *results) calmGaps(s symptom) blame.Gaps {
	if s == slowBursts { // Their limit is so tight that a host which is busy for some minutes misses it.
		return blame.Gaps{Steady: r.crowdedGap(), Lapses: r.crowdedGap(), Shortest: r.Interval}
	}
	return blame.Gaps{Steady: r.pace(s), Lapses: r.pace(s)}
}

// gaps are how far apart they must lie for this port, now.
func (r *results) gaps(s symptom) blame.Gaps {
	gaps := r.calmGaps(s)
	if s.isLoss() {
		return gaps
	}
	if r.spells.unknown(r.now(), &r.Settings) { // By the time that a fault has outlasted one spell, others have shown.
		gaps.Shortest = max(gaps.Shortest, r.spellGap()+r.crowdedGap())
	}
	switch {
	case r.spells.seen(r.now(), &r.Settings):
		gaps.Steady = r.spellGap()
		gaps.Lapses = r.spellGap()
	case r.mateless:
		gaps.Steady = r.crowdedGap()
	}
	if r.mateless && s == lowBandwidth { // Two idle moments between jobs may each have met congestion.
		gaps.Unseen = unseenSpells * r.spellGap()
	}
	return gaps
}

// retestPause is the time until the next retest. It grows while bad results bring no verdict, as on a bad rail.
func (r *results) retestPause(s symptom) time.Duration {
	e := &r.evidence[s]
	since, _ := e.ledger.Run()
	switch {
	case since.IsZero() && e.blame != nil:
		return r.pace(s)
	case e.blame != nil:
		return r.spellGap() / looksPerSpell
	case since.IsZero():
		return r.gaps(s).Lapses
	case s == slowBursts:
		return min(max(r.pace(s), r.now().Sub(since)/(retestBackoff*burstsPerResult)), r.crowdedGap())
	case e.convincing: // If this is a spell, the rail should soon hear of its end.
		return r.crowdedGap()
	default:
		return min(max(r.pace(s), r.now().Sub(since)/retestBackoff), r.spellGap())
	}
}
