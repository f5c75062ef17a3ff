package mesh

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// A port greets new peers at this rate, however many are down or lack its rail.
const (
	greetingsPerSecond = 1
	greetingBurst      = 16
)

// partners are the peers that a port starts paths to, and those that it passes over.
type partners struct {
	*env

	mu sync.Mutex
	// chosen are the partners, followed by former partners that are down. The slice is replaced, never modified.
	chosen []string
	// unreached are the peers that would be partners if their exporters answered.
	unreached []string
	// nextReview is when to choose again. A change of the contacts' version from version brings that forward.
	nextReview time.Time
	version    uint64

	// unsuited peers cannot be probed from this port. postponed peers cannot take it as a caller just now.
	unsuited, postponed backoffs
	greetings           *rate.Limiter
}

func newPartners(e *env) *partners {
	return &partners{
		env: e, nextReview: e.now(), unsuited: backoffs{}, postponed: backoffs{},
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
	p.nextReview = p.now()
}

// beginReview reports whether a new choice is due, given the version of the contacts.
func (p *partners) beginReview(version uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	if !due(p.nextReview, now) && version == p.version {
		return false
	}
	p.nextReview = now.Add(p.Interval)
	p.version = version
	stale := now.Add(-p.evidenceLifetime())
	p.unsuited.forget(stale)
	p.postponed.forget(stale)
	return true
}

// install stores the outcome of a review. The next review is due at the time review at the latest.
func (p *partners) install(chosen, unreached []string, review time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A chosen peer may have proved unsuited while the review greeted others.
	p.chosen = slices.DeleteFunc(chosen, func(address string) bool {
		return p.unsuited[address].reasonAt(p.now()) != nil
	})
	p.unreached = unreached
	p.nextReview = sooner(p.nextReview, review)
}

// keepOnly drops the partners that are not wanted, and makes a review due if there were any.
func (p *partners) keepOnly(wanted func(string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drop(func(address string) bool { return !wanted(address) })
}

func (p *partners) drop(unwanted func(string) bool) {
	if slices.ContainsFunc(p.chosen, unwanted) {
		p.chosen = slices.DeleteFunc(slices.Clone(p.chosen), unwanted)
		p.nextReview = p.now()
	}
}

// dropIfUnsuited passes a peer over if the error says that it cannot be the port's partner. A peer that
// only forbids bandwidth probes can still be one.
func (p *partners) dropIfUnsuited(address string, err error) {
	if reason := probe.ReasonOf(err); err == nil || reason.Class() != probe.Unsuited || reason == probe.Disabled {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unsuited.add(address, err, p.now(), p.Interval)
	p.drop(func(other string) bool { return other == address })
}

// markFit notes that a peer has proved fit.
func (p *partners) markFit(address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.unsuited, address)
	delete(p.postponed, address)
}

// unfit returns why and until when a peer is passed over as unsuited. Its err is nil if the peer is not.
func (p *partners) unfit(address string) backoff {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.unsuited[address]
}

// putOff passes over a peer that, just now, cannot take one more caller or cannot be tried.
func (p *partners) putOff(address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.postponed.add(address, nil, p.now(), p.evidenceLifetime())
}

// putOffUntil is when a peer that was put off is asked again. The first mate must accept the port, so it
// is never put off.
func (p *partners) putOffUntil(address string, firstMate bool) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if firstMate {
		return time.Time{}
	}
	return p.postponed[address].until
}
