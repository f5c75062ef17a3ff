package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Options say how to learn what sysfs cannot tell.
type Options struct {
	// KeepStatistic picks the ethtool statistics worth having; drivers list thousands.
	KeepStatistic func(name string) bool
	// VerbsObstacle says why verbs cannot work on a device, or returns nil.
	VerbsObstacle func(device string) error
}

// Dir is a tree in the file system.
type Dir struct {
	root    string
	options Options
	// live is true for the kernel's sysfs, and false for a copy, whose devices
	// and interfaces are not this machine's.
	live bool
	// spare counts the descriptors that may still be kept open.
	spare atomic.Int64
	// frugalUntil is the time, in Unix seconds, until which no descriptor is kept open.
	frugalUntil atomic.Int64
}

// frugalFor is how long no descriptor is kept once they have run out.
const frugalFor = 10 * time.Minute

// OpenDir opens the tree at root.
func OpenDir(root string, options Options) (*Dir, error) {
	var system unix.Statfs_t
	if err := unix.Statfs(root, &system); err != nil {
		return nil, &fs.PathError{Op: "statfs", Path: root, Err: err}
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return nil, os.NewSyscallError("getrlimit", err)
	}
	dir := &Dir{root: filepath.Clean(root) + "/", options: options, live: system.Type == unix.SYSFS_MAGIC}
	dir.spare.Store(int64(limit.Cur / 2))
	return dir, nil
}

// Open keeps a descriptor open until Close, as long as less than half of the process's limit is in use
// for that. Otherwise each Read opens the file anew.
func (d *Dir) Open(name string) (File, error) {
	if file := d.hostFile(name); file != nil {
		return file, nil
	}
	if d.spare.Add(-1) < 0 || time.Now().Unix() < d.frugalUntil.Load() {
		d.spare.Add(1)
		return transientFile(d.root + name), nil
	}
	fd, err := openRaw(d.root + name)
	if err != nil {
		d.spare.Add(1)
		return nil, d.economize(err)
	}
	return &keptFile{fd: fd, spare: &d.spare}, nil
}

func (d *Dir) economize(err error) error {
	if IsShortage(err) {
		d.frugalUntil.Store(time.Now().Add(frugalFor).Unix())
	}
	return err
}

// List implements Tree.
func (d *Dir) List(dir string) ([]string, error) {
	file, err := os.OpenFile(d.root+dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, d.economize(err)
	}
	defer file.Close()
	names, err := file.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

// Readlink makes an absolute target inside the tree relative.
func (d *Dir) Readlink(name string) (string, error) {
	target, err := os.Readlink(d.root + name)
	if err != nil || !filepath.IsAbs(target) {
		return target, err
	}
	from, err := filepath.Abs(filepath.Dir(d.root + name))
	if err != nil {
		return "", err
	}
	return filepath.Rel(from, target)
}

// Stamp implements Tree.
func (d *Dir) Stamp(name string) (Stamp, error) {
	var stat unix.Stat_t
	if err := uninterrupted(func() error { return unix.Stat(d.root+name, &stat) }); err != nil {
		return Stamp{}, err
	}
	//nolint:unconvert // Nlink is 32 bits wide on arm64.
	return Stamp{inode: stat.Ino, links: uint64(stat.Nlink), modified: stat.Mtim.Nano()}, nil
}

type keptFile struct {
	fd    int
	spare *atomic.Int64
}

func (f *keptFile) Read(buffer []byte) ([]byte, error) { return readRaw(f.fd, buffer) }

func (f *keptFile) Close() {
	_ = unix.Close(f.fd)
	f.spare.Add(1)
}

type transientFile string

func (f transientFile) Read(buffer []byte) ([]byte, error) {
	fd, err := openRaw(string(f))
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	return readRaw(fd, buffer)
}

func (transientFile) Close() {}

// openRaw bypasses os.File, whose poller would wait for ever on a driver's EAGAIN.
func openRaw(name string) (fd int, err error) {
	err = uninterrupted(func() error {
		fd, err = unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		return err
	})
	return fd, err
}

// readRaw reads from offset 0, which makes sysfs ask the driver again.
func readRaw(fd int, buffer []byte) ([]byte, error) {
	var length int
	err := uninterrupted(func() (err error) {
		length, err = unix.Pread(fd, buffer, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return buffer[:length], nil
}

func uninterrupted(call func() error) error {
	for {
		if err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
