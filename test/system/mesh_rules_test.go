//go:build system

package system

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

// recording is series with one sample a minute, as promtool takes them.
type recording struct {
	minute    int
	values    map[string][]string
	incidents meshsim.Incidents
}

func (r *recording) add(node, name, labels string, value float64) {
	series := fmt.Sprintf(`%s{instance=%q,%s}`, name, node, labels)
	r.values[series] = append(r.padded(series, r.minute), fmt.Sprint(value))
}

// padded marks the minutes in which a series was not served.
func (r *recording) padded(series string, minutes int) []string {
	values := r.values[series]
	for len(values) < minutes {
		if len(values) > 0 && values[len(values)-1] != "_" && values[len(values)-1] != "stale" {
			values = append(values, "stale")
		} else {
			values = append(values, "_")
		}
	}
	return values
}

// scrape takes the probe series that the rules read from the real collector.
func (r *recording) scrape(views map[string]*probe.Evidence) {
	read := []string{
		"ib_probe_path_end_bad_seconds", "ib_probe_port_excused", "ib_probe_mates", "ib_probe_ports",
		"ib_probe_switch_in_doubt", "ib_probe_below_ceiling", "ib_probe_peers", "ib_probe_peers_never_reached",
	}
	r.minute++
	for _, open := range r.incidents.Follow(time.Duration(r.minute)*time.Minute, views) {
		labels := fmt.Sprintf(`device=%q,port="1",problem=%q,severity=%q`, open.Port.Device, open.Kind, open.Severity)
		r.add(open.Node, "ib_incident", labels, 1)
		r.add(open.Node, "ib_incident_info", labels, 1)
	}
	for node, view := range views {
		r.add(node, "ib_node_info", fmt.Sprintf("node=%q", node), 1)
		for _, port := range view.Ports {
			r.add(node, "ib_port_switch_info", fmt.Sprintf(`device=%q,port="1",switch=%q,switch_id=%[2]q`, port.ID.Device, port.Switch), 1)
		}
		for _, family := range meshsim.Scrape(node, view) {
			for _, metric := range family.Metric {
				if slices.Contains(read, family.GetName()) {
					var labels []string
					for _, label := range metric.Label {
						labels = append(labels, fmt.Sprintf("%s=%q", label.GetName(), label.GetValue()))
					}
					r.add(node, family.GetName(), strings.Join(labels, ","), metric.GetGauge().GetValue())
				}
			}
		}
	}
}

// Each rail has a fault of its own: slow uplinks, dead uplinks, a slow rail, and two bad ports.
func TestTheSimulationCountsAlertsAsTheRulesDo(t *testing.T) {
	r := &recording{values: map[string][]string{}}
	report := meshsim.Scenario{
		Machines: 48, Rails: 4, LeafHosts: 8, Seed: 1, KnownSwitches: true, ShuffledNames: true, Watch: 40 * time.Minute, Scraped: r.scrape,
		Break: func(c *meshsim.Cluster) {
			c.Fabric[0].Uplinks, c.Fabric[1].Uplinks = map[int]meshsim.Fault{1: meshsim.HalfSpeed}, map[int]meshsim.Fault{2: meshsim.Dead}
			c.Fabric[2].Whole = meshsim.HalfSpeed
			c.Hosts[5].Links[3].Fault, c.Hosts[30].Links[3].Fault = meshsim.HalfSpeed, meshsim.Dead
		},
	}.Run()
	if t.Log(report); len(report.Alerts) < 5 {
		t.Fatalf("five faults gave the alerts %v", report.Alerts)
	}

	rules := filepath.Join(harness.Root(t), "alerts")
	test := fmt.Sprintf("rule_files: [%s/base.yml, %[1]s/incidents.yml, %[1]s/paths.yml]\ntests:\n- interval: 1m\n  input_series:\n", rules)
	for _, series := range slices.Sorted(maps.Keys(r.values)) {
		test += fmt.Sprintf("  - {series: '%s', values: '%s'}\n", series, strings.Join(r.padded(series, r.minute+1), " "))
	}
	// In Alertmanager, the page for the dead uplinks inhibits the notice of peers that were never reached.
	test += fmt.Sprintf(`  promql_expr_test:
  - eval_time: %dm
    expr: group by (alertname, severity, about) (label_join(last_over_time(ALERTS{alertstate="firing", alertname!="IBPeersNeverReached"}[2h]), "about", "", "switch_id", "rail", "node", "device", "peer"))
    exp_samples:
`, r.minute)
	for _, alert := range report.Alerts {
		from, to, _ := strings.Cut(alert.About, " ")
		peer, _, _ := strings.Cut(to, "/")
		severity := map[bool]string{true: "critical", false: "warning"}[alert.Critical]
		test += fmt.Sprintf("    - {labels: '{alertname=%q,severity=%q,about=%q}', value: 1}\n", alert.Name, severity, strings.ReplaceAll(from, "/", "")+peer)
	}
	file := filepath.Join(t.TempDir(), "test.yml")
	harness.SetFile(t, file, test)
	if printed, err := exec.Command(harness.Tool(t, "promtool", "prometheus"), "test", "rules", file).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, printed)
	}
}
