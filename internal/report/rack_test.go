package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
)

func dgx(number int) string { return fmt.Sprintf("a08-p1-dgx-04-c%02d", number) }

func adapter(number int) host.PortID {
	return host.PortID{Device: fmt.Sprint("mlx5_", number), Number: 1}
}

// soundRack has six hosts, of which each has done well with the next on every rail.
func soundRack(rails int) *rack.Rack {
	const hosts = 6
	r := &rack.Rack{Transport: probe.RDMA}
	for h := range hosts {
		r.Hosts = append(r.Hosts, rack.Host{Entry: dgx(h+1) + ":19316", Name: dgx(h + 1)})
		for rail := range rails {
			r.Ports = append(r.Ports, rack.Port{Host: h, InventoryPort: probe.InventoryPort{
				ID: adapter(rail), Rail: adapter(rail).Device + "/1/InfiniBand", Ceiling: 50e9,
			}})
			r.Tests = append(r.Tests, rack.PairTest{
				Ends: [2]int{h*rails + rail, (h+1)%hosts*rails + rail}, Sent: [2]float64{48e9, 48e9},
				WriteLatency: 1500, ReadLatency: 3000,
			})
		}
	}
	return r
}

func rackReport(r *rack.Rack) *report.Rack {
	return report.DescribeRack(r, now, now.Add(time.Minute), "1.2.3")
}

// unwrapped is a report's text with single spaces.
func unwrapped(t *testing.T, subject render.Report) string {
	return strings.Join(strings.Fields(written(t, subject, render.Style{})), " ")
}

func TestARackOverTCPFailsOnAnOpenProblemAndSaysWhatWasNotTested(t *testing.T) {
	r := soundRack(1)
	r.Transport = probe.TCP
	for i := range r.Ports {
		r.Ports[i].InventoryPort = probe.InventoryPort{Rail: "tcp"}
	}
	wantAll(t, unwrapped(t, rackReport(r)), `\AOK: 6 of 6 hosts passed over TCP; no InfiniBand or RoCE port was tested with RDMA Measured`)

	r.Hosts[2].Problems = judge(t, "trained-1x", dgx(3)).Verdict.InventoryProblems()
	described := rackReport(r)
	wantAll(t, unwrapped(t, described), `\ACRITICAL: 5 of 6 hosts passed over TCP; .* look at a08-p1-dgx-04-c03 mlx4_0 port 1 \(faulty\)`,
		`link_degraded: mlx4_0 port 1 runs at 2.5 Gb/s`, `a08-p1-dgx-04-c03 faulty 384`)
	if described.Status.ExitCode() != 2 {
		t.Errorf("the status is %s", described.Status)
	}
}

func TestAProblemOfACardThatListsNoPortStillFailsTheRack(t *testing.T) {
	r := soundRack(10)
	r.Hosts[0].Problems = []probe.HostProblem{{Kind: problem.DeviceMissing, Severity: problem.Critical, Port: host.PortID{Device: "mlx5_12"}}}
	wantAll(t, unwrapped(t, rackReport(r)), `\ACRITICAL: .* look at a08-p1-dgx-04-c01 mlx5_12 \(faulty\)`)
}

func TestAProvenFaultBesideASilentHostIsAFailure(t *testing.T) {
	r := soundRack(10)
	r.Hosts = append(r.Hosts, rack.Host{Entry: dgx(7) + ":19316", Reason: probe.PeerDown, Error: "no exporter answers"})
	r.Ports[19].Ceiling, r.Ports[19].Bottleneck = 25e9, "PCIe link"
	described := rackReport(r)
	if described.Status.ExitCode() != 3 {
		t.Errorf("the status is %s, and an incomplete run exits 3", described.Status)
	}
	wantAll(t, unwrapped(t, described), `\AFAIL: .* a08-p1-dgx-04-c02 mlx5_9 port 1 \(slow\)`,
		`Findings WARNING a08-p1-dgx-04-c02 mlx5_9 port 1: slow Its PCIe link allows only 200 Gb/s, .* UNKNOWN a08-p1-dgx-04-c07:19316: not measured .* Not measured`,
		`a08-p1-dgx-04-c02( 384){9} slow`, `a08-p1-dgx-04-c07:19316( \?){10} `, `HOST mlx5_0 mlx5_1 `, `ends in /1/InfiniBand`)

	r.Hosts[1].Problems = []probe.HostProblem{{
		Kind: problem.PCIeDegraded, Severity: problem.Warning, Port: host.PortID{Device: "mlx5_9"}, Message: "it trained at x8", Advice: "Reseat the card.",
	}}
	described = rackReport(r)
	if len(described.Findings) != 1 {
		t.Fatalf("one part has the findings %+v", described.Findings)
	}
	wantAll(t, unwrapped(t, described), `a08-p1-dgx-04-c02 mlx5_9: slow .* it trained at x8\. Its PCIe link allows only .* What to do: Reseat the card\.`)
}

func TestAnExporterTellsWhichPartSetsAPortsCeiling(t *testing.T) {
	verdict := judge(t, "pcie", dgx(1)).Verdict
	narrow := slices.IndexFunc(verdict.Problems, func(p problem.Problem) bool { return p.Kind == problem.PCIeDegraded })
	id := host.PortID{Device: verdict.Problems[narrow].Port.Device, Number: 1}
	if got := verdict.CompleteInventory([]probe.InventoryPort{{ID: id}}, false)[0].Bottleneck; got != "PCIe link" {
		t.Errorf("a narrow card has the bottleneck %q", got)
	}
	verdict = judge(t, "gpu-node", dgx(1)).Verdict
	if got := verdict.CompleteInventory([]probe.InventoryPort{{ID: adapter(0)}}, false)[0].Bottleneck; got != "cable's link" {
		t.Errorf("a sound card has the bottleneck %q", got)
	}
}

func TestADeadSidePortIsUnreachable(t *testing.T) {
	checked := report.DescribePeerCheck(&probe.PeerCheck{Node: dgx(1), Peer: dgx(2), Transport: probe.RDMA, Paths: []probe.PathCheck{
		{Port: adapter(10), PeerPort: adapter(10), Side: true, Reason: probe.Unreachable, Error: "no data got through"},
	}})
	wantAll(t, unwrapped(t, checked), `\AWARNING: .* mlx5_10 port 1 no data got through \(unreachable\) Paths .* unreachable$`, `!slow`)
}

func TestACriticalProblemStaysCriticalWhenASidePortCarriesTCP(t *testing.T) {
	r := soundRack(1)
	r.Transport = probe.TCP
	for i := range r.Ports {
		r.Ports[i].InventoryPort = probe.InventoryPort{ID: adapter(10), Rail: "tcp", Side: true}
	}
	r.Hosts[2].Problems = judge(t, "trained-1x", dgx(3)).Verdict.InventoryProblems()
	if described := rackReport(r); described.Status != problem.LevelCritical {
		t.Errorf("the status is %s, with %+v", described.Status, described.Findings)
	}
}

func TestAFindingFromMeasurementsAloneNamesTheSlot(t *testing.T) {
	verdict := judge(t, "gpu-node", dgx(1)).Verdict
	verdict.Ports[0].Card.Slot = "4"
	r := soundRack(10)
	r.Ports[0].InventoryPort = verdict.CompleteInventory([]probe.InventoryPort{r.Ports[0].InventoryPort}, false)[0]
	r.Ports[0].Ceiling = 25e9
	wantAll(t, unwrapped(t, rackReport(r)), `c01 mlx5_0 port 1: slow .* The port is on the card in slot 4\.`)
}
