package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// measurements, when folded, list only the paths in trouble, and sum up the rest by rail.
func (l fleetLayout) measurements() []render.Section {
	paths := l.paths()
	if !l.folded {
		return []render.Section{bandwidthSection(paths), latencySection(paths)}
	}
	return []render.Section{
		foldPaths(paths, bandwidthSection, func(p *Path) Outcome { return p.Bandwidth }, bandwidthByRail),
		foldPaths(paths, latencySection, func(p *Path) Outcome { return p.Latency }, latencyByRail),
	}
}

func foldPaths(
	paths []hostPath,
	list func([]hostPath) render.Section,
	outcomeOf func(*Path) Outcome,
	sumUp func([]rail) *render.Table,
) render.Section {
	var troubled []hostPath
	rails := map[string]rail{}
	for _, path := range paths {
		switch outcome := outcomeOf(path.Path); {
		case outcome.Level != "":
			troubled = append(troubled, path)
		case outcome.Write != Sample{}:
			name := cmp.Or(path.Rail, string(path.Transport))
			rails[name] = rail{name, append(rails[name].paths, path.Path)}
		}
	}
	slices.SortStableFunc(troubled, func(a, b hostPath) int {
		return problem.CompareUrgency(outcomeOf(a.Path).Level, outcomeOf(b.Path).Level)
	})
	s := list(troubled[:min(len(troubled), shownAlike)])
	s.Tables = append(s.Tables,
		sumUp(slices.SortedFunc(maps.Values(rails), func(a, b rail) int { return text.Compare(a.name, b.name) })))
	if len(troubled) > shownAlike {
		s.Caption += fmt.Sprintf(" Of %d paths in trouble, %d are listed.", len(troubled), shownAlike)
	}
	s.Caption += " Healthy paths are summed up by rail; `--all` lists every path."
	return s
}

// rail is the paths of one rail that have a result and are in no trouble.
type rail struct {
	name  string
	paths []*Path
}

// spread reads like "388 to 392": the least and the most of what was measured.
func (r rail) spread(format func(float64) string, valueOf func(*Path) float64) string {
	var values []float64
	for _, path := range r.paths {
		if value := valueOf(path); value > 0 {
			values = append(values, value)
		}
	}
	if values == nil {
		return ""
	}
	return strings.Join(slices.Compact([]string{format(slices.Min(values)), format(slices.Max(values))}), " to ")
}

func (r rail) oldest(outcomeOf func(*Path) Outcome) string {
	oldest := 0.0
	for _, path := range r.paths {
		if age := outcomeOf(path).Age; age != nil {
			oldest = max(oldest, *age)
		}
	}
	return unit.Age(oldest)
}

func bandwidthByRail(rails []rail) *render.Table {
	g := render.NewTable("RAIL", "PATHS", "WRITE", "READ", "LIMIT", "OLDEST").In("Gb/s", "WRITE", "READ", "LIMIT")
	for _, r := range rails {
		g.Add(r.name, strconv.Itoa(len(r.paths)),
			r.spread(unit.Gigabits, func(p *Path) float64 { return p.Bandwidth.Write.BytesPerSecond }),
			r.spread(unit.Gigabits, func(p *Path) float64 { return p.Bandwidth.Read.BytesPerSecond }),
			r.spread(unit.Gigabits, func(p *Path) float64 { return p.MinBandwidth }),
			r.oldest(func(p *Path) Outcome { return p.Bandwidth }))
	}
	return g
}

func latencyByRail(rails []rail) *render.Table {
	g := render.NewTable("RAIL", "PATHS", "WRITE", "WRITE LIMIT", "READ", "READ LIMIT", "OLDEST")
	g.In("µs", "WRITE", "WRITE LIMIT", "READ", "READ LIMIT")
	for _, r := range rails {
		g.Add(r.name, strconv.Itoa(len(r.paths)),
			r.spread(unit.Microseconds, func(p *Path) float64 { return p.Latency.Write.Median }),
			r.spread(unit.Microseconds, func(p *Path) float64 { return p.MaxWriteLatency }),
			r.spread(unit.Microseconds, func(p *Path) float64 { return p.Latency.Read.Median }),
			r.spread(unit.Microseconds, func(p *Path) float64 { return p.MaxReadLatency }),
			r.oldest(func(p *Path) Outcome { return p.Latency }))
	}
	return g
}
