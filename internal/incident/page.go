package incident

import (
	"cmp"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// The limits of a page's texts, in bytes. Each text is the value of a label, and stores refuse long ones.
const (
	longestSummary     = 400
	longestDescription = 1000
)

// figuresKept is how long a page may go on quoting the figures of an earlier reading. Each new text is a new series.
const figuresKept = time.Hour

// Page is what an alert says. It leaves out the node's name, which the rules add. Anonymizing drops its texts, since
// they may name what nothing else remembers any more.
type Page struct {
	Summary     string `json:"summary" anonymize:"drop"`
	Description string `json:"description,omitempty" anonymize:"drop"`
	// Neighbor is the far end of the cable, if that is known.
	Neighbor link.Neighbor `json:"neighbor,omitzero"`
}

// PageOf words a problem as a page: what was seen, and then what to do and what the physical layer adds.
func PageOf(found *problem.Problem, neighbor link.Neighbor) Page {
	notes := strings.Join(found.Notes, "; ")
	if notes != "" {
		notes = strings.ToUpper(notes[:1]) + notes[1:] + "."
	}
	return Page{
		Summary:     shorten(cmp.Or(found.Summary, found.Message), longestSummary),
		Description: shorten(text.Join(" ", found.Advice, notes), longestDescription),
		Neighbor:    neighbor,
	}
}

func shorten(words string, limit int) string {
	const ellipsis = "..."
	if len(words) <= limit {
		return words
	}
	return strings.ToValidUTF8(words[:limit-len(ellipsis)], "") + ellipsis
}

// rewrite has an incident's page describe a symptom.
func (u *update) rewrite(incident *Incident, worst *Symptom) {
	kind := worst.Problem.Kind
	unchanged := kind == incident.Symptom && worst.Page == incident.Page
	onlyNewFigures := kind == incident.Symptom && kind.QuotesReadings() && u.Age-incident.Written < figuresKept
	if unchanged || onlyNewFigures {
		return
	}
	incident.Symptom = kind
	incident.Page = worst.Page
	incident.Written = u.Age
	u.Altered = true
}
