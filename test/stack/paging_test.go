//go:build stack

package stack

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func leafPort(port int) link.Neighbor {
	return link.Neighbor{Name: "leaf-03", GUID: 0x0200000000000300, Port: port}
}

func TestDowngradeIsOnePageThatResolves(t *testing.T) {
	t.Parallel()
	gpu := newNode(t, "gpu017", "gpu-node", "mlx5_2")
	gpu.setRate(t, "400 Gb/sec (4X NDR)")
	gpu.start(t).rememberNeighbor(t, leafPort(17))
	m := startMonitoring(t, jobs{"one job": {gpu.address}, "another": {gpu.address}})
	const page = "IBLinkDegraded: gpu017 mlx5_2 port 1 runs at 200 Gb/s, expected 400 Gb/s (history); cabled to leaf-03 port 17"

	gpu.setRate(t, "200 Gb/sec (4X HDR)")
	since := time.Now()
	m.expect(t, "pager", "firing "+page)
	t.Logf("the page took %s at a speedup of %d", time.Since(since).Round(time.Second), *speedup)

	// Neither an absent exporter nor a changed info label ends it.
	gpu.stop()
	m.await(t, "count(up == 0) == 2")
	time.Sleep(scaled(time.Minute))
	gpu.setRate(t, "200 Gb/sec (2X NDR)")
	gpu.start(t)
	m.expectOnlyPages(t, "firing "+page)

	gpu.setRate(t, "400 Gb/sec (4X NDR)")
	m.expect(t, "pager", "firing "+page, "resolved "+page)
	m.expect(t, "tickets")
	m.checkRules(t)
}

func TestDeadLinkIsOnePage(t *testing.T) {
	t.Parallel()
	n := startRack(t, 1)[0]
	m := startMonitoring(t, jobs{"ib": {n.address}})
	// It dies hard enough to count as flapping too.
	n.unplug(t)
	harness.SetPort(t, n.sysfs, n.device, "counters/link_downed", "9")
	m.await(t, `ALERTS{alertname="IBLinkFlapping", alertstate="firing"}`)
	const page = "IBLinkDown: node01 mlx4_0 port 1 is down"
	m.expectOnlyPages(t, "firing "+page)

	n.plug(t)
	m.expect(t, "pager", "firing "+page, "resolved "+page)
	m.await(t, `ib_problem{problem="link_flapping"} == 1`)
	m.expectOnlyPages(t, "firing "+page, "resolved "+page)
}

func TestDeadSwitchIsOnePage(t *testing.T) {
	t.Parallel()
	for name, known := range map[string]bool{"with neighbors": true, "without neighbors": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodes := startRack(t, 33)
			rack, other := nodes[:32], nodes[32]
			text := "their switch is not known"
			if known {
				text = `\d+ cabled to leaf-03`
				for i, n := range rack {
					n.rememberNeighbor(t, leafPort(i+1))
				}
			}
			m := startMonitoring(t, jobs{"ib": addresses(nodes...)})
			for _, n := range rack {
				n.unplug(t)
			}
			m.await(t, `count(ALERTS{alertname="IBLinkDown", alertstate="firing"}) == 32`)
			// A host whose scrape was late is missing from the count in the text.
			page := m.atLeast(t, "pager", 1)[0]
			if !regexp.MustCompile(`^firing IBManyLinksDown: \d+ links went down together; ` + text + `$`).MatchString(page) {
				t.Fatalf("the first page is %q", page)
			}
			m.expectOnlyPages(t, page)

			// It hides no other fault.
			other.unplug(t)
			m.expect(t, "pager", page, "firing IBLinkDown: node33 mlx4_0 port 1 is down")
			m.checkRules(t)
		})
	}
}

// expectNoPage ends with a real fault on a node, to show that a page would have arrived.
func expectNoPage(t *testing.T, m *monitoring, witness *node) {
	t.Helper()
	m.expectOnlyPages(t)
	witness.setRate(t, "20 Gb/sec (4X DDR)")
	m.expect(t, "pager", fmt.Sprintf("firing IBLinkDegraded: %s mlx4_0 port 1 runs at 20 Gb/s, expected 40 Gb/s (history)", witness.name))
	m.checkRules(t)
}

func TestRollingRebootIsNoPage(t *testing.T) {
	t.Parallel()
	nodes := startRack(t, 5)
	nodes[1].stop()
	nodes[1].loseDisk(t).start(t)
	m := startMonitoring(t, jobs{"ib": addresses(nodes...)})
	// A shutdown takes the link down before the exporter.
	for _, n := range nodes {
		n.unplug(t)
		time.Sleep(scaled(scrapeInterval))
		n.stop()
	}
	// A boot starts the exporter minutes before the link.
	for _, n := range nodes {
		n.start(t, "--health.boot-grace=100000h")
		time.Sleep(scaled(scrapeInterval))
	}
	time.Sleep(scaled(time.Minute))
	for _, n := range nodes {
		n.plug(t)
		time.Sleep(scaled(scrapeInterval))
	}
	m.expect(t, "tickets")
	expectNoPage(t, m, nodes[0])
}

func TestRackSwitchedOffIsNoPage(t *testing.T) {
	t.Parallel()
	nodes := startRack(t, 9)
	rack, other := nodes[:8], nodes[8]
	m := startMonitoring(t, jobs{"ib": addresses(nodes...)})
	// The switch goes first.
	for _, n := range rack {
		n.unplug(t)
	}
	m.await(t, `ALERTS{alertname="IBLinkDown"}`)
	for _, n := range rack {
		n.stop()
	}
	m.await(t, `count(ALERTS{alertname="IBExporterDown", alertstate="firing", severity="warning"}) == 8`)
	expectNoPage(t, m, other)
}

func TestDisklessNodeThatBootsSlowerPages(t *testing.T) {
	t.Parallel()
	n := newNode(t, "node01", "qdr-node", "mlx4_0").loseDisk(t).start(t)
	m := startMonitoring(t, jobs{"ib": {n.address}})
	m.await(t, "port:ib_diskless_rate_bytes_per_second:max")
	n.stop()
	n.setRate(t, "20 Gb/sec (4X DDR)")
	n.start(t)
	m.expect(t, "pager", "firing IBLinkDegraded: node01 mlx4_0 port 1 runs at 20 Gb/s, expected 40 Gb/s (7-day best)")
	m.await(t, panelQuery(t, "fleet", "Problems")+` and on (problem) ALERTS{alertname="IBLinkDegraded"}`)
}

// The hosts are a GPU node and its twin with three rates and spare ports, an
// old QDR node, and a node without IPoIB.
func TestHealthyHostsRaiseNothing(t *testing.T) {
	t.Parallel()
	var targets []string
	for _, fixture := range []string{"gpu-node", "gpu-node-twin", "qdr-node", "no-ipoib"} {
		targets = append(targets, harness.Start(t, "--path.sysfs="+harness.Fixture(t, fixture)).Address)
	}
	m := startMonitoring(t, jobs{"ib": targets})
	m.await(t, "count_over_time(port:ib_twin_rate_bytes_per_second:max[1h]) > 10")
	// Even an alert that is only pending would fire in the end.
	if raised := m.query(t, "count_over_time(ALERTS[1h])", time.Now()); len(raised) > 0 {
		t.Errorf("raised:\n%s", raised)
	}
	m.checkRules(t)
}
