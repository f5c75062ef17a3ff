package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// longestDrain is how long a bandwidth probe waits for a latency probe that it would spoil, counted from
// the latency probe's start. A latency probe that takes longer has stalled.
const longestDrain = time.Second

// claimRequest says what a session needs the port for, in either role.
type claimRequest struct {
	kind      probe.Kind
	transport probe.Transport
	// stalling is true if the last latency probe with this peer passed no data. Bandwidth probes do not wait
	// for such a session.
	stalling bool
	// burst asks for a burst. In a claim it says whether the burst was granted.
	burst bool
	// sustained asks for a slice of a burn-in.
	sustained bool
}

// claim is one session's hold on a port. Release it once.
type claim struct {
	claimRequest
	id host.PortID
	// mayCountTwice is true if the netdev may count the session's packets a second time. It does so for
	// IPoIB, and with some drivers for RoCE.
	mayCountTwice bool
	// start and streams are the port's meter and its count of bandwidth sessions when the session began.
	start   mark
	streams uint64
}

// claim takes the port for a session, or says why not. Latency probes go on
// under a job's load, and give way only to the port's own bandwidth probe.
func (g *gate) claim(port *engine.Port, wanted claimRequest) (claim, error) {
	c := claim{
		claimRequest:  wanted,
		id:            port.ID,
		mayCountTwice: wanted.transport == probe.TCP || port.Layer != link.InfiniBand,
	}
	if c.sustained {
		return g.claimSlice(port, c)
	}
	if c.kind == probe.Latency {
		g.lookForJobs()
	} else if err := g.allowsBandwidth(port); err != nil {
		return c, err
	}
	if reason := g.enter(port, &c); reason != "" {
		return c, declined(reason, false)
	}
	if c.kind == probe.Bandwidth {
		for g.draining(c.id) {
			g.pause(longestDrain / 50)
		}
	}
	if c.kind == probe.Bandwidth || c.burst {
		g.readCounters(c.id)
	}
	g.begin(&c)
	return c, nil
}

// enter registers the session on the port and decides on its burst, or returns why the session is declined.
func (g *gate) enter(port *engine.Port, c *claim) (declines probe.Reason) {
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(c.id)
	switch {
	case c.kind == probe.Bandwidth:
		declines = g.stateOf(use).declines(port)
		if declines != "" {
			return declines
		}
		g.inSession = true
		use.streaming = true
	case use.streaming && !use.sustained:
		use.latencyWaits = true
		return probe.InSession
	case !c.stalling:
		use.awaited, use.drained = use.awaited+1, g.now().Add(longestDrain)
	}
	c.burst = c.burst && g.BurstSize > 0 && !port.LatencyOnly && !use.bursting && !g.burnIn.active(g.now()) &&
		!g.now().Before(use.nextBurst)
	use.sessions = use.sessions + 1
	use.bursting = use.bursting || c.burst
	return ""
}

// draining reports whether a bandwidth probe must still wait for latency probes on the port.
func (g *gate) draining(id host.PortID) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(id)
	return use.awaited > 0 && g.now().Before(use.drained)
}

func (g *gate) begin(c *claim) {
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(c.id)
	if c.kind == probe.Bandwidth {
		use.streams++
	}
	c.start = use.meter.mark(g.now())
	c.streams = use.streams
}

// release ends a session, and reports whether other traffic disturbed it. packets is an upper bound on
// what the session sent and received, or 0 if it broke off.
func (g *gate) release(c *claim, packets uint64) peer.Interference {
	if c.sustained {
		return g.releaseSlice(c, packets)
	}
	if c.kind == probe.Bandwidth || c.burst {
		g.readCounters(c.id)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(c.id)
	now := g.now()
	use.sessions--
	use.packets += packets
	use.meter.declare(packets, c.mayCountTwice)
	if c.kind == probe.Latency {
		if !c.stalling {
			use.awaited--
		}
		use.bursting = use.bursting && !c.burst
		return peer.Interference{
			Overlapped: packets > 0 && use.streams != c.streams,
			Crowded:    c.burst && use.meter.crowded(c.start, packets, now),
		}
	}
	if use.latencyWaits {
		use.resting = now.Add(2 * longestLatencyRetry)
	}
	g.inSession = false
	use.streaming = false
	use.latencyWaits = false
	return peer.Interference{Overlapped: use.meter.overlapped(c.start, packets, now)}
}

// payForBurst delays the port's next burst in proportion to the time that this one took, which keeps
// bursts within burstTime. A burst that stalled moved almost no data, so it costs a fixed delay.
func (g *gate) payForBurst(id host.PortID, burst probe.BurstResult) {
	saved := burstsSaved * g.LatencyInterval
	cost := time.Duration(min(float64(g.LatencyInterval)*float64(burst.Took)/float64(burstTime), float64(longestKept)))
	if burst.Write == 0 {
		cost = 2 * saved
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(id)
	use.nextBurst = later(use.nextBurst, g.now().Add(-saved)).Add(cost)
}
