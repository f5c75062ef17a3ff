package listing

import (
	"cmp"
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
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
	p.Missing = found.Missing
	if p.Subject != "" {
		p.node = found.Cable.GUID
	}
	return p
}

func (l *Listing) cablingSection() render.Section {
	section := render.Section{Title: "Cabling", Items: render.Notes(l.Cabling...)}
	for _, p := range l.Accepted {
		section.Items = append(section.Items, render.Item{Text: fmt.Sprintf("Accepted as deliberate: %s.", p.Message)})
	}
	return section
}

// missingSection has a row for each missing cable, and is empty if there is none.
func (l *Listing) missingSection() render.Section {
	t := render.NewTable("FROM", "PORT", "TO", "PORT").AlignRight("PORT")
	total := 0
	for _, p := range l.Problems {
		for _, cable := range p.Missing {
			near, far := cable.Ends[0], cable.Ends[1]
			t.AddAt(problem.Level(p.Severity), near.Brief(), portCell(near), cmp.Or(far.Brief(), unknownCell), portCell(far))
			total++
		}
	}
	if total == 0 {
		return render.Section{}
	}
	return render.Section{Title: fmt.Sprintf("Missing cables (%d)", total), Tables: []*render.Table{t}}
}

const unknownCell = "unknown"

func portCell(e graph.End) string {
	if e.Port == 0 && e.Faceplate.Cage == 0 {
		return unknownCell
	}
	return e.PortName()
}
