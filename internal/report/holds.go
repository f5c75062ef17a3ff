package report

import (
	"fmt"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// plannedWork is the title of the section that lists holds.
const plannedWork = "Planned work"

// Hold is a hold that is in force.
type Hold struct {
	// What is left out for the whole host.
	What  string    `json:"what,omitempty"`
	By    string    `json:"by,omitempty"`
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

func describeHolds(status *monitor.Status) (holds List[Hold]) {
	for _, hold := range status.Verdict.Holds {
		// Left differs from Until only after the clock was set back, and is the one that ends the hold then.
		until := status.Time.Add(hold.Left).UTC().Truncate(time.Second)
		holds = append(holds, Hold{hold.What, hold.By, hold.Since.Truncate(time.Second), until})
	}
	return holds
}

// holdSentences give the time to the minute, so that the hosts of one command share a sentence.
func (h *Host) holdSentences() (sentences []string) {
	for _, hold := range h.Holds {
		by := ""
		if hold.By != "" {
			by = ", by " + hold.By
		}
		sentences = append(sentences, fmt.Sprintf("No incident opens on %s until %s: it is on hold%s.",
			incident.Hold{What: hold.What}.Name(), unit.Time(hold.Until.Truncate(time.Minute)), by))
	}
	return sentences
}
