//go:build stack

package stack

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// startTroubledFleet monitors real exporters that between them have every fault
// that a rule or a panel looks for. Two jobs scrape the GPU nodes.
func startTroubledFleet(t *testing.T) *monitoring {
	t.Helper()
	fixture := func(name string) string {
		return harness.Start(t, confirmFlag(), "--path.sysfs="+harness.Fixture(t, name)).Address
	}
	gpus := []string{startOverlay(t, fixture("gpu-node"), "gpu001"), startOverlay(t, fixture("gpu-node-twin"), "gpu002")}
	others := append(startProbingPair(t), fixture("trained-1x"), fixture("roce-bond"), fixture("pcie"), fixture("other-drivers"),
		fixture("field/xdr-smi"), fixture("field/ethernet-rate-rounded"))

	fabric := startSubnet(t)
	sweepers := []string{
		startOverlay(t, fabric.startSweeper(t, "admin1"), "admin1"), startOverlay(t, fabric.startSweeper(t, "admin2"), "admin2"),
	}
	lostSweeper := httptest.NewServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: sweepers[0]}))
	t.Cleanup(lostSweeper.Close)
	others = append(others, lostSweeper.Listener.Addr().String())
	outdated := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprintln(w, `ib_node_info{node="outdated"} 1`)
	}))
	t.Cleanup(outdated.Close)
	others = append(others, outdated.Listener.Addr().String())
	nodes := startRack(t, 6)
	switchedOff, rack := nodes[0], nodes[1:]
	switchedOff.process.Scrape(t)
	switchedOff.setRate(t, "20 Gb/sec (4X DDR)")
	rack[0].rememberNeighbor(t, leafPort(17))
	diskless := newNode(t, "gpu003", "gpu-node-twin", "mlx5_1").loseDisk(t).start(t, sidePorts(t, "mlx5_7"))
	odd := newNode(t, "gpu004", "gpu-node-twin", "mlx5_1")
	// One port is slow by config, and one only against its twins.
	odd.setRate(t, "200 Gb/sec (4X HDR)")
	harness.SetPort(t, odd.sysfs, "mlx5_4", "rate", "50 Gb/sec (1X HDR)")
	harness.SetFile(t, filepath.Join(odd.sysfs, "class/infiniband/mlx5_1/fw_ver"), "1.0.0")
	odd.start(t, "--config.file="+writeFile(t, "config.yml", "ports: [{device: mlx5_1, rate_gbps: 200}]"))

	m := startMonitoring(t, jobs{
		"west/fabric":  {startOverlay(t, fixture("no-rdma"), "west")},
		"north/fabric": {startOverlay(t, fixture("no-rdma"), "north")},
		"east/gpu":     gpus, "east/gpu again": gpus, "east/fabric": sweepers, "east/others": append(others, addresses(append(nodes, diskless, odd)...)...),
	})
	m.await(t, `count_over_time(instance:ib_inventory:noted{of="main"}[1h]) > 2`)
	diskless.stop()
	diskless.unplug(t)
	harness.SetPort(t, diskless.sysfs, "mlx5_6", "rate", "200 Gb/sec (4X HDR)")
	harness.Must(t, os.Remove(filepath.Join(diskless.sysfs, "class/infiniband/mlx5_7")))
	diskless.start(t)
	for _, n := range rack {
		n.unplug(t)
	}
	fabric.tell(t, `Unlink "leaf-3"[4]`)
	fabric.tell(t, `Unlink "spine-b"`)
	m.await(t, `ALERTS{alertname="IBManyLinksDown", switch="spine-b"}`)
	switchedOff.stop()
	lostSweeper.Close()
	fabric.tell(t, `Unlink "leaf-2"`)
	return m
}

// startProbingPair starts two exporters that probe each other over TCP.
func startProbingPair(t *testing.T) (targets []string) {
	t.Helper()
	peers := []string{harness.FreeAddress(t), harness.FreeAddress(t)}
	for i, name := range []string{"tcp1", "tcp2"} {
		targets = append(targets, harness.Start(t, "--node.name="+name, "--path.sysfs="+harness.Fixture(t, "no-rdma"),
			"--probe.transport=tcp", "--probe.token-file="+writeFile(t, "token", "a-token-for-the-stack-suite\n"),
			"--probe.listen-address="+peers[i], "--probe.peer="+peers[0], "--probe.peer="+peers[1],
			"--probe.interval=10s", "--probe.latency-interval=2s", "--probe.duration=10ms").Address)
	}
	return targets
}
