package capacity

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/common/model"
)

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestFigures(t *testing.T) {
	request := tenDayRequest(t)
	hosts := build(t, tenDays("storage"), request).Hosts
	const (
		hours     = 9 * 24.0
		portHours = 4*hours - 2*24
		meanLoad  = (22*(55-5)/9.0/100 + 2*0.8) / 24
	)
	compute := hosts.Groups[0]
	expect(t, "compute", compute.Total, Figures{
		Range: request.Range,
		State: &State{
			Coverage: portHours / (4 * 240), Availability: 1 - 6/portHours, DownHours: 6,
			Expected: 50e9 * portHours / hours, Negotiated: 50e9 * (portHours - 6) / hours,
			Lost: 50e9 * 6 / hours, LostRatio: 6 / portHours, LostDownRatio: 6 / portHours,
		},
		Traffic: &Traffic{Coverage: 0.9 * 0.5, Used: 100e9 * meanLoad, Mean: meanLoad, P95: 0.8},
		Probes:  &Probes{Coverage: 0.9 * 0.25, Measured: 48e9, Ceiling: 50e9, Ratio: 0.96},
	})
	expect(t, "trend", compute.Trend, new(30*0.01*22/24))
	expect(t, "day without data", compute.Periods[4], Figures{Range: between(t, "2025-03-05", "2025-03-06", "UTC")})
	expect(t, "coverage with two ports unseen", compute.Periods[7].State.Coverage, 0.5)
	expect(t, "traffic without counters", hosts.Groups[1].Total.Traffic, nil)
	expect(t, "availability of all", hosts.All.Total.State.Availability, 1-6/(portHours+hours))
	expect(t, "worst", hosts.Worst, []Link{{
		Name:      "gpu1 mlx5_0 port 1",
		Labels:    map[string]string{"instance": "i", "node": "gpu1", "network": "compute", "device": "mlx5_0", "port": "1"},
		DownHours: 6, Incidents: 1, Lost: 50e9 * 6 / hours, Impaired: between(t, "2025-03-02", "2025-03-02T06:00", "UTC"),
	}})
}

func TestTotalsDoNotDependOnThePeriod(t *testing.T) {
	request := tenDayRequest(t)
	daily := build(t, tenDays("storage"), request).Hosts.All
	request.Period = Week
	weekly := build(t, tenDays("storage"), request).Hosts.All
	expect(t, "total", weekly.Total, daily.Total)
	expect(t, "trend", weekly.Trend, daily.Trend)
	expect(t, "weeks", len(weekly.Periods), 3)
}

func TestAShortRangeHasFiguresButNoTrend(t *testing.T) {
	request := tenDayRequest(t)
	request.Range = between(t, "2025-03-02T01:00", "2025-03-02T01:06", "UTC")
	all := build(t, tenDays("storage"), request).Hosts.All
	expect(t, "down hours", all.Total.State.DownHours, 0.1)
	expect(t, "trend", all.Trend, nil)
}

func TestP95IsWeightedByTime(t *testing.T) {
	for peak, want := range map[float64]float64{5: 0.1, 5.1: 1} {
		var sum tally
		sum.add(reading{links: 1, usable: 10, used: 1}, 100-peak)
		sum.add(reading{links: 1, usable: 10, used: 20}, peak)
		sum.close()
		expect(t, "p95", sum.p95, want)
	}
}

