package synthetic

import (
	"fmt"
	"math"
	"time"
)

// Span is a time that has a start and an end.
type Span struct{ From, Until time.Time }

// elapsed is the seconds of it that have passed by t.
func (s Span) elapsed(t time.Time) float64 {
	return max(0, min(t.Sub(s.From), s.Until.Sub(s.From)).Seconds())
}

// Job runs on some nodes for a time.
func Job(id string, span Span, names ...string) (faults []Fault) {
	for _, name := range names {
		faults = append(faults, Fault{name, func(n *node) {
			n.add("ib_job_info", func(t time.Time) float64 {
				if t.Before(span.From) || !t.Before(span.Until) {
					return math.NaN()
				}
				return 1
			}, "job_id", id)
			n.change(span.From, "ib_port_packets_transmitted_total", func(old float64, t time.Time) float64 { return old + 4e6*span.elapsed(t) })
		}})
	}
	return faults
}

// WithGPU puts a GPU beside an adapter.
func WithGPU(name, device string, bus int) Fault {
	return Fault{name, func(n *node) {
		n.add("ib_device_gpu_info", constant(1), "device", device, "gpu_pci_address", fmt.Sprintf("00000000:%02X:00.0", bus))
	}}
}

// Counting makes one of a port's counters rise for a time.
func Counting(name, device, metric string, perSecond float64, span Span) Fault {
	return Fault{name, func(n *node) {
		n.change(span.From, metric, func(old float64, t time.Time) float64 { return old + math.Floor(perSecond*span.elapsed(t)) }, "device", device)
	}}
}

// Unused stops a port's traffic for a time.
func Unused(name, device string, span Span) Fault {
	return Fault{name, func(n *node) {
		for i, s := range n.series {
			if metric := s.Name(); string(s.Labels["device"]) == device && (metric == "ib_port_data_transmitted_bytes_total" || metric == "ib_port_data_received_bytes_total") {
				n.series[i].Value = func(t time.Time) float64 {
					return s.Value(t) - s.Value(span.From.Add(time.Duration(span.elapsed(t)*float64(time.Second)))) + s.Value(span.From)
				}
			}
		}
	}}
}
