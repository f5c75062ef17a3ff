package compat

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// The first release stored cables, but neither problems nor acceptances, so all that a sweep finds is confirmed anew.
func TestAnUpgradedSweeperHasIncidentsForItsOpenProblems(t *testing.T) {
	archive, err := tree.ParseArchive(read(t, "testdata/11fb30b/snapshot.txtar"))
	harness.Must(t, err)
	saved, err := snapshot.ReadContext(archive)
	harness.Must(t, err)
	sweep := saved.Sources.Sweep
	sweep.New = true
	sweep.Interval = time.Minute
	for release, test := range map[string]struct {
		sweeps int
		want   []string
	}{
		firstRelease: {3, []string{"link_down 0x0200000000001200:3 12:20:10", "firmware_drift :0 12:20:10"}},
		"testdata/11fb30b": {1, []string{
			"link_down 0x0200000000001200:3 12:05:00", "link_errors 0x0200000000001100:2 12:00:30",
		}},
	} {
		memory, err := state.Read(release + "/state.json")
		harness.Must(t, err)
		memory.Fabric.Exporter = true
		memory.Fabric.Confirm = incident.DefaultConfirm
		var got []string
		for i := range test.sweeps {
			verdict, _ := memory.Fabric.Assess(sweep, saved.Time.Add(time.Duration(i)*sweep.Interval))
			got = nil
			for _, open := range verdict.Incidents {
				got = append(got, fmt.Sprint(open.Kind, " ", open.Part.Cable, " ", open.Since.Format(time.TimeOnly)))
			}
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", release, diff)
		}
	}
}
