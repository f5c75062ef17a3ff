package cabling_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// site is a fabric that a test cables, with a sweeper's memory of it.
type site struct {
	t      testing.TB
	nodes  []*graph.Node
	byName map[string]*graph.Node
	memory state.Memory
	now    time.Time
}

// treeShape is a fat tree. Each pod has its hosts, and a leaf for each rail.
type treeShape struct {
	pods, hosts, rails, spines int
	// railsPerLeaf is 1 by default. With all rails on a leaf, it is the top of a rack.
	railsPerLeaf int
	// cores makes a third tier, and gives each pod its own spines.
	cores int
}

// firstUplink is the leaf's port for spine 0.
const firstUplink = 65

// newSite names the nodes like "gpu1 mlx5_0", "leaf-0-1" for rail 1 of pod 0, and "spine-0".
func newSite(t testing.TB, shape treeShape) *site {
	s := &site{t: t, byName: map[string]*graph.Node{}, now: time.Unix(1e9, 0)}
	perLeaf := max(shape.railsPerLeaf, 1)
	leaves, spines := shape.rails/perLeaf, s.addSwitches("spine-", shape.spines*(1-min(shape.cores, 1)), shape.pods*shape.rails+4)
	cores := s.addSwitches("core-", shape.cores, shape.pods)
	for pod := range shape.pods {
		down := 1 + pod*leaves
		if shape.cores > 0 {
			spines, down = s.addSwitches(fmt.Sprint("spine-", pod, "-"), shape.spines, leaves+shape.cores), 1
			for i, core := range cores {
				plug(&spines[i%len(spines)].Ports[1+leaves+i], &core.Ports[1+pod])
			}
		}
		for l, leaf := range s.addSwitches(fmt.Sprint("leaf-", pod, "-"), leaves, firstUplink+shape.spines) {
			for i, spine := range spines {
				plug(&leaf.Ports[firstUplink+i], &spine.Ports[down+l])
			}
			for i := range shape.hosts * perLeaf {
				s.addAdapter(fmt.Sprintf("gpu%d mlx5_%d", pod*shape.hosts+i/perLeaf+1, l*perLeaf+i%perLeaf), &leaf.Ports[1+i])
			}
		}
	}
	return s
}

// newRack has 8 hosts of 4 rails, and 4 spines.
func newRack(t testing.TB) *site {
	return newSite(t, treeShape{pods: 1, hosts: 8, rails: 4, spines: 4})
}

func (s *site) add(role graph.NodeRole, name string, ports int) *graph.Node {
	n := &graph.Node{GUID: link.GUID(0x100 + len(s.nodes)), Role: role, Name: name, Ports: make([]graph.Port, ports+1)}
	for i := range n.Ports {
		n.Ports[i] = graph.Port{Node: n, Number: i, Read: true, State: link.Down, PhysicalState: link.Polling}
	}
	s.nodes, s.byName[name] = append(s.nodes, n), n
	return n
}

func (s *site) addSwitches(prefix string, count, ports int) (switches []*graph.Node) {
	for i := range count {
		switches = append(switches, s.add(graph.RoleSwitch, fmt.Sprint(prefix, i), ports))
	}
	return switches
}

func (s *site) addAdapter(name string, to *graph.Port) {
	plug(&s.add(graph.RoleHost, name, 1).Ports[1], to)
}

func (s *site) port(name string, number int) *graph.Port { return &s.byName[name].Ports[number] }

// adapter is the port of an adapter, by the name that it was made with.
func (s *site) adapter(host, rail int) *graph.Port {
	return s.port(fmt.Sprintf("gpu%d mlx5_%d", host, rail), 1)
}

func plug(a, b *graph.Port) {
	a.Far, b.Far = b, a
	for _, port := range []*graph.Port{a, b} {
		port.State, port.PhysicalState, port.Rate, port.MTU = link.Active, link.LinkUp, link.NewRate(4, link.NDR), 4096
	}
}

func unplug(port *graph.Port) {
	for _, end := range []*graph.Port{port.Far, port} {
		end.Far, end.State, end.PhysicalState, end.Rate = nil, link.Down, link.Polling, link.Rate{}
	}
}

// cross swaps the cables in two ports.
func cross(a, b *graph.Port) {
	farA, farB := a.Far, b.Far
	plug(a, farB)
	plug(b, farA)
}

func move(port, to *graph.Port) {
	unplug(port)
	plug(port, to)
}

