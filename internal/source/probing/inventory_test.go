package probing

import (
	"path/filepath"
	"testing"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/source/jobs"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestAnInventoryHasFreshReadingsAndThePortsThatAreDown(t *testing.T) {
	sysfs, config := harness.Unpack(t, "gpu-node"), filepath.Join(t.TempDir(), "config.yml")
	harness.SetFile(t, config, "ports: [{device: mlx5_2, probes: off}, {switch: leaf-1}]")
	m, err := machine.Open(machine.Options{SysfsPath: sysfs, ConfigPath: config, NodeName: "gpu1", Allows: func(string) bool { return true }, Logger: log.NewNopLogger()}, machine.Stateless)
	harness.Must(t, err)
	_, err = m.Refresh(t.Context())
	harness.Must(t, err)
	source := NewSource(m, Config{Settings: mesh.DefaultSettings(), Jobs: &jobs.Source{}, Client: &peer.Client{Transport: probe.RDMA}, Logger: log.NewNopLogger()})
	harness.SetPort(t, sysfs, "mlx5_0", "counters/symbol_error", "12", "counters/link_downed", "3")
	harness.SetPort(t, sysfs, "mlx5_1", "state", "1: DOWN", "phys_state", "2: Polling")

	ports := map[string]probe.InventoryPort{}
	for _, port := range (answeringNode{source.node, m}).Inventory(t.Context(), peer.Question{Readings: true}).Ports {
		ports[port.ID.Device] = port
	}
	first := ports["mlx5_0"]
	if r := first.Reading; first.Down || first.SwitchName != "leaf-1" || first.Ceiling == 0 || r.Counts[probe.CountSymbolErrors] != 12 || r.Counts[probe.CountLosses] != 3 || r.ErrorLimit == 0 {
		t.Errorf("mlx5_0 is %+v with %+v", first, r)
	}
	if down, off := ports["mlx5_1"], ports["mlx5_2"]; !down.Down || down.Spare || down.Off || !off.Off {
		t.Errorf("mlx5_1 is %+v, and mlx5_2 is %+v", down, off)
	}
}
