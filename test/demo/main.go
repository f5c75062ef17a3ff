// Command demo runs three exporters on loopback, each over a fixture host,
// probing each other over TCP.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"
)

var hosts = []struct{ name, fixture, story string }{
	{"gpu001", "gpu-node", "healthy, with 400, 100 and 25 Gb/s ports"},
	{"node034", "qdr-at-ddr", "a QDR card at DDR, which only a declared rate or its neighbor can show"},
	{"node007", "trained-1x", "a link that trained at 1X"},
}

const config = "ports:\n  - {host: node034, port: 1, rate_gbps: 40}\n"

func main() {
	port := flag.Int("port", 19315, "the first of six ports to listen on")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := run(ctx, flag.Arg(0), *port)
	interrupted := ctx.Err() != nil
	stop()
	if !interrupted {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, binary string, firstPort int) error {
	dir, err := os.MkdirTemp("", "ib_exporter-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tokenFile, configFile := filepath.Join(dir, "token"), filepath.Join(dir, "config.yml")
	if err := errors.Join(os.WriteFile(tokenFile, []byte(rand.Text()), 0o600), os.WriteFile(configFile, []byte(config), 0o600)); err != nil {
		return err
	}
	web := func(i int) string { return fmt.Sprintf("127.0.0.1:%d", firstPort+2*i) }
	peer := func(i int) string { return fmt.Sprintf("127.0.0.1:%d", firstPort+2*i+1) }
	shared := []string{
		"--log.level=warn", "--config.file=" + configFile, "--probe.token-file=" + tokenFile,
		"--probe.transport=tcp", "--probe.interval=10s", "--probe.latency-interval=2s",
	}
	for i := range hosts {
		shared = append(shared, "--probe.peer="+peer(i))
	}
	group, ctx := errgroup.WithContext(ctx)
	fmt.Println("Three exporters, over fixture hosts, probing each other over TCP:")
	for i, host := range hosts {
		exporter := exec.CommandContext(ctx, binary, append([]string{
			"--node.name=" + host.name, "--path.sysfs=fixtures/" + host.fixture + ".txtar",
			"--web.listen-address=" + web(i), "--probe.listen-address=" + peer(i),
		}, shared...)...)
		exporter.Stderr, exporter.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
		group.Go(func() error { return fmt.Errorf("%s stopped: %w", host.name, exporter.Run()) })
		fmt.Printf("\n  %s: %s\n    http://%s/status\n    http://%[3]s/metrics\n", host.name, host.story, web(i))
	}
	fmt.Printf("\nProbe results appear within ten seconds. In another terminal, try:\n\n  %s check --hosts %s,%s,%s\n\nCtrl-C stops it.\n",
		binary, web(0), web(1), web(2))
	return group.Wait()
}
