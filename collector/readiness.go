package collector

import (
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

var (
	readinessTable = &Table{Title: "Readiness"}

	verbsReady = readinessTable.gauge("ib_verbs_ready",
		"1 when verbs can work on the port. The check command says why not.", perPort()...)
	rdmacmReady = readinessTable.gauge("ib_rdmacm_ready",
		"1 when rdma_cm can work on the port. The check command says why not.", perPort()...)
)

func collectReadiness(status *monitor.Status, out *Samples) {
	for device, port := range status.Host.Ports() {
		if port.State.OK {
			out.addPort(verbsReady, oneIf(node.VerbsObstacle(status.Host, device, port) == ""), port.ID)
			out.addPort(rdmacmReady, oneIf(node.RDMACMObstacle(status.Host, device, port) == ""), port.ID)
		}
	}
}
