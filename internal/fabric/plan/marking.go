package plan

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

var (
	// nvosPort matches "sw9p1" and "sw9p1s2": the cage, its port, and a half of that.
	nvosPort = regexp.MustCompile(`^sw(\d+)p(\d+)(?:s(\d+))?$`)
	// slashedPort matches "9/1" and "1/9/1", and MLNX-OS's "IB1/9/1", in which the first number is always the slot.
	slashedPort = regexp.MustCompile(`^(ib|p|port)? *(\d+(?:/\d+){1,3})$`)
	// reportedPort matches "9/1 (IB port 17)", as reports write it.
	reportedPort = regexp.MustCompile(`^[\d/]+ \(ib port (\d+)\)$`)
)

// readMarking is zero unless the cell is a port as a faceplate or a switch's console has it.
func readMarking(cell string) (marking cabling.Marking) {
	if groups := nvosPort.FindStringSubmatch(cell); groups != nil {
		marking.Whole = faceplateOf(strings.Fields(strings.Join(groups[1:], " ")))
	}
	if groups := slashedPort.FindStringSubmatch(cell); groups != nil {
		parts := strings.Split(groups[2], "/")
		if groups[1] != "ib" {
			marking.Whole = faceplateOf(parts)
		}
		if strings.TrimLeft(parts[0], "0") == "1" {
			marking.AfterSlot = faceplateOf(parts[1:])
		}
	}
	return marking
}

// faceplateOf is zero unless the parts are a cage, and then at most a port and a half.
func faceplateOf(parts []string) link.Faceplate {
	var numbers [3]uint8
	if len(parts) > len(numbers) {
		return link.Faceplate{}
	}
	for i, part := range parts {
		number, err := strconv.ParseUint(part, 10, 8)
		if err != nil || number == 0 || i > 0 && number > 2 {
			return link.Faceplate{}
		}
		numbers[i] = uint8(number)
	}
	return link.Faceplate{Cage: numbers[0], Port: numbers[1], Half: numbers[2]}
}
