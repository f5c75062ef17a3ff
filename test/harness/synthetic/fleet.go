// Package synthetic invents a fleet of any size, and puts its series into a real
// Prometheus. Each node serves what the exporter serves for the fixture gpu-node,
// and the series of its probes.
package synthetic

import (
	"fmt"
	"hash/fnv"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/collector"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// Value gives a series's sample at a time, or NaN for none.
type Value func(time.Time) float64

// Series is one series of one target.
type Series struct {
	Labels model.Metric
	Value  Value
	// every is the time between samples, if that is longer than ScrapeInterval.
	every time.Duration
}

// Name is the metric's.
func (s Series) Name() string { return string(s.Labels[model.MetricNameLabel]) }

// Fleet has nodes with names as long as a site's, each with ten ports of which eight are cabled.
type Fleet struct {
	Nodes int
	// Cluster is a label of its targets, unless it is empty.
	Cluster string
	// Swept adds a node that sweeps the fabric, and probes over TCP.
	Swept bool
	// HostCables has the sweeper name the cables to hosts too.
	HostCables bool
	// Optics adds what --collector.phy reads, on hosts and switches.
	Optics bool
	// Faults change what the nodes serve.
	Faults []Fault

	t     testing.TB
	host  harness.Metrics
	start time.Time
}

// NewFleet is healthy.
func NewFleet(t testing.TB, nodes int) *Fleet {
	t.Helper()
	host := harness.Start(t, "--path.sysfs="+harness.Fixture(t, "gpu-node"), "--web.disable-exporter-metrics").Scrape(t)
	return &Fleet{Nodes: nodes, t: t, host: host, start: time.Now().Add(-24 * time.Hour)}
}

// NodeName is that of the node with an index from 0. A rack has four.
func NodeName(index int) string { return fmt.Sprintf("a%02d-p1-dgx-%02d-c01", 8+index/4, index%4+1) }

// Instance is the address under which a node seems to be scraped.
func Instance(node string) string { return node + ":19315" }

// All yields the series node by node.
func (f *Fleet) All() iter.Seq[Series] {
	return func(yield func(Series) bool) {
		for i := range f.Nodes + 1 {
			var n *node
			switch {
			case i < f.Nodes:
				n = f.gpuNode(i)
			case f.Swept:
				n = f.sweeper()
			default:
				return
			}
			for _, fault := range f.Faults {
				if fault.Node == n.name {
					fault.apply(n)
				}
			}
			for _, s := range n.series {
				if !yield(s) {
					return
				}
			}
		}
	}
}

// node gathers the series of one target.
type node struct {
	fleet  *Fleet
	name   string
	series []Series
}

func (f *Fleet) newNode(name string) *node {
	n := &node{fleet: f, name: name}
	n.addLabeled(model.Metric{model.MetricNameLabel: "up"}, constant(1))
	n.add("ib_node_info", constant(1), "node", name)
	return n
}

func (n *node) addLabeled(labels model.Metric, value Value) {
	labels["job"], labels["instance"] = "ib_exporter", model.LabelValue(Instance(n.name))
	labels["cluster"] = model.LabelValue(n.fleet.Cluster)
	n.series = append(n.series, Series{Labels: labels, Value: value})
}

// add takes labels as names and values. It fails unless the exporter has such a metric.
func (n *node) add(name string, value Value, pairs ...string) {
	labels, names := model.Metric{model.MetricNameLabel: model.LabelValue(name)}, []string{}
	for pair := range slices.Chunk(pairs, 2) {
		labels[model.LabelName(pair[0])], names = model.LabelValue(pair[1]), append(names, pair[0])
	}
	if slices.Sort(names); !slices.Equal(names, servedLabels()[name]) {
		n.fleet.t.Fatalf("the exporter serves %s with the labels %v, not %v", name, servedLabels()[name], names)
	}
	n.addLabeled(labels, value)
}

var servedLabels = sync.OnceValue(func() map[string][]string {
	labels := map[string][]string{}
	for _, table := range collector.Tables() {
		for _, metric := range table.Metrics {
			labels[metric.Name] = slices.Sorted(slices.Values(metric.Labels))
		}
	}
	return labels
})

func (f *Fleet) gpuNode(index int) *node {
	n := f.newNode(NodeName(index))
	for _, sample := range f.host {
		labels, value := sample.Metric.Clone(), constant(float64(sample.Value))
		name, device := string(labels[model.MetricNameLabel]), string(labels["device"])
		switch {
		case name == "ib_node_info":
			continue
		case strings.HasPrefix(name, "ib_settled_"): // They are added below, since the scrape may be too early for them.
			continue
		case name == "ib_history_persistent":
			value = constant(1)
		case name == "ib_history_age_seconds":
			value = f.growing(1)
		case name == "ib_device_info":
			labels["node_guid"] = model.LabelValue(hostGUID(index, device))
		case strings.HasPrefix(name, "ib_port_data_"):
			value = f.traffic(n.name+name+device, f.rate(device))
		}
		n.addLabeled(labels, value)
	}
	for _, of := range []string{"all", "main"} {
		n.add("ib_settled_devices", constant(float64(len(f.cabled()))), "of", of)
	}
	for rail, device := range f.cabled() {
		n.add("ib_settled_rate_bytes_per_second", constant(f.rate(device)), "device", device, "port", "1", "of", "port")
		n.add("ib_neighbor_info", constant(1), "device", device, "port", "1",
			"neighbor", leafOf(index, rail).name, "neighbor_guid", leafOf(index, rail).guid, "neighbor_port", fmt.Sprint(index%hostsPerLeaf+1))
		n.add("ib_port_switch_info", constant(1), "device", device, "port", "1",
			"switch", leafOf(index, rail).name, "switch_id", leafOf(index, rail).guid, "source", "neighbor")
		var peers []string
		for hop := range partners {
			peers = append(peers, NodeName((index+hop+1)%f.Nodes))
		}
		n.addOptics("ib_", "device", device, "port", "1", "member", "")
		n.addProbes("rdma", device, f.rate(device), peers)
		n.add("ib_probe_mates", constant(hostsPerLeaf-1), "device", device, "port", "1",
			"transport", "rdma", "rail", device, "switch_id", leafOf(index, rail).guid)
	}
	n.addProber(len(f.cabled()))
	return n
}

// cabled lists the devices whose port is up.
func (f *Fleet) cabled() (devices []string) {
	for _, sample := range f.host.Raised("ib_rate_bytes_per_second") {
		devices = append(devices, string(sample.Metric["device"]))
	}
	slices.Sort(devices)
	return devices
}

func (f *Fleet) rate(device string) float64 {
	rate, err := f.host.Value("ib_rate_bytes_per_second", "device="+device)
	harness.Must(f.t, err)
	return rate
}

func hostGUID(index int, device string) string {
	return fmt.Sprintf("0x0200%08x%04s", index, strings.TrimPrefix(device, "mlx5_"))
}

func constant(value float64) Value { return func(time.Time) float64 { return value } }

// scatter is a number from 0 to 1 that depends only on its seed.
func scatter(seed string) float64 {
	hash := fnv.New32()
	hash.Write([]byte(seed + "scatter"))
	return float64(hash.Sum32()%1000) / 1000
}

// growing is a counter with a steady rate.
func (f *Fleet) growing(perSecond float64) Value {
	return func(t time.Time) float64 { return math.Floor(perSecond * t.Sub(f.start).Seconds()) }
}

// traffic is a counter whose rate swings around 20 to 40% of a link's, every 25 minutes.
func (f *Fleet) traffic(seed string, rate float64) Value {
	const period = 1500 / (2 * math.Pi)
	mean := rate * (0.2 + 0.2*scatter(seed))
	return func(t time.Time) float64 {
		seconds := t.Sub(f.start).Seconds()
		return math.Floor(mean * (seconds + period/2*math.Sin(seconds/period)))
	}
}
