package collector

import (
	"sync"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

// hardwareNames serves the files of hw_counters/, and remembers the metric of
// each name that it has met: drivers choose them, so no table can list them.
type hardwareNames struct {
	mu     sync.Mutex
	byFile map[string]*hardwareFamily
	byName map[string]*hardwareFamily
}

type hardwareFamily struct {
	metric *Metric
	// files counts the file names that map to this metric.
	files int
}

func (h *hardwareNames) collect(status *monitor.Status, out *Samples) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := range status.Host.Devices {
		device := &status.Host.Devices[i]
		h.collectSet(host.PortID{Device: device.Name}, device.HardwareCounters, out)
		for j := range device.Ports {
			h.collectSet(device.Ports[j].ID, device.Ports[j].HardwareCounters, out)
		}
	}
}

func (h *hardwareNames) collectSet(id host.PortID, counters []host.Counter, out *Samples) {
	families := make([]*hardwareFamily, 0, 64)
	for _, counter := range counters {
		families = append(families, h.family(counter.Name))
	}
	for i, family := range families {
		if family != nil && (family.files == 1 || sortsFirst(i, counters, families)) {
			out.addPort(family.metric, float64(counters[i].Value), id)
		}
	}
}

// sortsFirst settles a collision of names: the first file in sorted order wins.
func sortsFirst(i int, counters []host.Counter, families []*hardwareFamily) bool {
	for j, family := range families {
		if family == families[i] && counters[j].Name < counters[i].Name {
			return false
		}
	}
	return true
}

func (h *hardwareNames) family(file string) *hardwareFamily {
	family, known := h.byFile[file]
	if known {
		return family
	}
	if h.byFile == nil {
		h.byFile = map[string]*hardwareFamily{}
		h.byName = map[string]*hardwareFamily{}
	}
	if metric := hardwareMetric(file); metric != nil {
		if h.byName[metric.Name] == nil {
			h.byName[metric.Name] = &hardwareFamily{metric: metric}
		}
		family = h.byName[metric.Name]
		family.files++
	}
	h.byFile[file] = family
	return family
}
