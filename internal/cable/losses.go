package cable

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/host"
)

// A link flaps while it was lost FlapLosses times within FlapWindow.
const (
	FlapLosses = 3
	FlapWindow = time.Hour
)

// keptLosses is more than flapping needs, so that earlier losses remain when the last ones are merged.
const keptLosses = 4 * FlapLosses

// Losses are the times of a link's last few losses, oldest first.
type Losses []time.Time

// Record adds count losses at now and drops those that no longer matter. It
// reports whether that changed anything.
func (l *Losses) Record(count int, now time.Time) (changed bool) {
	now = clock.Storable(now)
	before := len(*l)
	*l = slices.DeleteFunc(*l, func(at time.Time) bool { return now.Sub(at) >= FlapWindow })
	changed = count > 0 || len(*l) != before
	for i, at := range *l {
		if at.Sub(now) > time.Minute { // The clock was set back; the window must still end.
			(*l)[i] = now
			changed = true
		}
	}
	for range min(count, FlapLosses) {
		*l = append(*l, now)
	}
	*l = (*l)[max(0, len(*l)-keptLosses):]
	return changed
}

// DropLast forgets the last loss, unless that came before since.
func (l *Losses) DropLast(since time.Time) {
	if last := len(*l) - 1; last >= 0 && !(*l)[last].Before(since) {
		*l = (*l)[:last]
	}
}

// MergeSince keeps only the last of the losses that came after since.
func (l *Losses) MergeSince(since time.Time) {
	if first := slices.IndexFunc(*l, since.Before); first >= 0 {
		*l = slices.Delete(*l, first, len(*l)-1)
	}
}

// Flapping reports whether the link has been lost too often of late.
func (l Losses) Flapping(now time.Time) bool {
	return len(l) >= FlapLosses && now.Sub(l[len(l)-FlapLosses]) < FlapWindow
}

// OneShort reports whether one more loss, or none, would have the link flap. The record must be up to date.
func (l Losses) OneShort() bool { return len(l) >= FlapLosses-1 }

// LossTally counts a link's losses from its state and from up to three counters. One loss may show in
// all of these, at different moments, so the tally is the highest of their counts.
type LossTally struct {
	up       bool
	counters [3]host.Total
	// seen is how many losses each counter, then the state, has shown since the
	// link was last up and quiet.
	seen [4]uint64
}

// Observe returns the number of losses since the last call, at most FlapLosses.
func (t *LossTally) Observe(up bool, counters ...host.Reading[uint64]) int {
	before := t.seen
	for i, counter := range counters {
		if !counter.OK {
			continue
		}
		total := host.Total{Value: counter.Value, OK: true}
		// A count that began anew may include the link's first training, which is no loss.
		if rise := total.RiseSince(t.counters[i]); !rise.Reset {
			t.seen[i] += rise.Count
		}
		t.counters[i] = total
	}
	if t.up && !up {
		t.seen[len(t.seen)-1]++
	}
	losses := slices.Max(t.seen[:]) - slices.Max(before[:])
	if t.up && up && t.seen == before {
		clear(t.seen[:])
	}
	t.up = up
	return int(min(losses, FlapLosses))
}
