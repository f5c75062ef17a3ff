package capacity

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Period is the length of time that one row of a report covers.
type Period string

// The periods. They follow the calendar of the range's time zone, and a week
// starts on Monday.
const (
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
)

// Range is the time from From up to, but not including, To.
type Range struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

const (
	maxRangeYears = 10
	minuteLayout  = "2006-01-02 15:04"
)

func (r Range) duration() time.Duration { return r.To.Sub(r.From) }

func (r Range) String() string {
	return r.From.Format(minuteLayout) + " to " + r.To.Format(minuteLayout+" MST")
}

func (r Range) validate() error {
	if !r.From.Before(r.To) {
		return fmt.Errorf("the range %s is empty", r)
	}
	if r.From.AddDate(maxRangeYears, 0, 0).Before(r.To) {
		return fmt.Errorf("the range %s is longer than the limit of %d years", r, maxRangeYears)
	}
	return nil
}

// split cuts r where periods begin, so the first and last part may be short.
func (r Range) split(period Period) []Range {
	var parts []Range
	for from := r.From; from.Before(r.To); {
		to := period.next(from)
		if to.After(r.To) {
			to = r.To
		}
		parts = append(parts, Range{from, to})
		from = to
	}
	return parts
}

// next is the start of the period after the one that holds t.
func (p Period) next(t time.Time) time.Time {
	year, month, day := t.Date()
	switch p {
	case Week:
		sinceMonday := (int(t.Weekday()) + 6) % 7
		day += 7 - sinceMonday
	case Month:
		month++
		day = 1
	default:
		day++
	}
	return startOfDay(year, month, day, t.Location())
}

// startOfDay is midnight, or the hour after it where daylight saving skips
// midnight, as in Chile: there time.Date gives a time on the day before.
func startOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if start.Day() != time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Day() {
		_, start = start.ZoneBounds()
	}
	return start
}

// name is what a table calls the period that begins at t.
func (p Period) name(t time.Time) string {
	switch p {
	case Week:
		year, week := t.ISOWeek()
		return fmt.Sprintf("%d-W%02d", year, week)
	case Month:
		return t.Format("2006-01")
	default:
		return t.Format(time.DateOnly)
	}
}

// describe is name, with a mark on a period that the report's range cuts short.
func (p Period) describe(span Range) string {
	startsWithPeriod := p.next(span.From.Add(-time.Second)).Equal(span.From)
	endsWithPeriod := p.next(span.From).Equal(span.To)
	if startsWithPeriod && endsWithPeriod {
		return p.name(span.From)
	}
	return p.name(span.From) + " (part)"
}

// ParseTime reads a date, a date and time in zone, or an RFC 3339 time.
func ParseTime(value string, zone *time.Location) (time.Time, error) {
	value = strings.Replace(strings.ToUpper(strings.TrimSpace(value)), " ", "T", 1)
	if date, err := time.Parse(time.DateOnly, value); err == nil {
		return startOfDay(date.Year(), date.Month(), date.Day(), zone), nil
	}
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, value, zone); err == nil {
			return t.In(zone), nil
		}
	}
	return time.Time{}, errors.New("want a time such as 2026-03-31, 2026-03-31T14:00 or 2026-03-31T14:00:00Z")
}

// grid cuts a range into steps, counted back from its end: the first may be
// short. Each is sampled in its last second, so that a 5-minute rate describes
// the step itself and a report up to now sees the newest data.
type grid struct {
	Range
	step time.Duration
}

func (g grid) len() int { return int((g.duration() + g.step - 1) / g.step) }

func (g grid) start(i int) time.Time {
	if i == 0 {
		return g.From
	}
	return g.end(i - 1)
}

func (g grid) end(i int) time.Time { return g.To.Add(-time.Duration(g.len()-1-i) * g.step) }

func (g grid) sampleTime(i int) time.Time { return g.end(i).Add(-time.Second) }

func (g grid) seconds(i int) float64 { return g.end(i).Sub(g.start(i)).Seconds() }

// index finds the step that holds t. Query front ends move samples back to
// multiples of the step, so t need not be a sampleTime.
func (g grid) index(t time.Time) (int, bool) {
	i := g.len() - 1 - int((g.To.Sub(t)-1)/g.step)
	return i, i >= 0 && t.Before(g.To)
}
