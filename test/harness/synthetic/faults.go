package synthetic

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Fault changes one node's series from some time on.
type Fault struct {
	Node  string
	apply func(*node)
}

// change replaces the values of a metric's series that have all of some labels, given as names and values.
func (n *node) change(from time.Time, name string, value func(old float64, at time.Time) float64, pairs ...string) {
	for i, s := range n.series {
		matches := s.Name() == name
		for pair := range slices.Chunk(pairs, 2) {
			matches = matches && s.Labels[model.LabelName(pair[0])] == model.LabelValue(pair[1])
		}
		if matches {
			n.series[i].Value = func(t time.Time) float64 {
				if t.Before(from) {
					return s.Value(t)
				}
				return value(s.Value(t), t)
			}
		}
	}
}

func times(factor float64) func(float64, time.Time) float64 {
	return func(old float64, _ time.Time) float64 { return old * factor }
}

func to(value float64) func(float64, time.Time) float64 {
	return func(float64, time.Time) float64 { return value }
}

func countingFrom(from time.Time, perSecond float64) func(float64, time.Time) float64 {
	return func(old float64, t time.Time) float64 { return old + math.Floor(perSecond*t.Sub(from).Seconds()) }
}

func onlyFrom(from time.Time, value float64) Value {
	return func(t time.Time) float64 {
		if t.Before(from) {
			return math.NaN()
		}
		return value
	}
}

// raise serves a problem, and after the usual wait its incident.
func (n *node) raise(from time.Time, device, port, problem, severity string) {
	where := []string{"device", device, "port", port, "problem", problem}
	n.series = slices.DeleteFunc(n.series, func(s Series) bool {
		return s.Name() == "ib_problem" && string(s.Labels["device"]) == device && string(s.Labels["problem"]) == problem
	})
	n.add("ib_problem", onlyFrom(from, 1), append(where, "severity", severity)...)
	n.add("ib_problem_since_timestamp_seconds", onlyFrom(from, float64(from.Unix())), where...)

	opened := from.Add(incident.DefaultConfirm)
	labels := slices.Concat(where, []string{"severity", severity})
	n.add("ib_incident", onlyFrom(opened, 1), labels...)
	n.add("ib_incident_info", onlyFrom(opened, 1), slices.Concat(labels, n.switchOf(device, port))...)
	n.add("ib_incident_age_seconds", func(t time.Time) float64 { return onlyFrom(opened, t.Sub(from).Seconds())(t) }, labels...)
	text := []string{"summary", device + " has " + problem, "description", "It is invented.", "cabled_to", n.cabledTo(device, port)}
	n.add("ib_incident_page_info", onlyFrom(opened, 1), slices.Concat(labels, text)...)
}

// cabledTo is a port's far end in a page's words. It is empty for an adapter.
func (n *node) cabledTo(device, port string) string {
	for _, s := range n.series {
		if s.Name() == "ib_neighbor_info" && string(s.Labels["device"]) == device && string(s.Labels["port"]) == port {
			number, _ := strconv.Atoi(string(s.Labels["neighbor_port"]))
			return onFaceplate(string(s.Labels["neighbor"]), number)
		}
	}
	return ""
}

func onFaceplate(name string, port int) string {
	const quantum2 = 0xd2f2
	return link.Neighbor{Name: name, Port: port, Faceplate: link.PanelOf(name, quantum2, 64).Faceplate(port)}.String()
}

// MoreRails gives a node copies of mlx5_0, named mlx5_10 and up.
func MoreRails(name string, count int) Fault {
	return Fault{name, func(n *node) {
		for _, s := range slices.Clone(n.series) {
			for i := 0; i < count && s.Labels["device"] == "mlx5_0"; i++ {
				labels := s.Labels.Clone()
				for _, label := range []model.LabelName{"device", "rail"} {
					labels[label] = model.LabelValue(strings.Replace(string(labels[label]), "mlx5_0", fmt.Sprint("mlx5_", 10+i), 1))
				}
				n.addLabeled(labels, s.Value)
			}
		}
	}}
}

// switchOf gives the labels switch and switch_id, which are empty for an adapter.
func (n *node) switchOf(device, port string) []string {
	var found model.Metric
	for _, s := range n.series {
		if s.Name() == "ib_port_switch_info" && string(s.Labels["device"]) == device && string(s.Labels["port"]) == port {
			found = s.Labels
		}
	}
	return []string{"switch", string(found["switch"]), "switch_id", string(found["switch_id"])}
}

