package capacity

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

// fakePrometheus answers with series that a test defines. It does not evaluate
// PromQL: test/stack runs the queries on a real server.
type fakePrometheus struct {
	// labels lists the labels of each level that has data.
	labels map[string][]string
	// series holds the results of the queries that mention a metric name.
	series   map[string][]fakeSeries
	warnings []string
	queries  []string
}

// fakeSeries has no sample where value is NaN.
type fakeSeries struct {
	labels model.Metric
	value  func(time.Time) float64
}

// fakeGroup is a series for each measure of a group. A reading without links is a gap.
func fakeGroup(labels model.Metric, at func(time.Time) reading) (series []fakeSeries) {
	for m := range measureCount {
		tagged := labels.Clone()
		tagged[measureLabel] = model.LabelValue(strconv.Itoa(int(m)))
		series = append(series, fakeSeries{tagged, func(t time.Time) float64 {
			if at(t)[links] == 0 {
				return math.NaN()
			}
			return at(t)[m]
		}})
	}
	return series
}

func (f *fakePrometheus) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var data []byte
	if strings.HasSuffix(r.URL.Path, "/labels") {
		level, _, _ := strings.Cut(r.FormValue("match[]"), ":")
		data, _ = json.Marshal(append([]string{}, f.labels[level]...))
	} else {
		result, _ := json.Marshal(f.evaluate(r))
		data = fmt.Appendf(nil, `{"resultType":"matrix","result":%s}`, result)
	}
	warnings, _ := json.Marshal(f.warnings)
	fmt.Fprintf(w, `{"status":"success","data":%s,"warnings":%s}`, data, warnings)
}

func (f *fakePrometheus) evaluate(r *http.Request) model.Matrix {
	f.queries = append(f.queries, r.FormValue("query"))
	number := func(name string) int64 {
		value, _ := strconv.ParseInt(r.FormValue(name), 10, 64)
		return value
	}
	matrix := model.Matrix{}
	for name, all := range f.series {
		if !strings.Contains(r.FormValue("query"), name) {
			continue
		}
		for _, series := range all {
			result := &model.SampleStream{Metric: series.labels}
			for at := number("start"); at <= number("end"); at += number("step") {
				if value := series.value(time.Unix(at, 0).UTC()); !math.IsNaN(value) {
					result.Values = append(result.Values, model.SamplePair{Timestamp: model.TimeFromUnix(at), Value: model.SampleValue(value)})
				}
			}
			if len(result.Values) > 0 {
				matrix = append(matrix, result)
			}
		}
	}
	return matrix
}

func serve(t *testing.T, handler http.Handler) *Server {
	t.Helper()
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	server, err := NewServer(listener.URL, "", time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	return server
}

// tenDays is two networks from March 1st to 10th, with no data on the 5th.
//
// Compute has four 400 Gb/s ports. One is down for 6 hours on the 2nd, and on
// the 8th two are unseen. Utilisation is the day of the month in percent, but
// 80% from noon to two. Storage has one idle port with no counters or probes.
func tenDays(storageName model.LabelValue) *fakePrometheus {
	outage := func(t time.Time) bool { return t.Day() == 2 && t.Hour() < 6 }
	compute := func(t time.Time) (r reading) {
		r[links] = map[int]float64{5: -4, 8: -2}[t.Day()] + 4
		if outage(t) {
			r[linksDown], r[lost] = 1, 50e9
		}
		percentUsed := float64(t.Day())
		if t.Hour() == 12 || t.Hour() == 13 {
			percentUsed = 80
		}
		r[expected] = 50e9 * r[links]
		r[negotiated] = r[expected] - r[lost]
		r[linksMetered], r[usable], r[used] = 2, 100e9, 1e9*percentUsed
		r[linksMeasured], r[measured], r[ceiling] = 1, 48e9, 50e9
		return r
	}
	storage := func(t time.Time) reading {
		if t.Day() == 5 {
			return reading{}
		}
		return reading{links: 1, expected: 12.5e9, negotiated: 12.5e9}
	}
	deadPort := model.Metric{"instance": "i", "node": "gpu1", "network": "compute", "device": "mlx5_0", "port": "1", "loss": "down"}
	return &fakePrometheus{
		labels: map[string][]string{"rail": {"__name__", "job", "network", "rail"}},
		series: map[string][]fakeSeries{
			"rail:ib_ports:sum": append(fakeGroup(model.Metric{"network": "compute"}, compute), fakeGroup(model.Metric{"network": storageName}, storage)...),
			"port:ib_lost": {{deadPort, func(t time.Time) float64 {
				if outage(t) {
					return 50e9
				}
				return math.NaN()
			}}},
		},
	}
}

func tenDayRequest(t *testing.T) Request {
	return Request{Range: between(t, "2025-03-01", "2025-03-11", "UTC"), Period: Day, Step: time.Hour, By: []string{"network"}, Worst: 10}
}

func build(t *testing.T, prometheus http.Handler, request Request) *Report {
	t.Helper()
	report, err := Build(t.Context(), serve(t, prometheus), request)
	if err != nil {
		t.Fatal(err)
	}
	return report
}
