package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// LongestHold is the most that one hold can last.
const LongestHold = 24 * time.Hour

// Hold is planned work on some parts. It ends when the host's clock reaches Until, or when the exporter has counted
// Left down, whichever comes first. So setting the clock back does not make it longer.
type Hold struct {
	// What is the name that was typed. It is empty for the whole host, which includes the ports that appear later.
	What string `json:"what,omitempty"`
	// Parts are what the name meant then. An adapter stands for its ports too. A swept cable is there by both of its
	// ends, and a switch itself by its GUID with port 0.
	Parts []Part `json:"parts,omitempty"`
	// By says who gave it.
	By    string        `json:"by,omitempty"`
	Since time.Time     `json:"since"`
	Until time.Time     `json:"until"`
	Left  time.Duration `json:"left_ns"`

	// counted is when this process last counted Left down, with its monotonic reading.
	counted time.Time
}

// Name is What in words.
func (h Hold) Name() string { return cmp.Or(h.What, "the whole host") }

// Holds are the holds in force. They may overlap. No method writes to the slice, so a copy stays as it is.
type Holds []Hold

// Advance counts the holds down and drops those that are over. It reports whether they are due to be stored, which
// is once a minute. now should carry a monotonic reading.
func (h *Holds) Advance(now time.Time) (due bool) {
	var inForce Holds
	for _, hold := range *h {
		before := hold.Left
		if !hold.counted.IsZero() {
			hold.Left -= max(now.Sub(hold.counted), 0)
		}
		hold.counted = now
		hold.Left = min(hold.Left, hold.Until.Sub(now), LongestHold)
		if hold.Left > 0 {
			inForce = append(inForce, hold)
		}
		if hold.Left <= 0 || hold.Left/time.Minute != before/time.Minute {
			due = true
		}
	}
	*h = inForce
	return due
}

// Held is the set of parts that some hold covers. The zero value is empty. It is never modified.
type Held struct {
	wholeHost bool
	parts     map[Part]bool
}

// Held returns what the holds cover.
func (h Holds) Held() (held Held) {
	if len(h) == 0 {
		return held
	}
	held.parts = map[Part]bool{}
	for _, hold := range h {
		held.wholeHost = held.wholeHost || hold.What == ""
		for _, part := range hold.Parts {
			held.parts[part] = true
		}
	}
	return held
}

// Covers reports whether a part is under planned work. A hold on a sweeper's whole host does not cover its fabric.
func (h Held) Covers(part Part) bool {
	if part.Cable != (link.EndID{}) || part.Subject != "" {
		return h.parts[Part{Cable: part.Cable}]
	}
	return h.wholeHost || h.parts[part] || h.parts[Part{Adapter: part.Adapter}]
}

// CoversCable holds if either end is covered, so that a hold outlasts the swap of the switch at the other end.
func (h Held) CoversCable(a, b link.EndID) bool {
	return h.parts[Part{Cable: a}] || h.parts[Part{Cable: b}]
}

// Place puts a hold in force, instead of any that has the same name or the same parts.
func (h *Holds) Place(hold Hold) {
	h.remove(func(old Hold) bool { return old.What == hold.What || old.within(hold) && hold.within(old) })
	*h = append(*h, hold)
}

// End ends the holds that have the name of the given one, or cover nothing beyond it. Without a name it ends them
// all. It returns those that it ended.
func (h *Holds) End(named Hold) (ended Holds) {
	return h.remove(func(old Hold) bool { return named.What == "" || old.What == named.What || old.within(named) })
}

func (h *Holds) remove(picks func(Hold) bool) (removed Holds) {
	var kept Holds
	for _, hold := range *h {
		if picks(hold) {
			removed = append(removed, hold)
		} else {
			kept = append(kept, hold)
		}
	}
	*h = kept
	return removed
}

// within reports whether the other hold covers all that this one does.
func (h Hold) within(other Hold) bool {
	held := Holds{other}.Held()
	isBeyond := func(part Part) bool { return !held.Covers(part) }
	return (h.What != "" || held.wholeHost) && !slices.ContainsFunc(h.Parts, isBeyond)
}
