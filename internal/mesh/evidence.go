package mesh

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/peer"
)

// maxRemembered bounds the trials and the callers of one track.
const maxRemembered = 2 * reach

// track is how one port does in one kind of probe, with anyone.
type track struct {
	kind                measure.Kind
	attempted, measured time.Time
	// well holds the latest good results with two different peers, newest first,
	// so that each peer can be told of one with someone else.
	well [2]contact
	// trouble leaves out list neighbors: behind a bad uplink they do well.
	trouble health.Trouble
	// callers are the peers that have this port as a partner.
	callers []contact
	// stalling is the last caller whose probe passed no data, until one does.
	stalling string

	started, answered file
	// unproven is true until a probe that the port starts is good, after a
	// round has begun or any result was bad.
	unproven   bool
	inquiryDue time.Time
}

// contact is when something last happened with a peer's process.
type contact struct {
	instance string
	at       time.Time
}

// file is the bad results in one role since the last good one.
type file struct {
	trials  []*trial
	lastBad time.Time
	// blame stays until a result is good, though its witnesses go back to work.
	blame *health.Blame
}

// trial is a health.Trial with the peer's identity.
type trial struct {
	health.Trial
	instance, address string
}

func (t *track) file(role health.ProbeRole) *file {
	if role == health.Answered {
		return &t.answered
	}
	return &t.started
}

func (f *file) trial(instance string) *trial {
	if i := slices.IndexFunc(f.trials, func(t *trial) bool { return t.instance == instance }); i >= 0 {
		return f.trials[i]
	}
	return nil
}

func (t *track) accused() bool { return t.started.trials != nil || t.answered.trials != nil }

// reset forgets what was learnt of a link that has since changed.
func (t *track) reset() {
	*t = track{kind: t.kind, attempted: t.attempted, measured: t.measured, callers: t.callers}
}

func (l *lane) standing(kind measure.Kind, receiver string, now time.Time) peer.Standing {
	t, badPaths := l.track(kind), 0
	for _, p := range l.paths {
		if p.slot(kind).streak.Bad() {
			badPaths++
		}
	}
	standing := peer.Standing{Troubled: t.trouble.Widespread(badPaths)}
	for _, good := range t.well {
		if good.instance != "" && good.instance != receiver {
			standing.WellAgo = max(now.Sub(good.at), 1)
			break
		}
	}
	return standing
}

func (t *track) heardCaller(instance string, now time.Time, lifetime time.Duration) {
	t.callers = slices.DeleteFunc(t.callers, func(c contact) bool { return c.instance == instance || now.Sub(c.at) > lifetime })
	if len(t.callers) < maxRemembered {
		t.callers = append(t.callers, contact{instance, now})
	}
}

// weigh takes a graded attempt in as evidence for or against the lane's port.
func (n *Node) weigh(l *lane, role health.ProbeRole, a *attempt) {
	t := l.track(a.kind)
	if a.err == nil {
		t.measured = n.now()
	}
	if role == health.Started && !a.near {
		l.trackTrouble(t, a)
	}
	switch {
	case a.grade == health.GradeGood:
		t.weighGood(role, a)
	case a.grade.Accuses(a.loaded) && a.seen.instance != "":
		n.weighBad(t, role, a)
	}
}

// trackTrouble lets a latency probe show that a dead port is back, since a job
// may keep other probes from saying so for days.
func (l *lane) trackTrouble(t *track, a *attempt) {
	if ended := t.trouble.Add(a.seen.instance, a.grade, a.err == nil); !ended || a.kind != measure.Latency {
		return
	}
	for _, f := range l.files() {
		if f.blame != nil && f.blame.Kind == health.ProbeUnreachable {
			*f = file{}
		}
	}
}

func (l *lane) files() [4]*file {
	return [...]*file{&l.bandwidth.started, &l.bandwidth.answered, &l.latency.started, &l.latency.answered}
}

func (t *track) weighGood(role health.ProbeRole, a *attempt) {
	if t.well[0].instance != a.seen.instance {
		t.well[1] = t.well[0]
	}
	t.well[0] = contact{a.seen.instance, a.seen.asked}
	*t.file(role) = file{}
	if role == health.Answered {
		return
	}
	if t.unproven = false; t.answered.trials == nil {
		t.inquiryDue = time.Time{}
	}
}

func (n *Node) weighBad(t *track, role health.ProbeRole, a *attempt) {
	f, now := t.file(role), n.now()
	// A peer that has restarted must not count twice.
	f.trials = slices.DeleteFunc(f.trials, func(old *trial) bool {
		return a.address != "" && old.address == a.address && old.instance != a.seen.instance
	})
	current := f.trial(a.seen.instance)
	if current == nil {
		current = &trial{instance: a.seen.instance, address: a.address}
		f.trials = append(f.trials[max(0, len(f.trials)-maxRemembered+1):], current)
	}
	current.Add(health.Finding{
		Peer: a.seen.node, Time: now, Grade: a.grade, Result: a.result, Limits: a.limits,
		PeerWell: a.seen.well(a.kind), PeerTroubled: a.seen.standing(a.kind).Troubled,
	})
	f.lastBad = now
	// Whichever end is at fault, the other now needs a good result with someone
	// else. Latency probes come often enough to wait for one.
	if !t.unproven {
		wait := time.Duration(0)
		if a.kind == measure.Latency {
			wait = min(n.config.LatencyInterval+n.config.tick(), n.config.Interval)
		}
		t.unproven, t.inquiryDue = true, sooner(t.inquiryDue, now.Add(wait))
	}
}

// Blames are those that still hold. A port may have one for each role and kind of probe.
func (n *Node) Blames() []health.Blame {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.blames()
}

func (n *Node) blames() (blames []health.Blame) {
	for _, l := range n.lanes {
		for _, f := range l.files() {
			if f.blame != nil && lasts(f.lastBad, l.yielded, n.now(), n.config.evidenceLifetime()) {
				blames = append(blames, *f.blame)
			}
		}
	}
	return blames
}
