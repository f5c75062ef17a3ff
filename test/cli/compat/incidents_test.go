package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// The snapshot of 0.2.0 has the history, the config and the evidence of an exporter whose problems have alerted. The
// state file of 0.1.0 has no problems to keep.
func TestAnUpgradedExporterKeepsTheLabelsOfItsOpenProblems(t *testing.T) {
	const release = "testdata/11fb30b"
	archive, err := tree.ReadArchive(release + "/snapshot.txtar")
	harness.Must(t, err)
	saved, err := snapshot.ReadContext(archive)
	harness.Must(t, err)
	// After ten seconds one port's repair is still under way, and after four minutes it is over.
	for after, underRepair := range map[time.Duration]bool{10 * time.Second: true, 4 * time.Minute: false} {
		path := filepath.Join(t.TempDir(), "state.json")
		harness.Must(t, os.WriteFile(path, read(t, release+"/state.json"), 0o644))
		memory, err := state.Read(path)
		harness.Must(t, err)
		var want, got []string
		for _, record := range memory.Problems {
			// The one suspended problem is flapping that a person has had forgotten.
			if record.Active() || !record.Open() && underRepair {
				want = append(want, fmt.Sprint(record.Port, record.Kind, record.Severity, record.Since))
			}
		}
		status, err := monitor.New(monitor.Options{
			Node: memory.Node, Tree: archive, Store: state.InMemory(memory), Saved: &saved.Sources,
			Allows: func(string) bool { return true }, Rules: func() []config.Rule { return saved.Rules },
			Confirm: incident.DefaultConfirm,
			Origin:  monitor.Origin{Taken: memory.Service.Time.Add(after)}, Logger: log.NewNopLogger(),
		}).Refresh(t.Context())
		harness.Must(t, err)
		summary := status.Verdict.Incidents
		for _, open := range summary.Incidents {
			got = append(got, fmt.Sprint(open.Port, open.Kind, open.Severity, summary.Since(&open)))
			if !open.Open() || !strings.HasPrefix(open.Page.Summary, open.Port.Device) {
				t.Errorf("%s: the incident is %+v", after, open)
			}
		}
		slices.Sort(want)
		slices.Sort(got)
		if diff := cmp.Diff(want, got); diff != "" || len(want) < 6 {
			t.Errorf("after %s (-alerted +incidents):\n%s", after, diff)
		}
	}
}
