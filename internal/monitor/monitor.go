// Package monitor gathers the evidence about a host, has it
// judged, and keeps the history current. Everyone else works from its Status.
package monitor

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-kit/log"
	"golang.org/x/sync/errgroup"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// When nobody scrapes, links are read so many times within an incident's wait, but no more and no less often than this.
const (
	readingsPerConfirm     = 15
	shortestUpkeepInterval = 500 * time.Millisecond
	longestUpkeepInterval  = 8 * time.Second
)

// Options say what a Monitor judges.
type Options struct {
	Node      string
	Tree      tree.Tree
	Allows    func(device string) bool
	Rules     func() []config.Rule
	Store     *state.Store
	BootGrace time.Duration
	// ErrorWindow is 0 for the default.
	ErrorWindow time.Duration
	// Confirm is how long a part must be bad to open an incident, and sound to close one. It may be 0.
	Confirm time.Duration
	Origin
	// Saved is a snapshot's evidence, which outranks that of the sources. It may be nil.
	Saved *Gathered
	// Logger is told when problems open, change and clear, and when incidents open and close.
	Logger log.Logger
}

// Monitor is safe for concurrent use once Skip and Add have been called.
type Monitor struct {
	options  Options
	reader   *sysfs.Reader
	sources  []Source
	news     chan struct{}
	unwanted sysfs.Scope
	latest   atomic.Pointer[Status]
	// firstRead is closed once latest holds a reading.
	firstRead chan struct{}

	// judging puts the readings of concurrent scrapes in one order.
	judging sync.Mutex
	// scraped are the devices of the last whole reading that was judged.
	scraped []host.Device
	// judged is when the links were last judged, and counted is when their error counters were last read.
	judged, counted time.Time
}

// New reads nothing of the devices yet.
func New(options Options) *Monitor {
	m := &Monitor{options: options, reader: sysfs.NewReader(options.Tree, options.Allows), news: make(chan struct{}, 1)}
	m.firstRead = make(chan struct{})
	m.latest.Store(&Status{Node: options.Node, Host: &host.Host{}, Verdict: node.Verdict{Level: problem.LevelUnknown}})
	return m
}

// Skip leaves a scope out of every reading.
func (m *Monitor) Skip(scope sysfs.Scope) { m.unwanted |= scope }

// Node is the host's name.
func (m *Monitor) Node() string { return m.options.Node }

// Refresh reads the whole host and judges it. If ctx's deadline passes before every device has answered, it judges
// nothing, and returns what was read with the latest verdict.
func (m *Monitor) Refresh(ctx context.Context) (*Status, error) {
	return m.refresh(ctx, sysfs.Everything)
}

// Latest returns the last status without waiting. While Run runs, that is about ten seconds old at
// most, and may lack what verdicts do not need, such as counters and LIDs. Before the first reading it
// has a zero Time and no devices.
func (m *Monitor) Latest() *Status { return m.latest.Load() }

// Ready is true once the host has been read.
func (m *Monitor) Ready() bool { return !m.Latest().Time.IsZero() }

// FirstRead returns a channel that is closed once the host has been read.
func (m *Monitor) FirstRead() <-chan struct{} { return m.firstRead }

// Run runs the sources, and keeps the history current while nobody scrapes, until ctx ends.
func (m *Monitor) Run(ctx context.Context) error {
	defer m.reader.Close()
	group, ctx := errgroup.WithContext(ctx)
	for _, source := range m.sources {
		group.Go(func() error { return source.Run(ctx) })
	}
	for news := true; ctx.Err() == nil; {
		scope, wait := m.due()
		if news || wait <= 0 {
			_, _ = m.refresh(ctx, scope) // A scrape would report the same error.
			news = false
			wait = min(m.upkeepInterval(), m.countInterval())
		}
		select {
		case <-time.After(wait):
		case <-m.news:
			news = true
		case <-m.options.Store.Obeyed():
			news = true
		case <-ctx.Done():
		}
	}
	return group.Wait()
}

