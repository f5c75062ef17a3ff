package meshsim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/mesh"
)

const (
	scenarioRails = 8
	jobLength     = 24 * time.Hour
	// Of all exporters, so many never run, and so many restart while faults are sought.
	deadShare, restartShare = 0.02, 0.05
)

// Scenario is one run of a noisy cluster with dead and restarting exporters.
// Faults appear just after every port has had a round, which is the worst time,
// and the run ends two intervals later.
type Scenario struct {
	Machines int
	Seed     uint64
	// Busy is the share of machines in jobs. Each machine's jobs are its own, so
	// idle ones are scattered, which is the hardest case for a retest.
	Busy float64
	// Faulty is the share of ports that fail: half go dead, half lose half their speed.
	Faulty float64
	// SwitchFaults adds, each on a rail of its own: a leaf with slow uplinks, a
	// leaf that is slow throughout, a leaf with dead uplinks, a slow spine, and
	// a rail that is slow throughout.
	SwitchFaults bool
	// SwitchHosts is the setting of that name.
	SwitchHosts int
	// FullRate keeps the default latency interval and polling. Otherwise they are
	// 10 min and 30 s, which costs a tenth and gives the mesh less to go on.
	FullRate bool
}

func (s Scenario) String() string {
	name := fmt.Sprintf("busy=%g%%,faulty=%g%%", 100*s.Busy, 100*s.Faulty)
	if s.SwitchFaults {
		name += ",switches"
	}
	if s.SwitchHosts > 0 {
		name += fmt.Sprintf(",switch-hosts=%d", s.SwitchHosts)
	}
	return name
}

// Run plays the scenario.
func (s Scenario) Run() Report {
	settings := mesh.DefaultSettings()
	settings.SwitchHosts = s.SwitchHosts
	if !s.FullRate {
		settings.LatencyInterval, settings.Poll = 10*time.Minute, 30*time.Second
	}
	c := New(Options{Machines: s.Machines, Rails: scenarioRails, Seed: s.Seed, Settings: settings, Noisy: true})
	defer c.Close()
	onset, window := settings.Interval+time.Minute, 2*settings.Interval
	for _, m := range c.Hosts {
		s.planJobs(c, m, onset+window)
		if c.chance(deadShare) {
			m.Silent = c.chance(0.5)
			continue
		}
		c.After(c.Within(3*time.Second), m.Start)
		if c.chance(restartShare) {
			down := onset + c.Within(window)
			c.After(down, m.Stop)
			c.After(down+c.Within(30*time.Second), m.Start)
		}
	}
	watch := newWatch(c)
	watch.run(onset)
	s.breakThings(c)
	watch.beginWindow()
	watch.run(window)
	return watch.report(window)
}

// planJobs alternates day-long jobs with idle spells that keep the busy share.
// Half the machines have no prolog, so only their traffic shows a job.
func (s Scenario) planJobs(c *Cluster, m *Machine, until time.Duration) {
	if s.Busy == 0 {
		return
	}
	hasProlog := c.chance(0.5)
	begin := func() { m.Inhibit = hasProlog; m.SetTraffic(JobPacketsPerSecond) }
	end := func() { m.Inhibit = false; m.SetTraffic(0) }
	var idleFrom time.Duration
	if c.chance(s.Busy) {
		begin()
		if idleFrom = c.Within(jobLength); idleFrom < until {
			c.After(idleFrom, end)
		}
	}
	meanIdle := float64(jobLength) * (1 - s.Busy) / s.Busy
	if next := idleFrom + time.Duration(c.Random.ExpFloat64()*meanIdle); next < until {
		c.After(next, begin)
	}
}

func (s Scenario) breakThings(c *Cluster) {
	for _, m := range c.Hosts {
		for rail := range m.Links {
			if c.chance(s.Faulty) {
				m.Links[rail].Fault = [...]Fault{HalfSpeed, Dead}[c.Random.IntN(2)]
			}
		}
	}
	if s.SwitchFaults {
		anyLeaf := func(fault Fault) map[int]Fault { return map[int]Fault{c.Random.IntN(s.Machines / LeafHosts): fault} }
		c.Fabric[0].Uplinks = anyLeaf(HalfSpeed)
		c.Fabric[1].Leaves = anyLeaf(HalfSpeed)
		c.Fabric[2].Uplinks = anyLeaf(Dead)
		c.Fabric[3].Spines = map[int]Fault{c.Random.IntN(Spines): HalfSpeed}
		c.Fabric[4].Whole = HalfSpeed
	}
}

// Misses lists the targets that a run of the scenario has missed.
func (s Scenario) Misses(r Report) (misses []string) {
	// On a fuller cluster, or with SwitchHosts on a busy one, the evidence is often not to be had.
	if s.Busy == 0 || s.Busy <= 0.9 && s.SwitchHosts == 0 {
		// The target is 99%. Where 1% is less than one port, one miss says nothing about that.
		if r.Found == 0 || len(r.Missed) > max(r.Findable/100, 1) {
			misses = append(misses, fmt.Sprintf("found %d of %d faults, missing:\n%s", r.Found, r.Findable, strings.Join(r.Missed, "\n")))
		}
	}
	wrong := r.Wrong
	if s.Busy == 0 || s.SwitchHosts > 0 {
		wrong = slices.Concat(wrong, r.Alone)
	}
	for _, description := range wrong {
		misses = append(misses, "blamed a sound port: "+description)
	}
	if r.MaxDuty > 0.01 {
		misses = append(misses, fmt.Sprintf("probes took %.3f%% of a port's time", 100*r.MaxDuty))
	}
	if r.Series > 600 {
		misses = append(misses, fmt.Sprintf("a node has %d probe series", r.Series))
	}
	if r.Collisions > 0 {
		misses = append(misses, fmt.Sprintf("%d bandwidth sessions began on a host that had one", r.Collisions))
	}
	return misses
}
