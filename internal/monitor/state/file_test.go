package state

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// largestFabric is the number of cables of 10,000 hosts with 8 rails on three tiers.
const largestFabric = 240_000

func fabricMemory(cables int) *Memory {
	memory := &Memory{}
	for i := range cables {
		end := graph.End{EndID: link.EndID{GUID: link.GUID(i + 1), Port: 33}, Name: "MF0;su017-rail3-leaf:MQM9700/U1", Role: graph.RoleSwitch}
		memory.Fabric.Cables = append(memory.Fabric.Cables, &fabric.CableHistory{Ends: [2]graph.End{end, end}, Best: link.NewRate(4, link.NDR)})
	}
	return memory
}

func TestTheLargestFabricFitsTheFileTwice(t *testing.T) {
	const share = 10
	data, err := encode(fabricMemory(largestFabric / share))
	if size := len(data) * share; err != nil || 2*size > maxBytes {
		t.Errorf("it takes %d of %d bytes: %v", size, maxBytes, err)
	}
}

func BenchmarkTheLargestFabric(b *testing.B) {
	path := filepath.Join(b.TempDir(), "state.json")
	memory := fabricMemory(largestFabric)
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			data, err := encode(memory)
			harness.Must(b, err)
			harness.Must(b, os.WriteFile(path, data, 0o644))
			b.ReportMetric(float64(len(data))/(1<<20), "MiB")
		}
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			_, err := Read(path)
			harness.Must(b, err)
		}
	})
}
