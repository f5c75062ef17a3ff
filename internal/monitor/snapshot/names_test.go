package snapshot_test

import (
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestAnonymizingFindsASwitchsBriefNameAndTheNodeThatSharesItsModule(t *testing.T) {
	neighbor := link.Neighbor{Name: "MF0;secret-leaf:MQM9700/U1", GUID: 1, Port: 17, Faceplate: link.Faceplate{Cage: 9, Port: 1}}
	saved := &snapshot.Context{}
	saved.History.Ports = []*node.PortHistory{{Neighbor: neighbor}}
	saved.History.Ports[0].PortID = host.PortID{Device: "mlx5_0", Number: 1}
	saved.History.Problems = incident.Timeline{{Problem: problem.Problem{
		Message: "cabled to " + neighbor.String(), Advice: neighbor.ModuleWarning("secret.example.org mlx5_0"),
	}}}
	anonymous := take(t, fixture(t, "no-rdma"), snapshot.Options{
		Node: "gpu01", Anonymize: true, Context: func(*host.Host) *snapshot.Context { return saved },
	})
	if strings.Contains(anonymous, "secret") || !strings.Contains(anonymous, "in cage 9 of name-") {
		t.Error(anonymous)
	}
}
