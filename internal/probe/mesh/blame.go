package mesh

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
)

// circumstances are what a verdict needs beyond the results.
type circumstances struct {
	mates  int
	search blame.Search
	list   listing
	// sharedTrouble is true if the hosts beside this one in the list have the same trouble.
	sharedTrouble bool
}

// judge blames the port if its ledger proves a symptom, of which the attempt is the latest instance.
func (r *results) judge(s symptom, a *attempt) {
	e := &r.evidence[s]
	if !s.isLoss() && !e.convincing {
		hasty, proved := e.ledger.Judge(r.calmGaps(s))
		e.convincing = proved && hasty.Role != ""
	}
	verdict, proved := e.ledger.Judge(r.gaps(s))
	mates := verdict.Mates()
	if !proved || a.around.mates > 0 && mates == nil || s == loss && r.mayBeElsewhere(&verdict, a) {
		return
	}
	if mates == nil && verdict.Role != "" && a.around.sharedTrouble {
		return
	}
	found := &probe.Blame{
		Kind:          s.problem(),
		Port:          a.local.ID,
		Link:          probedLink(&a.local),
		Role:          verdict.Role,
		Intermittent:  verdict.Intermittent,
		Probes:        s.kind(),
		TCP:           r.Transport == probe.TCP,
		Mates:         mates,
		SwitchInDoubt: mates == nil,
	}
	for _, witness := range verdict.Witnesses {
		found.Witnesses = append(found.Witnesses, witness.Name)
	}
	if !s.isLoss() {
		found.Result = a.result
		found.Limits = a.limits
	}
	if found.SwitchInDoubt && r.SwitchHosts > 0 {
		found.Retested = a.around.list.enclosing(verdict.Witnesses, r.SwitchHosts)
		found.SwitchInDoubt = false
		if found.Retested == nil {
			return
		}
	}
	e.ledger.Convict(&verdict)
	e.blame = found
}

// mayBeElsewhere reports whether a port may fail with its witnesses because it is on another network. If it has
// reached nobody, the other exporters on that network are given time to start.
func (r *results) mayBeElsewhere(verdict *blame.Verdict, a *attempt) bool {
	since, _ := r.evidence[loss].ledger.Run()
	starting := a.around.search.Reached == 0 && r.now().Sub(since) < r.Interval/5
	return starting || !a.around.search.RulesOutAnotherNetwork(verdict)
}

// enclosing names a witness on each side of this node in the sorted list, if the two are so close that a whole switch
// cannot fit between them. The switches at the list's ends may be partly filled, so there it takes the next entry.
func (l listing) enclosing(witnesses []*blame.Peer, switchHosts int) (names []string) {
	span := 0
	for _, direction := range [...]int{-1, 1} {
		reach := 0
		for distance, address := range l.Beside(l.place, direction) {
			reach = switchHosts + 1
			if i := slices.IndexFunc(witnesses, func(w *blame.Peer) bool { return w.Address == address }); i >= 0 {
				names = append(names, witnesses[i].Name)
				reach = distance
			}
			if reach <= switchHosts || distance >= switchHosts {
				break
			}
		}
		if reach == 0 { // This node is at the end of the list.
			reach = switchHosts - 1
		}
		span += reach
	}
	if span > switchHosts {
		return nil
	}
	return names
}

// restore stores a blame from before a restart, as if its last bad result had come just now.
func (r *results) restore(saved probe.Blame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := symptomOf(&saved)
	e := &r.evidence[s]
	e.suspicion = suspicion{lastBad: r.now(), blame: &saved, seenByBursts: s == largeLoss}
	e.ledger.Restore(&saved)
	r.restored = true
}

// appendBlames appends the port's blames that have not expired.
func (r *results) appendBlames(blames []probe.Blame, now time.Time) []probe.Blame {
	r.mu.Lock()
	defer r.mu.Unlock()
	for s := range r.evidence {
		if e := &r.evidence[s]; r.isBlamed(e, now) {
			blames = append(blames, *e.blame)
		}
	}
	return blames
}

// isBlamed reports whether the evidence has a blame that has not expired. The caller holds the lock.
func (r *results) isBlamed(e *evidence, now time.Time) bool {
	return e.blame != nil && stillValid(e.lastBad, r.lastJob, now, r.evidenceLifetime())
}
