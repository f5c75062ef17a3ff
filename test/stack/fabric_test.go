//go:build stack

package stack

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestCablePagesOnceFromTwoSweepersAndItsHost(t *testing.T) {
	t.Parallel()
	s := startSubnet(t)
	n := startRack(t, 1)[0]
	sweepers := []*harness.Process{s.runSweeper(t, "admin1"), s.runSweeper(t, "admin2")}
	m := startMonitoring(t, jobs{"hosts": {n.address}, "fabric": {sweepers[0].Address, sweepers[1].Address}})
	m.await(t, "port:ib_neighbor:info")
	n.setRate(t, "20 Gb/sec (4X DDR)")
	// The simulator cannot slow a live link, so the sweepers are told to expect more of it.
	for i, sweeper := range sweepers {
		sweeper.Stop(syscall.SIGTERM)
		s.runSweeper(t, fmt.Sprint("admin", i+1), "--web.listen-address="+sweeper.Address,
			"--fabric.expect="+node01Cable+"=56")
	}
	m.await(t, `count(ib_fabric_incident{problem="link_degraded"} == 1) == 2`)
	m.expectOnlyPages(t, "firing IBLinkDegraded: node01 mlx4_0 port 1 runs at 20 Gb/s (4X DDR), "+
		"expected 40 Gb/s (4X QDR), its best rate so far; cabled to leaf-2 port 1")
	m.checkRules(t)
}

func TestSwitchCableAndDeadSpineAreOnePageEach(t *testing.T) {
	t.Parallel()
	s := startSubnet(t)
	m := startMonitoring(t, jobs{"fabric": {s.startSweeper(t, "admin1"), s.startSweeper(t, "admin2")}})
	const cable = "firing IBFabricLinkDown: The link from leaf-3 port 4 to spine-a port 5 is down"
	s.tell(t, `Unlink "leaf-3"[4]`)
	m.expect(t, "pager", cable)
	s.tell(t, `Unlink "spine-b"`)
	m.expectOnlyPages(t, cable, "firing IBManyLinksDown: 4 links went down together; 4 cabled to spine-b")
	m.checkRules(t)
}

func TestRackSwitchedOffWithItsLeafIsNoPage(t *testing.T) {
	t.Parallel()
	s := startSubnet(t)
	n := startRack(t, 1)[0]
	m := startMonitoring(t, jobs{"ib": {n.address, s.startSweeper(t, "admin1")}})
	n.stop()
	s.tell(t, `Unlink "leaf-2"`)
	m.await(t, `count(ALERTS{alertname="IBFabricLinkDown", severity="warning"}) >= 2`)
	m.expectOnlyPages(t)

	// No exporter runs behind this leaf, so only the sweep can page for it.
	s.tell(t, `Unlink "leaf-4"`)
	m.expect(t, "pager", "firing IBFabricLinkDown: The link from leaf-4 port 2 to spine-a port 4 is down"+
		" | IBFabricLinkDown: The link from leaf-4 port 3 to spine-b port 4 is down")
	m.checkRules(t)
}

func TestACableThatBouncesAsItDiesIsOnePageThroughARestartAndItsRepair(t *testing.T) {
	t.Parallel()
	s := startSubnet(t)
	stateFile := "--state.file=" + filepath.Join(t.TempDir(), "state.json")
	sweeper := s.runSweeper(t, "admin1", stateFile)
	m := startMonitoring(t, jobs{"fabric": {sweeper.Address}})
	s.tell(t, `PerformanceSet "leaf-3"[4] PortCounters.LinkDownedCounter=2`)
	// A further sweep must pass, or the next loss would be taken for one that the counter has shown already.
	m.await(t, fmt.Sprintf("ib_fabric_link_downed_total offset %s == 2", model.Duration(scaled(3*time.Minute))))
	s.tell(t, `Unlink "leaf-3"[4]`)
	m.await(t, `ib_fabric_problem{problem="link_flapping"}`)
	const cable = "IBFabricLinkDown: The link from leaf-3 port 4 to spine-a port 5 is down"
	m.expect(t, "pager", "firing "+cable)

	sweeper.Stop(syscall.SIGTERM)
	time.Sleep(scaled(6 * time.Minute))
	s.runSweeper(t, "admin1", stateFile, "--web.listen-address="+sweeper.Address)
	m.await(t, `ib_fabric_incident_seen == 1`)
	m.expect(t, "pager", "firing "+cable)

	s.tell(t, `ReLink "leaf-3"[4]`)
	m.expectOnlyPages(t, "firing "+cable, "resolved "+cable)
	m.checkRules(t)
}

func TestADeadLeafIsOnePageFromItsHostsAndASweeper(t *testing.T) {
	t.Parallel()
	s := startSubnet(t)
	nodes := startRack(t, 4)
	for i, n := range nodes {
		n.rememberNeighbor(t, link.Neighbor{Name: "leaf-2", GUID: 0x0200000000001200, Port: 4 + i})
	}
	m := startMonitoring(t, jobs{"ib": append(addresses(nodes...), s.startSweeper(t, "admin1"))})
	s.tell(t, `Unlink "leaf-2"`)
	for _, n := range nodes {
		n.unplug(t)
	}
	m.await(t, `count(cable:ib_incident:open{severity="warning", switch="leaf-2"}) == 2`)
	m.expectOnlyPages(t, "firing IBManyLinksDown: 4 links went down together; 4 cabled to leaf-2")
	m.checkRules(t)
}