// upkeepInterval is the longest that links go unread when nobody scrapes.
func (m *Monitor) upkeepInterval() time.Duration {
	if m.options.Confirm == 0 {
		return longestUpkeepInterval
	}
	return min(max(m.options.Confirm/readingsPerConfirm, shortestUpkeepInterval), longestUpkeepInterval)
}

// countInterval is the longest that error counters go unread when nobody scrapes.
func (m *Monitor) countInterval() time.Duration {
	return cmp.Or(m.options.ErrorWindow, cable.DefaultErrorWindow) / cable.ErrorReadings
}

// due says what the next reading must cover, and in how long it is due.
func (m *Monitor) due() (sysfs.Scope, time.Duration) {
	m.judging.Lock()
	defer m.judging.Unlock()
	untilCount := m.countInterval() - time.Since(m.counted)
	if untilCount <= 0 {
		return sysfs.Links | sysfs.Errors, 0
	}
	return sysfs.Links, min(untilCount, m.upkeepInterval()-time.Since(m.judged))
}

// Evidence reads the links and returns them unjudged, without touching the history.
func (m *Monitor) Evidence(ctx context.Context) (*Evidence, error) {
	reading, err := m.reader.Read(ctx, sysfs.Links)
	if err != nil {
		return nil, err
	}
	return m.EvidenceOn(reading), nil
}

func (m *Monitor) refresh(ctx context.Context, scope sysfs.Scope) (*Status, error) {
	started := time.Now()
	reading, err := m.reader.Read(ctx, scope.Without(m.unwanted))
	if err != nil {
		return nil, err
	}
	took := time.Since(started)
	if reading.Hurried {
		return m.Latest().besides(reading, took)
	}
	m.judging.Lock()
	defer m.judging.Unlock()
	m.catchUp(reading)
	if scope == sysfs.Everything {
		m.scraped = reading.Devices
	}
	evidence := m.EvidenceOn(reading)
	status := &Status{
		Node: evidence.Node, Time: evidence.Now, Host: reading, Booting: evidence.Booting, ReadDuration: took,
	}
	status.Gathered, status.Origin, status.StateShared = evidence.OfSources(), m.options.Origin, m.options.Store.Shared()
	m.options.Store.Update(func(memory *state.Memory) bool { return status.judge(memory, evidence) })
	status.log(m.options.Logger)
	status.logHolds(m.options.Logger, m.Latest())
	first := m.judged.IsZero()
	m.judged = time.Now()
	if scope != sysfs.Links {
		m.counted = m.judged
	}
	m.latest.Store(status)
	if first {
		close(m.firstRead)
	}
	return status, nil
}

// catchUp replaces each device that another scrape has read more recently, so that an older reading is
// never judged against a newer history.
func (m *Monitor) catchUp(reading *host.Host) {
	for i := range reading.Devices {
		device := &reading.Devices[i]
		at, found := slices.BinarySearchFunc(m.scraped,
			device.Name, func(d host.Device, name string) int { return text.Compare(d.Name, name) })
		if found && m.scraped[at].ReadAt.After(device.ReadAt) && device.Responsive {
			*device = m.scraped[at]
		}
	}
}

// EvidenceOn adds all else that is known to a reading.
func (m *Monitor) EvidenceOn(reading *host.Host) *Evidence {
	evidence := &Evidence{Evidence: node.Evidence{
		Node:        m.options.Node,
		Now:         cmp.Or(m.options.Taken, time.Now()),
		Host:        reading,
		Booting:     reading.Uptime.OK && reading.Uptime.Value < m.options.BootGrace,
		ErrorWindow: m.options.ErrorWindow,
		Confirm:     m.options.Confirm,
		Allows:      m.options.Allows,
		Rules:       m.options.Rules(),
		Bystander:   m.options.Bystander,
	}}
	for _, source := range m.sources {
		source.AddTo(evidence)
	}
	if m.options.Saved != nil {
		evidence.Overlay(m.options.Saved)
	}
	return evidence
}
