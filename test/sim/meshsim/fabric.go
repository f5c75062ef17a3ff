package meshsim

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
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
	// Flickering is half speed 30% of the time, in spells of 10 s.
	Flickering
	// ReceivesAt70 and SendsAtHalf are slow in one direction.
	ReceivesAt70
	SendsAtHalf
	// SlowWhenSustained is half speed in all but bursts, as with an adapter that overheats.
	SlowWhenSustained
	// DropsLargePackets passes latency probes only, as with an MTU that is too small.
	DropsLargePackets
	// Loses20, Loses50 and Loses80 pass no data in that percentage of the probes.
	Loses20
	Loses50
	Loses80
	// HalfAMember is a bond with one member at half speed.
	HalfAMember
	// Blinks passes no data for 15 seconds in every 45.
	Blinks
)

// loss is the share of the probes that pass no data.
func (f Fault) loss() float64 {
	switch f {
	case Loses20:
		return 0.2
	case Blinks:
		return 1.0 / 3
	case Loses50:
		return 0.5
	case Loses80:
		return 0.8
	case Dead, DropsLargePackets:
		return 1
	default:
		return 0
	}
}

// Rail holds the faults of one rail's switches.
type Rail struct {
	// Whole touches every path.
	Whole Fault
	// Leaves touch every path of their machines, Uplinks those that leave the
	// leaf, and Spines those that cross them. The keys count from 0.
	Leaves, Uplinks, Spines map[int]Fault
	// OneUplink is a single slow one, unless it is nil.
	OneUplink *Uplink
	// NoSpines leaves each leaf on its own.
	NoSpines bool
	// Congested is what other people's jobs fill, a third of the time, in spells of 5 minutes.
	Congested Congestion
}

// Uplink is one of a leaf's uplinks, which carries the paths that hash to it.
type Uplink struct {
	Leaf, Of int
	// ByDestination hashes the receiver alone, as InfiniBand's routing does. Otherwise it is the pair.
	ByDestination bool
}

// Congestion says which paths between leaves share a spell.
type Congestion int

// The congestions.
const (
	NoCongestion Congestion = iota
	EachSpine
	AllSpines
	EachLeaf
)

// condition is how a path is for one probe.
type condition struct {
	// write and read are the shares of the healthy bandwidth, and delay is added to the latency.
	write, read    float64
	delay          time.Duration
	dead, tooLarge bool
}

func (c *condition) slow(share float64) { c.write, c.read = min(c.write, share), min(c.read, share) }

func (c *condition) slowEachWay(writes, reads bool, share float64) {
	if writes {
		c.write = min(c.write, share)
	}
	if reads {
		c.read = min(c.read, share)
	}
}

func (c *condition) add(fault Fault) {
	switch fault {
	case HalfSpeed:
		c.slow(0.5)
	case Dead:
		c.dead = true
	case Laggy:
		c.delay = max(c.delay, 9*writeLatency)
	case DropsLargePackets:
		c.tooLarge = true
	default:
	}
}

// addPort takes in one end. In a write the caller sends, and in a read it receives.
func (c *Cluster) addPort(path *condition, m *Machine, rail int, kind probe.Kind, calls bool) {
	sending, receiving := &path.write, &path.read
	if !calls {
		sending, receiving = receiving, sending
	}
	switch fault := m.Links[rail].Fault; {
	case m.Links[rail].Repaired:
	case fault == Loses20, fault == Loses50, fault == Loses80:
		path.dead = path.dead || c.chance(fault.loss())
	case fault == Blinks:
		path.dead = path.dead || c.Elapsed()%(45*time.Second) < 15*time.Second
	case fault == ReceivesAt70:
		*receiving = min(*receiving, 0.7)
	case fault == SendsAtHalf:
		*sending = min(*sending, 0.5)
	case fault == SlowToAnswer && !calls, fault == SlowWhenSustained && kind == probe.Bandwidth,
		fault == Flickering && c.spell(10*time.Second, m.Index, rail, 1) < 0.3:
		path.slow(0.5)
	default:
		path.add(fault)
	}
	if m.Starved {
		path.slow(0.1 + 0.6*c.Random.Float64())
		path.dead = path.dead || c.chance(0.1)
	}
	if luck := c.spell(5*time.Minute, m.Index, 0, 2); c.Noisy && luck < 0.02 { // Its CPUs or its memory are busy.
		path.slow(0.65 + 10*luck)
	}
}

