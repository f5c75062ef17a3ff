package incident

import (
	"encoding/json"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func holdFor(length time.Duration, given time.Time) Holds {
	return Holds{{Since: given, Until: given.Add(length), Left: length}}
}

func TestAHoldCoversWhatItNamesAndNoMore(t *testing.T) {
	port, sibling, adapter := Part{Adapter: "a", Port: 1}, Part{Adapter: "a", Port: 2}, Part{Adapter: "a"}
	cable, leaf := Part{Cable: link.EndID{GUID: 1, Port: 3}}, Part{Cable: link.EndID{GUID: 1}}
	uplinks := Part{Cable: leaf.Cable, Subject: "leaf"}
	for name, c := range map[string]struct {
		hold           Hold
		covered, spare []Part
	}{
		"a port":         {Hold{What: "x", Parts: []Part{port}}, []Part{port}, []Part{sibling, adapter, cable, {}}},
		"an adapter":     {Hold{What: "x", Parts: []Part{adapter}}, []Part{port, sibling, adapter}, []Part{{Adapter: "b"}}},
		"a switch":       {Hold{What: "x", Parts: []Part{cable, leaf}}, []Part{cable, uplinks}, []Part{port, {Subject: "x"}}},
		"the whole host": {Hold{}, []Part{port, adapter, {}}, []Part{cable, uplinks, {Subject: "x"}}},
	} {
		held := Holds{c.hold}.Held()
		for _, part := range c.covered {
			if !held.Covers(part) {
				t.Errorf("a hold on %s leaves out %+v", name, part)
			}
		}
		for _, part := range c.spare {
			if held.Covers(part) {
				t.Errorf("a hold on %s covers %+v", name, part)
			}
		}
	}
}

// The clock is set while the exporter restarts, since Go gives no way to set it under a monotonic reading.
func TestNoSettingOfTheClockMakesAHoldLonger(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		const step = 30 * time.Minute
		length := step * time.Duration(rapid.IntRange(1, 48).Draw(t, "steps"))
		now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		holds := holdFor(length, now)
		var stored []byte
		var lasted time.Duration
		setForward := false
		for holds.Advance(now); len(holds) > 0; lasted += step {
			now = now.Add(step)
			if holds.Advance(now) {
				stored, _ = json.Marshal(holds)
			}
			if rapid.IntRange(0, 5).Draw(t, "restart") == 0 {
				offset := time.Hour * time.Duration(rapid.IntRange(-100, 2).Draw(t, "offset"))
				setForward = setForward || offset > 0
				now = now.Add(offset)
				holds = nil
				if err := json.Unmarshal(stored, &holds); err != nil {
					t.Fatal(err)
				}
				holds.Advance(now)
			}
		}
		if lasted > length || lasted < length && !setForward {
			t.Fatalf("a hold of %s lasted %s", length, lasted)
		}
	})
}

func TestAHoldRunsOnWhileTheHostIsOffAndNeverExceedsADay(t *testing.T) {
	given := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for length, left := range map[time.Duration]time.Duration{3 * time.Hour: time.Hour, 1000 * time.Hour: LongestHold} {
		data, err := json.Marshal(holdFor(length, given))
		harness.Must(t, err)
		var holds Holds
		harness.Must(t, json.Unmarshal(data, &holds))
		if holds.Advance(given.Add(2 * time.Hour)); holds[0].Left != left {
			t.Errorf("two hours into %s, %s are left", length, holds[0].Left)
		}
	}
}
