package listing

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Document implements render.Report. The problems follow the list, which would scroll them away.
func (l *Listing) Document() *render.Document {
	d := &render.Document{
		Level:    l.Status,
		Headline: text.Counted(l.linkCount, "link") + ", " + text.Counted(len(l.Problems), "problem"),
		Long:     true,
	}
	problems := render.Section{Title: "Problems"}
	for _, p := range l.Problems {
		problems.Items = append(problems.Items, render.Item{
			Level: problem.Level(p.Severity), Label: p.label(),
			Text: p.Message, Since: render.FirstSeen(p.Since, l.time), Advice: p.Advice,
		})
	}
	d.Add(l.list(), l.hardwareSection(), problems, l.missingSection())
	d.Add(render.Section{Title: "Could not tell", Items: render.Notes(l.Doubts...)})
	d.Add(l.cablingSection(), render.Section{Title: "Subnets", Items: render.Notes(l.subnets()...)})
	return d
}

func (l *Listing) list() render.Section {
	switch {
	case l.Hosts != nil:
		return render.Section{Title: "Hosts", Tables: []*render.Table{nodeTable(l.Hosts)}}
	case l.Switches != nil:
		return render.Section{Title: "Switches", Tables: []*render.Table{nodeTable(l.Switches)}}
	default:
		return render.Section{Title: "Links", Tables: []*render.Table{linkTable(l.Links)}}
	}
}

// subnets are a sentence each.
func (l *Listing) subnets() (notes []string) {
	for _, s := range l.Subnets {
		var managers []string
		for _, m := range s.Managers {
			managers = append(managers, fmt.Sprintf("%s (%s)", m.End, m.State))
		}
		notes = append(notes, fmt.Sprintf("Subnet %s, from %s: %s, %s. Subnet managers: %s.", s.ID, s.PortID,
			text.Counted(s.Switches, "switch"), text.Counted(s.Hosts, "host adapter"),
			cmp.Or(strings.Join(managers, ", "), "none found")))
	}
	return notes
}
