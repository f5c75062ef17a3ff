package racksim

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// Fault is what is wrong with a port or, for the first three, with a switch.
type Fault int

// The faults.
const (
	Sound Fault = iota
	HalfSpeed
	Dead
	// SendsAtHalf and ReceivesAt70 are slow in one direction, and SlowToAnswer only when it is called.
	SendsAtHalf
	ReceivesAt70
	SlowToAnswer
	// Laggy has full bandwidth and ten times the latency.
	Laggy
	// DropsLargePackets passes latency probes only.
	DropsLargePackets
	// HalfRate has trained at half the width, and fills that.
	HalfRate
	Down
	// Missing has no adapter.
	Missing
	// Overheats slows to half at 100 °C, which it reaches after five minutes of load.
	Overheats
	// Noisy has symbol errors while it carries load.
	Noisy
	// Lossy passes no data in a fifth of its probes.
	Lossy
)

// Link is one port of a machine with its cable.
type Link struct {
	Fault       Fault
	LatencyOnly bool
	Limits      probe.Limits
	Caveats     probe.Caveats
	// LateCounters show a packet a second after it has passed.
	LateCounters bool
	// Losses is its count of link losses.
	Losses uint64

	packets float64
	recent  []carried
	// streams are under way, and loaded is the time that it has spent in a burn-in.
	streams int
	loaded  time.Duration
}

type carried struct {
	at      time.Time
	packets float64
}

func (l *Link) carry(packets float64) {
	l.packets += packets
	if l.LateCounters {
		l.recent = append(l.recent, carried{time.Now(), packets})
	}
}

func (l *Link) celsius() float64 {
	warmed := 1 - math.Exp(-l.loaded.Minutes()/3)
	if l.Fault == Overheats {
		return 48 + 64*warmed
	}
	return 48 + 17*warmed
}

func (l *Link) reading() *probe.PortReading {
	r := &probe.PortReading{
		Counts: map[probe.LoadCount]uint64{
			probe.CountLosses: l.Losses, probe.CountSymbolErrors: 7, probe.CountReceiveErrors: 0,
		}, ErrorLimit: 0.004,
		Adapter: probe.Heat{Celsius: l.celsius(), Limit: 105},
	}
	if l.Fault == Noisy {
		r.Counts[probe.CountSymbolErrors] += uint64(l.loaded.Seconds())
	}
	return r
}

// uplink is one direction of a link between a leaf and a spine.
type uplink struct {
	leaf   Leaf
	number int
	down   bool
}

// path is between a caller and a responder.
type path struct {
	*Cluster
	ends    [2]*Machine
	rail    int
	ceiling float64
}

const (
	healthyShare = 0.95
	writeLatency = 1500 * time.Nanosecond
	packetBytes  = 4096
)

func (p *path) crosses() bool { return p.ends[0].Leaf(p.rail) != p.ends[1].Leaf(p.rail) }

// has reports whether a port or a switch on the path has a fault.
func (p *path) has(fault Fault) (has bool) {
	for _, m := range p.ends {
		leaf := m.Leaf(p.rail)
		has = has || m.Links[p.rail].Fault == fault || p.Leaves[leaf] == fault ||
			p.crosses() && p.LeafUplinks[leaf] == fault
	}
	return has
}

func (p *path) measure(ctx context.Context, call *peer.Call, burstSize int) (result probe.Result, err error) {
	p.mu.Lock()
	dead := p.has(Dead) || call.Kind == probe.Bandwidth && p.has(DropsLargePackets)
	dead = dead || p.has(Lossy) && p.random.Float64() < 0.2
	p.mu.Unlock()
	if dead {
		sleep(ctx, engine.StallTimeout)
		return result, probe.Errorf(probe.Unreachable, "no answer over RDMA for %s", engine.StallTimeout)
	}
	if call.Kind == probe.Latency {
		sleep(ctx, 6*time.Millisecond)
		return p.latency(burstSize), nil
	}
	takes := cmp.Or(call.Duration, 100*time.Millisecond) * 7 / 6
	result.Write.BytesPerSecond = p.stream(ctx, 0, takes, call.Sustained)
	result.Read.BytesPerSecond = p.stream(ctx, 1, takes, call.Sustained)
	// A probe declares an eighth more than its data, for acknowledgements that a real adapter mostly spares.
	result.Packets = uint64((result.Write.BytesPerSecond +
		result.Read.BytesPerSecond) * takes.Seconds() / packetBytes * 9 / 8)
	return result, nil
}

