package mesh

import (
	"slices"
	"time"
)

// callers are the peers that have a port as their partner.
type callers []caller

type caller struct {
	instance string
	// at is the time of its last latency probe.
	at   time.Time
	mate bool
}

func (c *callers) note(latest caller, lifetime time.Duration) {
	*c = slices.DeleteFunc(*c, func(old caller) bool {
		return old.instance == latest.instance || latest.at.Sub(old.at) > lifetime
	})
	if len(*c) < 2*MaxPartners {
		*c = append(*c, latest)
	}
}

// count counts those since a time, other than the instance but. far counts those that are not mates.
func (c callers) count(but string, since time.Time) (all, far int) {
	for _, other := range c {
		if other.instance != but && !other.at.Before(since) {
			all++
			if !other.mate {
				far++
			}
		}
	}
	return all, far
}
