// Package mesh decides whom a node probes and when, yields to jobs, caches the
// results and gathers the evidence that health needs to blame a port. There is
// no controller: every node works out its part from the same peer list.
package mesh

import (
	"context"
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// Host is the machine that a Node runs on.
type Host interface {
	// Ports are the ports that may be probed, sorted. It does not block.
	Ports() []probe.Port
	// Usable says why a port cannot be probed over RDMA.
	Usable(probe.Port) error
	// Carrier is the port that carries TCP from a local address. If none does,
	// or the address is zero, it has the zero ID and the host's own limits.
	Carrier(local netip.Addr) probe.Port
	// Packets is a fresh total of the packets that a port has carried.
	Packets(host.PortID) (uint64, bool)
	// Inhibited reports whether a job has claimed the host.
	Inhibited() bool
}

// Network reaches other nodes by their entries in the peer list.
type Network interface {
	Hello(ctx context.Context, address string, self peer.Hello) (peer.Hello, error)
	Measure(ctx context.Context, address string, call peer.Call) (peer.Measurement, error)
	// Route is the one of ports that carries TCP to the address, else the zero Port.
	Route(ctx context.Context, address string, ports []probe.Port) probe.Port
}

// Clock is the only source of time, so that a simulation can supply its own.
type Clock interface {
	Now() time.Time
	// Sleep returns early when ctx ends.
	Sleep(ctx context.Context, d time.Duration)
}

// Config is a Node's identity and surroundings.
type Config struct {
	Settings
	// Name is the node name, and Instance a random name for this process.
	Name, Instance string
	// Aliases are other names and addresses that may stand for this host in the
	// peer list, with ListenPort. They only speed up the search for itself.
	Aliases    []string
	ListenPort int

	Host    Host
	Network Network
	Clock   Clock
	Random  *rand.Rand
	Logger  log.Logger
}

// Node is one exporter's part in the mesh.
type Node struct {
	config Config

	// mu guards all below. Unexported methods expect it held, and let go of it
	// only through unlocked, after which any of the state may have changed.
	mu       sync.Mutex
	roster   *Roster
	identity identity
	// outages are the peers whose exporters did not answer.
	outages passList
	ports   []probe.Port
	// lanes is replaced, never modified, so that a loop may range over it
	// across calls to unlocked.
	lanes []*lane
	gate  *gate
	// firstSweep gives the node's latency probes a phase of their own.
	firstSweep time.Time
	journal    journal
}

// New returns a Node with no peers. It does nothing until its Tasks run.
func New(config Config) *Node {
	n := &Node{config: config, roster: NewRoster(nil), outages: passList{}}
	n.gate = newGate(&n.config)
	n.firstSweep = n.now().Add(-n.between(0, config.LatencyInterval))
	n.identity.own = map[string]bool{}
	n.journal.counts = map[countKey]uint64{}
	if config.Transport == measure.TCP {
		n.lanes = []*lane{n.newLane(tcpRail, config.Host.Carrier(netip.Addr{}))}
	}
	n.syncPorts()
	return n
}

// Tasks are the loops to run, each in its own goroutine, until their context
// ends. They are apart so that a peer that keeps one waiting holds up no other.
func (n *Node) Tasks() []func(context.Context) {
	return []func(context.Context){n.loop(n.keepUp), n.loop(n.probeLatency), n.loop(n.probeBandwidth)}
}

// loop repeats step, which returns when it next has work, at least every tick.
func (n *Node) loop(step func(context.Context) time.Time) func(context.Context) {
	const shortestPause = 10 * time.Millisecond
	return func(ctx context.Context) {
		for ctx.Err() == nil {
			n.mu.Lock()
			next := step(ctx)
			n.mu.Unlock()
			pause := n.config.tick()
			if !next.IsZero() {
				pause = min(pause, max(next.Sub(n.now()), shortestPause))
			}
			n.config.Clock.Sleep(ctx, pause)
		}
	}
}

// SetPeers replaces the peer list. Paths to departed peers go at once.
func (n *Node) SetPeers(roster *Roster) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.roster = roster
	n.guessSelf()
	for _, l := range n.lanes {
		l.keepPaths(func(p *path) bool { return roster.contains(p.address) })
		l.review = n.now()
	}
}

// unlocked runs something that may block.
func (n *Node) unlocked(blocking func()) {
	n.mu.Unlock()
	defer n.mu.Lock()
	blocking()
}

func (n *Node) now() time.Time { return n.config.Clock.Now() }

func (c *Config) now() time.Time { return c.Clock.Now() }

func (n *Node) loaded(id host.PortID) bool { return n.gate.state(id).loaded() }

// between is a random duration from low to high.
func (n *Node) between(low, high time.Duration) time.Duration {
	return low + time.Duration(n.config.Random.Int64N(int64(high-low)+1))
}

// due reports whether a time is set and has come.
func due(when, now time.Time) bool { return !when.IsZero() && !when.After(now) }

// sooner is the earlier of two times, of which the zero time means never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// SystemClock is the real time.
type SystemClock struct{}

// Now implements Clock.
func (SystemClock) Now() time.Time { return time.Now() }

// Sleep implements Clock.
func (SystemClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
