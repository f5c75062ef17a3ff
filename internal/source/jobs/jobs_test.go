package jobs

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func dirWith(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	return dir
}

func latest(s *Source) *node.Jobs {
	var e monitor.Evidence
	s.AddTo(&e)
	return e.Jobs
}

func TestWhatADirectoryHolds(t *testing.T) {
	longest := strings.Repeat("x", MaxNameBytes)
	for name, c := range map[string]struct {
		path, gap string
		ids       []string
		inhibits  bool
	}{
		"not made yet": {path: filepath.Join(t.TempDir(), "later")},
		"empty":        {path: dirWith(t)},
		"two jobs":     {path: dirWith(t, "4243", "4242"), ids: []string{"4242", "4243"}, inhibits: true},
		"odd names":    {path: dirWith(t, "a\nb", "a\x1bb", "a\xffb", `"} 1`), ids: []string{`"} 1`, "a\ufffdb"}, inhibits: true},
		"a long name":  {path: dirWith(t, longest, longest+"x"), ids: []string{longest}, gap: "limit of 128 bytes", inhibits: true},
		"no directory": {path: filepath.Join(dirWith(t, "file"), "file"), gap: "not a directory", inhibits: true},
	} {
		source := NewSource(NewDir(c.path), nil, log.NewNopLogger())
		source.list()
		got := latest(source)
		if !slices.Equal(got.IDs, c.ids) || !strings.Contains(got.Gap, c.gap) || (got.Gap == "") != (c.gap == "") || source.dir.Inhibited() != c.inhibits {
			t.Errorf("%s: %+v, and it inhibits: %t", name, got, source.dir.Inhibited())
		}
	}
	if NewDir("").Inhibited() {
		t.Error("probes are inhibited without a directory")
	}
}

func TestAHugeDirectoryIsReadOnlyToItsLimit(t *testing.T) {
	for _, count := range []int{MaxJobs, 4 * MaxJobs} {
		names := make([]string, count)
		for i := range names {
			names[i] = strconv.Itoa(i)
		}
		dir, read := NewDir(dirWith(t, names...)), 0
		dir.read = func(path string, limit int) ([]string, error) {
			found, err := readNames(path, limit)
			read += len(found)
			return found, err
		}
		source := NewSource(dir, nil, log.NewNopLogger())
		source.list()
		if got := latest(source); len(got.IDs) != MaxJobs || read > MaxJobs+1 || strings.Contains(got.Gap, "limit of 256 files") != (count > MaxJobs) {
			t.Errorf("of %d files, %d were read and %d served: %q", count, read, len(got.IDs), got.Gap)
		}
	}
}

func TestAHungDirectoryHoldsNobodyAndKeepsOneThread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var listings atomic.Int32
		dir, recovered, logged := NewDir("jobs"), make(chan struct{}), &strings.Builder{}
		dir.read = func(string, int) ([]string, error) {
			listings.Add(1)
			<-recovered
			return []string{"4242"}, nil
		}
		harness.Must(t, dir.Validate())
		source := NewSource(dir, nil, log.NewLogfmtLogger(logged))
		go func() { _ = source.Run(t.Context()) }()
		time.Sleep(time.Minute)
		synctest.Wait()

		asked := time.Now()
		if got := latest(source); !dir.Inhibited() || !strings.Contains(got.Gap, "more than 2s") || time.Since(asked) > 0 {
			t.Errorf("after a wait of %s the jobs are %+v", time.Since(asked), got)
		}
		if lines := strings.Count(logged.String(), "\n"); listings.Load() != 1 || lines != 1 {
			t.Errorf("%d listings hang, and %d lines were logged", listings.Load(), lines)
		}
		close(recovered)
		time.Sleep(2 * listInterval)
		if got := latest(source); got.Gap != "" || !slices.Equal(got.IDs, []string{"4242"}) {
			t.Errorf("once it has recovered, the jobs are %+v", got)
		}
	})
}
