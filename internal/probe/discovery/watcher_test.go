package discovery

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/hostlist"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// pollInterval is how often package watch looks at a file.
const pollInterval = time.Second

func TestWatcherFollowsAFileAndKeepsTheLastGoodList(t *testing.T) {
	path := filepath.Join(t.TempDir(), "peers")
	write := func(content string) { harness.Must(t, os.WriteFile(path, []byte(content), 0o600)) }
	synctest.Test(t, func(t *testing.T) {
		w, err := NewWatcher(Config{Hosts: []string{"a"}, Files: []string{path}, DefaultPort: 9}, log.NewNopLogger())
		harness.Must(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var lists atomic.Pointer[string]
		lists.Store(new(""))
		go w.Run(ctx, func(peers []string) { lists.Store(new(*lists.Load() + "|" + strings.Join(peers, " "))) })
		time.Sleep(pollInterval / 2)

		for _, step := range []struct {
			name     string
			change   func()
			newLists string
			failures uint64
			failing  bool
		}{
			{"not there yet", func() {}, "|a:9", 1, true},
			{"written", func() { write("c\nb\na") }, "|a:9 b:9 c:9", 1, false},
			{"reordered", func() { write("b\nc\n") }, "", 1, false},
			{"spoilt", func() { write("b\nc[") }, "", 2, true},
			{"too long with the rest", func() { write("n[1-100000]") }, "", 3, true},
			{"caught half written", func() { write(""); time.Sleep(pollInterval); write("b\nc\nd") }, "|a:9 b:9 c:9 d:9", 3, false},
			{"removed", func() { harness.Must(t, os.Remove(path)) }, "", 4, true},
			{"emptied", func() { write("[]") }, "|a:9", 4, false},
		} {
			step.change()
			time.Sleep(3 * pollInterval)
			got, health := *lists.Swap(new("")), w.Health()[File]
			if want := (Health{step.failures, step.failing}); got != step.newLists || health != want {
				t.Errorf("%s: lists %q and %+v, want %q and %+v", step.name, got, health, step.newLists, want)
			}
		}
	})
}

func TestBadSourcesAreErrorsAtTheStart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "peers")
	if err := (Config{Files: []string{path}}).Check(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the check of a missing file gave %v", err)
	}
	harness.SetFile(t, path, "m[1-60000]")
	if _, err := NewWatcher(Config{Hosts: []string{"n[1-60000]"}, Files: []string{path}}, log.NewNopLogger()); !errors.Is(err, hostlist.ErrTooManyHosts) {
		t.Errorf("two long lists gave %v", err)
	}
	harness.SetFile(t, path, "gpu[")
	if _, err := NewWatcher(Config{Files: []string{path}}, log.NewNopLogger()); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("a spoilt file gave %v", err)
	}
}
