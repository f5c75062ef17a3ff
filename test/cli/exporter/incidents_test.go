package exporter

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestAnIncidentIsServedAndLoggedFromItsOpeningUntilItIsAccepted(t *testing.T) {
	t.Parallel()
	sys := harness.Unpack(t, "qdr-node")
	flags := []string{"--path.sysfs=" + sys, "--state.file=" + filepath.Join(t.TempDir(), "state.json"), "--health.boot-grace=0"}
	exporter := harness.Start(t, append(flags, "--health.confirm=1s")...)
	harness.Must(t, exporter.Scrape(t).Is(0, "ib_problem", "problem=link_degraded"))
	harness.SetFile(t, sys+"/class/infiniband/mlx4_0/ports/1/rate", "20 Gb/sec (4X DDR)")
	awaitLine(t, exporter, `msg="Incident opened"`) // Nobody scrapes meanwhile.

	// No wait can end now, so whatever is served next is the state file's.
	exporter.Stop(syscall.SIGTERM)
	exporter = harness.Start(t, append(flags, "--health.confirm=1h")...)
	labels := []string{"device=mlx4_0", "port=1", "problem=link_degraded", "severity=critical"}
	const summary = "summary=mlx4_0 port 1 runs at 20 Gb/s (4X DDR), expected 40 Gb/s (4X QDR), its best rate so far"
	metrics := exporter.Scrape(t)
	harness.Must(t, metrics.Is(1, "ib_incident", labels...))
	harness.Must(t, metrics.Is(1, "ib_incident_info", labels...))
	harness.Must(t, metrics.Is(5e9, "ib_incident_wanted_rate_bytes_per_second", labels...))
	written, err := metrics.Value("ib_incident_page_info", append(labels, summary)...)
	harness.Must(t, err)
	lasted, err := metrics.Value("ib_incident_age_seconds", labels...)
	harness.Must(t, err)
	history, err := metrics.Value("ib_history_age_seconds")
	harness.Must(t, err)
	if lasted < 0.99 || lasted > history || written < 1.99 || written > history+1 {
		t.Errorf("it has lasted %g s and its page has the value %g, in a history of %g s", lasted, written, history)
	}
	if accepted := metrics.Select("ib_port_accepted_age_seconds"); len(accepted) > 0 {
		t.Errorf("nobody has accepted %v", accepted)
	}

	for _, what := range []string{"mlx4_0:1", "--missing"} {
		harness.Must(t, exec.Command(harness.Binary(t), append([]string{"forget", what}, flags...)...).Run())
	}
	awaitLine(t, exporter, `msg="Incident closed"`)
	harness.Eventually(t, time.Minute, func() error {
		metrics = exporter.Scrape(t)
		_, ofPort := metrics.Value("ib_port_accepted_age_seconds", "device=mlx4_0", "port=1")
		_, ofMissing := metrics.Value("ib_port_accepted_age_seconds", "device=")
		return errors.Join(ofPort, ofMissing)
	})
	harness.Must(t, metrics.Is(0, "ib_incident", labels...))
	if texts := metrics.Select("ib_incident_page_info"); len(texts) > 0 {
		t.Errorf("a closed incident still has %v", texts)
	}
}

func awaitLine(t *testing.T, exporter *harness.Process, part string) {
	t.Helper()
	harness.Eventually(t, time.Minute, func() error {
		if !strings.Contains(exporter.Output(), part) {
			return errors.New("the log lacks " + part)
		}
		return nil
	})
}
