package sysfs

import (
	"errors"
	"syscall"

	"github.com/ib-exporter/ib_exporter/internal/tree"
)

// watchedTree notes the errors that are the exporter's own, so that the readers
// above it can take every failed read for a missing value.
type watchedTree struct {
	tree.Tree
	shortage *error
}

func (t watchedTree) note(err error) error {
	if tree.IsShortage(err) {
		*t.shortage, _ = errors.AsType[syscall.Errno](err)
	}
	return err
}

func (t watchedTree) Open(name string) (tree.File, error) {
	file, err := t.Tree.Open(name)
	if err != nil {
		return nil, t.note(err)
	}
	return watchedFile{file, t}, nil
}

func (t watchedTree) List(dir string) ([]string, error) {
	names, err := t.Tree.List(dir)
	return names, t.note(err)
}

func (t watchedTree) Readlink(name string) (string, error) {
	target, err := t.Tree.Readlink(name)
	return target, t.note(err)
}

func (t watchedTree) Stamp(name string) (tree.Stamp, error) {
	stamp, err := t.Tree.Stamp(name)
	return stamp, t.note(err)
}

type watchedFile struct {
	tree.File
	tree watchedTree
}

// Read leaves ENOMEM to the driver whose attribute gave it: one counter that it
// cannot allocate for must not blind the exporter to the whole host.
func (f watchedFile) Read(buffer []byte) ([]byte, error) {
	data, err := f.File.Read(buffer)
	if err != nil && !errors.Is(err, syscall.ENOMEM) {
		return data, f.tree.note(err)
	}
	return data, err
}
