package listing

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Document implements render.Report.
func (l *Listing) Document() *render.Document {
	d := &render.Document{
		Level:    l.Status,
		Headline: text.Counted(len(l.verdict.Links), "link") + ", " + text.Counted(len(l.Problems), "problem"),
		Subject:  "Fabric",
		Long:     true,
	}
	problems := render.Section{Title: "Problems"}
	names := l.placeNames()
	for _, p := range l.Problems {
		place := cmp.Or(p.Cable, p.Subject)
		problems.Items = append(problems.Items, render.Item{
			Level: problem.Level(p.Severity), Label: text.Join(" on ", string(p.Kind), cmp.Or(names[place], place)),
			Text: p.Message, Since: render.FirstSeen(p.Since, l.verdict.Time.Truncate(time.Second)), Advice: p.Advice,
		})
	}
	d.Add(problems, render.Section{Title: "Could not tell", Items: render.Notes(l.Doubts...)})
	d.Add(l.pictureSection(), l.missingSection(), l.cablingSection())
	d.Add(render.Section{Title: "Subnets", Items: render.Notes(l.subnets()...)}, l.list(), l.hardwareSection())
	return d
}

// placeNames turns the GUID of a switch, and the GUID and port of a cable, into what a person finds in the hall.
func (l *Listing) placeNames() map[string]string {
	names := map[string]string{}
	for _, subnet := range l.verdict.Subnets {
		for _, n := range subnet.Nodes {
			names[n.GUID.String()] = n.Ports[0].End().Brief()
		}
	}
	for i := range l.verdict.Links {
		end := l.verdict.Links[i].Ends[0]
		names[end.EndID.String()] = end.String()
	}
	return names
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
