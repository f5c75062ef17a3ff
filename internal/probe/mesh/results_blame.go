package mesh

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
)

// These are the methods of results that a diagnosis uses. They return copies, which need no lock.

// requireGoodResult keeps the port under diagnosis until a probe that it starts is good.
func (r *results) requireGoodResult(kind probe.Kind) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.of(kind).needsGoodResult = true
}

func (r *results) hasBadResults(kind probe.Kind) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.of(kind).started.histories != nil || r.of(kind).answered.histories != nil
}

// roleToDiagnose drops expired results, and returns the role in which the port still needs a good
// result, or "" for none. The started role comes first. dead is true if the bad results passed no data.
func (r *results) roleToDiagnose(kind probe.Kind) (role probe.Role, dead bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.of(kind)
	stale := r.now().Add(-r.evidenceLifetime())
	e.started.expire(stale)
	e.answered.expire(stale)
	if kind == probe.Burst && e.started.histories == nil {
		e.needsGoodResult = false
	}
	switch {
	case e.needsGoodResult:
		return probe.Started, e.started.dead() || e.started.histories == nil && e.answered.dead()
	case e.answered.histories != nil:
		return probe.Answered, e.answered.dead()
	default:
		return "", false
	}
}

// history returns the bad results with a peer, or nil if there are none.
func (r *results) history(kind probe.Kind, role probe.Role, instance string) *blame.PeerHistory {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h := r.of(kind).inRole(role).history(instance); h != nil {
		return new(h.PeerHistory)
	}
	return nil
}

// hasHistory reports whether there is a bad result with the peer at an address.
func (r *results) hasHistory(kind probe.Kind, role probe.Role, address string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.of(kind).inRole(role).histories, func(h *peerHistory) bool {
		return h.address == address
	})
}

func (r *results) lastBad(kind probe.Kind, role probe.Role) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.of(kind).inRole(role).lastBad
}

// fillEvidence copies the port's current bad results into the evidence.
func (r *results) fillEvidence(fault *blame.Evidence) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.copyHistories(fault)
}

func (r *results) copyHistories(fault *blame.Evidence) {
	bad := r.of(fault.Probes).inRole(fault.Role)
	fault.Since = bad.firstBad
	fault.SpellStart = bad.spellStart
	fault.Histories = make([]*blame.PeerHistory, len(bad.histories))
	for i, h := range bad.histories {
		fault.Histories[i] = new(h.PeerHistory)
	}
}

// conclude has package blame judge the evidence, and stores or drops the blame accordingly.
// newlySuspected is true the first time that the port has bad results with more than one peer.
func (r *results) conclude(fault *blame.Evidence) (conclusion blame.Conclusion, newlySuspected bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.copyHistories(fault)
	bad := r.of(fault.Probes).inRole(fault.Role)
	conclusion = fault.Conclude()
	switch conclusion {
	case blame.PortAtFault:
		bad.blame = new(fault.Blame())
	case blame.SharedFault:
		bad.blame = nil
	}
	newlySuspected = !bad.suspected && len(bad.histories) > 1
	bad.suspected = bad.suspected || newlySuspected
	return conclusion, newlySuspected
}

// unconfirmedCallers counts the regular callers whose probes have not yet been bad twice in a row.
func (r *results) unconfirmedCallers(kind probe.Kind) (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.of(kind)
	for _, c := range e.callers {
		h := e.answered.history(c.instance)
		if c.judged && r.now().Sub(c.at) <= r.callerLifetime(kind) && (h == nil || !h.Streak.Bad()) {
			count++
		}
	}
	return count
}

// bestFirst sorts partners by their bad results in a row, fewest first, since one good result ends a diagnosis.
func (r *results) bestFirst(kind probe.Kind, partners []string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	streak := func(address string) int {
		if p := r.path(address); p != nil {
			return int(p.of(kind).streak)
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(partners), func(a, b string) int { return streak(a) - streak(b) })
}

// takeIntermittent returns the blame for a fault that comes and goes, if the tally has found one since the last call.
func (r *results) takeIntermittent(kind probe.Kind) (blame probe.Blame, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.of(kind); e.intermittent.suspected {
		e.intermittent.suspected = false
		return e.tally.Intermittent(kind)
	}
	return blame, false
}

// storeBlame stores a blame as if its last bad result had come just now.
func (r *results) storeBlame(blame probe.Blame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.of(blame.Probes)
	bad := e.inRole(blame.Role)
	if blame.Intermittent.Slow > 0 {
		bad = &e.intermittent
	}
	bad.blame = &blame
	bad.lastBad = r.now()
}

// restore stores a blame from before a restart.
func (r *results) restore(blame probe.Blame) {
	r.storeBlame(blame)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.restored = true
}

// appendBlames appends the port's blames that have not expired.
func (r *results) appendBlames(blames []probe.Blame, now time.Time) []probe.Blame {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.evidence {
		for _, bad := range r.evidence[i].allBadResults() {
			if r.isBlamed(bad, now) {
				blames = append(blames, *bad.blame)
			}
		}
	}
	return blames
}

// isBlamed reports whether the results have a blame that has not expired. The caller holds the lock.
func (r *results) isBlamed(bad *badResults, now time.Time) bool {
	return bad.blame != nil && stillValid(bad.lastBad, r.lastJob, now, r.evidenceLifetime())
}
