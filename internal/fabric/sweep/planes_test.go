package sweep

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// xdrPlane runs at 1X XDR, between ports that claim 1X, 2X and 4X at NDR and XDR.
func xdrPlane() edits { return edits{29: 0x13, 30: 0x13, 31: 0x01, 56: 0x29, 62: 0x88, 63: 0x08} }

// planar is a fabric of four planes, each with one switch and both hosts. As in
// the kernel, the local port "parent" lacks queue pair 0 and "planes" lacks queue pair 1.
type planar struct{ *fakeFabric }

func newPlanar(t *testing.T) planar {
	f := newFake(t)
	here, there := f.add(host.ChannelAdapter, "here", 4), f.add(host.ChannelAdapter, "there", 4)
	for plane := 1; plane <= 4; plane++ {
		leaf := f.add(host.Switch, fmt.Sprint("leaf-plane-", plane), 2)
		for i, adapter := range []*fakeNode{here, there} {
			connect(leaf, 1+i, adapter, plane)
			leaf.ports[1+i].edit(xdrPlane())
		}
	}
	f.named("leaf-plane-2").manager, f.local["planes"] = 3, here
	return planar{f}
}

func (f planar) host() *host.Host {
	h := f.fakeFabric.host()
	planes := &h.Devices[0]
	planes.PCIAddress = "0000:05:00.0"
	for i := range planes.Ports {
		planes.Ports[i].Rate = link.NewRate(1, link.XDR)
	}
	h.Devices = slices.Insert(h.Devices, 0, host.Device{Name: "parent", Responsive: true, Identity: planes.Identity, Ports: []host.Port{{
		ID: host.PortID{Device: "parent", Number: 1}, Layer: link.InfiniBand, State: host.Read(link.Active),
		Rate: link.NewRate(4, link.XDR), SMDisabled: host.Read(true),
	}}})
	return h
}

func (f planar) access() Access {
	access := f.fakeFabric.access()
	access.Ports = f
	return access
}

func (f planar) Use(ctx context.Context, id host.PortID, work func(mad.Transport) error) error {
	return f.fakeFabric.Use(ctx, host.PortID{Device: "planes", Number: id.Number}, func(transport mad.Transport) error {
		return work(oneQueuePair{transport, id.Device == "planes"})
	})
}

type oneQueuePair struct {
	mad.Transport
	directed bool
}

func (q oneQueuePair) Send(request *mad.Packet, lid uint16, timeout time.Duration) error {
	if q.directed != (request[1] == 0x81) {
		return mad.ErrNoManagement
	}
	return q.Transport.Send(request, lid, timeout)
}

func problemsOf(subnets []*graph.Subnet) (found []string) {
	verdict, _ := new(fabric.Memory).Assess(&graph.Sweep{Subnets: subnets, New: true}, time.Now())
	for _, subnet := range verdict.Subnets {
		for _, problem := range subnet.Problems {
			found = append(found, problem.Message)
		}
	}
	for _, l := range verdict.Links {
		for _, problem := range l.Problems {
			found = append(found, fmt.Sprint(problem.Severity, ": ", problem.Message))
		}
	}
	return found
}

func TestSweepFromAMultiPlanePort(t *testing.T) {
	for _, chosen := range [][]host.PortID{nil, {{Device: "parent"}}, {{Device: "planes", Number: 3}}} {
		f := newPlanar(t)
		subnets, err := f.access().Sweep(t.Context(), f.host(), chosen, true)
		if err != nil || len(subnets) != 1 {
			t.Fatalf("from %v: %d subnets, %v", chosen, len(subnets), err)
		}
		f.expectWhole(subnets[0])
		if found := problemsOf(subnets); len(found) > 0 || subnets[0].From.Device != "parent" {
			t.Errorf("healthy planes, from %v: %q", subnets[0].From, found)
		}
		for _, n := range subnets[0].Nodes {
			if n.Role == graph.RoleSwitch && len(n.Ports[1].Counters) == 0 {
				t.Errorf("%s has no counters", n.Name)
			}
		}
	}
}