func (s *site) switchOff(name string) {
	for i := range s.byName[name].Ports {
		if port := s.port(name, i); port.Far != nil {
			unplug(port)
		}
	}
}

// sweep has the nodes that can be reached from the first.
func (s *site) sweep() *graph.Sweep {
	subnet := &graph.Subnet{Nodes: []*graph.Node{s.nodes[0]}, Complete: true}
	subnet.Managers = []graph.SubnetManager{{Port: &s.nodes[0].Ports[0], State: graph.ManagerMaster}}
	reached := map[*graph.Node]bool{s.nodes[0]: true}
	for i := 0; i < len(subnet.Nodes); i++ {
		for k := range subnet.Nodes[i].Ports {
			port := &subnet.Nodes[i].Ports[k]
			if port.Far != nil && !reached[port.Far.Node] {
				reached[port.Far.Node], subnet.Nodes = true, append(subnet.Nodes, port.Far.Node)
			}
			subnet.Complete = subnet.Complete && (port.Far != nil || !port.Up())
		}
	}
	return &graph.Sweep{Subnets: []*graph.Subnet{subnet}, New: true}
}

// planOf is the fabric as it is now: with GUIDs, like ibnetdiscover's output, or by name alone, like a spreadsheet.
func (s *site) planOf(withGUIDs bool, keep func(near, far *graph.Node) bool) *cabling.Plan {
	plan, index := &cabling.Plan{Whole: withGUIDs}, map[*graph.Node]int{}
	endOf := func(port *graph.Port) cabling.PlannedEnd {
		if _, known := index[port.Node]; !known {
			index[port.Node], plan.Nodes = len(plan.Nodes), append(plan.Nodes, cabling.PlannedNode{Name: port.Node.Name})
			if withGUIDs {
				plan.Nodes[index[port.Node]].GUID = port.Node.GUID
			}
		}
		return cabling.PlannedEnd{Node: index[port.Node], Port: port.Number}
	}
	for _, port := range s.cables() {
		if keep == nil || keep(port.Node, port.Far.Node) {
			plan.Cables = append(plan.Cables, cabling.PlannedCable{endOf(port), endOf(port.Far)})
		}
	}
	return plan
}

// cables has the port of each on the node that was added first, which is the upper one.
func (s *site) cables() (ports []*graph.Port) {
	for _, n := range s.nodes {
		for i := range n.Ports {
			if port := &n.Ports[i]; port.Far != nil && port.ID().Compare(port.Far.ID()) < 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

func (s *site) judge(plan *cabling.Plan) fabric.Verdict {
	s.now, s.memory.Fabric.Plan = s.now.Add(time.Minute), plan
	verdict, _ := s.memory.Fabric.Assess(s.sweep(), s.now)
	return verdict
}

// expect compares the messages of all cabling problems.
func (s *site) expect(plan *cabling.Plan, want ...string) fabric.Verdict {
	s.t.Helper()
	verdict := s.judge(plan)
	var got []string
	for _, found := range verdict.Cabling.Problems {
		got = append(got, found.Message)
		if found.Severity != problem.Warning {
			s.t.Errorf("%s is %s", found.Kind, found.Severity)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("cabling problems (-want +got):\n%s", diff)
	}
	return verdict
}

// restart keeps only what the state file would.
func (s *site) restart() {
	stored, err := json.Marshal(s.memory)
	if s.memory = (state.Memory{}); err != nil || json.Unmarshal(stored, &s.memory) != nil {
		s.t.Fatalf("cannot store the memory: %v", err)
	}
}

// followAdvice runs the forget commands that the problems give, as long as there are any.
func (s *site) followAdvice(plan *cabling.Plan, problems []cabling.Problem) {
	for commands := len(problems); commands > 0 && len(problems) > 0; commands-- {
		_, command, _ := strings.Cut(problems[0].Advice, "`ib_exporter forget --cabling ")
		command, _, _ = strings.Cut(command, "`")
		words := strings.Fields(command)
		if quoted := strings.Trim(command, "'"); quoted != command {
			words = []string{quoted}
		}
		for _, word := range words {
			if s.memory.AcceptCabling(state.Named(word)).Empty() {
				s.t.Errorf("%q accepts nothing", word)
			}
		}
		s.restart()
		problems = s.judge(plan).Cabling.Problems
	}
}

func (s *site) forget(names ...string) state.Forgotten {
	s.t.Helper()
	var choices []state.Choice
	for _, name := range names {
		choices = append(choices, state.Named(name))
	}
	defer s.restart()
	return s.memory.Forget(choices...)
}
