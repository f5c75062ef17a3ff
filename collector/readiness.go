package collector

import (
	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

var (
	readinessTable = &Table{Title: "Readiness"}

	verbsReady  = readinessTable.gauge("ib_verbs_ready", "1 when verbs can work on the port. The check command says why not.", perPort()...)
	rdmacmReady = readinessTable.gauge("ib_rdmacm_ready", "1 when rdma_cm can work on the port. The check command says why not.", perPort()...)
)

func collectReadiness(status *monitor.Status, out *Samples) {
	for device, port := range status.Host.Ports() {
		if port.State.OK {
			out.addPort(verbsReady, oneIf(health.VerbsObstacle(status.Host, device, port) == ""), port.ID)
			out.addPort(rdmacmReady, oneIf(health.RDMACMObstacle(status.Host, device, port) == ""), port.ID)
		}
	}
}
