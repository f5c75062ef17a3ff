package engine

import (
	"encoding/binary"
	"math/bits"
	"net/netip"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
)

// paths returns the addressing from the caller to the responder, and back. Both ends work out the same
// answer. SourceGIDIndex is right only for the end whose Site came from locate.
func paths(caller, responder Site) (out, back verbs.Path, err error) {
	if err := compatible(caller, responder); err != nil {
		return out, back, err
	}
	from, to, err := chooseAddresses(caller, responder)
	if err != nil {
		return out, back, err
	}
	if from.gid == to.gid {
		return out, back, probe.Errorf(probe.Self,
			"both ends have the address %s, so the probe would cross no cable", from.gid)
	}
	global := caller.Ethernet || caller.Global || responder.Global || !sameSubnet(caller, responder)
	way := func(source, target address) verbs.Path {
		path := verbs.Path{
			MTU: min(caller.MTU, responder.MTU), Reads: min(caller.Reads, responder.Reads), LID: target.lid,
			ServiceLevel: caller.ServiceLevel, TrafficClass: caller.TrafficClass,
		}
		if global {
			path.GID = target.gid
			path.SourceGIDIndex = source.gidIndex
		}
		return path
	}
	return way(from, to), way(to, from), nil
}

// address is how one end of a path is reached.
type address struct {
	gid      netip.Addr
	gidIndex int
	lid      uint16
}

func (s Site) address(i int) address {
	end := address{gid: s.GIDs[i], lid: s.LID}
	if s.gidIndexes != nil {
		end.gidIndex = s.gidIndexes[i]
	}
	return end
}

func (s Site) floatingAddress() address {
	return address{gid: s.Floating, gidIndex: s.floatingIndex, lid: floatingLID(s.Floating)}
}

func chooseAddresses(a, b Site) (from, to address, err error) {
	switch {
	case a.Ethernet:
		return closestGIDs(a, b)
	case sameSubnet(a, b):
		return a.address(0), b.address(0), nil
	case a.Floating.IsValid() && b.Floating.IsValid():
		return a.floatingAddress(), b.floatingAddress(), nil
	default: // The peer's own LID is some other port's here.
		return from, to, probe.Errorf(probe.NoAddress,
			"%s and %s are in different subnets, and one has no floating LID",
			a.GIDs[0], b.GIDs[0])
	}
}

const subnetBits = 64

// floatingLID is the third 16 bits of a GID's prefix, as NCCL reads it. The last 16 number the subnet.
func floatingLID(gid netip.Addr) uint16 {
	raw := gid.As16()
	return binary.BigEndian.Uint16(raw[4:])
}

func sameSubnet(a, b Site) bool {
	if a.Floating.IsValid() && b.Floating.IsValid() {
		x := a.Floating.As16()
		y := b.Floating.As16()
		return [2]byte(x[6:]) == [2]byte(y[6:])
	}
	return commonBits(a.GIDs[0], b.GIDs[0]) >= subnetBits
}

func compatible(a, b Site) error {
	switch {
	case !a.valid() || !b.valid():
		return probe.Errorf(probe.Protocol, "the description of the port is out of range")
	case a.Ethernet != b.Ethernet:
		return probe.Errorf(probe.NoRail, "one end is InfiniBand and the other Ethernet")
	case a.RoCEv2 != b.RoCEv2:
		return probe.Errorf(probe.NoAddress, "one end uses RoCE v1 and the other v2: set --probe.gid-index")
	case a.PKey&^fullMember != b.PKey&^fullMember:
		return probe.Errorf(probe.NoPartition, "the ends are in different partitions, %#04x and %#04x", a.PKey, b.PKey)
	case (a.PKey|b.PKey)&fullMember == 0:
		return probe.Errorf(probe.NoPartition,
			"both ends are limited members of partition %#04x: set --probe.pkey to the jobs' partition", a.PKey)
	}
	return nil
}

func (s Site) valid() bool {
	const firstMulticastLID, maxServiceLevel = 0xc000, 15
	notUnicast := func(gid netip.Addr) bool { return !gid.Is6() || gid.IsMulticast() }
	return slices.Contains([]int{256, 512, 1024, 2048, 4096}, s.MTU) && s.Reads >= 1 &&
		len(s.GIDs) >= 1 && len(s.GIDs) <= maxGIDs && !slices.ContainsFunc(s.GIDs, notUnicast) &&
		s.LID < firstMulticastLID && floatingLID(s.Floating) < firstMulticastLID &&
		(!s.Floating.IsValid() || !notUnicast(s.Floating)) &&
		s.ServiceLevel <= maxServiceLevel
}

// closestGIDs prefers IPv4, then IPv6, then link-local addresses, and among equals the pair with the
// longest common prefix. Every interface has an IPv6 link-local address, but a job uses it only if the
// interface has no other. A probe does the same, or it would pass where jobs fail.
func closestGIDs(a, b Site) (from, to address, err error) {
	best := -1
	for i, source := range a.GIDs {
		for j, target := range b.GIDs {
			score := rank(source)<<8 + commonBits(source, target)
			if rank(source) == rank(target) && score > best {
				from = a.address(i)
				to = b.address(j)
				best = score
			}
		}
	}
	configured := func(gid netip.Addr) bool { return rank(gid) > 0 }
	if best < 0 || !configured(from.gid) && slices.ContainsFunc(slices.Concat(a.GIDs, b.GIDs), configured) {
		return from, to, probe.Errorf(probe.NoAddress,
			"no GIDs of one family and scope that jobs would use: %v here, %v there", a.GIDs, b.GIDs)
	}
	return from, to, nil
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
	x := a.As16()
	y := b.As16()
	for i := range x {
		if x[i] != y[i] {
			return 8*i + bits.LeadingZeros8(x[i]^y[i])
		}
	}
	return 8 * len(x)
}
