package collector

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// labelValues gives a line for each series of a metric, with the values of some labels.
func labelValues(t *testing.T, samples *Samples, metric *Metric, names ...string) (lines []string) {
	t.Helper()
	families, err := samples.Gather()
	harness.Must(t, err)
	for _, family := range families {
		if family.GetName() != metric.Name {
			continue
		}
		for _, series := range family.Metric {
			labels := map[string]string{}
			for _, pair := range series.Label {
				labels[pair.GetName()] = pair.GetValue()
			}
			var values []string
			for _, name := range names {
				values = append(values, labels[name])
			}
			lines = append(lines, strings.Join(values, " "))
		}
	}
	return lines
}

func TestOnlyADeadPathOfAPortThatMayPageIsCritical(t *testing.T) {
	port, side := host.PortID{Device: "a", Number: 1}, host.PortID{Device: "side", Number: 1}
	dead := probe.PathResult{Grade: probe.GradeUnreachable, FailingSince: time.Unix(1, 0), LastRun: time.Unix(2, 0)}
	probes := &probe.Evidence{Paths: []probe.Path{
		{Port: port, Peer: "good", PeerPort: port},
		{Port: port, Peer: "dead", PeerPort: port, Bad: true, Latency: dead, Switch: "x", PeerSwitch: "y"},
		{Port: port, Peer: "slow", PeerPort: port, Bad: true, Switch: "x"},
		{Port: side, Peer: "dead", PeerPort: side, Bad: true, Latency: dead, Switch: "x", PeerSwitch: "x"},
	}}
	var samples Samples
	collectProbes(&monitor.Status{Node: "n", Verdict: node.Verdict{Probes: probes, Side: []host.PortID{side}}}, &samples)
	want := []string{
		"n/a/1 critical x 1", "dead/a/1 critical y 2",
		"n/a/1 warning x ", "slow/a/1 warning  ",
		"n/side/1 warning x 1", "dead/side/1 warning x 2",
	}
	got := labelValues(t, &samples, probeBadPathEnd, "end", "severity", "switch_id", "switch_order")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhichPortsExplainTheirBadPaths(t *testing.T) {
	port := func(device string) host.PortID { return host.PortID{Device: device, Number: 1} }
	verdict := node.Verdict{
		Probes: &probe.Evidence{AnswersOnly: true},
		Problems: []problem.Problem{
			{Kind: problem.LinkDown, Severity: problem.Critical, Port: port("down")},
			{Kind: problem.DeviceUnresponsive, Severity: problem.Critical, Port: host.PortID{Device: "stuck"}},
			{Kind: problem.DeviceMissing, Severity: problem.Warning, Lowered: true, Port: host.PortID{Device: "side"}},
			{Kind: problem.PCIeDegraded, Severity: problem.Warning, Port: host.PortID{Device: "narrow"}},
			{Kind: problem.ProbeSlow, Severity: problem.Warning},
		},
		Incidents: incident.Summary{Incidents: []incident.Incident{
			{Labels: incident.Labels{Port: port("open")}},
			{Labels: incident.Labels{Port: port("closed")}, Closed: time.Minute},
		}},
		Ports: []node.PortVerdict{{ID: port("ignored"), Ignored: true}, {ID: port("held"), OnHold: true}},
	}
	for _, device := range []string{"sound", "down", "stuck", "side", "narrow", "open", "closed"} {
		verdict.Ports = append(verdict.Ports, node.PortVerdict{ID: port(device)})
	}
	var samples Samples
	collectExcuses(&monitor.Status{Node: "n", Verdict: verdict}, &samples)
	want := []string{"n//", "n/down/1", "n/held/1", "n/ignored/1", "n/open/1", "n/side/1", "n/stuck/1"}
	if diff := cmp.Diff(want, labelValues(t, &samples, probePortExcused, "port_id")); diff != "" {
		t.Error(diff)
	}
}
