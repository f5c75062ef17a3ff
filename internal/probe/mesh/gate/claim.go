package gate

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

const (
	// longestDrain is how long a bandwidth probe waits for a latency probe that it would spoil, counted from
	// the latency probe's start. A latency probe that takes longer has stalled.
	longestDrain = time.Second
	// LongestLatencyRetry is the longest pause after which a declined latency probe must be tried again. The
	// gate keeps a gap of twice that free for it.
	LongestLatencyRetry = 250 * time.Millisecond
	// A port's bursts, in both roles together, may take burstTime for each latency
	// interval, which is 0.009% of the default one. It may save up for burstsSaved intervals.
	burstTime   = 2700 * time.Microsecond
	burstsSaved = 5
	// longestBurstPause caps the delay that one burst can cost.
	longestBurstPause = 7 * 24 * time.Hour
)

// Request says what a session needs the port for, in either role.
type Request struct {
	Kind      probe.Kind
	Transport probe.Transport
	// Stalling is true if the last latency probe with this peer passed no data. Bandwidth probes do not wait
	// for such a session.
	Stalling bool
	// Burst asks for a burst. In a Claim it says whether the burst was granted.
	Burst bool
	// Sustained asks for a slice of a burn-in.
	Sustained bool
}

// Claim is one session's hold on a port. Release it once.
type Claim struct {
	Request
	id host.PortID
	// mayCountTwice is true if the netdev may count the session's packets a second time. It does so for
	// IPoIB, and with some drivers for RoCE.
	mayCountTwice bool
	// start and streams are the port's meter and its count of bandwidth sessions when the session began.
	start   mark
	streams uint64
}

// Began is when the session began.
func (c *Claim) Began() time.Time { return c.start.at }

// Claim takes the port for a session, or says why not. Latency probes go on
// under a job's load, and give way only to the port's own bandwidth probe.
func (g *Gate) Claim(port *engine.Port, wanted Request) (Claim, error) {
	c := Claim{
		Request:       wanted,
		id:            port.ID,
		mayCountTwice: wanted.Transport == probe.TCP || port.Layer != link.InfiniBand,
	}
	if c.Sustained {
		return g.claimSlice(port, c)
	}
	if c.Kind == probe.Latency {
		g.LookForJobs()
	} else if err := g.AllowsBandwidth(port); err != nil {
		return c, err
	}
	if reason := g.enter(port, &c); reason != "" {
		return c, Declined(reason, false)
	}
	if c.Kind == probe.Bandwidth {
		for g.draining(c.id) {
			g.pause(longestDrain / 50)
		}
	}
	if c.Kind == probe.Bandwidth || c.Burst {
		g.readCounters(c.id)
	}
	g.begin(&c)
	return c, nil
}

// enter registers the session on the port and decides on its burst, or returns why the session is declined.
func (g *Gate) enter(port *engine.Port, c *Claim) (declines probe.Reason) {
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(c.id)
	switch {
	case c.Kind == probe.Bandwidth:
		declines = g.stateOf(use).Declines(port)
		if declines != "" {
			return declines
		}
		g.inSession = true
		use.streaming = true
	case use.streaming && !use.sustained:
		use.latencyWaits = true
		return probe.InSession
	case !c.Stalling:
		use.awaited++
		use.drained = g.now().Add(longestDrain)
	}
	c.Burst = c.Burst && g.grantsBurst(port, use)
	use.sessions++
	if c.Burst {
		use.bursting = true
	}
	return ""
}

func (g *Gate) grantsBurst(port *engine.Port, use *portUse) bool {
	now := g.now()
	allowed := g.config.AllowBursts && !port.LatencyOnly
	free := !use.bursting && !g.burnIn.active(now)
	return allowed && free && !now.Before(use.nextBurst)
}

// draining reports whether a bandwidth probe must still wait for latency probes on the port.
func (g *Gate) draining(id host.PortID) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(id)
	return use.awaited > 0 && g.now().Before(use.drained)
}

func (g *Gate) begin(c *Claim) {
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(c.id)
	if c.Kind == probe.Bandwidth {
		use.streams++
	}
	c.start = use.meter.mark(g.now())
	c.streams = use.streams
}

// Release ends a session, and reports whether other traffic disturbed it. packets is an upper bound on
// what the session sent and received, or 0 if it broke off.
func (g *Gate) Release(c *Claim, packets uint64) peer.Interference {
	if c.Sustained {
		return g.releaseSlice(c, packets)
	}
	if c.Kind == probe.Bandwidth || c.Burst {
		g.readCounters(c.id)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(c.id)
	now := g.now()
	use.sessions--
	use.packets += packets
	use.meter.declare(packets, c.mayCountTwice)
	if c.Kind == probe.Latency {
		if !c.Stalling {
			use.awaited--
		}
		if c.Burst {
			use.bursting = false
		}
		return peer.Interference{
			Overlapped: packets > 0 && use.streams != c.streams,
			Crowded:    c.Burst && use.meter.crowded(c.start, packets, now),
		}
	}
	if use.latencyWaits {
		use.resting = now.Add(2 * LongestLatencyRetry)
	}
	g.inSession = false
	use.streaming = false
	use.latencyWaits = false
	return peer.Interference{Overlapped: use.meter.overlapped(c.start, packets, now)}
}

// PayForBurst delays the port's next burst in proportion to the time that this one took, which keeps
// bursts within burstTime. A burst that stalled moved almost no data, so it costs a fixed delay.
func (g *Gate) PayForBurst(id host.PortID, burst probe.BurstResult) {
	saved := burstsSaved * g.config.LatencyInterval
	owed := float64(g.config.LatencyInterval) * float64(burst.Took) / float64(burstTime)
	cost := time.Duration(min(owed, float64(longestBurstPause)))
	if burst.Write == 0 {
		cost = saved
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(id)
	if earliest := g.now().Add(-saved); use.nextBurst.Before(earliest) {
		use.nextBurst = earliest
	}
	use.nextBurst = use.nextBurst.Add(cost)
}
