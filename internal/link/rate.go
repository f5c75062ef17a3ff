// Package link is the arithmetic of links: lanes, speeds, signalling and
// payload rates, for RDMA ports and for PCIe. It does no I/O.
package link

import (
	"fmt"
	"strconv"
	"strings"
)

// BytesPerGigabit converts Gb/s to bytes per second.
const BytesPerGigabit = 1e9 / 8

// Speed is a generation of lane signalling. A later constant is a better speed.
type Speed uint8

// The speeds that the kernel and the InfiniBand specification name.
const (
	UnknownSpeed Speed = iota
	SDR
	DDR
	QDR
	FDR10
	FDR
	EDR
	HDR
	NDR
	XDR
)

// lanes gives, per lane and in Gb/s, the figure that sysfs prints and what is
// left of it after InfiniBand's line encoding.
var lanes = [...]struct {
	name             string
	nominal, payload float64
}{
	UnknownSpeed: {},
	SDR:          {"SDR", 2.5, 2},
	DDR:          {"DDR", 5, 4},
	QDR:          {"QDR", 10, 8},
	FDR10:        {"FDR10", 10, 10},
	FDR:          {"FDR", 14, 14.0625 * 64 / 66},
	EDR:          {"EDR", 25, 25},
	HDR:          {"HDR", 50, 50},
	NDR:          {"NDR", 100, 100},
	XDR:          {"XDR", 200, 200},
}

// String is the speed's name, or empty when it is unknown.
func (s Speed) String() string { return lanes[s].name }

// MarshalText stores a speed by name.
func (s Speed) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a name that it does not know as UnknownSpeed, since
// kernels and peers may be newer than this program.
func (s *Speed) UnmarshalText(name []byte) error {
	*s = speedNamed(string(name))
	return nil
}

func speedNamed(name string) Speed {
	for speed := SDR; speed <= XDR; speed++ {
		if lanes[speed].name == name {
			return speed
		}
	}
	return UnknownSpeed
}

// Rate is what a link has trained to. The zero Rate means unknown.
type Rate struct {
	// Gbps is the nominal rate, as sysfs prints it.
	Gbps float64 `json:"gbps"`
	// Lanes is 0 when only the nominal rate is known.
	Lanes int   `json:"lanes,omitempty"`
	Speed Speed `json:"speed,omitempty"`
}

// NewRate is the rate of so many lanes at one speed.
func NewRate(width int, speed Speed) Rate {
	if width <= 0 || speed == UnknownSpeed {
		return Rate{}
	}
	return Rate{Gbps: float64(width) * lanes[speed].nominal, Lanes: width, Speed: speed}
}

// maxGbps bounds ParseRate, far above any link, to keep out infinities.
const maxGbps = 1e6

// ParseRate reads a port's rate file, such as "400 Gb/sec (4X NDR)". Some
// drivers write "0 GB/sec", which is the zero Rate.
func ParseRate(text string) (Rate, error) {
	number, rest, _ := strings.Cut(text, " ")
	gbps, err := strconv.ParseFloat(number, 64)
	unit, mode, _ := strings.Cut(rest, " ")
	validNumber := err == nil && gbps >= 0 && gbps <= maxGbps
	if !validNumber || !strings.EqualFold(unit, "Gb/sec") {
		return Rate{}, fmt.Errorf("%q is not a link rate", text)
	}
	if gbps == 0 {
		return Rate{}, nil
	}
	width, name, _ := strings.Cut(strings.Trim(mode, "()"), "X")
	count, err := strconv.ParseUint(width, 10, 8)
	if err != nil || count == 0 {
		return Rate{Gbps: gbps}, nil //nolint:nilerr // The figure stands without its lanes.
	}
	rate := Rate{Gbps: gbps, Lanes: int(count), Speed: speedNamed(strings.TrimSpace(name))}
	if name == "" && gbps == NewRate(rate.Lanes, SDR).Gbps { // Old kernels give SDR no name.
		rate.Speed = SDR
	}
	return rate, nil
}

// Known reports whether r holds a rate.
func (r Rate) Known() bool { return r.Gbps > 0 }

// BytesPerSecond is the nominal rate.
func (r Rate) BytesPerSecond() float64 { return r.Gbps * BytesPerGigabit }

// Payload is the rate after line encoding, in bytes per second. Ethernet rates
// are quoted after encoding already, whatever InfiniBand name they borrow.
func (r Rate) Payload(layer Layer) float64 {
	if layer != InfiniBand || r.Speed == UnknownSpeed {
		return r.BytesPerSecond()
	}
	return r.BytesPerSecond() / lanes[r.Speed].nominal * lanes[r.Speed].payload
}

// Mode is the width and speed, such as "4X NDR", or empty when unknown.
func (r Rate) Mode() string {
	if r.Lanes == 0 {
		return ""
	}
	return strings.TrimSpace(fmt.Sprintf("%dX %s", r.Lanes, r.Speed))
}

// String reads like "400 Gb/s (4X NDR)", and is empty for an unknown rate.
func (r Rate) String() string {
	if !r.Known() {
		return ""
	}
	text := strconv.FormatFloat(r.Gbps, 'f', -1, 64) + " Gb/s"
	if mode := r.Mode(); mode != "" {
		text += " (" + mode + ")"
	}
	return text
}

// Slower reports whether rate is below other. QDR and FDR10 share a nominal
// rate, so neither is slower.
func Slower(rate, other Rate) bool { return rate.Gbps < other.Gbps }
