package probe

// Caveats say why a sound port, or a path, may stay far below its ceiling. Their JSON is part of the peer API.
type Caveats struct {
	// UnknownPCIe is true if the PCIe link cannot be seen, as in a guest. It may be slower than the port.
	UnknownPCIe bool `json:"unknown_pcie,omitempty"`
	// MemberRate is that of one member of a bond, in bytes per second, and 0 for any other port. All of a probe's
	// queue pairs may land on one member.
	MemberRate float64 `json:"member_rate,omitempty"`
}

// With returns the caveats of a path between two ports.
func (c Caveats) With(other Caveats) Caveats {
	return Caveats{c.UnknownPCIe || other.UnknownPCIe, PathCeiling(c.MemberRate, other.MemberRate)}
}

// Expected is the bandwidth that a sound path reaches, in bytes per second, or 0 if nothing says. usual is what such
// paths have shown, or 0. The ceiling bounds that, and stands in for it only where the PCIe links are known.
func (c Caveats) Expected(ceiling, usual float64) float64 {
	if usual == 0 && c.UnknownPCIe {
		return 0
	}
	return PathCeiling(PathCeiling(ceiling, usual), c.MemberRate)
}

// hiddenPCIeShare of a port's rate is what a PCIe link carries that is one generation too old for it.
const hiddenPCIeShare = 0.5

// Assured is what sound hardware should carry whatever the caveats hide, in bytes per second. It is a guess, so it
// blames no port. It shows that a path or a whole rail is slow where there is nothing to compare it with.
func (c Caveats) Assured(ceiling float64) float64 {
	if c.UnknownPCIe {
		ceiling *= hiddenPCIeShare
	}
	return PathCeiling(ceiling, c.MemberRate)
}
