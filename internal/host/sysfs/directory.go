package sysfs

import (
	"bytes"
	"errors"
	"strconv"
	"syscall"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// source is what the directories of one device share. Only the goroutine that
// reads the device uses it.
type source struct {
	tree   tree.Tree
	buffer [tree.PageSize]byte
	// shortage is set by a call that failed for want of descriptors or memory.
	shortage error
}

func newSource(files tree.Tree) *source {
	s := &source{}
	s.tree = watchedTree{files, &s.shortage}
	return s
}

// takeShortage returns and clears the shortage that a call has met since the last takeShortage. It
// returns "" if there was none.
func (s *source) takeShortage() string {
	err := s.shortage
	s.shortage = nil
	if err == nil {
		return ""
	}
	if errors.Is(err, syscall.ENOMEM) {
		return "it ran out of memory (" + err.Error() + ")"
	}
	return "it ran out of file descriptors (" + err.Error() + "); raise ulimit -n or LimitNOFILE"
}

// directory keeps the attributes of one directory open between reads.
type directory struct {
	*source
	path    string
	stamp   tree.Stamp
	present bool
	open    map[string]tree.File
}

func (s *source) directory(path string) *directory {
	return &directory{source: s, path: path, open: map[string]tree.File{}}
}

// refresh reports whether the directory appeared, vanished or changed since the
// last call, and then lets go of its files.
func (d *directory) refresh() (changed bool) {
	stamp, err := d.tree.Stamp(d.path)
	if present := err == nil; present != d.present || stamp != d.stamp {
		d.close()
		d.stamp = stamp
		d.present = present
		return true
	}
	return false
}

func (d *directory) close() {
	for _, file := range d.open {
		file.Close()
	}
	clear(d.open)
	d.present = false
}

// read returns a value without the white space around it, valid until the
// device's next read.
func (d *directory) read(name string) ([]byte, error) {
	file := d.open[name]
	if file == nil {
		var err error
		if file, err = d.tree.Open(d.path + "/" + name); err != nil {
			return nil, err
		}
		d.open[name] = file
	}
	data, err := file.Read(d.buffer[:])
	if err != nil && errors.Is(err, syscall.ENODEV) { // The descriptor of a removed file never works again.
		file.Close()
		delete(d.open, name)
	}
	return bytes.TrimSpace(data), err
}

// text is empty when the attribute cannot be read.
func (d *directory) text(name string) string {
	data, _ := d.read(name)
	return string(data)
}

func (d *directory) decimal(name string) host.Reading[uint64] {
	data, _ := d.read(name)
	return parseDecimal(data)
}

// hex reads a value such as "0x32", or a plain digit.
func (d *directory) hex(name string) host.Reading[uint32] {
	value, err := strconv.ParseUint(d.text(name), 0, 32)
	if err != nil {
		return host.Reading[uint32]{}
	}
	return host.Read(uint32(value))
}

// once reads an attribute that does not change, as text fit for a label.
func (s *source) once(path string) string {
	value, _ := tree.ReadText(s.tree, path)
	return text.Printable(value)
}

// number reads an attribute once.
func (s *source) number(path string) host.Reading[uint64] { return parseDecimal([]byte(s.once(path))) }

func (s *source) exists(path string) bool {
	_, err := s.tree.Stamp(path)
	return err == nil
}

func (s *source) list(path string) []string {
	names, _ := s.tree.List(path)
	return names
}

func parseDecimal(data []byte) host.Reading[uint64] {
	value, err := strconv.ParseUint(string(data), 10, 64)
	if err != nil {
		return host.Reading[uint64]{}
	}
	return host.Read(value)
}

// parseEnum reads the number of a value such as "4: ACTIVE".
func parseEnum[T ~uint8 | ~int](data []byte) host.Reading[T] {
	digits, _, _ := bytes.Cut(data, []byte(":"))
	if number := parseDecimal(digits); number.OK && number.Value <= 0xff {
		return host.Read(T(number.Value))
	}
	return host.Reading[T]{}
}
