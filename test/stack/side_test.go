//go:build stack

package stack

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// sidePorts is the flag for a config that makes side ports of the matching devices.
func sidePorts(t *testing.T, devices string) string {
	return "--config.file=" + writeFile(t, "config.yml", "ports: [{device: '"+devices+"', severity: warning}]")
}

func TestSidePortsAreTicketsAndNeverPages(t *testing.T) {
	t.Parallel()
	nodes := startRack(t, 8)
	rack, inactive, gone, witness := nodes[1:5], nodes[5], nodes[6], nodes[7]
	for _, n := range nodes[:7] {
		n.stop()
		n.start(t, sidePorts(t, "mlx4_0"))
	}
	diskless := newNode(t, "gpu003", "gpu-node-twin", "mlx5_1").loseDisk(t).start(t, sidePorts(t, "mlx5_[17]"))
	// Only the sweeper finds fault with the cable of node01.
	sweeper := startSubnet(t).startSweeper(t, "admin1", "--fabric.expect="+node01Cable+"=56")
	m := startMonitoring(t, jobs{"ib": append(addresses(nodes...), diskless.address, sweeper)})
	m.await(t, `count_over_time(instance:ib_inventory:noted{of="main",instance="`+diskless.address+`"}[1h]) > 2`)

	for _, n := range rack {
		n.unplug(t)
	}
	harness.SetPort(t, inactive.sysfs, inactive.device, "state", "2: INIT")
	harness.Must(t, os.Remove(filepath.Join(gone.sysfs, "class/infiniband/mlx4_0")))
	diskless.stop()
	diskless.setRate(t, "200 Gb/sec (4X HDR)")
	harness.Must(t, os.Remove(filepath.Join(diskless.sysfs, "class/infiniband/mlx5_7")))
	diskless.start(t, sidePorts(t, "mlx5_[17]"))

	harness.Eventually(t, patience(20*time.Minute), func() error {
		tickets := strings.Join(m.delivered("tickets"), "\n")
		for _, want := range []string{
			"IBFabricLinkDegraded: leaf-2 port 1", "IBLinkDown: " + rack[3].name, "IBNoSubnetManager: " + inactive.name,
			"IBDeviceMissing: " + gone.name, "IBLinkDegraded: gpu003 mlx5_1", "IBDeviceMissing: gpu003 has fewer",
		} {
			if !strings.Contains(tickets, want) {
				return fmt.Errorf("no ticket says %q:\n%s", want, tickets)
			}
		}
		return nil
	})
	expectNoPage(t, m, witness)
}
