//go:build dashboards

package dashboards

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness/synthetic"
)

// node counts from 1.
func node(number int) string { return synthetic.NodeName(number - 1) }

const (
	firstLeaf = "su01-p1-ib-leaf-01"
	// The degraded trunk joins these two ports.
	trunkNear, trunkFar = firstLeaf + " port 33", "core-p1-ib-spine-01 port 1"
	// A page has their markings on the faceplate.
	markedNear, markedFar = firstLeaf + " port 17/1 (IB port 33)", "core-p1-ib-spine-01 port 1/1 (IB port 1)"
	// degradedFar is the far end of the degraded host link, as its page has it.
	degradedFar = "su01-p1-ib-leaf-02 port 1/2 (IB port 2)"
)

func faults(ago func(minutes int) time.Time) []synthetic.Fault {
	return append(jobs(ago), synthetic.MoreRails(node(4), 8),
		synthetic.Degraded(node(2), "mlx5_1", ago(30)), synthetic.NarrowBus(node(2), "mlx5_4", ago(40)),
		synthetic.SlowProbes(node(4), "mlx5_0", ago(25)), synthetic.Down(node(11), "mlx5_6", ago(12)),
		synthetic.SlowUnnoticed(node(9), "mlx5_7", ago(60)), synthetic.DegradedTrunk(ago(20)), synthetic.Miswired(ago(35)),
		synthetic.DeadSupply(ago(8)),
	)
}

func TestDashboards(t *testing.T) {
	healthy, faulty := newScene(t, nil), newScene(t, faults)
	views := map[string]view{"node-tcp": healthy.view(t, "node", synthetic.Sweeper)}
	for _, name := range []string{"fleet", "node", "probes", "fabric", "capacity"} {
		views[name], views[name+"-healthy"] = faulty.view(t, name, node(2)), healthy.view(t, name, node(2))
	}
	views["job"], views["job-healthy"], views["job-unknown"] = faulty.jobView(t, "4242"), faulty.jobView(t, "4400"), healthy.jobView(t, "")
	boards := draw(t, views)
	for name, b := range boards {
		t.Run(name+" is legible", b.checkLegible)
	}
	t.Run("fleet", func(t *testing.T) { checkFleet(t, boards["fleet"], boards["fleet-healthy"]) })
	t.Run("node", func(t *testing.T) { checkNode(t, boards["node"], boards["node-healthy"], boards["node-tcp"]) })
	t.Run("job", func(t *testing.T) { checkJob(t, boards["job"], boards["job-healthy"], boards["job-unknown"]) })
	t.Run("probes", func(t *testing.T) { checkProbes(t, boards["probes"], boards["probes-healthy"]) })
	t.Run("fabric", func(t *testing.T) { checkFabric(t, boards["fabric"], boards["fabric-healthy"]) })
	t.Run("capacity", func(t *testing.T) { checkCapacity(t, boards["capacity"], boards["capacity-healthy"]) })
}

func checkProbes(t *testing.T, faulty, healthy board) {
	healthy.onFirstScreen(t, "Bad paths").reads(t, "0")
	healthy.onFirstScreen(t, "Ports to blame").reads(t, "No port is blamed")
	faulty.onFirstScreen(t, "Blamed ports").reads(t, "1")
	faulty.onFirstScreen(t, "Ports to blame").row(t, "node", node(4), "part", "mlx5_0 port 1", "place", "PCI 0000:19:00.0",
		"problem", "probe_slow", "cabled_to", firstLeaf+" port 2/2 (IB port 4)")
	faulty.onFirstScreen(t, "Lowest bandwidth").row(t, "node", node(4), "device", "mlx5_0", "peer", node(5))
}

