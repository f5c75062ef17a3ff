package listing

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/render"
)

// site is a subnet of switches with 64 ports.
type site struct {
	graph.Subnet
	// used counts each node's ports that have a cable.
	used map[*graph.Node]int
}

func (s *site) add(role graph.NodeRole, name string, ports int) *graph.Node {
	n := &graph.Node{GUID: link.GUID(0x0002c90300000000 + (len(s.Nodes)+1)<<8), Role: role, Name: name}
	for i := range ports + 1 {
		n.Ports = append(n.Ports, graph.Port{Node: n, Number: i, Read: true, State: link.Down, PhysicalState: link.Polling})
	}
	s.Nodes = append(s.Nodes, n)
	return n
}

func (s *site) switches(kind string, count int) (switches []*graph.Node) {
	for i := range count {
		switches = append(switches, s.add(graph.RoleSwitch, fmt.Sprintf("MF0;A09-P1-%s-%02d:MQM9701/U1", kind, i+1), 64))
	}
	return switches
}

func (s *site) cable(a, b *graph.Node) {
	modes := link.Modes{}.WithWidths(1, 2, 4).WithSpeeds(link.NDR)
	s.used[a]++
	s.used[b]++
	near, far := &a.Ports[s.used[a]], &b.Ports[s.used[b]]
	near.Far, far.Far = far, near
	for _, port := range []*graph.Port{near, far} {
		port.State, port.PhysicalState, port.Rate = link.Active, link.LinkUp, link.NewRate(4, link.NDR)
		port.Abilities = link.Abilities{Supported: modes, Enabled: modes}
	}
}

func (s *site) hosts(leaf *graph.Node, count int) {
	for range count {
		s.cable(leaf, s.add(graph.RoleHost, fmt.Sprintf("a08-p1-dgx-04-c%02d mlx5_5", len(s.Nodes)), 1))
	}
}

func (s *site) mesh(lower, upper []*graph.Node) {
	for _, a := range lower {
		for _, b := range upper {
			s.cable(a, b)
		}
	}
}

func newSite() *site { return &site{Subnet: graph.Subnet{Complete: true}, used: map[*graph.Node]int{}} }

func (s *site) pod(name string, leafCount, spineCount, hosts int) (leaves, spines []*graph.Node) {
	leaves, spines = s.switches(name+"LEAF", leafCount), s.switches(name+"SPINE", spineCount)
	for _, leaf := range leaves {
		s.hosts(leaf, hosts)
	}
	s.mesh(leaves, spines)
	return leaves, spines
}

func (s *site) listing() *Listing {
	s.Managers = []graph.SubnetManager{{Port: &s.Nodes[0].Ports[0], State: graph.ManagerMaster}}
	verdict, _ := new(fabric.Memory).Assess(&graph.Sweep{Subnets: []*graph.Subnet{&s.Subnet}, New: true}, time.Unix(0, 0))
	return New(&verdict, Links, false)
}

func halve(port *graph.Port) {
	port.Rate, port.Far.Rate = link.NewRate(2, link.NDR), link.NewRate(2, link.NDR)
}

func unplug(port *graph.Port) {
	for _, end := range []*graph.Port{port.Far, port} {
		*end = graph.Port{Node: end.Node, Number: end.Number, Read: true, State: link.Down, PhysicalState: link.Polling}
	}
}

func TestThePictureMarksFaultyAndMissingCables(t *testing.T) {
	s := newSite()
	leaves, _ := s.pod("IB", 31, 9, 16)
	halve(&leaves[1].Ports[3])
	halve(&leaves[4].Ports[17+2])
	unplug(&leaves[7].Ports[17+8])
	wirings := s.listing().pictureSection().Wirings
	if len(wirings) != 1 || len(wirings[0].Left.Switches) != 31 || len(wirings[0].Right.Switches) != 9 {
		t.Fatalf("got %+v", wirings)
	}
	var faults []string
	for _, cable := range wirings[0].Cables {
		if cable.Level != "" {
			faults = append(faults, fmt.Sprintln(cable.Left, cable.Right, cable.Level, cable.Absent))
		}
	}
	if want := []string{"4 2 critical false\n", "7 8 warning true\n"}; !slices.Equal(faults, want) {
		t.Errorf("the faulty cables are %q, want %q", faults, want)
	}
	leaf := wirings[0].Left.Switches[1]
	wantFault := "port 3 link_degraded, to a08-p1-dgx-04-c58 mlx5_5"
	if leaf.Name != "A09-P1-IBLEAF-02" || leaf.Ports[2].Level == "" || leaf.Faults[0].String() != wantFault {
		t.Errorf("the leaf of a slow host is %+v", leaf)
	}
}

