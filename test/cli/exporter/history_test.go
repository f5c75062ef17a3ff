package exporter

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// testNode is a host whose exporter can be started again on the same files.
type testNode struct {
	t                    *testing.T
	sysfs, state, config string
}

func newNode(t *testing.T, fixture string) *testNode {
	t.Parallel()
	dir := t.TempDir()
	harness.SetFile(t, dir+"/config.yml", "")
	return &testNode{t, harness.Unpack(t, fixture), dir + "/state.json", dir + "/config.yml"}
}

func (n *testNode) flags(more ...string) []string {
	return append(more, "--path.sysfs="+n.sysfs, "--state.file="+n.state, "--config.file="+n.config)
}

func (n *testNode) start(more ...string) *harness.Process {
	return harness.Start(n.t, n.flags(more...)...)
}

func (n *testNode) run(args ...string) (string, error) {
	output, err := exec.Command(harness.Binary(n.t), n.flags(args...)...).CombinedOutput()
	return string(output), err
}

func (n *testNode) raisesNow(exporter *harness.Process, want string) {
	n.t.Helper()
	if got := problems(exporter.Scrape(n.t)); got != want {
		n.t.Fatalf("raises %q, want %q", got, want)
	}
}

func (n *testNode) raisesSoon(exporter *harness.Process, want string) {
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

func (n *testNode) storesSoon(exporter *harness.Process, words string) {
	n.t.Helper()
	harness.Eventually(n.t, 2*time.Minute, func() error {
		exporter.Scrape(n.t)
		if stored, _ := os.ReadFile(n.state); !strings.Contains(string(stored), words) {
			return fmt.Errorf("no %s in the state file:\n%s", words, stored)
		}
		return nil
	})
}

func (n *testNode) says(want string, args ...string) {
	n.t.Helper()
	if output, _ := n.run(args...); !regexp.MustCompile(want).MatchString(output) {
		n.t.Errorf("%v: %s does not match:\n%s", args, want, output)
	}
}

func TestAProblemHasOneStartAndOneLineForEachChange(t *testing.T) {
	const since = "ib_problem_since_timestamp_seconds"
	n := newNode(t, "qdr-node")
	first := n.start()
	harness.SetPort(t, n.sysfs, "mlx4_0", "rate", "20 Gb/sec (4X DDR)")
	began, err := first.Scrape(t).Value(since, "problem=link_degraded")
	harness.Must(t, err)
	n.storesSoon(first, "link_degraded")
	written, _ := os.Stat(n.state)
	for range 20 {
		harness.Must(t, first.Scrape(t).Is(began, since))
	}
	first.Stop(syscall.SIGTERM)
	if now, _ := os.Stat(n.state); !now.ModTime().Equal(written.ModTime()) && now.ModTime().Sub(written.ModTime()) < 59*time.Second {
		t.Error("scrapes wrote the state file")
	}

	second := n.start()
	harness.Must(t, second.Scrape(t).Is(began, since))
	n.says(`"since": "`+time.Unix(int64(began), 0).UTC().Format(time.RFC3339), "check", "--format=json")
	harness.SetPort(t, n.sysfs, "mlx4_0", "rate", "40 Gb/sec (4X QDR)")
	if starts := second.Scrape(t).Select(since); len(starts) > 0 {
		t.Errorf("a repaired link has %v", starts)
	}
	second.Stop(syscall.SIGTERM)
	logged := regexp.MustCompile(`msg="Problem [a-z ]+"`).FindAllString(first.Output()+second.Output(), -1)
	if !slices.Equal(logged, []string{`msg="Problem opened"`, `msg="Problem cleared"`}) {
		t.Errorf("the log has %q", logged)
	}
}

func TestCheckLeavesOutWhatTheExporterHasNotConfirmedLately(t *testing.T) {
	n := newNode(t, "qdr-node")
	harness.SetFile(t, n.config, "ports: [{rate_gbps: 100}]")
	n.start().Stop(syscall.SIGTERM)
	harness.SetFile(t, n.config, "")
	n.says(`(?s)\ACRITICAL.*as the config declares.*The running exporter reports it`, "check")
	harness.Must(t, state.Edit(n.state, func(memory *state.Memory) bool {
		memory.Service.Time = memory.Service.Time.Add(-node.ReportLifetime)
		return true
	}))
	if output, err := n.run("check"); err != nil || !strings.Contains(output, "open problems are left out") {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestForgetListsWhatItDropsAndADryRunDropsNothing(t *testing.T) {
	n := newNode(t, "gpu-node")
	exporter := n.start()
	harness.SetPort(t, n.sysfs, "mlx5_0", "counters/link_downed", "100")
	harness.Must(t, os.Remove(n.sysfs+"/class/infiniband/mlx5_4"))
	n.storesSoon(exporter, "link_flapping")
	n.storesSoon(exporter, "device_missing")
	before, _ := os.ReadFile(n.state)
	n.says(`\AWould forget mlx5_4 port 1: PCI 0000:5c:00.0, best rate 100 Gb/s \(2X HDR\).\n\z`, "forget", "--missing", "--dry-run")
	n.says(`\AWould forget 3 losses of mlx5_0 port 1.\n\z`, "forget", "--losses", "--dry-run")
	n.says(`nothing is remembered of "mlx9".*forget --missing`, "forget", "mlx5_0", "mlx9")
	if after, _ := os.ReadFile(n.state); !bytes.Equal(before, after) {
		t.Errorf("the state file changed to:\n%s", after)
	}
	n.says(`\AForgot 3 losses of mlx5_0 port 1.\n\z`, "forget", "--losses", "mlx5_0:1", "mlx5_1")
	n.says(`\AForgot mlx5_4 port 1: `, "forget", "--missing")
	n.says(`\ANothing is missing. .* only the alert rules remember is accepted.\n\z`, "forget", "--missing")
	n.says(`\AOK`, "check", "--health.boot-grace=0")
	n.raisesSoon(exporter, "")
	n.says(`\ANo losses are remembered`, "forget", "--losses")
}