func checkFabric(t *testing.T, faulty, healthy board) {
	healthy.onFirstScreen(t, "Problems").reads(t, "No problems")
	for title, want := range map[string]string{
		"Critical problems": "1", "Warnings": "2", "Inter-switch cables": "16", "Cables to hosts": "96", "Adapters": "96",
	} {
		faulty.onFirstScreen(t, title).reads(t, want)
	}
	problems := faulty.onFirstScreen(t, "Problems")
	problems.row(t, "part", markedNear, "cabled_to", markedFar, "severity", "critical", "rate", "200 Gb/s", "expected", "400 Gb/s")
	problems.row(t, "part", firstLeaf+" port 3", "problem", "link_miswired")
	problems.row(t, "part", "su01-p1-ib-leaf-03", "problem", "switch_degraded")
	healthy.panel(t, "Cabling problems").reads(t, "No cabling problems")
	faulty.panel(t, "Miswired cables").reads(t, "1")
	if rows := faulty.panel(t, "Cabling problems").Rows; len(rows) != 1 || !strings.HasPrefix(rows[0][0].Text, node(3)+" mlx5_1 is cabled to") {
		t.Errorf("the miswired cable is not listed: %v", rows)
	}
	if rows := faulty.panel(t, "Weakest light").Rows; len(rows) == 0 || !slices.Contains([]string{trunkNear, trunkFar}, rows[0][0].Text) {
		t.Errorf("the dim cable does not come first: %v", rows)
	}
	faulty.panel(t, "Hardware").row(t, "name", "su01-p1-ib-leaf-03", "status", "warning", "supplies", "2", "powered", "1", "temperature", "58 °C")
}

func checkCapacity(t *testing.T, faulty, healthy board) {
	healthy.onFirstScreen(t, "Availability").reads(t, "100.00%")
	healthy.onFirstScreen(t, "Nodes that lost most").reads(t, "No capacity was lost")
	if got := faulty.onFirstScreen(t, "Nodes that lost most").column("node"); !slices.Equal(got, []string{node(2), node(11)}) {
		t.Errorf("the nodes that lost capacity are %q", got)
	}
	faulty.onFirstScreen(t, "Worst host links").row(t, "node", node(2), "mean loss", "200 Gb/s", "time", "0.5 h")
	faulty.panel(t, "Worst switch links").row(t, "part", trunkNear, "cabled_to", trunkFar, "mean loss", "200 Gb/s")
}

var wellFormedLegend = regexp.MustCompile(`^\w(.*[^:])?$`)

func (b board) checkLegible(t *testing.T) {
	for _, p := range b {
		if len(p.Clipped) > 0 || p.ScrollsSideways {
			t.Errorf("%s is too narrow: it cuts off %q, and scrolls sideways: %t", p.Title, p.Clipped, p.ScrollsSideways)
		}
		if strings.Contains(p.Text, "No data") || strings.Contains(p.Text, "NaN") || strings.Contains(p.Text, "Value") {
			t.Errorf("%s reads %q", p.Title, p.Text)
		}
		for _, legend := range p.Legends {
			if !wellFormedLegend.MatchString(legend) {
				t.Errorf("%s has the legend %q", p.Title, legend)
			}
		}
	}
}

