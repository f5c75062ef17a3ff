package link

import (
	"math/bits"
	"strconv"
	"strings"
)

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

// AtWidth keeps the speeds, at just this many lanes.
func (m Modes) AtWidth(width int) Modes { return Modes{speeds: m.speeds}.WithWidths(width) }

// Best is the widest width at the highest speed, or the zero Rate when the
// set lacks either.
func (m Modes) Best() Rate {
	if m.widths == 0 || m.speeds == 0 {
		return Rate{}
	}
	return NewRate(bits.Len16(m.widths)-1, Speed(bits.Len16(m.speeds)-1))
}

// maxLanes is the widest link that InfiniBand defines.
const maxLanes = 12

// MarshalText reads like "1X 4X HDR NDR".
func (m Modes) MarshalText() ([]byte, error) {
	var words []string
	for width := 1; width <= maxLanes; width++ {
		if m.widths&(1<<width) != 0 {
			words = append(words, strconv.Itoa(width)+"X")
		}
	}
	for speed := SDR; speed <= XDR; speed++ {
		if m.speeds&(1<<speed) != 0 {
			words = append(words, speed.String())
		}
	}
	return []byte(strings.Join(words, " ")), nil
}

// UnmarshalText leaves out a width or speed that is newer than this program.
func (m *Modes) UnmarshalText(text []byte) error {
	*m = Modes{}
	for word := range strings.FieldsSeq(string(text)) {
		if width, _ := strconv.Atoi(strings.TrimSuffix(word, "X")); width >= 1 && width <= maxLanes {
			*m = m.WithWidths(width)
		} else if speed := speedNamed(word); speed != UnknownSpeed {
			*m = m.WithSpeeds(speed)
		}
	}
	return nil
}
