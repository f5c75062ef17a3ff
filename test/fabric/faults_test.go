//go:build fabric

package fabric

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

const hdrBytesPerSecond = 200e9 / 8

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestInjectedFaultsAreFoundAndNothingElse(t *testing.T) {
	t.Parallel()
	f := fatTree(4, 3, 4)
	f.node("spine-0").cables[3].mode = "4xEDR"
	f.node("spine-1").cables[4].mode = "1xSDR"
	s := managed(t, f.String())
	exporter := s.serve("--collector.fabric", "--fabric.interval=100ms")
	slow := []string{
		f.end("spine-0", 3) + " warning link_capped",
		f.end("spine-1", 4) + " critical link_degraded", f.end("spine-1", 4) + " warning link_capped",
	}
	equal(t, "slow links", sorted(slow...), servedProblems(s.nextSweep(exporter)))

	s.do(`Unlink "spine-2"[2]`)
	s.do(`Unlink "host-3-2"`)
	s.do(`PerformanceSet "leaf-2"[6] PortCounters.SymbolErrorCounter=2`) // Too few for link_errors.
	all := sorted(append(slow, f.end("spine-2", 2)+" critical link_down", f.end("leaf-3", 2)+" warning link_down")...)
	m := s.nextSweep(exporter)
	equal(t, "served problems", all, servedProblems(m))
	harness.Must(t, errors.Join(
		m.Is(1, "ib_fabric_problem", "name=spine-2", "port=2", "neighbor=leaf-1", "neighbor_port=7", "cable="+f.end("spine-2", 2)),
		m.Is(1, "ib_fabric_problem", "name=leaf-1", "port=7", "neighbor=spine-2", "neighbor_port=2", "cable="+f.end("spine-2", 2)),
		m.Is(1, "ib_fabric_link_info", "name=leaf-1", "port=7", "state=DOWN", "link_type=switch"),
		m.Is(0, "ib_fabric_rate_bytes_per_second", "guid="+f.guid("leaf-1"), "port=7"),
		m.Is(hdrBytesPerSecond, "ib_fabric_expected_rate_bytes_per_second", "guid="+f.guid("leaf-1"), "port=7"),
		m.Raised("ib_fabric_symbol_error_total").Is(2, "ib_fabric_symbol_error_total"),
		m.Is(2, "ib_fabric_symbol_error_total", "guid="+f.guid("leaf-2"), "port=6"),
	))

	listed := s.list(2, "links", "--problems")
	equal(t, "listed problems", all, listed.problems())
	equal(t, "links with problems", 4, len(listed.Links))
	contains(t, s.run(2, "fabric", "links", "--problems", "--counters"), "symbol_error 2", "the link from spine-2 port 2 to leaf-1 port 7 is down")
	equal(t, "hosts with problems", "host-3-2", s.list(2, "hosts", "--problems").Hosts[0].Name)

	s.run(0, "forget", f.end("leaf-1", 7))
	awaitProblems(s, exporter, append(slow, f.end("leaf-3", 2)+" warning link_down")...)
	s.run(0, "forget", "--missing")
	awaitProblems(s, exporter, slow...)
	s.run(0, "fabric", "links", "--fabric.expect="+f.end("spine-0", 3)+"=100", "--fabric.expect="+f.end("leaf-3", 6)+"=2.5")
}

func TestADeadLeafIsServedAsIncidentsThatNameIt(t *testing.T) {
	t.Parallel()
	f := fatTree(3, 2, 2)
	s := managed(t, f.String())
	exporter := s.serve("--collector.fabric", "--fabric.interval=100ms", "--health.confirm=0s")
	s.nextSweep(exporter)
	s.run(0, "hold", "1h", "leaf-1")
	s.do(`Unlink "leaf-1"`)
	s.do(`Unlink "leaf-2"`)
	s.do(`Unlink "host-0-2"`)
	m := s.nextSweep(exporter)
	uplink := "cable=" + f.end("spine-0", 3)
	equal(t, "incidents", 3, len(m.Raised("ib_fabric_incident")))
	equal(t, "held cables", 4, len(m.Raised("ib_fabric_hold")))
	harness.Must(t, errors.Join(
		m.Is(1, "ib_fabric_incident_info", uplink, "severity=critical", "switch=leaf-2", "switch_id="+f.guid("leaf-2")),
		m.Is(1, "ib_fabric_incident_seen", uplink, "problem=link_down"),
		m.Is(1, "ib_fabric_incident_info", "severity=warning", "switch=leaf-0", "node_guid="+f.guid("host-0-2"), "port=1"),
		m.Is(1, "ib_fabric_dark_switch_info", "switch_id="+f.guid("leaf-2"), "node_guid="+f.guid("host-2-1")),
		m.Is(1, "ib_fabric_incidents_complete"),
	))
	const summary = "summary=The link from leaf-2 port 3 to spine-0 port 3 is down"
	equal(t, "pages of the uplink", 1, len(m.Select("ib_fabric_incident_page_info", uplink, summary)))

	s.run(0, "forget", "--missing")
	s.scrapeUntil(exporter, func(m harness.Metrics) error { return m.Is(0, "ib_fabric_incident", uplink) })
}

