package drain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// trial is for how long after its return a node waits for a person if the same port fails under traffic again.
const trial = 24 * time.Hour

// Policy is what the operator has chosen.
type Policy struct {
	Limit Limit
	// ResumeAfter is how long every check must have found no fault. A node also stays out while an incident is open.
	ResumeAfter time.Duration
	NeverResume bool
}

// Standing is what the scheduler says of one node.
type Standing struct {
	// Claim is nil unless the node is out of service by our doing.
	Claim *Claim
	// HandsOff says why nothing may be changed, such as another's drain. It is empty if the node is ours to change.
	HandsOff string
}

// decision is what should become of a node, but for the limit.
type decision struct {
	// claim is nil for a node that should be in service.
	claim *Claim
	// awaits says what keeps a node out that has no incident.
	awaits string
}

// decide is the policy. It updates the note's account of calm.
func (p Policy) decide(h *Health, old *Claim, note *Note) decision {
	claim := renew(h, old, note.Returns)
	if claim == nil {
		return decision{}
	}
	fault := h.Doubt
	wait := p.ResumeAfter
	// A history that has seen the drain begin judges the repair by its incidents, and knows more than a claim can say.
	if !note.began(claim) {
		fault = cmp.Or(fault, shortfall(h, claim), unproven(h, claim))
		wait = max(wait, h.Confirm)
	}
	if fault != "" {
		note.CalmSince = 0
	} else if note.CalmSince == 0 {
		note.CalmSince = h.Running
	}
	switch {
	case h.Incident != "":
		return decision{claim: claim}
	case fault != "":
		return decision{claim, fault}
	case claim.ByHand:
		return decision{claim, "its fault shows only under traffic, so a person must resume it"}
	case p.NeverResume:
		return decision{claim, "--resume-after is never"}
	case h.Running-note.CalmSince < wait:
		return decision{claim, fmt.Sprintf("it must be sound for %s", wait)}
	}
	return decision{}
}

// renew brings a claim up to date with the open incidents and with what a person has accepted. It returns nil if there
// is neither a claim nor an incident.
func renew(h *Health, old *Claim, returns []node.Return) *Claim {
	if old == nil && h.Incident == "" {
		return nil
	}
	claim := *cmp.Or(old, &Claim{Since: clock.Storable(h.Now).Truncate(time.Second), Uncounted: true})
	claim.Words = cmp.Or(h.Incident, claim.Words)
	// Since was rounded down, so an acceptance in that very second may have come before the drain.
	drained := claim.Since.Add(time.Second)
	isAccepted := func(want Want) bool { return h.accepted(want.Slot, drained) }
	claim.Wants = slices.DeleteFunc(slices.Clone(claim.Wants), isAccepted)
	claim.ByHand = claim.ByHand && slices.ContainsFunc(claim.Wants, func(want Want) bool { return want.Traffic })
	for _, want := range h.Wants {
		claim.add(want)
		isOnTrial := func(r node.Return) bool { return r.Port == want.ID && clock.Within(trial, r.Time, h.Now) }
		if want.Traffic && slices.ContainsFunc(returns, isOnTrial) {
			claim.ByHand = true
		}
	}
	return &claim
}

// shortfall describes the first port that is not as good as it was, or is empty.
func shortfall(h *Health, claim *Claim) string {
	for _, want := range claim.Wants {
		port := h.port(want.Slot)
		switch {
		case want.Slot == Slot{}:
		case port == nil:
			return fmt.Sprintf("%s is missing; to accept that, run `ib_exporter forget --missing`", want.ID.Short())
		case port.Declared:
		case !port.Active:
			return fmt.Sprintf("%s is not active; to accept that, run `ib_exporter forget %[1]s`", port.ID.Short())
		case port.Gbps < want.Gbps:
			return fmt.Sprintf("%s runs at %g Gb/s, and ran at %g; to accept that, run `ib_exporter forget %[1]s`",
				port.ID.Short(), port.Gbps, want.Gbps)
		}
	}
	return ""
}

// unproven describes the first fault that a forgetful exporter has not had the time or the evidence to see again.
func unproven(h *Health, claim *Claim) string {
	for _, want := range claim.Wants {
		for _, open := range h.Unproven {
			switch {
			case !open.is(want.Slot) || !slices.Contains(want.Retests, open.Kind):
			case open.Slot == Slot{}:
				return fmt.Sprintf("its IP path had %s, and %s; to end the wait, run `ib_exporter forget --missing`",
					open.Kind, open.Lacks)
			default:
				return fmt.Sprintf("%s had %s, and %s; to end the wait, run `ib_exporter forget %[1]s`",
					open.ID.Short(), open.Kind, open.Lacks)
			}
		}
	}
	return ""
}

// noteReturn puts the ports on trial whose faults an idle node could not show.
func (n *Note) noteReturn(claim *Claim, now time.Time) {
	isOver := func(r node.Return) bool { return !clock.Within(trial, r.Time, now) }
	n.Returns = slices.DeleteFunc(slices.Clone(n.Returns), isOver)
	for _, want := range claim.Wants {
		if want.Traffic {
			n.Returns = append(n.Returns, node.Return{Port: want.ID, Time: clock.Storable(now)})
		}
	}
}
