package node_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/config/pattern"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// scene is a host that a test changes and has judged again.
type scene struct {
	t *testing.T
	node.Evidence
	// Cables become the neighbors' answers.
	Cables  map[host.PortID]link.Cable
	history state.Memory
	verdict node.Verdict
	changed bool
}

func newScene(t *testing.T, cards ...host.Device) *scene {
	return &scene{t: t, Evidence: node.Evidence{
		Node: "gpu017", Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Host: &host.Host{Devices: cards},
		Allows: func(string) bool { return true }, Confirm: incident.DefaultConfirm,
	}, Cables: map[host.PortID]link.Cable{}}
}

// card is mlx5_N in slot N, with one active InfiniBand port.
func card(n int, board string, lanes int, speed link.Speed) host.Device {
	name := fmt.Sprintf("mlx5_%d", n)
	return host.Device{
		Name: name, Responsive: true,
		Identity: host.Identity{BoardID: board, NodeGUID: link.GUID(0x1000 + n), PCIAddress: fmt.Sprintf("0000:%02x:00.0", n)},
		Ports: []host.Port{{
			ID: host.PortID{Device: name, Number: 1}, Layer: link.InfiniBand, Rate: link.NewRate(lanes, speed),
			State: host.Read(link.Active), PhysicalState: host.Read(link.LinkUp),
		}},
	}
}

func ndrCards(count int) (cards []host.Device) {
	for n := range count {
		cards = append(cards, card(n, "cx7", 4, link.NDR))
	}
	return cards
}

func (s *scene) device(i int) *host.Device { return &s.Host.Devices[i] }

func (s *scene) port(i int) *host.Port { return &s.device(i).Ports[0] }

func (s *scene) train(i int, speed link.Speed) {
	s.port(i).State, s.port(i).PhysicalState, s.port(i).Rate = host.Read(link.Active), host.Read(link.LinkUp), link.NewRate(4, speed)
}

func (s *scene) unplug(i int) {
	s.port(i).State, s.port(i).PhysicalState, s.port(i).Rate = host.Read(link.Down), host.Read(link.Polling), link.Rate{}
}

func (s *scene) rename(i int, name string) { s.device(i).Name, s.port(i).ID.Device = name, name }

func (s *scene) remove(i int) { s.Host.Devices = slices.Delete(s.Host.Devices, i, i+1) }

// restart keeps only what the state file does.
func (s *scene) restart() {
	data, _ := json.Marshal(s.history)
	s.history = state.Memory{}
	if err := json.Unmarshal(data, &s.history); err != nil {
		s.t.Fatal(err)
	}
}

// want judges the host ten seconds on. Each problem reads "kind device".
func (s *scene) want(problems ...string) {
	s.t.Helper()
	s.Now = s.Now.Add(10 * time.Second)
	evidence := s.Evidence
	for id, cable := range s.Cables {
		evidence.Neighbors = append(evidence.Neighbors, node.NeighborAnswer{Port: id, Cable: cable})
	}
	s.verdict, s.changed = s.history.Assess(&evidence)
	var got []string
	seen := map[node.Check]bool{}
	for _, problem := range s.verdict.Problems {
		got, seen[node.Check{problem.Kind, problem.Port}] = append(got, fmt.Sprintf("%s %s", problem.Kind, problem.Port.Device)), true
	}
	for _, check := range s.verdict.Passed {
		if seen[check] {
			s.t.Errorf("%v is judged twice", check)
		}
		seen[check] = true
	}
	if !slices.Equal(got, problems) {
		s.t.Fatalf("got problems %q, want %q", got, problems)
	}
}

// says checks the words of the first problem.
func (s *scene) says(parts ...string) {
	s.t.Helper()
	words := s.verdict.Problems[0].Message + "\n" + s.verdict.Problems[0].Advice
	for _, part := range parts {
		if !strings.Contains(words, part) {
			s.t.Errorf("%q is not in:\n%s", part, words)
		}
	}
}

func (s *scene) expects(i int, gbps float64, source cable.Source) {
	s.t.Helper()
	if got := s.verdict.Ports[i].Expected; got.Rate.Gbps != gbps || got.Source != source {
		s.t.Errorf("%s expects %g from %q, want %g from %q", s.verdict.Ports[i].ID, got.Rate.Gbps, got.Source, gbps, source)
	}
}

func (s *scene) level(want problem.Level) {
	s.t.Helper()
	if s.verdict.Level != want {
		s.t.Errorf("the level is %s, want %s", s.verdict.Level, want)
	}
}

func devicesNamed(expression string) config.Selector {
	device, _ := new(pattern.Set).Expression(expression)
	return config.Selector{Device: device}
}

// keeps judges the host every ten seconds for so long, with the same result.
func (s *scene) keeps(d time.Duration, problems ...string) {
	s.t.Helper()
	for range d / (10 * time.Second) {
		s.want(problems...)
	}
}

// probing has the probes see each port as it is now, and blame some.
func (s *scene) probing(blames ...probe.Blame) {
	s.Probes = &probe.Evidence{Transport: probe.RDMA, Blames: blames}
	for _, port := range s.Host.Ports() {
		s.Probes.Ports = append(s.Probes.Ports, probe.Port{ID: port.ID, Link: probe.Link{Rate: port.Rate, Ceiling: port.Rate.Payload(port.Layer)}})
	}
}

// command is the same host as a command sees it: by the state file, with no source and no rule.
func (s *scene) command() *scene {
	c := &scene{t: s.t, Evidence: s.Evidence, history: s.history}
	c.Bystander, c.Gathered, c.Rules = true, node.Gathered{}, nil
	c.restart()
	return c
}
