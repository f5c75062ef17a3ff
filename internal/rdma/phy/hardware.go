package phy

import "time"

// Hardware is what a switch reported of itself at one time. What it refused, or answered with zeros, is zero.
// Readings are shared: never modify one.
type Hardware struct {
	// Time is zero when only the nameplate is remembered.
	Time        time.Time       `json:"time,omitzero"`
	Nameplate   Nameplate       `json:"nameplate,omitzero"`
	Uptime      time.Duration   `json:"uptime_ns,omitempty"`
	Temperature ChipTemperature `json:"temperature,omitzero"`
	Supplies    []Supply        `json:"supplies,omitempty"`
	Fans        []Fan           `json:"fans,omitempty"`
	// Unread are the components about which a reply is missing, so that a fault in them could not show.
	Unread []Component `json:"unread,omitempty" anonymize:"keep"`
}

// Component is a kind of hardware that can fail.
type Component string

// The components.
const (
	Supplies Component = "supplies"
	Fans     Component = "fans"
	Chip     Component = "chip"
)

// Nameplate names a switch as its label does. Its text is printable.
type Nameplate struct {
	Product  string `json:"product,omitempty" anonymize:"keep"`
	Part     string `json:"part,omitempty" anonymize:"keep"`
	Revision string `json:"revision,omitempty" anonymize:"keep"`
	Serial   string `json:"serial,omitempty"`
}

// ChipTemperature is that of the chip's hottest point, in degrees Celsius.
type ChipTemperature struct {
	Now  float64 `json:"celsius"`
	Peak float64 `json:"peak_celsius,omitempty"`
	// The chip warns from Warning up, until it is below Clear again.
	Warning float64 `json:"warning_celsius,omitempty"`
	Clear   float64 `json:"clear_celsius,omitempty"`
}

// Known is false if the switch gave no temperature.
func (t ChipTemperature) Known() bool { return t.Now != 0 }

// Supply is one bay for a power supply. All but its Number rests on a guess: see supplyOf.
type Supply struct {
	// Number counts from 0, as the register does.
	Number  int  `json:"supply"`
	Present bool `json:"present"`
	// Powered is true while its DC output is good.
	Powered bool      `json:"powered"`
	Fan     SupplyFan `json:"fan,omitempty" anonymize:"keep"`
	Watts   uint32    `json:"watts,omitempty"`
	Part    string    `json:"part,omitempty" anonymize:"keep"`
	Serial  string    `json:"serial,omitempty"`
}

// SupplyFan is the state of a supply's own fan. It is empty if the switch does not say.
type SupplyFan string

// The states.
const (
	SupplyFanGood SupplyFan = "ok"
	SupplyFanBad  SupplyFan = "failed"
)

// Fan is one tachometer. A fan drawer usually has two.
type Fan struct {
	Number int `json:"fan"`
	RPM    int `json:"rpm"`
	// TooSlow and TooFast are the switch's own flags. LowestRPM is its limit, which is read only for a slow fan.
	TooSlow   bool `json:"too_slow,omitempty"`
	TooFast   bool `json:"too_fast,omitempty"`
	LowestRPM int  `json:"lowest_rpm,omitempty"`
}

// Blank holds for nil, and for a switch that has offered nothing.
func (h *Hardware) Blank() bool {
	if h == nil {
		return true
	}
	return h.Nameplate == Nameplate{} && h.Uptime == 0 && !h.Temperature.Known() && len(h.Supplies)+len(h.Fans) == 0
}

// Remembered is what stays true when the switch stops answering, or nil.
func (h *Hardware) Remembered() *Hardware {
	if h == nil || h.Nameplate == (Nameplate{}) {
		return nil
	}
	return &Hardware{Nameplate: h.Nameplate}
}

// After gives a new reading the nameplate of an earlier one, if it has none itself.
func (h *Hardware) After(earlier *Hardware) *Hardware {
	if h.Nameplate == (Nameplate{}) && earlier != nil {
		h.Nameplate = earlier.Nameplate
	}
	return h
}

func nameplateOf(msgi fields) Nameplate {
	return Nameplate{
		Serial:   msgi.text(0x00, 24),
		Part:     msgi.text(0x20, 20),
		Revision: msgi.text(0x38, 4),
		Product:  msgi.text(0x40, 64),
	}
}

func uptimeOf(mgir fields) time.Duration { return time.Duration(mgir.u32(0x1c)) * time.Second }

func temperatureOf(mtmp fields) ChipTemperature {
	const stepsPerDegree = 8
	celsius := func(offset int) float64 { return float64(int16(mtmp.u16(offset))) / stepsPerDegree }
	if celsius(0x06) == 0 {
		return ChipTemperature{}
	}
	return ChipTemperature{Now: celsius(0x06), Peak: celsius(0x0a), Warning: celsius(0x0e), Clear: celsius(0x12)}
}

const supplySize = 80

// suppliesOf gives nothing unless a supply is present. A switch that answers has power, so it is otherwise fed in
// another way, as water-cooled ones are, or lays the register out differently.
func suppliesOf(msps fields) []Supply {
	if !msps.has(0, 2*supplySize) {
		return nil
	}
	first := supplyOf(0, msps)
	second := supplyOf(1, msps[supplySize:])
	if !first.Present && !second.Present {
		return nil
	}
	return []Supply{first, second}
}

// supplyOf decodes a block that NVIDIA leaves undocumented. Its fields are as ibswinfo guesses them.
func supplyOf(number int, block fields) Supply {
	const present, powered, fanGood, fanUnknown, wattsFlag = 5, 1, 2, 3, 1 << 31
	if block.u8(0)>>4 != present {
		return Supply{Number: number}
	}
	supply := Supply{
		Number:  number,
		Present: true,
		Powered: block.u8(3)>>4 == powered,
		Watts:   block.u32(8) &^ wattsFlag,
		Serial:  block.text(0x10, 12),
		Part:    block.text(0x30, 16),
	}
	switch block.u8(7) & 0x0f {
	case fanUnknown:
	case fanGood:
		supply.Fan = SupplyFanGood
	default:
		supply.Fan = SupplyFanBad
	}
	return supply
}
