// Package pci decodes a PCI Express function's configuration space. Offsets and bits are those of Linux's
// include/uapi/linux/pci_regs.h.
package pci

import (
	"encoding/binary"
	"iter"
)

const (
	firstPointer  = 0x34
	headerBytes   = 0x40
	extendedStart = 0x100

	expressID     = 0x10
	deviceControl = 8

	acsID = 0x000d
	atsID = 0x000f
	// control is the offset of the control register in both of those capabilities.
	control   = 6
	atsEnable = 1 << 15
)

// ACS is the control register of Access Control Services. It is 0 for a function that has none.
type ACS uint16

// Redirects reports whether the port sends a peer's requests or completions up to the processor.
func (a ACS) Redirects() bool { return a&(1<<2|1<<3) != 0 }

// PassesTranslated reports whether requests that ATS has translated are spared the redirect.
func (a ACS) PassesTranslated() bool { return a&(1<<6) != 0 }

// Config is what bears on transfers between peers.
type Config struct {
	// Whole is false if the extended capabilities could not be read. A reader without CAP_SYS_ADMIN gets 64 bytes
	// and no error.
	Whole bool
	ACS   ACS
	// HasATS is true if the function can use Address Translation Services, and UsesATS if they are on.
	HasATS, UsesATS bool
	// MaxReadRequest is in bytes; 0 when unknown.
	MaxReadRequest int
}

// Parse takes any bytes.
func Parse(data []byte) (config Config) {
	space := space(data)
	for id, at := range space.capabilities() {
		if id == expressID && space.has(at+deviceControl, 2) {
			config.MaxReadRequest = 128 << (space.word(at+deviceControl) >> 12 & 7)
		}
	}
	// A function that does not answer reads as all ones.
	if !space.has(extendedStart, 4) || space.word(extendedStart) == 0xffff {
		return config
	}
	config.Whole = true
	for id, at := range space.extendedCapabilities() {
		switch {
		case id != acsID && id != atsID:
		case !space.has(at+control, 2):
			config.Whole = false
		case id == acsID:
			config.ACS = ACS(space.word(at + control))
		default:
			config.HasATS = true
			config.UsesATS = space.word(at+control)&atsEnable != 0
		}
	}
	return config
}

// Redact zeroes all that Parse does not read, such as the function's serial number.
func Redact(data []byte) []byte {
	space := space(data)
	redacted := make([]byte, len(data))
	keep := func(at, size int) {
		if space.has(at, size) {
			copy(redacted[at:], data[at:at+size])
		}
	}
	keep(firstPointer, 1)
	for id, at := range space.capabilities() {
		keep(at, 2)
		if id == expressID {
			keep(at+deviceControl, 2)
		}
	}
	for id, at := range space.extendedCapabilities() {
		keep(at, 4)
		if id == acsID || id == atsID {
			keep(at+control, 2)
		}
	}
	return redacted
}

type space []byte

func (s space) has(at, size int) bool { return at+size <= len(s) }

func (s space) word(at int) uint16 { return binary.LittleEndian.Uint16(s[at:]) }

// The most capabilities that fit in each list. Only a list with a loop is longer.
const (
	mostCapabilities = 48
	mostExtended     = 480
)

// capabilities yields the id and the offset of each.
func (s space) capabilities() iter.Seq2[uint16, int] {
	return func(yield func(uint16, int) bool) {
		pointer := firstPointer
		for range mostCapabilities {
			if !s.has(pointer, 1) {
				return
			}
			at := int(s[pointer] &^ 3)
			if at < headerBytes || !s.has(at, 2) || !yield(uint16(s[at]), at) {
				return
			}
			pointer = at + 1
		}
	}
}

func (s space) extendedCapabilities() iter.Seq2[uint16, int] {
	return func(yield func(uint16, int) bool) {
		at := extendedStart
		for range mostExtended {
			if at < extendedStart || !s.has(at, 4) || !yield(s.word(at), at) {
				return
			}
			at = int(s.word(at+2)>>4) &^ 3
		}
	}
}
