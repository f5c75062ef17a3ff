package sweep

import (
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// The last byte of SMInfo holds a priority and a state.
const (
	masterAt9  = 9<<4 | 3
	standbyAt1 = 1<<4 | 2
)

const twoMasters = "0x0000000000000100 has 2 master subnet managers: " +
	"host-0-1 port 1 (priority 0) and host-2-1 port 1 (priority 9)"

func TestTwoMastersAreNamedAtOnceAndAStandbyIsNot(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.named("host-1-1").manager = standbyAt1
		s.expect(problem.LevelOK)
		s.named("host-2-1").manager = masterAt9
		s.expect(problem.LevelCritical, "subnet "+twoMasters)
	})
}

func TestAMasterThatAnswersOnTwoPortsIsOne(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.named("spine-1").manager = masterAt9
		s.named("spine-1").managerGUID = s.named("host-0-1").guid
		if masters := s.expect(problem.LevelOK).Subnets[0].Masters(); masters.Value != 1 {
			t.Errorf("%d masters", masters.Value)
		}
	})
}

func TestTwoMastersPageAtTheThirdSweep(t *testing.T) {
	exporting(t, func(s *swept) {
		second := s.named("host-2-1")
		second.manager = masterAt9
		s.after(2)
		second.manager = standbyAt1 // It was a handover.
		s.after(11)
		second.manager = masterAt9
		s.after(2)
		s.after(1, "critical many_masters: Subnet "+twoMasters)
		second.manager = standbyAt1
		s.after(3, "closed many_masters")
	})
}
