package rulers

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/life"
)

const (
	// tick is the time between an exporter's judgements. A scrape falls on one of them.
	tick           = 10 * time.Second
	scrapeInterval = 30 * time.Second
	// nodesInCluster is too few for their links to be folded into one page.
	nodesInCluster = 3
)

// target is one host whose life is played and scraped.
type target struct {
	life.Life
	diskless bool
	labels   labels.Labels
	// moments is its life so far.
	moments []moment

	next       func() (life.Moment, bool)
	random     *rand.Rand
	phase      time.Duration
	samples    collector.Samples
	collectors []collector.Collector
	// started is when the exporter last did, and so read its config.
	started time.Time
	scrapes writer
	// failing is how many more scrapes will fail.
	failing int
}

// moment adds to the truth what Prometheus got of it.
type moment struct {
	At time.Duration
	life.Phase
	Events []life.Event
	// running is whether the exporter does, and open has its open incidents.
	running bool
	open    []incident.Labels
	// historyAge is 0 while the exporter is stopped.
	historyAge time.Duration
	// stored is when a scrape of this moment reached the store. It is 0 if none did.
	stored time.Duration
}

// newTarget draws a life from the index. Every cluster has the same instances, and the first has no label.
func newTarget(t *testing.T, index int, store *store) *target {
	random := rand.New(rand.NewPCG(uint64(index), 2))
	n := &target{
		Life:     life.DrawFor(uint64(index), incident.DefaultConfirm, tick),
		diskless: random.IntN(3) == 0,
		random:   random,
		phase:    time.Duration(random.IntN(int(scrapeInterval/tick))) * tick,
		scrapes:  writer{store: store},
	}
	noConfig, err := config.Open("", log.NewNopLogger())
	harness.Must(t, err)
	n.collectors = slices.Concat(collector.Host(), collector.Sources())
	n.collectors = append(n.collectors, collector.Exporter(noConfig, &state.Store{}))
	builder := labels.NewBuilder(labels.FromStrings("job", "ib", "instance", fmt.Sprint("host", index%nodesInCluster)))
	if cluster := index / nodesInCluster; cluster > 0 {
		builder.Set("cluster", fmt.Sprint("c", cluster))
	}
	n.labels = builder.Labels()

	// Prometheus must have known the host for a while, and must have time to resolve its last page.
	n.prolong(0, 10*time.Minute)
	n.prolong(len(n.Phases)-1, 30*time.Minute)
	for i, phase := range n.Phases {
		if phase.Event != life.Boot {
			continue
		}
		if n.diskless {
			n.Phases[i-1].Event = life.LoseState
		}
		if random.IntN(2) == 0 { // What a host has forgotten shows only well after its boot.
			n.prolong(i+1, 20*time.Minute)
		}
	}
	next, stop := iter.Pull(n.Play())
	n.next = next
	t.Cleanup(stop)
	return n
}

// prolong makes one phase last longer.
func (n *target) prolong(phase int, more time.Duration) {
	n.Length += more
	for i := phase + 1; i < len(n.Phases); i++ {
		n.Phases[i].From += more
	}
}

// advance plays one tick. After the end of its life the host is no target, and advance returns false.
func (n *target) advance(t *testing.T, now time.Time) bool {
	defer n.scrapes.flush(now)
	played, alive := n.next()
	if !alive {
		n.scrapes.send(now, nil, 0)
		return false
	}
	m := moment{At: played.At, Phase: played.Phase, Events: played.Events, running: played.Status != nil}
	if played.Restarted {
		n.started = now
	}
	if m.running {
		m.historyAge = played.Status.Verdict.Incidents.Age
		for _, found := range played.Status.Verdict.Incidents.Incidents {
			if found.Open() {
				m.open = append(m.open, found.Labels)
			}
		}
	}
	if m.At%scrapeInterval == n.phase {
		var delay time.Duration
		if n.random.IntN(10) == 0 { // A slow scrape is stored late, with the time at which it began.
			delay = tick
		}
		if n.fails() || !m.running {
			n.scrapes.send(now, promql.Vector{n.up(0)}, delay)
		} else {
			n.scrapes.send(now, append(n.scrape(t, played), n.up(1)), delay)
			m.stored = m.At + delay
		}
	}
	n.moments = append(n.moments, m)
	return true
}

// fails loses single scrapes often, and runs of up to 8 minutes now and then.
func (n *target) fails() bool {
	if n.failing == 0 && n.random.IntN(30) == 0 {
		lengths := []int{1, 1, 1, 1, 2, 3, 6, 16}
		n.failing = lengths[n.random.IntN(len(lengths))]
	}
	failed := n.failing > 0
	n.failing = max(n.failing-1, 0)
	return failed
}

func (n *target) up(value float64) promql.Sample {
	return promql.Sample{Metric: labels.NewBuilder(n.labels).Set(model.MetricNameLabel, "up").Labels(), F: value}
}

func (n *target) scrape(t *testing.T, played life.Moment) (scraped promql.Vector) {
	n.samples.Scrape(played.Status, n.collectors)
	families, err := n.samples.Gather()
	harness.Must(t, err)
	builder := labels.NewBuilder(n.labels)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			builder.Reset(n.labels)
			builder.Set(model.MetricNameLabel, family.GetName())
			for _, pair := range series.GetLabel() {
				builder.Set(pair.GetName(), pair.GetValue())
			}
			value := series.GetGauge().GetValue() + series.GetCounter().GetValue()
			if family.GetName() == "ib_config_last_reload_success_timestamp_seconds" { // It is by the real clock.
				value = float64(n.started.Unix())
			}
			scraped = append(scraped, promql.Sample{Metric: builder.Labels(), F: value})
		}
	}
	return scraped
}
