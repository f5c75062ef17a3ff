// Package racksim runs `probe --hosts` in the virtual time of testing/synctest.
// The planner, the judge and each host's mesh.Node are the real ones. It replaces
// the peer API's HTTP, the adapters and the switches.
package racksim

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/roster"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack/survey"
)

// Options describe a rail-optimized cluster: each rail has its own leaves.
type Options struct {
	Hosts, Rails int
	// LeafHosts is 32 unless set. Uplinks is how many each leaf has: as many as its hosts unless set.
	LeafHosts, Uplinks int
	// UnknownSwitches keeps the exporters from knowing their leaves, and ShuffledNames the names from following the cabling.
	UnknownSwitches, ShuffledNames bool
	// Knows, unless 0, is how many random others each peer list has.
	Knows int
	// Mesh runs the exporters' own probes too.
	Mesh bool
	// Noise is the share of the probes that are slow for no reason.
	Noise float64
	// SharedPCIe has each two adapters of a host share what one and a tenth can carry.
	SharedPCIe bool
	Seed       uint64
}

// Cluster is hosts on one fabric. Change them before Start, or within At.
type Cluster struct {
	Options
	Machines []*Machine
	// Leaves and LeafUplinks are the faults of switches.
	Leaves, LeafUplinks map[Leaf]Fault

	// mu guards the random numbers, the flows, and all that the machines count.
	mu        sync.Mutex
	random    *rand.Rand
	flows     map[uplink]int
	byAddress map[string]*Machine
	began     time.Time
	tasks     sync.WaitGroup
	stop      context.CancelFunc
	// Crossings counts the slices of a burn-in that left a leaf, and LastLoad is when the latest slice ended.
	Crossings int
	LastLoad  time.Time
	// Partitioned keeps the command's requests from arriving, and the exporters from hearing that it has gone.
	Partitioned bool
}

// Leaf is one switch.
type Leaf struct{ Rail, Number int }

// New returns a sound, idle cluster whose exporters have not been started.
func New(options Options) *Cluster {
	options.LeafHosts = cmp.Or(options.LeafHosts, 32)
	options.Uplinks = cmp.Or(options.Uplinks, options.LeafHosts)
	c := &Cluster{
		Options: options, Leaves: map[Leaf]Fault{}, LeafUplinks: map[Leaf]Fault{},
		random: rand.New(rand.NewPCG(options.Seed, 1)), flows: map[uplink]int{}, byAddress: map[string]*Machine{},
	}
	for i, shuffled := range c.random.Perm(options.Hosts) {
		m := &Machine{Name: fmt.Sprintf("gpu%03d", i+1), Links: make([]Link, options.Rails), cluster: c, index: i}
		if options.ShuffledNames {
			m.Name = fmt.Sprintf("gpu%03d", shuffled+1)
		}
		m.Address = fmt.Sprintf("%s:%d", m.Name, peer.DefaultPort)
		c.Machines = append(c.Machines, m)
		c.byAddress[m.Address] = m
	}
	return c
}

func (c *Cluster) addresses() (addresses []string) {
	for _, m := range c.Machines {
		addresses = append(addresses, m.Address)
	}
	return addresses
}

// Start starts the exporters. Call Close before the bubble ends.
func (c *Cluster) Start() {
	ctx, stop := context.WithCancel(context.Background())
	c.began = time.Now()
	c.stop = stop
	everyone := roster.New(c.addresses())
	for _, m := range c.Machines {
		m.start(everyone)
	}
	for _, m := range c.Machines {
		for _, task := range m.Node.Tasks() {
			if c.Mesh && m.Exporter < Stopped {
				c.tasks.Go(func() { task(ctx) })
			}
		}
	}
}

// Close ends the exporters.
func (c *Cluster) Close() {
	c.stop()
	c.tasks.Wait()
}

// At changes the cluster once so much time has passed.
func (c *Cluster) At(delay time.Duration, change func()) {
	time.AfterFunc(delay, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		change()
	})
}

// Plan is the command for all hosts, with the default flags.
func (c *Cluster) Plan() survey.Plan {
	return survey.Plan{
		Exporters: command{c},
		Entries:   c.addresses(),
		Duration:  100 * time.Millisecond,
		Progress:  func(string) {},
		Random:    rand.New(rand.NewPCG(c.Seed, 2)),
	}
}

func (l Leaf) String() string { return fmt.Sprintf("leaf-%d-%02d", l.Rail, l.Number) }
