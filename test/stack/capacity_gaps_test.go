//go:build stack

package stack

import (
	"fmt"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/capacity"
)

// A port and a cable are each down for six hours. In the middle, the port's device hangs and the cable's
// sweep is stale. The report derives its figures, since no rules are loaded.
func TestAGapInOneLinksDataDoesNotEndItsIncident(t *testing.T) {
	t.Parallel()
	outage := historyEvent{24, 6}
	unknown := historyEvent{26, 2}
	ndr := historyConstant(400 * historyGbps)
	dying := ndr.except(outage, 0)

	var h history
	port := h.node("gpu1", "r1", ndr)
	h.port(port("mlx5_0"), "compute", ndr, dying.except(unknown, -1))
	h.port(port("mlx5_1"), "compute", ndr, ndr)
	sweeper := func(guid string, rate, age historyValue) {
		target := fmt.Sprintf(`job="sweepers",instance="sweeper of %s"`, guid)
		end := fmt.Sprintf(`%s,guid=%q,port="1"`, target, guid)
		h.gauge("ib_fabric_sweep_age_seconds", target, age)
		h.gauge("ib_fabric_sweep_interval_seconds", target, historyConstant(60))
		h.gauge("ib_fabric_link_info", fmt.Sprintf(`%s,cable="%s:1",link_type="switch"`, end, guid), historyConstant(1))
		h.gauge("ib_fabric_expected_rate_bytes_per_second", end, ndr)
		h.gauge("ib_fabric_rate_bytes_per_second", end, rate)
	}
	sweeper("0xa", dying, historyConstant(30).except(unknown, 3600))
	sweeper("0xb", ndr, historyConstant(30))
	storage := t.TempDir()
	backfill(t, storage, h.String())

	report := capacityCLI{startPrometheus(t, storage, "").URL("")}.report(t, "--since=3d", "--to=2025-03-04")
	for name, section := range map[string]*capacity.Section{"port": report.Hosts, "cable": report.SwitchLinks} {
		incidents := section.All.Incidents
		capacityNear(t, name+": incidents", float64(incidents.Count), 1, 0)
		capacityNear(t, name+": hours to repair", *incidents.MedianRepairSeconds/3600, 6, 5.01/60)
		capacityNear(t, name+": mean loss", section.Worst[0].Lost/historyGbps, 400*4/70.0, 0.5)
	}
}
