package capacity

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// ownersPerQuery keeps a query below the 16 kB that VictoriaMetrics accepts, although it lists them five times.
const ownersPerQuery = 30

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
	derivedPart := grid{Range{day.From, earlier(day.To, b.derivedTo)}, day.step}
	for some := range slices.Chunk(slices.Compact(owners), ownersPerQuery) {
		matcher := fmt.Sprintf("%s=~%q", b.owner, strings.Join(some, "|"))
		recorded, err := b.recorded.sampleSeen(ctx, server, b.identify, matcher, day)
		if err != nil {
			return nil, err
		}
		derived, err := b.derived.sampleSeen(ctx, server, b.identify, matcher, derivedPart)
		if err != nil {
			return nil, err
		}
		for _, s := range slices.Concat(recorded, derived) {
			markSteps(seen[keyOf(s.labels, b.identify)], s)
		}
	}
	return seen, nil
}

// sampleSeen gives a stream for each link that the matcher selects, with a point wherever its condition is known.
func (q *queries) sampleSeen(
	ctx context.Context, server *Server, identify []string, matcher string, steps grid,
) ([]stream, error) {
	if q == nil || q.seen == nil || !steps.From.Before(steps.To) {
		return nil, nil
	}
	return server.sample(ctx, fmt.Sprintf("group by (%s) (%s)", strings.Join(identify, ", "), q.seen(matcher)), steps)
}

// keepsNoLinks is true of a long-term store that was sent only the sums and the losses.
func (b *sectionBuilder) keepsNoLinks() bool { return b.recorded != nil && b.recorded.seen == nil }

// markSteps sets the steps in which a stream has a point. steps is nil for a link that nobody asked about.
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