func awaitProblems(s *simulator, exporter *harness.Process, want ...string) {
	s.t.Helper()
	s.scrapeUntil(exporter, func(m harness.Metrics) error {
		if got := servedProblems(m); fmt.Sprint(got) != fmt.Sprint(sorted(want...)) {
			return fmt.Errorf("problems are %v, want %v", got, want)
		}
		return nil
	})
}

func TestSilentSwitchLeavesAPartialResult(t *testing.T) {
	t.Parallel()
	f := fatTree(3, 2, 4)
	s := managed(t, f.String())
	s.list(0, "links")
	s.do(`Error "leaf-2" 100`)
	silent := sorted(f.end("spine-0", 3)+" warning neighbor_silent", f.end("spine-1", 3)+" warning neighbor_silent")
	listed := s.list(3, "links")
	equal(t, "listed problems", silent, listed.problems())
	states := map[string]int{}
	for _, l := range listed.Links {
		states[l.State]++
	}
	equal(t, "links by state", map[string]int{"ACTIVE": 14, "unknown": 4}, states)

	exporter := s.serve("--collector.fabric", "--fabric.interval=100ms")
	m := s.nextSweep(exporter)
	equal(t, "served problems", silent, servedProblems(m))
	equal(t, "series that name the silent switch", 2, len(m.Select("ib_fabric_problem", "neighbor=leaf-2")))
	equal(t, "rates behind it", 0, len(m.Select("ib_fabric_rate_bytes_per_second", "guid="+f.guid("host-2-1"))))
	harness.Must(t, m.Is(0, "ib_fabric_sweep_complete"))

	s.do(`Error "leaf-2" 0`)
	m = s.nextSweep(exporter)
	equal(t, "problems once it answers", nil, servedProblems(m))
	harness.Must(t, m.Is(1, "ib_fabric_sweep_complete"))
}

func TestSubnetManagers(t *testing.T) {
	t.Parallel()
	f := fatTree(2, 2, 2)
	s := simulate(t, f.String())
	listed := s.list(2, "links")
	equal(t, "problems before any subnet manager", []string{" critical no_subnet_manager"}, listed.problems())
	equal(t, "links before any subnet manager", 8, len(listed.Links))

	master := s.manage("host-1-1", "SUBNET UP", "--priority", "9")
	standby := s.manage("host-1-2", "STANDBY", "--priority", "3")
	exporter := s.serve("--collector.fabric", "--fabric.interval=100ms")
	m := s.nextSweep(exporter)
	harness.Must(t, errors.Join(
		m.Is(1, "ib_fabric_master_subnet_managers", "subnet="+f.guid("spine-0")),
		m.Is(1, "ib_fabric_subnet_manager_info", "name=host-1-1", "state=master", "priority=9"),
		m.Is(1, "ib_fabric_subnet_manager_info", "name=host-1-2", "state=standby", "priority=3"),
	))
	equal(t, "problems with a master", nil, servedProblems(m))

	standby.Stop(syscall.SIGTERM)
	master.Stop(syscall.SIGTERM)
	m = s.nextSweep(exporter)
	harness.Must(t, m.Is(0, "ib_fabric_master_subnet_managers"))
	equal(t, "problems of cables", nil, servedProblems(m))
	equal(t, "ends that stay active", 16, len(m.Select("ib_fabric_link_info", "state=ACTIVE")))
}

// A stopped opensm is the one node that the simulator leaves unanswered, so this timeout is real.
func TestHungSubnetManagerIsNoMaster(t *testing.T) {
	t.Parallel()
	s := simulate(t, fatTree(1, 1, 2).String())
	harness.Must(t, s.manage("host-0-2", "SUBNET UP").Command.Process.Signal(syscall.SIGSTOP))
	contains(t, s.run(2, "fabric", "links", "--fabric.timeout=1s"), "no master subnet manager (host-0-2 port 1 is silent)", "3 links, 1 problem")
}