func TestEachSwitchIsDrawnInItsTier(t *testing.T) {
	for want, build := range map[string]func(*site){
		"Leaves 1,  0": func(s *site) { s.pod("IB", 1, 0, 8) },
		"Switches 2, Their neighbors 1": func(s *site) {
			leaves, _ := s.pod("IB", 2, 0, 8)
			s.cable(leaves[0], leaves[1])
		},
		"Leaves 5, Spines 2": func(s *site) { // A server on a spine, and a leaf that has no hosts yet.
			_, spines := s.pod("IB", 4, 2, 8)
			s.hosts(spines[0], 1)
			s.mesh(s.switches("NEW", 1), spines)
		},
		"Leaves 8, Spines 4; Spines 4, Cores 3": func(s *site) {
			_, first := s.pod("A", 4, 2, 8)
			_, second := s.pod("B", 4, 2, 8)
			s.mesh(append(first, second...), s.switches("CORE", 3))
		},
		"Leaves 32, Spines 2; Leaves 32, Spines 3": func(s *site) { // The leaves' names interleave the pods.
			first, _ := s.pod("A", 32, 2, 2)
			second, _ := s.pod("B", 32, 3, 2)
			for i := range 32 {
				first[i].Name, second[i].Name = fmt.Sprint("leaf-", 2*i), fmt.Sprint("leaf-", 2*i+1)
			}
		},
		"Leaves 8, Spines 2; Leaves 32, Spines 2": func(s *site) { // The figure with the fault comes first.
			leaves, _ := s.pod("IB", 40, 2, 4)
			halve(&leaves[39].Ports[1])
		},
	} {
		s := newSite()
		build(s)
		var got []string
		for _, w := range s.listing().pictureSection().Wirings {
			got = append(got, fmt.Sprintf("%s %d, %s %d", w.Left.Title, len(w.Left.Switches), w.Right.Title, len(w.Right.Switches)))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestThePageHasItsProblemsFirstAndKeepsNamesText(t *testing.T) {
	var page strings.Builder
	if err := render.Write(&page, New(troubled(), Links, false), render.Style{Format: render.HTML}); err != nil {
		t.Fatal(err)
	}
	rest := page.String()
	for _, part := range []string{`id="problems"`, `class="wiring"`, ">leaf|1 &lt;b&gt;</text>", `id="links"`} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%s is missing or out of order in:\n%s", part, &page)
		}
	}
	if strings.Contains(page.String(), "leaf|1 <b>") {
		t.Error("a switch's name has become markup")
	}
}

// largeSite is a full tree of three tiers. Each pod has 1,024 ports of hosts, and adds 3,072 cables.
func largeSite(pods int) *site {
	s := newSite()
	cores := s.switches("CORE", 16*pods)
	for pod := range pods {
		leaves, spines := s.pod(fmt.Sprint("POD", pod, "-"), 32, 32, 32)
		halve(&leaves[pod].Ports[40])
		for i, spine := range spines {
			for uplink := range 32 {
				s.cable(spine, cores[(1024*pod+32*i+uplink)%len(cores)])
			}
		}
	}
	return s
}

func BenchmarkPage(b *testing.B) {
	for _, pods := range []int{2, 10} {
		verdict := largeSite(pods).listing().verdict
		b.Run(fmt.Sprint(1024*pods, "-host-ports"), func(b *testing.B) {
			for b.Loop() {
				if err := render.Write(io.Discard, New(verdict, Links, false), render.Style{Format: render.HTML}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
