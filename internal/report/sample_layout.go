package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// shownFindings is how many findings of one kind a folded sample spells out, so that the next kind stays in sight.
const shownFindings = 5

// Document implements render.Report.
func (s *SampledFleet) Document() *render.Document {
	l := s.layout()
	findings, count := s.findings()
	d := &render.Document{Level: s.Status, Headline: s.headline(count)}
	doubts := l.shared("Could not tell", func(h *Host) []string { return h.Doubts })
	doubts.Items = append(doubts.Items, remarkItems(s.Between.Doubts)...)
	d.Add(render.Section{Title: "What stands out", Items: findings})
	d.Add(l.problems(), l.badPaths(), l.silent(), doubts, s.rails())
	d.Add(render.Section{Title: "Notes", Items: append(s.jobNotes(), remarkItems(s.Between.Notes)...)})
	return d
}

// findings lays out the findings, and counts them as they are folded.
func (s *SampledFleet) findings() (items []render.Item, count int) {
	var sightings []*sighting
	for _, finding := range s.Between.Findings {
		sightings = append(sightings, &sighting{
			kind: string(finding.Kind), host: finding.Host, place: finding.Place,
			onLink: true, widespread: finding.Widespread, mayFollow: true,
			item: render.Item{
				Level:  problem.LevelWarning,
				Label:  fmt.Sprintf("%s on %s", finding.Kind, text.Join(" ", finding.Host, finding.label())),
				Text:   finding.Message,
				Advice: finding.Advice,
			},
		})
	}
	return s.layout().itemsOf(sightings, shownFindings)
}

// remarkItems prints a remark once for all the hosts that make it about the same ports.
func remarkItems(remarks []Remark) (items []render.Item) {
	var ports stats.Groups[Remark, string]
	for _, remark := range remarks {
		ports.Add(Remark{Host: remark.Host, Text: remark.Text}, remark.label())
	}
	var hosts stats.Groups[[2]string, string]
	for remark, labels := range ports.All() {
		hosts.Add([2]string{strings.Join(labels, ", "), remark.Text}, remark.Host)
	}
	for key, names := range hosts.All() {
		items = append(items, render.Item{Text: text.Join(" on ", key[0], hostList(names)) + ": " + key[1]})
	}
	return items
}

func (s *SampledFleet) rails() render.Section {
	g := render.NewTable("RAIL", "BUSY PORTS", "LEAST", "MEDIAN", "MOST", "RETRIES", "ERRORS")
	g.AlignRight("LEAST", "MEDIAN", "MOST", "RETRIES", "ERRORS")
	for _, rail := range s.Between.Rails {
		traffic := make([]string, 4)
		if rail.Ports > 0 {
			traffic = []string{
				fmt.Sprintf("%d of %d", rail.Busy, rail.Ports), unit.BitRate(rail.Least), unit.BitRate(rail.Median),
				unit.BitRate(rail.Most),
			}
		}
		g.Add(slices.Concat([]string{rail.Rail}, traffic, []string{countCell(rail.Retries), countCell(rail.Errors)})...)
	}
	return render.Section{
		Title:   "By rail",
		Caption: "Traffic is that of one port, in its busier direction. Retries and errors are sums.",
		Tables:  []*render.Table{g},
	}
}

func countCell(count *float64) string {
	if count == nil {
		return ""
	}
	return fmt.Sprintf("%.0f", *count)
}

// jobNotes warns when the hosts run several jobs, because the counters then mix their traffic.
func (s *SampledFleet) jobNotes() []render.Item {
	const named = 5
	var jobs stats.Groups[string, string]
	for i := range s.Hosts {
		for _, id := range s.Hosts[i].Jobs {
			jobs.Add(id, "")
		}
	}
	if len(jobs.Keys()) < 2 {
		return nil
	}
	return render.Notes(fmt.Sprintf("These hosts run several jobs (%s), "+
		"and a port counts the traffic of all that use it.", text.List(jobs.Keys(), named)))
}
