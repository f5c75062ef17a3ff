package capacity

import (
	"math"
	"regexp"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/internal/render"
)

// march is an hour of March 2025.
func march(day, hour int) time.Time { return time.Date(2025, time.March, day, hour, 0, 0, 0, time.UTC) }

func portSeries(node, loss model.LabelValue, value float64, spans ...Range) fakeSeries {
	labels := model.Metric{"instance": node, "node": node, "network": "compute", "device": "mlx5_0", "port": "1", "loss": loss}
	return fakeSeries{labels, func(t time.Time) float64 {
		for _, span := range spans {
			if !t.Before(span.From) && t.Before(span.To) {
				return value
			}
		}
		return math.NaN()
	}}
}

func withPorts(losses []fakeSeries, seen ...fakeSeries) *fakePrometheus {
	prometheus := tenDays("storage")
	prometheus.labels["port"] = []string{"instance"}
	prometheus.series["port:ib_lost"], prometheus.series["port:ib_ports:sum"] = losses, seen
	return prometheus
}

func TestIncidentsAndTheirRepair(t *testing.T) {
	always := Range{march(1, 0), march(11, 0)}
	hosts := build(t, withPorts([]fakeSeries{
		// It slows, then dies: one incident of 3 hours, across midnight. Then another of 1.
		portSeries("worsens", "degraded", 1, Range{march(1, 23), march(2, 0)}),
		portSeries("worsens", "down", 2, Range{march(2, 0), march(2, 2)}, Range{march(3, 0), march(3, 1)}),
		// Its node is off for 2 of its 8 hours.
		portSeries("rebooted", "down", 2, Range{march(6, 0), march(6, 2)}, Range{march(6, 4), march(6, 8)}),
		// Nothing has data on the 5th: 26 hours.
		portSeries("unwatched", "down", 2, Range{march(4, 23), march(5, 0)}, Range{march(6, 0), march(6, 1)}),
		portSeries("before", "down", 2, Range{march(1, 0), march(1, 5)}),
		portSeries("open", "down", 2, Range{march(10, 0), march(11, 0)}),
	},
		portSeries("worsens", "", 1, always), portSeries("unwatched", "", 1, always), portSeries("before", "", 1, always), portSeries("open", "", 1, always),
		portSeries("rebooted", "", 1, Range{march(1, 0), march(6, 2)}, Range{march(6, 4), march(11, 0)}),
	), tenDayRequest(t)).Hosts
	want := Incidents{Count: 6, Open: 1, MedianRepairSeconds: new((3 + 8) / 2.0 * 3600)}
	expect(t, "all", hosts.All.Incidents, want)
	expect(t, "compute", hosts.Groups[0].Incidents, want)
	expect(t, "storage", hosts.Groups[1].Incidents, Incidents{})
}

func TestMeanLossIsOverTheTimeThatALinkHasData(t *testing.T) {
	lastHours := Range{march(10, 22), march(11, 0)}
	worst := build(t, withPorts(
		[]fakeSeries{portSeries("new", "degraded", 7.5, lastHours), portSeries("half", "degraded", 6, lastHours)},
		portSeries("new", "", 1, lastHours), portSeries("half", "", 1, lastHours, Range{march(2, 0), march(2, 2)}),
	), tenDayRequest(t)).Hosts.Worst
	expect(t, "mean losses", []float64{worst[0].Lost, worst[1].Lost}, []float64{7.5, 3})
}

func TestLossIsSplitBetweenDownAndDegraded(t *testing.T) {
	day := Range{march(1, 0), march(2, 0)}
	prometheus := withPorts([]fakeSeries{portSeries("a", "down", 30, day), portSeries("b", "degraded", 10, day)})
	prometheus.series["rail:ib_ports:sum"] = fakeGroup(model.Metric{"network": "compute"}, func(time.Time) reading {
		return reading{links: 10, linksDown: 1, linksDegraded: 1, expected: 1000, negotiated: 960, lost: 40}
	})
	request := tenDayRequest(t)
	request.Range = day
	state := build(t, prometheus, request).Hosts.All.Total.State
	expect(t, "shares", []float64{state.LostDownRatio, state.LostDegradedRatio}, []float64{0.03, 0.01})
}

func TestAShortRangeIsDrawnAsLines(t *testing.T) {
	request := tenDayRequest(t)
	request.Range = Range{march(2, 0), march(2, 12)}
	report := build(t, tenDays("storage"), request)
	expect(t, "rows", len(report.Hosts.All.Periods), 1)
	availability := report.views()[0].charts()[2]
	expect(t, availability.Title, availability.Curves[0].Values, []float64{75, 75, 75, 75, 75, 75, 100, 100, 100, 100, 100, 100})
	expect(t, "its last point", availability.Periods[11].Name, "11:00")
}

func TestTheWorstLinksComeFirstAndSayWhichAreStillDown(t *testing.T) {
	always := Range{march(1, 0), march(11, 0)}
	prometheus := withPorts([]fakeSeries{
		portSeries("a08-p1-dgx-04-c01", "down", 9, Range{march(2, 0), march(4, 0)}),
		portSeries("a08-p1-dgx-04-c02", "degraded", 1, Range{march(9, 0), march(10, 0)}),
		portSeries("a08-p1-dgx-04-c02", "down", 2, Range{march(10, 0), march(11, 0)}),
		portSeries("a08-p1-dgx-04-c03", "degraded", 1, Range{march(10, 0), march(11, 0)}),
	}, portSeries("a08-p1-dgx-04-c01", "", 1, always), portSeries("a08-p1-dgx-04-c02", "", 1, always), portSeries("a08-p1-dgx-04-c03", "", 1, always))
	for worst, want := range map[int]string{
		3: `\A.*\n.*\n\nWorst links\n.*3 of 3 that lost capacity\n.*\n.*c01 .* repaired .*\n.*c02 .* still down .*\n.*c03 .* still degraded `,
		2: `2 of 3 that lost capacity; 1 more still down or degraded`,
	} {
		request := tenDayRequest(t)
		request.Worst = worst
		if got := written(t, as(build(t, prometheus, request), render.Text)); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("no %s in:\n%s", want, got)
		}
	}
}
