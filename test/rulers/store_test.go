package rulers

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/util/annotations"
)

// stale is the sample by which Prometheus marks the end of a series.
var stale = math.Float64frombits(value.StaleNaN)

// store keeps series in memory.
type store struct {
	byLabels map[string]*promql.Series
	// byName has each metric's series sorted by their labels. That makes a tie in topk fall the same way in every run.
	byName map[string][]*promql.Series
}

func newStore() *store {
	return &store{byLabels: map[string]*promql.Series{}, byName: map[string][]*promql.Series{}}
}

// series finds a series, or begins it.
func (s *store) series(metric labels.Labels) *promql.Series {
	key := string(metric.Bytes(nil))
	if found := s.byLabels[key]; found != nil {
		return found
	}
	added := &promql.Series{Metric: metric}
	s.byLabels[key] = added
	name := metric.Get(model.MetricNameLabel)
	place, _ := slices.BinarySearchFunc(s.byName[name], added, func(a, b *promql.Series) int {
		return labels.Compare(a.Metric, b.Metric)
	})
	s.byName[name] = slices.Insert(s.byName[name], place, added)
	return added
}

// add appends a sample. Like Prometheus, it drops one that is no later than the last.
func add(series *promql.Series, at time.Time, sample float64) {
	if count := len(series.Floats); count == 0 || series.Floats[count-1].T < at.UnixMilli() {
		series.Floats = append(series.Floats, promql.FPoint{T: at.UnixMilli(), F: sample})
	}
}

// Querier makes the store a storage.Queryable.
func (s *store) Querier(_, _ int64) (storage.Querier, error) {
	return &storage.MockQuerier{SelectMockFunction: s.selectSeries}, nil
}

func (s *store) selectSeries(_ bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	found := &seriesSet{}
	for _, series := range s.candidates(matchers) {
		points := series.Floats[firstFrom(series.Floats, hints.Start):firstFrom(series.Floats, hints.End+1)]
		mismatches := func(m *labels.Matcher) bool { return !m.Matches(series.Metric.Get(m.Name)) }
		if len(points) > 0 && !slices.ContainsFunc(matchers, mismatches) {
			found.rest = append(found.rest, promql.NewStorageSeries(promql.Series{Metric: series.Metric, Floats: points}))
		}
	}
	return found
}

// candidates narrows the series by their name, if the matchers give one.
func (s *store) candidates(matchers []*labels.Matcher) (all []*promql.Series) {
	for _, matcher := range matchers {
		if matcher.Name == model.MetricNameLabel && matcher.Type == labels.MatchEqual {
			return s.byName[matcher.Value]
		}
	}
	for _, series := range s.byName {
		all = append(all, series...)
	}
	return all
}

func firstFrom(points []promql.FPoint, milliseconds int64) int {
	index, _ := slices.BinarySearchFunc(points, milliseconds, func(point promql.FPoint, at int64) int {
		return cmp.Compare(point.T, at)
	})
	return index
}

type seriesSet struct {
	current storage.Series
	rest    []storage.Series
}

func (s *seriesSet) Next() bool {
	if len(s.rest) == 0 {
		return false
	}
	s.current = s.rest[0]
	s.rest = s.rest[1:]
	return true
}

func (s *seriesSet) At() storage.Series                { return s.current }
func (s *seriesSet) Err() error                        { return nil }
func (s *seriesSet) Warnings() annotations.Annotations { return nil }

// writer adds what one target or one rule gives, time after time, and marks the series that it no longer gives.
type writer struct {
	store  *store
	live   map[*promql.Series]bool
	unsent []batch
}

type batch struct {
	at, due time.Time
	samples promql.Vector
}

// send takes the samples of one time. They reach the store with the first flush after their delay.
func (w *writer) send(at time.Time, samples promql.Vector, delay time.Duration) {
	w.unsent = append(w.unsent, batch{at, at.Add(delay), samples})
}

func (w *writer) flush(now time.Time) {
	for len(w.unsent) > 0 && !now.Before(w.unsent[0].due) {
		w.write(w.unsent[0].at, w.unsent[0].samples)
		w.unsent = w.unsent[1:]
	}
}

func (w *writer) write(at time.Time, samples promql.Vector) {
	live := make(map[*promql.Series]bool, len(samples))
	for _, sample := range samples {
		series := w.store.series(sample.Metric)
		add(series, at, sample.F)
		live[series] = true
	}
	for series := range w.live {
		if !live[series] {
			add(series, at, stale)
		}
	}
	w.live = live
}
