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
)

// Memory is what sweeps remember of the subnets' cables. Its JSON is the state file's.
type Memory struct {
	Cables    []*CableHistory     `json:"cables,omitempty"`
	Problems  incident.Timeline   `json:"problems,omitempty"`
	Accepted  cabling.Acceptances `json:"accepted,omitempty"`
	Incidents incident.Log        `json:"incidents,omitzero"`

	// The caller of Assess sets the next five. ErrorWindow is 0 for the default, and Plan may be nil.
	ErrorWindow time.Duration `json:"-"`
	Plan        *cabling.Plan `json:"-"`
	Held        incident.Held `json:"-"`
	// Exporter is false for a command, which leaves the incidents alone. Confirm is how long a problem must last.
	Exporter bool          `json:"-"`
	Confirm  time.Duration `json:"-"`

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
	// At the last sweep, bounced is true if the link had been lost since the one before, and held if it was on hold.
	bounced, held bool
}

// observe brings the memory up to date with a sweep, and reports whether what is stored changed.
func (m *Memory) observe(sweep *graph.Sweep, now time.Time) (changed bool) {
	// Each third of the window needs a sweep of its own.
	shortestWindow := 4 * period(sweep).Round(time.Second)
	watch := cable.ErrorWatch{Window: max(cmp.Or(m.ErrorWindow, cable.DefaultErrorWindow), shortestWindow)}
	links, elsewhere := m.match(sweep.Subnets)
	before := len(m.Cables)
	awaitingRepair := m.awaitingRepair()
	m.Cables = elsewhere
	for i := range links {
		l := &links[i]
		if l.Ends[1].GUID == 0 {
			continue
		}
		if l.history == nil {
			l.history = &CableHistory{}
		}
		if l.history.observe(l) {
			changed = true
		}
		if m.observeLosses(l, awaitingRepair[l.Cable()], m.waits(sweep), now) {
			changed = true
		}
		if l.history.observeErrors(l, watch, now) {
			changed = true
		}
		m.Cables = append(m.Cables, l.history)
	}
	return changed || len(m.Cables) != before
}

func (c *CableHistory) observe(l *Link) (changed bool) {
	if c.Ends != l.Ends || c.Missing == l.Up() {
		c.Ends = l.Ends
		c.Missing = !l.Up()
		changed = true
	}
	if l.State.IsActive() && link.Slower(c.Best, l.Rate) {
		c.Best = l.Rate
		changed = true
	}
	return changed
}

// observeLosses records how often a link was lost since the last sweep, unless planned work or a repair explains it.
func (m *Memory) observeLosses(l *Link, awaitsRepair bool, waits incident.Waits, now time.Time) (changed bool) {
	c := l.history
	losses := 0
	if l.State != link.NoState {
		losses = c.tally.Observe(l.Up(), host.Find(l.Counters(0), "link_downed"),
			host.Find(l.Counters(1), "link_downed"))
	}
	c.bounced = losses > 0
	wasHeld := c.held
	c.held = m.Held.CoversCable(l.Ends[0].EndID, l.Ends[1].EndID)
	switch {
	case c.held || wasHeld: // The first sweep after a hold also sees losses from before its end.
		changed = len(c.Losses) > 0
		c.Losses = nil
		return changed
	case awaitsRepair:
		return m.Incidents.RecordLosses(cablePart(l), &c.Losses, losses, now, waits)
	default:
		return c.Losses.Record(losses, now)
	}
}
