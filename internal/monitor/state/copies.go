package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/node"
)

// A history that this process did not write is never overwritten without a copy. One that cannot be read, or is of a
// later version, is not overwritten at all; see Store.refusal.

// mostCopies is how many copies of each kind are kept. After that, the last of them is the one that is replaced.
const mostCopies = 5

// nameForCopy returns a name such as state.json.corrupt, or state.json.corrupt.2 if that is taken.
func nameForCopy(path, kind string) string {
	name := path + "." + kind
	for number := 2; number <= mostCopies && !isFree(name); number++ {
		name = fmt.Sprintf("%s.%s.%d", path, kind, number)
	}
	return name
}

func isFree(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func setCorruptAside(path string, corruption error, logger log.Logger) error {
	aside := nameForCopy(path, "corrupt")
	if err := os.Rename(path, aside); err != nil {
		return errors.Join(corruption, err)
	}
	_ = level.Warn(logger).Log("msg", "Set a corrupt state file aside", "file", aside, "err", corruption)
	return nil
}

// keepCopy saves a copy of another machine's history before this one overwrites it. That history may also have come
// with a cloned disk. A host that shares the file finds its copy by its name, and goes on there.
func (s *Store) keepCopy(own node.Owner) error {
	if s.known == nil || !s.owner.IsOtherThan(own) {
		return nil
	}
	aside := ownPath(s.path, s.owner.Node)
	if s.owner.Node == own.Node || !isFree(aside) {
		aside = nameForCopy(s.path, "replaced")
	}
	data, err := os.ReadFile(s.path)
	if err == nil {
		err = write(aside, data)
	}
	if err != nil {
		return err
	}
	_ = level.Warn(s.logger).Log("msg",
		"The state file held another machine's history, from a cloned disk, from other adapters or because hosts "+
			"share the file; it is kept apart", "host", s.owner.Node, "file", aside)
	return nil
}

// keepMerged saves a copy of what something else wrote to the file.
func (s *Store) keepMerged(data []byte) error {
	aside := nameForCopy(s.path, "replaced")
	if err := write(aside, data); err != nil {
		s.known = nil // So it is tried again.
		return err
	}
	s.mergeWarning.Do(func() {
		_ = level.Warn(s.logger).Log("msg",
			"Something else wrote the state file; what it adds is merged, and nothing is forgotten. "+
				"Is a second exporter running?", "file", s.path, "copy", aside)
	})
	return nil
}
