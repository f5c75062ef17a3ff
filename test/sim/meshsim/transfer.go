package meshsim

import (
	"context"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// Real adapters reach about 95% of the ceiling, at these latencies.
const (
	healthyShare = 0.95
	writeLatency = 1500 * time.Nanosecond
	readLatency  = 3 * time.Microsecond
	packetBytes  = 4096
	iterations   = 1000
	// bandwidthSession is two operations of 100 ms, each with a quarter more to warm up.
	bandwidthSession = 250 * time.Millisecond
	// latencySession is 1,000 round trips of each operation. It is accounted for
	// but by default takes no virtual time.
	latencySession = iterations * (2*writeLatency + readLatency)
	// burstTransfers is how many a burst makes, both ways together.
	burstTransfers = 8
)

// transfer moves the probe's data, or fails to.
func (m *Machine) transfer(ctx context.Context, to *Machine, call *peer.Call, agreed *peer.Measurement) (result probe.Result, err error) {
	c, ends, rail := m.cluster, [...]*Machine{m, to}, RailOf(call.Port.ID)
	if m.Links[rail].Partition != to.Links[rail].Partition {
		return result, probe.Errorf(probe.NoPartition, "the ports share no partition")
	}
	path := c.conditionOf(m, to, rail, call.Kind)
	agreed.Starved = m.Starved || to.Starved
	ceiling := probe.PathCeiling(agreed.Ceiling, probe.PathCeiling(m.hiddenCeiling, to.hiddenCeiling))
	switch {
	case call.Kind == probe.Bandwidth:
		path.dead = path.dead || path.tooLarge
		restarting := m.starts > 1 && c.Elapsed()-m.startedAt < time.Minute
		m.stream(ctx, ends, rail, path.dead, !call.From.Extra && !restarting)
	case path.dead:
		c.sleep(ctx, engine.StallTimeout)
	case c.LatencyTakes > 0:
		c.sleep(ctx, c.LatencyTakes)
	}
	if call.Kind == probe.Bandwidth || path != (condition{write: 1, read: 1}) {
		m.changed = true
		to.changed = true
	}
	if path.dead {
		return result, probe.Errorf(probe.Unreachable, "nothing arrived")
	}
	for _, end := range ends {
		if end.communicating() {
			path.slow(0.2 + 0.35*c.Random.Float64())
			path.add(Laggy)
			end.carry(rail, uint64(agreed.Ceiling*latencySession.Seconds()/packetBytes))
		}
	}
	if call.Kind == probe.Bandwidth {
		result = c.measureBandwidth(path, ceiling)
	} else {
		result = c.measureLatency(path)
		result.Packets += uint64(burstTransfers * agreed.BurstSize / packetBytes)
	}
	if agreed.BurstSize > 0 {
		path.slow(min(m.queueShare(), to.queueShare()))
		result.Burst = c.measureBurst(path, ceiling, agreed.BurstSize, m.Leaf() != to.Leaf())
	}
	for _, end := range ends {
		end.carryProbe(rail, result.Packets)
		if !path.tooLarge { // A burst that stalls moves no data.
			end.Links[rail].InBursts += result.Burst.Took
		}
		if call.Kind == probe.Latency {
			end.Links[rail].Pinged += latencySession
		}
	}
	return result, nil
}

func (m *Machine) queueShare() float64 {
	if m.cluster.mixedQueues {
		return 0.3 + 0.7*m.cluster.hash(m.Index, 0, 8)
	}
	return m.cluster.QueueShare * (0.95 + 0.1*m.cluster.hash(m.Index, 0, 8))
}

// spread puts a result up to 3% off either way.
func (c *Cluster) spread() float64 { return 0.97 + 0.06*c.Random.Float64() }

func (c *Cluster) measureLatency(path condition) probe.Result {
	factor := c.spread()
	write, read := time.Duration(factor*float64(writeLatency+path.delay)), time.Duration(factor*float64(readLatency+2*path.delay))
	return probe.Result{Write: probe.Sample{Median: write, P99: 2 * write}, Read: probe.Sample{Median: read, P99: 2 * read}, Packets: 6 * iterations}
}

func (c *Cluster) measureBandwidth(path condition, ceiling float64) (result probe.Result) {
	speed := ceiling * healthyShare
	result.Write.BytesPerSecond, result.Read.BytesPerSecond = speed*path.write*c.spread(), speed*path.read*c.spread()
	result.Packets = uint64(speed * (path.write + path.read) / 2 * bandwidthSession.Seconds() / packetBytes)
	return result
}

// measureBurst is up to 15% under and 5% over, since it is timed over microseconds.
// Between leaves it may also meet the traffic of jobs that neither end can see.
func (c *Cluster) measureBurst(path condition, ceiling float64, size int, crossesSpine bool) probe.BurstResult {
	if path.tooLarge {
		return probe.BurstResult{Took: engine.StallTimeout}
	}
	if crossesSpine && c.chance(c.crossTraffic) {
		path.slow(0.5)
	}
	rate := func(share float64) float64 {
		return ceiling * healthyShare * share * (0.85 + 0.2*c.Random.Float64())
	}
	burst := probe.BurstResult{Write: rate(path.write), Read: rate(path.read)}
	seconds := float64(size) * (1/burst.Write + 1/burst.Read) * burstTransfers / 2
	burst.Took = time.Duration(seconds*float64(time.Second)) + burstTransfers*(readLatency+2*path.delay)
	return burst
}

// stream takes the time of a bandwidth probe. One that stalls holds both hosts
// for longer, with their ports silent.
func (m *Machine) stream(ctx context.Context, ends [2]*Machine, rail int, stalls, scheduled bool) {
	for _, end := range ends {
		if end.Links[rail].Streamed += bandwidthSession; scheduled {
			end.Links[rail].Scheduled += bandwidthSession
		}
		if end.InJob() {
			end.Intrusions++
		}
		if end.streaming++; end.streaming > 1 {
			end.Collisions++
		}
	}
	if stalls {
		m.cluster.sleep(ctx, engine.StallTimeout)
	} else {
		m.cluster.sleep(ctx, bandwidthSession)
	}
	for _, end := range ends {
		end.streaming--
	}
}
