package capacity

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// sectionBuilder gathers one section, day by day.
type sectionBuilder struct {
	source
	periods, plotted []Range
	all              *history
	groups           map[string]*history
	// links holds each link that has lost capacity.
	links map[string]*linkRecord
	// days are the days that have data, and dataFrom is the start of the first step that has data.
	days     []grid
	dataFrom time.Time
	// Figures are derived up to derivedTo, and recorded from there on.
	derivedTo    time.Time
	doneDeriving bool
}

// buildSection gives nil when the source has no data.
func buildSection(ctx context.Context, server *Server, request Request, from source) (*Section, error) {
	b := sectionBuilder{
		source:  from,
		periods: request.Range.split(request.Period),
		groups:  map[string]*history{},
		links:   map[string]*linkRecord{},
	}
	b.plotted, _ = plotSpans(request.Range, request.Period, request.Step)
	b.all = b.newHistory(nil)
	for _, day := range request.Range.split(Day) {
		if err := b.readDay(ctx, server, grid{day, request.Step}); err != nil {
			return nil, err
		}
	}
	if b.all.peakLinks == 0 {
		return nil, nil
	}
	worst, err := b.worst(ctx, server, request.Worst)
	if err != nil {
		return nil, err
	}
	for _, link := range b.links {
		b.all.addIncidents(link)
		link.group.addIncidents(link)
	}
	section := &Section{All: b.all.group(request.Range), Groups: []Group{}, Worst: worst, ImpairedLinks: len(b.links)}
	for _, key := range slices.Sorted(maps.Keys(b.groups)) {
		if group := b.groups[key]; len(b.by) > 0 && group.peakLinks > 0 {
			section.Groups = append(section.Groups, group.group(request.Range))
		}
	}
	return section, nil
}

func (b *sectionBuilder) newHistory(labels model.Metric) *history {
	history := &history{labels: map[string]string{}, periods: newTimeline(b.periods), plotted: newTimeline(b.plotted)}
	if labels != nil {
		for _, name := range b.by {
			history.labels[name] = string(labels[model.LabelName(name)])
		}
	}
	return history
}

func (b *sectionBuilder) groupOf(labels model.Metric) *history {
	key := keyOf(labels, b.by)
	if b.groups[key] == nil {
		b.groups[key] = b.newHistory(labels)
	}
	return b.groups[key]
}

func (b *sectionBuilder) readDay(ctx context.Context, server *Server, day grid) error {
	late, err := b.recorded.run(ctx, server, day)
	if err != nil {
		return err
	}
	early, err := b.derive(ctx, server, day)
	if err != nil {
		return err
	}
	// Some recorded series begin before the one that shows that the rules ran. No step may count twice.
	derived := func(p point) bool { return !day.end(p.step).After(b.derivedTo) }
	late.drop(derived)
	readings := b.addSums(day, append(early.sums, late.sums...))
	first := slices.IndexFunc(readings, func(r reading) bool { return r[links] > 0 })
	if first < 0 {
		return nil
	}
	b.days = append(b.days, day)
	if len(b.days) == 1 {
		b.dataFrom = day.start(first)
	}
	return b.addLosses(ctx, server, day, append(early.losses, late.losses...), readings)
}

// addSums returns the readings of all groups together.
func (b *sectionBuilder) addSums(day grid, sums []stream) []reading {
	all := make([]reading, day.len())
	byGroup := map[*history][]reading{}
	for _, sum := range sums {
		m, ok := measureOf(sum)
		if !ok {
			continue
		}
		group := b.groupOf(sum.labels)
		if byGroup[group] == nil {
			byGroup[group] = make([]reading, day.len())
		}
		for _, p := range sum.points {
			byGroup[group][p.step][m] = p.value
			all[p.step][m] += p.value
		}
	}
	b.all.addDay(day, all)
	for group, readings := range byGroup {
		group.addDay(day, readings)
	}
	return all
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
