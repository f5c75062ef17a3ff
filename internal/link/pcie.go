package link

import (
	"fmt"
	"strconv"
	"strings"
)

// PCIe is the speed and width of one PCI Express link. The zero value means unknown.
type PCIe struct {
	GTps  float64 `json:"gtps"`
	Lanes int     `json:"lanes"`
}

// maxPCIeLanes is the widest link that the specification defines. Virtual
// functions report a width of 0 or 255.
const maxPCIeLanes = 32

// ParsePCIe reads a pair of sysfs files such as "16.0 GT/s PCIe" and "16".
// Anything else, such as "Unknown", gives the zero value.
func ParsePCIe(speed, width string) PCIe {
	number, _, found := strings.Cut(speed, " GT/s")
	gtps, speedErr := strconv.ParseFloat(number, 64)
	count, widthErr := strconv.Atoi(width)
	validSpeed := found && speedErr == nil && gtps > 0 && gtps <= 1024
	validWidth := widthErr == nil && count >= 1 && count <= maxPCIeLanes
	if !validSpeed || !validWidth {
		return PCIe{}
	}
	return PCIe{GTps: gtps, Lanes: count}
}

// Known reports whether p holds a speed and a width.
func (p PCIe) Known() bool { return p.Lanes > 0 }

// Shared is the best link that two ends with these limits can train to.
func (p PCIe) Shared(other PCIe) PCIe {
	if !p.Known() || !other.Known() {
		return PCIe{}
	}
	return PCIe{GTps: min(p.GTps, other.GTps), Lanes: min(p.Lanes, other.Lanes)}
}

// BytesPerSecond is the rate after line encoding, as the kernel's
// PCIE_SPEED2MBS_ENC works it out.
func (p PCIe) BytesPerSecond() float64 {
	efficiency := 1.0
	switch {
	case p.GTps <= 5:
		efficiency = 8.0 / 10
	case p.GTps <= 32:
		efficiency = 128.0 / 130
	}
	return p.GTps * efficiency * float64(p.Lanes) * BytesPerGigabit
}

// String reads like "32 GT/s x16".
func (p PCIe) String() string {
	if !p.Known() {
		return "unknown"
	}
	return fmt.Sprintf("%g GT/s x%d", p.GTps, p.Lanes)
}
