// Package firmware mounts a sysfs copy whose reads under ports/ behave like an
// adapter's: they take time, one at a time per device, and can hang. It needs
// root and /dev/fuse.
package firmware

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// Sysfs is a mounted tree. Changes to its source directory show within Lag.
type Sysfs struct {
	// Path is the mount point.
	Path string

	source string
	cost   time.Duration

	mu       sync.Mutex
	adapters map[string]*adapter
}

// Lag is how long the kernel may cache names and attributes.
const Lag = 100 * time.Millisecond

type adapter struct {
	// commands holds a token while a command runs, or while the adapter hangs.
	commands chan struct{}
	reads    map[string]int
}

// Mount serves source until the test ends. Each read under ports/ takes cost.
func Mount(t testing.TB, source string, cost time.Duration) *Sysfs {
	t.Helper()
	sysfs := &Sysfs{Path: t.TempDir(), source: source, cost: cost, adapters: map[string]*adapter{}}
	loopback, err := fs.NewLoopbackRoot(source)
	if err != nil {
		t.Fatal(err)
	}
	lag := Lag
	options := &fs.Options{EntryTimeout: &lag, AttrTimeout: &lag, NegativeTimeout: &lag}
	options.DirectMountStrict = true
	server, err := fs.Mount(sysfs.Path, &entry{loopback.(*fs.LoopbackNode), sysfs}, options)
	if err != nil {
		t.Fatalf("mount with FUSE, which needs root and /dev/fuse: %v", err)
	}
	t.Cleanup(func() {
		if server.Unmount() != nil {
			_ = syscall.Unmount(sysfs.Path, syscall.MNT_DETACH)
		}
	})
	return sysfs
}

// Hang blocks the device's reads until release is called.
func (s *Sysfs) Hang(device string) (release func()) {
	commands := s.adapter(device, "").commands
	commands <- struct{}{}
	return sync.OnceFunc(func() { <-commands })
}

// Reads counts the reads of a file such as "1/state".
func (s *Sysfs) Reads(device, file string) int {
	reads := s.adapter(device, "").reads
	s.mu.Lock()
	defer s.mu.Unlock()
	return reads[file]
}

// adapter also counts a read of file.
func (s *Sysfs) adapter(device, file string) *adapter {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.adapters[device] == nil {
		s.adapters[device] = &adapter{commands: make(chan struct{}, 1), reads: map[string]int{}}
	}
	s.adapters[device].reads[file]++
	return s.adapters[device]
}

type entry struct {
	*fs.LoopbackNode
	sysfs *Sysfs
}

func (e *entry) WrapChild(_ context.Context, child fs.InodeEmbedder) fs.InodeEmbedder {
	return &entry{child.(*fs.LoopbackNode), e.sysfs}
}

func (e *entry) Open(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return &handle{e.sysfs, e.Path(nil)}, fuse.FOPEN_DIRECT_IO, fs.OK
}

type handle struct {
	sysfs *Sysfs
	name  string
}

// Read gives way to signals, so that a process can exit during a hang.
func (h *handle) Read(ctx context.Context, _ []byte, offset int64) (fuse.ReadResult, syscall.Errno) {
	if offset > 0 {
		return fuse.ReadResultData(nil), fs.OK
	}
	if device, file, isPort := strings.Cut(h.name, "/ports/"); isPort {
		commands := h.sysfs.adapter(path.Base(device), file).commands
		select {
		case commands <- struct{}{}:
			time.Sleep(h.sysfs.cost)
			<-commands
		case <-ctx.Done():
			return nil, syscall.EINTR
		}
	}
	value, err := os.ReadFile(filepath.Join(h.sysfs.source, h.name))
	if err != nil {
		return nil, syscall.ENODEV
	}
	return fuse.ReadResultData(value), fs.OK
}
