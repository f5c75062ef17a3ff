package meshsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/discovery"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// watch follows a cluster's blames and alerts.
type watch struct {
	*Scenario
	cluster *Cluster
	alerter *alerter
	onset   time.Duration
	// blamed holds when each port was first blamed, rightly or not.
	blamed map[string]time.Duration
	wrong  []string
	// drained holds the sound ports whose blame was ever critical.
	drained map[string]bool
}

// run reads the blames at every poll, and evaluates the alerts once a minute at most.
func (w *watch) run(d time.Duration) {
	step := w.cluster.Settings.Poll
	for range d / step {
		w.cluster.Run(step)
		looks := w.cluster.Elapsed()-w.alerter.now >= time.Minute
		views := map[string]*probe.Evidence{}
		for _, m := range w.cluster.Hosts {
			if m.Node == nil {
				continue
			}
			for _, blame := range m.Node.Blames() {
				w.see(m, &blame)
			}
			if looks {
				views[m.Name] = w.view(m)
			}
		}
		if looks {
			if w.alerter.look(w.cluster.Elapsed(), views); w.Scraped != nil {
				w.Scraped(views)
			}
		}
	}
}

// view is what a machine serves. Copying that is a large part of a run, so the last copy stands for a machine that
// was well then, and has had only clean latency probes since.
func (w *watch) view(m *Machine) *probe.Evidence {
	seeksPeers := func(port probe.Port) bool { return port.Strangers > 0 || port.Partners == 0 }
	if m.changed || m.view == nil || m.view.Trouble() != nil || slices.ContainsFunc(m.view.Ports, seeksPeers) {
		m.view = new(m.Node.View())
		m.changed = false
	}
	return m.view
}

// awaitClearing returns how long it takes until no port is blamed, or an hour.
func (w *watch) awaitClearing() (took time.Duration) {
	const step = 15 * time.Second
	blamed := func(m *Machine) bool { return m.Node != nil && len(m.Node.Blames()) > 0 }
	for ; took < time.Hour && slices.ContainsFunc(w.cluster.Hosts, blamed); took += step {
		w.cluster.Run(step)
	}
	return took
}

func (w *watch) see(m *Machine, blame *probe.Blame) {
	name, fault := portName(m.Name, blame.Port), m.Links[RailOf(blame.Port)].Fault
	dead := fault.loss() > 0
	if fault == Sound && blame.Severity() == problem.Critical {
		w.drained[name] = true
	}
	if _, seen := w.blamed[name]; seen || fault != Sound && dead != (blame.Kind == problem.ProbeUnreachable) {
		return
	}
	if w.blamed[name] = max(w.cluster.Elapsed()-w.onset, 0); fault == Sound {
		w.wrong = append(w.wrong, fmt.Sprintf("%s at %s: %s", m.Name, w.cluster.Elapsed(), blame.Message()))
	}
}

func (w *watch) report() Report {
	watched := w.cluster.Elapsed() - w.onset
	r := Report{Wrong: w.wrong, Alerts: w.alerter.alerts(), Watched: watched, faultyPorts: map[string]bool{}}
	r.Drained = len(w.drained)
	for _, at := range w.alerter.firedAt {
		r.LastAlert = max(r.LastAlert, at-w.onset)
	}
	var delays []time.Duration
	// A window may catch one round more than it has intervals.
	share := func(took time.Duration) float64 {
		return took.Seconds() / (watched + w.cluster.Settings.Interval).Seconds()
	}
	for i, m := range w.cluster.Hosts {
		r.Collisions += m.Collisions
		for rail, link := range m.Links {
			r.Scheduled, r.Streamed = max(r.Scheduled, share(link.Scheduled)), max(r.Streamed, share(link.Streamed))
			r.InBursts = max(r.InBursts, link.InBursts.Seconds()/watched.Seconds())
			if link.Fault == Sound {
				continue
			}
			name := portName(m.Name, PortID(rail))
			r.faultyPorts[name] = true
			if delay, found := w.blamed[name]; found {
				delays = append(delays, delay)
			} else if at, found := w.alerter.firedAt[Alert{Name: "IBBandwidthBelowTwins", About: name}]; found {
				delays = append(delays, at-w.onset)
			} else {
				r.Missed = append(r.Missed, describeMiss(m, rail))
			}
		}
		if m.Node != nil && (i%8 == 0 || len(m.Node.Blames()) > 0 || len(m.Links) > 1) {
			r.Series = max(r.Series, Series(m.Node))
		}
	}
	if r.Found, r.Faulty = len(delays), len(delays)+len(r.Missed); r.Found > 0 {
		slices.Sort(delays)
		r.Median, r.Slowest = delays[r.Found/2], delays[r.Found-1]
	}
	return r
}

// describeMiss lists a port's recent probes, newest first.
func describeMiss(m *Machine, rail int) string {
	description := fmt.Sprintf("%s %s (fault %d):", m.Name, PortID(rail), m.Links[rail].Fault)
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

// Scrape is what the real collector makes of a node's probes.
func Scrape(name string, probes *probe.Evidence) []*dto.MetricFamily {
	var samples collector.Samples
	verdict := node.Verdict{Probes: probes, Problems: problemsOf(probes)}
	samples.Scrape(&monitor.Status{Node: name, Host: &host.Host{}, Verdict: verdict}, slices.Concat(collector.Host(), collector.Sources()))
	families, _ := samples.Gather() // It never fails.
	return families
}

// Series counts the probe series of a node that has every type of source.
func Series(node *mesh.Node) (series int) {
	probes := node.View()
	probes.PeerSources = []probe.PeerSource{{Type: string(discovery.File)}, {Type: string(discovery.DNS)}, {Type: "topology"}}
	for _, family := range Scrape("node", &probes) {
		if strings.HasPrefix(family.GetName(), "ib_probe_") {
			series += len(family.Metric)
		}
	}
	return series
}
