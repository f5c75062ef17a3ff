package phy

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// How many counts of a module's sensor make one unit.
const (
	perDegree     = 256
	perVolt       = 1e4
	perBiasAmpere = 5e5
)

// scale turns a sensor's 16 bits into its unit.
type scale func(uint16) float64

func celsius(raw uint16) float64 { return float64(int16(raw)) / perDegree }

func per(counts float64) scale { return func(raw uint16) float64 { return float64(raw) / counts } }

// biasScale takes CMIS's multiplier of 1, 2 or 4 as its exponent.
func biasScale(exponent uint8) scale { return per(perBiasAmpere / float64(int(1)<<(exponent%3))) }

// wholeDBm converts whole dBm to watts. It bounds its input, so that nonsense gives no infinity.
func wholeDBm(raw uint16) float64 {
	return math.Pow(10, float64(min(max(int16(raw), -60), 60))/10) / 1000
}

// limits reads a high limit and then a low one.
func (f fields) limits(offset int, unit scale) Range {
	r := Range{High: unit(f.u16(offset)), Low: unit(f.u16(offset + 2))}
	if f.has(offset, 4) && r.Known() {
		return r
	}
	return Range{}
}

// values reads one value for each of the given lanes. It returns none unless all are there.
func (f fields) values(offset int, unit scale, lanes ...int) (values []float64) {
	for _, lane := range lanes {
		if !f.has(offset+2*lane, 2) {
			return nil
		}
		values = append(values, unit(f.u16(offset+2*lane)))
	}
	return values
}

// add leaves out a sensor that has no limits and reads zero on every lane, as one does that
// the module lacks. It also leaves out a temperature or voltage of exactly zero.
func (m *Module) add(sensor Sensor) {
	zero := !slices.ContainsFunc(sensor.Values, func(value float64) bool { return value != 0 })
	zeroIsAValue := sensor.Alarm.Known() && sensor.Quantity.PerLane()
	if len(sensor.Values) > 0 && (!zero || zeroIsAValue) {
		m.Sensors = append(m.Sensors, sensor)
	}
}

// The kinds of thing that PDDR's module page finds in a port.
const (
	copperCable = 3
	unplugged   = 4
	// moduleSize reaches the last field that is decoded.
	moduleSize = 0xa0
)

func kindOf(page fields) uint8 { return page.u8(0x04) >> 4 }

func hasLight(page fields) bool {
	return page.has(0, moduleSize) && kindOf(page) != copperCable && kindOf(page) != unplugged
}

func (r *Round) module() (m Module) {
	page := r.replies[askModuleMicrowatts].data()
	if kindOf(page) == unplugged {
		return m
	}
	m.Identity = Identity{
		Vendor: page.text(0x14, 16),
		Part:   page.text(0x24, 16),
		Serial: page.text(0x3c, 16),
		Meters: float64(page.u8(0x05)),
	}
	if slices.Contains([]uint8{5, 6, 7, 8, 10}, page.u8(0x06)) { // The forms that follow CMIS.
		m.Meters = cmisMeters(page.u8(0x05))
	}
	m.Rated = bestSpeed(page.u16(0x9a) & 0x3ff)
	// The firmware's own view of the cable decides what the link may train to.
	speeds := r.replies[askOperation].data().u16(0x12)
	if r.protocol() == protocolInfiniBand && speeds != 0 && m.Known() {
		m.Rated = bestSpeed(speeds)
	}
	if hasLight(page) {
		r.addSensors(&m, page)
	}
	return m
}

// bestSpeed reads a mask whose bits run from SDR to XDR. A later one is unknown.
func bestSpeed(mask uint16) link.Speed {
	if best := link.Speed(bits.Len16(mask)); best <= link.XDR {
		return best
	}
	return link.UnknownSpeed
}

func cmisMeters(code uint8) float64 {
	return float64(code&0x3f) * [...]float64{1, 10, 100, 1000}[code>>6] / 10
}

func (r *Round) addSensors(m *Module, page fields) {
	present := page.u8(0x9e) & 0x1f // Old firmware leaves it zero.
	add := func(bit uint8, quantity Quantity, values, limits int, unit scale, coarse bool, lanes ...int) {
		alarm := page.limits(limits, unit)
		listed := present&(1<<bit) != 0
		implied := present == 0 && alarm.Known()
		if listed || implied {
			m.add(Sensor{Quantity: quantity, Values: page.values(values, unit, lanes...), Alarm: alarm, Coarse: coarse})
		}
	}
	add(0, Temperature, 0x4c, 0x80, celsius, false, 0)
	add(1, Voltage, 0x4e, 0x84, per(perVolt), false, 0)
	transmit, receive := r.moduleLanes(page)
	// Old firmware ignores the request for microwatts. Only a second reply, in dBm, shows that.
	if inDBm := r.replies[askModuleDBm].data(); inDBm.has(0, moduleSize) {
		unit := per(1e6)
		coarse := slices.Equal(page[0x88:0x90], inDBm[0x88:0x90])
		if coarse {
			unit = wholeDBm
		}
		// Without limits the unit cannot be told.
		if !coarse || page.limits(0x88, unit).Known() || page.limits(0x8c, unit).Known() {
			add(3, ReceivePower, 0x50, 0x88, unit, coarse, receive...)
			add(2, TransmitPower, 0x60, 0x8c, unit, coarse, transmit...)
		}
	}
	add(4, Bias, 0x70, 0x90, biasScale(page.u8(0x9a)>>2&3), false, transmit...)
}

// moduleLanes gives the module's lane for each lane of the link. Two ports may share a module, so
// without PMLP the lanes are known only for a port that fills its module.
func (r *Round) moduleLanes(page fields) (transmit, receive []int) {
	register := r.replies[askLanes]
	width := r.width()
	if int(register.u8(3)) != width || !register.has(4, 4*width) {
		eightLanes := page.u8(0x06) == 6 || page.u8(0x06) == 8 // QSFP-DD, OSFP.
		if r.up && width == 4 && !eightLanes {
			return firstLanes(4), firstLanes(4)
		}
		return nil, nil
	}
	for lane := range width {
		out := int(register[5+4*lane] & 0x0f)
		in := int(register[4+4*lane] & 0x0f)
		if separate := register[0]&0x80 != 0; !separate {
			in = out
		}
		if max(out, in) >= maxLanes {
			return nil, nil
		}
		transmit = append(transmit, out)
		receive = append(receive, in)
	}
	return transmit, receive
}

func firstLanes(count int) []int { return []int{0, 1, 2, 3, 4, 5, 6, 7}[:count] }
