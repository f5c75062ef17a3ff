package capacity

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func between(t testing.TB, from, to, zoneName string) Range {
	t.Helper()
	parse := func(value string) time.Time {
		parsed, err := ParseTime(value, zone(t, zoneName))
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	return Range{parse(from), parse(to)}
}

func TestSplitFollowsTheCalendar(t *testing.T) {
	for _, test := range []struct {
		from, to, zone string
		period         Period
		want           string
	}{
		{"2025-03-01T18:00", "2025-03-03T06:00", "UTC", Day, "2025-03-01=6h 2025-03-02=24h 2025-03-03=6h"},
		{"2024-12-29", "2025-01-07", "UTC", Week, "2024-W52=24h 2025-W01=168h 2025-W02=24h"},
		{"2024-01-31", "2024-03-02", "UTC", Month, "2024-01=24h 2024-02=696h 2024-03=24h"},
		{"2025-10-25", "2025-10-27", "Europe/Berlin", Day, "2025-10-25=24h 2025-10-26=25h"},
		{"2025-09-06", "2025-09-09", "America/Santiago", Day, "2025-09-06=24h 2025-09-07=23h 2025-09-08=24h"},
	} {
		var got []string
		for _, part := range between(t, test.from, test.to, test.zone).split(test.period) {
			got = append(got, fmt.Sprintf("%s=%gh", test.period.name(part.From), part.duration().Hours()))
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%+v gives %v", test, got)
		}
	}
}

func TestParseTime(t *testing.T) {
	for input, want := range map[string]string{
		"2025-03-01":                "2025-03-01T00:00:00+09:00",
		"2025-03-01 14:30":          "2025-03-01T14:30:00+09:00",
		"2025-03-01T14:30:15":       "2025-03-01T14:30:15+09:00",
		"2025-03-01t00:00:00z":      "2025-03-01T09:00:00+09:00",
		"2025-03-01T00:00:00-01:00": "2025-03-01T10:00:00+09:00",
	} {
		if got, err := ParseTime(input, zone(t, "Asia/Tokyo")); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("ParseTime(%q) = %s, %v; want %s", input, got, err, want)
		}
	}
	for _, input := range []string{"", "01/02/2025", "2025-02-30", "yesterday"} {
		if got, err := ParseTime(input, time.UTC); err == nil {
			t.Errorf("ParseTime(%q) = %s, want an error", input, got)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	f.Add("2025-03-01 14:30")
	f.Fuzz(func(t *testing.T, input string) {
		if parsed, err := ParseTime(input, time.UTC); err == nil && !Day.next(parsed).After(parsed) {
			t.Errorf("the day after %q does not come after it", input)
		}
	})
}

func TestStepsCoverARangeExactly(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		seconds := func(low, high int64, name string) time.Duration {
			return time.Duration(rapid.Int64Range(low, high).Draw(t, name)) * time.Second
		}
		from := time.Unix(0, 0).Add(seconds(1e9, 2e9, "from"))
		g := grid{Range{from, from.Add(seconds(1, 90000, "length"))}, seconds(10, 21600, "step")}
		total := 0.0
		for i := range g.len() {
			total += g.seconds(i)
			at := g.sampleTime(i)
			if got, ok := g.index(at); !ok || got != i || at.Before(g.start(i)) {
				t.Fatalf("step %d is sampled at %s, which is in step %d", i, at, got)
			}
		}
		if total != g.duration().Seconds() {
			t.Fatalf("the steps add up to %g seconds of %s", total, g.duration())
		}
		if _, ok := g.index(g.To); ok {
			t.Fatal("the end belongs to the next range")
		}
	})
}
