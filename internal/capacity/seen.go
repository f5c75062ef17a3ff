package capacity

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// ownersPerQuery keeps a query below the 16 kB that VictoriaMetrics accepts.
const ownersPerQuery = 50

// stepsSeen finds, for each link by its key, the steps in which its condition is known. If the server
// cannot tell, every step counts as known.
func (b *sectionBuilder) stepsSeen(
	ctx context.Context, server *Server, day grid, links []*linkRecord,
) (map[string][]bool, error) {
	seen := map[string][]bool{}
	owners := []string{}
	for _, link := range links {
		seen[link.key] = slices.Repeat([]bool{b.keepsNoLinks()}, day.len())
		owners = append(owners, regexp.QuoteMeta(link.Labels[b.owner]))
	}
	slices.Sort(owners)
	for some := range slices.Chunk(slices.Compact(owners), ownersPerQuery) {
		matcher := fmt.Sprintf("%s=~%q", b.owner, strings.Join(some, "|"))
		for from, span := range map[*queries]Range{
			b.recorded: day.Range, b.derived: {day.From, earlier(day.To, b.derivedTo)},
		} {
			if from == nil || from.seen == nil || !span.From.Before(span.To) {
				continue
			}
			streams, err := server.sample(ctx, fmt.Sprintf("group by (%s) (%s)", strings.Join(b.identify, ", "),
				from.seen(matcher)), grid{span, day.step})
			if err != nil {
				return nil, err
			}
			for _, s := range streams {
				markSteps(seen[keyOf(s.labels, b.identify)], s)
			}
		}
	}
	return seen, nil
}

// keepsNoLinks is true of a long-term store that was sent only the sums and the losses.
func (b *sectionBuilder) keepsNoLinks() bool { return b.recorded != nil && b.recorded.seen == nil }

func markSteps(steps []bool, s stream) {
	for _, p := range s.points {
		if p.step < len(steps) {
			steps[p.step] = true
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
