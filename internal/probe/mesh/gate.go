package mesh

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

// gate says whether a probe may have a port now. It watches for jobs, and keeps
// the host's sessions of both roles apart. It holds no lock while it reads the host.
type gate struct {
	*env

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

func newGate(e *env) *gate { return &gate{env: e, ports: map[host.PortID]*portUse{}} }

func (g *gate) use(id host.PortID) *portUse {
	use := g.ports[id]
	if use == nil {
		use = &portUse{meter: meter{busyPackets: g.BusyPackets, holdDown: g.holdDown()}}
		g.ports[id] = use
	}
	return use
}

// lookForJobs reads the inhibit directory.
func (g *gate) lookForJobs() {
	inhibited := g.Host.Inhibited()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inhibited = inhibited
}

// readCounters reads a port's counters into its meter.
func (g *gate) readCounters(id host.PortID) {
	if id == (host.PortID{}) {
		return
	}
	asked := g.now()
	total, known := g.Host.Packets(id)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.use(id).meter.read(total, known, asked, g.now())
}

// lookForTraffic updates whether a port is busy. If the port has not been watched for long enough to
// tell, it returns how much longer to wait.
func (g *gate) lookForTraffic(id host.PortID) (wait time.Duration) {
	if g.state(id).judgeable {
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

// portState is what the gate last saw of a port.
type portState struct {
	inhibited, busy bool
	// occupied is true while another session keeps a bandwidth probe off it.
	occupied bool
	// judgeable is true if the port's traffic has been watched for long enough to tell whether it is busy.
	judgeable bool
}

func (g *gate) state(id host.PortID) portState {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.stateOf(g.use(id))
}

func (g *gate) stateOf(use *portUse) portState {
	now := g.now()
	return portState{
		inhibited: g.inhibited,
		busy:      use.meter.busy() || g.burnIn.active(now),
		occupied:  g.inSession || now.Before(use.resting),
		judgeable: !use.streaming && now.Sub(use.meter.since) >= shortestWindow,
	}
}

// loaded reports whether a job has the host or the port.
func (s portState) loaded() bool { return s.inhibited || s.busy }

// declines is why the port takes part in no bandwidth probe now, or empty.
func (s portState) declines(port *engine.Port) probe.Reason {
	switch {
	case port.LatencyOnly:
		return probe.Disabled
	case s.inhibited:
		return probe.Inhibited
	case s.busy:
		return probe.Busy
	case s.occupied:
		return probe.InSession
	default:
		return ""
	}
}

// allowsBandwidth looks for jobs and traffic afresh, and returns why the port declines a bandwidth probe, or nil.
func (g *gate) allowsBandwidth(port *engine.Port) error {
	g.lookForJobs()
	if wait := g.lookForTraffic(port.ID); wait > 0 {
		g.pause(wait)
		g.lookForTraffic(port.ID)
	}
	return declined(g.state(port.ID).declines(port), false)
}

// pause sleeps for a moment that is too short to need cancelling.
func (g *gate) pause(d time.Duration) { g.Clock.Sleep(context.Background(), d) }

// declined turns a reason from portState.declines into an error, or nil if it is empty. remote is true
// if the peer declined.
func declined(reason probe.Reason, remote bool) error {
	var words string
	switch reason {
	case "":
		return nil
	case probe.Disabled:
		words = "the config allows only latency probes on the port"
	case probe.Inhibited:
		words = "the inhibit directory holds a file"
	case probe.Busy:
		words = "the port is busy with other traffic"
	default:
		words = "another probe is under way"
	}
	return &probe.Error{Reason: reason, Remote: remote, Err: errors.New(words)}
}

// ownTraffic gives the packets of the port's ended sessions, and whether a bandwidth session is under way.
func (g *gate) ownTraffic(id host.PortID) (packets uint64, streaming bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(id)
	return use.packets, use.streaming
}
