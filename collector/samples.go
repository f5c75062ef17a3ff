package collector

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	dto "github.com/prometheus/client_model/go"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// Samples gathers one scrape. It builds client_golang's data model directly:
// constant metrics and a registry's checks would cost more than reading sysfs.
// Callers must therefore never add the same series twice.
type Samples struct {
	families map[string]*dto.MetricFamily
	// The labels of the series added last. A port's counters all share them.
	lastNames, lastValues []string
	lastPairs             []*dto.LabelPair
}

// add records one series. labels are the values of metric.Labels, in order.
func (s *Samples) add(metric *Metric, value float64, labels ...string) {
	series := s.next(metric)
	if !hasLabels(series, metric, labels) {
		series.Label = s.pairs(metric, labels)
	}
	if series.Counter != nil {
		*series.Counter.Value = value
	} else {
		*series.Gauge.Value = value
	}
}

// next extends the metric's family by a series: the one that held this place
// before the last reset, if any. Most scrapes then allocate nothing here.
func (s *Samples) next(metric *Metric) *dto.Metric {
	family := s.families[metric.Name]
	if family == nil {
		if s.families == nil {
			s.families = map[string]*dto.MetricFamily{}
		}
		family = &dto.MetricFamily{Name: &metric.Name, Help: &metric.Help, Type: &metric.Type}
		s.families[metric.Name] = family
	}
	place := len(family.Metric)
	family.Metric = slices.Grow(family.Metric, 1)[:place+1]
	switch {
	case family.Metric[place] != nil:
	case metric.Type == dto.MetricType_COUNTER:
		family.Metric[place] = &dto.Metric{Counter: &dto.Counter{Value: new(float64)}}
	default:
		family.Metric[place] = &dto.Metric{Gauge: &dto.Gauge{Value: new(float64)}}
	}
	return family.Metric[place]
}

func hasLabels(series *dto.Metric, metric *Metric, labels []string) bool {
	return slices.EqualFunc(series.Label, metric.sorted, func(pair *dto.LabelPair, i int) bool { return pair.GetValue() == labels[i] })
}

func (s *Samples) reset() {
	for _, family := range s.families {
		family.Metric = family.Metric[:0]
	}
}

// addPort is add for a metric whose labels start with device and port.
func (s *Samples) addPort(metric *Metric, value float64, id host.PortID, more ...string) {
	labels := append(make([]string, 0, 8), id.Device, portLabel(id))
	s.add(metric, value, append(labels, more...)...)
}

// addReading is addPort for a value that may not have been read.
func addReading[T ~uint8 | ~uint32 | ~uint64](s *Samples, metric *Metric, reading host.Reading[T], id host.PortID) {
	if reading.OK {
		s.addPort(metric, float64(reading.Value), id)
	}
}

func (s *Samples) pairs(metric *Metric, labels []string) []*dto.LabelPair {
	if slices.Equal(labels, s.lastValues) && slices.Equal(metric.Labels, s.lastNames) {
		return s.lastPairs
	}
	values := slices.Clone(labels)
	storage := make([]dto.LabelPair, len(values))
	pairs := make([]*dto.LabelPair, len(values))
	for position, i := range metric.sorted {
		if !utf8.ValidString(values[i]) {
			values[i] = strings.ToValidUTF8(values[i], "\ufffd")
		}
		storage[i].Name, storage[i].Value = &metric.Labels[i], &values[i]
		pairs[position] = &storage[i]
	}
	s.lastNames, s.lastValues, s.lastPairs = metric.Labels, values, pairs
	return pairs
}

// Gather implements prometheus.Gatherer.
func (s *Samples) Gather() ([]*dto.MetricFamily, error) {
	maps.DeleteFunc(s.families, func(_ string, family *dto.MetricFamily) bool { return len(family.Metric) == 0 })
	return slices.SortedFunc(maps.Values(s.families), func(a, b *dto.MetricFamily) int {
		return strings.Compare(a.GetName(), b.GetName())
	}), nil
}

// portLabel is empty where a whole device is meant.
func portLabel(id host.PortID) string {
	if id.Number == 0 {
		return ""
	}
	return strconv.Itoa(id.Number)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
