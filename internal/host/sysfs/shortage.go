package sysfs

import (
	"errors"
	"syscall"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
)

// watchedTree records the errors that come from the exporter's own lack of resources, so that its
// users can treat every failed read as a missing value.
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

// Read does not count ENOMEM as the exporter's shortage, because it comes from the attribute's driver.
// One counter that the driver cannot allocate for must not spoil the reading of the whole host.
func (f watchedFile) Read(buffer []byte) ([]byte, error) {
	data, err := f.File.Read(buffer)
	if err != nil && !errors.Is(err, syscall.ENOMEM) {
		return data, f.tree.note(err)
	}
	return data, err
}
