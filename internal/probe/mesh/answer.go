package mesh

import (
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/gate"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// Hello implements peer.Host.
func (n *Node) Hello(caller peer.Hello) peer.Hello {
	if len(n.probers()) == 0 { // A caller may come before the first look at the ports.
		n.followPorts()
	}
	n.gate.LookForJobs()
	reply := n.contacts.hello("", "")
	if caller.Instance != n.Instance {
		n.contacts.noteCaller(&caller)
		n.noteCallerPort(&caller)
	}
	if caller.Introduce != "" {
		reply.Introduced = n.introduce(&caller)
	}
	for _, p := range n.probers() {
		if (caller.Rail == "" || caller.Rail == p.rail) && n.proberOn(p.rail) == p {
			reply.Ports = append(reply.Ports, p.offer(caller.Instance, caller.Node))
		}
	}
	return reply
}

// introduce returns the members of the group that a caller asks about. The caller joins the group, unless
// this node has a peer list that lacks it. Callers ignore the members that their own lists lack.
func (n *Node) introduce(caller *peer.Hello) []string {
	entry := caller.Entry
	if list := n.contacts.list(); list.Len() > 0 && !list.Contains(entry) {
		entry = ""
	}
	return n.introducer.introduce(group{caller.Rail, caller.Introduce}, entry)
}

// noteCallerPort notes the switch that a caller reports, and queues the retest that it may ask for. Both
// apply only to a caller in this node's own peer list, so that no request can make the node call outside
// that list.
func (n *Node) noteCallerPort(caller *peer.Hello) {
	p := n.proberOn(caller.Rail)
	if p == nil {
		return
	}
	status, offered := statusOn(*caller, caller.Rail, n.now())
	relation := p.port().Switch.RelationTo(status.Switch)
	mate := relation == link.SameSwitch
	moved := offered && mate != p.mates.has(caller.Entry)
	if moved && n.contacts.list().Contains(caller.Entry) {
		p.noteSwitch(caller.Entry, relation)
	}
	if caller.Retest != probe.Bandwidth && caller.Retest != probe.Latency {
		return
	}
	list := n.contacts.list()
	theirs, listed := list.Position(caller.Entry)
	ours, _ := list.Position(list.place)
	nearby := max(theirs-ours, ours-theirs) <= mostAsked+1
	if listed && (mate || nearby) {
		p.schedule.invite(invitation{caller.Entry, caller.Retest})
	}
}

// Admit implements peer.Host.
func (n *Node) Admit(visit peer.Visit) (_ peer.Session, err error) {
	if visit.Caller.Instance == n.Instance {
		return nil, probe.Errorf(probe.Self, "a node does not probe itself")
	}
	s := &session{shared: &n.shared}
	a := &s.attempt
	rail := visit.From.Rail
	a.request = request{
		kind: visit.Kind, purpose: probe.Scheduled, address: visit.Caller.Entry, partner: visit.Caller.Partner,
	}
	a.answered = true
	a.began = true
	a.far = visit.From
	if visit.Caller.Extra {
		a.purpose = probe.Retest
	}
	if visit.Transport == probe.TCP {
		rail = tcpRail
		a.local = n.Host.Carrier(visit.Local)
	}
	if visit.Transport == n.Transport {
		s.prober = n.proberOn(rail)
	}
	if visit.Transport != probe.TCP {
		if s.prober == nil {
			return nil, n.lacksRail(rail)
		}
		a.local = *s.prober.port()
		a.ceiling = probe.PathCeiling(a.local.Ceiling, visit.From.Ceiling)
	}
	rationed := visit.Caller.Extra && a.kind == probe.Bandwidth && s.prober != nil
	if rationed && !s.prober.schedule.mayRetest(a.kind, retestReserve) {
		return nil, errNoRetest
	}
	a.peer, _ = statusOn(visit.Caller, rail, n.now())
	stalling := s.prober != nil && s.prober.results.stalls(a.peer.instance)
	wanted := gate.Request{
		Kind:      a.kind,
		Transport: visit.Transport,
		Stalling:  stalling,
		Burst:     visit.BurstSize > 0,
		Sustained: visit.Sustained,
	}
	if s.held, err = n.gate.Claim(&a.local, wanted); err != nil {
		return nil, err
	}
	if rationed {
		s.prober.schedule.payForRetest()
	}
	a.burst = s.held.Burst
	a.burstMade = s.held.Burst
	a.loaded = a.peer.Loaded || n.gate.State(a.local.ID).Loaded()
	return s, nil
}

func (n *Node) lacksRail(rail string) error {
	if n.Transport == probe.TCP {
		return probe.Errorf(probe.NoRail, "%s probes over TCP only", n.Name)
	}
	for _, p := range n.probers() {
		if err := p.unusable(); err != nil && p.rail == rail {
			return err
		}
	}
	return probe.Errorf(probe.NoRail, "%s has no active port on the rail %.80q", n.Name, rail)
}

// session is a probe that this node answers.
type session struct {
	*shared
	// prober is nil for a TCP probe of a node that schedules RDMA ones.
	prober  *prober
	held    gate.Claim
	attempt attempt
	here    peer.Interference
}

// Port implements peer.Session.
func (s *session) Port() engine.Port { return s.attempt.local }

// BurstSize implements peer.Session.
func (s *session) BurstSize() int {
	if s.held.Burst {
		return s.Settings.BurstSize
	}
	return 0
}

// End implements peer.Session.
func (s *session) End(packets uint64) peer.Interference {
	s.here = s.gate.Release(&s.held, packets)
	return s.here
}

// Outcome implements peer.Session. This end judges it by its own limits.
func (s *session) Outcome(outcome peer.Outcome) {
	a := &s.attempt
	if a.burstMade && outcome.Reason == "" {
		s.gate.PayForBurst(a.local.ID, outcome.Result.Burst)
	}
	switch {
	case s.prober == nil || a.peer.instance == "" || s.here.Overlapped:
		return
	case outcome.Reason == "":
		a.setResult(outcome.Result)
		a.err = outcome.Result.Check(a.kind, s.Transport, 0)
	default:
		a.err = probe.Errorf(outcome.Reason, "the caller got no result")
	}
	a.loaded = a.loaded || s.gate.State(a.local.ID).Loaded()
	a.crowded = s.here.Crowded || outcome.Crowded
	a.starved = outcome.Starved
	s.prober.record(a)
}
