// Package monitor gathers the evidence about a host, asks health for the
// verdict, and keeps the history current. Everyone else works from its Status.
package monitor

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/state"
	"github.com/ib-exporter/ib_exporter/internal/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/tree"
)

// upkeepInterval is the longest that links go unread when nobody scrapes.
const upkeepInterval = 8 * time.Second

// Status is a host and its verdict at one moment. It is shared: never modify one.
type Status struct {
	Node    string
	Time    time.Time
	Host    *host.Host
	Verdict health.Verdict
	// Booting is true within the boot grace.
	Booting bool
	// ReadDuration is how long sysfs took.
	ReadDuration time.Duration
}

// Neighbors knows the far ends of cables. It is asked about every port at each
// judgement, and must not block.
type Neighbors interface {
	Cable(*host.Device, *host.Port) (health.Cable, bool)
}

// Blame knows which ports the probes hold at fault. It must not block.
type Blame interface {
	Problems() []health.Problem
}

// Options are a Monitor's sources.
type Options struct {
	Node      string
	Tree      tree.Tree
	Allows    func(device string) bool
	Rules     func() []health.Rule
	Store     *state.Store
	BootGrace time.Duration
}

// Monitor is safe for concurrent use once Skip and its Use methods have been called.
type Monitor struct {
	options   Options
	reader    *sysfs.Reader
	neighbors Neighbors
	blame     Blame
	unwanted  sysfs.Scope
	latest    atomic.Pointer[Status]

	// judging puts the readings of concurrent scrapes in one order.
	judging sync.Mutex
	// scraped are the devices of the last whole reading that was judged.
	scraped []host.Device
}

// New reads nothing of the devices yet.
func New(options Options) *Monitor {
	m := &Monitor{options: options, reader: sysfs.NewReader(options.Tree, options.Allows)}
	m.latest.Store(&Status{Node: options.Node, Host: &host.Host{}, Verdict: health.Verdict{Level: health.LevelUnknown}})
	return m
}

// UseNeighbors adds evidence from management datagrams.
func (m *Monitor) UseNeighbors(neighbors Neighbors) { m.neighbors = neighbors }

// UseBlame adds evidence from probes.
func (m *Monitor) UseBlame(blame Blame) { m.blame = blame }

// Skip leaves a scope out of every reading.
func (m *Monitor) Skip(scope sysfs.Scope) { m.unwanted |= scope }

// Node is the host's name.
func (m *Monitor) Node() string { return m.options.Node }

// Refresh reads the whole host and judges it. It waits for a device until ctx's
// deadline, or sysfs.Patience at most.
func (m *Monitor) Refresh(ctx context.Context) (*Status, error) {
	return m.refresh(ctx, sysfs.Everything)
}

// Latest never waits. While Run runs it is about ten seconds old at most, and
// may lack what verdicts do not need, such as counters and LIDs. Before the
// first reading it has a zero Time and no devices.
func (m *Monitor) Latest() *Status { return m.latest.Load() }

// Run keeps the history current while nobody scrapes, until ctx ends.
func (m *Monitor) Run(ctx context.Context) error {
	defer m.reader.Close()
	for {
		wait := upkeepInterval - time.Since(m.Latest().Time)
		if m.Latest().Time.IsZero() || wait <= 0 {
			_, _ = m.refresh(ctx, sysfs.Links) // A scrape would report the same error.
			wait = upkeepInterval
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
}

// Evidence reads the links and returns them unjudged, without touching the history.
func (m *Monitor) Evidence(ctx context.Context) (*health.Evidence, error) {
	reading, err := m.reader.Read(ctx, sysfs.Links)
	if err != nil {
		return nil, err
	}
	return m.gather(reading), nil
}

func (m *Monitor) refresh(ctx context.Context, scope sysfs.Scope) (*Status, error) {
	started := time.Now()
	reading, err := m.reader.Read(ctx, scope&^m.unwanted)
	if err != nil {
		return nil, err
	}
	took := time.Since(started)
	m.judging.Lock()
	defer m.judging.Unlock()
	if m.catchUp(reading); scope == sysfs.Everything {
		m.scraped = reading.Devices
	}
	evidence := m.gather(reading)
	status := &Status{Node: evidence.Node, Time: evidence.Now, Host: reading, Booting: evidence.Booting, ReadDuration: took}
	m.options.Store.Update(func(memory *state.Memory) bool {
		changed := memory.Observe(evidence)
		status.Verdict = health.Judge(evidence, &memory.History)
		return changed
	})
	m.latest.Store(status)
	return status, nil
}

// catchUp replaces each device that another scrape has read more recently, so
// that no reading is held to a history from its own future.
func (m *Monitor) catchUp(reading *host.Host) {
	for i := range reading.Devices {
		device := &reading.Devices[i]
		at, found := slices.BinarySearchFunc(m.scraped, device.Name, func(d host.Device, name string) int { return host.CompareNames(d.Name, name) })
		if found && m.scraped[at].ReadAt.After(device.ReadAt) && device.Responsive {
			*device = m.scraped[at]
		}
	}
}

func (m *Monitor) gather(reading *host.Host) *health.Evidence {
	evidence := &health.Evidence{
		Node: m.options.Node, Now: time.Now(), Host: reading,
		Booting: reading.Uptime.OK && reading.Uptime.Value < m.options.BootGrace,
		Allows:  m.options.Allows, Rules: m.options.Rules(), Probing: m.blame != nil,
	}
	if m.blame != nil {
		evidence.Blame = m.blame.Problems()
	}
	if m.neighbors == nil {
		return evidence
	}
	evidence.Cables = map[host.PortID]health.Cable{}
	for device, port := range reading.Ports() {
		if !device.Responsive {
			continue
		}
		if cable, known := m.neighbors.Cable(device, port); known {
			evidence.Cables[port.ID] = cable
		}
	}
	return evidence
}
