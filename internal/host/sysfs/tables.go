package sysfs

import (
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// A table's entries are handed out from its start, so a run of unused ones ends
// the search. Each P_Key costs a firmware command; GIDs come from the kernel's cache.
const (
	unusedPKeysToStop = 8
	maxPKeys          = 128
	unusedGIDsToStop  = 16
	maxGIDs           = 256
)

// tableReader reads a port's P_Key and GID tables, once in a slowInterval.
type tableReader struct {
	read       time.Time
	partitions []host.PKey
	gidIndex   host.Reading[uint32]
	gid        netip.Addr
	routable   host.Reading[bool]
	// wasRoutable is true once the port has had a routable GID.
	wasRoutable bool
}

func (r *tableReader) readPartitions(port *directory, now time.Time) []host.PKey {
	if now.Sub(r.read) < slowInterval {
		return r.partitions
	}
	r.read = now
	r.partitions = nil
	for i, unused := 0, 0; i < maxPKeys && unused < unusedPKeysToStop; i++ {
		value, err := strconv.ParseUint(port.once(port.path+"/pkeys/"+strconv.Itoa(i)), 0, 16)
		if err != nil && port.exists(port.path+"/pkeys/"+strconv.Itoa(i)) {
			r.partitions = nil // Part of the table would differ from its siblings' whole ones.
			return nil
		}
		if key := host.PKey(value); key.Partition() != 0 {
			r.partitions = append(r.partitions, key)
			unused = 0
		} else {
			unused++
		}
	}
	slices.Sort(r.partitions)
	r.partitions = slices.Compact(r.partitions)
	return r.partitions
}

// readGIDs looks again at once when the entry that it found has changed, and while the port's address is lost: that
// usually returns within seconds of the link.
func (r *tableReader) readGIDs(port *directory, now time.Time) (index host.Reading[uint32], routable host.Reading[bool]) {
	lost := r.wasRoutable && r.routable == host.Read(false)
	if now.Sub(r.read) < slowInterval && !lost && (!r.gidIndex.OK || gidAt(port, r.gidIndex.Value) == r.gid) {
		return r.gidIndex, r.routable
	}
	r.read = now
	r.gidIndex = host.Reading[uint32]{}
	r.gid = netip.Addr{}
	r.routable = host.Reading[bool]{}
	found := func() bool { return r.gid.Is4In6() && r.routable.Value }
	for i, unused := uint32(0), 0; i < maxGIDs && unused < unusedGIDsToStop && !found(); i++ {
		gid := gidAt(port, i)
		unused++
		if !gid.IsValid() || gid.IsUnspecified() {
			continue
		}
		unused = 0
		r.routable = host.Read(r.routable.Value || !gid.IsLinkLocalUnicast())
		better := gid.Is4In6() && !r.gid.Is4In6() || !r.gidIndex.OK && !gid.IsLinkLocalUnicast()
		if better && port.once(port.path+"/gid_attrs/types/"+strconv.Itoa(int(i))) == "RoCE v2" {
			r.gidIndex = host.Read(i)
			r.gid = gid
		}
	}
	r.wasRoutable = r.wasRoutable || r.routable.Value
	return r.gidIndex, r.routable
}

// gidAt is the zero Addr when the entry cannot be read.
func gidAt(port *directory, index uint32) netip.Addr {
	gid, _ := netip.ParseAddr(port.once(port.path + "/gids/" + strconv.Itoa(int(index))))
	return gid
}
