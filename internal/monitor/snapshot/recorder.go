package snapshot

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
)

// recorder is a tree that notes each answer of another, under the path without
// links. It never holds its lock while that tree may block.
type recorder struct {
	source tree.Tree

	mu sync.Mutex
	// entries are the files that were read. glimpsed are the names that are only known to exist.
	entries, glimpsed map[string]tree.Entry
}

func newRecorder(source tree.Tree) *recorder {
	return &recorder{source: source, entries: map[string]tree.Entry{}, glimpsed: map[string]tree.Entry{}}
}

func (r *recorder) put(entries map[string]tree.Entry, entry tree.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries[entry.Path] = entry
}

// fail notes an error. A name that does not exist needs no entry.
func (r *recorder) fail(resolved string, err error) {
	if !errors.Is(err, syscall.ENOENT) && !errors.Is(err, syscall.ENOTDIR) {
		r.put(r.entries, failure(resolved, err))
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.entries, resolved)
}

// Open counts as hanging until it returns, as does each Read.
func (r *recorder) Open(name string) (tree.File, error) {
	resolved := r.resolve(name)
	r.put(r.entries, tree.Entry{Path: resolved, Kind: tree.Hang})
	file, err := r.source.Open(name)
	if err != nil {
		r.fail(resolved, err)
		return nil, err
	}
	return recordedFile{file, r, resolved}, nil
}

type recordedFile struct {
	tree.File
	recorder *recorder
	resolved string
}

func (f recordedFile) Read(buffer []byte) ([]byte, error) {
	f.recorder.put(f.recorder.entries, tree.Entry{Path: f.resolved, Kind: tree.Hang})
	data, err := f.File.Read(buffer)
	entry := tree.Entry{Path: f.resolved, Kind: tree.Value, Text: string(data)}
	if err != nil {
		entry = failure(f.resolved, err)
	}
	f.recorder.put(f.recorder.entries, entry)
	return data, err
}

func failure(resolved string, err error) tree.Entry {
	errno, _ := errors.AsType[syscall.Errno](err)
	return tree.Entry{Path: resolved, Kind: tree.Failure, Errno: cmp.Or(errno, syscall.EIO)}
}

// List keeps the names that are never read as empty files, since the reader counts some.
func (r *recorder) List(dir string) ([]string, error) {
	resolved := r.resolve(dir)
	names, err := r.source.List(dir)
	if err != nil {
		r.fail(resolved, err)
		return names, err
	}
	r.put(r.entries, tree.Entry{Path: resolved})
	for _, name := range names {
		r.put(r.glimpsed, tree.Entry{Path: path.Join(resolved, name), Kind: tree.Value})
	}
	return names, nil
}

func (r *recorder) Stamp(name string) (tree.Stamp, error) {
	resolved := r.resolve(name)
	stamp, err := r.source.Stamp(name)
	if err == nil {
		r.put(r.glimpsed, tree.Entry{Path: resolved})
	}
	return stamp, err
}

// Readlink keeps only the last element of a target outside the tree, which a
// copy of sysfs can have and an archive cannot.
func (r *recorder) Readlink(name string) (string, error) {
	target, err := r.source.Readlink(name)
	if err == nil {
		entry := tree.Entry{Path: path.Join(r.resolve(path.Dir(name)), path.Base(name)), Kind: tree.Link, Text: target}
		if escapes(entry.Path, target) {
			entry.Text = path.Join("outside", path.Base(target))
		}
		r.put(r.entries, entry)
	}
	return target, err
}

func escapes(link, target string) bool {
	top, _, _ := strings.Cut(path.Join(path.Dir(link), target), "/")
	return path.IsAbs(target) || top == ".."
}

// resolve records the links on the way to name.
func (r *recorder) resolve(name string) string {
	resolved, err := tree.Resolve(innerLinks{r}, name)
	if err != nil {
		return name
	}
	return resolved
}

// innerLinks hides the links that leave the tree, so that what lies behind one
// is saved in its place.
type innerLinks struct{ *recorder }

func (l innerLinks) Readlink(resolved string) (string, error) {
	target, err := l.source.Readlink(resolved)
	if err != nil || escapes(resolved, target) {
		return "", syscall.EINVAL
	}
	l.put(l.entries, tree.Entry{Path: resolved, Kind: tree.Link, Text: target})
	return target, nil
}

// finish returns what has been recorded so far, by path.
func (r *recorder) finish(stuckDevices []string) map[string]tree.Entry {
	r.mu.Lock()
	entries := maps.Clone(r.glimpsed)
	maps.Copy(entries, r.entries)
	r.mu.Unlock()
	keepStuck(entries, stuckDevices)
	for _, name := range slices.Collect(maps.Keys(entries)) {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			entries[dir] = tree.Entry{Path: dir}
		}
	}
	return entries
}

// keepStuck makes a device hang in the replay if it timed out while no read was under way, such as
// between two slow reads or during a listing.
func keepStuck(entries map[string]tree.Entry, devices []string) {
	hangs := 0
	holdsHang := map[string]bool{}
	for name, entry := range entries {
		if entry.Kind != tree.Hang {
			continue
		}
		hangs++
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			holdsHang[dir] = true
		}
	}
	if hangs >= len(devices) {
		return
	}
	for _, device := range devices {
		dir := "class/infiniband/" + device
		if link := entries[dir]; link.Kind == tree.Link {
			dir = path.Join(path.Dir(dir), link.Text)
		}
		if !holdsHang[dir] {
			name := dir + "/ports/1/state"
			entries[name] = tree.Entry{Path: name, Kind: tree.Hang}
		}
	}
}
