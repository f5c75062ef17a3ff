package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// mostRackFindings is how many findings are written out in full. The grid and the JSON have the rest.
const mostRackFindings = 100

// Document implements render.Report.
func (r *Rack) Document() *render.Document {
	d := &render.Document{
		Level:    r.Status,
		Headline: r.headline(),
		Subject:  "Measurement of " + text.Counted(r.listed, "host"),
		Long:     true,
		Byline: fmt.Sprintf("Measured over %s from %s. The run took %s, with %s.",
			strings.ToUpper(string(r.Transport)), unit.Time(r.Time),
			unit.Span(r.Seconds), text.Counted(r.Pairs, "pair test")),
	}
	d.Add(r.findingsSection(), r.omissionsSection())
	if len(r.Hosts) > 0 {
		d.Sections = append(d.Sections, r.gridSection())
	}
	if r.BurnIn != nil && len(r.BurnIn.PeriodEnds) > 0 {
		d.Add(r.overTimeSection(), r.countsSection())
	}
	d.Add(r.railsSection(), render.Section{Title: "Notes", Items: render.Notes(r.Notes...)})
	return d
}

func (r *Rack) headline() string {
	const mostNamed = 3
	var sound, counted int
	for _, port := range r.ports() {
		if port.Status != rack.PortOff {
			counted++
		}
		if port.Status == rack.PortOK {
			sound++
		}
	}
	summary := fmt.Sprintf("%d of %s on %s passed", sound, text.Counted(counted, "port"),
		text.Counted(len(r.Hosts), "host"))
	if counted == 0 {
		summary = "no port was measured"
	} else if r.BurnIn != nil {
		summary += " a burn-in of " + unit.Span(r.BurnIn.Seconds)
	}
	var named []string
	for _, finding := range r.Findings {
		named = append(named, fmt.Sprintf("%s (%s)", finding.Subject, finding.Status))
	}
	parts := []string{summary}
	if len(named) > 0 {
		parts = append(parts, "look at "+text.List(named, mostNamed))
	}
	omitted := map[string]bool{}
	for _, omission := range r.NotMeasured {
		omitted[omission.Entry] = true
	}
	if len(omitted) > 0 {
		parts = append(parts, text.Counted(len(omitted), "host")+" not fully measured")
	}
	if r.Interrupted {
		parts = append(parts, "interrupted")
	}
	return strings.Join(parts, "; ")
}

// hostRackPort is a port with its host's name.
type hostRackPort struct {
	node string
	*RackPort
}

func (p hostRackPort) label() string {
	return text.Join(" ", p.node, Place{p.Device, p.Port}.label())
}

func (r *Rack) ports() (ports []hostRackPort) {
	for _, host := range r.Hosts {
		for i := range host.Ports {
			ports = append(ports, hostRackPort{host.Node, &host.Ports[i]})
		}
	}
	return ports
}

// rails lists the rails, without those whose ports are all off.
func (r *Rack) rails() []string {
	rails := map[string]bool{}
	for _, port := range r.ports() {
		if port.Status != rack.PortOff {
			rails[port.Rail] = true
		}
	}
	return slices.SortedFunc(maps.Keys(rails), text.Compare)
}

func (r *Rack) findingsSection() render.Section {
	s := render.Section{Title: "Findings"}
	for _, f := range r.Findings[:min(len(r.Findings), mostRackFindings)] {
		// A message quotes no command, so a backtick in it is part of a name.
		message := strings.ReplaceAll(f.Message, "`", "'")
		s.Items = append(s.Items, render.Item{
			Level: f.Level, Label: fmt.Sprintf("%s: %s", f.Subject, f.Status), Text: message, Advice: f.Advice,
		})
	}
	if more := len(r.Findings) - mostRackFindings; more > 0 {
		s.Caption = fmt.Sprintf("%d more are marked in the grid, and listed by `--format=json`.", more)
	}
	return s
}

func (r *Rack) omissionsSection() render.Section {
	table := render.NewTable("ENTRY", "HOST", "RAILS", "WHY")
	rails := len(r.rails())
	for _, o := range r.NotMeasured {
		which := strings.Join(o.Rails, ", ")
		if len(o.Rails) == 0 || len(o.Rails) == rails {
			which = "all"
		}
		table.AddAt(problem.LevelUnknown, o.Entry, o.Node, which, o.Message)
	}
	return render.Section{Title: "Not measured", Tables: []*render.Table{table}}
}

func (r *Rack) gridSection() render.Section {
	rails := r.rails()
	grid := render.NewTable(append([]string{"HOST"}, rails...)...).AlignRight(rails...)
	for _, host := range r.Hosts {
		cells := make([]string, len(rails))
		levels := make([]problem.Level, len(rails))
		for _, port := range host.Ports {
			if column, shown := slices.BinarySearchFunc(rails, port.Rail, text.Compare); shown {
				cells[column] = text.Join(" / ", cells[column], port.cell())
				if level := port.Status.Level(); level != problem.LevelOK && level != "" {
					levels[column] = levels[column].Worse(level)
				}
			}
		}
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
	return render.Section{
		Title:   "Hosts by rails",
		Caption: caption + " A word marks a port that did not pass, and ? one that was not fully measured.",
		Tables:  []*render.Table{grid},
	}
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

func (r *Rack) railsSection() render.Section {
	figures := []string{"PORTS", "CEILING", "MEDIAN", "LOWEST", "WITHIN SWITCH", "ACROSS SWITCHES", "WRITE LAT"}
	table := render.NewTable(append([]string{"RAIL"}, figures...)...).AlignRight(figures...)
	ports := r.ports()
	for _, rail := range r.rails() {
		all := func(figure func(*RackPort) float64) (values []float64) {
			for _, port := range ports {
				if value := figure(port.RackPort); port.Rail == rail && value > 0 {
					values = append(values, value)
				}
			}
			return values
		}
		median := func(figure func(*RackPort) float64) string { return unit.Gigabits(stats.Median(all(figure))) }
		if best := all(func(p *RackPort) float64 { return p.Best.bandwidth() }); len(best) > 0 {
			table.Add(rail, fmt.Sprint(len(best)), median(func(p *RackPort) float64 { return p.Ceiling }),
				unit.Gigabits(stats.Median(best)), unit.Gigabits(slices.Min(best)),
				median(func(p *RackPort) float64 { return p.Within.bandwidth() }),
				median(func(p *RackPort) float64 { return p.Across.bandwidth() }),
				unit.Microseconds(stats.Median(all(func(p *RackPort) float64 { return p.Best.WriteLatency }))))
		}
	}
	s := render.Section{
		Title:  "Rails",
		Tables: []*render.Table{table},
		Caption: "Bandwidth is in Gb/s and latency in microseconds. " +
			"All figures but the lowest are medians of the ports' best tests.",
	}
	if r.BurnIn != nil {
		s.Title = "Rails before the load"
	}
	if r.Transport == probe.TCP {
		s.Caption += " Over TCP a host has one rail."
	}
	return s
}
