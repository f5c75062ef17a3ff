package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestWhenAFileIsReadAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	// Every version has the same time of modification.
	replace := func(content string) {
		harness.Must(t, os.WriteFile(path+".new", []byte(content), 0o600))
		harness.Must(t, os.Chtimes(path+".new", time.Unix(1, 0), time.Unix(1, 0)))
		harness.Must(t, os.Rename(path+".new", path))
	}
	replace("one")
	synctest.Test(t, func(t *testing.T) {
		reads := make(chan string, 100)
		var outdated atomic.Bool
		reload := func() error {
			outdated.Store(false)
			data, err := os.ReadFile(path)
			reads <- "(" + string(data) + ")"
			if string(data) == "bad" {
				return errors.New("bad")
			}
			return err
		}
		go NewFile(path).Follow(t.Context(), reload, outdated.Load)
		time.Sleep(statInterval / 2)

		for _, step := range []struct {
			name   string
			change func()
			want   string
		}{
			{"unchanged", func() { time.Sleep(2 * retryInterval) }, ""},
			{"replaced by one of the same size and time", func() { replace("two") }, "(two)"},
			{"caught half written", func() { replace("th"); time.Sleep(statInterval); replace("three") }, "(three)"},
			{"outdated", func() { outdated.Store(true) }, "(three)"},
			{"spoilt", func() { replace("bad") }, "(bad)"},
			{"still spoilt", func() { time.Sleep(retryInterval) }, "(bad)"},
			{"removed", func() { harness.Must(t, os.Remove(path)) }, "()"},
			{"a pipe", func() { harness.Must(t, unix.Mkfifo(path, 0o600)); time.Sleep(retryInterval) }, ""},
		} {
			step.change()
			time.Sleep(3 * statInterval)
			var got strings.Builder
			for len(reads) > 0 {
				got.WriteString(<-reads)
			}
			if got.String() != step.want {
				t.Errorf("%s: read %q, want %q", step.name, got.String(), step.want)
			}
		}
	})
}

func TestAHungReadDoesNotHoldUpTheExit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mount := make(chan error)
		defer close(mount)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		file := NewFile(filepath.Join(t.TempDir(), "file"))
		file.Follow(ctx, func() error { return <-mount }, func() bool { return true })
		if took := time.Since(start); took != time.Minute+exitPatience {
			t.Errorf("it returned after %s", took)
		}
	})
}
