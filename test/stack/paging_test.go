//go:build stack

package stack

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// halved is what a page says of a rack's node at half its rate, after the node's name.
const halved = " mlx4_0 port 1 runs at 20 Gb/s (4X DDR), expected 40 Gb/s (4X QDR), its best rate so far"

func leafPort(port int) link.Neighbor {
	return link.Neighbor{Name: "leaf-03", GUID: 0x0200000000000300, Port: port}
}

func TestDowngradeIsOnePageThatResolves(t *testing.T) {
	t.Parallel()
	gpu := newNode(t, "gpu017", "gpu-node", "mlx5_2")
	gpu.setRate(t, "400 Gb/sec (4X NDR)")
	gpu.start(t).rememberNeighbor(t, leafPort(17))
	m := startMonitoring(t, jobs{"one job": {gpu.address}, "another": {gpu.address}})
	const page = "IBLinkDegraded: gpu017 mlx5_2 port 1 runs at 200 Gb/s (4X HDR), expected 400 Gb/s (4X NDR), " +
		"its best rate so far; cabled to leaf-03 port 17"

	gpu.setRate(t, "200 Gb/sec (4X HDR)")
	m.expect(t, "pager", "firing "+page)

	// Neither an absent exporter nor its restart ends it.
	gpu.stop()
	m.await(t, "count(up == 0) == 2")
	time.Sleep(scaled(time.Minute))
	gpu.start(t)
	m.expectOnlyPages(t, "firing "+page)

	gpu.setRate(t, "400 Gb/sec (4X NDR)")
	m.expect(t, "pager", "firing "+page, "resolved "+page)
	m.expect(t, "tickets")
	m.checkRules(t)
}

// expectNoPage ends with a real fault on a node, to show that a page would have arrived.
func expectNoPage(t *testing.T, m *monitoring, witness *node) {
	t.Helper()
	m.expectOnlyPages(t)
	witness.setRate(t, halfRate)
	m.expect(t, "pager", "firing IBLinkDegraded: "+witness.name+halved)
	m.checkRules(t)
}

// The hosts are a GPU node and its twin with three rates and spare ports, an
// old QDR node, and a node without IPoIB.
func TestHealthyHostsRaiseNothing(t *testing.T) {
	t.Parallel()
	var targets []string
	for _, fixture := range []string{"gpu-node", "gpu-node-twin", "qdr-node", "no-ipoib"} {
		targets = append(targets, harness.Start(t, confirmFlag(), "--path.sysfs="+harness.Fixture(t, fixture)).Address)
	}
	m := startMonitoring(t, jobs{"ib": targets})
	m.await(t, "count_over_time(port:ib_twin_rate_bytes_per_second:max[1h]) > 10")
	// Even an alert that is only pending would fire in the end.
	if raised := m.query(t, "count_over_time(ALERTS[1h])", time.Now()); len(raised) > 0 {
		t.Errorf("raised:\n%s", raised)
	}
	m.checkRules(t)
}