func TestLossyCableCountsErrorsAndHidesNothing(t *testing.T) {
	t.Parallel()
	f := fatTree(3, 2, 4)
	s := managed(t, f.String())
	s.do(`Error "leaf-1"[5] 20`)
	exporter := s.serve("--collector.fabric", "--fabric.interval=10ms")
	m := s.scrapeUntil(exporter, func(m harness.Metrics) error {
		_, err := m.Raised("ib_fabric_port_errors_received_total").Value("ib_fabric_port_errors_received_total", "guid="+f.guid("leaf-1"), "port=5")
		return errors.Join(err, m.Is(1, "ib_fabric_sweep_complete"), m.Is(1, "ib_fabric_problem", "problem=link_errors", "guid="+f.guid("leaf-1"), "port=5"))
	})
	equal(t, "ports with errors", 1, len(m.Raised("ib_fabric_port_errors_received_total")))
	equal(t, "cables with a problem", 1, len(servedProblems(m)))
	equal(t, "ends", 36, len(m.Select("ib_fabric_link_info", "state=ACTIVE")))
}

func TestNodeNameMap(t *testing.T) {
	t.Parallel()
	f := fatTree(2, 1, 2)
	s := managed(t, f.String())
	name := func(name string) string {
		return s.write("names", fmt.Sprintf("# Row 4\n%s %q\n", f.guid("leaf-0"), name))
	}
	path := name("rack 7 | top")
	contains(t, s.diag("iblinkinfo", "--node-name-map", path), `"rack 7 | top"`)
	contains(t, s.run(0, "fabric", "switches", "--format=markdown", "--fabric.node-name-map="+path), `rack 7 \| top`)

	exporter := s.serve("--collector.fabric", "--collector.neighbor", "--fabric.interval=100ms", "--fabric.node-name-map="+path)
	s.scrapeUntil(exporter, func(m harness.Metrics) error { return m.Is(1, "ib_neighbor_info", "neighbor=rack 7 | top") })
	name("rack 8")
	harness.Must(t, exporter.Command.Process.Signal(syscall.SIGHUP))
	renamed := func(m harness.Metrics) error { return m.Is(1, "ib_fabric_link_info", "name=rack 8", "port=1") }
	s.scrapeUntil(exporter, renamed)
	s.write("names", "rack 9\n")
	harness.Must(t, exporter.Command.Process.Signal(syscall.SIGHUP))
	harness.Eventually(t, patience, func() error {
		if !strings.Contains(exporter.Output(), "line 1") {
			return errors.New("the bad line is not logged")
		}
		return nil
	})
	harness.Must(t, renamed(s.nextSweep(exporter)))
}

func TestASnapshotReplaysNeighborsAndTheSweep(t *testing.T) {
	t.Parallel()
	s := managed(t, fatTree(2, 2, 2).String())
	s.run(0, "fabric", "links")
	s.do(`Unlink "spine-1"[2]`)
	want := s.list(2, "links")
	plain, anonymous := filepath.Join(s.dir, "plain.txtar"), filepath.Join(s.dir, "anonymous.txtar")
	s.run(0, "snapshot", plain, "--collector.neighbor", "--collector.fabric")
	s.run(0, "snapshot", anonymous, "--collector.neighbor", "--collector.fabric", "--anonymize")

	replay := func(archive string, args ...string) []byte {
		output, _ := exec.Command(harness.Binary(t), append(args, "--path.sysfs="+archive)...).Output()
		return output
	}
	var got, disguised listing
	harness.Must(t, errors.Join(json.Unmarshal(replay(plain, "fabric", "--format=json"), &got), json.Unmarshal(replay(anonymous, "fabric", "--format=json"), &disguised)))
	equal(t, "the replay", want, got)
	equal(t, "anonymous links", len(want.Links), len(disguised.Links))
	equal(t, "the anonymous problem", "link_down", disguised.Problems[0].Problem)
	contains(t, string(replay(plain, "check")), "both ends enable it", "leaf-0 port 1")
	if saved, _ := os.ReadFile(anonymous); regexp.MustCompile(`leaf-|spine-|host-|0002:?c903`).Match(saved) {
		t.Errorf("a name or a GUID is left in:\n%s", saved)
	}
}
