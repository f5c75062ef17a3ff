package incident

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// DefaultConfirm is the default of --health.confirm.
const DefaultConfirm = 2 * time.Minute

// Waits are an incident's lengths of time.
type Waits struct {
	// Confirm is how long a part must be bad to open an incident, and sound to close one. It may be 0.
	Confirm time.Duration
	// LongestGap is how far apart two observations may be for the time between them to count.
	LongestGap time.Duration
}

// window is the time within which a part's bad spells add up, and for which one that has relapsed must be sound.
func (w Waits) window() time.Duration { return 5 * w.Confirm }

// relapse is how soon after an incident the next one is a relapse.
func (w Waits) relapse() time.Duration { return 30 * w.Confirm }

// longestRepair is how long losses may go on and still be taken for a repair.
func (w Waits) longestRepair() time.Duration { return 15 * w.Confirm / 2 }

// jitter is how much bad time may be lacking. Scrapes come a little early or late, and the one that comes a whole
// wait after the first to see a problem must find its incident open.
func (w Waits) jitter() time.Duration { return w.Confirm / 240 }

// Observation is one judgement of all parts. Its functions may be nil, and then hold for no part.
type Observation struct {
	// Now should carry a monotonic reading, so that setting the clock changes no wait.
	Now time.Time
	Waits
	// Symptoms are all present problems.
	Symptoms []Symptom
	// Booting is true if the host may have booted since the log was stored, as within the boot grace.
	Booting bool
	// Unknown holds for a check that showed no problem only because it could not be made. A part that is gone for
	// good, accepted or ignored is not unknown.
	Unknown func(Check) bool
	// Bounced holds for a part whose link was lost since the last observation, even if it is back already.
	Bounced func(Part) bool
	// OnHold holds for a part that is under planned work. It opens no incident, but one that is open can close.
	OnHold func(Part) bool
	// Losses returns the record of a part's link, or nil.
	Losses func(Part) *cable.Losses
}

func (o *Observation) onHold(part Part) bool { return o.OnHold != nil && o.OnHold(part) }

// Symptom is a problem with what an incident keeps of it.
type Symptom struct {
	Part Part
	// Problem may be held, which is no evidence either way.
	Problem          *problem.Problem
	Page             Page
	Switch, SwitchID string
	// Wanted is the rate that the part should have. It may be unknown.
	Wanted link.Rate
}

func (s *Symptom) track() track { return trackOf(s.Part, s.Problem.Kind, s.Problem.Severity) }

func (s *Symptom) check() Check { return Check{s.Part, s.Problem.Kind} }

// seen is false for a symptom that is no evidence either way.
func (s *Symptom) seen() bool { return s.Problem.Basis != problem.Held && !s.Problem.Passing }

// Outcome is what an observation has changed.
type Outcome struct {
	// Turned are copies of the incidents that have just opened or closed.
	Turned []Incident
	// Altered is true if the log is due to be stored.
	Altered bool
}
