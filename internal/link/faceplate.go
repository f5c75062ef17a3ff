package link

import (
	"fmt"
	"strconv"
	"strings"
)

// Faceplate is a switch's port as it is marked on the switch. It is zero where that is the port's number, or unknown.
type Faceplate struct {
	// Cage is the socket that takes one module.
	Cage int
	// Port is 1 or 2: a port of a twin-port cage, or a half of a cage that can be split.
	// Half is 1 or 2 where the ports of a twin-port cage can be split again, and 0 otherwise.
	Port, Half int
}

// Panel is how a switch's port numbers lie on its faceplate: they run through the cages in order. It is zero for a
// switch that has one number for each cage, or whose faceplate is not known.
type Panel struct{ Cages, PerCage int }

// PanelOf knows NVIDIA's one-chip switches. ports is NodeInfo's count, which doubles in split mode and may include
// a port that leads to the switch's own aggregation node.
func PanelOf(description string, deviceID uint32, ports int) Panel {
	const quantum, quantum2 = 0xd2f0, 0xd2f2
	var panel Panel
	switch {
	case deviceID == quantum && ports >= 80:
		panel = Panel{Cages: 40, PerCage: 2}
	case deviceID == quantum2 && ports >= 128:
		panel = Panel{Cages: 32, PerCage: 4}
	case deviceID == quantum2:
		panel = Panel{Cages: 32, PerCage: 2}
	}
	if isDirectorChip(description) {
		return Panel{}
	}
	return panel
}

// isDirectorChip holds for a description like "MF0;NAME:MCS8500/L01/U1".
func isDirectorChip(description string) bool {
	return ShortName(description) != description && strings.Count(description, "/") > 1
}

// Faceplate finds a port by its number.
func (p Panel) Faceplate(number int) Faceplate {
	if number < 1 || number > p.Cages*p.PerCage {
		return Faceplate{}
	}
	cage := (number-1)/p.PerCage + 1
	within := (number - 1) % p.PerCage
	if p.PerCage == 2 {
		return Faceplate{Cage: cage, Port: within + 1}
	}
	return Faceplate{Cage: cage, Port: within/2 + 1, Half: within%2 + 1}
}

// String reads like "9/1", and is empty for zero.
func (f Faceplate) String() string {
	if f.Cage == 0 {
		return ""
	}
	marking := strconv.Itoa(f.Cage)
	for _, part := range [...]int{f.Port, f.Half} {
		if part != 0 {
			marking += "/" + strconv.Itoa(part)
		}
	}
	return marking
}

// MarshalText stores the marking.
func (f Faceplate) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (f *Faceplate) UnmarshalText(text []byte) error {
	var parts [3]int
	for i, part := range strings.SplitN(string(text), "/", len(parts)) {
		number, err := strconv.ParseUint(part, 10, 8)
		if err != nil {
			return fmt.Errorf("%q is not a port's marking, such as 9/1", text)
		}
		parts[i] = int(number)
	}
	*f = Faceplate{Cage: parts[0], Port: parts[1], Half: parts[2]}
	return nil
}

// PortName reads like "17", or like "9/1 (IB port 17)". Tools such as ibportstate take only the number.
func (f Faceplate) PortName(number int) string {
	if f.Cage == 0 {
		return strconv.Itoa(number)
	}
	return fmt.Sprintf("%s (IB port %d)", f, number)
}
