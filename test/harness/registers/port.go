package registers

import (
	"encoding/binary"
	"math/rand/v2"
)

// Page is a register, with its group or page where it has those.
type Page struct {
	Register uint16
	Number   uint8
	// Microwatts is true for the module's page as it is when those are asked for.
	Microwatts bool
}

// The pages that a Port holds.
var (
	Operation      = Page{Register: 0x5031}
	Advice         = Page{Register: 0x5031, Number: 1}
	Module         = Page{Register: 0x5031, Number: 3, Microwatts: true}
	ModuleInDBm    = Page{Register: 0x5031, Number: 3}
	LastDown       = Page{Register: 0x5031, Number: 6}
	Errors         = Page{Register: 0x5008, Number: 0x16}
	Retransmission = Page{Register: 0x5008, Number: 0x22}
	Histogram      = Page{Register: 0x5008, Number: 0x23}
	Bins           = Page{Register: 0x503e}
	Lanes          = Page{Register: 0x5002}
)

// Port holds whole registers, index and all.
type Port map[Page][]byte

// Put writes big-endian values. As in NVIDIA's tables, the offset within a group or page leaves out the index.
func Put[T uint8 | uint16 | int16 | uint32 | uint64](p Port, page Page, offset int, values ...T) {
	if p[page] == nil {
		p[page] = make([]byte, 256)
	}
	if page.Register == Errors.Register || page.Register == Module.Register {
		offset += 8
	}
	if _, err := binary.Encode(p[page][offset:], binary.BigEndian, values); err != nil {
		panic(err)
	}
}

// PutText writes a field of 16 characters into the module's page.
func (p Port) PutText(offset int, text string) {
	for _, page := range []Page{Module, ModuleInDBm} {
		Put(p, page, offset, []byte(text + "                ")[:16]...)
	}
}

// Healthy is a port at 4X NDR with an active optical cable: ACME AOC-400, serial SN42, of 30 m.
// Its lanes receive 1 mW, 0.9 mW, 0.8 mW and 0.7 mW; its alarms are at 0.1 mW and 4 mW.
func Healthy() Port {
	p := Port{}
	Put[uint8](p, Operation, 0x01, 0x14, 0, 0, 3, 0, 7)
	Put[uint16](p, Operation, 0x08, 4, 0xe1, 4, 0xe1, 4, 0xe1, 4, 0x80)
	Put[uint16](p, Operation, 0x1c, 12)
	Put[uint8](p, Advice, 0, 0)
	Put[uint8](p, LastDown, 0, 0)
	for _, page := range []Page{Module, ModuleInDBm} {
		Put[uint8](p, page, 0x04, 0x13, 0x40|30, 8, 8)
		Put[int16](p, page, 0x4c, 51*256, 32700)
		Put[uint16](p, page, 0x70, 4000, 4100, 4200, 4300)
		Put[int16](p, page, 0x80, 80*256, -10*256)
		Put[uint16](p, page, 0x84, 35000, 31000)
		Put[uint16](p, page, 0x90, 6000, 2000, 3<<13, 850, 0, 0xc0, 0, 0x1f04)
	}
	p.PutText(0x14, "ACME")
	p.PutText(0x24, "AOC-400")
	p.PutText(0x3c, "SN42")
	Put[uint16](p, Module, 0x50, 1000, 900, 800, 700, 0, 0, 0, 0, 1100, 1200, 1300, 1400)
	Put[uint16](p, Module, 0x88, 4000, 100, 3500, 200)
	Put[int16](p, ModuleInDBm, 0x50, 0, 0, -1, -2, 0, 0, 0, 0, 0, 1, 1, 1)
	Put[int16](p, ModuleInDBm, 0x88, 6, -10, 5, -7)
	Put[uint8](p, Lanes, 3, 4)
	Put[uint32](p, Lanes, 4, 0, 1<<16, 2<<16, 3<<16)
	Put[uint64](p, Errors, 0, 600_000, 8e12, 3, 110, 11, 22, 33, 44)
	Put[uint64](p, Errors, 0x7c, 7)
	Put[uint64](p, Retransmission, 0, 101, 102, 103, 104, 105, 106, 107)
	Put[uint8](p, Bins, 0, 0x10, 0, 0, 0, 0, 16, 0, 0, 0, 15)
	for bin := range uint16(16) {
		Put(p, Bins, 0x10+4*int(bin), bin, bin)
		Put(p, Histogram, 8*int(bin), uint64(1)<<(30-bin))
	}
	return p
}

// Scramble fills part of a page with random bytes.
func (p Port) Scramble(random *rand.Rand, page Page, offset, size int) {
	for i := range size {
		Put(p, page, offset+i, uint8(random.Uint32()))
	}
}
