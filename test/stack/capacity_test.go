//go:build stack

package stack

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/capacity"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// TestCapacityOfAKnownHistory takes raw series through the shipped rules and
// the real binary. Every wanted figure is arithmetic on the events in
// capacity_history_test.go; none comes from the code under test.
//
// A backfill writes no staleness markers, so a series outlives its last sample
// by up to 5 minutes at each link of the chain of rules. Hence the tolerances:
// a gap looks up to a quarter of an hour shorter than it was.
func TestCapacityOfAKnownHistory(t *testing.T) {
	t.Parallel()
	storage := t.TempDir()
	backfill(t, storage, historySamples())
	// The rules start while a port is slow. The report derives what came before.
	backfillCapacity(t, storage, historyStart.Add(60*time.Hour), historyStart.Add(historyHours*time.Hour))
	cli := capacityCLI{startPrometheus(t, storage, "").URL("")}
	report := cli.report(t)

	t.Run("compute network", func(t *testing.T) { checkCapacityCompute(t, report.Hosts.Groups[0]) })
	t.Run("storage network", func(t *testing.T) { checkCapacityStorage(t, report.Hosts.Groups[1]) })
	t.Run("days", func(t *testing.T) { checkCapacityDays(t, report.Hosts.Groups[0].Periods) })
	t.Run("worst ports", func(t *testing.T) {
		checkCapacityWorst(t, report.Hosts.Worst, []capacity.Link{
			// The first two lose 9,600 Gb/s-hours each, so their order is not checked.
			{Name: "gpu1 mlx5_1 port 1", DownHours: 24, Lost: 400 * 24 / capacityHours},
			{Name: "gpu2 mlx5_0 port 1", DegradedHours: 48, Lost: 200 * 48 / capacityHours},
			{Name: "gpu3 mlx5_1 port 1", DownHours: 6, Lost: 400 * 6 / (capacityHours - 24)},
		})
	})
	t.Run("switch links", func(t *testing.T) { checkCapacitySwitchLinks(t, report.SwitchLinks) })
	t.Run("every level of the rules agrees", func(t *testing.T) {
		for _, by := range []string{"node", "device"} {
			checkCapacityCompute(t, cli.report(t, "--by="+by, "--selector=network=compute").Hosts.All)
		}
	})
	t.Run("weeks and months", cli.checkPeriods)
	t.Run("labels stay text", cli.checkLabels)
	t.Run("errors", cli.checkErrors)
	t.Run("printed", cli.checkPrinted)
}

func TestCapacityWithoutTheRules(t *testing.T) {
	t.Parallel()
	storage := t.TempDir()
	backfill(t, storage, historySamples())
	cli := capacityCLI{startPrometheus(t, storage, "").URL("")}
	report := cli.report(t)
	checkCapacityCompute(t, report.Hosts.Groups[0])
	checkCapacityStorage(t, report.Hosts.Groups[1])
	checkCapacityDays(t, report.Hosts.Groups[0].Periods)
	checkCapacitySwitchLinks(t, report.SwitchLinks)
	for selector, want := range map[string]float64{
		fmt.Sprintf("rack=%q", historyRack): 4, `network!="compute"`: 1, `node=~"gpu[12]",device!~".*_0"`: 2, `node!="gpu."`: 7,
	} {
		output := cli.output(t, "--since=1d", "--to=2025-03-04", "--selector="+selector, "--format=json")
		harness.Must(t, json.Unmarshal([]byte(output), &report))
		capacityNear(t, "ports of "+selector, report.Hosts.All.PeakLinks, want, 0)
	}
	if output, err := cli.run(t, "--by=rakc"); err == nil || !strings.Contains(output, `no port has the label "rakc"`) {
		t.Errorf("an unknown label gives %v and %q", err, output)
	}
}

// Prometheus ran for 720 - 25 hours, and gpu3's two ports were unseen for 24 more.
const (
	capacityHours        = 720.0 - 25
	capacityComputeHours = 6*capacityHours - 2*24
)

func checkCapacityCompute(t *testing.T, group capacity.Group) {
	const (
		down     = 6.0 + 24
		lostGbph = 400*down + 200*48
	)
	state, traffic, probes := group.Total.State, group.Total.Traffic, group.Total.Probes
	capacityNear(t, "ports", group.PeakLinks, 6, 0)
	capacityNear(t, "coverage", state.Coverage, capacityComputeHours/(6*720), 0.0005)
	capacityNear(t, "down port-hours", state.DownHours, down, 0.001)
	capacityNear(t, "degraded port-hours", state.DegradedHours, 48, 0.001)
	capacityNear(t, "availability", state.Availability, 1-down/capacityComputeHours, 0.00001)
	capacityNear(t, "share lost", state.LostRatio, lostGbph/(400*capacityComputeHours), 0.00001)
	capacityNear(t, "share lost to down links", state.LostDownRatio, 400*down/(400*capacityComputeHours), 0.00005)
	capacityNear(t, "share lost to degraded links", state.LostDegradedRatio, 200*48/(400*capacityComputeHours), 0.00005)
	capacityNear(t, "incidents", float64(group.Incidents.Count), 3, 0)
	capacityNear(t, "median hours to repair", *group.Incidents.MedianRepairSeconds/3600, 24, 5.01/60)
	capacityNear(t, "expected Gb/s", state.Expected/historyGbps, 400*capacityComputeHours/capacityHours, 0.5)
	capacityNear(t, "negotiated Gb/s", state.Negotiated/historyGbps, (400*capacityComputeHours-lostGbph)/capacityHours, 0.5)

	// Days 0 to 29 without 25 have a mean number of 410/29. Weighting each hour
	// by the capacity that was up moves the result by less than the tolerance.
	capacityNear(t, "mean utilisation", traffic.Mean, (22*(0.1+0.005*410/29)+0.9+0.7)/24, 0.001)
	// The hour at 90% is 4.2% of the time, and with the hour at 70% it is 8.3%.
	capacityNear(t, "p95 utilisation", traffic.P95, 0.7, 0)
	capacityNear(t, "trend", *group.Trend, 30*0.005*22/24, 0.001)
	capacityNear(t, "traffic coverage", traffic.Coverage, (capacityComputeHours-down)/(6*720), 0.0005)

	capacityNear(t, "measured of ceiling", probes.Ratio, 384.0/400, 1e-9)
	capacityNear(t, "measured Gb/s", probes.Measured/historyGbps, 2*384, 1e-6)
	capacityNear(t, "probe coverage", probes.Coverage, 2*(360.0-25)/(6*720), 0.0005)
}

