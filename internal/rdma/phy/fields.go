package phy

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// fields are big-endian bytes from a device. What lies past their end reads as zero.
type fields []byte

// data is what follows a register's Index.
func (f fields) data() fields { return f[min(len(f), len(Index{})):] }

func (f fields) has(offset, size int) bool { return offset+size <= len(f) }

func (f fields) u8(offset int) uint8 {
	if !f.has(offset, 1) {
		return 0
	}
	return f[offset]
}

func (f fields) u16(offset int) uint16 {
	if !f.has(offset, 2) {
		return 0
	}
	return binary.BigEndian.Uint16(f[offset:])
}

func (f fields) u32(offset int) uint32 {
	if !f.has(offset, 4) {
		return 0
	}
	return binary.BigEndian.Uint32(f[offset:])
}

// text drops the spaces and NULs that pad a field, and ends at a NUL within it.
func (f fields) text(offset, size int) string {
	if !f.has(offset, size) {
		return ""
	}
	field, _, _ := bytes.Cut(bytes.TrimLeft(f[offset:offset+size], "\x00"), []byte{0})
	return text.Printable(strings.TrimSpace(string(field)))
}
