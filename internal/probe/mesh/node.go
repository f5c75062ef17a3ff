// Package mesh is one node's part in the probes of a cluster. There is no
// controller: every node works out its part from the same peer list.
//
// Each local port has a prober. A probe takes these steps:
//
//  1. choose.go picks the port's partners, helped by find_mates.go.
//  2. tasks.go asks the schedule which paths are due.
//  3. probe.go claims the port from the gate and runs the session. answer.go is the peer's end.
//  4. At both ends, prober.record grades the attempt and adds it to the port's results.
//  5. evidence.go enters the result in the port's ledgers, and blame.go blames the port if one proves a fault.
//     While a ledger is undecided, diagnosis.go retests the port with the peers that candidates.go picks.
//  6. view.go copies the results for a scrape.
//
// The state that those steps use is kept in these parts:
//
//	whom to probe   contacts for the node; partners, mates and reach for each port
//	when to probe   schedule, for each port
//	whether it may  package gate, for the node
//	what came of it results for each port, journal for the node
//
// Each part has a lock of its own, calls no other part, and never waits while it
// holds that lock. What the results mean is for package blame to say.
package mesh

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/gate"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/roster"
)

// tcpRail is the one rail that all hosts are on when they probe over TCP.
const tcpRail = "tcp"

// shared are the parts that all of a node's ports have in common.
type shared struct {
	*env
	gate       *gate.Gate
	contacts   *contacts
	introducer *introducer
	journal    *journal
}

// Node is one exporter's part in the mesh.
type Node struct {
	shared

	mu sync.Mutex
	// ports are the host's ports as last seen. list has one prober for each port, or a single prober over
	// TCP. Both slices are replaced, never modified.
	ports []engine.Port
	list  []*prober
	// restored is true once Restore has been called.
	restored bool
}

// New returns a Node with no peers. It does nothing until its Tasks run.
func New(config Config) *Node {
	e := newEnv(config)
	n := &Node{shared: shared{
		env:        e,
		gate:       newGate(&config),
		contacts:   newContacts(e),
		introducer: newIntroducer(e),
		journal:    newJournal(e),
	}}
	if config.Transport == probe.TCP {
		n.list = []*prober{n.newProber(tcpRail, config.Host.Carrier(netip.Addr{}))}
	}
	n.followPorts()
	return n
}

func newGate(config *Config) *gate.Gate {
	return gate.New(gate.Config{
		Name:            config.Name,
		BusyPackets:     config.BusyPackets,
		HoldDown:        config.holdDown(),
		LatencyInterval: config.LatencyInterval,
		AllowBursts:     config.BurstSize > 0,
		AllowBurnIn:     config.AllowBurnIn,
		Host:            config.Host,
		Clock:           config.Clock,
		Logger:          config.Logger,
	})
}

// Tasks are the loops to run, each in its own goroutine, until their context ends. They are separate so
// that a slow peer that blocks one loop does not delay the others.
func (n *Node) Tasks() []func(context.Context) {
	return []func(context.Context){
		n.loop(n.watchHost), n.loop(n.keepPartners), n.loop(n.probeLatency), n.loop(n.probeBandwidth),
	}
}

// loop calls step again at the time that step returns, and at least every tick. The zero time means that
// step has no work planned.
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
func (n *Node) SetPeers(peers *roster.Roster) {
	n.contacts.setRoster(peers)
	for _, p := range n.probers() {
		p.mates.keepOnly(peers.Contains)
		p.reach.keepOnly(peers.Contains)
		p.partners.keepOnly(peers.Contains)
	}
}

// Restore gives the node the blames that it had before a restart. Each lasts as if it had just been
// found, unless its port's link has changed.
func (n *Node) Restore(blames []probe.Blame) {
	n.followPorts()
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range n.list {
		port := p.port()
		for _, blame := range blames {
			sameTransport := blame.TCP == (p.rail == tcpRail)
			linkUnchanged := blame.Port == port.ID && blame.Link == probedLink(port)
			// Over TCP the port that carries the route is not known yet.
			if sameTransport && (blame.TCP || linkUnchanged) {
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

// proberOn returns the prober that answers probes on a rail, or nil.
func (n *Node) proberOn(rail string) *prober {
	for _, p := range n.probers() {
		if p.rail == rail && p.unusable() == nil {
			return p
		}
	}
	return nil
}

// followPorts reads the host's ports, updates the probers to match, and returns the ports.
func (n *Node) followPorts() []engine.Port {
	ports := n.Host.Ports()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.Transport == probe.TCP {
		n.list[0].updatePorts(func(id host.PortID) engine.Port {
			if i := slices.IndexFunc(ports, func(port engine.Port) bool { return port.ID == id }); i >= 0 {
				return ports[i]
			}
			return n.Host.Carrier(netip.Addr{})
		})
	} else if !slices.Equal(ports, n.ports) {
		list := make([]*prober, len(ports))
		for i, port := range ports {
			samePort := func(p *prober) bool { return p.port().ID == port.ID && p.rail == port.Rail }
			if known := slices.IndexFunc(n.list, samePort); known >= 0 {
				list[i] = n.list[known]
				list[i].updatePorts(func(host.PortID) engine.Port { return port })
			} else {
				list[i] = n.newProber(port.Rail, port)
			}
		}
		n.list = list
	}
	n.ports = ports
	return ports
}
