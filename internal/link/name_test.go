package link

import (
	"cmp"
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func TestADefaultNameGetsItsID(t *testing.T) {
	const id = "0x2c5eab0300b87b40"
	for _, name := range []string{
		"Quantum-2 Mellanox Technologies", "SwitchX -  Mellanox Technologies", "quantum mellanox technologies",
		"MT4129 ConnectX7   Mellanox Technologies", "ISR9024D-M Voltaire", "localhost.localdomain mlx5_0",
		"MF0;switch:MQM9700/U1", "cumulus", "sonic",
	} {
		got := NodeName(name, id)
		if description, cut := CutID(got); got != name+" ("+id+")" || description != name || cut != id {
			t.Errorf("%q is named %q, which is cut into %q and %q", name, got, description, cut)
		}
	}
	for _, name := range []string{
		"MF0;A09-P1-IBLEAF-04-04:MQM9701/U1", "MF0;switch-b87b40:MQM9700/U1", "a08-p1-dgx-04-c01 mlx5_0",
		"sonic mlx5_0", "voltaire mlx5_0",
	} {
		if got := NodeName(name, id); got != name {
			t.Errorf("%q is named %q", name, got)
		}
	}
	if got := NodeName("", id); got != id {
		t.Errorf("a node with no description is named %q", got)
	}
}

func TestPortsAsTheFaceplateHasThem(t *testing.T) {
	for _, test := range []struct {
		description   string
		device        uint32
		ports, number int
		want          string
	}{
		{"MF0;leaf:MQM9700/U1", 0xd2f2, 65, 1, "1/1 (IB port 1)"},
		{"Quantum-2 Mellanox Technologies", 0xd2f2, 65, 18, "9/2 (IB port 18)"},
		{"leaf", 0xd2f2, 65, 64, "32/2 (IB port 64)"},
		{"leaf", 0xd2f2, 65, 65, "65"},
		{"leaf", 0xd2f2, 129, 7, "2/2/1 (IB port 7)"},
		{"leaf", 0xd2f0, 41, 17, "17"},
		{"leaf", 0xd2f0, 81, 10, "5/2 (IB port 10)"},
		{"MF0;core:MCS8500/L01/U1", 0xd2f0, 81, 10, "10"},
		{"leaf", 0xcf08, 37, 10, "10"},
	} {
		if got := PanelOf(test.description, test.device, test.ports).Faceplate(test.number).PortName(test.number); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestANeighborIsStoredWhole(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		panel := PanelOf("leaf", rapid.SampledFrom([]uint32{0xd2f0, 0xd2f2}).Draw(t, "device"), rapid.IntRange(1, 129).Draw(t, "ports"))
		port := rapid.IntRange(0, 255).Draw(t, "port")
		neighbor := Neighbor{Name: "leaf", GUID: 1, Port: port, Faceplate: panel.Faceplate(port)}
		if marked := neighbor.Faceplate; marked.Cage != 0 && panel.Number(marked) != port {
			t.Fatalf("%s on %+v is port %d, want %d", marked, panel, panel.Number(marked), port)
		}
		stored, _ := json.Marshal(neighbor)
		var read Neighbor
		if err := json.Unmarshal(stored, &read); err != nil || read != neighbor {
			t.Fatalf("%s is read as %+v, with the error %v", stored, read, err)
		}
	})
}

func TestBriefNames(t *testing.T) {
	for name, want := range map[string]string{
		"MF0;A09-P1-IBLEAF-04-04:MQM9701/U1": "A09-P1-IBLEAF-04-04", "MF0;switch:MQM9700/U1 (0x01)": "switch (0x01)",
		"MF0;core:MCS8500/L01/U1": "", "MF0;xdr:Q3400_RA/U2": "", "rack7/U1": "", "leaf (old)": "",
	} {
		if got := Brief(name); got != cmp.Or(want, name) {
			t.Errorf("%q is %q", name, got)
		}
	}
}