// latency is twenty times as long, and a burst half as fast, behind a stream on either port.
func (p *path) latency(burstSize int) probe.Result {
	p.mu.Lock()
	defer p.mu.Unlock()
	write, burst := time.Duration(float64(writeLatency)*(0.97+0.06*p.random.Float64())), healthyShare*p.ceiling
	if p.has(Laggy) {
		write *= 10
	}
	if p.ends[0].Links[p.rail].streams+p.ends[1].Links[p.rail].streams > 0 {
		write *= 20
		burst /= 2
	}
	result := probe.Result{Write: probe.Sample{Median: write}, Read: probe.Sample{Median: 2 * write}, Packets: 6000}
	if burstSize > 0 {
		result.Burst = probe.BurstResult{Write: burst, Read: burst, Took: 70 * time.Microsecond}
	}
	for _, m := range p.ends {
		m.Links[p.rail].carry(float64(result.Packets))
	}
	return result
}

// stream sends from one end, and returns its bandwidth. Routes between leaves are
// static, as InfiniBand's are, and streams that meet on an uplink share it.
func (p *path) stream(ctx context.Context, sender int, takes time.Duration, sustained bool) (bandwidth float64) {
	from, to := p.ends[sender], p.ends[1-sender]
	var route []uplink
	if number := to.index % p.Uplinks; p.crosses() {
		route = []uplink{{from.Leaf(p.rail), number, false}, {to.Leaf(p.rail), number, true}}
	}
	p.occupy(route, 1, sustained)
	defer p.occupy(route, -1, sustained)
	const steps = 2
	for range steps {
		began := time.Now()
		sleep(ctx, takes/steps)
		p.mu.Lock()
		rate := p.ceiling * healthyShare * p.share(from, to, route)
		for _, m := range p.ends {
			m.Links[p.rail].carry(rate * time.Since(began).Seconds() / packetBytes)
			if m.Inhibit || m.traffic > 0 {
				m.Intruded += time.Since(began) / time.Duration(m.streams)
			}
			if sustained {
				m.Links[p.rail].loaded += time.Since(began)
				p.LastLoad = time.Now()
			}
		}
		p.mu.Unlock()
		bandwidth += rate / steps
	}
	return bandwidth
}

func (p *path) occupy(route []uplink, streams int, sustained bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, hop := range route {
		p.flows[hop] += streams
	}
	if sustained && streams > 0 && p.crosses() {
		p.Crossings++
	}
	for _, m := range p.ends {
		m.Links[p.rail].streams += streams
		m.streams += streams
		if streams > 0 && m.streams > 1 && !sustained {
			m.Collisions++
		}
	}
}

// share is how much of the healthy bandwidth a stream gets now.
func (p *path) share(from, to *Machine, route []uplink) float64 {
	share := 1.0
	if p.has(HalfSpeed) || from.Links[p.rail].Fault == SendsAtHalf ||
		p.ends[1].Links[p.rail].Fault == SlowToAnswer || p.random.Float64() < p.Noise/4 {
		share = 0.45
	} else if to.Links[p.rail].Fault == ReceivesAt70 {
		share = 0.7
	}
	for _, m := range p.ends {
		if l := &m.Links[p.rail]; l.Fault == Overheats && l.celsius() >= 100 {
			share = min(share, 0.5)
		}
		if p.SharedPCIe && m.Links[p.rail^1].streams > 0 {
			share = min(share, 0.55)
		}
		share = min(share, max(0.5, 1-m.traffic*packetBytes/p.ceiling))
	}
	for _, hop := range route {
		share = min(share, 1/float64(p.flows[hop]))
	}
	return share * (0.98 + 0.04*p.random.Float64())
}
