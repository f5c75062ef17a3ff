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

// readGIDIndex looks again at once when the entry that it found has changed.
func (r *tableReader) readGIDIndex(port *directory, now time.Time) host.Reading[uint32] {
	if now.Sub(r.read) < slowInterval && (!r.gidIndex.OK || gidAt(port, r.gidIndex.Value) == r.gid) {
		return r.gidIndex
	}
	r.read = now
	r.gidIndex = host.Reading[uint32]{}
	r.gid = netip.Addr{}
	for i, unused := uint32(0), 0; i < maxGIDs && unused < unusedGIDsToStop && !r.gid.Is4In6(); i++ {
		gid := gidAt(port, i)
		unused++
		if !gid.IsValid() || gid.IsUnspecified() {
			continue
		}
		unused = 0
		better := gid.Is4In6() || !r.gidIndex.OK && !gid.IsLinkLocalUnicast()
		if better && port.once(port.path+"/gid_attrs/types/"+strconv.Itoa(int(i))) == "RoCE v2" {
			r.gidIndex = host.Read(i)
			r.gid = gid
		}
	}
	return r.gidIndex
}

// gidAt is the zero Addr when the entry cannot be read.
func gidAt(port *directory, index uint32) netip.Addr {
	gid, _ := netip.ParseAddr(port.once(port.path + "/gids/" + strconv.Itoa(int(index))))
	return gid
}
