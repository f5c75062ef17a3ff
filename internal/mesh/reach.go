package mesh

import (
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

const (
	// A probe to a stranger keeps a queue pair waiting at both ends. After
	// searchBurst of them a port tries one every quickSearch while it has reached
	// nobody, for quickStrangers at most, and else one a latency interval.
	searchBurst, quickSearch, quickStrangers = 16, 5 * time.Second, 256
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
	// suggested have reached too few themselves.
	suggested              []string
	quick, slow            *rate.Limiter
	exhausted, otherSubnet bool
}

type stranger struct {
	// until is when it is worth another try, pause after the last.
	until time.Time
	pause time.Duration
	// subnet is what it last said of itself.
	subnet string
	// reachesOthers is true if it has done so since its first failure with this port, and bothDo if this port has too.
	reachesOthers, bothDo bool
	first                 time.Time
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

// passed notes that data got through, and reports whether that is news of a stranger, or the first.
func (r *reach) passed(address string) (news bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, wasStranger := r.strangers[address]
	news = wasStranger || len(r.reached) == 0
	delete(r.strangers, address)
	r.reached[address], r.otherSubnet, r.suggested = true, false, nil
	return news
}

// failed notes a peer that has never been reached, and reports whether it is new.
// The more there are, the less often each is tried.
func (r *reach) failed(address, ownSubnet string, seen *sighting, lastReached time.Time) (news bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, known := r.strangers[address]
	longest := r.Interval * time.Duration(1+len(r.strangers)/2)
	pause := min(max(8*last.pause, r.LatencyInterval*time.Duration(1+len(r.strangers)/2)), longest)
	first := sooner(last.first, r.now())
	reachesOthers := known && seen.well(measure.Latency, health.GradeUnreachable).After(later(first, r.now().Add(-r.lifetime(measure.Latency))))
	r.strangers[address] = stranger{r.now().Add(pause), pause, seen.Subnet, reachesOthers, reachesOthers && lastReached.After(first), first}
	if len(r.reached) == 0 {
		var subnets []string
		for _, other := range r.strangers {
			if other.reachesOthers {
				subnets = append(subnets, other.subnet)
			}
		}
		r.otherSubnet = health.OnAnotherSubnet(ownSubnet, subnets)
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

// mayTry reports whether the search can afford it, should this peer prove a stranger.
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

// lost reports whether the port has tried several peers and reached none.
func (r *reach) lost() bool {
	search := r.search()
	return search.Reached == 0 && search.Strangers >= 2
}

func (r *reach) suggest(entries []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.suggested = entries
}

// likely are the peers that it has reached or, while there are none, those that were suggested.
func (r *reach) likely() []string {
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

func (r *reach) search() health.Search {
	r.mu.Lock()
	defer r.mu.Unlock()
	return health.Search{
		Reach: health.Reach{Reached: len(r.reached), Strangers: len(r.strangers)}, Exhausted: r.exhausted, OtherSubnet: r.otherSubnet,
	}
}

// elsewhere counts the strangers that seem to be on another network, and not dead.
// One that is overdue for another try is not wanted as a partner.
func (r *reach) elsewhere() (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.strangers {
		if r.otherSubnet || s.bothDo && r.now().Sub(s.until) < r.Interval/3 {
			count++
		}
	}
	return count
}

// keep drops the peers that have left the list, and strangers that were long due and not wanted.
func (r *reach) keep(listed func(string) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stale := r.now().Add(-r.evidenceLifetime())
	maps.DeleteFunc(r.strangers, func(address string, s stranger) bool { return s.until.Before(stale) || !listed(address) })
	maps.DeleteFunc(r.reached, func(address string, _ bool) bool { return !listed(address) })
}
