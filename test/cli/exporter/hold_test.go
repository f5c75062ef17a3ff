package exporter

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func (n *testNode) must(args ...string) {
	n.t.Helper()
	if output, err := n.run(args...); err != nil {
		n.t.Fatalf("%v: %v: %s", args, err, output)
	}
}

func TestAHoldThatAKilledExporterNeverSawHoldsUntilItIsEnded(t *testing.T) {
	n := newNode(t, "gpu-node")
	first := n.start()
	n.storesSoon(first, "mlx5_2")
	harness.Must(t, first.Command.Process.Signal(syscall.SIGSTOP))
	n.must("hold", "1h", "mlx5_2")
	first.Stop(syscall.SIGKILL)

	harness.SetPort(t, n.sysfs, "mlx5_2", "state", "1: DOWN", "phys_state", "2: Polling")
	second := n.start("--health.confirm=0s")
	if metrics := second.Scrape(t); metrics.Is(1, "ib_hold", "device=mlx5_2") != nil || len(metrics.Select("ib_incident")) > 0 {
		t.Errorf("holds %v, incidents %v", metrics.Select("ib_hold"), metrics.Select("ib_incident"))
	}
	n.must("hold", "0s", "mlx5_2")
	harness.Eventually(t, time.Minute, func() error { return second.Scrape(t).Is(1, "ib_incident", "problem=link_down") })
	second.Stop(syscall.SIGTERM)
	for _, line := range []string{`msg="Hold given" what=mlx5_2 for=1h0m0s by=`, `msg="Hold in force"`, `msg="Hold ended"`} {
		if strings.Count(second.Output(), line) != 1 {
			t.Errorf("the log should have %s once", line)
		}
	}
}

func TestOtherWritersAndLocksCostTheExporterNothingThatItWatches(t *testing.T) {
	n := newNode(t, "gpu-node")
	directory, err := os.Open(filepath.Dir(n.state))
	harness.Must(t, err)
	defer directory.Close()
	harness.Must(t, syscall.Flock(int(directory.Fd()), syscall.LOCK_EX))
	exporter := n.start("--health.confirm=0s")
	n.storesSoon(exporter, "mlx5_2")
	older, err := os.ReadFile(n.state)
	harness.Must(t, err)
	harness.SetPort(t, n.sysfs, "mlx5_0", "counters/link_downed", "100")
	n.storesSoon(exporter, "link_flapping")

	harness.Must(t, os.WriteFile(n.state+".new", older, 0o644))
	harness.Must(t, os.Rename(n.state+".new", n.state))
	n.storesSoon(exporter, "link_flapping")
	n.must("forget", "mlx5_2")
	harness.Must(t, exporter.Scrape(t).Is(1, "ib_incident", "problem=link_flapping"))
	if opened := strings.Count(exporter.Output(), "Incident opened"); opened != 1 {
		t.Errorf("the incident opened %d times", opened)
	}
}
