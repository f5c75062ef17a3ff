package capacity

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// linkRecord is the past of one link that has lost capacity.
type linkRecord struct {
	Link
	key       string
	group     *history
	lostBytes float64
	// lastLoss is "down" or "degraded".
	lastLoss string
	// openSince is the start of its present incident, or zero.
	openSince time.Time
	repairs   []time.Duration
}

func isDown(loss stream) bool { return loss.labels["loss"] == "down" }

// addLosses follows each link that fell short on this day, or still did the day before.
func (b *sectionBuilder) addLosses(
	ctx context.Context, server *Server, day grid, losses []stream, readings []reading,
) error {
	short := map[*linkRecord][]bool{}
	for _, link := range b.links {
		if !link.openSince.IsZero() {
			short[link] = make([]bool, day.len())
		}
	}
	for _, loss := range losses {
		if len(loss.points) == 0 {
			continue
		}
		link := b.addLoss(day, loss)
		if short[link] == nil {
			short[link] = make([]bool, day.len())
		}
		markSteps(short[link], loss)
	}
	seen, err := b.stepsSeen(ctx, server, day, slices.Collect(maps.Keys(short)))
	if err != nil {
		return err
	}
	for link, steps := range short {
		for step, isShort := range steps {
			known := readings[step][links] > 0 && seen[link.key][step]
			link.observe(day.start(step), isShort, known, b.dataFrom)
		}
	}
	return nil
}

// observe takes one step. A gap in the data neither ends an incident nor begins another.
func (l *linkRecord) observe(at time.Time, short, known bool, dataFrom time.Time) {
	open := !l.openSince.IsZero()
	switch {
	case short && !open:
		l.openSince = at
		l.Incidents++
	case open && !short && known:
		if l.openSince.After(dataFrom) { // An incident that was open when the data begins has no known start.
			l.repairs = append(l.repairs, at.Sub(l.openSince))
		}
		l.openSince = time.Time{}
	}
}

func (b *sectionBuilder) addLoss(day grid, loss stream) *linkRecord {
	span := Range{day.start(loss.points[0].step), day.end(loss.points[len(loss.points)-1].step)}
	key := keyOf(loss.labels, b.identify)
	link := b.links[key]
	if link == nil {
		link = &linkRecord{key: key, Link: Link{Labels: map[string]string{}, Impaired: span}}
		b.links[key] = link
	}
	if span.From.Before(link.Impaired.From) {
		link.Impaired.From = span.From
	}
	if !span.To.Before(link.Impaired.To) { // A renamed switch goes by its latest name.
		link.Impaired.To = span.To
		for name, value := range loss.labels {
			link.Labels[string(name)] = string(value)
		}
		link.lastLoss = link.Labels["loss"]
		delete(link.Labels, "loss")
		link.Name = b.describe(link.Labels)
		link.group = b.groupOf(loss.labels)
	}
	var seconds float64
	for _, p := range loss.points {
		seconds += day.seconds(p.step)
		link.lostBytes += p.value * day.seconds(p.step)
	}
	if isDown(loss) {
		link.DownHours += seconds / secondsPerHour
	} else {
		link.DegradedHours += seconds / secondsPerHour
	}
	b.all.addLoss(day, loss)
	b.groupOf(loss.labels).addLoss(day, loss)
	return link
}

// worst ranks the links by the bytes that they could not carry, and averages
// each one's loss over the time in which it has data.
func (b *sectionBuilder) worst(ctx context.Context, server *Server, limit int) ([]Link, error) {
	ranked := slices.SortedFunc(maps.Values(b.links), func(a, b *linkRecord) int {
		return cmp.Or(cmp.Compare(b.lostBytes, a.lostBytes), cmp.Compare(a.key, b.key))
	})
	ranked = ranked[:min(limit, len(ranked))]
	seconds := map[string]float64{}
	for _, day := range b.days {
		seen, err := b.stepsSeen(ctx, server, day, ranked)
		if err != nil {
			return nil, err
		}
		for key, steps := range seen {
			for step, known := range steps {
				if known {
					seconds[key] += day.seconds(step)
				}
			}
		}
	}
	worst := make([]Link, len(ranked))
	for i, link := range ranked {
		if b.keepsNoLinks() {
			seconds[link.key] = link.group.total.stateSeconds
		}
		worst[i] = link.Link
		if !link.openSince.IsZero() {
			worst[i].Still = link.lastLoss
		}
		impairedSeconds := (link.DownHours + link.DegradedHours) * secondsPerHour
		worst[i].Lost = link.lostBytes / max(seconds[link.key], impairedSeconds)
	}
	return worst, nil
}
