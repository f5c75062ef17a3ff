package mesh

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// maxInvitations bounds the retests that a lane owes its list neighbors.
const maxInvitations = 8

// invitation is a list neighbor's request to be probed.
type invitation struct {
	address string
	kind    measure.Kind
}

// Hello implements peer.Host.
func (n *Node) Hello(caller peer.Hello) peer.Hello {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.lanes) == 0 { // A caller may come before the first look at the ports.
		n.syncPorts()
	}
	n.unlocked(n.gate.lookForJobs)
	if caller.Instance != n.config.Instance {
		n.heardDialed(caller.Dialed)
		n.heardFrom(caller.Entry)
		n.heardInvitation(&caller)
	}
	reply := n.introduce("", "")
	for _, l := range n.lanes {
		if (caller.Rail == "" || caller.Rail == l.rail) && n.lane(l.rail) == l {
			reply.Ports = append(reply.Ports, n.offer(l, caller.Instance))
		}
	}
	return reply
}

// heardInvitation queues a retest, if it is for a peer near this node in its
// own list: a request never makes a node call outside that.
func (n *Node) heardInvitation(caller *peer.Hello) {
	if caller.Retest != measure.Bandwidth && caller.Retest != measure.Latency {
		return
	}
	l, wanted := n.lane(caller.Rail), invitation{caller.Entry, caller.Retest}
	theirs, listed := n.roster.position(caller.Entry)
	ours, _ := n.roster.position(n.place())
	near := listed && max(theirs-ours, ours-theirs) <= reach+1
	if l != nil && near && len(l.invitations) < maxInvitations && !slices.Contains(l.invitations, wanted) {
		l.invitations = append(l.invitations, wanted)
	}
}

// Admit implements peer.Host.
func (n *Node) Admit(visit peer.Visit) (peer.Session, error) {
	s := &session{node: n, partner: visit.Caller.Partner}
	a := &s.attempt
	a.kind, a.address = visit.Kind, visit.Caller.Entry
	rail := visit.From.Rail
	if visit.Transport == measure.TCP {
		rail, a.local = tcpRail, n.config.Host.Carrier(visit.Local)
	}

	n.mu.Lock()
	defer n.mu.Unlock()
	if visit.Caller.Instance == n.config.Instance {
		return nil, measure.Errorf(measure.Self, "a node does not probe itself")
	}
	if visit.Transport == n.config.Transport {
		s.lane = n.lane(rail)
	}
	if visit.Transport != measure.TCP {
		if s.lane == nil {
			return nil, n.lacksRail(rail)
		}
		a.local, a.ceiling = s.lane.port, health.PathCeiling(s.lane.port.Ceiling, visit.From.Ceiling)
	}
	rationed := visit.Caller.Extra && a.kind == measure.Bandwidth && s.lane != nil
	if rationed && s.lane.retests.TokensAt(n.now()) < 1+retestReserve {
		return nil, measure.Errorf(measure.RateLimited, "the port has had its share of retests")
	}
	a.seen, _ = sight(visit.Caller, rail, n.now())
	failing := s.lane != nil && s.lane.track(a.kind).stalling == a.seen.instance && a.seen.instance != ""
	var err error
	if n.unlocked(func() { s.held, err = n.gate.claim(&a.local, wish{a.kind, visit.Transport, failing}) }); err != nil {
		return nil, err
	}
	if rationed {
		s.lane.retests.AllowN(n.now(), 1)
	}
	a.loaded = a.seen.Loaded || n.loaded(a.local.ID)
	return s, nil
}

func (n *Node) lacksRail(rail string) error {
	if n.config.Transport == measure.TCP {
		return measure.Errorf(measure.NoRail, "%s probes over TCP only", n.config.Name)
	}
	if i := slices.IndexFunc(n.lanes, func(l *lane) bool { return l.rail == rail }); i >= 0 {
		return n.lanes[i].unusable
	}
	return measure.Errorf(measure.NoRail, "%s has no active port on the rail %.80q", n.config.Name, rail)
}

// session is a probe that this node answers.
type session struct {
	node *Node
	// lane is nil for a TCP probe of a node that schedules RDMA ones.
	lane       *lane
	partner    bool
	held       claim
	attempt    attempt
	overlapped bool
}

// Port implements peer.Session.
func (s *session) Port() probe.Port { return s.attempt.local }

// End implements peer.Session.
func (s *session) End(packets uint64) (disturbed bool) {
	s.overlapped = s.node.gate.release(&s.held, packets)
	return s.overlapped
}

// Outcome implements peer.Session.
func (s *session) Outcome(outcome peer.Outcome) {
	n, a := s.node, &s.attempt
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case s.lane == nil || a.seen.instance == "" || s.overlapped:
		return
	case outcome.Reason == "":
		a.result, a.err = outcome.Result, outcome.Result.Check(a.kind, n.config.Transport, 0)
	default:
		a.err = measure.Errorf(outcome.Reason, "the caller got no result")
	}
	a.loaded = a.loaded || n.loaded(a.local.ID)
	a.judge(n.config.Transport)
	if t := s.lane.track(a.kind); a.grade == health.GradeUnreachable {
		t.stalling = a.seen.instance
	} else if t.stalling == a.seen.instance {
		t.stalling = ""
	}
	if s.partner && a.grade != health.GradeUnknown {
		s.lane.track(a.kind).heardCaller(a.seen.instance, n.now(), n.callerLifetime(a.kind))
	}
	n.weigh(s.lane, health.Answered, a)
}

// callerLifetime is how long a peer that has stopped calling is still expected to.
func (n *Node) callerLifetime(kind measure.Kind) time.Duration {
	return n.config.interval(kind)*5/4 + 3*longestRetry
}
