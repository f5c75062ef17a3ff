package mad

import (
	"encoding/binary"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

const (
	// firstAdditional is where the error counters of PortCountersExtended begin.
	firstAdditional = 72
	transmitWait    = "port_xmit_wait"
)

// CounterSupport says which counters a node's performance agent keeps.
type CounterSupport struct {
	// wideTraffic and wideErrors are true if PortCountersExtended has those counters.
	wideTraffic, wideErrors bool
	transmitWait            bool
}

// CounterSupport decodes AttrClassPortInfo.
func (p *Payload) CounterSupport() CounterSupport {
	mask := binary.BigEndian.Uint16(p[2:])
	mask2 := binary.BigEndian.Uint32(p[4:]) >> 5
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

// AppendCounters decodes one of Attributes. Each counter always comes from the same
// attribute, so that a lost reply never swaps a 64-bit value for a narrow one.
func (s CounterSupport) AppendCounters(counters []host.Counter, attribute Attribute, p *Payload) []host.Counter {
	const usualCount = 17
	if counters == nil {
		counters = make([]host.Counter, 0, usualCount)
	}
	for field := range host.PortCounters() {
		wide := s.wideErrors || s.wideTraffic && field.ExtendedOffset < firstAdditional
		inAttribute := field.Bits != 0 && wide == (attribute == AttrExtendedCounters)
		unsupported := field.File == transmitWait && !s.transmitWait && !wide
		if !inAttribute || unsupported {
			continue
		}
		bit := field.BitOffset
		width := field.Bits
		if wide {
			bit = 8 * field.ExtendedOffset
			width = 64
		}
		value := binary.BigEndian.Uint64(p[bit/8:]) << (bit % 8) >> (64 - width)
		counters = append(counters, host.Counter{
			Name: field.File, Value: value, Saturated: value == ^uint64(0)>>(64-width),
		})
	}
	return counters
}

// WideTransmitWait reports whether AttrExtendedCounters holds port_xmit_wait.
func (s CounterSupport) WideTransmitWait() bool { return s.wideErrors }
