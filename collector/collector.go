package collector

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

// Collector adds one group of series to a scrape, from the status and from
// caches. It never waits for a device or a peer.
type Collector interface {
	Name() string
	Collect(*monitor.Status, *Samples)
}

// statusCollector is a Collector that needs nothing but the status.
type statusCollector struct {
	name    string
	collect func(*monitor.Status, *Samples)
}

func (c statusCollector) Name() string { return c.name }

func (c statusCollector) Collect(status *monitor.Status, out *Samples) { c.collect(status, out) }

// Host lists the collectors that work from sysfs alone. All are on by default.
func Host() []Collector {
	return []Collector{
		statusCollector{"ports", collectPorts},
		statusCollector{"counters", collectCounters},
		statusCollector{"hw_counters", new(hardwareNames).collect},
		statusCollector{"health", collectHealth},
		statusCollector{"pcie", collectPCIe},
		statusCollector{"netdev", collectNetdev},
		statusCollector{"readiness", collectReadiness},
	}
}

// Tables lists every metric with a fixed name.
func Tables() []*Table {
	return []*Table{portTable, counterTable, healthTable, pcieTable, netdevTable, readinessTable, probeTable, fabricTable, exporterTable}
}

// Scrape replaces the samples with what the collectors make of one status.
// What Gather returned before is no longer valid.
func (s *Samples) Scrape(status *monitor.Status, collectors []Collector) {
	s.reset()
	answered := true
	for i := range status.Host.Devices {
		answered = answered && status.Host.Devices[i].Responsive
	}
	s.add(collectorDuration, status.ReadDuration.Seconds(), "sysfs")
	s.add(collectorSuccess, oneIf(answered), "sysfs")
	for _, collector := range collectors {
		started := time.Now()
		collector.Collect(status, s)
		_, needsDevices := collector.(statusCollector)
		s.add(collectorDuration, time.Since(started).Seconds(), collector.Name())
		s.add(collectorSuccess, oneIf(answered || !needsDevices), collector.Name())
	}
}