func (n *node) scaleRate(from time.Time, device string, factor float64) {
	for _, name := range []string{"ib_rate", "ib_payload_rate", "ib_probe_bandwidth", "ib_probe_best_bandwidth", "ib_probe_expected_bandwidth"} {
		n.change(from, name+"_bytes_per_second", times(factor), "device", device)
	}
}

// Degraded halves a link's rate, and makes it count symbol errors.
func Degraded(name, device string, from time.Time) Fault {
	return Fault{name, func(n *node) {
		n.scaleRate(from, device, 0.5)
		n.change(from, "ib_link_width_lanes", times(0.5), "device", device)
		n.change(from, "ib_symbol_error_total", countingFrom(from, 2), "device", device)
		n.change(from, "ib_module_receive_power_watts", times(0.15), "device", device, "lane", "2")
		n.raise(from, device, "1", "link_degraded", "critical")
	}}
}

// SlowUnnoticed halves a link's rate without a problem, as if it had never been faster.
func SlowUnnoticed(name, device string, from time.Time) Fault {
	return Fault{name, func(n *node) {
		n.scaleRate(from, device, 0.5)
		n.change(from, "ib_expected_rate_bytes_per_second", times(0.5), "device", device)
	}}
}

// Down takes a link down.
func Down(name, device string, from time.Time) Fault {
	return Fault{name, func(n *node) {
		n.scaleRate(from, device, math.NaN())
		n.change(from, "ib_rate_bytes_per_second", to(0), "device", device)
		n.change(from, "ib_state_id", to(1), "device", device)
		n.change(from, "ib_link_downed_total", to(1), "device", device)
		n.raise(from, device, "1", "link_down", "critical")
	}}
}

// SlowProbes makes a port at full rate measure a third of it.
func SlowProbes(name, device string, from time.Time) Fault {
	return Fault{name, func(n *node) {
		n.change(from, "ib_probe_bandwidth_bytes_per_second", times(0.35), "device", device)
		n.change(from, "ib_probe_best_bandwidth_bytes_per_second", times(0.35), "device", device)
		n.change(from, "ib_probe_path_bad", to(1), "device", device)
		n.raise(from, device, "1", "probe_slow", "warning")
	}}
}

// NarrowBus halves a device's PCIe rate.
func NarrowBus(name, device string, from time.Time) Fault {
	return Fault{name, func(n *node) {
		n.change(from, "ib_pcie_bandwidth_bytes_per_second", times(0.5), "device", device)
		n.change(from, "ib_pcie_link_width_lanes", times(0.5), "device", device)
		n.raise(from, device, "", "pcie_degraded", "warning")
	}}
}

// DegradedTrunk halves the rate of the first leaf's first uplink, which then counts errors and waits.
func DegradedTrunk(from time.Time) Fault {
	return Fault{Sweeper, func(n *node) {
		cable := leafOf(0, 0).guid + ":33"
		n.add("ib_fabric_problem_since_timestamp_seconds", onlyFrom(from, float64(from.Unix())), "cable", cable, "problem", "link_degraded")
		n.add("ib_fabric_problem_ends_info", onlyFrom(from, 1), "cable", cable,
			"part", onFaceplate(leafOf(0, 0).name, 33), "cabled_to", onFaceplate(spine(0).name, 1))
		n.raiseSwept(from, cable, "", "link_degraded", "critical", networkSwitch{})
		for _, s := range slices.Clone(n.series) {
			if s.Name() != "ib_fabric_link_info" || string(s.Labels["cable"]) != cable {
				continue
			}
			labels := []string{"problem", "link_degraded", "severity", "critical"}
			for _, name := range []string{"guid", "port", "name", "neighbor", "neighbor_guid", "neighbor_port", "cable", "link_type"} {
				labels = append(labels, name, string(s.Labels[model.LabelName(name)]))
			}
			n.add("ib_fabric_problem", onlyFrom(from, 1), labels...)
			end := labels[4:8]
			n.change(from, "ib_fabric_rate_bytes_per_second", times(0.5), end...)
			n.change(from, "ib_fabric_payload_rate_bytes_per_second", times(0.5), end...)
			n.change(from, "ib_fabric_module_receive_power_watts", times(0.15), end...)
			n.change(from, "ib_fabric_symbol_error_total", countingFrom(from, 1), end...)
			n.change(from, "ib_fabric_port_transmit_wait_total", countingFrom(from, 4e5), end...)
		}
	}}
}
