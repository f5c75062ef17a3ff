// Package watch keeps evidence current in the background. It reads a file again when it changes, and polls ports
// with a back-off.
package watch

import (
	"context"
	"maps"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// statInterval is how often a file is checked for a change, by stat alone.
	statInterval = time.Second
	// retryInterval is how often a file that could not be read is tried again unchanged.
	retryInterval = 30 * time.Second
	// exitPatience is how long Follow waits for a read that is under way when its context ends.
	exitPatience = time.Second
)

// File is a file that is read again when it changes.
type File struct {
	path string
	// read has the versions that were last read, or that could not be: of path, and of those given to Also.
	read map[string]version
}

// NewFile notes the file's present version. Call it before the first read, so that no change is missed.
func NewFile(path string) *File {
	return &File{path: path, read: map[string]version{path: versionOf(path)}}
}

// Also makes a change of another path count too, until the next reload. Call it from a read of the file,
// before that looks at the path.
func (f *File) Also(path string) {
	if _, noted := f.read[path]; !noted {
		f.read[path] = versionOf(path)
	}
}

// Follow calls reload after each change of the file, until ctx ends. It waits until the file has stopped changing,
// so that one caught half written is not read. It also calls reload again some time after an error, and whenever
// outdated, which may be nil, returns true. A pipe is never reloaded, since it can be read only once.
func (f *File) Follow(ctx context.Context, reload func() error, outdated func() bool) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f.poll(ctx, reload, outdated)
	}()
	<-ctx.Done()
	select {
	case <-done:
	case <-time.After(exitPatience): // A read from a hung mount cannot be cancelled, and must not hold up the exit.
	}
}

func (f *File) poll(ctx context.Context, reload func() error, outdated func() bool) {
	ticker := time.NewTicker(statInterval)
	defer ticker.Stop()
	var failed bool
	var lastRead time.Time
	previous := maps.Clone(f.read)
	for ctx.Err() == nil {
		current := make(map[string]version, len(f.read))
		for path := range f.read {
			current[path] = versionOf(path)
		}
		readable := maps.Equal(current, previous) && !current[f.path].pipe
		retry := failed && time.Since(lastRead) >= retryInterval
		due := !maps.Equal(current, f.read) || retry || outdated != nil && outdated()
		if readable && due {
			f.read = map[string]version{f.path: current[f.path]}
			failed = reload() != nil
			lastRead = time.Now()
		}
		previous = current
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

// version changes when a file does, and is zero for a file that is missing. The inode and its time of change
// reveal a new file that has the old one's size and time of modification, as `cp -p` or an image build leaves it.
type version struct {
	inode             uint64
	size              int64
	modified, changed unix.Timespec
	pipe              bool
}

func versionOf(path string) version {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return version{}
	}
	return version{
		inode:    stat.Ino,
		size:     stat.Size,
		modified: stat.Mtim,
		changed:  stat.Ctim,
		pipe:     stat.Mode&unix.S_IFMT == unix.S_IFIFO,
	}
}
