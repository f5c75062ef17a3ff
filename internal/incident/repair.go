package incident

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

const (
	// RepairMargin is how long a critical problem must have been open for its
	// port to count as under repair, and how long that lasts once it has cleared.
	RepairMargin = 2 * time.Minute
	// LongestUnconfirmedRepair ends a repair that only brief returns of the
	// problem keep going. Without it, a link that is dead for two minutes and
	// then drops once a minute would never count as flapping.
	LongestUnconfirmedRepair = 15 * time.Minute
)

// Repairs holds the places that are under repair, where a loss of the link is no flap. Each has the
// last time at which a critical problem had been open there for RepairMargin without a break.
type Repairs map[problem.Place]time.Time

// Repairs finds the places that are under repair now.
func (t Timeline) Repairs(now time.Time) (found Repairs) {
	for _, record := range t {
		if record == nil {
			continue
		}
		confirmed, repairing := record.underRepair(now)
		if at := record.Key().Place; repairing && confirmed.After(found[at]) {
			if found == nil {
				found = Repairs{}
			}
			found[at] = confirmed
		}
	}
	return found
}

// At reports whether a place is under repair. A port also is when its device is, because work on a
// card takes its links down.
func (r Repairs) At(where problem.Place) (confirmed time.Time, repairing bool) {
	confirmed, repairing = r[where]
	if !repairing && where.Port.Number > 0 {
		confirmed, repairing = r[problem.Place{Port: host.PortID{Device: where.Port.Device}}]
	}
	return confirmed, repairing
}

func (r *Record) underRepair(now time.Time) (confirmed time.Time, repairing bool) {
	if r.Severity != problem.Critical && !r.Lowered || r.Kind == problem.LinkFlapping {
		return time.Time{}, false
	}
	if !r.Open() {
		return r.Confirmed, r.Cleared.Sub(r.Since) >= RepairMargin &&
			clock.Within(RepairMargin, r.Cleared, now) && clock.Within(LongestUnconfirmedRepair, r.Confirmed, now)
	}
	if now.Sub(r.Opened) >= RepairMargin {
		return clock.Storable(now), true
	}
	return r.Confirmed, now.Sub(r.Since) >= RepairMargin && clock.Within(LongestUnconfirmedRepair, r.Confirmed, now)
}

func (r *Record) clear(now time.Time) {
	r.Confirmed, _ = r.underRepair(now)
	r.Cleared = now
	r.Suspended = false
}
