package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// gridSection has a row for every host that was listed, and a column for every rail.
func (r *Rack) gridSection() render.Section {
	rails := r.rails()
	titles, ending := withoutCommonEnding(rails)
	grid := render.NewTable(append([]string{"HOST"}, titles...)...).AlignRight(titles...).Grid()
	hosts := slices.Clone(r.Hosts)
	for _, o := range r.absentHosts() {
		hosts = append(hosts, RackHost{Node: o.name(), Entry: o.Entry})
	}
	slices.SortStableFunc(hosts, func(a, b RackHost) int { return text.Compare(a.Node, b.Node) })
	for _, host := range hosts {
		cells, levels := host.cells(rails)
		grid.Add(append([]string{host.Node}, cells...)...)
		for column, level := range levels {
			grid.Mark(column+1, level)
		}
	}
	caption := "Each figure is the port's best test in Gb/s, in the slower of its two directions."
	if r.BurnIn != nil {
		caption = "Each figure is what the port still did at the end of the load in Gb/s: " +
			"the best of its last three periods, in the slower direction."
	}
	caption += " A word marks a port that did not pass, and ? one that was not fully measured."
	if ending != "" {
		caption += " Every rail's name ends in " + ending + "."
	}
	return render.Section{Title: "Hosts by rails", Caption: caption, Tables: []*render.Table{grid}}
}

// withoutCommonEnding makes mlx5_0 of mlx5_0/1/InfiniBand, if all of several rails end alike.
func withoutCommonEnding(rails []string) (short []string, ending string) {
	if len(rails) < 2 {
		return rails, ""
	}
	_, ending, _ = strings.Cut(rails[0], "/")
	ending = "/" + ending
	for _, rail := range rails {
		start, endsAlike := strings.CutSuffix(rail, ending)
		if !endsAlike {
			return rails, ""
		}
		short = append(short, start)
	}
	return short, ending
}

// cells gives a level only to the rails on which the host did not pass.
func (h *RackHost) cells(rails []string) (cells []string, levels []problem.Level) {
	if len(h.Ports) == 0 {
		return slices.Repeat([]string{"?"}, len(rails)), slices.Repeat([]problem.Level{problem.LevelUnknown}, len(rails))
	}
	cells = make([]string, len(rails))
	levels = make([]problem.Level, len(rails))
	for _, port := range h.Ports {
		if column, shown := slices.BinarySearchFunc(rails, port.Rail, text.Compare); shown {
			cells[column] = text.Join(" / ", cells[column], port.cell())
			if level := port.Status.Level(); level != problem.LevelOK && level != "" {
				levels[column] = levels[column].Worse(level)
			}
		}
	}
	return cells, levels
}

func (p *RackPort) cell() string {
	figure := unit.Gigabits(p.Best.bandwidth())
	if p.Load != nil {
		figure = unit.Gigabits(p.Load.Sustained)
	}
	switch p.Status {
	case rack.PortOK:
		return cmp.Or(figure, "ok")
	case rack.PortUnmeasured:
		return text.Join(" ", "?", figure)
	case rack.PortUnreachable, rack.PortDown, rack.PortOff:
		return string(p.Status)
	default:
		return text.Join(" ", string(p.Status), figure)
	}
}
