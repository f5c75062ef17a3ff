package probe

import (
	"cmp"
	"math/bits"
	"net/netip"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/verbs"
)

// AutomaticGID lets the two ends choose their addresses.
const AutomaticGID = -1

// Addressing puts probes on the same network, partition and queue as the jobs.
type Addressing struct {
	GIDIndex                   int
	ServiceLevel, TrafficClass uint8
	// PKey is 0 for the default partition.
	PKey uint16
}

const (
	fullMember       = 0x8000
	defaultPartition = 0x7fff
	maxGIDs          = 16
	maxReads         = 16
)

// Site is how a port is reached.
type Site struct {
	Ethernet bool   `json:"ethernet,omitempty"`
	RoCEv2   bool   `json:"roce_v2,omitempty"`
	LID      uint16 `json:"lid,omitempty"`
	// Global asks for a global route header even within an InfiniBand subnet.
	Global bool         `json:"global,omitempty"`
	GIDs   []netip.Addr `json:"gids"`
	PKey   uint16       `json:"pkey"`
	MTU    int          `json:"mtu"`
	Reads  int          `json:"reads"`
	// The caller's service level and traffic class apply in both directions.
	ServiceLevel uint8 `json:"service_level,omitempty"`
	TrafficClass uint8 `json:"traffic_class,omitempty"`

	gidIndexes []int
	pkeyIndex  int
}

// tables is what a device says about its ports.
type tables interface {
	Port(number int) (verbs.Port, error)
	PKey(port verbs.Port, index int) (uint16, error)
	GID(port verbs.Port, index int) (verbs.GID, error)
	GIDs(port verbs.Port) ([]verbs.GID, error)
	MaxReads() int
}

// locate reads a port's tables afresh: indexes move when addresses or partitions change.
func locate(device tables, number int, want Addressing) (Site, error) {
	port, err := device.Port(number)
	if err != nil {
		return Site{}, err
	}
	if !port.Active {
		return Site{}, measure.Errorf(measure.NoRail, "the port is not active")
	}
	site := Site{
		Ethernet: port.Ethernet, LID: port.LID, MTU: port.MTU, Reads: min(device.MaxReads(), maxReads),
		Global:       port.RequiresGRH || want.GIDIndex != AutomaticGID,
		ServiceLevel: want.ServiceLevel, TrafficClass: want.TrafficClass,
	}
	if site.pkeyIndex, site.PKey, err = findPartition(device, port, want.PKey); err != nil {
		return Site{}, err
	}
	gids, err := findGIDs(device, port, want.GIDIndex)
	if err != nil {
		return Site{}, err
	}
	for _, gid := range gids {
		site.RoCEv2 = gid.RoCEv2
		site.GIDs, site.gidIndexes = append(site.GIDs, gid.Address), append(site.gidIndexes, gid.Index)
	}
	return site, nil
}

// findPartition prefers full membership. Asked for none in particular, and with
// no full membership of the default partition, it takes the first entry as
// perftest and NCCL do: clouds put the tenant's partition there.
func findPartition(device tables, port verbs.Port, want uint16) (index int, pkey uint16, err error) {
	if port.Ethernet {
		return 0, fullMember | defaultPartition, nil
	}
	partition := cmp.Or(want&^fullMember, defaultPartition)
	for i := range port.PKeys {
		entry, err := device.PKey(port, i)
		switch {
		case err != nil:
			return 0, 0, err
		case entry == partition|fullMember:
			return i, entry, nil
		case pkey == 0 && entry&^fullMember != 0 && (entry == partition || want == 0):
			index, pkey = i, entry
		}
	}
	if pkey == 0 {
		return 0, 0, measure.Errorf(measure.NoPartition, "the port is not in partition %#04x", partition)
	}
	return index, pkey, nil
}

func findGIDs(device tables, port verbs.Port, index int) (gids []verbs.GID, err error) {
	if port.Ethernet {
		gids, err = device.GIDs(port)
	} else if index < port.GIDs {
		gids = make([]verbs.GID, 1)
		gids[0], err = device.GID(port, max(index, 0))
	}
	if err != nil {
		return nil, err
	}
	hasV2 := slices.ContainsFunc(gids, func(gid verbs.GID) bool { return gid.RoCEv2 })
	gids = slices.DeleteFunc(gids, func(gid verbs.GID) bool {
		if index == AutomaticGID {
			return gid.RoCEv2 != hasV2
		}
		return gid.Index != index || gid.Address.IsUnspecified()
	})
	switch {
	case len(gids) > 0:
		return gids[:min(len(gids), maxGIDs)], nil
	case index == AutomaticGID:
		return nil, measure.Errorf(measure.NoAddress, "the port has no GID: give its network interface an address")
	default:
		return nil, measure.Errorf(measure.NoAddress, "the port has no GID at index %d", index)
	}
}

