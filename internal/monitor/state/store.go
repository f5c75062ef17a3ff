package state

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// watchInterval is how often to look for edits, and to retry a failed write.
const watchInterval = 2 * time.Second

// Store holds a Memory and keeps a file in step with it. Callers never wait
// for the disk: Run does the writing.
type Store struct {
	logger     log.Logger
	changed    chan struct{}
	persistent atomic.Bool
	shared     atomic.Bool

	mu     sync.Mutex
	memory *Memory
	dirty  bool
	// judged is true once the memory has been used, so that it is this host's.
	judged bool

	// Only Save uses the fields below.
	path string
	// known is the file as it was last read or written; nil when there was none.
	known os.FileInfo
	// refusal is why the known file must not be overwritten.
	refusal error
	warned  bool
	// owner is whose history the known file holds.
	owner node.Owner
}

// InMemory returns a Store that has no file.
func InMemory(memory *Memory) *Store { return &Store{memory: memory} }

// Open loads the file. If anything is wrong with the file, Open logs a warning and still returns a Store.
func Open(path string, logger log.Logger) *Store {
	store := &Store{path: path, logger: logger, memory: &Memory{}, changed: make(chan struct{}, 1)}
	store.Save()
	return store
}

// Update calls change under the store's lock. change reports whether it changed anything.
func (s *Store) Update(change func(*Memory) (changed bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.judged = true
	if change(s.memory) {
		s.dirty = true
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}

// Persistent reports whether the memory would outlive a reboot.
func (s *Store) Persistent() bool { return s.persistent.Load() }

// Run saves changes and follows edits until ctx ends, then saves once more.
func (s *Store) Run(ctx context.Context) error {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.changed:
		case <-ticker.C:
		case <-ctx.Done():
			s.Save()
			return nil
		}
		s.Save()
	}
}

// Save does at once what Run does, for a Store whose Run is not running.
func (s *Store) Save() {
	if s.path == "" {
		return
	}
	err := s.exchange()
	if errors.Is(err, errLocked) && s.known != nil {
		return
	}
	s.persistent.Store(err == nil && !onMemoryFileSystem(s.path))
	if err != nil && !s.warned {
		_ = level.Warn(s.logger).Log("msg", "Cannot keep the state file; remembering in memory only", "file", s.path,
			"err", err)
	}
	s.warned = err != nil
}

// exchange loads the file if someone has edited it, and otherwise saves what has changed.
func (s *Store) exchange() error {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o755); err != nil {
		return err
	}
	dir, err := lock(s.path)
	if err != nil {
		return err
	}
	defer dir.Close()
	current, _ := os.Stat(s.path)
	if !sameVersion(current, s.known) || tree.IsShortage(s.refusal) {
		removeDrafts(s.path)
		s.known = current
		s.refusal = s.load(current)
	}
	if s.refusal != nil {
		return s.refusal
	}
	if err := unix.Access(dir.Name(), unix.W_OK); err != nil {
		return &os.PathError{Op: "write to", Path: dir.Name(), Err: err}
	}
	return s.save()
}

// load replaces the memory with the file's, but only if the file is valid.
func (s *Store) load(current os.FileInfo) error {
	memory, err := Read(s.path)
	if errors.Is(err, errCorrupt) {
		aside := s.path + ".corrupt"
		if renameErr := os.Rename(s.path, aside); renameErr != nil {
			return errors.Join(err, renameErr)
		}
		_ = level.Warn(s.logger).Log("msg", "Set a corrupt state file aside", "file", aside, "err", err)
		current = nil
		err = nil
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owner = memory.Owner()
	if s.judged && s.owner.IsOtherThan(s.memory.Owner()) {
		return s.yield(s.owner, s.memory.Owner())
	}
	s.dirty = current == nil
	if !s.dirty {
		s.memory = memory
	}
	return nil
}

func (s *Store) save() error {
	data, owner, err := s.takeChanges()
	if data == nil || err != nil {
		return err
	}
	if err = s.keepCopy(owner); err == nil {
		err = write(s.path, data)
	}
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.dirty = true
		return err
	}
	s.known, _ = os.Stat(s.path)
	s.owner = owner
	return nil
}

func (s *Store) takeChanges() ([]byte, node.Owner, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.dirty {
		return nil, node.Owner{}, nil
	}
	s.dirty = false
	data, err := encode(s.memory)
	return data, s.memory.Owner(), err
}

func sameVersion(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}

// onMemoryFileSystem reports whether the file would be lost in a reboot. If the file does not exist
// yet, it checks the directory.
func onMemoryFileSystem(path string) bool {
	var system unix.Statfs_t
	return (unix.Statfs(path, &system) == nil || unix.Statfs(filepath.Dir(path), &system) == nil) &&
		(system.Type == unix.TMPFS_MAGIC || system.Type == unix.RAMFS_MAGIC)
}
