package state

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
)

// follow loads the file if something else has written it. It returns why the file cannot be written, if so.
func (s *Store) follow() error {
	current, _ := os.Stat(s.path)
	if current == nil || !sameVersion(current, s.known) || tree.IsShortage(s.refusal) {
		s.known = current
		s.refusal = s.load()
	}
	if s.refusal != nil {
		return s.refusal
	}
	if err := unix.Access(filepath.Dir(s.path), unix.W_OK); err != nil {
		return &os.PathError{Op: "write to", Path: filepath.Dir(s.path), Err: err}
	}
	return nil
}

// load takes in the file, but only if it is valid.
func (s *Store) load() error {
	removeDrafts(s.path)
	stored, data, err := readFile(s.path)
	if errors.Is(err, errCorrupt) {
		err = setCorruptAside(s.path, err, s.logger)
	}
	if err != nil {
		return err
	}
	s.owner = stored.Owner()
	merged, err := s.takeIn(stored, data != nil)
	s.rooted = true
	if !merged {
		return err
	}
	return s.keepMerged(data)
}

// takeIn reports whether the memory was kept, and the stored one merged into it.
func (s *Store) takeIn(stored *Memory, exists bool) (merged bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !exists:
		s.known = nil
	case !s.judged:
		s.memory = stored
		s.dirty = false
		return false, nil
	case s.owner.IsOtherThan(s.memory.Owner()):
		return false, s.yield(s.owner, s.memory.Owner())
	case !s.rooted: // The file could not be read at the start, so it has the longer past.
		s.memory = stored
	default:
		for _, forgetting := range s.forgotten {
			forgetting.Apply(stored)
		}
		s.memory.merge(stored)
		merged = true
	}
	s.dirty = true
	return merged, nil
}
