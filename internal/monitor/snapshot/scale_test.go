package snapshot_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// manyDevices is a host of software devices with one port each. They have no PCI function, so only the list
// of all verbs devices tells which has one.
func manyDevices(t testing.TB, count int) *tree.Archive {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "-- class/infiniband/rxe%d/ --\nnode_guid = 0c42:a103:0000:%04x\n", i, i)
		fmt.Fprintf(&text, "-- class/infiniband/rxe%d/ports/1/ --\nstate = 4: ACTIVE\n", i)
		fmt.Fprintf(&text, "-- class/infiniband_verbs/uverbs%d/ --\nibdev = rxe%[1]d\n", i)
	}
	archive, err := tree.ParseArchive([]byte(text.String()))
	harness.Must(t, err)
	return archive
}

// countingTree counts calls, and the names that listings return.
type countingTree struct {
	tree.Tree
	work atomic.Int64
}

func (c *countingTree) Open(name string) (tree.File, error) {
	c.work.Add(1)
	return c.Tree.Open(name)
}

func (c *countingTree) Readlink(name string) (string, error) {
	c.work.Add(1)
	return c.Tree.Readlink(name)
}

func (c *countingTree) List(dir string) ([]string, error) {
	names, err := c.Tree.List(dir)
	c.work.Add(int64(1 + len(names)))
	return names, err
}

func TestWorkGrowsNoFasterThanTheDevices(t *testing.T) {
	work := func(devices int) int64 {
		files := &countingTree{Tree: manyDevices(t, devices)}
		replay := read(t, parse(t, take(t, files, snapshot.Options{})), all)
		for _, device := range replay.Devices {
			if device.LacksVerbs {
				t.Errorf("%s has lost its verbs device", device.Name)
			}
		}
		return files.work.Load()
	}
	if few, many := work(20), work(200); many > 10*few {
		t.Errorf("20 devices took %d calls and names, and 200 took %d", few, many)
	}
}

func BenchmarkSnapshot(b *testing.B) {
	for _, devices := range []int{1000, 10_000} {
		for _, anonymize := range []bool{false, true} {
			b.Run(fmt.Sprintf("devices=%d/anonymize=%t", devices, anonymize), func(b *testing.B) {
				files := manyDevices(b, devices)
				for b.Loop() {
					data, err := snapshot.Take(b.Context(), files, snapshot.Options{Allows: all, Anonymize: anonymize})
					harness.Must(b, err)
					if strings.Contains(string(data), "! HANG") {
						b.Error("devices were not read in time")
					}
				}
			})
		}
	}
}