func (c *Cluster) conditionOf(from, to *Machine, rail int, kind probe.Kind) condition {
	switches := &c.Fabric[rail]
	path := condition{write: 1, read: 1, dead: from.Links[rail].Network != to.Links[rail].Network}
	c.addPort(&path, from, rail, kind, true)
	c.addPort(&path, to, rail, kind, false)
	path.add(switches.Whole)
	path.add(switches.Leaves[from.Leaf()])
	path.add(switches.Leaves[to.Leaf()])
	pair := min(from.Index, to.Index)<<20 | max(from.Index, to.Index)
	if from.Leaf() != to.Leaf() {
		c.addCrossing(&path, from, to, rail, pair)
	}
	for _, apply := range c.effects {
		apply(&path, from, to)
	}
	if c.bonded {
		halved := from.Links[rail].Fault == HalfAMember || to.Links[rail].Fault == HalfAMember
		path.slow(c.bondShare(kind, halved))
	}
	if c.Noisy {
		luck := c.Random.Float64()
		if path.dead = path.dead || luck < 0.002; luck > 0.98 || c.spell(3*time.Minute, pair, rail, 3) < 0.003 {
			path.add(HalfSpeed)
			path.add(Laggy)
		}
	}
	return path
}

// bondShare is what a probe gets of a bond of two. Each of its queue pairs lands on either member.
func (c *Cluster) bondShare(kind probe.Kind, firstIsHalved bool) (share float64) {
	queues := 1
	if kind == probe.Bandwidth {
		queues = 4
	}
	var used [2]float64
	for range queues {
		used[c.Random.IntN(2)] = 0.5
	}
	if firstIsHalved {
		used[0] /= 2
	}
	return used[0] + used[1]
}

func (c *Cluster) addCrossing(path *condition, from, to *Machine, rail, pair int) {
	switches, spine := &c.Fabric[rail], int(c.hash(pair, 0, 4)*Spines)
	path.dead = path.dead || switches.NoSpines
	path.add(switches.Uplinks[from.Leaf()])
	path.add(switches.Uplinks[to.Leaf()])
	path.add(switches.Spines[spine])
	if u := switches.OneUplink; u != nil && (from.Leaf() == u.Leaf || to.Leaf() == u.Leaf) {
		switch {
		case !u.ByDestination && c.hash(pair, 0, 5)*float64(u.Of) < 1:
			path.slow(0.5)
		case u.ByDestination && to.Index%u.Of == 0:
			path.write = min(path.write, 0.5)
		case u.ByDestination && from.Index%u.Of == 0:
			path.read = min(path.read, 0.5)
		}
	}
	const spell, share = 5 * time.Minute, 1.0 / 3
	luck := 1.0
	switch switches.Congested {
	case EachSpine:
		luck = c.spell(spell, spine, rail, 6)
	case AllSpines:
		luck = c.spell(spell, 0, rail, 6)
	case EachLeaf: // Either end's uplinks will do.
		luck = 2 * min(c.spell(spell, from.Leaf(), rail, 6), c.spell(spell, to.Leaf(), rail, 6))
	case NoCongestion:
	}
	if luck < share {
		depth := c.Random.Float64()
		path.slow((0.30 + 0.25*depth) / healthyShare)
		path.delay = max(path.delay, time.Duration(15+25*depth)*time.Microsecond)
	}
}

// spell returns a pseudo-random number from 0 to 1 that stays the same for length. Each thing changes at
// its own times.
func (c *Cluster) spell(length time.Duration, thing, rail, purpose int) float64 {
	phase := time.Duration(c.hash(thing, rail, purpose) * float64(length))
	return c.hash(thing, int((c.Elapsed()+phase)/length)<<8|rail, purpose+100)
}

// hash is SplitMix64 over the seed and three numbers, as a number from 0 to 1.
func (c *Cluster) hash(first, second, third int) float64 {
	x := c.Seed
	for _, part := range [...]int{first, second, third} {
		x += uint64(part) + 0x9e3779b97f4a7c15
		x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		x ^= x >> 31
	}
	return float64(x>>11) / (1 << 53)
}
