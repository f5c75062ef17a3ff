package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

var hosts = []struct{ name, fixture, story string }{
	{"gpu001", "gpu-node", "healthy, with 400, 100 and 25 Gb/s ports"},
	{"node034", "qdr-at-ddr", "a QDR card at DDR, which only a declared rate or its neighbor can show"},
	{"node007", "trained-1x", "a link that trained at 1X"},
}

const config = "ports:\n  - {host: node034, port: 1, rate_gbps: 40}\n"

// startExporters returns the addresses of their metrics. Each host's sysfs is a directory of its name.
func (d *demo) startExporters(binary string) ([]string, error) {
	addresses, err := d.addresses(2 * len(hosts))
	tokenFile, configFile := filepath.Join(d.dir, "token"), filepath.Join(d.dir, "config.yml")
	if err := errors.Join(err, os.WriteFile(tokenFile, []byte(rand.Text()), 0o600), os.WriteFile(configFile, []byte(config), 0o600)); err != nil {
		return nil, err
	}
	web, peers := addresses[:len(hosts)], addresses[len(hosts):]
	fmt.Println("Three exporters run over sample hosts, and probe each other over TCP:")
	for i, host := range hosts {
		sysfs := filepath.Join(d.dir, host.name)
		archive, err := tree.ReadArchive("fixtures/" + host.fixture + ".txtar")
		if err != nil {
			return nil, err
		}
		if err := harness.WriteArchive(archive, sysfs); err != nil {
			return nil, err
		}
		d.start(host.name, binary, "--node.name="+host.name, "--path.sysfs="+sysfs, "--state.file="+sysfs+".json",
			"--web.listen-address="+web[i], "--probe.listen-address="+peers[i], "--probe.peer="+strings.Join(peers, ","),
			"--log.level=error", "--config.file="+configFile, "--probe.token-file="+tokenFile, "--health.boot-grace=0",
			"--probe.transport=tcp", "--probe.interval=10s", "--probe.latency-interval=2s")
		fmt.Printf("\n  %s: %s\n    http://%s/status\n    http://%[3]s/metrics\n", host.name, host.story, web[i])
	}
	fmt.Printf("\nProbe results appear within ten seconds. In another terminal, try:\n\n  %s check --hosts %s\n\nCtrl-C stops the demo.\n", binary, strings.Join(web, ","))
	return web, nil
}
