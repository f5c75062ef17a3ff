package meshsim

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/measure"
)

// Fault is what is wrong with a port or a switch.
type Fault int

// The faults.
const (
	Sound Fault = iota
	HalfSpeed
	Dead
	// SlowToAnswer is half speed only in the probes that a port answers.
	SlowToAnswer
	// Laggy has full bandwidth and ten times the latency.
	Laggy
)

// Rail holds the faults of one rail's switches.
type Rail struct {
	// Whole touches every path.
	Whole Fault
	// Leaves touch every path of their machines, Uplinks those that leave the
	// leaf, and Spines those that cross them. The keys count from 0.
	Leaves, Uplinks, Spines map[int]Fault
}

// Leaf is the leaf that the machine is on, on every rail.
func (m *Machine) Leaf() int { return m.Index / LeafHosts }

// condition is the sum of the faults on a path.
type condition struct{ half, dead, laggy bool }

func (c *condition) add(fault Fault) {
	c.half, c.dead, c.laggy = c.half || fault == HalfSpeed, c.dead || fault == Dead, c.laggy || fault == Laggy
}

// conditionOf is how the path is for one probe.
func (c *Cluster) conditionOf(from, to *Machine, rail int) (path condition) {
	switches := &c.Fabric[rail]
	path.add(from.Links[rail].Fault)
	path.add(to.Links[rail].Fault)
	path.half = path.half || to.Links[rail].Fault == SlowToAnswer
	path.add(switches.Whole)
	path.add(switches.Leaves[from.Leaf()])
	path.add(switches.Leaves[to.Leaf()])
	if from.Leaf() != to.Leaf() {
		path.add(switches.Uplinks[from.Leaf()])
		path.add(switches.Uplinks[to.Leaf()])
		path.add(switches.Spines[spineOf(from.Index, to.Index)])
	}
	if c.Noisy {
		luck := c.Random.Float64()
		path.dead = path.dead || luck < 0.002
		path.half, path.laggy = path.half || luck > 0.98, path.laggy || luck > 0.98
	}
	return path
}

func spineOf(a, b int) int {
	const golden = 0x9e3779b97f4a7c15 // Fibonacci hashing.
	return int(uint64(min(a, b)<<20|max(a, b)) * golden >> 32 % Spines)
}

// Real adapters reach about 95% of the ceiling, at these latencies.
const (
	healthyShare = 0.95
	writeLatency = 1500 * time.Nanosecond
	readLatency  = 3 * time.Microsecond
	packetBytes  = 4096
	iterations   = 1000
)

// measure gives a result that is up to 3% off either way.
func (c *Cluster) measure(kind measure.Kind, path condition, ceiling float64) (result measure.Result) {
	spread := func() float64 { return 0.97 + 0.06*c.Random.Float64() }
	if kind == measure.Latency {
		factor := spread()
		if path.laggy {
			factor *= 10
		}
		write, read := time.Duration(factor*float64(writeLatency)), time.Duration(factor*float64(readLatency))
		return measure.Result{Write: measure.Sample{Median: write, P99: 2 * write}, Read: measure.Sample{Median: read, P99: 2 * read}, Packets: 6 * iterations}
	}
	speed := ceiling * healthyShare
	if path.half {
		speed /= 2
	}
	result.Write.BytesPerSecond, result.Read.BytesPerSecond = speed*spread(), speed*spread()
	result.Packets = uint64(speed * bandwidthSession.Seconds() / packetBytes)
	return result
}
