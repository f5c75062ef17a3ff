package sweep

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
)

func (f *fakeFabric) sweep(chosen ...host.PortID) []*graph.Subnet {
	f.t.Helper()
	subnets, err := f.access().Sweep(f.t.Context(), f.host(), chosen, true)
	if err != nil {
		f.t.Fatal(err)
	}
	return subnets
}

// ends lists each port that has a link, and where it leads.
func ends(subnet *graph.Subnet) (list []string) {
	for _, n := range subnet.Nodes {
		for _, port := range n.Ports {
			if port.Up() && port.Far == nil {
				list = append(list, fmt.Sprint(n.Name, ":", port.Number, " ?"))
			} else if port.Up() {
				list = append(list, fmt.Sprint(n.Name, ":", port.Number, " ", port.Far.Node.Name, ":", port.Far.Number))
			}
		}
	}
	slices.Sort(list)
	return list
}

func (f *fakeFabric) ends() (list []string) {
	for _, n := range f.nodes {
		for _, port := range n.ports {
			if port.far != nil {
				list = append(list, fmt.Sprint(n.name, ":", port.number, " ", port.far.node.name, ":", port.far.number))
			}
		}
	}
	slices.Sort(list)
	return list
}

func (f *fakeFabric) expectWhole(subnet *graph.Subnet) {
	f.t.Helper()
	if diff := cmp.Diff(f.ends(), ends(subnet)); diff != "" || !subnet.Complete {
		f.t.Errorf("complete %v; ends (-want +got):\n%s", subnet.Complete, diff)
	}
}

func TestSweepFindsEveryCableAndCounter(t *testing.T) {
	f := fatTree(t, 4, 3)
	connect(f.named("spine-0"), 5, f.named("host-3-2"), 2) // An adapter with both ports on the subnet.
	connect(f.named("spine-1"), 5, f.named("spine-2"), 5)
	subnet := f.sweep()[0]
	f.expectWhole(subnet)
	if subnet.ID() != f.named("spine-0").guid || subnet.Masters() != host.Read(1) {
		t.Errorf("subnet %v with masters %v", subnet.ID(), subnet.Masters())
	}
	for _, n := range subnet.Nodes {
		for _, port := range n.Ports {
			want := host.Reading[uint64]{}
			if n.Role == graph.RoleSwitch && port.Up() {
				want = host.Read(uint64(port.Number))
			}
			if got := host.Find(port.Counters, "symbol_error"); got != want {
				t.Errorf("%s port %d has %v symbol errors, want %v", n.Name, port.Number, got, want)
			}
		}
	}
}

func TestSweepOfUnusualCabling(t *testing.T) {
	for name, build := range map[string]func(f *fakeFabric, local *fakeNode){
		"two adapters back to back": func(f *fakeFabric, local *fakeNode) {
			connect(local, 1, f.add(host.ChannelAdapter, "other", 1), 1)
		},
		"an adapter cabled to itself": func(_ *fakeFabric, local *fakeNode) { connect(local, 1, local, 2) },
		"a switch cabled to itself, and a router": func(f *fakeFabric, local *fakeNode) {
			looped := f.add(host.Switch, "looped", 254)
			connect(local, 2, looped, 254)
			connect(looped, 1, looped, 200)
			connect(looped, 2, f.add(host.Router, "router", 2), 2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t)
			f.local["mlx5_0"] = f.add(host.ChannelAdapter, "local", 2)
			build(f, f.local["mlx5_0"])
			subnets := f.sweep()
			if f.expectWhole(subnets[0]); len(subnets) != 1 {
				t.Errorf("%d subnets", len(subnets))
			}
		})
	}
}

func TestSilentSwitchCostsAboutOneTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := fatTree(t, 36, 2)
		f.named("spine-0").silent = true
		start := time.Now()
		subnet := f.sweep()[0]
		own := attempts * f.access().Limits.Timeout
		if took := time.Since(start); took < own || took > own*3/2 {
			t.Errorf("36 cables to a silent switch took %v, and one takes %v", took, own)
		}
		unanswered := slices.DeleteFunc(ends(subnet), func(end string) bool { return !strings.HasSuffix(end, ":3 ?") })
		if subnet.Complete || len(subnet.Nodes) != len(f.nodes)-1 || len(unanswered) != 36 {
			t.Errorf("complete %v, %d nodes of %d, unanswered %v", subnet.Complete, len(subnet.Nodes), len(f.nodes), unanswered)
		}
	})
}

func TestLossyCableIsRoutedAround(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := fatTree(t, 4, 2)
		f.named("spine-0").ports[3].drops = func(a mad.Attribute) bool { return a != mad.AttrNodeInfo }
		f.named("spine-0").ports[4].drops = func(mad.Attribute) bool { return true } // The other direction works.
		f.expectWhole(f.sweep()[0])
	})
}

func TestDuplicateGUIDMakesAPartialResult(t *testing.T) {
	f := fatTree(t, 2, 1)
	f.named("host-1-2").guid = f.named("host-1-1").guid
	subnet := f.sweep()[0]
	if subnet.Complete || !slices.Contains(ends(subnet), "leaf-1:2 ?") || !slices.Contains(ends(subnet), "leaf-1:1 host-1-1:1") {
		t.Errorf("complete %v, ends %v", subnet.Complete, ends(subnet))
	}
}

