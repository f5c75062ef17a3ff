// Package roster orders the peer list the same way on every node, and finds a node's own entry in it.
package roster

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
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

// New orders a list of distinct "host:port" entries.
func New(entries []string) *Roster {
	return &Roster{entries: slices.SortedFunc(slices.Values(entries), Compare), rings: map[string][]int32{}}
}

// Position is where an entry is in the sorted list, or would be.
func (r *Roster) Position(entry string) (index int, found bool) {
	return slices.BinarySearchFunc(r.entries, entry, Compare)
}

// Len is the number of entries.
func (r *Roster) Len() int { return len(r.entries) }

// Contains reports whether the list has the entry.
func (r *Roster) Contains(entry string) bool {
	_, found := r.Position(entry)
	return found
}

// Beside yields the entries on one side of an entry in the sorted list, nearest
// first, with their distances. direction is -1 or 1.
func (r *Roster) Beside(entry string, direction int) iter.Seq2[int, string] {
	index, found := r.Position(entry)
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

// After yields every other entry in the order of a rail's ring, starting after
// the place where entry is, or would be.
func (r *Roster) After(rail, entry string) iter.Seq[string] {
	ring := r.ring(rail)
	start, _ := slices.BinarySearchFunc(ring, RingKey(rail, entry), func(index int32, key uint64) int {
		return cmp.Compare(RingKey(rail, r.entries[index]), key)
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
			keys[i] = RingKey(rail, entry)
			ring[i] = int32(i)
		}
		slices.SortFunc(ring, func(a, b int32) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
		r.rings[rail] = ring
	}
	return ring
}

// RingKey is an entry's place on a rail's ring. Every version must compute the
// same, or ports would lose their callers in a fleet of mixed versions. A weaker
// hash keeps similar names together, and so most paths inside one switch.
func RingKey(rail, entry string) uint64 {
	sum := sha256.Sum256([]byte(rail + "\x00" + entry))
	return binary.BigEndian.Uint64(sum[:])
}

// Compare sorts entries with their numbers in numeric order, and IPv6 addresses by value. Every
// version must sort alike, or they would disagree on who is next to whom.
func Compare(a, b string) int {
	if strings.HasPrefix(a, "[") && strings.HasPrefix(b, "[") {
		first, _ := netip.ParseAddrPort(a) // What does not parse sorts first, as text.
		second, _ := netip.ParseAddrPort(b)
		return cmp.Or(first.Compare(second), strings.Compare(a, b))
	}
	return text.Compare(a, b)
}

// Nearby are the entries up to a distance from one in the sorted list, nearest first.
func (r *Roster) Nearby(entry string, farthest int) (entries []string) {
	var sides [2][]string
	for side, direction := range [...]int{-1, 1} {
		for distance, other := range r.Beside(entry, direction) {
			if distance > farthest {
				break
			}
			sides[side] = append(sides[side], other)
		}
	}
	for i := range farthest {
		for _, side := range sides {
			if i < len(side) {
				entries = append(entries, side[i])
			}
		}
	}
	return entries
}

// Digest is a hash of the entries, or empty if there are none.
func (r *Roster) Digest() string {
	if len(r.entries) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, entry := range r.entries {
		_, _ = io.WriteString(sum, entry+"\n") // Writing to a hash cannot fail.
	}
	return hex.EncodeToString(sum.Sum(nil))
}
