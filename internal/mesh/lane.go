package mesh

import (
	"net/netip"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// tcpRail is the one rail that all hosts are on when they probe over TCP.
const tcpRail = "tcp"

// lane is one local port's part in the mesh. Over TCP a host has a single
// lane, named after the port that carries the route to its first partner.
type lane struct {
	rail string
	port probe.Port
	// unusable is why the port cannot be probed at all, or nil.
	unusable error
	joined   time.Time

	// paths are to the partners, then to former ones that are down. The slice
	// is replaced, never modified.
	paths []*path
	// unreached are the peers that would be partners but for an outage.
	unreached map[string]bool
	// review is when to choose partners again.
	review    time.Time
	unsuited  passList
	greetings *rate.Limiter

	round              round
	bandwidth, latency track
	// retests pays for probes beyond the schedule.
	retests *rate.Limiter
	// invitations are list neighbors that have asked to be retested.
	invitations []invitation
	// yielded is when a job last kept the port from being judged.
	yielded time.Time
}

func (n *Node) newLane(rail string, port probe.Port) *lane {
	l := &lane{
		rail: rail, port: port, joined: n.now(), review: n.now(), unsuited: passList{},
		greetings: rate.NewLimiter(greetingsPerSecond, greetingBurst),
		retests:   rate.NewLimiter(rate.Every(n.config.Interval/retestsPerInterval), retestBurst),
		bandwidth: track{kind: measure.Bandwidth}, latency: track{kind: measure.Latency},
	}
	l.round = n.firstRound()
	if n.config.Transport == measure.RDMA {
		l.unusable = n.config.Host.Usable(port)
	}
	return l
}

func (l *lane) track(kind measure.Kind) *track {
	if kind == measure.Latency {
		return &l.latency
	}
	return &l.bandwidth
}

func (l *lane) path(address string) *path {
	for _, p := range l.paths {
		if p.address == address {
			return p
		}
	}
	return nil
}

func (l *lane) keepPaths(keep func(*path) bool) {
	l.paths = slices.DeleteFunc(slices.Clone(l.paths), func(p *path) bool { return !keep(p) })
}

// lane is the lane that answers for a rail, or nil.
func (n *Node) lane(rail string) *lane {
	for _, l := range n.lanes {
		if l.rail == rail && l.unusable == nil {
			return l
		}
	}
	return nil
}

// offer is what a lane tells the peer with this instance of itself.
func (n *Node) offer(l *lane, instance string) peer.Offer {
	now := n.now()
	return peer.Offer{
		Rail: l.rail, ID: l.port.ID, Declines: n.gate.state(l.port.ID).declines(&l.port), Loaded: n.loaded(l.port.ID),
		Bandwidth: l.standing(measure.Bandwidth, instance, now), Latency: l.standing(measure.Latency, instance, now),
	}
}

// syncPorts follows the host's ports as they come, go and change.
func (n *Node) syncPorts() {
	ports := n.config.Host.Ports()
	if n.config.Transport == measure.TCP {
		n.syncTCPLane(ports)
	} else if !slices.Equal(ports, n.ports) {
		lanes := make([]*lane, len(ports))
		for i, port := range ports {
			known := slices.IndexFunc(n.lanes, func(l *lane) bool { return l.port.ID == port.ID && l.rail == port.Rail })
			if known < 0 {
				lanes[i] = n.newLane(port.Rail, port)
			} else {
				lanes[i] = n.lanes[known]
				n.updatePort(lanes[i], port)
			}
		}
		n.lanes = lanes
	}
	n.ports = ports
}

func (n *Node) syncTCPLane(ports []probe.Port) {
	current := func(id host.PortID) probe.Port {
		if i := slices.IndexFunc(ports, func(port probe.Port) bool { return port.ID == id }); i >= 0 {
			return ports[i]
		}
		return n.config.Host.Carrier(netip.Addr{})
	}
	l := n.lanes[0]
	for _, p := range l.paths {
		p.moveTo(current(p.local.ID), n.now())
	}
	if len(l.paths) > 0 {
		n.updatePort(l, l.paths[0].local)
	} else {
		n.updatePort(l, current(l.port.ID))
	}
}

// updatePort withdraws all that was measured at another rate, and measures again.
func (n *Node) updatePort(l *lane, port probe.Port) {
	if !sameLink(&l.port, &port) || port.LatencyOnly && !l.port.LatencyOnly {
		l.bandwidth.reset()
		l.latency.reset()
		l.round.best = best{}
		l.round.due = sooner(l.round.due, n.soon())
	}
	l.port = port
	if n.config.Transport == measure.RDMA {
		for _, p := range l.paths {
			p.moveTo(port, n.now())
		}
	}
}

func sameLink(a, b *probe.Port) bool {
	return a.ID == b.ID && a.Rate == b.Rate && a.Ceiling == b.Ceiling
}
