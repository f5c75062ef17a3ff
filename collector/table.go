// Package collector turns values into metrics. Every metric name lives here,
// in one table per file.
package collector

import (
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// Metric describes one family of series.
type Metric struct {
	Name, Help string
	Type       dto.MetricType
	// Labels are in the order in which Samples.add takes their values.
	Labels []string
	// sorted holds the indexes of Labels by name, the order that scrapes want.
	sorted []int
}

// Table is the metrics of one collector.
type Table struct {
	Title   string
	Metrics []*Metric
}

func (t *Table) gauge(name, help string, labels ...string) *Metric {
	return t.add(newMetric(name, help, dto.MetricType_GAUGE, labels))
}

func (t *Table) counter(name, help string, labels ...string) *Metric {
	return t.add(newMetric(name, help, dto.MetricType_COUNTER, labels))
}

func (t *Table) add(metric *Metric) *Metric {
	t.Metrics = append(t.Metrics, metric)
	return metric
}

func newMetric(name, help string, kind dto.MetricType, labels []string) *Metric {
	sorted := make([]int, len(labels))
	for i := range sorted {
		sorted[i] = i
	}
	slices.SortFunc(sorted, func(a, b int) int { return strings.Compare(labels[a], labels[b]) })
	return &Metric{Name: name, Help: help, Type: kind, Labels: labels, sorted: sorted}
}

// perPort is the labels device and port, then more.
func perPort(more ...string) []string { return append([]string{"device", "port"}, more...) }
