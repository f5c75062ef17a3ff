package collector

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/prometheus/common/model"

	dto "github.com/prometheus/client_model/go"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// Samples gathers one scrape. It builds client_golang's data model directly:
// constant metrics and a registry's checks would cost more than reading sysfs.
type Samples struct {
	families map[string]*family
	// The labels of the series added last. A port's counters all share them.
	lastNames, lastValues []string
	lastPairs             []*dto.LabelPair
}

// family is the series of one metric.
type family struct {
	dto.MetricFamily
	// distinct is how many of the first series are known to differ in their labels.
	distinct int
}

// add records one series. labels are the values of metric.Labels, in order.
func (s *Samples) add(metric *Metric, value float64, labels ...string) {
	family := s.family(metric)
	series := family.next(metric)
	if !hasLabels(series, metric, labels) {
		series.Label = s.pairs(metric, labels)
		family.distinct = min(family.distinct, len(family.Metric)-1)
	}
	if series.Counter != nil {
		*series.Counter.Value = value
	} else {
		*series.Gauge.Value = value
	}
}

func (s *Samples) family(metric *Metric) *family {
	known := s.families[metric.Name]
	if known == nil {
		if s.families == nil {
			s.families = map[string]*family{}
		}
		known = &family{MetricFamily: dto.MetricFamily{Name: &metric.Name, Help: &metric.Help, Type: &metric.Type}}
		s.families[metric.Name] = known
	}
	return known
}

// next extends the family by one series. It reuses the one that had this place in the
// previous scrape, if any, so that most scrapes allocate nothing here.
func (f *family) next(metric *Metric) *dto.Metric {
	place := len(f.Metric)
	f.Metric = slices.Grow(f.Metric, 1)[:place+1]
	switch {
	case f.Metric[place] != nil:
	case metric.Type == dto.MetricType_COUNTER:
		f.Metric[place] = &dto.Metric{Counter: &dto.Counter{Value: new(float64)}}
	default:
		f.Metric[place] = &dto.Metric{Gauge: &dto.Gauge{Value: new(float64)}}
	}
	return f.Metric[place]
}

// dropDuplicates keeps the first of each series, since Prometheus may refuse a
// whole scrape for one that comes twice. It looks only at the families whose
// labels have changed since the last scrape.
func (s *Samples) dropDuplicates() (dropped int) {
	for _, f := range s.families {
		if f.distinct >= len(f.Metric) {
			continue
		}
		before := len(f.Metric)
		seen := make(map[string]bool, len(f.Metric))
		var key []byte
		f.Metric = slices.DeleteFunc(f.Metric, func(series *dto.Metric) bool {
			key = key[:0]
			for _, pair := range series.Label {
				key = append(append(key, pair.GetValue()...), model.SeparatorByte)
			}
			again := seen[string(key)]
			seen[string(key)] = true
			return again
		})
		f.distinct = len(f.Metric)
		dropped += before - len(f.Metric)
	}
	return dropped
}

func hasLabels(series *dto.Metric, metric *Metric, labels []string) bool {
	return slices.EqualFunc(series.Label,
		metric.sorted, func(pair *dto.LabelPair, i int) bool { return pair.GetValue() == labels[i] })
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
		storage[i].Name = &metric.Labels[i]
		storage[i].Value = &values[i]
		pairs[position] = &storage[i]
	}
	s.lastNames = metric.Labels
	s.lastValues = values
	s.lastPairs = pairs
	return pairs
}

// Gather implements prometheus.Gatherer.
func (s *Samples) Gather() ([]*dto.MetricFamily, error) {
	maps.DeleteFunc(s.families, func(_ string, f *family) bool { return len(f.Metric) == 0 })
	families := make([]*dto.MetricFamily, 0, len(s.families))
	for _, f := range s.families {
		families = append(families, &f.MetricFamily)
	}
	slices.SortFunc(families, func(a, b *dto.MetricFamily) int { return strings.Compare(a.GetName(), b.GetName()) })
	return families, nil
}

func timestamp(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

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
