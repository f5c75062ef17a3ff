package meshsim

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
)

// deadShare of all exporters never run, and restartShare restart while the faults are being sought.
const deadShare, restartShare = 0.02, 0.05

// Scenario is one run of a noisy cluster with dead and restarting exporters.
type Scenario struct {
	// Machines, Rails (0 is 1), LeafHosts, Seed, ShuffledNames and KnownSwitches are those of Options.
	Machines, Rails, LeafHosts   int
	Seed                         uint64
	ShuffledNames, KnownSwitches bool
	// LatencyInterval is 5 minutes if 0. That costs a sixth of the CPU of the default, and gives the mesh less to go on.
	LatencyInterval time.Duration
	Workload        Workload
	// QueueShare is that of the Cluster. If it is 0, the seed draws it from 30% to 100%.
	QueueShare float64
	// Build shapes the cluster before any exporter starts. Break follows just after
	// every port's first round, which is the worst time. Each may be nil.
	Build, Break func(*Cluster)
	// Watch is how long the run goes on after that.
	Watch time.Duration
	// Repair, unless nil, follows Watch, and the run then goes on until no port is blamed.
	Repair func(*Cluster)
	// Patience, if longer than Watch, is how long the run goes on while a faulty port has not been found.
	Patience time.Duration
	// Scraped, unless nil, is given what each running exporter serves, by node name, at every look.
	Scraped func(map[string]*probe.Evidence)
}

// Report is what came of a Scenario.
type Report struct {
	// Faulty counts all faulty ports. Found of them were blamed for the right
	// problem, or named by the twins alert, after Median and at most Slowest.
	Faulty, Found   int
	Median, Slowest time.Duration
	// faultyPorts holds their names.
	faultyPorts map[string]bool
	// Missed describes the others, and Wrong each sound port that was ever blamed.
	Missed, Wrong []string
	// Drained counts the sound ports whose blame was ever critical.
	Drained int
	// Alerts are all that reached a person, the last of them after LastAlert.
	Alerts    []Alert
	LastAlert time.Duration
	// Cleared is how long after the repair the last blame ended.
	Cleared time.Duration
	// Scheduled, Streamed and InBursts are the largest shares of a port's time that
	// scheduled bandwidth probes, all bandwidth probes, and bursts took.
	Scheduled, Streamed, InBursts float64
	Watched                       time.Duration
	// Series is the most probe series that a machine served at the end.
	Series int
	// Collisions is the sum of those of the machines.
	Collisions int
}

func (r Report) String() string {
	alerts := fmt.Sprint(r.Alerts)
	if len(r.Alerts) > 4 {
		counts := map[string]int{}
		for _, alert := range r.Alerts {
			counts[alert.Name]++
		}
		alerts = strings.TrimPrefix(fmt.Sprint(counts), "map")
	}
	return fmt.Sprintf("found %d of %d (median %s, slowest %s); sound blamed %d, critical %d; alerts %s by %s; "+
		"cleared in %s; port time %.3f%% scheduled, %.3f%% in all, %.4f%% bursts; %d series",
		r.Found, r.Faulty, r.Median, r.Slowest, len(r.Wrong), r.Drained, alerts, r.LastAlert,
		r.Cleared, 100*r.Scheduled, 100*r.Streamed, 100*r.InBursts, r.Series)
}

// Run plays the scenario.
func (s Scenario) Run() Report {
	settings := mesh.DefaultSettings()
	settings.LatencyInterval = cmp.Or(s.LatencyInterval, 5*time.Minute)
	settings.Poll = max(15*time.Second, settings.LatencyInterval/5)
	c := New(Options{
		Machines: s.Machines, Rails: cmp.Or(s.Rails, 1), LeafHosts: s.LeafHosts, Seed: s.Seed,
		ShuffledNames: s.ShuffledNames, KnownSwitches: s.KnownSwitches, Settings: settings, Noisy: true,
	})
	defer c.Close()
	c.QueueShare = cmp.Or(s.QueueShare, 0.3+0.7*c.hash(0, 0, 9))
	onset := settings.Interval + time.Minute
	if s.Workload.Busy > 0 {
		c.Schedule(s.Workload, onset+max(s.Watch, s.Patience))
	}
	for _, m := range c.Hosts {
		if m.NeverRuns = c.chance(deadShare); m.NeverRuns {
			m.Silent = c.chance(0.5)
			continue
		}
		c.After(c.Within(3*time.Second), m.Start)
		if c.chance(restartShare) {
			down := onset + c.Within(s.Watch)
			c.After(down, m.Stop)
			c.After(down+c.Within(30*time.Second), m.Start)
		}
	}
	w := &watch{Scenario: &s, cluster: c, alerter: newAlerter(), blamed: map[string]time.Duration{}, drained: map[string]bool{}}
	if s.Build != nil {
		s.Build(c)
	}
	w.run(onset)
	if w.onset = onset; s.Break != nil {
		s.Break(c)
	}
	for _, m := range c.Hosts {
		for rail := range m.Links {
			m.Links[rail].PortTime = PortTime{}
		}
	}
	for w.run(s.Watch); c.Elapsed()-onset < s.Patience && w.report().Missed != nil; {
		w.run(settings.Interval)
	}
	report := w.report()
	if s.Repair != nil {
		s.Repair(c)
		report.Cleared = w.awaitClearing()
	}
	return report
}
