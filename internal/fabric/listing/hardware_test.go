package listing

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// withHardware has a sick switch, a sound one, a water-cooled one and two that gave nothing.
func withHardware() *fabric.Verdict {
	now := time.Unix(600, 0).UTC()
	subnet := &graph.Subnet{From: host.PortID{Device: "mlx5_0", Number: 1}, Complete: true}
	add := func(name string, gap cable.Gap, h *phy.Hardware) {
		n := &graph.Node{
			GUID: link.GUID(0x0002c90300000100 + len(subnet.Nodes)), Role: graph.RoleSwitch, Name: name,
			VendorID: 0x2c9, DeviceID: 0xd2f2, Hardware: h, HardwareGap: gap,
		}
		n.Ports = []graph.Port{{Node: n}}
		subnet.Nodes = append(subnet.Nodes, n)
	}
	sound := func(serial string) *phy.Hardware {
		return &phy.Hardware{
			Time: now, Nameplate: phy.Nameplate{Part: "MQM9790-NS2F", Serial: serial}, Uptime: 72 * time.Hour,
			Temperature: phy.ChipTemperature{Now: 66, Peak: 71, Warning: 105, Clear: 95},
			Supplies: []phy.Supply{
				{Number: 0, Present: true, Powered: true, Watts: 236}, {Number: 1, Present: true, Powered: true, Watts: 41},
			},
			Fans: []phy.Fan{{Number: 1, RPM: 6100}, {Number: 2, RPM: 7400}},
		}
	}
	sick := sound("SN1")
	sick.Supplies[1] = phy.Supply{Number: 1, Present: true}
	sick.Fans[0] = phy.Fan{Number: 1, TooSlow: true, LowestRPM: 4500}
	add("leaf-1", cable.NoGap, sick)
	add("leaf-2", cable.NoGap, sound("SN2"))
	add("leaf-3", cable.NoGap, &phy.Hardware{Time: now, Temperature: phy.ChipTemperature{Now: 60}})
	add("spine-1", cable.GapUnsupported, &phy.Hardware{Time: now})
	add("spine-2", cable.GapPending, nil)
	subnet.Managers = []graph.SubnetManager{{Port: &subnet.Nodes[0].Ports[0], State: graph.ManagerMaster}}
	verdict, _ := new(fabric.Memory).Assess(&graph.Sweep{Subnets: []*graph.Subnet{subnet}, New: true}, now)
	return &verdict
}

func TestHardwareIsListed(t *testing.T) {
	for file, listing := range map[string]*Listing{
		"hardware.text":          New(withHardware(), Switches, false),
		"hardware-problems.json": New(withHardware(), Switches, true),
	} {
		var got strings.Builder
		path := filepath.Join("testdata", file)
		harness.Must(t, render.Write(&got, listing, render.Style{Format: render.Format(filepath.Ext(file)[1:])}))
		if *update {
			harness.Must(t, os.WriteFile(path, []byte(got.String()), 0o644))
		}
		want, _ := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got.String()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", file, diff)
		}
	}
}
