// Package tree gives access to the files that describe a host: a live sysfs, a
// copy of one in a directory, or a text archive.
package tree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

// Tree is a read-only file tree. Paths are slash-separated and relative to its
// root. Links are followed, except the last one by Readlink.
type Tree interface {
	Open(name string) (File, error)
	// List returns a directory's names, sorted.
	List(dir string) ([]string, error)
	Readlink(name string) (string, error)
	Stamp(name string) (Stamp, error)
}

// File is an open attribute.
type File interface {
	// Read asks for the current value, once. The result may alias buffer.
	Read(buffer []byte) ([]byte, error)
	Close()
}

// Stamp changes when a directory is replaced, and when its entries are, as far
// as the file system tells: sysfs only counts subdirectories.
type Stamp struct {
	inode, links uint64
	modified     int64
}

// PageSize is the most that a sysfs attribute holds.
const PageSize = 4096

// A host has a few facts that sysfs lacks. They appear as files under host/, so
// that a snapshot records and replays them like any other.
const (
	// NodeNameFile exists in archives only.
	NodeNameFile = "host/name"
	// ContextFile exists in snapshots only. It holds, as JSON, what else a verdict rests on.
	ContextFile = "host/context.json"
	// UptimeFile holds whole seconds since boot.
	UptimeFile = "host/uptime"
	// EthtoolDir has a file per interface, with a "name value" line per statistic.
	EthtoolDir = "host/ethtool"
	// FECDir is like it, for the kernel's FEC statistics. A bin of the histogram is named like "codewords:1-3".
	FECDir = "host/fec"
	// AddressesDir has a file per interface, with its number of routable IP addresses.
	AddressesDir = "host/addresses"
	// VerbsDir has a file per device: why verbs cannot work on it, or nothing.
	VerbsDir = "host/verbs"
)

// Open opens a directory or an archive.
func Open(location string, options Options) (Tree, error) {
	info, err := os.Stat(location)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return OpenDir(location, options)
	}
	return ReadArchive(location)
}

// ReadText reads an attribute once, without the white space around it.
func ReadText(t Tree, name string) (string, error) {
	file, err := t.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := file.Read(make([]byte, PageSize))
	return strings.TrimSpace(string(data)), err
}

// maxLinks is the kernel's limit on the links in one path.
const maxLinks = 40

// Resolve returns name with every link in it replaced by its target. The
// result need not exist. A link that leaves the tree is an error.
func Resolve(t Tree, name string) (string, error) {
	resolved := "."
	links := 0
	for rest := name; rest != ""; {
		var element string
		element, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, element)
		if next == ".." {
			return "", &fs.PathError{Op: "resolve", Path: name, Err: errEscapes}
		}
		target, err := t.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if path.IsAbs(target) {
			return "", &fs.PathError{Op: "resolve", Path: name, Err: errEscapes}
		}
		links++
		if links > maxLinks {
			return "", &fs.PathError{Op: "resolve", Path: name, Err: syscall.ELOOP}
		}
		rest = target + "/" + rest
	}
	return resolved, nil
}

// IsShortage reports whether an error means that the process or the kernel lacks descriptors or
// memory. Such an error says nothing about the file.
func IsShortage(err error) bool {
	if err == nil {
		return false
	}
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM)
}
