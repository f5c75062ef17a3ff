package capacity

import (
	"cmp"
	"maps"
	"slices"
)

// ranking holds each link that lost capacity. Until worst divides them, a
// link's hours are seconds and its Lost is bytes.
type ranking map[string]*Link

func (r ranking) add(from source, day grid, loss stream) {
	if len(loss.points) == 0 {
		return
	}
	first, last := loss.points[0].step, loss.points[len(loss.points)-1].step
	span := Range{day.start(first), day.end(last)}
	key := keyOf(loss.labels, from.identify)
	link := r[key]
	if link == nil {
		link = &Link{Labels: map[string]string{}, Impaired: span}
		r[key] = link
	}
	if span.From.Before(link.Impaired.From) {
		link.Impaired.From = span.From
	}
	if !span.To.Before(link.Impaired.To) { // A renamed switch goes by its latest name.
		link.Impaired.To = span.To
		for name, value := range loss.labels {
			link.Labels[string(name)] = string(value)
		}
		delete(link.Labels, "loss")
		link.Name = from.describe(link.Labels)
	}
	seconds := &link.DegradedHours
	if loss.labels["loss"] == "down" {
		seconds = &link.DownHours
	}
	for _, p := range loss.points {
		*seconds += day.seconds(p.step)
		link.Lost += p.value * day.seconds(p.step)
	}
}

func (r ranking) worst(limit int, whole Range) []Link {
	keys := slices.SortedFunc(maps.Keys(r), func(a, b string) int {
		return cmp.Or(cmp.Compare(r[b].Lost, r[a].Lost), cmp.Compare(a, b))
	})
	worst := make([]Link, min(limit, len(keys)))
	for i := range worst {
		worst[i] = *r[keys[i]]
		worst[i].DownHours /= secondsPerHour
		worst[i].DegradedHours /= secondsPerHour
		worst[i].Lost /= whole.duration().Seconds()
	}
	return worst
}
