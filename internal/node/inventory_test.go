package node_test

import (
	"maps"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestABurnInCountsRisesAcrossResetsAndFailedReads(t *testing.T) {
	var load rack.PortLoad
	for _, counts := range []map[probe.LoadCount]uint64{
		{probe.CountSymbolErrors: 100}, {probe.CountSymbolErrors: 104, probe.CountLosses: 9}, {}, {probe.CountSymbolErrors: 105, probe.CountLosses: 9}, {probe.CountSymbolErrors: 2, probe.CountLosses: 9},
	} {
		load.Observe(&probe.InventoryPort{Reading: &probe.PortReading{Counts: counts}})
		load.Observe(&probe.InventoryPort{})
	}
	if want := (map[probe.LoadCount]uint64{probe.CountSymbolErrors: 7, probe.CountLosses: 0}); !maps.Equal(load.Counts, want) {
		t.Errorf("got %v, want %v", load.Counts, want)
	}
}

func TestADownPortCountsWhereItShouldBeUp(t *testing.T) {
	for name, c := range map[string]struct {
		port    probe.InventoryPort
		working int
		want    problem.Level
	}{
		"most hosts have the rail": {probe.InventoryPort{Spare: true}, 3, problem.LevelCritical},
		"it is spare on most":      {probe.InventoryPort{Spare: true}, 1, ""},
		"it was active before":     {probe.InventoryPort{}, 1, problem.LevelCritical},
		"it is a side port":        {probe.InventoryPort{Side: true}, 3, problem.LevelWarning},
		"its probes are off":       {probe.InventoryPort{Off: true}, 3, ""},
	} {
		r := &rack.Rack{Hosts: make([]rack.Host, 4)}
		c.port.Down = true
		r.Ports = []rack.Port{{Host: 0, InventoryPort: c.port}}
		for host := 1; host < 4; host++ {
			r.Ports = append(r.Ports, rack.Port{Host: host, InventoryPort: probe.InventoryPort{Down: host > c.working, Spare: true}})
		}
		got := problem.Level("")
		for _, finding := range r.Judge().Findings {
			got = got.Worse(r.LevelOf(&finding))
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
