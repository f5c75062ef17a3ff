package listing

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

// troubled has a slow switch link, a host that is off, one that counts errors,
// and a port behind which nothing has ever answered.
func troubled() *fabric.Verdict {
	subnet := &graph.Subnet{From: host.PortID{Device: "mlx5_0", Number: 1}}
	add := func(role graph.NodeRole, name string, ports int) *graph.Node {
		number := len(subnet.Nodes) + 1
		n := &graph.Node{GUID: link.GUID(0x0002c90300000000 + number<<8), Role: role, Name: name, VendorID: 0x2c9, DeviceID: 0xd2f2}
		for i := range ports + 1 {
			n.Ports = append(n.Ports, graph.Port{Node: n, Number: i, Read: role == graph.RoleSwitch, State: link.Down, PhysicalState: link.Polling})
		}
		if role == graph.RoleHost {
			n.DeviceID, n.Ports[1].LID = 0x1021, uint16(number)
		} else {
			n.Ports[0].LID = uint16(number)
		}
		subnet.Nodes = append(subnet.Nodes, n)
		return n
	}
	modes := link.Modes{}.WithWidths(1, 2, 4).WithSpeeds(link.HDR, link.NDR)
	train := func(port *graph.Port, lanes int) {
		port.Read, port.State, port.Rate = true, link.Active, link.NewRate(lanes, link.NDR)
		port.Abilities = link.Abilities{Supported: modes, Enabled: modes}
	}
	connect := func(a, b *graph.Port, lanes int) {
		a.Far, b.Far = b, a
		train(a, lanes)
		train(b, lanes)
	}
	local, leaf, spine := add(graph.RoleHost, "admin mlx5_0", 1), add(graph.RoleSwitch, "leaf|1 <b>", 8), add(graph.RoleSwitch, "spine-1", 8)
	noisy, off := add(graph.RoleHost, "gpu10", 1), add(graph.RoleHost, "gpu9", 1)
	connect(&leaf.Ports[1], &local.Ports[1], 4)
	connect(&leaf.Ports[2], &noisy.Ports[1], 4)
	connect(&leaf.Ports[3], &off.Ports[1], 4)
	connect(&leaf.Ports[8], &spine.Ports[1], 2)
	train(&spine.Ports[2], 4)
	leaf.Ports[2].Counters = []host.Counter{{Name: "symbol_error", Value: 12}, {Name: "port_xmit_data", Value: 1 << 40}}
	subnet.Managers = []graph.SubnetManager{{Port: &spine.Ports[0], State: graph.ManagerSilent}, {Port: &local.Ports[1], State: graph.ManagerMaster}}

	var memory fabric.Memory
	sweep := &graph.Sweep{Subnets: []*graph.Subnet{subnet}, New: true}
	memory.Assess(sweep, time.Unix(0, 0))
	leaf.Ports[3], subnet.Nodes = leaf.Ports[4], subnet.Nodes[:4]
	leaf.Ports[3].Number = 3
	verdict, _ := memory.Assess(sweep, time.Unix(600, 0))
	return &verdict
}

func TestListings(t *testing.T) {
	for file, listing := range map[string]*Listing{
		"links.text":              New(troubled(), Links, false),
		"links-problems.json":     New(troubled(), Links, true),
		"links-problems.markdown": New(troubled(), Links, true),
		"hosts.text":              New(troubled(), Hosts, false),
		"hosts-problems.json":     New(troubled(), Hosts, true),
		"switches.text":           New(troubled(), Switches, false),
	} {
		var got strings.Builder
		path := filepath.Join("testdata", file)
		err := render.Write(&got, listing, render.Style{Format: render.Format(filepath.Ext(file)[1:])})
		if *update && err == nil {
			err = os.WriteFile(path, []byte(got.String()), 0o644)
		}
		want, _ := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got.String()); err != nil || diff != "" {
			t.Errorf("%s: error %v; (-want +got):\n%s", file, err, diff)
		}
	}
}

func TestAnEmptyListIsStillAList(t *testing.T) {
	for _, subject := range []Subject{Links, Hosts, Switches} {
		var got strings.Builder
		err := render.Write(&got, New(&fabric.Verdict{Level: problem.LevelOK}, subject, true), render.Style{Format: render.JSON})
		if err != nil || !strings.Contains(got.String(), `"`+string(subject)+`": []`) || !strings.Contains(got.String(), `"problems": []`) {
			t.Errorf("error %v, and:\n%s", err, &got)
		}
	}
}
