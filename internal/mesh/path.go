package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// path is the cache and the schedule of a lane's probes with one partner.
type path struct {
	address, node, instance string
	// answered is when the peer last did.
	answered time.Time
	local    probe.Port
	// far has only its ID until a session has begun.
	far                peer.End
	ceiling            float64
	bandwidth, latency slot
	// owed is true when a job took the last bandwidth turn. It is made up for as
	// soon as a latency probe finds both ends idle.
	owed bool
}

// slot is one kind of probe on a path.
type slot struct {
	// due is the next turn; zero until the next round gives it one.
	due time.Time
	// confirming is true when that turn is the retest of one bad result.
	confirming bool
	// retries counts the times that this turn has found an end in session.
	retries int

	result                        measure.Result
	grade                         health.Grade
	streak                        health.Streak
	lastRun, lastSuccess, skipped time.Time
	// failingSince is the first failure since the last success.
	failingSince time.Time
	// err is why the latest attempt gave no result.
	err error
}

func (p *path) slot(kind measure.Kind) *slot {
	if kind == measure.Latency {
		return &p.latency
	}
	return &p.bandwidth
}

// moveTo follows a change of the local port.
func (p *path) moveTo(local probe.Port, now time.Time) {
	if !sameLink(&p.local, &local) {
		p.withdraw(now)
	}
	if local.LatencyOnly {
		p.bandwidth = slot{}
	}
	p.local = local
}

// withdraw drops what was measured on a link that has since changed, and
// measures again.
func (p *path) withdraw(now time.Time) {
	p.ceiling = 0
	for _, s := range [...]*slot{&p.bandwidth, &p.latency} {
		s.result, s.grade, s.streak = measure.Result{}, health.GradeUnknown, 0
		if !s.lastRun.IsZero() {
			s.due = now
		}
	}
}

// take caches an attempt that ended now.
func (p *path) take(a *attempt, now time.Time) {
	if a.seen.instance != "" {
		p.meet(a, now)
	}
	s := p.slot(a.kind)
	wasUnreachable := s.grade == health.GradeUnreachable
	s.err = a.err
	if a.skipped() {
		s.skipped = now
		p.owed = p.owed || a.kind == measure.Bandwidth && forJob(a.reason())
		return
	}
	s.lastRun, s.result, s.grade, s.streak = now, a.result, a.grade, s.streak.After(a.grade)
	s.failingSince = sooner(s.failingSince, now)
	if a.err == nil {
		s.lastSuccess, s.failingSince = now, time.Time{}
		if a.grade == health.GradeUnknown { // Slow under load: not bad, and no longer failing.
			s.streak = 0
		}
	} else if a.reason().ExporterDown() {
		p.bandwidth.streak, p.latency.streak = 0, 0 // Nothing is known of the path any more.
	}
	switch {
	case a.kind == measure.Bandwidth:
		p.owed = a.reason().ExporterDown()
	case a.err == nil && wasUnreachable && p.bandwidth.grade == health.GradeUnreachable:
		p.owed = true
	}
	if p.owed && a.kind == measure.Latency && a.err == nil && !a.loaded {
		p.owed, p.bandwidth.due = false, now
	}
}

// meet takes in what an attempt has shown of both ends.
func (p *path) meet(a *attempt, now time.Time) {
	if a.seen.node != p.node || a.began && a.far.ID != p.far.ID { // Other series from here on.
		p.bandwidth, p.latency = slot{due: p.bandwidth.due}, slot{due: p.latency.due}
		p.owed = true
	}
	p.node, p.instance, p.answered = a.seen.node, a.seen.instance, now
	if !a.began {
		return
	}
	if p.far.Rate.Known() && (a.far.Rate != p.far.Rate || a.far.Ceiling != p.far.Ceiling) {
		p.withdraw(now)
	}
	p.moveTo(a.local, now)
	p.far, p.ceiling = a.far, a.ceiling
}

// forJob reports whether a skip was for a job's sake.
func forJob(reason measure.Reason) bool { return reason == measure.Busy || reason == measure.Inhibited }
