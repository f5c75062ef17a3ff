package exporter

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestAJobIsASeriesWhileItsFileExistsThoughProbesAreOff(t *testing.T) {
	t.Parallel()
	const odd = `a"b\c} 1`
	dir := filepath.Join(t.TempDir(), "made-by-the-first-prolog")
	exporter := harness.Start(t, "--path.sysfs="+harness.Fixture(t, "qdr-node"), "--probe.inhibit-dir="+dir)
	await := func(complete float64, ids ...string) {
		t.Helper()
		harness.Eventually(t, time.Minute, func() error {
			metrics := exporter.Scrape(t)
			err := metrics.Is(complete, "ib_scrape_collector_success", "collector=jobs")
			for _, id := range ids {
				err = errors.Join(err, metrics.Is(1, "ib_job_info", "job_id="+id))
			}
			if served := metrics.Select("ib_job_info"); len(served) != len(ids) {
				return fmt.Errorf("the jobs are %v", served)
			}
			return err
		})
	}
	await(1)

	harness.Must(t, os.Mkdir(dir, 0o755))
	for _, id := range []string{"4242", odd, strings.Repeat("x", 200)} {
		harness.SetFile(t, filepath.Join(dir, id), "")
	}
	await(0, "4242", odd)
	if status, err := harness.Get(exporter.URL("/api/v1/status")); err != nil || !strings.Contains(status, `"4242"`) || !strings.Contains(status, "limit of 128 bytes") {
		t.Errorf("the status lacks the job, or does not say why one is left out: %v\n%s", err, status)
	}

	harness.Must(t, os.RemoveAll(dir))
	await(1)
}
