package mesh

import (
	"slices"
	"time"

	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// maxRemembered bounds the trials and the callers of one track.
const maxRemembered = 2 * reach

// track is how one port does in one kind of probe, with anyone.
type track struct {
	kind                probe.Kind
	attempted, measured time.Time
	// well holds the latest good results with two different peers, newest first,
	// so that each peer can be told of one with someone else.
	well [2]contact
	// troubled is true after bad results in a row with two peers, the last of
	// them lastBad. List neighbors do not count: behind a bad uplink they do well.
	troubled bool
	lastBad  string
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
	blame *health.Problem
}

// trial is a health.Trial with the peer's identity.
type trial struct {
	health.Trial
	instance, address string
}

func (t *track) file(role health.Role) *file {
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

// standing also calls a port troubled when two of its paths are bad: the third
// may be good only because it stays on the switch.
func (l *lane) standing(kind probe.Kind, receiver string, now time.Time) peer.Standing {
	t, badPaths := l.track(kind), 0
	for _, p := range l.paths {
		if p.slot(kind).streak.Bad() {
			badPaths++
		}
	}
	standing := peer.Standing{Troubled: t.troubled || badPaths >= 2}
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
func (n *Node) weigh(l *lane, role health.Role, a *attempt) {
	t := l.track(a.kind)
	if a.err == nil {
		t.measured = n.now()
	}
	if role == health.Started && !a.near {
		n.trackTrouble(l, t, a)
	}
	switch {
	case a.grade == health.GradeGood:
		n.weighGood(l, t, role, a)
	case a.grade.Bad() && !a.loaded && a.seen.instance != "":
		n.weighBad(t, role, a)
	}
}

// trackTrouble counts results under load too: they blame no one, but a failure
// may show that a switch is at fault, and a success that a dead port is back.
func (n *Node) trackTrouble(l *lane, t *track, a *attempt) {
	if a.grade.Bad() {
		t.troubled = t.troubled || t.lastBad != "" && t.lastBad != a.seen.instance
		t.lastBad = a.seen.instance
		return
	}
	if a.err != nil {
		return
	}
	if t.troubled && a.kind == probe.Latency { // A job may keep other probes from saying so for days.
		for _, f := range l.files() {
			if f.blame != nil && f.blame.Kind == health.ProbeUnreachable {
				n.acquit(l, f)
			}
		}
	}
	t.troubled, t.lastBad = false, ""
}

func (l *lane) files() [4]*file {
	return [...]*file{&l.bandwidth.started, &l.bandwidth.answered, &l.latency.started, &l.latency.answered}
}

func (n *Node) weighGood(l *lane, t *track, role health.Role, a *attempt) {
	if t.well[0].instance != a.seen.instance {
		t.well[1] = t.well[0]
	}
	t.well[0] = contact{a.seen.instance, a.seen.asked}
	if f := t.file(role); f.trials != nil || f.blame != nil {
		n.acquit(l, f)
	}
	if role == health.Answered {
		return
	}
	if t.unproven = false; t.answered.trials == nil {
		t.inquiryDue = time.Time{}
	}
}

func (n *Node) acquit(l *lane, f *file) {
	if f.blame != nil {
		_ = level.Info(n.config.Logger).Log("msg", "Probes no longer blame the port", "port", l.port.ID, "problem", f.blame.Kind)
	}
	*f = file{}
}

func (n *Node) weighBad(t *track, role health.Role, a *attempt) {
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
		Peer: a.seen.node, Time: now, Grade: a.grade, Figures: figuresOf(a.result), Limits: a.limits,
		PeerWell: a.seen.well(a.kind), PeerTroubled: a.seen.standing(a.kind).Troubled,
	})
	f.lastBad = now
	// Whichever end is at fault, the other now needs a good result with someone
	// else. Latency probes come often enough to wait for one.
	if !t.unproven {
		wait := time.Duration(0)
		if a.kind == probe.Latency {
			wait = min(n.config.LatencyInterval+n.config.tick(), n.config.Interval)
		}
		t.unproven, t.inquiryDue = true, sooner(t.inquiryDue, now.Add(wait))
	}
}

// Problems are the ports that probes blame, one problem each at most.
func (n *Node) Problems() []health.Problem {
	n.mu.Lock()
	defer n.mu.Unlock()
	var problems []health.Problem
	for _, l := range n.lanes {
		var worst *health.Problem
		for _, f := range l.files() {
			if f.blame != nil && lasts(f.lastBad, l.yielded, n.now(), n.config.evidenceLifetime()) &&
				(worst == nil || worst.Kind == health.ProbeSlow && f.blame.Kind == health.ProbeUnreachable) {
				worst = f.blame
			}
		}
		if worst != nil {
			problems = append(problems, *worst)
		}
	}
	return problems
}
