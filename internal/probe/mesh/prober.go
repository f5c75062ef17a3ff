package mesh

import (
	"context"
	"sync/atomic"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// prober holds the parts of one local port. Over TCP a host has a single prober, whose port is the one
// that carries the route to its first partner.
type prober struct {
	shared
	rail string
	// obstacle holds the error that unusable returns.
	obstacle atomic.Pointer[error]
	current  atomic.Pointer[engine.Port]
	// absentMates is how many mates could not be called at the last diagnosis.
	absentMates atomic.Int64
	// sharedTrouble is whether that diagnosis found the same trouble on the nearest hosts of the sorted list.
	sharedTrouble atomic.Bool

	partners *partners
	mates    *mates
	reach    *reach
	schedule *schedule
	results  *results
}

func (n *Node) newProber(rail string, port engine.Port) *prober {
	p := &prober{
		shared: n.shared, rail: rail, partners: newPartners(n.env), mates: &mates{env: n.env, rail: rail},
		reach: newReach(n.env), schedule: newSchedule(n.env), results: newResults(n.env),
	}
	p.current.Store(&port)
	p.checkUsable()
	return p
}

// checkUsable asks the host whether the port can be probed.
func (p *prober) checkUsable() {
	var err error
	if p.Transport == probe.RDMA {
		err = p.Host.Usable(*p.port())
	}
	p.obstacle.Store(&err)
}

// unusable returns why the port cannot be probed at all, or nil.
func (p *prober) unusable() error { return *p.obstacle.Load() }

// port returns the port as last seen. The value is shared, so never modify it.
func (p *prober) port() *engine.Port { return p.current.Load() }

// updatePorts looks up the current state of the local ports that the paths use. If a link's rate has
// changed, it withdraws the results and schedules new probes.
func (p *prober) updatePorts(current func(host.PortID) engine.Port) {
	before := p.port()
	port, changed := p.results.updatePorts(before, current, p.partners.list())
	if changed {
		p.schedule.startOver()
	}
	p.current.Store(&port)
	if port.Switch != before.Switch {
		p.mates.reset()
		p.partners.reviewNow()
	}
}

// offer describes the port to the peer with this instance and node name.
func (p *prober) offer(instance, node string) peer.Offer {
	port := p.port()
	state := p.gate.State(port.ID)
	offer := peer.Offer{
		Rail: p.rail, ID: port.ID, Declines: state.Declines(port), Loaded: state.Loaded(),
		Switch: port.Switch, Subnet: port.Subnet, Reach: p.reach.search().Reach,
	}
	p.results.describe(&offer, instance, node)
	return offer
}

// passedOver returns why the port does not call a peer for now, or nil.
func (p *prober) passedOver(address string) error {
	if err := p.contacts.outage(address).reasonAt(p.now()); err != nil {
		return err
	}
	return p.partners.unfit(address).reasonAt(p.now())
}

// greet exchanges hellos with an entry of the peer list. It returns an error if the entry is this node.
func (s *shared) greet(ctx context.Context, address string, self peer.Hello) (peer.Hello, error) {
	reply, err := s.Network.Hello(ctx, address, self)
	if err == nil && reply.Instance == s.Instance {
		err = probe.Errorf(probe.Self, "%s is this node", address)
	}
	if ctx.Err() == nil {
		s.contacts.noteCall(address, reply.Instance, err)
	}
	return reply, err
}

// ask gets the status of a peer's port on this rail, and passes the peer over if it has no such port.
// retest, unless empty, invites the peer to start a probe of that kind.
func (p *prober) ask(ctx context.Context, address string, retest probe.Kind) (peerStatus, error) {
	self := p.contacts.hello(address, p.rail)
	asked := p.now()
	self.Retest = retest
	self.Ports = []peer.Offer{{Rail: p.rail, ID: p.port().ID, Switch: p.port().Switch}}
	reply, err := p.greet(ctx, address, self)
	status, offered := statusOn(reply, p.rail, asked)
	if err == nil && !offered {
		err = probe.Errorf(probe.NoRail, "%s offers no port on the rail %s", address, p.rail)
	}
	p.partners.dropIfUnsuited(address, err)
	if err == nil {
		p.noteSwitch(address, p.port().Switch.RelationTo(status.Switch))
	}
	return status, err
}

// noteSwitch updates the mates with the switch that a listed peer has reported.
func (p *prober) noteSwitch(address string, relation link.Relation) {
	if p.mates.noteSwitch(address, relation) {
		p.partners.reviewNow()
	}
}
