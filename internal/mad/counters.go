package mad

import (
	"encoding/binary"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// counterField places one counter in both attributes, under its name in sysfs.
type counterField struct {
	name string
	// bit and width place it in PortCounters.
	bit, width int
	// extended is the offset of its 8 bytes in PortCountersExtended.
	extended int
}

const (
	// firstAdditional is where the error counters of PortCountersExtended begin.
	firstAdditional = 72
	transmitWait    = "port_xmit_wait"
)

var counterFields = [...]counterField{
	{"symbol_error", 32, 16, 72},
	{"link_error_recovery", 48, 8, 80},
	{"link_downed", 56, 8, 88},
	{"port_rcv_errors", 64, 16, 96},
	{"port_rcv_remote_physical_errors", 80, 16, 104},
	{"port_rcv_switch_relay_errors", 96, 16, 112},
	{"port_xmit_discards", 112, 16, 120},
	{"port_xmit_constraint_errors", 128, 8, 128},
	{"port_rcv_constraint_errors", 136, 8, 136},
	{"local_link_integrity_errors", 152, 4, 144},
	{"excessive_buffer_overrun_errors", 156, 4, 152},
	{"VL15_dropped", 176, 16, 160},
	{transmitWait, 320, 32, 168},
	{"port_xmit_data", 192, 32, 8},
	{"port_rcv_data", 224, 32, 16},
	{"port_xmit_packets", 256, 32, 24},
	{"port_rcv_packets", 288, 32, 32},
}

// CounterSupport says which counters a node's performance agent keeps.
type CounterSupport struct {
	// wideTraffic and wideErrors: those counters are in PortCountersExtended.
	wideTraffic, wideErrors bool
	transmitWait            bool
}

// CounterSupport decodes AttrClassPortInfo.
func (p *Payload) CounterSupport() CounterSupport {
	mask, mask2 := binary.BigEndian.Uint16(p[2:]), binary.BigEndian.Uint32(p[4:])>>5
	wide := mask&(1<<9|1<<10) != 0
	return CounterSupport{wideTraffic: wide, wideErrors: wide && mask2&(1<<1) != 0, transmitWait: mask&(1<<12) != 0}
}

// Attributes lists what to ask for to get every counter of a port, at its widest.
func (s CounterSupport) Attributes() []Attribute {
	switch {
	case s.wideErrors:
		return []Attribute{AttrExtendedCounters}
	case s.wideTraffic:
		return []Attribute{AttrCounters, AttrExtendedCounters}
	default:
		return []Attribute{AttrCounters}
	}
}

// AppendCounters decodes one of Attributes. Each counter always comes from the
// same attribute, so that a lost reply never makes it jump to its narrow twin.
func (s CounterSupport) AppendCounters(counters []host.Counter, attribute Attribute, p *Payload) []host.Counter {
	if counters == nil {
		counters = make([]host.Counter, 0, len(counterFields))
	}
	for _, field := range counterFields {
		wide := s.wideErrors || s.wideTraffic && field.extended < firstAdditional
		if wide != (attribute == AttrExtendedCounters) || field.name == transmitWait && !s.transmitWait && !wide {
			continue
		}
		bit, width := field.bit, field.width
		if wide {
			bit, width = 8*field.extended, 64
		}
		value := binary.BigEndian.Uint64(p[bit/8:]) << (bit % 8) >> (64 - width)
		counters = append(counters, host.Counter{Name: field.name, Value: value, Saturated: value == ^uint64(0)>>(64-width)})
	}
	return counters
}
