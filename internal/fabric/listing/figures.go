package listing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	// figureSwitches is the most switches on the left of a figure: the leaves of a full pod.
	figureSwitches = 32
	// openFigures is how many figures a page shows before it is asked to.
	openFigures = 4
)

const pictureCaption = "Each box is a switch with its ports, odd ones above even ones; a pale port has no link. " +
	"A grey line stands for the sound cables between two switches. A colored line or port has a fault, " +
	"which is written under its switch. " +
	"A dashed line is a cable that is down or missing."

// figure is a wiring with the worst of what it shows.
type figure struct {
	render.Wiring
	level problem.Level
}

// pictureSection has a figure for each 32 switches of a tier, with those that they lead up to. Faults come first.
func (l *Listing) pictureSection() render.Section {
	switches := l.switches()
	slices.SortFunc(switches, compareSwitches)
	// The top tier appears on the right of the figures of the one below.
	lower := slices.DeleteFunc(switches, func(s *drawnSwitch) bool { return s.tier > 0 && len(s.upward) == 0 })
	var figures []figure
	for _, tier := range stats.GroupBy(lower, func(s *drawnSwitch) int { return s.tier }) {
		if len(tier) > figureSwitches { // Names need not follow the cabling, and a figure should have few spines.
			slices.SortStableFunc(tier, func(a, b *drawnSwitch) int { return text.Compare(a.pod, b.pod) })
		}
		for len(tier) > 0 {
			count := pageful(tier)
			figures = append(figures, figureOf(tier[:count]))
			tier = tier[count:]
		}
	}
	slices.SortStableFunc(figures, func(a, b figure) int { return problem.CompareUrgency(a.level, b.level) })
	section := render.Section{Title: "The fabric", Caption: pictureCaption}
	for i, f := range figures {
		f.Folded = i >= openFigures
		if len(figures) == 1 {
			f.Title = ""
		}
		section.Wirings = append(section.Wirings, f.Wiring)
	}
	return section
}

// pageful counts the switches that go into the next figure.
func pageful(tier []*drawnSwitch) int {
	var column render.Tier
	for count, s := range tier {
		column.Switches = append(column.Switches, s.Switch)
		if count == figureSwitches || !column.FitsPaper() {
			return count
		}
	}
	return len(tier)
}

func figureOf(left []*drawnSwitch) (f figure) {
	var right []*drawnSwitch
	for _, s := range left {
		for _, c := range s.upward {
			right = append(right, c.ends[1])
		}
	}
	slices.SortFunc(right, compareSwitches)
	right = slices.Compact(right)
	f.Left.Title = tierName(left[0].tier)
	for i, s := range left {
		f.Left.Switches = append(f.Left.Switches, s.Switch)
		f.level = f.level.Worse(s.Level)
		for _, c := range s.upward {
			far, _ := slices.BinarySearchFunc(right, c.ends[1], compareSwitches)
			cable := render.Cable{Left: i, Right: far}
			if c.level != "" {
				cable.Fault = remark{c.level, c.words, text.Join(" port ", c.ends[1].Name, c.names[1])}.about(c.names[0])
				cable.Text = s.Name + " " + cable.Text
				cable.Absent = c.absent
			}
			f.Cables = append(f.Cables, cable)
		}
	}
	for _, s := range right {
		f.Right.Switches = append(f.Right.Switches, s.Switch)
		f.Right.Title = cmp.Or(f.Right.Title, tierName(s.tier))
	}
	if f.Right.Title == f.Left.Title { // This is a chain or a mesh, and no tree.
		f.Left.Title = "Switches"
		f.Right.Title = "Their neighbors"
	}
	f.Title = fmt.Sprintf("%s %s to %s", f.Left.Title, left[0].Name, left[len(left)-1].Name)
	if f.level != problem.LevelOK {
		f.Title += ": " + string(f.level)
	}
	return f
}

func tierName(tier int) string {
	names := []string{"Leaves", "Spines", "Cores"}
	if tier < len(names) {
		return names[tier]
	}
	return fmt.Sprint("Tier ", tier+1)
}
