//go:build fabric

package fabric

import (
	"errors"
	"syscall"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func neighborKnown(m harness.Metrics) error {
	return errors.Join(m.Is(1, "ib_neighbor_success"), m.Is(1, "ib_neighbor_info"))
}

// Every QDR card came up at DDR from the first day, so only the switch knows better.
func TestQDRCardAtDDRIsFlaggedWithItsSwitchPort(t *testing.T) {
	t.Parallel()
	f := &topology{}
	connect(f.add("node1 HCA-1", false, 2), 1, f.add("rack-switch", true, 36), 34, "4xDDR")
	s := managed(t, f.String())
	harness.SetPort(t, s.sysfs, "ibsim0", "rate", "20 Gb/sec (4X DDR)")
	s.run(0, "check")

	equal(t, "iblinkinfo", []string{"34 5.0 10.0"},
		matches(`"  *rack-switch" +\d+ +(\d+)\[.* ([\d.]+) Gbps Active.*Could be.* ([\d.]+) Gbps`, "$1 $2 $3", s.diag("iblinkinfo", "-l")))
	equal(t, "smpquery", []string{"Active 5.0", "Enabled 5.0", "Supported 10.0"},
		matches(`LinkSpeed(Active|Enabled|Supported):.*[ .](\d+\.\d) Gbps\n`, "$1 $2", s.diag("smpquery", "-D", "portinfo", "0,1", "34")))

	contains(t, s.run(1, "check", "--collector.neighbor"), "link_capped", "20 Gb/s (4X DDR)", "40 Gb/s (4X QDR)", "rack-switch port 34")
	contains(t, s.run(1, "check", "--collector.neighbor", "--format=json"), `"name": "rack-switch"`, `"port": 34`)
	m := s.scrapeUntil(s.serve("--collector.neighbor"), neighborKnown)
	harness.Must(t, errors.Join(
		m.Raised("ib_problem").Is(1, "ib_problem"),
		m.Is(1, "ib_problem", "problem=link_capped"),
		m.Is(1, "ib_neighbor_info", "neighbor=rack-switch", "neighbor_guid="+f.guid("rack-switch"), "neighbor_port=34"),
	))
}

func TestUnpluggedPortStillNamesItsNeighbor(t *testing.T) {
	t.Parallel()
	s := managed(t, fatTree(2, 1, 2).String())
	exporter := s.serve("--collector.neighbor")
	m := s.scrapeUntil(exporter, func(m harness.Metrics) error {
		return errors.Join(neighborKnown(m), m.Is(1, "ib_expected_rate_info", "source=neighbor"))
	})
	equal(t, "problems of a healthy link", 0, len(m.Raised("ib_problem")))

	s.do(`Unlink "host-0-1"`)
	harness.SetPort(t, s.sysfs, "ibsim0", "state", "1: DOWN", "phys_state", "2: Polling")
	named := func(m harness.Metrics) error {
		return errors.Join(
			m.Is(1, "ib_problem", "problem=link_down"),
			m.Is(1, "ib_neighbor_info", "neighbor=leaf-0", "neighbor_port=1"),
			m.Is(1, "ib_neighbor_missing_info", "reason=link_down"),
		)
	}
	harness.Must(t, named(exporter.Scrape(t)))
	equal(t, "exit code", 0, exporter.Stop(syscall.SIGTERM))
	exporter = s.serve("--collector.neighbor")
	harness.Must(t, named(exporter.Scrape(t)))

	s.do(`Link "host-0-1"[1] "leaf-1"[4]`)
	harness.SetPort(t, s.sysfs, "ibsim0", "state", "4: ACTIVE", "phys_state", "5: LinkUp")
	s.scrapeUntil(exporter, func(m harness.Metrics) error {
		return m.Is(1, "ib_neighbor_info", "neighbor=leaf-1", "neighbor_port=4")
	})
}

func TestMissingEvidenceIsNoProblem(t *testing.T) {
	t.Parallel()
	s := managed(t, fatTree(1, 1, 1).String())
	s.do(`Error "leaf-0" 100`)
	for reason, exporter := range map[string]*harness.Process{
		"silent": s.serve("--collector.neighbor"),
		// Outside the simulator, there is no such device to open.
		"no_access": harness.Start(t, "--collector.neighbor", "--collector.fabric", "--path.sysfs="+s.sysfs),
	} {
		m := s.scrapeUntil(exporter, func(m harness.Metrics) error { return m.Is(1, "ib_neighbor_missing_info", "reason="+reason) })
		harness.Must(t, errors.Join(m.Is(0, "ib_neighbor_success"), m.Is(1, "ib_scrape_collector_success", "collector=neighbor")))
		equal(t, reason+" problems", 0, len(m.Raised("ib_problem")))
	}
}
