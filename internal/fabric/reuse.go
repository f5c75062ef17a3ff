package fabric

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
)

// longestReuse keeps the memory aging while no sweep succeeds, so that acceptances are renewed and expire.
const longestReuse = time.Hour

// keptVerdict is the last verdict, with all that it rests on beside the memory. Judging a large fabric takes a
// second, so the scrapes between two sweeps share it. A method that changes the memory must drop it.
type keptVerdict struct {
	verdict Verdict
	sweep   graph.Sweep
	plan    *cabling.Plan
	// The verdict holds between these two times of the wall clock.
	from, until time.Time
}

// keep stores a verdict for reuse. Its changes have been reported, so they are left out.
func (m *Memory) keep(verdict Verdict, sweep *graph.Sweep) {
	verdict.Changes = nil
	verdict.Turned = nil
	now := clock.Storable(verdict.Time)
	m.kept = &keptVerdict{verdict: verdict, sweep: *sweep, plan: m.Plan, from: now, until: m.nextChange(now)}
}

// reuse returns the kept verdict, if judging again would give the same.
func (m *Memory) reuse(sweep *graph.Sweep, now time.Time) (Verdict, bool) {
	kept := m.kept
	if kept == nil || sweep.New {
		return Verdict{}, false
	}
	sameSweep := slices.Equal(sweep.Subnets, kept.sweep.Subnets) && sweep.Failure == kept.sweep.Failure
	sameWishes := m.Plan == kept.plan && slices.Equal(sweep.Declared, kept.sweep.Declared)
	inTime := !now.Before(kept.from) && now.Before(kept.until)
	if !sameSweep || !sameWishes || !inTime {
		return Verdict{}, false
	}
	verdict := kept.verdict
	verdict.Time = now
	verdict.held = m.Held
	return verdict, true
}

// nextChange is when the passing of time alone will change the verdict. Every rule that reads the clock belongs here.
func (m *Memory) nextChange(now time.Time) time.Time {
	next := now.Add(longestReuse)
	for _, history := range m.Cables {
		if history == nil || !history.Losses.Flapping(now) {
			continue
		}
		flappingEnds := history.Losses[len(history.Losses)-cable.FlapLosses].Add(cable.FlapWindow)
		if flappingEnds.Before(next) {
			next = flappingEnds
		}
	}
	return next
}
