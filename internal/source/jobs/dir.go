package jobs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

// patience is the longest that a caller waits for a listing.
const patience = 2 * time.Second

var errHung = fmt.Errorf("listing it takes more than %s", patience)

// Dir is the inhibit directory. A nil Dir is always empty. It is safe for concurrent use.
type Dir struct {
	path string
	read func(path string, limit int) ([]string, error)
	// turn is held by the one listing that is under way, so that a hung file system keeps one thread at most.
	turn chan struct{}
	// hung is true while the listing that is under way has taken longer than patience.
	hung atomic.Bool
}

// NewDir reads nothing yet. It gives nil for an empty path.
func NewDir(path string) *Dir {
	if path == "" {
		return nil
	}
	return &Dir{path: path, read: readNames, turn: make(chan struct{}, 1)}
}

// Inhibited lists the directory now, and reports whether it holds any file. A directory that cannot be
// listed may hide a job, so it also counts as inhibiting.
func (d *Dir) Inhibited() bool {
	if d == nil {
		return false
	}
	names, err := d.list(1)
	return len(names) > 0 || err != nil
}

// Validate returns an error if the directory cannot be listed. A directory that hangs passes, because it may recover.
func (d *Dir) Validate() error {
	if d == nil {
		return nil
	}
	if _, err := d.list(1); !errors.Is(err, errHung) {
		return err
	}
	return nil
}

// list gives up to limit names, in the directory's own order.
func (d *Dir) list(limit int) ([]string, error) {
	if d.hung.Load() && len(d.turn) > 0 {
		return nil, errHung
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case d.turn <- struct{}{}:
		d.hung.Store(false)
	case <-timer.C:
		return nil, errHung
	}
	var names []string
	done := make(chan error, 1)
	go func() {
		var err error
		names, err = d.read(d.path, limit)
		<-d.turn
		done <- err
	}()
	select {
	case err := <-done:
		return names, err
	case <-timer.C:
		d.hung.Store(true)
		return nil, errHung
	}
}

// readNames lists up to limit names. A directory that does not exist yet counts as empty.
func readNames(path string, limit int) (names []string, err error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err == nil {
		defer dir.Close()
		names, err = dir.Readdirnames(limit)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}