func checkCapacityStorage(t *testing.T, group capacity.Group) {
	capacityNear(t, "availability", group.Total.State.Availability, 1, 0)
	capacityNear(t, "coverage", group.Total.State.Coverage, capacityHours/720, 0.0005)
	capacityNear(t, "used Gb/s", group.Total.Traffic.Used/historyGbps, 0.25*32, 0.01)
	capacityNear(t, "utilisation of QDR's payload rate", group.Total.Traffic.Mean, 0.25, 0.0005)
	capacityNear(t, "trend", *group.Trend, 0, 0.0005)
	if group.Total.Probes != nil {
		t.Errorf("a network without probes has %+v", group.Total.Probes)
	}
}

func checkCapacityDays(t *testing.T, days []capacity.Figures) {
	if len(days) != 30 {
		t.Fatalf("%d days, want 30", len(days))
	}
	for day, figures := range days {
		if day == 25 {
			if figures.State != nil || figures.Traffic != nil || figures.Probes != nil {
				t.Errorf("the day without Prometheus is not a gap: %+v", figures)
			}
			continue
		}
		near := func(what string, got, want, tolerance float64) {
			capacityNear(t, fmt.Sprintf("day %d: %s", day, what), got, want, tolerance)
		}
		near("down port-hours", figures.State.DownHours, map[int]float64{10: 6, 20: 24}[day], 0.001)
		near("degraded port-hours", figures.State.DegradedHours, map[int]float64{2: 24, 3: 24}[day], 0.001)
		near("coverage", figures.State.Coverage, 1-map[int]float64{14: 2.0 / 6, 24: 1.0 / 24}[day], 0.25/24)
		near("mean utilisation", figures.Traffic.Mean, (22*(0.1+0.005*float64(day))+0.9+0.7)/24, 0.003)
		if probed := figures.Probes != nil; probed != (day >= 15) {
			t.Errorf("day %d: probe figures are %+v", day, figures.Probes)
		}
	}
}

func checkCapacitySwitchLinks(t *testing.T, section *capacity.Section) {
	total := section.All.Total
	capacityNear(t, "cables", section.All.PeakLinks, 2, 0)
	capacityNear(t, "expected Gb/s", total.State.Expected/historyGbps, 800, 1e-6)
	capacityNear(t, "down cable-hours", total.State.DownHours, 3, 0.001)
	capacityNear(t, "degraded cable-hours", total.State.DegradedHours, 12, 0.001)
	capacityNear(t, "share lost", total.State.LostRatio, (400*3+300*12)/(800*capacityHours), 0.00001)
	capacityNear(t, "utilisation of the busier direction", total.Traffic.Mean, 0.3, 0.0005)
	checkCapacityWorst(t, section.Worst, []capacity.Link{
		{Name: "leaf port 1 to spine port 1", DegradedHours: 12, Lost: 300 * 12 / capacityHours},
		{Name: "leaf port 2 to spine port 2", DownHours: 3, Lost: 400 * 3 / capacityHours},
	})
}

// checkCapacityWorst takes the wanted losses in Gb/s.
func checkCapacityWorst(t *testing.T, got, want []capacity.Link) {
	if len(got) != len(want) || got[len(got)-1].Name != want[len(want)-1].Name {
		t.Fatalf("worst links are %+v, want %+v", got, want)
	}
	const oneStep = 5.01 / 60
	for _, link := range want {
		i := slices.IndexFunc(got, func(l capacity.Link) bool { return l.Name == link.Name })
		if i < 0 {
			t.Fatalf("%s is not among %+v", link.Name, got)
		}
		capacityNear(t, link.Name+": hours down", got[i].DownHours, link.DownHours, oneStep)
		capacityNear(t, link.Name+": hours degraded", got[i].DegradedHours, link.DegradedHours, oneStep)
		capacityNear(t, link.Name+": loss", got[i].Lost/historyGbps, link.Lost, 2*400*oneStep/capacityHours)
	}
}

func capacityNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.7g, want %.7g within %g", what, got, want, tolerance)
	} else if !strings.HasPrefix(what, "day ") {
		t.Logf("%s is %.7g, worked out as %.7g", what, got, want)
	}
}
