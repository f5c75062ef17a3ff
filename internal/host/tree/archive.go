package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Kind says what an Entry is.
type Kind uint8

// The kinds of entry.
const (
	Directory Kind = iota
	Value
	Link
	// Failure is a file whose reads fail.
	Failure
	// Hang is a file whose reads never return.
	Hang
)

// Entry is one name in an archive.
type Entry struct {
	Path string
	Kind Kind
	// Text is a Value's exact content, or a Link's target.
	Text string
	// Errno is a Failure's error.
	Errno syscall.Errno
}

// Limits of an archive. The kernel's own paths stay far below the first two.
const (
	maxPathBytes = 1024
	maxPathDepth = 48
	maxEntries   = 500_000
)

var errEscapes = errors.New("leads outside the tree")

// Archive is a tree in memory. The zero Archive is empty. Add must not run
// beside other calls.
type Archive struct {
	entries  map[string]Entry
	children map[string][]string
}

// Add stores an entry, with the directories above it. Its path may lead through
// links that were added before. A later entry replaces one of the same path,
// unless just one of them is a directory.
func (a *Archive) Add(entry Entry) error {
	if err := a.add(entry); err != nil {
		return fmt.Errorf("%.200q: %w", entry.Path, err)
	}
	return nil
}

func (a *Archive) add(entry Entry) error {
	if !fs.ValidPath(strings.ToValidUTF8(entry.Path, "?")) {
		return errEscapes
	}
	if entry.Kind == Directory {
		return a.storeAt(entry.Path, "", entry)
	}
	return a.storeAt(path.Dir(entry.Path), path.Base(entry.Path), entry)
}

func (a *Archive) storeAt(dir, name string, entry Entry) error {
	if err := checkLength(entry.Path); err != nil {
		return err
	}
	dir, err := Resolve(a, dir)
	if err != nil {
		return err
	}
	entry.Path = path.Join(dir, name)
	if err := checkLength(entry.Path); err != nil {
		return err
	}
	if entry.Kind == Link {
		if err := checkTarget(dir, entry.Text); err != nil {
			return err
		}
	}
	return a.store(entry)
}

func checkLength(name string) error {
	if len(name) > maxPathBytes || strings.Count(name, "/") >= maxPathDepth {
		return fmt.Errorf("longer than the limit of %d bytes and %d elements", maxPathBytes, maxPathDepth)
	}
	return nil
}

func checkTarget(dir, target string) error {
	top, _, _ := strings.Cut(path.Join(dir, target), "/")
	if target == "" || path.IsAbs(target) || top == ".." {
		return errEscapes
	}
	return checkLength(target)
}

func (a *Archive) store(entry Entry) error {
	if a.entries == nil {
		a.entries = map[string]Entry{".": {Path: "."}}
		a.children = map[string][]string{}
	}
	if old, exists := a.entries[entry.Path]; exists {
		if (old.Kind == Directory) != (entry.Kind == Directory) {
			return fmt.Errorf("%q is both a directory and a file", entry.Path)
		}
		a.entries[entry.Path] = entry
		return nil
	}
	if len(a.entries) > maxEntries {
		return fmt.Errorf("more than the limit of %d entries", maxEntries)
	}
	dir := path.Dir(entry.Path)
	if err := a.store(Entry{Path: dir}); err != nil {
		return err
	}
	a.entries[entry.Path] = entry
	a.children[dir] = append(a.children[dir], path.Base(entry.Path))
	return nil
}

// Entries returns everything but the root, sorted. No path leads through a link.
func (a *Archive) Entries() []Entry {
	entries := slices.SortedFunc(maps.Values(a.entries), func(x, y Entry) int {
		return strings.Compare(x.Path, y.Path)
	})
	return slices.DeleteFunc(entries, func(entry Entry) bool { return entry.Path == "." })
}

func (a *Archive) find(name string) (Entry, error) {
	resolved, err := Resolve(a, name)
	if err != nil {
		return Entry{}, err
	}
	entry, exists := a.entries[resolved]
	if !exists {
		return Entry{}, syscall.ENOENT
	}
	return entry, nil
}

// Open implements Tree.
func (a *Archive) Open(name string) (File, error) {
	entry, err := a.find(name)
	if err != nil {
		return nil, err
	}
	return computedFile(entry.read), nil
}

func (e Entry) read(buffer []byte) ([]byte, error) {
	switch e.Kind {
	case Value:
		return append(buffer, e.Text...), nil
	case Failure:
		return nil, e.Errno
	case Hang:
		select {}
	default:
		return nil, syscall.EISDIR
	}
}

// List implements Tree.
func (a *Archive) List(dir string) ([]string, error) {
	entry, err := a.find(dir)
	if err != nil {
		return nil, err
	}
	if entry.Kind != Directory {
		return nil, syscall.ENOTDIR
	}
	return slices.Sorted(slices.Values(a.children[entry.Path])), nil
}

// Readlink needs a name whose directories are not links, as Resolve gives.
func (a *Archive) Readlink(name string) (string, error) {
	if entry := a.entries[name]; entry.Kind == Link {
		return entry.Text, nil
	}
	return "", syscall.EINVAL
}

// Stamp never changes.
func (a *Archive) Stamp(name string) (Stamp, error) {
	_, err := a.find(name)
	return Stamp{}, err
}
