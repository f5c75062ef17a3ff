package meshsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/discovery"
	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/mesh"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

// lookInterval is how often every exporter's problems are read.
const lookInterval = 15 * time.Second

// Report is what came of a Scenario.
type Report struct {
	// Findable counts the faulty ports whose machine stayed idle with an exporter,
	// apart from those on a faulty leaf or rail. Found of them were blamed, for
	// the right problem, after Median and at most Slowest.
	Findable, Found int
	Median, Slowest time.Duration
	// Missed describes the others.
	Missed []string
	// Wrong describes each sound port that was ever blamed, but for those in Alone.
	Wrong []string
	// Alone does so for those on a slow leaf with too few idle machines to tell
	// the leaf from the port by any bandwidth probe. BehindUplinks of them are on
	// the leaf with slow uplinks, the rest on the one that is slow throughout.
	Alone         []string
	BehindUplinks int
	// MeanDuty and MaxDuty are the shares of a port's time that bandwidth probes
	// took, retests and both roles included.
	MeanDuty, MaxDuty float64
	// Series is the most probe series that a machine served at the end.
	Series int
	// Intrusions and Collisions are the sums of those of the machines.
	Intrusions, Collisions int
}

// FoundShare is Found out of Findable.
func (r Report) FoundShare() float64 { return float64(r.Found) / float64(r.Findable) }

func (r Report) String() string {
	return fmt.Sprintf("found %d of %d (median %s, slowest %s); sound ports blamed: %d, and %d alone on a slow leaf (%d behind uplinks); "+
		"port time %.3f%% mean, %.3f%% most; %d series at most; %d probes began in a job",
		r.Found, r.Findable, r.Median, r.Slowest, len(r.Wrong), len(r.Alone), r.BehindUplinks,
		100*r.MeanDuty, 100*r.MaxDuty, r.Series, r.Intrusions)
}

type port struct{ machine, rail int }

// watch follows a cluster's problems.
type watch struct {
	cluster *Cluster
	onset   time.Duration
	// blamed holds when each port was first blamed, rightly or not.
	blamed map[port]time.Duration
	// worked is which machines have had a job since the onset.
	worked []bool
	result Report
}

func newWatch(c *Cluster) *watch {
	return &watch{cluster: c, blamed: map[port]time.Duration{}, worked: make([]bool, len(c.Hosts))}
}

func (w *watch) beginWindow() {
	w.onset = w.cluster.Elapsed()
	for _, m := range w.cluster.Hosts {
		w.worked[m.Index] = m.InJob()
		for rail := range m.Links {
			m.Links[rail].Streamed = 0
		}
	}
}

func (w *watch) run(d time.Duration) {
	for range d / lookInterval {
		w.cluster.Run(lookInterval)
		for _, m := range w.cluster.Hosts {
			w.worked[m.Index] = w.worked[m.Index] || m.InJob()
			if m.Node != nil {
				for _, problem := range health.WorstBlames(m.Node.Blames()) {
					w.see(m, problem)
				}
			}
		}
	}
}

func (w *watch) see(m *Machine, problem health.Blame) {
	rail := RailOf(problem.Port)
	fault := m.Links[rail].Fault
	if _, seen := w.blamed[port{m.Index, rail}]; seen || fault != Sound && (fault == Dead) != (problem.Kind == health.ProbeUnreachable) {
		return
	}
	w.blamed[port{m.Index, rail}] = w.cluster.Elapsed() - w.onset
	description := fmt.Sprintf("%s at %s: %s", m.Name, w.cluster.Elapsed(), problem.Message())
	switch {
	case fault != Sound:
	case w.alone(m, rail):
		w.result.Alone = append(w.result.Alone, description)
		if w.cluster.Fabric[rail].Uplinks != nil {
			w.result.BehindUplinks++
		}
	default:
		w.result.Wrong = append(w.result.Wrong, description)
	}
}

// alone reports whether a slow leaf looks like a slow port from this machine. If
// only its uplinks are slow, one sound and idle leaf-mate shows the difference.
// If all of it is, it takes three, as fewer could be faulty ports too.
func (w *watch) alone(m *Machine, rail int) bool {
	idle, sound := 0, 0
	for _, mate := range w.cluster.Hosts[m.Leaf()*LeafHosts : min((m.Leaf()+1)*LeafHosts, len(w.cluster.Hosts))] {
		if mate != m && mate.Node != nil && !w.worked[mate.Index] {
			if idle++; mate.Links[rail].Fault == Sound {
				sound++
			}
		}
	}
	switches := w.cluster.Fabric[rail]
	return switches.Uplinks[m.Leaf()] == HalfSpeed && sound == 0 || switches.Leaves[m.Leaf()] == HalfSpeed && idle < 3
}

func (w *watch) report(window time.Duration) Report {
	r := w.result
	var delays []time.Duration
	for _, m := range w.cluster.Hosts {
		r.Intrusions, r.Collisions = r.Intrusions+m.Intrusions, r.Collisions+m.Collisions
		for rail, link := range m.Links {
			duty := link.Streamed.Seconds() / window.Seconds()
			r.MeanDuty, r.MaxDuty = r.MeanDuty+duty/float64(len(w.cluster.Hosts)*len(m.Links)), max(r.MaxDuty, duty)
			if w.findable(m, rail) {
				r.Findable++
				if delay, found := w.blamed[port{m.Index, rail}]; found {
					delays = append(delays, delay)
				} else {
					r.Missed = append(r.Missed, describeMiss(m, rail))
				}
			}
		}
		if m.Node != nil {
			r.Series = max(r.Series, Series(m.Node))
		}
	}
	if r.Found = len(delays); r.Found > 0 {
		slices.Sort(delays)
		r.Median, r.Slowest = delays[r.Found/2], delays[r.Found-1]
	}
	return r
}

func (w *watch) findable(m *Machine, rail int) bool {
	switches := w.cluster.Fabric[rail]
	masked := switches.Whole != Sound || switches.Leaves[m.Leaf()] != Sound || switches.Uplinks[m.Leaf()] != Sound
	return m.Links[rail].Fault != Sound && m.starts > 0 && !w.worked[m.Index] && !masked
}

// describeMiss lists a port's recent probes, newest first.
func describeMiss(m *Machine, rail int) string {
	description := fmt.Sprintf("%s %s:", m.Name, PortID(rail))
	if m.Node == nil {
		return description + " its exporter is restarting"
	}
	for _, attempt := range m.Node.View().Recent {
		if attempt.Port == PortID(rail) {
			description += fmt.Sprintf(" [%s %s %s %s %s]", attempt.Time.Sub(epoch).Round(time.Second),
				attempt.Purpose, attempt.Kind, attempt.Peer, cmp.Or(string(attempt.Reason), string(attempt.Grade)))
		}
	}
	return description
}

// Series counts the probe series that the real collector serves for a node that
// has both types of discovery source.
func Series(node *mesh.Node) (series int) {
	var samples collector.Samples
	probes := node.View()
	probes.PeerSources = []health.PeerSource{{Type: string(discovery.File)}, {Type: string(discovery.DNS)}}
	samples.Scrape(&monitor.Status{Host: &host.Host{}, Verdict: health.Verdict{Probes: &probes}}, collector.Sources())
	families, _ := samples.Gather() // It never fails.
	for _, family := range families {
		if strings.HasPrefix(family.GetName(), "ib_probe_") {
			series += len(family.Metric)
		}
	}
	return series
}
