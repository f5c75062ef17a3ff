package socket

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/drain"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// loneNode is a scheduler of one node.
type loneNode struct{ reason string }

func (n *loneNode) Look(context.Context) (drain.Standing, error) {
	return drain.Standing{Claim: drain.ParseReason("n1", n.reason)}, nil
}

func (n *loneNode) Count(context.Context) (*drain.Census, error) { return &drain.Census{}, nil }

func (n *loneNode) Drain(_ context.Context, reason string) error {
	n.reason = reason
	return nil
}

func (n *loneNode) Resume(ctx context.Context) error { return n.Drain(ctx, "") }

func (n *loneNode) Tell(context.Context, drain.Outcome) error { return nil }

func incidentOf(part incident.Part, kinds ...problem.Kind) incident.Incident {
	open := incident.Incident{Part: part, Labels: incident.Labels{Kind: kinds[0], Severity: problem.Critical}}
	for _, kind := range kinds {
		open.Checks = append(open.Checks, incident.Check{Part: part, Kind: kind})
	}
	return open
}

func TestWhichIncidentsWaitForAPersonTheSecondTimeInADay(t *testing.T) {
	port := &node.PortVerdict{ID: host.PortID{Device: "mlx5_0", Number: 1}}
	port.Role = host.RoleCable
	port.Identity.Device, port.Identity.Number = "mlx5_0", 1
	past := []*node.PortHistory{{PortIdentity: port.Identity, WasActive: true}}
	cable, adapter := port.Identity.Part(), incident.Part{Adapter: "mlx5_0"}
	const waits, returns = "still drained, because its fault shows only under traffic", "resumed"
	for name, c := range map[string]struct {
		open []incident.Incident
		want string
	}{
		"heat":               {[]incident.Incident{incidentOf(adapter, problem.DeviceOverheating)}, waits},
		"a hang, then heat":  {[]incident.Incident{incidentOf(adapter, problem.DeviceUnresponsive, problem.DeviceOverheating)}, waits},
		"errors beside PCIe": {[]incident.Incident{incidentOf(adapter, problem.PCIeDegraded), incidentOf(cable, problem.LinkErrors)}, waits},
		"a lost link":        {[]incident.Incident{incidentOf(cable, problem.LinkDown, problem.LinkFlapping)}, returns},
		"another's heat": {
			[]incident.Incident{incidentOf(incident.Part{Adapter: "mlx5_1"}, problem.DeviceOverheating), incidentOf(cable, problem.LinkDown)},
			returns,
		},
	} {
		want, _ := wantOf(port, c.open, past)
		sick := drain.Health{Incident: name, Wants: []drain.Want{want}}
		check := drain.Check{
			Policy: drain.Policy{Limit: drain.Limit{Nodes: 1}}, Node: "n1", Scheduler: &loneNode{},
			Note: &drain.Note{}, KeepNote: func() error { return nil },
		}
		var words string
		for hour, health := range []drain.Health{sick, {}, sick, {}} {
			health.Running = time.Duration(1+hour) * time.Hour
			health.Now = time.Unix(1_800_000_000, 0).Add(health.Running)
			check.Health = &health
			var err error
			if words, err = check.Run(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if !strings.HasPrefix(words, c.want) {
			t.Errorf("%s: got %q, want %q", name, words, c.want)
		}
	}
}
