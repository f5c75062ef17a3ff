package exporter

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// node is a host whose exporter can be started again on the same files.
type node struct {
	t                    *testing.T
	sysfs, state, config string
}

func newNode(t *testing.T, fixture string) *node {
	t.Parallel()
	dir := t.TempDir()
	harness.SetFile(t, dir+"/config.yml", "")
	return &node{t, harness.Unpack(t, fixture), dir + "/state.json", dir + "/config.yml"}
}

func (n *node) flags(more ...string) []string {
	return append(more, "--path.sysfs="+n.sysfs, "--state.file="+n.state, "--config.file="+n.config)
}

func (n *node) start(more ...string) *harness.Process { return harness.Start(n.t, n.flags(more...)...) }

func (n *node) run(args ...string) (string, error) {
	output, err := exec.Command(harness.Binary(n.t), n.flags(args...)...).CombinedOutput()
	return string(output), err
}

func (n *node) raisesNow(exporter *harness.Process, want string) {
	n.t.Helper()
	if got := problems(exporter.Scrape(n.t)); got != want {
		n.t.Fatalf("raises %q, want %q", got, want)
	}
}

func (n *node) raisesSoon(exporter *harness.Process, want string) {
	n.t.Helper()
	harness.Eventually(n.t, time.Minute, func() error {
		if got := problems(exporter.Scrape(n.t)); got != want {
			return fmt.Errorf("raises %q, want %q", got, want)
		}
		return nil
	})
}

func TestDowngradeAcrossARebootUntilItIsForgotten(t *testing.T) {
	n := newNode(t, "gpu-node")
	if code := n.start().Stop(syscall.SIGTERM); code != 0 { // Never scraped.
		t.Fatalf("exit code %d", code)
	}
	harness.SetPort(t, n.sysfs, "mlx5_4", "state", "1: DOWN", "phys_state", "2: Polling")
	harness.Must(t, os.Remove(n.sysfs+"/class/infiniband/mlx5_2"))
	booting := n.start("--health.boot-grace=100000h")
	n.raisesNow(booting, "")
	booting.Stop(syscall.SIGTERM)

	exporter := n.start()
	n.raisesNow(exporter, "device_missing mlx5_2, link_down mlx5_4")
	harness.SetPort(t, n.sysfs, "mlx5_4", "state", "4: ACTIVE", "phys_state", "5: LinkUp", "rate", "50 Gb/sec (2X EDR)")
	n.raisesNow(exporter, "device_missing mlx5_2, link_degraded mlx5_4")
	for _, step := range [][2]string{{"--missing", "link_degraded mlx5_4"}, {"mlx5_4:1", ""}} {
		if output, err := n.run("forget", step[0]); err != nil {
			t.Fatal(output)
		}
		n.raisesSoon(exporter, step[1])
	}
	if output, err := n.run("forget", "mlx5_4:2"); err == nil || !strings.Contains(output, "nothing is remembered") {
		t.Errorf("forgetting an unknown port: %v: %s", err, output)
	}
}

func TestAdvisedRuleAcceptsTheProblemAndABadReloadKeepsIt(t *testing.T) {
	n := newNode(t, "trained-1x")
	exporter := n.start("--node.name=node7.example.org")
	status, err := harness.Get(exporter.URL("/api/v1/status"))
	harness.Must(t, err)
	rule := strings.ReplaceAll(regexp.MustCompile(`- \{host: .*?\}`).FindString(status), `\\`, `\`)
	harness.SetFile(t, n.config, "ports:\n"+rule)
	harness.Must(t, exporter.Command.Process.Signal(syscall.SIGHUP))
	n.raisesSoon(exporter, "")

	harness.SetFile(t, n.config, "ports:\n- rate: 1")
	harness.Must(t, exporter.Command.Process.Signal(syscall.SIGHUP))
	harness.Eventually(t, time.Minute, func() error { return exporter.Scrape(t).Is(0, "ib_config_last_reload_successful") })
	n.raisesNow(exporter, "")
	if output, err := n.run("--config.check"); err == nil || !strings.Contains(output, `line 2: unknown key "rate"`) {
		t.Errorf("--config.check: %v: %s", err, output)
	}
}

func TestKillNeverLeavesAnUnreadableStateFile(t *testing.T) {
	n, random := newNode(t, "qdr-node"), rand.New(rand.NewPCG(1, 2))
	gbps, saved := 100, 0.0
	for range 15 {
		exporter := n.start()
		killer := time.AfterFunc(time.Duration(random.IntN(100_000))*time.Microsecond, func() { _ = exporter.Command.Process.Kill() })
		for err := error(nil); err == nil; gbps++ { // Each scrape finds a new best rate to save.
			harness.SetPort(t, n.sysfs, "mlx4_0", "rate", fmt.Sprintf("%d Gb/sec (4X QDR)", gbps))
			_, err = harness.Get(exporter.URL("/metrics"))
		}
		killer.Stop()
		exporter.Stop(syscall.SIGKILL)
		memory, err := state.Read(n.state)
		harness.Must(t, err)
		for _, port := range memory.Ports {
			if port.Best.Gbps < saved {
				t.Fatalf("the best rate fell from %g to %g", saved, port.Best.Gbps)
			}
			saved = port.Best.Gbps
		}
	}
	if aside, _ := filepath.Glob(n.state + ".*"); saved < 100 || len(aside) > 0 {
		t.Errorf("saved %g Gb/s, and set aside %v", saved, aside)
	}
}
