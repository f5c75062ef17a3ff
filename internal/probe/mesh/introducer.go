package mesh

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// maxGroups bounds what a node keeps for others. It is asked about two groups
// for each switch of its own, on average.
const maxGroups = 256

// introducer tells the ports of a group, such as those of one switch, of each
// other. A group's name hashes to a place on its rail's ring, and its ports ask
// the first nodes after that place.
type introducer struct {
	*env

	mu sync.Mutex
	// groups hold when each entry last asked.
	groups map[group]map[string]time.Time
}

type group struct{ rail, name string }

func newIntroducer(e *env) *introducer {
	return &introducer{env: e, groups: map[group]map[string]time.Time{}}
}

// introduce adds an entry to a group, unless the entry is empty, and returns the group's members.
func (i *introducer) introduce(g group, entry string) []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.forget()
	members := i.groups[g]
	if members == nil && len(i.groups) < maxGroups {
		members = map[string]time.Time{}
		i.groups[g] = members
	}
	_, known := members[entry]
	hasRoom := members != nil && len(members) < peer.MaxIntroduced
	if entry != "" && (known || hasRoom) {
		members[entry] = i.now()
	}
	return slices.Sorted(maps.Keys(members))
}

// forget drops the members that have stopped asking, and groups that are left empty. The caller holds the lock.
func (i *introducer) forget() {
	stale := i.now().Add(-i.evidenceLifetime())
	maps.DeleteFunc(i.groups, func(_ group, members map[string]time.Time) bool {
		maps.DeleteFunc(members, func(_ string, asked time.Time) bool { return asked.Before(stale) })
		return len(members) == 0
	})
}
