package phy

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Window is a stretch of a module's memory, within one half of a page.
type Window struct {
	Address, Page  uint8
	Offset, Length int
}

// A module's I2C addresses. Only an SFP has the second.
const identityAddress, diagnosticsAddress = 0x50, 0x51

// memory reads windows of a module's memory. No window in this file holds the flags that a read
// clears: bytes 3 to 21 of SFF-8636, and 8 to 11 and 11h:134 to 153 of CMIS.
type memory func(Window) ([]byte, error)

// at reads a window into a slice that is indexed by the standard's offsets. A window
// that cannot be read is empty, so only its own values are lost.
func (read memory) at(address, page uint8, first, last int) fields {
	data, err := read(Window{address, page, first, last - first + 1})
	if err != nil {
		return nil
	}
	return append(make(fields, first), data...)
}

// ErrUnknownModule is for a module that follows none of the standards.
var ErrUnknownModule = errors.New("unknown kind of module")

// ReadModule decodes any vendor's module, with at most six reads.
func ReadModule(read func(Window) ([]byte, error)) (Module, error) {
	head, err := read(Window{Address: identityAddress, Length: 3})
	if err != nil {
		return Module{}, err
	}
	kind := fields(head).u8(0)
	flags := fields(head).u8(2)
	switch kind {
	case 0x03:
		return memory(read).sff8472(), nil
	case 0x0c, 0x0d, 0x11:
		return memory(read).sff8636(flags&0x04 == 0), nil
	case 0x18, 0x19, 0x1e:
		lanes := maxLanes
		if kind == 0x1e {
			lanes = 4
		}
		return memory(read).cmis(flags&0x80 == 0, lanes), nil
	default:
		return Module{}, fmt.Errorf("%w %#02x", ErrUnknownModule, kind)
	}
}

// opticalWatts is the unit of power in module memory, 0.1 µW.
func opticalWatts(raw uint16) float64 { return float64(raw) / 1e7 }

// addSensor takes limits as all three standards order them: alarms, then warnings.
func (m *Module) addSensor(
	quantity Quantity, unit scale, lanes int, values fields, valuesAt int, limits fields, limitsAt int,
) {
	m.add(Sensor{
		Quantity: quantity, Values: values.values(valuesAt, unit, firstLanes(lanes)...),
		Alarm: limits.limits(limitsAt, unit), Warning: limits.limits(limitsAt+4, unit),
	})
}

func (read memory) sff8472() (m Module) {
	id := read.at(identityAddress, 0, 0, 95)
	m.Identity = Identity{Vendor: id.text(20, 16), Part: id.text(40, 16), Serial: id.text(68, 16)}
	if cable := id.u8(8)&0x0c != 0; cable {
		m.Meters = float64(id.u8(18))
	}
	const monitored, calibratedOutside = 0x40, 0x10
	if id.u8(92)&(monitored|calibratedOutside) != monitored {
		return m
	}
	page := read.at(diagnosticsAddress, 0, 0, 105)
	m.addSensor(Temperature, celsius, 1, page, 96, page, 0)
	m.addSensor(Voltage, per(perVolt), 1, page, 98, page, 8)
	m.addSensor(ReceivePower, opticalWatts, 1, page, 104, page, 32)
	m.addSensor(TransmitPower, opticalWatts, 1, page, 102, page, 24)
	m.addSensor(Bias, per(perBiasAmpere), 1, page, 100, page, 16)
	return m
}

// firstCopper is where both standards' lists of technologies turn from lasers to copper.
const firstCopper = 0x0a

func (read memory) sff8636(paged bool) (m Module) {
	id := read.at(identityAddress, 0, 128, 223)
	m.Identity = Identity{Vendor: id.text(148, 16), Part: id.text(168, 16), Serial: id.text(196, 16)}
	byHighestBit := [...]link.Speed{link.UnknownSpeed, link.SDR, link.DDR, link.QDR, link.FDR, link.EDR, link.HDR}
	m.Rated = byHighestBit[bits.Len8(id.u8(164)&0x3f)]
	const noConnector = 0x23 // On a module with one, byte 146 is its reach over OM4.
	copper := id.u8(147)>>4 >= firstCopper
	if copper || id.u8(130) == noConnector {
		m.Meters = float64(id.u8(146))
	}
	if copper || id == nil {
		return m
	}
	var limits fields
	if paged {
		limits = read.at(identityAddress, 3, 128, 199)
	}
	values := read.at(identityAddress, 0, 22, 57)
	m.addSensor(Temperature, celsius, 1, values, 22, limits, 128)
	m.addSensor(Voltage, per(perVolt), 1, values, 26, limits, 144)
	m.addSensor(ReceivePower, opticalWatts, 4, values, 34, limits, 176)
	if id.u8(220)&0x04 != 0 {
		m.addSensor(TransmitPower, opticalWatts, 4, values, 50, limits, 192)
	}
	m.addSensor(Bias, per(perBiasAmpere), 4, values, 42, limits, 184)
	return m
}

// cmis reads only bank 0, which has the first eight lanes.
func (read memory) cmis(paged bool, lanes int) (m Module) {
	id := read.at(identityAddress, 0, 128, 212)
	m.Identity = Identity{
		Vendor: id.text(129, 16), Part: id.text(148, 16), Serial: id.text(166, 16), Meters: cmisMeters(id.u8(202)),
	}
	if !paged {
		return m
	}
	values := read.at(identityAddress, 0, 14, 17)
	limits := read.at(identityAddress, 2, 128, 199)
	m.addSensor(Temperature, celsius, 1, values, 14, limits, 128)
	m.addSensor(Voltage, per(perVolt), 1, values, 16, limits, 136)
	present := read.at(identityAddress, 1, 160, 160).u8(160)
	if present&0x07 == 0 {
		return m
	}
	values = read.at(identityAddress, 0x11, 154, 201)
	if present&0x04 != 0 {
		m.addSensor(ReceivePower, opticalWatts, lanes, values, 186, limits, 192)
	}
	if present&0x02 != 0 {
		m.addSensor(TransmitPower, opticalWatts, lanes, values, 154, limits, 176)
	}
	if present&0x01 != 0 {
		m.addSensor(Bias, biasScale(present>>3&3), lanes, values, 170, limits, 184)
	}
	return m
}
