package exporter

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestSlurmsFilesAreFollowedAndStopNoHostMetrics(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, content string) { harness.SetFile(t, filepath.Join(dir, name), content) }
	write("token", "a-token-for-this-test-only")
	write("slurm.conf", "NodeName=gpu[1-3] NodeAddr=127.0.0.[1-3]")
	write("topology.conf", "Include leaves.conf")
	write("leaves.conf", "SwitchName=a Nodes=gpu[1-")
	exporter := harness.Start(t, "--path.sysfs="+harness.Fixture(t, "qdr-node"), "--node.name=gpu1",
		"--probe.token-file="+filepath.Join(dir, "token"), "--probe.listen-address="+harness.FreeAddress(t),
		"--probe.peer-slurm="+dir, "--probe.topology-file="+dir)
	await := func(success, peers float64, leaf string) {
		t.Helper()
		harness.Eventually(t, time.Minute, func() error {
			metrics := exporter.Scrape(t)
			if leaf != "" && len(metrics.Select("ib_port_switch_info", "switch="+leaf)) == 0 {
				return errors.New("no port is on " + leaf)
			}
			return errors.Join(metrics.Is(1, "ib_node_info"), metrics.Is(peers, "ib_probe_peers"),
				metrics.Is(success, "ib_probe_discovery_success", "source=topology"),
				metrics.Is(success, "ib_probe_discovery_success", "source=file"))
		})
	}
	await(0, 0, "")
	write("leaves.conf", "SwitchName=a Nodes=gpu[1-2]")
	await(1, 2, "a")
	write("topology.yaml", "- topology: t\n  tree: {switches: [{switch: b, nodes: 'gpu[1-3]'}]}")
	await(1, 3, "b")
	write("topology.yaml", "- topology: t\n  tree: {switches: [")
	await(0, 3, "b")
}