func checkFleet(t *testing.T, faulty, healthy board) {
	healthy.onFirstScreen(t, "Problems").reads(t, "No problems")
	healthy.onFirstScreen(t, "Firing alerts").reads(t, "No alerts")
	healthy.onFirstScreen(t, "Active ports").reads(t, "96")
	problems, alerts := faulty.onFirstScreen(t, "Problems"), faulty.onFirstScreen(t, "Firing alerts")
	for title, severity := range map[string]string{"Critical problems": "critical", "Warnings": "warning"} {
		want := map[string]int{"critical": 3, "warning": 5}[severity]
		faulty.onFirstScreen(t, title).reads(t, fmt.Sprint(want))
		for _, table := range []panel{problems, alerts} {
			if got := strings.Count(strings.Join(table.column("severity"), " "), severity); got != want {
				t.Errorf("%s has %d rows that are %s, want %d: %v", table.Title, got, severity, want, table.Rows)
			}
		}
	}
	if !slices.IsSorted(problems.column("severity")) {
		t.Errorf("the critical problems do not come first: %v", problems.Rows)
	}
	for _, row := range []map[string]cell{
		problems.row(t, "node", node(2), "part", "mlx5_1 port 1", "place", "PCI 0000:29:00.0", "problem", "link_degraded",
			"rate", "200 Gb/s", "expected", "400 Gb/s", "cabled_to", degradedFar),
		problems.row(t, "part", markedNear, "problem", "link_degraded", "rate", "200 Gb/s", "expected", "400 Gb/s", "cabled_to", markedFar),
		problems.row(t, "node", node(2), "part", "mlx5_4", "problem", "pcie_degraded"),
	} {
		if !strings.HasSuffix(row["since"].Text, " minutes ago") {
			t.Errorf("%v has no start", row)
		}
	}
	problems.row(t, "node", node(9), "part", "mlx5_7 port 1", "problem", "IBLinkSlowerThanTwins")
	rails := faulty.onFirstScreen(t, "Nodes by rail")
	rails.row(t, "node", node(2), "mlx5_0", "ok", "mlx5_1", "critical", "mlx5_4", "warning")
	rails.row(t, "node", node(9), "mlx5_7", "warning")
	if len(rails.Columns) != 1+16 || rails.Columns[3] != "mlx5_2" || rails.Columns[16] != "mlx5_17" {
		t.Errorf("the rails are %q", rails.Columns)
	}
	faulty.panel(t, "Slower than a twin").row(t, "node", node(9), "rate", "200 Gb/s")
	faulty.panel(t, "Most errors").row(t, "node", node(2), "counter", "symbol errors")
}

var soundShare = regexp.MustCompile(`^9\d\.\d\d%$`)

func checkNode(t *testing.T, faulty, healthy, tcp board) {
	healthy.onFirstScreen(t, "Status").reads(t, "ok")
	healthy.onFirstScreen(t, "Link errors in the last hour").reads(t, "0")
	faulty.onFirstScreen(t, "Link errors in the last hour").reads(t, "3,600")
	if got := healthy.onFirstScreen(t, "Measured against ceiling").Text; !soundShare.MatchString(got) {
		t.Errorf("a sound node with ports of 25 and 400 Gb/s measures %q", got)
	}
	faulty.onFirstScreen(t, "Status").reads(t, "critical")
	faulty.onFirstScreen(t, "Problems").row(t, "part", "mlx5_1 port 1", "place", "PCI 0000:29:00.0", "problem", "link_degraded",
		"severity", "critical", "cabled_to", degradedFar)
	ports := faulty.onFirstScreen(t, "Ports")
	if len(ports.Rows) != 10 || ports.ScrollsDown {
		t.Errorf("%d of ten ports are drawn, and their table scrolls: %t", len(ports.Rows), ports.ScrollsDown)
	}
	green := ports.row(t, "device", "mlx5_0", "status", "ok")["status"].Color
	for title, c := range ports.row(t, "device", "mlx5_1", "status", "critical", "state", "ACTIVE", "rate", "200 Gb/s") {
		if c.Color == green {
			t.Errorf("the degraded port's %s is green", title)
		}
	}
	faulty.panel(t, "Modules").row(t, "device", "mlx5_1", "weakest light", "-8.24 dBm", "margin", "1.76 dB", "BER before FEC", "1.9e-8", "serial", "SN0042")
	ports.row(t, "rail", "mlx5_0/1/InfiniBand", "speed", "NDR")
	ports.row(t, "rail", "mlx5_2/1/Ethernet", "speed", "-", "rate", "25 Gb/s")
	ports.row(t, "device", "mlx5_4", "status", "warning")
	ports.row(t, "device", "mlx5_3", "status", "not in use")
	if got := tcp.onFirstScreen(t, "Measured against ceiling").Text; !soundShare.MatchString(got) {
		t.Errorf("TCP probes measure %q", got)
	}
	if got := tcp.panel(t, "Median latency").Legends; !slices.Equal(got, []string{"IP write"}) {
		t.Errorf("the latency of TCP has the legends %q", got)
	}
}
