package roster

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func TestEntriesSortAsPeopleCount(t *testing.T) {
	want := []string{
		"10.0.0.9:1", "10.0.0.10:1", "10.0.1.2:1", "[fd00::9]:1", "[fd00::a]:1", "[fd00::10]:1",
		"gpu9:900", "gpu9:1000", "gpu010:1", "gpu11:1", "rack2-gpu10:1", "rack10-gpu1:1",
	}
	backwards := slices.Clone(want)
	slices.Reverse(backwards)
	if got := New(backwards).entries; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// The value is the start of `printf 'mlx5_0\0gpu001:19316' | sha256sum`.
func TestRingKeyNeverChanges(t *testing.T) {
	if got := fmt.Sprintf("%016x", RingKey("mlx5_0", "gpu001:19316")); got != "145fe8624a626dd1" {
		t.Errorf("got %s", got)
	}
}

func TestEveryEntryIsFoundAndEveryRingIsOneCycle(t *testing.T) {
	entry := rapid.StringMatching(`([ab0-2.-]{1,6}|\[fd00::[0-9a-g]{1,2}\]):0?[12]`)
	property.Check(t, func(t *rapid.T) {
		entries := rapid.SliceOfNDistinct(entry, 1, 30, rapid.ID).Draw(t, "entries")
		roster := New(entries)
		ring := append([]string{entries[0]}, slices.Collect(roster.After("rail", entries[0]))...)
		for i, self := range ring {
			want := slices.Concat(ring[i+1:], ring[:i])
			if got := slices.Collect(roster.After("rail", self)); !slices.Equal(got, want) || len(got) != len(entries)-1 {
				t.Fatalf("after %s come %q, want %q", self, got, want)
			}
			if !roster.Contains(self) {
				t.Fatalf("%s is not found in %q", self, roster.entries)
			}
		}
	})
}
