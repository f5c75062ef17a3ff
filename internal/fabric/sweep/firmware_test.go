package sweep

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

func (s *swept) cablingProblems() string {
	if err := s.sweeper.Once(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
	var messages []string
	for _, problem := range s.judge().Cabling.Problems {
		messages = append(messages, problem.Message)
	}
	return strings.Join(messages, "\n")
}

func (s *swept) firmwareQueries() (count int) {
	for _, n := range s.nodes {
		if n.registers != nil {
			count += n.registers.Queries()
		}
	}
	return count
}

func TestFirmwareIsAskedOnceAnHourAndAfterAReset(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.sweeper.Firmware = &FirmwareReader{}
		for _, n := range s.nodes[1:] { // The first is another vendor's.
			n.registers = &registers.Device{BoardID: fmt.Sprint("MT_", int(n.kind)), Firmware: [3]uint32{28, 41, 1000}}
		}
		odd := s.named("host-2-1")
		odd.registers.Firmware[2] = 7
		for range 2 {
			const want = "the adapters with board MT_1 run different firmware: 28.41.1000 on 5 of them; 28.41.0007 on host-2-1"
			if got := s.cablingProblems(); got != want || s.firmwareQueries() != 10 {
				t.Errorf("after %d queries: %q, want %q", s.firmwareQueries(), got, want)
			}
		}
		odd.ports[1].unplug()
		s.cablingProblems()
		odd.registers.Firmware[2] = 1000
		connect(s.named("leaf-2"), 1, odd, 1)
		if got := s.cablingProblems(); got != "" || s.firmwareQueries() != 11 {
			t.Errorf("after a reset and %d queries: %q", s.firmwareQueries(), got)
		}
		time.Sleep(time.Hour)
		if s.cablingProblems(); s.firmwareQueries() != 21 {
			t.Errorf("%d queries after an hour", s.firmwareQueries())
		}
	})
}

// addAdapters adds 200 adapters of one model, on a leaf of their own.
func (s *swept) addAdapters(spine int, silent func(port int) bool) {
	leaf := s.add(host.Switch, fmt.Sprint("large-", spine), 201)
	connect(leaf, 201, s.nodes[spine], 4)
	for port := 1; port <= 200; port++ {
		n := s.add(host.ChannelAdapter, fmt.Sprint("n", spine, "-", port), 1)
		n.registers = &registers.Device{Silent: silent(port), BoardID: "MT_1", Firmware: [3]uint32{28, 41, 1000}}
		connect(leaf, port, n, 1)
	}
}

func TestAKeyedFabricIsNotFloodedWithFirmwareQueries(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.sweeper.Firmware = &FirmwareReader{}
		for spine := range 2 {
			s.addAdapters(spine, func(int) bool { return true })
		}
		for hour := 1; hour <= 2; hour++ {
			for range 3 {
				s.expect(problem.LevelOK)
			}
			if s.firmwareQueries() != 8*hour {
				t.Errorf("%d queries in %d hours, want two for each of four nodes an hour", s.firmwareQueries(), hour)
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestSilentNodesDoNotHideTheFirmwareOfOthers(t *testing.T) {
	sweeping(t, func(s *swept) {
		s.sweeper.Firmware = &FirmwareReader{}
		s.addAdapters(0, func(port int) bool { return port%5 == 0 })
		for _, patch := range []uint32{7, 8} {
			s.named("n0-199").registers.Firmware[2] = patch
			if got, want := s.cablingProblems(), fmt.Sprintf("159 of them; 28.41.%04d on n0-199", patch); !strings.HasSuffix(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestMTUIsRead(t *testing.T) {
	sweeping(t, func(s *swept) {
		for _, n := range s.nodes {
			for i := range n.ports {
				n.ports[i].info[36] = 0x50
			}
		}
		s.port("leaf-1", 3).edit(edits{36: 0x40})
		if got, want := s.cablingProblems(), "the MTUs differ on switch links: 4096 on 5 of them; 2048 on leaf-1 port 3"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
