// Package phy describes a link's physical layer: its bit errors, its module and
// why it last went down; and a switch's supplies, fans and temperature. It builds the register requests
// that ask NVIDIA devices for that, and decodes their replies and any vendor's module memory. It does no I/O.
//
// Layouts are those of mstflint's register_access_table.adb, SFF-8472, SFF-8636 and CMIS.
package phy

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Reading is what one end of a cable reported at one time. Values that it did not
// report are zero. Readings are shared: never modify one.
type Reading struct {
	// Time is zero when only the module's identity is remembered.
	Time   time.Time `json:"time,omitzero"`
	Counts []Count   `json:"counts,omitempty"`
	// Counting is the time since anyone cleared the counts.
	Counting time.Duration `json:"counting_ns,omitempty"`
	Advice   Advice        `json:"advice,omitzero"`
	LastDown LastDown      `json:"last_down,omitzero"`
	Module   Module        `json:"module,omitzero"`
	// SensorsUnread is true when a reply about the module is missing. It may then have sensors that Module lacks.
	SensorsUnread bool `json:"sensors_unread,omitempty"`
	// Unanswered names the registers that were wanted and gave no reply.
	Unanswered []string `json:"unanswered,omitempty" anonymize:"keep"`
}

// Remembered is what stays true when the link changes or the device stops answering.
func (r *Reading) Remembered() *Reading {
	if r == nil || !r.Module.Known() {
		return nil
	}
	return &Reading{Module: Module{Identity: r.Module.Identity}}
}

// After gives a new reading the module identity of an earlier one, if it has none itself. The
// alert for a cable that was pulled can then say which cable it was.
func (r *Reading) After(earlier *Reading) *Reading {
	if !r.Module.Known() && earlier != nil {
		r.Module = Module{Identity: earlier.Module.Identity}
	}
	return r
}

// Counter names something that a port counts.
type Counter string

// The counters. Errors are bits.
const (
	ReceivedBits Counter = "received_bits"
	// RawErrors are counted for each lane, before any correction.
	RawErrors     Counter = "raw_errors"
	CorrectedBits Counter = "corrected_bits"
	// EffectiveErrors are left after forward error correction (FEC), and SymbolErrors after retransmission too.
	EffectiveErrors Counter = "effective_errors"
	SymbolErrors    Counter = "symbol_errors"
	// Codewords are counted for each range of symbols that FEC had to repair in them.
	Codewords           Counter = "codewords"
	CorrectedBlocks     Counter = "corrected_blocks"
	UncorrectableBlocks Counter = "uncorrectable_blocks"
	// Retransmission is counted in codewords, for each outcome.
	Retransmission Counter = "retransmission"
	// RetryEvents are counted for each kind.
	RetryEvents Counter = "retry_events"
)

// Count is the value of a counter. Of is its lane, range, outcome or kind, if it has one.
type Count struct {
	Counter Counter `json:"counter"`
	Of      string  `json:"of,omitempty" anonymize:"keep"`
	Value   uint64  `json:"value"`
}

// Advice is the firmware's own diagnosis, if it is Given.
type Advice struct {
	Code uint16 `json:"code"`
	Text string `json:"text,omitempty" anonymize:"keep"`
}

// Module is what is plugged into a port: an optical module, or one end of a cable.
type Module struct {
	Identity
	Sensors []Sensor `json:"sensors,omitempty"`
}

// Identity is what does not change while a module stays in its port. Its text is printable.
type Identity struct {
	Vendor string `json:"vendor,omitempty" anonymize:"keep"`
	Part   string `json:"part,omitempty" anonymize:"keep"`
	Serial string `json:"serial,omitempty"`
	// Meters is 0 for a module whose fiber comes off.
	Meters float64 `json:"meters,omitempty"`
	// Rated is the best InfiniBand speed that it is made for.
	Rated link.Speed `json:"rated,omitempty"`
}

// Known reports whether a module has said anything of itself.
func (i Identity) Known() bool { return i != Identity{} }

// Quantity is what a module's sensor measures.
type Quantity string

// The quantities, in degrees Celsius, volts, watts and amperes.
const (
	Temperature   Quantity = "temperature"
	Voltage       Quantity = "voltage"
	ReceivePower  Quantity = "receive power"
	TransmitPower Quantity = "transmit power"
	Bias          Quantity = "laser bias"
)

// PerLane reports whether each lane has a value of its own.
func (q Quantity) PerLane() bool { return q != Temperature && q != Voltage }

// Sensor is one quantity, with the module's own limits for it.
type Sensor struct {
	Quantity Quantity `json:"quantity"`
	// Values are by the link's lanes, or just one.
	Values  []float64 `json:"values"`
	Alarm   Range     `json:"alarm,omitzero"`
	Warning Range     `json:"warning,omitzero"`
	// Coarse is true when old firmware has cut values and limits to whole dBm.
	Coarse bool `json:"coarse,omitempty"`
}

// Range is a pair of limits.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Known is false for limits that a module left blank.
func (r Range) Known() bool { return r.Low < r.High }
