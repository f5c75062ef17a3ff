package listing

import (
	"cmp"
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// addCabling also gives the cables that are there their problems.
func (l *Listing) addCabling(verdict cabling.Verdict, cables []listedCable) {
	byLabel := make(map[string]*listedCable, len(cables))
	for i := range cables {
		byLabel[cables[i].Cable] = &cables[i]
	}
	for _, found := range verdict.Problems {
		p := cablingProblem(found)
		if c := byLabel[p.Cable]; c != nil && p.Subject == "" {
			c.Problems = append(c.Problems, p)
		}
		l.Problems = append(l.Problems, p)
	}
	for _, found := range verdict.Accepted {
		found.Advice = ""
		l.Accepted = append(l.Accepted, cablingProblem(found))
	}
	l.Cabling = verdict.Notes
}

func cablingProblem(found cabling.Problem) listedProblem {
	p := problemOf(found.Problem, found.CableLabel())
	p.Reason = found.Reason
	if p.Subject != "" {
		p.node = found.Cable.GUID
	}
	return p
}

func (p listedProblem) label() string {
	return text.Join(" on ", string(p.Kind), cmp.Or(p.Cable, p.Subject))
}

func (l *Listing) cablingSection() render.Section {
	section := render.Section{Title: "Cabling", Items: render.Notes(l.Cabling...)}
	for _, p := range l.Accepted {
		section.Items = append(section.Items, render.Item{Text: fmt.Sprintf("Accepted as deliberate: %s.", p.Message)})
	}
	return section
}
