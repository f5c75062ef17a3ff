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
	if r.Status == problem.LevelUnknown && len(r.Findings) > 0 {
		// The exit code says that the run is incomplete. A reader must first learn that a fault is proven.
		d.Level = r.Findings[0].Level
		d.Verdict = "FAIL"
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

// tally says what passed, and over TCP what that leaves untested.
func (r *Rack) tally() string {
	var sound, counted int
	for _, port := range r.ports() {
		if port.Status != rack.PortOff {
			counted++
		}
		if port.Status == rack.PortOK {
			sound++
		}
	}
	passed := "passed"
	if r.BurnIn != nil {
		passed += " a burn-in of " + unit.Span(r.BurnIn.Seconds)
	}
	switch {
	case counted == 0:
		return "no port was measured"
	case r.Transport == probe.TCP:
		return fmt.Sprintf("%d of %s %s over TCP; no InfiniBand or RoCE port was tested with RDMA",
			sound, text.Counted(counted, "host"), passed)
	default:
		return fmt.Sprintf("%d of %s on %s %s", sound, text.Counted(counted, "port"),
			text.Counted(len(r.Hosts), "host"), passed)
	}
}

func (r *Rack) headline() string {
	const mostNamed = 3
	var named []string
	for _, finding := range r.Findings {
		named = append(named, fmt.Sprintf("%s (%s)", finding.Subject, finding.Status))
	}
	parts := []string{r.tally()}
	if len(named) > 0 {
		parts = append(parts, "look at "+text.List(slices.Compact(named), mostNamed))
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
	var absent stats.Groups[probe.Reason, string]
	for _, o := range r.absentHosts() {
		absent.Add(o.Reason, o.name())
	}
	for reason, names := range absent.All() {
		item := render.Item{
			Level: problem.LevelUnknown, Label: hostList(names) + ": not measured",
			Text:   "No port was tested, so nothing here is a pass. The cause is under Not measured.",
			Advice: "Remove the cause, and run the command again.",
		}
		if reason == probe.PeerDown {
			item.Text = "No exporter answered, so no port was tested."
			item.Advice = "See that the host is up and that its exporter runs with `--probe.listen-address`. " +
				"Then run the command again."
		}
		s.Items = append(s.Items, item)
	}
	return s
}

func (o RackOmission) name() string { return cmp.Or(o.Node, o.Entry) }

// absentHosts are those that listed no port.
func (r *Rack) absentHosts() []RackOmission {
	present := map[string]bool{}
	for _, host := range r.Hosts {
		present[host.Entry] = true
	}
	return slices.DeleteFunc(slices.Clone(r.NotMeasured), func(o RackOmission) bool { return present[o.Entry] })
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

func (r *Rack) railsSection() render.Section {
	figures := []string{"PORTS", "CEILING", "MEDIAN", "LOWEST", "WITHIN SWITCH", "ACROSS SWITCHES", "WRITE LAT"}
	table := render.NewTable(append([]string{"RAIL"}, figures...)...).AlignRight(figures...)
	table.In("Gb/s", "CEILING", "MEDIAN", "LOWEST", "WITHIN SWITCH", "ACROSS SWITCHES").In("µs", "WRITE LAT")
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
