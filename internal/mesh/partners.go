package mesh

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ib-exporter/ib_exporter/internal/measure"
)

// A port greets new peers at this rate, however many are down or lack its rail.
const greetingsPerSecond, greetingBurst = 1, 16

// partners are the peers that a port starts paths to, and those that it passes over.
type partners struct {
	*env

	mu sync.Mutex
	// chosen are the partners, then former ones that are down. The slice is replaced, never modified.
	chosen []string
	// unreached would be partners but for an outage.
	unreached []string
	// review is when to choose again, unless the contacts get past version before.
	review  time.Time
	version uint64

	// unsuited cannot be probed from this port, later are put off, and mute introduce nobody.
	unsuited, later, mute passList
	greetings             *rate.Limiter
}

func newPartners(e *env) *partners {
	return &partners{
		env: e, review: e.now(), unsuited: passList{}, later: passList{}, mute: passList{},
		greetings: rate.NewLimiter(greetingsPerSecond, greetingBurst),
	}
}

func (p *partners) list() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.chosen
}

func (p *partners) has(address string) bool { return slices.Contains(p.list(), address) }

func (p *partners) missing() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.unreached
}

func (p *partners) mayGreet() bool { return p.greetings.AllowN(p.now(), 1) }

func (p *partners) reviewNow() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.review = p.now()
}

// beginReview reports whether a new choice is due, given the version of the contacts.
func (p *partners) beginReview(version uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	if !due(p.review, now) && version == p.version {
		return false
	}
	p.review, p.version = now.Add(p.Interval), version
	for _, list := range [...]passList{p.unsuited, p.later, p.mute} {
		list.forget(now.Add(-p.evidenceLifetime()))
	}
	return true
}

// install ends a review, and says when the next is due at the latest.
func (p *partners) install(chosen, unreached []string, review time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// One may have proved unsuited while others were greeted.
	p.chosen = slices.DeleteFunc(chosen, func(address string) bool { return p.unsuited[address].holds(p.now()) != nil })
	p.unreached, p.review = unreached, sooner(p.review, review)
}

// keep drops the other partners at once.
func (p *partners) keep(wanted func(string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drop(func(address string) bool { return !wanted(address) })
}

func (p *partners) drop(unwanted func(string) bool) {
	if slices.ContainsFunc(p.chosen, unwanted) {
		p.chosen, p.review = slices.DeleteFunc(slices.Clone(p.chosen), unwanted), p.now()
	}
}

// tried passes a peer over if the error says that it cannot be the port's
// partner. One that only forbids bandwidth probes still can.
func (p *partners) tried(address string, err error) {
	if reason := measure.ReasonOf(err); err == nil || reason.Class() != measure.Unsuited || reason == measure.Disabled {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unsuited.add(address, err, p.now(), p.Interval)
	p.drop(func(other string) bool { return other == address })
}

// suits notes that a peer has proved fit.
func (p *partners) suits(address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.unsuited, address)
	delete(p.later, address)
}

// unfit is why and until when a peer is passed over. Its err is nil if it never was.
func (p *partners) unfit(address string) passing {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.unsuited[address]
}

// putOff passes over a peer that cannot take one more caller, or be tried, just now.
func (p *partners) putOff(address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.later.add(address, nil, p.now(), p.evidenceLifetime())
}

// putOffUntil is when such a peer is asked again. The first mate must take the port, so it is not put off.
func (p *partners) putOffUntil(address string, firstMate bool) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if firstMate {
		return time.Time{}
	}
	return p.later[address].until
}

func (p *partners) introduces(address string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.mute[address].until.After(p.now())
}

func (p *partners) introducesNobody(address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mute[address] = passing{until: p.now().Add(p.Interval)}
}