func TestASlowPlaneIsStillFound(t *testing.T) {
	f := newPlanar(t)
	f.named("there").ports[3].edit(edits{56: 0x09})
	subnets, _ := f.access().Sweep(t.Context(), f.host(), nil, false)
	if found := problemsOf(subnets); len(found) != 1 || !strings.Contains(found[0], "runs at 100 Gb/s (1X NDR), expected 200 Gb/s (1X XDR)") {
		t.Errorf("got %q", found)
	}
}

func TestPlanesSeenFromAnOrdinaryPort(t *testing.T) {
	f := fatTree(t, 2, 1)
	f.named("spine-0").ports[1].edit(xdrPlane())
	if found := problemsOf(f.sweep()); len(found) > 0 {
		t.Errorf("got %q", found)
	}
}

func TestNeighborOfAMultiPlanePort(t *testing.T) {
	f := newPlanar(t)
	f.named("here").ports[1].unplug()
	h := f.host()
	neighbors := NewNeighbors(f.access(), reading{h}, log.NewNopLogger())
	if err := neighbors.Once(t.Context()); err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, answer := range neighbors.follow(h) {
		got[answer.Port.Short()] = fmt.Sprint(answer.Cable.Neighbor.Name, " ", answer.Cable.Enabled().Mode(), " ", answer.Cable.Capped(), answer.Gap)
	}
	if got["parent:1"] != "leaf-plane-2 4X XDR false" || got["planes:4"] != "leaf-plane-4 1X XDR false" {
		t.Errorf("got %q", got)
	}
}

func TestAMultiPlanePortWithoutItsPlanesSaysWhatToDo(t *testing.T) {
	f := newPlanar(t)
	h := f.host()
	h.Devices = h.Devices[:1]
	if _, err := f.access().Sweep(t.Context(), h, nil, false); err == nil || !strings.Contains(err.Error(), "type SMI parent") {
		t.Errorf("got %v", err)
	}
}

func TestHalfRateCardsInASweep(t *testing.T) {
	hdr := edits{29: 0x13, 30: 0x13, 62: 0x46, 63: 0x06}
	for name, c := range map[string]struct {
		node string
		link edits
		want string
	}{
		"two lanes of HDR":  {"host-1-1", edits{31: 0x10}, "warning"},
		"four lanes of EDR": {"host-1-1", edits{62: 0x26}, "warning"},
		"a quarter":         {"host-1-1", edits{31: 0x01}, "critical"},
		"between switches":  {"spine-0", edits{31: 0x10}, "critical"},
	} {
		f, changes := fatTree(t, 2, 1), maps.Clone(hdr)
		maps.Copy(changes, c.link)
		f.named(c.node).ports[1].edit(changes)
		if found := problemsOf(f.sweep()); len(found) != 1 || !strings.HasPrefix(found[0], c.want) {
			t.Errorf("%s: got %q, want one %s", name, found, c.want)
		}
	}
}

func TestPlanesArePairedByWhatASweepReadsOfSysfs(t *testing.T) {
	archive, err := tree.ReadArchive(harness.Fixture(t, "field/xdr-smi"))
	harness.Must(t, err)
	h, err := sysfs.NewReader(archive, func(string) bool { return true }).Read(t.Context(), sysfs.Links)
	harness.Must(t, err)
	origins, _ := originsOf((&node.Evidence{Host: h}).Outward(), nil)
	for i, o := range origins {
		if o.port.Device != fmt.Sprint("mlx5_", i) || len(o.planes) != 4 || o.planes[3] != (host.PortID{Device: fmt.Sprint("smi", i), Number: 4}) {
			t.Errorf("origin %d is %+v", i, o)
		}
	}
	if len(origins) != 4 {
		t.Errorf("%d origins", len(origins))
	}
}