func TestWorstLinksAreRankedByLoss(t *testing.T) {
	prometheus := tenDays("storage")
	loss := func(node, kind model.LabelValue, day int, rate float64) fakeSeries {
		return fakeSeries{model.Metric{"instance": node, "node": node, "network": "compute", "loss": kind}, func(t time.Time) float64 {
			if t.Day() != day {
				return math.NaN()
			}
			return rate
		}}
	}
	prometheus.series["port:ib_lost"] = []fakeSeries{
		loss("a", "down", 1, 1), loss("b", "down", 1, 4), loss("c", "degraded", 3, 2), loss("c", "down", 6, 4),
	}
	request := tenDayRequest(t)
	request.Worst = 2
	hosts := build(t, prometheus, request).Hosts
	expect(t, "impaired", hosts.ImpairedLinks, 3)
	expect(t, "listed", len(hosts.Worst), 2)
	c := hosts.Worst[0]
	expect(t, "the link that was slow, then down", []float64{c.DownHours, c.DegradedHours, c.Lost}, []float64{24, 24, 6.0 / 9})
	expect(t, "its span", c.Impaired, between(t, "2025-03-03", "2025-03-07", "UTC"))
	expect(t, "second", hosts.Worst[1].Labels["node"], "b")
}

func TestTheCheapestLevelWithTheLabelsIsQueried(t *testing.T) {
	for by, level := range map[string]string{"": "rail", "cluster": "rail", "rack": "node", "rack rail": "port"} {
		prometheus := &fakePrometheus{labels: map[string][]string{
			"rail": {"cluster", "rail"}, "node": {"cluster", "rack"}, "port": {"cluster", "rack", "rail"},
		}}
		request := tenDayRequest(t)
		request.By = strings.Fields(by)
		_, err := Build(t.Context(), serve(t, prometheus), request)
		if !strings.Contains(prometheus.queries[0], level+":ib_expected") {
			t.Errorf("by %q: want level %s, got %v and the query %s", by, level, err, prometheus.queries[0])
		}
	}
}

// A ruler that stores its results late records the ports' rates before it records their number.
func TestAStepIsEitherDerivedOrRecorded(t *testing.T) {
	device := model.Metric{"device": "mlx5_0"}
	downFrom := func(hour int) []fakeSeries {
		return fakeGroup(device, func(t time.Time) reading {
			if t.Hour() < hour {
				return reading{}
			}
			return reading{links: 1, linksDown: 1, expected: 50e9, lost: 50e9}
		})
	}
	prometheus := &fakePrometheus{
		labels: map[string][]string{"port": {"device"}, "ib_expected_rate_bytes_per_second": {"device"}},
		series: map[string][]fakeSeries{
			"ib_port_data_received_bytes_total":       downFrom(0),
			"port:ib_negotiated_bytes_per_second:sum": downFrom(11),
			"group(port:ib_ports:sum)":                downFrom(12),
		},
	}
	request := tenDayRequest(t)
	request.Range, request.By = between(t, "2025-03-01", "2025-03-02", "UTC"), []string{"device"}
	all := build(t, prometheus, request).Hosts.All
	expect(t, "ports", all.PeakLinks, 1)
	expect(t, "down hours", all.Total.State.DownHours, 24)
}

func TestRequestsThatCannotBeAnswered(t *testing.T) {
	for want, change := range map[string]func(*Request){
		"is empty":                    func(r *Request) { r.Range.To = r.Range.From },
		"limit of 10 years":           func(r *Request) { r.Range.From = r.Range.From.AddDate(-10, 0, 0) },
		"step must be":                func(r *Request) { r.Step = 0 },
		"cannot be negative":          func(r *Request) { r.Worst = -1 },
		`"a) or (b" is not a label`:   func(r *Request) { r.By = []string{"a) or (b"} },
		`no port has the label "row"`: func(r *Request) { r.By = []string{"row"} },
		"no data from 2025-03-05":     func(r *Request) { r.Range = between(t, "2025-03-05", "2025-03-06", "UTC") },
	} {
		request := tenDayRequest(t)
		change(&request)
		if _, err := Build(t.Context(), serve(t, tenDays("storage")), request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestWarningsOfTheServerAreKeptOnce(t *testing.T) {
	prometheus := tenDays("storage")
	prometheus.warnings = []string{"store \x1b[2J is down"}
	expect(t, "warnings", build(t, prometheus, tenDayRequest(t)).Warnings, []string{"store \ufffd[2J is down"})
}
