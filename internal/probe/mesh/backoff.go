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
func (b backoffs) add(address string, err error, now time.Time, longest time.Duration) {
	pause := min(max(2*b[address].pause, time.Second), longest)
	b[address] = backoff{err: err, since: sooner(b[address].since, now), until: now.Add(pause), pause: pause}
}

// reasonAt returns why the peer is passed over, or nil if it may be tried.
func (b backoff) reasonAt(now time.Time) error {
	if now.Before(b.until) {
		return b.err
	}
	return nil
}

func (b backoffs) has(address string) bool {
	_, listed := b[address]
	return listed
}

// forget drops the peers that nobody has wanted to try since a time.
func (b backoffs) forget(since time.Time) {
	maps.DeleteFunc(b, func(_ string, entry backoff) bool { return entry.until.Before(since) })
}