// paths gives each end's way to the other. Both ends work out the same answer.
// SourceGIDIndex is right only for the end whose Site came from locate.
func paths(caller, responder Site) (out, back verbs.Path, err error) {
	if err := compatible(caller, responder); err != nil {
		return out, back, err
	}
	from, to, found := closestGIDs(caller, responder)
	if !found {
		return out, back, measure.Errorf(measure.NoAddress, "no GIDs of one family and scope: %v here, %v there", caller.GIDs, responder.GIDs)
	}
	if caller.GIDs[from] == responder.GIDs[to] {
		return out, back, measure.Errorf(measure.Self, "both ends have the address %s, so the probe would cross no cable", caller.GIDs[from])
	}
	const subnetBits = 64
	global := caller.Ethernet || caller.Global || responder.Global || commonBits(caller.GIDs[from], responder.GIDs[to]) < subnetBits
	way := func(source Site, sourceGID int, target Site, targetGID int) verbs.Path {
		path := verbs.Path{
			MTU: min(caller.MTU, responder.MTU), Reads: min(caller.Reads, responder.Reads), LID: target.LID,
			ServiceLevel: caller.ServiceLevel, TrafficClass: caller.TrafficClass,
		}
		if global {
			path.GID = target.GIDs[targetGID]
		}
		if global && source.gidIndexes != nil {
			path.SourceGIDIndex = source.gidIndexes[sourceGID]
		}
		return path
	}
	return way(caller, from, responder, to), way(responder, to, caller, from), nil
}

func compatible(a, b Site) error {
	switch {
	case !a.valid() || !b.valid():
		return measure.Errorf(measure.Protocol, "the description of the port is out of range")
	case a.Ethernet != b.Ethernet:
		return measure.Errorf(measure.NoRail, "one end is InfiniBand and the other Ethernet")
	case a.RoCEv2 != b.RoCEv2:
		return measure.Errorf(measure.NoAddress, "one end uses RoCE v1 and the other v2: set --probe.gid-index")
	case a.PKey&^fullMember != b.PKey&^fullMember:
		return measure.Errorf(measure.NoPartition, "the ends are in different partitions, %#04x and %#04x", a.PKey, b.PKey)
	case (a.PKey|b.PKey)&fullMember == 0:
		return measure.Errorf(measure.NoPartition, "both ends are limited members of partition %#04x: set --probe.pkey to the jobs' partition", a.PKey)
	}
	return nil
}

func (s Site) valid() bool {
	const firstMulticastLID, maxServiceLevel = 0xc000, 15
	notUnicast := func(gid netip.Addr) bool { return !gid.Is6() || gid.IsMulticast() }
	return slices.Contains([]int{256, 512, 1024, 2048, 4096}, s.MTU) && s.Reads >= 1 &&
		len(s.GIDs) >= 1 && len(s.GIDs) <= maxGIDs && !slices.ContainsFunc(s.GIDs, notUnicast) &&
		s.LID < firstMulticastLID && s.ServiceLevel <= maxServiceLevel
}

// closestGIDs prefers IPv4, then IPv6, then link-local addresses, and among
// equals the pair with the longest common prefix. InfiniBand offers no choice.
func closestGIDs(a, b Site) (from, to int, found bool) {
	if !a.Ethernet {
		return 0, 0, true
	}
	best := -1
	for i, source := range a.GIDs {
		for j, target := range b.GIDs {
			score := rank(source)<<8 + commonBits(source, target)
			if rank(source) == rank(target) && score > best {
				from, to, best = i, j, score
			}
		}
	}
	return from, to, best >= 0
}

func rank(gid netip.Addr) (rank int) {
	if !gid.IsLinkLocalUnicast() {
		rank += 2
	}
	if gid.Is4In6() {
		rank++
	}
	return rank
}

func commonBits(a, b netip.Addr) int {
	x, y := a.As16(), b.As16()
	for i := range x {
		if x[i] != y[i] {
			return 8*i + bits.LeadingZeros8(x[i]^y[i])
		}
	}
	return 8 * len(x)
}
