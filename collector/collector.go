package collector

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

// Collector adds one group of series to a scrape, from the status alone.
type Collector struct {
	Name    string
	collect func(*monitor.Status, *Samples)
	// on, unless nil, reports whether the collector's source is on.
	on func(*monitor.Status) bool
	// succeeded, unless nil, reports whether the collector's series are complete.
	succeeded func(*monitor.Status) bool
}

// Host lists the collectors that work from sysfs. All are on by default.
func Host() []Collector {
	fromSysfs := func(name string, collect func(*monitor.Status, *Samples)) Collector {
		return Collector{Name: name, collect: collect, succeeded: devicesAnswered}
	}
	return []Collector{
		fromSysfs("ports", collectPorts),
		fromSysfs("counters", collectCounters),
		fromSysfs("hw_counters", new(hardwareNames).collect),
		fromSysfs("health", collectHealth),
		fromSysfs("pcie", collectPCIe),
		fromSysfs("netdev", collectNetdev),
		fromSysfs("readiness", collectReadiness),
	}
}

// Sources lists the collectors of the background sources. Each serves nothing while its source is off.
func Sources() []Collector {
	return []Collector{neighborCollector, lldpCollector, fabricCollector, phyCollector, probeCollector, jobCollector}
}

// Tables lists every metric with a fixed name.
func Tables() []*Table {
	return []*Table{
		portTable, counterTable, healthTable, incidentTable, pcieTable, netdevTable, readinessTable, switchTable,
		jobTable, probeTable, fabricTable, phyTable, fabricPHYTable, switchHardwareTable, exporterTable,
	}
}

// Scrape replaces the samples with what the collectors make of one status.
// What Gather returned before is no longer valid.
func (s *Samples) Scrape(status *monitor.Status, collectors []Collector) {
	s.reset()
	s.add(collectorDuration, status.ReadDuration.Seconds(), "sysfs")
	s.add(collectorSuccess, oneIf(devicesAnswered(status)), "sysfs")
	for _, collector := range collectors {
		if collector.on != nil && !collector.on(status) {
			continue
		}
		started := time.Now()
		collector.collect(status, s)
		s.add(collectorDuration, time.Since(started).Seconds(), collector.Name)
		s.add(collectorSuccess, oneIf(collector.succeeded == nil || collector.succeeded(status)), collector.Name)
	}
	s.add(duplicateSeries, float64(s.dropDuplicates()))
}

func devicesAnswered(status *monitor.Status) bool {
	for i := range status.Host.Devices {
		if !status.Host.Devices[i].Responsive {
			return false
		}
	}
	return status.Host.Trouble == ""
}
