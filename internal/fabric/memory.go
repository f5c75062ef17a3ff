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
	// ErrorWindow and Plan are as in Evidence.
	ErrorWindow time.Duration `json:"-"`
	Plan        *cabling.Plan `json:"-"`

	cabling *cabling.Findings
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
	watch := cable.ErrorWatch{
		Window: max(cmp.Or(m.ErrorWindow, cable.DefaultErrorWindow),
			4*(sweep.Interval+sweep.Duration).Round(time.Second)),
	}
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
		changed = l.history.observe(l, now, repairing) || changed
		changed = l.history.observeErrors(l, watch, now) || changed
		m.Cables = append(m.Cables, l.history)
	}
	return changed || len(m.Cables) != before
}

func (c *CableHistory) observe(l *Link, now time.Time, repairing bool) (changed bool) {
	if c.Ends != l.Ends || c.Missing == l.Up() {
		c.Ends, c.Missing, changed = l.Ends, !l.Up(), true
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
	return c.Losses.Record(losses, now) || changed
}
