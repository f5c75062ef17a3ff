package report

import (
	"slices"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/sample"
)

// totalsQuery asks StatusPath for a Host with its Totals.
const totalsQuery = "totals"

// Totals are the counts by which a sample judges a host's cables.
type Totals struct {
	// Epoch is fixed for one run of the exporter. Times are the seconds since then, which no change of the clock
	// affects.
	Epoch time.Time        `json:"epoch"`
	Ports List[PortTotals] `json:"ports"`
}

// PortTotals is a sample.Totals.
type PortTotals struct {
	Place
	Seconds     float64       `json:"seconds"`
	WaitSeconds float64       `json:"wait_seconds"`
	Functions   int           `json:"functions"`
	Probing     bool          `json:"probing,omitempty"`
	Side        bool          `json:"side,omitempty"`
	Counters    List[Counter] `json:"counters"`
}

var epoch = sync.OnceValue(time.Now)

// WithTotals adds the totals of the status that the report describes.
func (h *Host) WithTotals(status *monitor.Status) *Host {
	h.Totals = &Totals{Epoch: epoch()}
	for i := range status.Verdict.Ports {
		port := &status.Verdict.Ports[i]
		totals := sample.TotalsOf(&status.Verdict, port, &status.Gathered.Gathered)
		if totals == nil {
			continue
		}
		described := PortTotals{
			Place:       Place(port.ID),
			Seconds:     totals.At.Sub(epoch()).Seconds(),
			WaitSeconds: totals.WaitAt.Sub(epoch()).Seconds(),
			Functions:   totals.Functions,
			Probing:     totals.Probing,
			Side:        totals.Side,
		}
		for _, counter := range totals.Counters {
			described.Counters = append(described.Counters, Counter(counter))
		}
		h.Totals.Ports = append(h.Totals.Ports, described)
	}
	return h
}

// forSample leaves out the recent probes and the healthy paths, which would be half of the work of
// parsing a thousand answers.
func (h *Host) forSample() *Host {
	short := *h
	if h.Peers != nil {
		peers := *h.Peers
		peers.Excerpt = true
		short.Peers = &peers
		short.Recent = nil
		short.Paths = slices.DeleteFunc(slices.Clone(h.Paths), func(path Path) bool { return !path.Bad })
	}
	return &short
}

func countersOf(list List[Counter]) []host.Counter {
	counters := make([]host.Counter, len(list))
	for i, counter := range list {
		counters[i] = host.Counter(counter)
	}
	return counters
}

// byPort returns the totals of the ports that could be read.
func (t *Totals) byPort() map[Place]*sample.Totals {
	at := func(seconds float64) time.Time { return t.Epoch.Add(time.Duration(seconds * float64(time.Second))) }
	totals := make(map[Place]*sample.Totals, len(t.Ports))
	for _, port := range t.Ports {
		totals[port.Place] = &sample.Totals{
			Counters:  countersOf(port.Counters),
			At:        at(port.Seconds),
			WaitAt:    at(port.WaitSeconds),
			Functions: port.Functions,
			Probing:   port.Probing,
			Side:      port.Side,
		}
	}
	return totals
}

// sampled pairs the host's cables with those of an earlier answer. Both answers must have totals.
func (h *Host) sampled(earlier *Host, between time.Duration) sample.Host {
	sampled := sample.Host{Seconds: between.Seconds(), Restarted: !h.Totals.Epoch.Equal(earlier.Totals.Epoch)}
	before := earlier.Totals.byPort()
	after := h.Totals.byPort()
	problems := h.problems()
	gpus := map[string][]string{}
	for _, device := range h.Devices {
		gpus[device.Name] = device.GPUs
	}
	for _, port := range h.Ports {
		if !port.isCable() {
			continue
		}
		id := host.PortID(port.Place)
		sampled.Ports = append(sampled.Ports, sample.Port{
			ID:       id,
			Rail:     port.Rail,
			Network:  port.Network,
			Layer:    port.Layer,
			Rate:     port.Rate,
			Active:   port.active(),
			Troubled: problem.LevelAt(problems, id) != "",
			Neighbor: link.Neighbor(port.Neighbor),
			Card:     port.Card,
			GPUs:     gpus[port.Device],
			Before:   before[port.Place],
			After:    after[port.Place],
		})
	}
	return sampled
}
