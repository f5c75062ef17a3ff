package fabric

import (
	"cmp"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Memory is what sweeps remember of the subnets' cables. Its JSON is the state file's.
type Memory struct {
	Cables   []*CableHistory     `json:"cables,omitempty"`
	Problems incident.Timeline   `json:"problems,omitempty"`
	Accepted cabling.Acceptances `json:"accepted,omitempty"`
	// The caller of Assess sets ErrorWindow, which is 0 for the default, and Plan, which may be nil.
	ErrorWindow time.Duration `json:"-"`
	Plan        *cabling.Plan `json:"-"`

	// kept is nil until the memory as it is now has been judged.
	kept *keptVerdict
}

// CableHistory is what is remembered of one cable, from the time that a query first crossed it.
type CableHistory struct {
	Ends   [2]graph.End `json:"ends"`
	Best   link.Rate    `json:"best_rate,omitzero"`
	Losses cable.Losses `json:"losses,omitempty"`
	// Errors has a log for each end, or none.
	Errors []cable.ErrorLog `json:"errors,omitempty"`
	// Missing is true when the last sweep found the cable down, or could not reach it.
	Missing bool `json:"missing,omitempty"`

	tally        cable.LossTally
	errorTallies [2]cable.ErrorTally
}

// observe brings the memory up to date with a sweep, and reports whether what is stored changed.
func (m *Memory) observe(sweep *graph.Sweep, now time.Time) (changed bool) {
	// Each third of the window needs a sweep of its own.
	shortestWindow := 4 * (sweep.Interval + sweep.Duration).Round(time.Second)
	watch := cable.ErrorWatch{Window: max(cmp.Or(m.ErrorWindow, cable.DefaultErrorWindow), shortestWindow)}
	links, elsewhere := m.match(sweep.Subnets)
	before := len(m.Cables)
	repairs := m.Problems.Repairs(now)
	m.Cables = elsewhere
	for i := range links {
		l := &links[i]
		if l.Ends[1].GUID == 0 {
			continue
		}
		if l.history == nil {
			l.history = &CableHistory{}
		}
		_, repairing := repairs.At(problem.Place{Cable: l.Cable()})
		if l.history.observe(l, now, repairing) {
			changed = true
		}
		if l.history.observeErrors(l, watch, now) {
			changed = true
		}
		m.Cables = append(m.Cables, l.history)
	}
	return changed || len(m.Cables) != before
}

func (c *CableHistory) observe(l *Link, now time.Time, repairing bool) (changed bool) {
	if c.Ends != l.Ends || c.Missing == l.Up() {
		c.Ends = l.Ends
		c.Missing = !l.Up()
		changed = true
	}
	if l.State.IsActive() && link.Slower(c.Best, l.Rate) {
		c.Best = l.Rate
		changed = true
	}
	losses := 0
	if l.State != link.NoState {
		losses = c.tally.Observe(l.Up(), host.Find(l.Counters(0), "link_downed"),
			host.Find(l.Counters(1), "link_downed"))
	}
	if repairing {
		losses = 0
	}
	lossesChanged := c.Losses.Record(losses, now)
	return changed || lossesChanged
}
