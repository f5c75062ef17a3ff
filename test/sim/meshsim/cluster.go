// Package meshsim runs real mesh.Nodes in virtual time. It replaces only what
// lies below them: the clock, each host's ports and counters, and the network.
package meshsim

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/roster"
)

// The fabric is rail-optimized: each rail has its own leaves and spines.
const (
	// LeafHosts is the usual number of consecutive machines that share a leaf on every rail.
	LeafHosts = 32
	// Spines share a rail's paths between leaves, by a hash of their ends.
	Spines = 8
)

// Options describe a cluster.
type Options struct {
	Machines, Rails int
	// LeafHosts, unless 0, replaces the usual number.
	LeafHosts int
	// ShuffledNames keeps the names from following the cabling. KnownSwitches tells each port its leaf.
	ShuffledNames, KnownSwitches bool
	Seed                         uint64
	Settings                     mesh.Settings
	// Noisy makes 2% of all results slow and 0.2% fail, for no reason. It also slows
	// 0.3% of the paths for 3 minutes at a time, and 2% of the hosts, to 65 to 85%, for 5.
	Noisy bool
	// LatencyTakes is the virtual time that a latency probe lasts.
	LatencyTakes time.Duration
}

// Cluster is machines with one peer list on one fabric.
type Cluster struct {
	Options
	Hosts []*Machine
	// Fabric holds the faults of each rail's switches.
	Fabric []Rail
	Random *rand.Rand
	// Hellos counts the greetings that machines have sent.
	Hellos int

	// QueueShare is how much of a link one queue pair can fill. Machines differ from it by up to 5%.
	QueueShare float64

	effects []effect
	bonded  bool
	// mixedQueues gives each machine a QueueShare of its own, from 30% to 100%.
	mixedQueues bool
	// crossTraffic is the share of bursts between leaves that meet the traffic of others' jobs.
	crossTraffic float64
	clock        clock
	roster       *roster.Roster
	byAddress    map[string]*Machine
}

// New returns a healthy, idle cluster whose exporters have not been started.
func New(options Options) *Cluster {
	options.LeafHosts = cmp.Or(options.LeafHosts, LeafHosts)
	c := &Cluster{
		Options: options, QueueShare: 1, Fabric: make([]Rail, options.Rails),
		Random: rand.New(rand.NewPCG(options.Seed, 0)), byAddress: map[string]*Machine{},
	}
	c.clock.set(0)
	numbers := c.Random.Perm(options.Machines)
	if !options.ShuffledNames {
		slices.Sort(numbers)
	}
	for i, number := range numbers {
		m := newMachine(c, i, fmt.Sprintf("gpu%d", number+1))
		c.Hosts = append(c.Hosts, m)
		c.byAddress[m.Address] = m
	}
	c.List(c.Addresses())
	return c
}

// Addresses are the machines' entries in the peer list.
func (c *Cluster) Addresses() []string {
	addresses := make([]string, len(c.Hosts))
	for i, m := range c.Hosts {
		addresses[i] = m.Address
	}
	return addresses
}

// Alias makes a machine answer at one more address.
func (c *Cluster) Alias(m *Machine, address string) { c.byAddress[address] = m }

// List gives every exporter a new peer list.
func (c *Cluster) List(entries []string) {
	c.roster = roster.New(entries)
	for _, m := range c.Hosts {
		if m.Node != nil {
			m.Node.SetPeers(c.roster)
		}
	}
}

// Start starts every exporter, all within a few seconds.
func (c *Cluster) Start() {
	for _, m := range c.Hosts {
		c.After(c.Within(3*time.Second), m.Start)
	}
}

// After calls event once so much virtual time has passed.
func (c *Cluster) After(delay time.Duration, event func()) { c.clock.start(delay, event) }

// Run lets virtual time pass.
func (c *Cluster) Run(d time.Duration) { c.clock.advance(d) }

// Elapsed is the virtual time since the cluster was made.
func (c *Cluster) Elapsed() time.Duration { return c.clock.elapsed }

// Within is a random duration below limit.
func (c *Cluster) Within(limit time.Duration) time.Duration {
	return time.Duration(c.Random.Int64N(int64(limit)))
}

// Close ends every exporter's tasks.
func (c *Cluster) Close() {
	for len(c.clock.asleep) > 0 {
		for _, m := range c.Hosts {
			m.Stop()
		}
		c.Run(time.Minute)
	}
}

func (c *Cluster) chance(probability float64) bool { return c.Random.Float64() < probability }

func (c *Cluster) sleep(ctx context.Context, d time.Duration) { c.clock.Sleep(ctx, d) }
