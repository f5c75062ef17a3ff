package state

import (
	"slices"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

func holding(length time.Duration, names ...string) *Holding {
	return &Holding{HoldRequest: incident.HoldRequest{Duration: length, Names: names}, Given: time.Now()}
}

func TestWhatANameHoldsOnASweeper(t *testing.T) {
	const leafName = "MF0;leaf-3:MQM9700/U1"
	end := func(guid link.GUID, port int, name string, role graph.NodeRole) graph.End {
		return graph.End{EndID: link.EndID{GUID: guid, Port: port}, Name: name, Role: role}
	}
	cables := [][2]graph.End{
		{end(3, 1, leafName, graph.RoleSwitch), end(17, 1, "gpu017 mlx5_0", graph.RoleHost)},
		{end(1, 9, "spine-1", graph.RoleSwitch), end(3, 33, leafName, graph.RoleSwitch)},
		{end(4, 1, "leaf-4", graph.RoleSwitch), end(99, 1, "mgmt1 mlx5_0", graph.RoleHost)},
	}
	for name, want := range map[string]struct {
		cables   []int
		switches []string
	}{
		"leaf-3": {[]int{0, 1}, []string{leafName}}, "leaf-3:33": {[]int{1}, nil}, "gpu017": {[]int{0}, nil},
		"mgmt1": {[]int{2}, nil}, "leaf-9": {},
	} {
		memory := &Memory{}
		memory.Node = "mgmt1"
		for _, ends := range cables {
			memory.Fabric.Cables = append(memory.Fabric.Cables, &fabric.CableHistory{Ends: ends})
		}
		receipt := holding(time.Hour, name).Apply(memory)
		var covered []int
		for i, ends := range cables {
			if memory.Holds.Held().CoversCable(ends[0].EndID, ends[1].EndID) {
				covered = append(covered, i)
			}
		}
		if !slices.Equal(covered, want.cables) || receipt.Cables != len(covered) || !slices.Equal(receipt.Switches, want.switches) {
			t.Errorf("%s covers %v; the receipt is %+v", name, covered, receipt)
		}
	}
}

func TestWaitingHoldsAreCarriedOutInTheOrderGivenWhateverTheClockSaid(t *testing.T) {
	store, path := storeWith(t, "mlx5_0", "mlx5_1")
	give(t, path, Order{Hold: holding(time.Hour, "mlx5_0", "mlx5_1")})
	ending := holding(0, "mlx5_0")
	ending.Given = ending.Given.Add(-time.Hour)
	give(t, path, Order{Hold: ending})
	store.Save()
	if holds := stored(t, path).Holds; len(holds) != 1 || holds[0].What != "mlx5_1" {
		t.Errorf("the file has %+v", holds)
	}
}

func TestAHoldFromAPeerIsSavedBeforeItIsConfirmed(t *testing.T) {
	store, path := storeWith(t, "mlx5_0")
	request := incident.HoldRequest{Duration: time.Hour}
	if receipt := store.Hold(request); receipt.Unsaved || len(stored(t, path).Holds) != 1 {
		t.Errorf("the receipt is %+v, and the file %s", receipt, content(t, path))
	}
	unwritable, _ := open(path + "/below/a/file")
	if receipt := unwritable.Hold(request); !receipt.Unsaved || len(live(unwritable).Holds) != 1 {
		t.Errorf("the receipt is %+v", receipt)
	}
}
