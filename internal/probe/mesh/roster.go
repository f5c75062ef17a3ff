package mesh

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Roster is one version of the peer list, in the two orders that the mesh uses. In the sorted order,
// nearby peers are likely to share a switch. On the ring of each rail, consecutive peers are not. A
// Roster never changes, and nodes may share one.
type Roster struct {
	entries []string

	mu sync.Mutex
	// rings hold indexes of entries.
	rings map[string][]int32
}

// NewRoster orders a list of distinct "host:port" entries.
func NewRoster(entries []string) *Roster {
	return &Roster{entries: slices.SortedFunc(slices.Values(entries), compareEntries), rings: map[string][]int32{}}
}

// position is where an entry is in the sorted list, or would be.
func (r *Roster) position(entry string) (index int, found bool) {
	return slices.BinarySearchFunc(r.entries, entry, compareEntries)
}

func (r *Roster) contains(entry string) bool {
	_, found := r.position(entry)
	return found
}

// beside yields the entries on one side of an entry in the sorted list, nearest
// first, with their distances. direction is -1 or 1.
func (r *Roster) beside(entry string, direction int) iter.Seq2[int, string] {
	index, found := r.position(entry)
	if !found && direction > 0 {
		index--
	}
	return func(yield func(int, string) bool) {
		for distance := 1; ; distance++ {
			i := index + distance*direction
			if i < 0 || i >= len(r.entries) || !yield(distance, r.entries[i]) {
				return
			}
		}
	}
}

// after yields every other entry in the order of a rail's ring, starting after
// the place where entry is, or would be.
func (r *Roster) after(rail, entry string) iter.Seq[string] {
	ring := r.ring(rail)
	start, _ := slices.BinarySearchFunc(ring, ringKey(rail, entry), func(index int32, key uint64) int {
		return cmp.Compare(ringKey(rail, r.entries[index]), key)
	})
	return func(yield func(string) bool) {
		for step := range ring {
			if other := r.entries[ring[(start+step)%len(ring)]]; other != entry && !yield(other) {
				return
			}
		}
	}
}

func (r *Roster) ring(rail string) []int32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	ring, known := r.rings[rail]
	if !known {
		keys := make([]uint64, len(r.entries))
		ring = make([]int32, len(r.entries))
		for i, entry := range r.entries {
			keys[i] = ringKey(rail, entry)
			ring[i] = int32(i)
		}
		slices.SortFunc(ring, func(a, b int32) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
		r.rings[rail] = ring
	}
	return ring
}

// ringKey is an entry's place on a rail's ring. Every version must compute the
// same, or ports would lose their callers in a fleet of mixed versions. A weaker
// hash keeps similar names together, and so most paths inside one switch.
func ringKey(rail, entry string) uint64 {
	sum := sha256.Sum256([]byte(rail + "\x00" + entry))
	return binary.BigEndian.Uint64(sum[:])
}

// compareEntries sorts as people count, and IPv6 addresses by value. Every
// version must sort alike, or they would disagree on who is next to whom.
func compareEntries(a, b string) int {
	if strings.HasPrefix(a, "[") && strings.HasPrefix(b, "[") {
		first, _ := netip.ParseAddrPort(a) // What does not parse sorts first, as text.
		second, _ := netip.ParseAddrPort(b)
		return cmp.Or(first.Compare(second), strings.Compare(a, b))
	}
	return text.Compare(a, b)
}

// nearby are the entries up to a distance from one in the sorted list.
func (r *Roster) nearby(entry string, farthest int) (entries []string) {
	for _, direction := range [...]int{-1, 1} {
		for distance, other := range r.beside(entry, direction) {
			if distance > farthest {
				break
			}
			entries = append(entries, other)
		}
	}
	return entries
}
