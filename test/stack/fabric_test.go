//go:build stack

package stack

import (
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

func TestCablePagesOnceFromTwoSweepersAndItsHost(t *testing.T) {
	t.Parallel()
	s := startSubnet(t)
	n := startRack(t, 1)[0]
	n.process.Scrape(t)
	n.setRate(t, "20 Gb/sec (4X DDR)")
	// The simulator cannot slow a live link, so the sweepers are told to expect more of it.
	const expect = "--fabric.expect=" + node01Cable + "=56"
	m := startMonitoring(t, jobs{"hosts": {n.address}, "fabric": {s.startSweeper(t, "admin1", expect), s.startSweeper(t, "admin2", expect)}})
	m.await(t, `count(ib_fabric_problem{problem="link_degraded"}) == 4`)
	m.expectOnlyPages(t,
		"firing IBLinkDegraded: node01"+halved+"; cabled to leaf-2 port 1")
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
	m.await(t, `ib_fabric_link_downed_total == 2`)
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
