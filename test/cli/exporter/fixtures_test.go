// Package exporter tests the real binary on fixture hosts. It needs only Go.
package exporter

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// problems lists what is raised, each as "problem device".
func problems(metrics harness.Metrics) string {
	var raised []string
	for _, sample := range metrics.Raised("ib_problem") {
		raised = append(raised, fmt.Sprintf("%s %s", sample.Metric["problem"], sample.Metric["device"]))
	}
	slices.Sort(raised)
	return strings.Join(raised, ", ")
}

// Each value is given as "name label=value ...". absent stands for no sample.
const absent = -1

func TestFixturesGiveTheirRightAnswers(t *testing.T) {
	for fixture, want := range map[string]struct {
		problems string
		values   map[string]float64
	}{
		"gpu-node": {"", map[string]float64{
			"ib_devices": 10, "ib_rate_bytes_per_second device=mlx5_0": 50e9, "ib_rate_bytes_per_second device=mlx5_3": 0,
			"ib_expected_rate_bytes_per_second device=mlx5_3": absent, "ib_link_width_lanes device=mlx5_4": 2, "ib_hw_lifespan_total": absent,
			"ib_netdev_pause_seconds_total device=mlx5_2 direction=receive priority=3": 0.25, "ib_rdmacm_ready device=mlx5_2": 1,
		}},
		"qdr-node":   {"", map[string]float64{"ib_lid": 50, "ib_sm_lid": 1, "ib_sm_local": 0, "ib_payload_rate_bytes_per_second": 4e9}},
		"qdr-at-ddr": {"", map[string]float64{"ib_rate_bytes_per_second port=2": 0, "ib_port_info port=2 link_layer=InfiniBand netdev=ib1": 1}},
		"trained-1x": {"link_degraded mlx4_0", map[string]float64{"ib_expected_rate_info source=width": 1, "ib_expected_rate_bytes_per_second": 1.25e9}},
		"no-ipoib":   {"", map[string]float64{"ib_sm_local": 1, "ib_verbs_ready": 1, "ib_rdmacm_ready": 0}},
		"no-rdma":    {"", map[string]float64{"ib_devices": 0}},
		"efa": {"", map[string]float64{
			"ib_port_data_transmitted_bytes_total": 7000000001, "ib_hw_completed_cmds_total port=": 912, "ib_pcie_bandwidth_bytes_per_second": absent,
		}},
		"other-drivers": {"", map[string]float64{
			"ib_device_info device=mlx5_9 driver=bnxt_en": 1, "ib_hw_active_qps": 4, "ib_saturated device=qib0 counter=port_rcv_data": 1,
			"ib_port_data_received_bytes_total device=iwp49s0f0": 5070, "ib_port_packets_transmitted_total device=rxe0": 4100,
			"ib_port_data_received_bytes_total device=rxe0": absent, "ib_hw_sw_link_up_32_total": 1,
		}},
		"roce-bond": {"bond_degraded mlx5_bond_0", map[string]float64{
			"ib_netdev_bond_members_up": 1, "ib_netdev_fec_corrections_total": 3 * 1840, "ib_device_virtual_function device=rocep25s0f0S88": 1,
		}},
		"unreadable": {"", map[string]float64{
			"ib_symbol_error_total": absent, "ib_port_errors_received_total": absent, "ib_port_discards_transmitted_total": absent,
			"ib_vl15_dropped_total": absent, "ib_saturated counter=link_downed": 1, "ib_state_id device=mana_0": 4, "ib_state_id device=bare0": 4,
			"ib_rate_bytes_per_second device=mana_0": absent, "ib_device_info device=bare0 board_id=": 1,
		}},
		"pcie": {"driver_missing 0000:51:00.0, pcie_degraded mlx5_2, pcie_degraded mlx5_3", map[string]float64{
			"ib_problem device=mlx5_2 problem=pcie_degraded severity=critical": 1, "ib_problem device=mlx5_3 problem=pcie_degraded severity=warning": 1,
			"ib_pcie_link_width_lanes device=mlx5_2": 16,
		}},
	} {
		exporter := harness.Start(t, "--path.sysfs="+harness.Fixture(t, fixture), "--log.level=warn")
		metrics := exporter.Scrape(t)
		if got := problems(metrics); got != want.problems {
			t.Errorf("%s raises %q, want %q", fixture, got, want.problems)
		}
		exporter.Stop(syscall.SIGTERM)
		if log, raised := exporter.Output(), len(metrics.Raised("ib_problem")); strings.Count(log, "\n") != raised || strings.Count(log, "Problem opened") != raised {
			t.Errorf("%s logged more or less than a line for each problem:\n%s", fixture, log)
		}
		for series, value := range want.values {
			words := strings.Fields(series)
			if value == absent {
				if found := metrics.Select(words[0], words[1:]...); len(found) > 0 {
					t.Errorf("%s serves %v", fixture, found)
				}
			} else if err := metrics.Is(value, words[0], words[1:]...); err != nil {
				t.Errorf("%s: %v", fixture, err)
			}
		}
	}
}
