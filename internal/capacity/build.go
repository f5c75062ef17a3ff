package capacity

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// Request says what to report on.
type Request struct {
	// Range is in whole seconds, and its time zone sets the calendar.
	Range  Range
	Period Period
	// Step is the time between samples.
	Step     time.Duration
	Selector Selector
	// By names the labels that split hosts' ports into groups.
	By []string
	// Worst is how many links to list in each section.
	Worst int
}

// A day of the shortest step stays below Prometheus's 11,000 points a series.
const (
	minStep = 10 * time.Second
	maxStep = 6 * time.Hour
)

// Validate refuses a request that no server could answer.
func (r Request) Validate() error {
	if r.Step < minStep || r.Step > maxStep || r.Step%time.Second != 0 {
		return fmt.Errorf("the step must be whole seconds from %s to %s", model.Duration(minStep), model.Duration(maxStep))
	}
	if r.Worst < 0 {
		return errors.New("the number of worst links cannot be negative")
	}
	for _, label := range r.By {
		if err := validateLabel(label); err != nil {
			return err
		}
	}
	return r.Range.validate()
}

// Build queries a day at a time, so that neither the server's work for one
// query nor the memory used here grows with the length of the range.
func Build(ctx context.Context, server *Server, request Request) (*Report, error) {
	if err := request.Validate(); err != nil {
		return nil, err
	}
	rules, err := loadDefinitions()
	if err != nil {
		return nil, err
	}
	hosts, err := hostSource(ctx, server, request, rules)
	if err != nil {
		return nil, err
	}
	switches, err := switchSource(ctx, server, request, rules)
	if err != nil {
		return nil, err
	}
	report := &Report{
		Server: server.name, Range: request.Range, Period: request.Period, StepSeconds: request.Step.Seconds(),
		Selector: request.Selector.String(), By: append([]string{}, request.By...),
	}
	if report.Hosts, err = buildSection(ctx, server, request, hosts); err != nil {
		return nil, err
	}
	if report.SwitchLinks, err = buildSection(ctx, server, request, switches); err != nil {
		return nil, err
	}
	if report.Hosts == nil && report.SwitchLinks == nil {
		return nil, noData(server, request, hosts.recorded != nil || hosts.derived != nil)
	}
	report.Warnings = server.warnings
	return report, nil
}

func noData(server *Server, request Request, hasPorts bool) error {
	if hasPorts && len(request.Selector) > 0 {
		return fmt.Errorf("no data matches {%s} from %s at %s", request.Selector, request.Range, server.name)
	}
	return fmt.Errorf("no data from %s at %s: it has neither the exporter's series nor those of alerts/capacity.yml; "+
		"check that it scrapes the exporters and that retention covers the range", request.Range, server.name)
}

// sectionBuilder gathers one section, day by day.
type sectionBuilder struct {
	source
	periods []Range
	all     *history
	groups  map[string]*history
	ranking ranking
}

// buildSection gives nil when the source has no data.
func buildSection(ctx context.Context, server *Server, request Request, from source) (*Section, error) {
	b := sectionBuilder{source: from, periods: request.Range.split(request.Period), groups: map[string]*history{}, ranking: ranking{}}
	b.all = b.newHistory(nil)
	for period, span := range b.periods {
		for _, day := range span.split(Day) {
			if err := b.readDay(ctx, server, period, grid{day, request.Step}); err != nil {
				return nil, err
			}
		}
		b.all.periods[period].close()
		for _, group := range b.groups {
			group.periods[period].close()
		}
	}
	if b.all.peakLinks == 0 {
		return nil, nil
	}
	return b.section(request), nil
}

func (b *sectionBuilder) newHistory(labels model.Metric) *history {
	history := &history{labels: map[string]string{}, periods: make([]tally, len(b.periods))}
	if labels != nil {
		for _, name := range b.by {
			history.labels[name] = string(labels[model.LabelName(name)])
		}
	}
	return history
}

func (b *sectionBuilder) readDay(ctx context.Context, server *Server, period int, day grid) error {
	late, err := b.recorded.run(ctx, server, day)
	if err != nil {
		return err
	}
	early, err := b.derive(ctx, server, day)
	if err != nil {
		return err
	}
	b.addSums(period, day, append(early.sums, late.sums...))
	for _, loss := range append(early.losses, late.losses...) {
		b.ranking.add(b.source, day, loss)
	}
	return nil
}

func (b *sectionBuilder) addSums(period int, day grid, sums []stream) {
	all, byGroup := make([]reading, day.len()), map[string][]reading{}
	for _, sum := range sums {
		m, ok := measureOf(sum)
		if !ok {
			continue
		}
		key := keyOf(sum.labels, b.by)
		if b.groups[key] == nil {
			b.groups[key] = b.newHistory(sum.labels)
		}
		if byGroup[key] == nil {
			byGroup[key] = make([]reading, day.len())
		}
		for _, p := range sum.points {
			byGroup[key][p.step][m] = p.value
			all[p.step][m] += p.value
		}
	}
	b.all.addDay(period, day, all)
	for key, readings := range byGroup {
		b.groups[key].addDay(period, day, readings)
	}
}

func (b *sectionBuilder) section(request Request) *Section {
	section := &Section{
		All:           b.all.group(request.Range, b.periods),
		Groups:        []Group{},
		Worst:         b.ranking.worst(request.Worst, request.Range),
		ImpairedLinks: len(b.ranking),
	}
	for _, key := range slices.Sorted(maps.Keys(b.groups)) {
		if group := b.groups[key]; len(b.by) > 0 && group.peakLinks > 0 {
			section.Groups = append(section.Groups, group.group(request.Range, b.periods))
		}
	}
	return section
}

// keyOf is the same for series that agree on the named labels, and sorts by their values.
func keyOf(labels model.Metric, names []string) string {
	var key strings.Builder
	for _, name := range names {
		key.WriteString(string(labels[model.LabelName(name)]))
		key.WriteString("\x00\xff") // Sorts first, and is not valid in a label.
	}
	return key.String()
}
