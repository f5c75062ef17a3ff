package gate

import (
	"time"

	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
)

// A burn-in is a row of bandwidth sessions, called slices, on all of a host's
// ports at once. To the mesh it is a job: the host's ports are busy, so they take
// no bandwidth probe or burst, and their latency is not held against them.
const (
	// burnInGap is the longest pause between two slices in which the host still counts as loaded.
	burnInGap = 3 * time.Second
	// burnInBreak is the pause after which a burn-in counts as a new one.
	burnInBreak = time.Minute
	// longestLoadPeriod is how long a burn-in loads a port before it pauses to look for jobs. While slices
	// run, the allowance for their packets would hide a job with light traffic.
	longestLoadPeriod = time.Minute
)

// burnIn is the state of a burn-in on this host.
type burnIn struct {
	// slices counts the slices under way.
	slices int
	// began is when the burn-in began, and latest is when a slice was last requested or ended.
	began, latest time.Time
}

func (b *burnIn) active(now time.Time) bool { return b.slices > 0 || now.Sub(b.latest) < burnInGap }

// loadPeriod is the time for which a burn-in has loaded a port since its last pause. It is zero if there
// has been no load.
type loadPeriod struct{ began, latest time.Time }

// InBurnIn reports whether a burn-in is loading the host.
func (g *Gate) InBurnIn() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.burnIn.active(g.now())
}

// JobOn returns an error that names the sign of a job that was last seen on a port, or nil.
func (g *Gate) JobOn(id host.PortID) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Declined(g.jobReason(g.use(id)), false)
}

func (g *Gate) jobReason(use *portUse) probe.Reason {
	switch {
	case g.inhibited:
		return probe.Inhibited
	case use.meter.busy():
		return probe.Busy
	default:
		return ""
	}
}

// claimSlice takes the port for one slice, in either role.
func (g *Gate) claimSlice(port *engine.Port, c Claim) (Claim, error) {
	switch {
	case !g.config.AllowBurnIn:
		return c, probe.Errorf(probe.Disabled, "%s was started without --probe.allow-burn-in", g.config.Name)
	case port.LatencyOnly:
		return c, Declined(probe.Disabled, false)
	}
	g.LookForJobs()
	if wait := max(g.LookForTraffic(c.id), g.endLoadPeriod(c.id)); wait > 0 {
		g.pause(wait)
		g.LookForTraffic(c.id)
	}
	g.readCounters(c.id)
	err := g.enterSlice(&c)
	return c, err
}

// endLoadPeriod ends the load period once the meter has dropped its allowance for the last slice. It
// then returns how long to watch for jobs before the next slice, and otherwise 0.
func (g *Gate) endLoadPeriod(id host.PortID) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(id)
	if use.load.began.IsZero() || !use.meter.aged.After(use.load.latest) {
		return 0
	}
	use.load = loadPeriod{}
	return shortestWindow
}

func (g *Gate) enterSlice(c *Claim) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(c.id)
	now := g.now()
	if reason := g.jobReason(use); reason != "" {
		return Declined(reason, false)
	}
	if now.Sub(g.burnIn.latest) >= burnInBreak {
		g.burnIn.began = now
		_ = level.Info(g.config.Logger).Log("msg", "A burn-in is loading this host")
	}
	if now.Sub(g.burnIn.began) > rack.LongestBurnIn {
		return probe.Errorf(probe.RateLimited, "%s has been under load for %s, and takes a break", g.config.Name,
			rack.LongestBurnIn)
	}
	g.burnIn.latest = now
	loadedTooLong := !use.load.began.IsZero() && now.Sub(use.load.began) >= longestLoadPeriod
	pausesForJobs := loadedTooLong && !use.meter.since.IsZero()
	if g.inSession || use.streaming || pausesForJobs {
		return Declined(probe.InSession, false)
	}
	g.burnIn.slices++
	use.sessions++
	use.streaming = true
	use.sustained = true
	c.start = use.meter.mark(now)
	return nil
}

// releaseSlice is Release for a slice.
func (g *Gate) releaseSlice(c *Claim, packets uint64) peer.Interference {
	g.readCounters(c.id)
	g.mu.Lock()
	defer g.mu.Unlock()
	use := g.use(c.id)
	now := g.now()
	g.burnIn.slices--
	use.sessions--
	g.burnIn.latest = now
	use.streaming = false
	use.sustained = false
	use.packets += packets
	use.meter.declare(packets, c.mayCountTwice)
	overlapped := use.meter.overlapped(c.start, packets, now)
	if packets > 0 {
		use.meter.age(now) // The next call of age will then drop what is left of this slice's allowance.
		if use.load.began.IsZero() {
			use.load.began = c.start.at
		}
		use.load.latest = now
	}
	return peer.Interference{Overlapped: overlapped}
}