func TestChainBeyondTheHopLimitMakesAPartialResult(t *testing.T) {
	f := newFake(t)
	last := f.add(host.ChannelAdapter, "local", 2)
	f.local["mlx5_0"] = last
	for i := range 70 {
		next := f.add(host.Switch, fmt.Sprint("switch-", i), 2)
		connect(last, 2, next, 1)
		last = next
	}
	if subnet := f.sweep()[0]; subnet.Complete || len(subnet.Nodes) != 64 {
		t.Errorf("complete %v with %d nodes, want the local one and 63", subnet.Complete, len(subnet.Nodes))
	}
}

func TestEachSubnetIsSweptOnce(t *testing.T) {
	f := fatTree(t, 2, 1)
	f.sweep()
	alone := f.sent
	f.local["mlx5_1"], f.sent = f.named("host-1-1"), 0
	if subnets := f.sweep(); len(subnets) != 1 || f.sent != alone {
		t.Errorf("two ports on one subnet: %d subnets by %d queries, want 1 by %d", len(subnets), f.sent, alone)
	}
	if from := f.sweep(host.PortID{Device: "mlx5_1"}, host.PortID{Device: "mlx5_0"})[0].From; from.Device != "mlx5_1" {
		t.Errorf("swept from %v, not from the first choice", from)
	}
	connect(f.local["mlx5_0"], 2, f.add(host.Switch, "storage", 8), 1)
	if subnets := f.sweep(); len(subnets) != 2 || subnets[1].ID() != f.named("storage").guid {
		t.Errorf("one adapter on two subnets: got %d", len(subnets))
	}
}

func TestOnlyAChosenPortMustWork(t *testing.T) {
	f := fatTree(t, 2, 1)
	f.local["mlx5_1"] = f.named("host-1-1")
	f.local["mlx5_0"].openErr = mad.ErrNoAccess
	f.expectWhole(f.sweep()[0])
	for _, device := range []string{"mlx5_0", "mlx5_typo"} {
		subnets, err := f.access().Sweep(t.Context(), f.host(), []host.PortID{{Device: device}, {Device: "mlx5_1"}}, false)
		if len(subnets) != 1 || err == nil || !strings.HasPrefix(err.Error(), device) {
			t.Errorf("choosing %s first gave %d subnets and %v", device, len(subnets), err)
		}
	}
}

func TestOverlappingPartialSweepsGiveOneSubnet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := fatTree(t, 2, 1)
		f.local["mlx5_1"] = f.named("host-1-1")
		f.named("spine-0").ports[2].drops = func(mad.Attribute) bool { return true }
		subnets := f.sweep()
		if len(subnets) != 1 || subnets[0].From.Device != "mlx5_1" {
			t.Errorf("got %d subnets, the first from %v", len(subnets), subnets[0].From)
		}
	})
}

func TestSweepSaysWhyItCannotStart(t *testing.T) {
	for want, spoil := range map[string]func(*fakeFabric, *host.Host) []host.PortID{
		"this host has no InfiniBand port": func(_ *fakeFabric, h *host.Host) []host.PortID { h.Devices = nil; return nil },
		"mlx5_9: no such InfiniBand port":  func(*fakeFabric, *host.Host) []host.PortID { return []host.PortID{{Device: "mlx5_9"}} },
		"mlx5_0 port 2: the link is down":  func(*fakeFabric, *host.Host) []host.PortID { return []host.PortID{{Device: "mlx5_0", Number: 2}} },
		"a virtual function":               func(_ *fakeFabric, h *host.Host) []host.PortID { h.Devices[0].VirtualFunction = true; return nil },
		"mlx5_0 port 1: cannot open":       func(f *fakeFabric, _ *host.Host) []host.PortID { f.openErr = mad.ErrNoAccess; return nil },
		"M_Key":                            func(f *fakeFabric, _ *host.Host) []host.PortID { f.local["mlx5_0"].silent = true; return nil },
	} {
		synctest.Test(t, func(t *testing.T) {
			f := fatTree(t, 1, 1)
			h := f.host()
			subnets, err := f.access().Sweep(t.Context(), h, spoil(f, h), false)
			if len(subnets) != 0 || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %d subnets and %v, want %q", len(subnets), err, want)
			}
		})
	}
}

func TestFDR10IsAskedOfMellanoxDevicesOnly(t *testing.T) {
	f := fatTree(t, 1, 1)
	leaf := f.named("leaf-0")
	leaf.ports[1].mellanox = edits{7: 1, 11: 1, 15: 1}
	for id, want := range map[uint16]link.Speed{0xc738: link.FDR10, 0x7220: link.QDR} {
		leaf.deviceID = id
		if got := f.sweep()[0].Nodes[1].Ports[1].Rate.Speed; got != want {
			t.Errorf("device %#x runs at %v, want %v", id, got, want)
		}
	}
}

func TestParsePort(t *testing.T) {
	for text, want := range map[string]host.PortID{
		"mlx5_0": {Device: "mlx5_0"}, "mlx5_0:2": {Device: "mlx5_0", Number: 2},
		"": {}, ":1": {}, "mlx5_0:": {}, "mlx5_0:0": {}, "mlx5_0:256": {}, "mlx5_0:1:1": {},
	} {
		if got, err := ParsePort(text); got != want || (err != nil) != (want == host.PortID{}) {
			t.Errorf("ParsePort(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}
