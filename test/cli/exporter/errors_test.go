package exporter

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestErrorsAreJudgedWhenNobodyScrapes(t *testing.T) {
	n := newNode(t, "gpu-node-twin")
	exporter := n.start("--health.error-window=6s")
	errors := 0
	harness.Eventually(t, time.Minute, func() error {
		errors += 50
		harness.SetPort(t, n.sysfs, "mlx5_0", "counters/symbol_error", fmt.Sprint(errors))
		if !strings.Contains(exporter.Output(), "problem=link_errors severity=critical") {
			return fmt.Errorf("the log is:\n%s", exporter.Output())
		}
		return nil
	})
	harness.SetPort(t, n.sysfs, "mlx5_0", "counters/symbol_error", "65535")
	exporter.Scrape(t)
	exporter.Stop(syscall.SIGTERM)
	exporter = n.start()
	if output, err := n.run("check"); err == nil || !strings.Contains(output, "link_errors") || !strings.Contains(output, "stuck") {
		t.Fatalf("%v:\n%s", err, output)
	}
	if output, err := n.run("forget", "--losses", "mlx5_0"); err != nil || !strings.Contains(output, "the errors of mlx5_0 port 1") {
		t.Fatalf("%v:\n%s", err, output)
	}
	n.raisesSoon(exporter, "")
	if output, err := n.run("check"); err != nil || !strings.Contains(output, "New errors cannot be seen on mlx5_0:1") {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestPCIeErrorsOfBothEnds(t *testing.T) {
	n := newNode(t, "gpu-node")
	function, err := filepath.EvalSymlinks(n.sysfs + "/class/infiniband/mlx5_0/device")
	harness.Must(t, err)
	harness.SetFile(t, function+"/aer_dev_correctable", "RxErr 2\nBadTLP 5\nTOTAL_ERR_COR 6")
	harness.SetFile(t, filepath.Dir(function)+"/aer_dev_fatal", "Data Link Protocol 1\nTOTAL_ERR_FATAL 1")
	exporter := n.start()
	harness.Must(t, exporter.Scrape(t).Is(1, "ib_pcie_errors_total", "device=mlx5_0", "severity=fatal", "end=bridge"))
	harness.SetFile(t, function+"/aer_dev_correctable", "RxErr 3\nBadTLP 5\nTOTAL_ERR_COR 7")
	harness.Must(t, exporter.Scrape(t).Is(7, "ib_pcie_errors_total", "device=mlx5_0", "severity=correctable", "end=device"))
}
