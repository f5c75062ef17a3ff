package node_test

import (
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

func TestADeclaredNameIsNeverComparedWithAMeasuredOne(t *testing.T) {
	for _, c := range []struct {
		a, b link.SwitchIDs
		want link.Relation
	}{
		{link.SwitchIDs{Measured: "x"}, link.SwitchIDs{Declared: "x"}, link.UnknownSwitch},
		{link.SwitchIDs{Measured: "x", Declared: "d"}, link.SwitchIDs{Declared: "d"}, link.SameSwitch},
		{link.SwitchIDs{Measured: "x", Declared: "d"}, link.SwitchIDs{Measured: "y", Declared: "d"}, link.OtherSwitch},
		{link.SwitchIDs{Measured: "x", Declared: "d"}, link.SwitchIDs{Measured: "x", Declared: "e"}, link.SameSwitch},
		{link.SwitchIDs{}, link.SwitchIDs{}, link.UnknownSwitch},
	} {
		if got := c.a.RelationTo(c.b); got != c.want || c.b.RelationTo(c.a) != got {
			t.Errorf("%v and %v: got %d, want %d", c.a, c.b, got, c.want)
		}
	}
}

func TestWhereAPortsSwitchComesFrom(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	id := s.port(0).ID
	want := func(name string, source link.SwitchSource) {
		t.Helper()
		if s.want(); s.verdict.Ports[0].Switches.Switch().Name != name || s.verdict.Ports[0].Switches.Switch().Source != source {
			t.Errorf("got %+v, want %s by %s", s.verdict.Ports[0].Switches, name, source)
		}
	}
	want("", "")
	s.Topology = &node.Topology{Group: "su1"}
	want("su1", link.SwitchByTopology)
	s.Rules = []config.Rule{{Switch: "mine"}}
	want("mine", link.SwitchByConfig)
	s.LLDP = []node.LLDPAnswer{{Port: id, Neighbor: link.Neighbor{Name: "leaf-03", Chassis: "c", PortName: "17"}}}
	want("leaf-03", link.SwitchByLLDP)
	s.restart()
	s.LLDP = []node.LLDPAnswer{{Port: id}}
	want("leaf-03", link.SwitchByLLDP)
	s.LLDP[0].Silent = true
	want("mine", link.SwitchByConfig)
	s.Cables[id] = link.Cable{Neighbor: link.Neighbor{GUID: 7, Port: 1}}
	want("0x0000000000000007", link.SwitchByNeighbor)
}
