// Package mesh is one node's part in the probes of a cluster. There is no
// controller: every node works out its part from the same peer list.
//
// To follow a probe, read tasks.go, which finds it due, and then probe.go, which
// makes it. answer.go is the other end. They keep no state, and use these parts:
//
//	who      contacts for the node; partners, mates and reach for each port
//	when     schedule
//	whether  gate
//	results  results for each port, journal for the node
//
// Each part has a lock of its own, calls no other part, and never waits while it
// holds that lock. What the results mean is for package health to say.
package mesh

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// tcpRail is the one rail that all hosts are on when they probe over TCP.
const tcpRail = "tcp"

// shared are the parts that all of a node's ports have in common.
type shared struct {
	*env
	gate       *gate
	contacts   *contacts
	introducer *introducer
	journal    *journal
}

// Node is one exporter's part in the mesh.
type Node struct {
	shared

	mu sync.Mutex
	// ports are the host's, as last seen. list has a prober for each, or a single
	// one over TCP. Both are replaced, never modified.
	ports []probe.Port
	list  []*prober
	// restored is true once Restore has been called.
	restored bool
}

// New returns a Node with no peers. It does nothing until its Tasks run.
func New(config Config) *Node {
	e := newEnv(config)
	n := &Node{shared: shared{e, newGate(e), newContacts(e), newIntroducer(e), newJournal(e)}}
	if config.Transport == measure.TCP {
		n.list = []*prober{n.newProber(tcpRail, config.Host.Carrier(netip.Addr{}))}
	}
	n.followPorts()
	return n
}

// Tasks are the loops to run, each in its own goroutine, until their context
// ends. They are apart so that a peer that keeps one waiting holds up no other.
func (n *Node) Tasks() []func(context.Context) {
	return []func(context.Context){n.loop(n.watchHost), n.loop(n.keepPartners), n.loop(n.probeLatency), n.loop(n.probeBandwidth)}
}

// loop repeats step, which returns when it next has work, at least every tick.
func (n *Node) loop(step func(context.Context) time.Time) func(context.Context) {
	const shortestPause = 10 * time.Millisecond
	return func(ctx context.Context) {
		for ctx.Err() == nil {
			pause := n.tick()
			if next := step(ctx); !next.IsZero() {
				pause = min(pause, max(next.Sub(n.now()), shortestPause))
			}
			n.Clock.Sleep(ctx, pause)
		}
	}
}

// SetPeers replaces the peer list. Paths to departed peers go at once.
func (n *Node) SetPeers(roster *Roster) {
	n.contacts.setRoster(roster)
	for _, p := range n.probers() {
		p.mates.keep(roster.contains)
		p.reach.keep(roster.contains)
		p.partners.keep(roster.contains)
	}
}

// Restore gives back the blames that the node had before a restart. Each stays
// as if it had just been found, unless its port's link has changed.
func (n *Node) Restore(blames []health.Blame) {
	n.followPorts()
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range n.list {
		for _, blame := range blames {
			// Over TCP the port that carries the route is not known yet.
			if port := p.port(); blame.TCP == (p.rail == tcpRail) && (blame.TCP || blame.Port == port.ID && blame.Link == probedLink(port)) {
				p.results.restore(blame)
			}
		}
	}
	n.restored = true
}

func (n *Node) probers() []*prober {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.list
}

// proberOn is the one that answers for a rail, or nil.
func (n *Node) proberOn(rail string) *prober {
	for _, p := range n.probers() {
		if p.rail == rail && p.unusable == nil {
			return p
		}
	}
	return nil
}

// followPorts follows the host's ports as they come, go and change, and returns them.
func (n *Node) followPorts() []probe.Port {
	ports := n.Host.Ports()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.Transport == measure.TCP {
		n.list[0].followCarriers(func(id host.PortID) probe.Port {
			if i := slices.IndexFunc(ports, func(port probe.Port) bool { return port.ID == id }); i >= 0 {
				return ports[i]
			}
			return n.Host.Carrier(netip.Addr{})
		})
	} else if !slices.Equal(ports, n.ports) {
		list := make([]*prober, len(ports))
		for i, port := range ports {
			if known := slices.IndexFunc(n.list, func(p *prober) bool { return p.port().ID == port.ID && p.rail == port.Rail }); known >= 0 {
				list[i] = n.list[known]
				list[i].followCarriers(func(host.PortID) probe.Port { return port })
			} else {
				list[i] = n.newProber(port.Rail, port)
			}
		}
		n.list = list
	}
	n.ports = ports
	return ports
}
