//go:build stack

package stack

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/capacity"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// capacityCLI runs the real binary over the whole history.
type capacityCLI struct{ url string }

func (c capacityCLI) run(t *testing.T, args ...string) (string, error) {
	t.Helper()
	command := exec.Command(harness.Binary(t), "capacity", "--prometheus.url="+c.url)
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--since") }) {
		args = append(args, "--from=2025-03-01", "--to=2025-03-31")
	}
	command.Args = append(command.Args, args...)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (c capacityCLI) output(t *testing.T, args ...string) string {
	t.Helper()
	output, err := c.run(t, args...)
	if err != nil {
		t.Fatalf("capacity %v: %v\n%s", args, err, output)
	}
	return output
}

func (c capacityCLI) report(t *testing.T, args ...string) (report capacity.Report) {
	t.Helper()
	harness.Must(t, json.Unmarshal([]byte(c.output(t, append(args, "--format=json")...)), &report))
	return report
}

func (c capacityCLI) checkPeriods(t *testing.T) {
	for _, test := range []struct {
		args []string
		// impaired is the port-hours down or degraded in each period.
		impaired []float64
	}{
		{[]string{"--period=week"}, []float64{0, 48, 6, 24, 0}},
		{[]string{"--period=month"}, []float64{78}},
		// Los Angeles is 8 hours behind, so the slow port begins on a Sunday there.
		{[]string{"--period=week", "--timezone=America/Los_Angeles"}, []float64{8, 40, 6, 24, 0}},
	} {
		periods := c.report(t, test.args...).Hosts.All.Periods
		if len(periods) != len(test.impaired) {
			t.Fatalf("%v: %d periods, want %d", test.args, len(periods), len(test.impaired))
		}
		for i, period := range periods {
			capacityNear(t, fmt.Sprint(test.args, period.Range), period.State.DownHours+period.State.DegradedHours, test.impaired[i], 0.001)
		}
	}
}

func (c capacityCLI) checkLabels(t *testing.T) {
	args := []string{"--by=rack", "--period=month", fmt.Sprintf("--selector=rack=%q", historyRack)}
	report := c.report(t, args...)
	if groups := report.Hosts.Groups; len(groups) != 1 || groups[0].Labels["rack"] != historyRack || groups[0].PeakLinks != 4 {
		t.Errorf("groups are %+v, want the 4 ports of rack %s", groups, historyRack)
	}
	if report.SwitchLinks != nil {
		t.Error("switch links have no rack, yet they match")
	}
	if page := c.output(t, append(args, "--format=html")...); strings.Contains(page, "<i>") || !strings.Contains(page, "&lt;i&gt;") {
		t.Error("the page does not hold the rack's name as text")
	}
	rows, err := csv.NewReader(strings.NewReader(c.output(t, append(args, "--format=csv")...))).ReadAll()
	harness.Must(t, err)
	if got := rows[1][slices.Index(rows[0], "rack")]; got != "'"+historyRack {
		t.Errorf("the rack's cell is %s, want it marked as text", got)
	}
}

func (c capacityCLI) checkErrors(t *testing.T) {
	for arg, want := range map[string]string{
		"--since=1h":              "alerts/capacity.yml",
		"--selector=network=none": `no data matches {network="none"}`,
		"--by=rakc":               `no port has the label "rakc"`,
	} {
		if output, err := c.run(t, arg); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s gives %v and %q, want a failure that says %q", arg, err, output, want)
		}
	}
}
