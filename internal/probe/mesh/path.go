package mesh

import (
	"cmp"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// path is the latest results of a port's probes with one partner.
type path struct {
	address, node, instance string
	// partnerSince is when the peer became a partner, and lastAnswer is when its exporter last replied.
	partnerSince, lastAnswer time.Time
	local                    engine.Port
	// far is the peer's end. Only its ID is set until a session has begun.
	far                peer.End
	farSwitch          link.SwitchIDs
	ceiling            float64
	bandwidth, latency latest
	// usual is the bandwidth that its last bandwidth probe was judged by.
	usual float64
	loss  blame.PathLoss
	// lost counts the latency probes in a row that passed no data.
	lost int
	// slowBursts counts the slow bursts since the last good one.
	slowBursts    probe.Streak
	lastSlowBurst time.Time
	// bandwidthOwed is true if the bandwidth is to be measured as soon as a latency probe finds both ends
	// idle, for example because its last turn was skipped for a job.
	bandwidthOwed bool
}

// latest is the state of one kind of probe on a path.
type latest struct {
	result                        probe.Result
	grade                         probe.Grade
	streak                        probe.Streak
	lastRun, lastSuccess, skipped time.Time
	// failingSince is the first failure since the last success.
	failingSince time.Time
	// badSince is when the streak last became a bad one.
	badSince time.Time
	// err is why the latest attempt gave no result.
	err error
}

// confirmed reports whether the results have stayed bad for longer than noise lasts.
func (l *latest) confirmed(interval time.Duration) bool {
	return l.streak.Bad() && l.lastRun.Sub(l.badSince) >= interval/2
}

func (p *path) of(kind probe.Kind) *latest {
	if kind == probe.Latency {
		return &p.latency
	}
	return &p.bandwidth
}

// badFor is how long either kind of probe has been bad without a break.
func (p *path) badFor(now time.Time) (longest time.Duration) {
	for _, l := range [...]*latest{&p.bandwidth, &p.latency} {
		if l.streak.Bad() {
			longest = max(longest, now.Sub(l.badSince))
		}
	}
	return longest
}

// updatePort stores the current state of the local port, and reports whether its link has changed.
func (p *path) updatePort(local engine.Port) (changed bool) {
	changed = !sameLink(&p.local, &local)
	if changed {
		p.withdraw()
	}
	if local.LatencyOnly {
		p.bandwidth = latest{}
	}
	p.local = local
	return changed
}

// withdraw drops what was measured on a link that has since changed.
func (p *path) withdraw() {
	p.ceiling = 0
	p.usual = 0
	p.loss = blame.PathLoss{}
	p.slowBursts = 0
	p.bandwidthOwed = !p.bandwidth.lastRun.IsZero()
	for _, l := range [...]*latest{&p.bandwidth, &p.latency} {
		l.result = probe.Result{}
		l.grade = probe.GradeUnknown
		l.streak = 0
	}
}

// add stores an attempt that ended now, and reports whether the bandwidth should be measured at once.
func (p *path) add(a *attempt, now time.Time, interval time.Duration) (remeasure bool) {
	if a.kind == probe.Burst {
		p.addBurst(a.grade, now, interval)
		return false
	}
	if a.peer.instance != "" {
		p.updateEnds(a, now)
	}
	l := p.of(a.kind)
	wasDead := l.grade == probe.GradeUnreachable && !p.loss.WorthRetest()
	l.err = a.err
	if a.skipped() {
		l.skipped = now
		if a.kind == probe.Bandwidth && a.reason().ForJob() {
			p.bandwidthOwed = true
		}
		return false
	}
	l.lastRun = now
	l.result = a.result
	l.grade = a.grade
	if !l.streak.Bad() {
		l.badSince = now
	}
	l.streak = l.streak.After(a.grade)
	l.failingSince = sooner(l.failingSince, now)
	if a.err == nil {
		l.lastSuccess = now
		l.failingSince = time.Time{}
		if a.grade == probe.GradeUnknown { // Slow under load: not bad, and no longer failing.
			l.streak = 0
		}
	} else if a.reason().ExporterDown() { // Nothing is known of the path any more.
		p.bandwidth.streak = 0
		p.latency.streak = 0
	}
	a.streak = l.streak
	a.confirmed = l.confirmed(interval)
	if a.kind == probe.Latency {
		p.addLoss(a)
	} else if a.err == nil {
		p.usual = a.usual
	}
	switch {
	case a.kind == probe.Bandwidth:
		p.bandwidthOwed = a.reason().ExporterDown()
	case a.err == nil && wasDead && p.bandwidth.grade == probe.GradeUnreachable:
		p.bandwidthOwed = true
		p.bandwidth.streak = 0
	}
	remeasure = p.bandwidthOwed && a.kind == probe.Latency && a.err == nil && !a.loaded
	if remeasure {
		p.bandwidthOwed = false
	}
	return remeasure
}

// addLoss follows the share of latency probes that pass no data.
func (p *path) addLoss(a *attempt) {
	switch {
	case a.grade == probe.GradeUnreachable:
		p.lost++
	case a.err == nil:
		p.loss.Passed(p.lost)
		p.lost = 0
		a.losing = p.loss.WorthRetest()
	case a.reason().ExporterDown():
		p.loss = blame.PathLoss{}
	}
}

// expected is the bandwidth that the path's default limit is a share of.
func (p *path) expected() float64 {
	return p.local.Caveats.With(p.far.Caveats).Expected(p.ceiling, p.usual)
}

// addBurst lets bursts clear a slow path, since a job may keep bandwidth probes away for days. A good
// burst clears the path if bursts had seen it slow too. If a job cut the path's retests short, the slow
// results may have been noise. Then any good burst clears it, and so do four thirds of an interval
// without a slow burst.
func (p *path) addBurst(grade probe.Grade, now time.Time, interval time.Duration) {
	unconfirmed := !p.bandwidth.confirmed(interval) && p.bandwidth.skipped.After(p.bandwidth.lastRun)
	if grade == probe.GradeSlow {
		p.lastSlowBurst = now
	}
	lapsed := unconfirmed && now.Sub(later(p.bandwidth.lastRun, p.lastSlowBurst)) > interval*4/3
	disproved := grade == probe.GradeGood && (p.slowBursts.Bad() || unconfirmed)
	if p.bandwidth.grade == probe.GradeSlow && (lapsed || disproved) {
		p.bandwidth.streak = 0
	}
	p.slowBursts = p.slowBursts.After(grade)
}

// updateEnds stores what an attempt has shown of both ends, and drops the results if either end has changed.
func (p *path) updateEnds(a *attempt, now time.Time) {
	otherEndAnswers := a.peer.node != p.node || a.began && a.far.ID != p.far.ID
	if p.node != "" && otherEndAnswers {
		p.bandwidth = latest{}
		p.latency = latest{}
		p.bandwidthOwed = true
	}
	p.node = a.peer.node
	p.instance = a.peer.instance
	p.lastAnswer = now
	p.farSwitch = a.peer.Switch
	if !a.began {
		return
	}
	if p.far.Rate.Known() && (a.far.Rate != p.far.Rate || a.far.Ceiling != p.far.Ceiling) {
		p.withdraw()
	}
	p.updatePort(a.local)
	p.far = a.far
	p.ceiling = a.ceiling
}

func (l *latest) view(now time.Time, lifetime time.Duration) probe.PathResult {
	view := probe.PathResult{
		Grade:        cmp.Or(l.grade, probe.GradeUnknown),
		LastRun:      l.lastRun,
		LastSuccess:  l.lastSuccess,
		FailingSince: l.failingSince,
		Reason:       probe.ReasonOf(l.err),
		Error:        errorText(l.err),
	}
	if stillValid(l.lastRun, l.skipped, now, lifetime) {
		view.Result = l.result
	} else {
		view.Grade = probe.GradeUnknown
	}
	return view
}
