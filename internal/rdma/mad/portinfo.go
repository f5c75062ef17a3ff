package mad

import (
	"encoding/binary"
	"math/bits"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Capabilities are a port's two capability masks. A switch has them on port 0
// only, where they hold for all its ports.
type Capabilities struct {
	Mask  uint32
	Mask2 uint16
}

// RunsSubnetManager reports whether a subnet manager has claimed the port.
func (c Capabilities) RunsSubnetManager() bool { return c.Mask&(1<<1) != 0 }

func (c Capabilities) extendedSpeeds() bool { return c.Mask&(1<<14) != 0 }

func (c Capabilities) extendedSpeeds2() bool {
	return c.extendedSpeeds() && c.Mask&(1<<15) != 0 && c.Mask2&(1<<11) != 0
}

// masks are the three bit masks that a port keeps for its width, and for each family of speeds.
type masks struct{ supported, enabled, active uint8 }

// PortInfo describes a port. While its link is down, only the states mean anything.
type PortInfo struct {
	LID, SMLID    uint16
	Capabilities  Capabilities
	State         link.State
	PhysicalState link.PhysicalState
	// MTU is the field NeighborMTU in bytes, or 0 for a reserved code.
	MTU uint16

	width, speed, fdr10, extended, extended2 masks
}

// PortInfo decodes AttrPortInfo. It leaves out the M_Key, which is in the first 8 bytes.
func (p *Payload) PortInfo() PortInfo {
	info := PortInfo{
		LID:           binary.BigEndian.Uint16(p[16:]),
		SMLID:         binary.BigEndian.Uint16(p[18:]),
		Capabilities:  Capabilities{Mask: binary.BigEndian.Uint32(p[20:]), Mask2: binary.BigEndian.Uint16(p[60:])},
		State:         link.State(p[32] & 0x0f),
		PhysicalState: link.PhysicalState(p[33] >> 4),
		width:         masks{supported: p[30], enabled: p[29], active: p[31]},
		speed:         masks{supported: p[32] >> 4, enabled: p[35] & 0x0f, active: p[35] >> 4},
		extended:      masks{supported: p[62] & 0x0f, enabled: p[63] & 0x1f, active: p[62] >> 4},
		extended2:     masks{supported: p[56] >> 3 & 0x03, enabled: p[56] & 0x07, active: p[56] >> 5 & 0x03},
	}
	if code := p[36] >> 4; code >= 1 && code <= 5 {
		info.MTU = 128 << code
	}
	const extendedSpeedsOff = 30
	if info.extended.enabled == extendedSpeedsOff {
		info.extended.enabled = 0
	}
	return info
}

// WithMellanoxPort adds what AttrMellanoxPort says of FDR10, which PortInfo shows as QDR.
func (i PortInfo) WithMellanoxPort(p *Payload) PortInfo {
	i.fdr10 = masks{supported: p[7], enabled: p[11], active: p[15]}
	return i
}

// Up reports whether the link has trained.
func (i PortInfo) Up() bool { return link.IsUp(i.State, i.PhysicalState) }

// Active is the rate of the link. It is unknown while the link is down, or runs
// at a width or speed that is newer than this program.
func (i PortInfo) Active(c Capabilities) link.Rate {
	const newerThanXDR = 0x02
	unknownSpeed := c.extendedSpeeds2() && i.extended2.active&newerThanXDR != 0
	unknownWidth := bits.OnesCount8(i.width.active) != 1
	if !i.Up() || unknownSpeed || unknownWidth {
		return link.Rate{}
	}
	return i.modes(c, func(m masks) uint8 { return m.active }).Best()
}

// Supported is what the port can do.
func (i PortInfo) Supported(c Capabilities) link.Modes {
	return i.modes(c, func(m masks) uint8 { return m.supported })
}

// Enabled is what the port may negotiate. A mask of all ones means all that is supported.
func (i PortInfo) Enabled(c Capabilities) link.Modes {
	return i.modes(c, func(m masks) uint8 { return m.enabled & m.supported })
}

func (i PortInfo) modes(c Capabilities, pick func(masks) uint8) link.Modes {
	var modes link.Modes
	for bit, lanes := range [...]int{1, 4, 8, 12, 2} {
		if pick(i.width)>>bit&1 != 0 {
			modes = modes.WithWidths(lanes)
		}
	}
	add := func(family masks, speeds ...link.Speed) {
		for bit, speed := range speeds {
			if pick(family)>>bit&1 != 0 {
				modes = modes.WithSpeeds(speed)
			}
		}
	}
	add(i.speed, link.SDR, link.DDR, link.QDR)
	add(i.fdr10, link.FDR10)
	if c.extendedSpeeds() {
		add(i.extended, link.FDR, link.EDR, link.HDR, link.NDR)
	}
	if c.extendedSpeeds2() {
		add(i.extended2, link.XDR)
	}
	return modes
}
