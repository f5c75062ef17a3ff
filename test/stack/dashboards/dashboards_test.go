//go:build dashboards

package dashboards

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness/synthetic"
)

func faults(ago func(minutes int) time.Time) []synthetic.Fault {
	return append(jobs(ago),
		synthetic.Degraded("gpu002", "mlx5_1", ago(30)), synthetic.NarrowBus("gpu002", "mlx5_4", ago(40)),
		synthetic.SlowProbes("gpu004", "mlx5_0", ago(25)), synthetic.Down("gpu011", "mlx5_6", ago(12)),
		synthetic.SlowUnnoticed("gpu009", "mlx5_7", ago(60)), synthetic.DegradedTrunk(ago(20)), synthetic.Miswired(ago(35)),
	)
}

func TestDashboards(t *testing.T) {
	healthy, faulty := newScene(t, nil), newScene(t, faults)
	views := map[string]view{"node-tcp": healthy.view(t, "node", synthetic.Sweeper)}
	for _, name := range []string{"fleet", "node", "probes", "fabric", "capacity"} {
		views[name], views[name+"-healthy"] = faulty.view(t, name, "gpu002"), healthy.view(t, name, "gpu002")
	}
	views["job"], views["job-healthy"], views["job-unknown"] = faulty.jobView(t, "4242"), faulty.jobView(t, "4400"), healthy.jobView(t, "")
	boards := draw(t, views)
	for name, b := range boards {
		t.Run(name+" is legible", b.checkLegible)
	}
	t.Run("fleet", func(t *testing.T) { checkFleet(t, boards["fleet"], boards["fleet-healthy"]) })
	t.Run("node", func(t *testing.T) { checkNode(t, boards["node"], boards["node-healthy"], boards["node-tcp"]) })
	t.Run("job", func(t *testing.T) { checkJob(t, boards["job"], boards["job-healthy"], boards["job-unknown"]) })
	t.Run("probes", func(t *testing.T) {
		boards["probes-healthy"].onFirstScreen(t, "Bad paths").reads(t, "0")
		boards["probes"].onFirstScreen(t, "Blamed ports").reads(t, "1")
		boards["probes"].onFirstScreen(t, "Lowest bandwidth").row(t, "node", "gpu004", "device", "mlx5_0", "peer", "gpu005")
	})
	t.Run("fabric", func(t *testing.T) {
		boards["fabric-healthy"].onFirstScreen(t, "Problems").reads(t, "No problems")
		boards["fabric"].onFirstScreen(t, "Problems").row(t, "name", "leaf-1-1", "neighbor", "spine-1", "rate", "200 Gb/s", "expected", "400 Gb/s")
		boards["fabric-healthy"].panel(t, "Cabling problems").reads(t, "No cabling problems")
		boards["fabric"].panel(t, "Miswired cables").reads(t, "1")
		if rows := boards["fabric"].panel(t, "Cabling problems").Rows; len(rows) != 1 || !strings.HasPrefix(rows[0][0].Text, "gpu003 mlx5_1 is cabled to") {
			t.Errorf("the miswired cable is not listed: %v", rows)
		}
		if rows := boards["fabric"].panel(t, "Weakest light").Rows; len(rows) == 0 || !slices.Contains([]string{"leaf-1-1", "spine-1"}, rows[0][0].Text) {
			t.Errorf("the dim cable does not come first: %v", rows)
		}
	})
	t.Run("capacity", func(t *testing.T) {
		boards["capacity-healthy"].onFirstScreen(t, "Availability").reads(t, "100.00%")
		boards["capacity"].panel(t, "Worst host links").row(t, "node", "gpu002", "mean loss", "200 Gb/s", "time", "0.5 h")
	})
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
	faulty.onFirstScreen(t, "Critical problems").reads(t, "2")
	problems := faulty.onFirstScreen(t, "Problems")
	row := problems.row(t, "node", "gpu002", "problem", "link_degraded", "rate", "200 Gb/s", "expected", "400 Gb/s", "cabled_to", "leaf-1-2 port 2")
	if !strings.HasSuffix(row["since"].Text, " minutes ago") || len(problems.Rows) != 4 || !strings.Contains(problems.Rows[1][4].Text, "critical") {
		t.Errorf("want four problems, the critical ones first, each with its start: %v", problems.Rows)
	}
	rails := faulty.onFirstScreen(t, "Nodes by rail")
	rails.row(t, "node", "gpu002", "mlx5_0/1 IB", "ok", "mlx5_1/1 IB", "critical", "mlx5_4/1 IB", "warning")
	if len(rails.Columns) != 9 || !slices.IsSorted(rails.Columns[1:]) {
		t.Errorf("the rails are %q", rails.Columns)
	}
	faulty.panel(t, "Slower than a twin").row(t, "node", "gpu009", "rate", "200 Gb/s")
	faulty.panel(t, "Most errors").row(t, "node", "gpu002", "counter", "symbol errors")
}

func checkNode(t *testing.T, faulty, healthy, tcp board) {
	healthy.onFirstScreen(t, "Status").reads(t, "ok")
	healthy.onFirstScreen(t, "Link errors").reads(t, "0")
	faulty.onFirstScreen(t, "Status").reads(t, "critical")
	faulty.onFirstScreen(t, "Problems").row(t, "device", "mlx5_1", "problem", "link_degraded", "severity", "critical")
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
	ports.row(t, "device", "mlx5_4", "status", "warning")
	ports.row(t, "device", "mlx5_3", "status", "not in use")
	if got := tcp.onFirstScreen(t, "Slowest measured").Text; !strings.HasSuffix(got, "Gb/s") {
		t.Errorf("TCP probes measure %q", got)
	}
	if got := tcp.panel(t, "Median latency").Legends; !slices.Equal(got, []string{"IP write"}) {
		t.Errorf("the latency of TCP has the legends %q", got)
	}
}
