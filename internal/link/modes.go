package link

import "math/bits"

// Modes is a set of widths and speeds that one end of a cable supports or has
// enabled. The zero value is the empty set, which stands for unknown.
type Modes struct {
	widths uint16 // Bit n: n lanes.
	speeds uint16 // Bit n: Speed(n).
}

// WithWidths adds widths, given in lanes.
func (m Modes) WithWidths(widths ...int) Modes {
	for _, width := range widths {
		m.widths |= 1 << width
	}
	return m
}

// WithSpeeds adds speeds.
func (m Modes) WithSpeeds(speeds ...Speed) Modes {
	for _, speed := range speeds {
		m.speeds |= 1 << speed
	}
	return m
}

// Shared is what both sets hold.
func (m Modes) Shared(other Modes) Modes {
	return Modes{m.widths & other.widths, m.speeds & other.speeds}
}

// UpTo4X drops 8X and 12X, which ports claim but only special cables carry.
func (m Modes) UpTo4X() Modes {
	m.widths &= 1<<5 - 1
	return m
}

// Best is the widest width at the highest speed, or the zero Rate when the
// set lacks either.
func (m Modes) Best() Rate {
	if m.widths == 0 || m.speeds == 0 {
		return Rate{}
	}
	return NewRate(bits.Len16(m.widths)-1, Speed(bits.Len16(m.speeds)-1))
}
