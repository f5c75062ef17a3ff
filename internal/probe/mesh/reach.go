package mesh

import (
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
)

const (
	// A probe to a stranger keeps a queue pair waiting at both ends, so those are rationed. After the first
	// searchBurst, a port tries one every latency interval. While it has reached nobody and has tried fewer
	// than quickStrangers, it tries one every quickSearch.
	searchBurst    = 16
	quickSearch    = 5 * time.Second
	quickStrangers = 256
	// A port that has reached anyone stops looking for more after so many strangers.
	mostStrangers = 512
)

// reach remembers which peers a port has passed data with, and which it has
// tried in vain. Those are strangers: they may be on another network.
type reach struct {
	*env

	mu        sync.Mutex
	reached   map[string]bool
	strangers map[string]stranger
	// suggested are the members of isolatedGroup, which may be on this port's network.
	suggested              []string
	quick, slow            *rate.Limiter
	exhausted, otherSubnet bool
	usualMisses            int
}

type stranger struct {
	// until is when the peer is worth another try, and pause is how long that is after the last try.
	until time.Time
	pause time.Duration
	// subnet and reach are what the peer last reported.
	subnet string
	reach  blame.Reach
	// reachesOthers is true if the peer has reached another node lately, and since first, the time of its
	// first failure with this port. bothReachOthers is true if this port has too.
	reachesOthers, bothReachOthers bool
	first                          time.Time
}

func newReach(e *env) *reach {
	return &reach{
		env: e, reached: map[string]bool{}, strangers: map[string]stranger{},
		quick: rate.NewLimiter(rate.Every(min(quickSearch, e.LatencyInterval)), searchBurst),
		slow:  rate.NewLimiter(rate.Every(e.LatencyInterval), searchBurst),
	}
}

func (r *reach) has(address string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reached[address]
}

// noteReached records that data got through to a peer. It reports whether the peer was a stranger, or is
// the first to be reached.
func (r *reach) noteReached(address string) (news bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, wasStranger := r.strangers[address]
	news = wasStranger || len(r.reached) == 0
	delete(r.strangers, address)
	r.reached[address] = true
	r.otherSubnet = false
	r.suggested = nil
	return news
}

// noteStranger records a failure with a peer that has never been reached, and reports whether it is the
// first with that peer. The more strangers there are, the less often each is tried.
func (r *reach) noteStranger(address, ownSubnet string, status *peerStatus, lastReached time.Time) (news bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, known := r.strangers[address]
	stretch := 1 + len(r.strangers)/2
	shortest := r.LatencyInterval * time.Duration(stretch)
	longest := r.Interval * time.Duration(stretch)
	pause := min(max(8*last.pause, shortest), longest)
	first := sooner(last.first, r.now())
	lately := later(first, r.now().Add(-r.lifetime(probe.Latency)))
	reachesOthers := known && status.lastGood(loss).After(lately)
	r.strangers[address] = stranger{
		until:           r.now().Add(pause),
		pause:           pause,
		subnet:          status.Subnet,
		reach:           status.Reach,
		reachesOthers:   reachesOthers,
		bothReachOthers: reachesOthers && lastReached.After(lately),
		first:           first,
	}
	if len(r.reached) == 0 {
		var subnets []string
		searches := make([]blame.Reach, 0, len(r.strangers))
		for _, other := range r.strangers {
			searches = append(searches, other.reach)
			if other.reachesOthers {
				subnets = append(subnets, other.subnet)
			}
		}
		r.otherSubnet = blame.OnAnotherSubnet(ownSubnet, subnets)
		r.usualMisses = blame.UsualMisses(searches)
	}
	return !known
}

func (r *reach) stranger(address string) (stranger, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, is := r.strangers[address]
	return s, is
}

func (r *reach) limiter() *rate.Limiter {
	if len(r.reached) == 0 && len(r.strangers) < quickStrangers {
		return r.quick
	}
	return r.slow
}

// mayTry reports whether the ration allows a probe to a peer that may turn out to be a stranger.
func (r *reach) mayTry(address string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, known := r.strangers[address]
	enough := !known && len(r.reached) > 0 && len(r.strangers) >= mostStrangers
	return r.reached[address] || !enough && r.limiter().TokensAt(r.now()) >= 1
}

func (r *reach) payForTry() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limiter().AllowN(r.now(), 1)
}

// reachesNobody reports whether the port has tried several peers and reached none.
func (r *reach) reachesNobody() bool {
	search := r.search()
	return search.Reached == 0 && search.Strangers >= 2
}

func (r *reach) suggest(entries []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.suggested = entries
}

// likelyReachable returns the peers that the port has reached or, while there are none, the suggested ones.
func (r *reach) likelyReachable() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.reached) == 0 {
		return r.suggested
	}
	return slices.Sorted(maps.Keys(r.reached))
}

func (r *reach) setExhausted(exhausted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.exhausted = exhausted
}

func (r *reach) search() blame.Search {
	r.mu.Lock()
	defer r.mu.Unlock()
	return blame.Search{
		Reach:     blame.Reach{Reached: len(r.reached), Strangers: len(r.strangers)},
		Exhausted: r.exhausted, OtherSubnet: r.otherSubnet, UsualMisses: r.usualMisses,
	}
}

// countOnOtherNetworks counts the strangers that seem to be on another network rather than dead. It
// leaves out those long overdue for another try, since the port no longer wants them as partners.
func (r *reach) countOnOtherNetworks() (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.strangers {
		if r.otherSubnet || s.bothReachOthers && r.now().Sub(s.until) < r.Interval/3 {
			count++
		}
	}
	return count
}

// keepOnly drops the peers that have left the list, and the strangers that have long been due for a try
// and were not tried.
func (r *reach) keepOnly(listed func(string) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stale := r.now().Add(-r.evidenceLifetime())
	maps.DeleteFunc(r.strangers, func(address string, s stranger) bool {
		return s.until.Before(stale) || !listed(address)
	})
	maps.DeleteFunc(r.reached, func(address string, _ bool) bool { return !listed(address) })
}
