//go:build fabric

package fabric

import (
	"errors"
	"syscall"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// Two opensm with different keys ignore each other, so both stay master. Each starts once the one before has settled.
func TestTwoMastersAreNamedAndTheStandbyIsNot(t *testing.T) {
	t.Parallel()
	f := fatTree(2, 2, 2)
	s := simulate(t, f.String())
	s.manage("host-0-2", "SUBNET UP", "--priority", "9", "--smkey", "1")
	s.manage("host-1-1", "STANDBY", "--priority", "1", "--smkey", "1")
	equal(t, "problems with a standby", nil, s.list(0, "links").problems())

	second := s.manage("host-1-2", "SUBNET UP", "--priority", "3", "--smkey", "2")
	gist := f.guid("spine-0") + " has 2 master subnet managers: host-0-2 port 1 (priority 9) and host-1-2 port 1 (priority 3)"
	listed := s.list(2, "links")
	equal(t, "problems", []string{" critical many_masters"}, listed.problems())
	equal(t, "message", "subnet "+gist, listed.Problems[0].Message)

	exporter := s.serve("--collector.fabric", "--fabric.interval=100ms", "--health.confirm=300ms")
	s.scrapeUntil(exporter, func(m harness.Metrics) error {
		return errors.Join(
			m.Is(2, "ib_fabric_master_subnet_managers"),
			m.Is(1, "ib_fabric_incident", "subnet="+f.guid("spine-0"), "problem=many_masters", "severity=critical"),
			m.Is(1, "ib_fabric_incident_seen", "problem=many_masters"),
		)
	})
	equal(t, "pages", 1, len(exporter.Scrape(t).Select("ib_fabric_incident_page_info", "summary=Subnet "+gist)))

	second.Stop(syscall.SIGTERM)
	s.scrapeUntil(exporter, func(m harness.Metrics) error {
		return errors.Join(m.Is(1, "ib_fabric_master_subnet_managers"), m.Is(0, "ib_fabric_incident", "problem=many_masters"))
	})
}
