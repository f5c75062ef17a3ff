package mesh

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

const (
	// An inquiry stops asking for stand-ins once so many peers may become
	// witnesses, or so many have turned out to be in trouble themselves.
	enoughHopeful, enoughDoubtful = 3, 6
	// patience is for how many confirmation delays a peer is expected to become
	// a witness. After that it is asked once a round.
	patience = 6
)

// inquiry is one pass at proving a port good or, failing that, at completing
// the case against it. It ends at the first good result. What it finds stays in
// the track's file, so the next pass takes up where it left off.
type inquiry struct {
	*Node
	lane  *lane
	track *track
	role  health.ProbeRole
	// cleared is true once a result has been good.
	cleared bool
	// unfinished is true if it is worth coming back soon.
	unfinished bool
}

// inquire makes a pass if one is due.
func (n *Node) inquire(ctx context.Context, l *lane, t *track) {
	if !due(t.inquiryDue, n.now()) {
		return
	}
	q := &inquiry{Node: n, lane: l, track: t, role: health.Started}
	if n.loaded(l.port.ID) || l.port.LatencyOnly && t.kind == measure.Bandwidth {
		t.inquiryDue = n.now().Add(n.config.confirmDelay())
		return
	}
	t.inquiryDue = time.Time{}
	if t.unproven {
		q.run(ctx)
	}
	if !t.unproven && t.answered.trials != nil {
		q.role, q.cleared = health.Answered, false
		q.run(ctx)
	}
	switch {
	case q.unfinished:
		t.inquiryDue = sooner(t.inquiryDue, n.now().Add(n.config.confirmDelay()))
	case t.unproven:
		t.inquiryDue = sooner(t.inquiryDue, n.now().Add(n.config.Interval))
	}
}

func (q *inquiry) run(ctx context.Context) {
	f := q.track.file(q.role)
	f.trials = slices.DeleteFunc(f.trials, func(t *trial) bool { return q.now().Sub(t.Latest.Time) > q.config.evidenceLifetime() })
	c := health.Case{
		Port: q.lane.port.ID, Role: q.role, Probes: q.track.kind,
		TCP: q.config.Transport == measure.TCP, SwitchHosts: q.config.SwitchHosts,
	}
	if q.role == health.Answered {
		c.Awaited = q.awaitedCallers()
	} else {
		var hopeful int
		c.Awaited, hopeful = q.tryPartners(ctx)
		q.tryStandIns(ctx, hopeful)
	}
	if c.Trials = f.evidence(); !q.cleared && c.WorthRetest() {
		c.Sides = [2]health.Side{q.trySide(ctx, -1), q.trySide(ctx, 1)}
	}
	if c.Trials = f.evidence(); q.cleared {
		return
	}
	switch c.Rule() {
	case health.PortAtFault:
		f.blame = new(c.Blame())
	case health.SharedFault:
		f.blame = nil
	case health.Unproven:
		q.unfinished = q.unfinished || slices.ContainsFunc(f.trials, func(t *trial) bool {
			return !t.Witness() && q.now().Sub(t.First) < patience*q.config.confirmDelay()
		})
	}
}

func (f *file) evidence() []*health.Trial {
	trials := make([]*health.Trial, len(f.trials))
	for i, t := range f.trials {
		trials[i] = &t.Trial
	}
	return trials
}

// awaitedCallers counts the regular callers that are not yet bad twice running.
func (q *inquiry) awaitedCallers() (awaited int) {
	for _, caller := range q.track.callers {
		t := q.track.answered.trial(caller.instance)
		if q.now().Sub(caller.at) <= q.callerLifetime(q.track.kind) && (t == nil || !t.Streak.Bad()) {
			awaited++
		}
	}
	return awaited
}

// tryPartners starts with those that have done best, since one good result is enough.
func (q *inquiry) tryPartners(ctx context.Context) (awaited, hopeful int) {
	kind := q.track.kind
	byStreak := func(a, b *path) int { return cmp.Compare(a.slot(kind).streak, b.slot(kind).streak) }
	for _, p := range slices.SortedStableFunc(slices.Values(q.lane.paths), byStreak) {
		if q.cleared {
			break
		}
		heard := q.hear(ctx, p.address, health.Retest, false)
		if heard.possible && (heard.trial == nil || !heard.trial.Streak.Bad()) {
			awaited++
		}
		if heard.hopeful() {
			hopeful++
		}
	}
	return awaited, hopeful
}

// tryStandIns asks further along the ring for idle peers.
func (q *inquiry) tryStandIns(ctx context.Context, hopeful int) {
	if q.cleared {
		return
	}
	asked, doubtful := 0, 0
	for address := range q.roster.after(q.lane.rail, q.place()) {
		if q.cleared || asked == reach || hopeful >= enoughHopeful || doubtful == enoughDoubtful {
			return
		}
		if q.lane.path(address) != nil || q.passedOver(q.lane, address) != nil {
			continue
		}
		asked++
		if heard := q.hear(ctx, address, health.StandIn, false); heard.hopeful() {
			hopeful++
		} else if heard.trial != nil || heard.idle && heard.troubled {
			doubtful++
		}
	}
}

// trySide retests with the nearest idle and sound peer on one side of the
// sorted list.
func (q *inquiry) trySide(ctx context.Context, direction int) (side health.Side) {
	side.Distance = 1
	for distance, address := range q.roster.beside(q.place(), direction) {
		if q.cleared || side.Shared() {
			return side
		}
		if distance > reach {
			break
		}
		heard := q.hear(ctx, address, health.Retest, true)
		switch {
		case heard.trial != nil && heard.trial.Witness():
			side.Witness, side.Distance = heard.trial, distance
			return side
		case heard.hopeful():
			return side
		}
		side.PassOver(distance, heard.trial, heard.troubled)
		side.Distance = distance + 1
	}
	side.Ended = true
	return side
}
