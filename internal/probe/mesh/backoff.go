package mesh

import (
	"maps"
	"time"
)

// backoffs holds the peers that are passed over, by address.
type backoffs map[string]backoff

// backoff is why a peer is passed over, and until when.
type backoff struct {
	err          error
	since, until time.Time
	pause        time.Duration
}

// add passes a peer over for twice as long as last time, up to longest.
func (p backoffs) add(address string, err error, now time.Time, longest time.Duration) {
	pause := min(max(2*p[address].pause, time.Second), longest)
	p[address] = backoff{err, sooner(p[address].since, now), now.Add(pause), pause}
}

// reasonAt returns why the peer is passed over, or nil if it may be tried.
func (p backoff) reasonAt(now time.Time) error {
	if now.Before(p.until) {
		return p.err
	}
	return nil
}

func (p backoffs) has(address string) bool {
	_, listed := p[address]
	return listed
}

// forget drops the peers that nobody has wanted to try since a time.
func (p backoffs) forget(since time.Time) {
	maps.DeleteFunc(p, func(_ string, entry backoff) bool { return entry.until.Before(since) })
}
