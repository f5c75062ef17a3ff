package engine

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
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
	// Floating is the GID by which other InfiniBand subnets reach the port, if it has one.
	Floating netip.Addr `json:"floating_gid,omitzero"`
	PKey     uint16     `json:"pkey"`
	MTU      int        `json:"mtu"`
	Reads    int        `json:"reads"`
	// The caller's service level and traffic class apply in both directions.
	ServiceLevel uint8 `json:"service_level,omitempty"`
	TrafficClass uint8 `json:"traffic_class,omitempty"`

	gidIndexes    []int
	floatingIndex int
	pkeyIndex     int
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
		return Site{}, probe.Errorf(probe.NoRail, "the port is not active")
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
		site.GIDs = append(site.GIDs, gid.Address)
		site.gidIndexes = append(site.gidIndexes, gid.Index)
	}
	if !port.Ethernet {
		floating := findFloating(device, port, want.GIDIndex)
		site.Floating = floating.Address
		site.floatingIndex = floating.Index
	}
	return site, nil
}

// findFloating looks where NCCL does, at index 1, unless a later index is chosen.
// An alias or an empty slot has the prefix of index 0.
func findFloating(device tables, port verbs.Port, chosen int) verbs.GID {
	index := max(chosen, 1)
	if index >= port.GIDs {
		return verbs.GID{}
	}
	own, ownErr := device.GID(port, 0)
	gid, err := device.GID(port, index)
	if ownErr != nil || err != nil || floatingLID(gid.Address) == 0 ||
		commonBits(own.Address, gid.Address) >= subnetBits {
		return verbs.GID{}
	}
	return gid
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
			index = i
			pkey = entry
		}
	}
	if pkey == 0 {
		return 0, 0, probe.Errorf(probe.NoPartition, "the port is not in partition %#04x", partition)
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
		return nil, probe.Errorf(probe.NoAddress, "the port has no GID: give its network interface an address")
	default:
		return nil, probe.Errorf(probe.NoAddress, "the port has no GID at index %d", index)
	}
}
