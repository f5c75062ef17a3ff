//go:build stack

package stack

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// overlay serves a real exporter's metrics with some series added or replaced,
// for what takes RDMA hardware or hours. Its file is in the text format, where
// a value followed by " /s" grows at that rate. A sweeper's incident needs only its line of ib_fabric_incident.
type overlay struct {
	exporter       string
	started        time.Time
	fixed, growing harness.Metrics
}

// startOverlay returns the address to scrape in place of the exporter's.
func startOverlay(t *testing.T, exporter, name string) string {
	t.Helper()
	o := &overlay{exporter: "http://" + exporter + "/metrics", started: time.Now()}
	scraped, err := o.scrape()
	harness.Must(t, err)
	for line := range strings.Lines(readFile(t, "testdata/overlays/"+name+".prom")) {
		series, grows := strings.CutSuffix(strings.TrimSpace(line), " /s")
		samples, err := harness.ParseMetrics(series + "\n")
		harness.Must(t, err)
		if strings.HasPrefix(series, "ib_fabric_incident{") {
			samples = append(samples, restOfIncident(samples[0].Metric)...)
		}
		for _, sample := range samples {
			if !exporterCouldServe(sample.Metric, scraped) {
				t.Errorf("%s.prom: the exporter has no metric with the name and labels of %s", name, sample.Metric)
			}
		}
		if grows {
			o.growing = append(o.growing, samples...)
		} else {
			o.fixed = append(o.fixed, samples...)
		}
	}
	server := httptest.NewServer(o)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// restOfIncident returns the other series by which the rules know a sweeper's incident.
func restOfIncident(incident model.Metric) (samples harness.Metrics) {
	for name, labels := range map[model.LabelValue]model.LabelSet{
		"ib_fabric_incident_info":        {"switch": "", "switch_id": "", "node_guid": "", "port": ""},
		"ib_fabric_incident_seen":        {},
		"ib_fabric_incident_age_seconds": {},
	} {
		labels[model.MetricNameLabel] = name
		samples = append(samples, &model.Sample{Metric: model.Metric(model.LabelSet(incident).Merge(labels)), Value: 1})
	}
	return samples
}

// exporterCouldServe looks in the collectors' tables, and in a real scrape for
// the hardware counters, whose names come from the driver.
func exporterCouldServe(series model.Metric, scraped harness.Metrics) bool {
	name := string(series[model.MetricNameLabel])
	labels := []string{model.MetricNameLabel}
	for _, table := range collector.Tables() {
		if i := slices.IndexFunc(table.Metrics, func(m *collector.Metric) bool { return m.Name == name }); i >= 0 {
			labels = append(labels, table.Metrics[i].Labels...)
			return len(labels) == len(series) && !slices.ContainsFunc(labels, func(label string) bool {
				_, present := series[model.LabelName(label)]
				return !present
			})
		}
	}
	return slices.ContainsFunc(scraped, func(sample *model.Sample) bool { return sample.Metric.Equal(series) })
}

func (o *overlay) scrape() (harness.Metrics, error) {
	body, err := harness.Get(o.exporter)
	if err != nil {
		return nil, err
	}
	return harness.ParseMetrics(body)
}

func (o *overlay) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	scraped, err := o.scrape()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	values := map[string]float64{}
	for _, sample := range slices.Concat(scraped, o.fixed) {
		values[sample.Metric.String()] = float64(sample.Value)
	}
	for _, sample := range o.growing {
		values[sample.Metric.String()] = float64(sample.Value) * time.Since(o.started).Seconds()
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	for _, series := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintln(w, series, values[series])
	}
}
