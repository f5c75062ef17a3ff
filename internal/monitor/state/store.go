package state

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/node"
)

// watchInterval is how often to look for orders, and to retry a failed write.
const watchInterval = 2 * time.Second

// Store holds a Memory and keeps a file in step with it. Callers never wait
// for the disk: Run does the writing.
type Store struct {
	logger     log.Logger
	changed    chan struct{}
	obeyed     chan struct{}
	persistent atomic.Bool
	shared     atomic.Bool

	mu     sync.Mutex
	memory *Memory
	dirty  bool
	// judged is true once the memory has been used, so that it is this host's.
	judged bool

	// saving guards the fields below.
	saving sync.Mutex
	path   string
	// running tells commands that this process has the memory. It is nil where there are no locks.
	running *os.File
	// known is the file as it was last read or written; nil when there was none.
	known os.FileInfo
	// refusal is why the known file must not be overwritten.
	refusal error
	warned  bool
	// owner is whose history the known file holds.
	owner node.Owner
	// rooted is true once the memory has come from the file, or the file was seen not to exist.
	rooted bool
	// forgotten is what this process was told to forget, which an older file must not bring back.
	forgotten    []*Forgetting
	mergeWarning sync.Once
}

// InMemory returns a Store that has no file.
func InMemory(memory *Memory) *Store { return &Store{memory: memory, logger: log.NewNopLogger()} }

// Open loads the file, for an exporter. If anything is wrong with it, Open logs a warning and still returns a Store.
func Open(path string, logger log.Logger) *Store {
	store := &Store{path: path, logger: logger, memory: &Memory{}, changed: make(chan struct{}, 1)}
	store.obeyed = make(chan struct{}, 1)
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
		signal(s.changed)
	}
}

func signal(waiting chan<- struct{}) {
	select {
	case waiting <- struct{}{}:
	default:
	}
}

// Persistent reports whether the memory would outlive a reboot.
func (s *Store) Persistent() bool { return s.persistent.Load() }

// Obeyed returns a channel that is signalled when an order has been carried out.
func (s *Store) Obeyed() <-chan struct{} { return s.obeyed }

// Run saves changes and carries out orders until ctx ends, then saves once more and closes the Store.
func (s *Store) Run(ctx context.Context) error {
	defer s.Close()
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

// Close leaves the file to commands. It does not save.
func (s *Store) Close() {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.running.Close()
}

// Save does at once what Run does. It reports whether the file is up to date.
func (s *Store) Save() (saved bool) {
	s.saving.Lock()
	defer s.saving.Unlock()
	if s.path == "" {
		return false
	}
	fileErr, inboxErr := s.exchange()
	s.persistent.Store(fileErr == nil && !onMemoryFileSystem(s.path))
	switch warn := level.Warn(s.logger); {
	case s.warned:
	case fileErr != nil:
		_ = warn.Log("msg", "Cannot keep the state file; remembering in memory only", "file", s.path, "err", fileErr)
	case inboxErr != nil:
		_ = warn.Log("msg", "Cannot take orders; forget and hold do not reach this exporter", "err", inboxErr)
	}
	s.warned = fileErr != nil || inboxErr != nil
	return fileErr == nil
}

// exchange brings the memory, the file and the inbox into step. No trouble with the inbox or its locks keeps the
// history from being loaded or saved.
func (s *Store) exchange() (fileErr, inboxErr error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o755); err != nil {
		return err, nil
	}
	box, inboxErr := openInbox(s.path, true)
	var orders []Order
	if inboxErr == nil {
		defer box.Close()
		writing, _ := box.lock(writingLock, unix.LOCK_EX, lockPatience) // Without it, writes are still atomic.
		defer writing.Close()
		orders, inboxErr = s.attend(box)
	}
	fileErr = s.follow()
	var done []string
	if inboxErr == nil {
		done = s.obey(orders)
	}
	if fileErr == nil {
		fileErr = s.save()
	}
	if fileErr == nil {
		box.discard(done)
		s.beat()
	}
	return fileErr, inboxErr
}

// attend tells commands that an exporter runs, and reads their orders. It takes the lock anew each time, since the
// inbox may have been deleted.
func (s *Store) attend(box *inbox) ([]Order, error) {
	running, err := box.lock(runningLock, unix.LOCK_SH, lockPatience)
	if err != nil && !errors.Is(err, errNoLocks) {
		return nil, err
	}
	s.running.Close()
	s.running = running
	return box.orders()
}

// obey carries out the new orders, and returns the files of all that are done.
func (s *Store) obey(orders []Order) (done []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, order := range s.memory.obey(orders) {
		s.dirty = true
		signal(s.obeyed)
		if order.Forget != nil {
			s.forgotten = append(s.forgotten, order.Forget)
		}
		if order.Hold != nil {
			s.logHolding(order.Hold)
		}
	}
	return slices.Clone(s.memory.Obeyed)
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
