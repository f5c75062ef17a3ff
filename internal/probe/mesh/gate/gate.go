// Package gate decides whether a probe may have a port now. It watches for jobs, tells their traffic from the
// probes' own, and keeps a host's sessions apart.
package gate

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

// Host is the machine whose ports the gate guards.
type Host interface {
	// Packets is a fresh total of the packets that a port has carried.
	Packets(host.PortID) (uint64, bool)
	// Inhibited reports whether a job has claimed the host.
	Inhibited() bool
}

// Clock is the only source of time, so that a simulation can supply its own.
type Clock interface {
	Now() time.Time
	// Sleep returns early when ctx ends.
	Sleep(ctx context.Context, d time.Duration)
}

// Config is a Gate's limits and surroundings.
type Config struct {
	// Name is the node's name, for messages.
	Name string
	// BusyPackets is the rate of other packets, per second, above which a port is busy.
	BusyPackets float64
	// HoldDown is how long a port stays busy after its traffic stops.
	HoldDown time.Duration
	// LatencyInterval is the period for which bursts are rationed.
	LatencyInterval time.Duration
	AllowBursts     bool
	AllowBurnIn     bool

	Host   Host
	Clock  Clock
	Logger log.Logger
}

// Gate says whether a probe may have a port now. It watches for jobs, and keeps
// the host's sessions of both roles apart. It holds no lock while it reads the host.
type Gate struct {
	config Config

	mu        sync.Mutex
	inhibited bool
	// inSession is true during a bandwidth session, of which the host has one at a time.
	inSession bool
	burnIn    burnIn
	ports     map[host.PortID]*portUse
}

// portUse is who is using one port.
type portUse struct {
	meter meter
	// sessions counts the sessions under way. streaming is true if one of them measures bandwidth.
	sessions  int
	streaming bool
	// sustained is true if that bandwidth session is a slice of a burn-in.
	sustained bool
	load      loadPeriod
	// awaited counts the latency sessions that a bandwidth probe must wait for, until the time drained at most.
	awaited int
	drained time.Time
	// streams counts the bandwidth sessions that have begun.
	streams uint64
	// packets is the total that the port's finished sessions have declared.
	packets uint64
	// latencyWaits is true once a latency probe has been declined because the port was streaming. The next
	// bandwidth probe is then held back until the time resting, so that the latency probe gets its turn.
	latencyWaits bool
	resting      time.Time
	// bursting is true while a session on the port has been granted a burst. nextBurst is the earliest time
	// for the next one.
	bursting  bool
	nextBurst time.Time
}

// New returns a gate that has seen no job and no traffic yet.
func New(config Config) *Gate { return &Gate{config: config, ports: map[host.PortID]*portUse{}} }

func (g *Gate) now() time.Time { return g.config.Clock.Now() }

func (g *Gate) use(id host.PortID) *portUse {
	use := g.ports[id]
	if use == nil {
		use = &portUse{meter: meter{busyPackets: g.config.BusyPackets, holdDown: g.config.HoldDown}}
		g.ports[id] = use
	}
	return use
}

// LookForJobs asks the host whether a job has claimed it.
func (g *Gate) LookForJobs() {
	inhibited := g.config.Host.Inhibited()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inhibited = inhibited
}

// readCounters reads a port's counters into its meter.
func (g *Gate) readCounters(id host.PortID) {
	if id == (host.PortID{}) {
		return
	}
	asked := g.now()
	total, known := g.config.Host.Packets(id)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.use(id).meter.read(total, known, asked, g.now())
}

// LookForTraffic updates whether a port is busy. If the port has not been watched for long enough to
// tell, it returns how much longer to wait.
func (g *Gate) LookForTraffic(id host.PortID) (wait time.Duration) {
	if g.State(id).judgeable {
		g.readCounters(id)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(id)
	now := g.now()
	if !use.streaming && now.Sub(use.meter.readAt) < shortestWindow {
		use.meter.judge(use.meter.readAt, use.sessions)
	}
	if use.meter.judged || use.meter.since.IsZero() {
		return 0
	}
	return shortestWindow - now.Sub(use.meter.since)
}

// PortState is what the gate last saw of a port.
type PortState struct {
	// Inhibited is true while a job has claimed the host.
	Inhibited bool
	// Busy is true while other traffic or a burn-in uses the port.
	Busy bool
	// occupied is true while another session keeps a bandwidth probe off it.
	occupied bool
	// judgeable is true if the port's traffic has been watched for long enough to tell whether it is busy.
	judgeable bool
}

// State returns what the gate last saw of a port. It reads nothing.
func (g *Gate) State(id host.PortID) PortState {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.stateOf(g.use(id))
}

func (g *Gate) stateOf(use *portUse) PortState {
	now := g.now()
	return PortState{
		Inhibited: g.inhibited,
		Busy:      use.meter.busy() || g.burnIn.active(now),
		occupied:  g.inSession || now.Before(use.resting),
		judgeable: !use.streaming && now.Sub(use.meter.since) >= shortestWindow,
	}
}

// Loaded reports whether a job has the host or the port.
func (s PortState) Loaded() bool { return s.Inhibited || s.Busy }

// Declines is why the port takes part in no bandwidth probe now, or empty.
func (s PortState) Declines(port *engine.Port) probe.Reason {
	switch {
	case port.LatencyOnly:
		return probe.Disabled
	case s.Inhibited:
		return probe.Inhibited
	case s.Busy:
		return probe.Busy
	case s.occupied:
		return probe.InSession
	default:
		return ""
	}
}

// AllowsBandwidth looks for jobs and traffic afresh, and returns why the port declines a bandwidth probe, or nil.
func (g *Gate) AllowsBandwidth(port *engine.Port) error {
	g.LookForJobs()
	if wait := g.LookForTraffic(port.ID); wait > 0 {
		g.pause(wait)
		g.LookForTraffic(port.ID)
	}
	return Declined(g.State(port.ID).Declines(port), false)
}

// pause sleeps for a moment that is too short to need cancelling.
func (g *Gate) pause(d time.Duration) { g.config.Clock.Sleep(context.Background(), d) }

// Declined turns a reason from PortState.Declines into an error, or nil if it is empty. remote is true
// if the peer declined.
func Declined(reason probe.Reason, remote bool) error {
	var words string
	switch reason {
	case "":
		return nil
	case probe.Disabled:
		words = "the config allows only latency probes on the port"
	case probe.Inhibited:
		words = "a Slurm job has a device open, or the inhibit directory holds a file"
	case probe.Busy:
		words = "the port is busy with other traffic"
	default:
		words = "another probe is under way"
	}
	return &probe.Error{Reason: reason, Remote: remote, Err: errors.New(words)}
}

// OwnTraffic gives the packets of the port's ended sessions, and whether a bandwidth session is under way.
func (g *Gate) OwnTraffic(id host.PortID) (packets uint64, streaming bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(id)
	return use.packets, use.streaming
}
