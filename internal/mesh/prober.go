package mesh

import (
	"context"
	"sync/atomic"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// prober holds the parts of one local port. Over TCP a host has a single one,
// named after the port that carries the route to its first partner.
type prober struct {
	shared
	rail string
	// unusable is why the port cannot be probed at all, or nil.
	unusable error
	current  atomic.Pointer[probe.Port]

	partners *partners
	mates    *mates
	reach    *reach
	schedule *schedule
	results  *results
}

func (n *Node) newProber(rail string, port probe.Port) *prober {
	p := &prober{
		shared: n.shared, rail: rail, partners: newPartners(n.env), mates: &mates{env: n.env, rail: rail},
		reach: newReach(n.env), schedule: newSchedule(n.env), results: newResults(n.env),
	}
	if p.current.Store(&port); n.Transport == measure.RDMA {
		p.unusable = n.Host.Usable(port)
	}
	return p
}

// port is shared: never modify it.
func (p *prober) port() *probe.Port { return p.current.Load() }

// followCarriers takes in how the local ports of its paths are now. It withdraws
// all that was measured at another rate, and measures again.
func (p *prober) followCarriers(current func(host.PortID) probe.Port) {
	before := p.port()
	port, changed := p.results.moveTo(before, current, p.partners.list())
	if changed {
		p.schedule.startOver()
	}
	if p.current.Store(&port); port.Switch != before.Switch {
		p.mates.reset()
		p.partners.reviewNow()
	}
}

// offer is what the port tells of itself to the peer with this instance and name.
func (p *prober) offer(instance, node string) peer.Offer {
	port := p.port()
	state := p.gate.state(port.ID)
	offer := peer.Offer{
		Rail: p.rail, ID: port.ID, Declines: state.declines(port), Loaded: state.loaded(),
		Switch: port.Switch, Subnet: port.Subnet, Reach: p.reach.search().Reach,
	}
	p.results.describe(&offer, instance, node)
	return offer
}

// passedOver returns why the port does not call a peer for now, or nil.
func (p *prober) passedOver(address string) error {
	if err := p.contacts.outage(address).holds(p.now()); err != nil {
		return err
	}
	return p.partners.unfit(address).holds(p.now())
}

// greet says hello. It gives an error for this node itself.
func (s *shared) greet(ctx context.Context, address string, self peer.Hello) (peer.Hello, error) {
	reply, err := s.Network.Hello(ctx, address, self)
	if err == nil && reply.Instance == s.Instance {
		err = measure.Errorf(measure.Self, "%s is this node", address)
	}
	if ctx.Err() == nil {
		s.contacts.called(address, reply.Instance, err)
	}
	return reply, err
}

// ask greets a peer about the port's rail, and passes it over if it lacks that.
// retest, unless empty, invites it to probe this node.
func (p *prober) ask(ctx context.Context, address string, retest measure.Kind) (sighting, error) {
	self, asked := p.contacts.hello(address, p.rail), p.now()
	self.Retest, self.Ports = retest, []peer.Offer{{Rail: p.rail, ID: p.port().ID, Switch: p.port().Switch}}
	reply, err := p.greet(ctx, address, self)
	seen, offered := sight(reply, p.rail, asked)
	if err == nil && !offered {
		err = measure.Errorf(measure.NoRail, "%s offers no port on the rail %s", address, p.rail)
	}
	if p.partners.tried(address, err); err == nil {
		p.meet(address, p.port().Switch.RelationTo(seen.Switch))
	}
	return seen, err
}

// meet takes a listed peer's word for its switch.
func (p *prober) meet(address string, relation health.Relation) {
	if p.mates.met(address, relation) {
		p.partners.reviewNow()
	}
}
