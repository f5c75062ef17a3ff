package collector

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

var update = flag.Bool("update", false, "rewrite the golden scrapes in fixtures/")

// scrapeText returns a lint-clean scrape, less its comments and durations.
func scrapeText(t *testing.T, samples *Samples, status *monitor.Status) string {
	t.Helper()
	samples.Scrape(status, Host())
	families, err := samples.Gather()
	harness.Must(t, err)
	var text bytes.Buffer
	for _, family := range families {
		_, err := expfmt.MetricFamilyToText(&text, family)
		harness.Must(t, err)
	}
	if complaints, err := promlint.New(bytes.NewReader(text.Bytes())).Lint(); err != nil || len(complaints) > 0 {
		t.Errorf("lint: %v %v", complaints, err)
	}
	_, err = harness.ParseMetrics(text.String())
	harness.Must(t, err)
	var series strings.Builder
	for line := range strings.Lines(text.String()) {
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, collectorDuration.Name) {
			series.WriteString(line)
		}
	}
	return series.String()
}

func TestGoldenScrapes(t *testing.T) {
	fixtures, _ := filepath.Glob("../fixtures/*.txtar")
	if len(fixtures) == 0 {
		t.Fatal("no fixtures")
	}
	samples := &Samples{} // Shared, to show that a scrape keeps nothing of the one before.
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			archive, err := tree.ReadArchive(fixture)
			harness.Must(t, err)
			status, err := monitor.New(monitor.Options{
				Tree: archive, Store: state.InMemory(&state.Memory{}),
				Allows: func(string) bool { return true }, Rules: func() []config.Rule { return nil },
				Origin: monitor.Origin{Taken: time.Unix(1_800_000_000, 0)}, Logger: log.NewNopLogger(),
				Confirm: incident.DefaultConfirm,
			}).Refresh(t.Context())
			harness.Must(t, err)
			got, golden := scrapeText(t, samples, status), strings.TrimSuffix(fixture, "txtar")+"prom"
			if *update {
				harness.Must(t, os.WriteFile(golden, []byte(got), 0o644))
			}
			want, err := os.ReadFile(golden)
			harness.Must(t, err)
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("if this is intended, run go test ./collector -update:\n%s", diff)
			}
		})
	}
}
