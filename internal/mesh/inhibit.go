package mesh

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
)

// InhibitDir is the directory in which each job keeps a file while it runs.
type InhibitDir struct {
	// Path is empty when there is none.
	Path   string
	Logger log.Logger

	unreadable atomic.Bool
}

// Inhibited reports whether the directory holds anything. One that does not
// exist yet is empty. One that cannot be read may hide a job, so it inhibits.
func (d *InhibitDir) Inhibited() bool {
	held, err := d.Holds()
	if warned := d.unreadable.Swap(err != nil); err != nil && !warned {
		_ = level.Warn(d.Logger).Log("msg", "Cannot read the inhibit directory; no bandwidth probes until it can be", "err", err)
	}
	return held || err != nil
}

// Holds reports whether the directory holds anything, or why it cannot be read.
func (d *InhibitDir) Holds() (bool, error) {
	if d.Path == "" {
		return false, nil
	}
	dir, err := os.OpenFile(d.Path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err == nil {
		defer dir.Close()
		_, err = dir.Readdirnames(1)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
