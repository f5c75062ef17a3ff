package link

import (
	"fmt"
	"strconv"
	"strings"
)

// Faceplate is a switch's port as it is marked on the switch. It is zero where that is the port's number, or unknown.
type Faceplate struct {
	// Cage is the socket that takes one module.
	Cage uint8
	// Port is 1 or 2: a port of a twin-port cage, or a half of a cage that can be split.
	// Half is 1 or 2 where the ports of a twin-port cage can be split again, and 0 otherwise.
	Port, Half uint8
}

// Panel is how a switch's port numbers lie on its faceplate: they run through the cages in order. It is zero for a
// switch whose faceplate is not known.
type Panel struct {
	Cages int
	// A Twin cage has two ports. Where ports can be Split, each has two numbers.
	Twin, Split bool
}

// PanelOf knows NVIDIA's one-chip HDR and NDR switches. ports is NodeInfo's count, which doubles in split mode and may
// include a port that leads to the switch's own aggregation node.
func PanelOf(description string, deviceID uint32, ports int) Panel {
	const quantum, quantum2 = 0xd2f0, 0xd2f2
	switch {
	case deviceID != quantum && deviceID != quantum2, isDirectorChip(description):
		return Panel{}
	case deviceID == quantum:
		return Panel{Cages: 40, Split: ports >= 80}
	default:
		return Panel{Cages: 32, Twin: true, Split: ports >= 128}
	}
}

func (p Panel) numbersPerCage() int {
	switch {
	case p.Twin && p.Split:
		return 4
	case p.Twin || p.Split:
		return 2
	default:
		return 1
	}
}

// isDirectorChip holds for a description like "MF0;NAME:MCS8500/L01/U1".
func isDirectorChip(description string) bool {
	return ShortName(description) != description && strings.Count(description, "/") > 1
}

// Faceplate finds a port by its number.
func (p Panel) Faceplate(number int) Faceplate {
	perCage := p.numbersPerCage()
	if perCage == 1 || number < 1 || number > p.Cages*perCage {
		return Faceplate{}
	}
	cage := uint8((number-1)/perCage + 1)
	within := uint8((number - 1) % perCage)
	if perCage == 2 {
		return Faceplate{Cage: cage, Port: within + 1}
	}
	return Faceplate{Cage: cage, Port: within/2 + 1, Half: within%2 + 1}
}

// Number is the inverse of Faceplate, and 0 for a port that the switch does not have. A port that could be split and
// is not has the first of its numbers. An unknown panel is taken to have the form that the marking has.
func (p Panel) Number(marked Faceplate) int {
	if p == (Panel{}) {
		p = Panel{Cages: int(marked.Cage), Twin: marked.Port != 0, Split: marked.Half != 0}
	}
	perCage := p.numbersPerCage()
	tooFine := marked.Port != 0 && perCage < 2 || marked.Half != 0 && perCage < 4
	tooCoarse := marked.Port == 0 && p.Twin
	if marked.Cage == 0 || int(marked.Cage) > p.Cages || tooFine || tooCoarse {
		return 0
	}
	number := int(marked.Cage-1)*perCage + int(max(marked.Port, 1)-1)*perCage/2 + int(max(marked.Half, 1))
	if number > maxPort {
		return 0
	}
	return number
}

// maxPort is the highest number that a port can have.
const maxPort = 254

// String reads like "9/1", and is empty for zero.
func (f Faceplate) String() string {
	if f.Cage == 0 {
		return ""
	}
	marking := strconv.Itoa(int(f.Cage))
	for _, part := range [...]uint8{f.Port, f.Half} {
		if part != 0 {
			marking += "/" + strconv.Itoa(int(part))
		}
	}
	return marking
}

// MarshalText stores the marking.
func (f Faceplate) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (f *Faceplate) UnmarshalText(text []byte) error {
	var parts [3]uint8
	for i, part := range strings.SplitN(string(text), "/", len(parts)) {
		number, err := strconv.ParseUint(part, 10, 8)
		if err != nil {
			return fmt.Errorf("%q is not a port's marking, such as 9/1", text)
		}
		parts[i] = uint8(number)
	}
	*f = Faceplate{Cage: parts[0], Port: parts[1], Half: parts[2]}
	return nil
}

// PortName reads like "17", or like "9/1 (IB port 17)". Tools such as ibportstate take only the number.
func (f Faceplate) PortName(number int) string {
	switch {
	case f.Cage == 0:
		return strconv.Itoa(number)
	case number == 0:
		return f.String()
	default:
		return fmt.Sprintf("%s (IB port %d)", f, number)
	}
}
