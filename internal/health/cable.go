package health

import (
	"cmp"
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Neighbor is the port at the far end of a cable.
type Neighbor struct {
	// Name is the node description: text chosen by the other end.
	Name string    `json:"name"`
	GUID link.GUID `json:"guid"`
	Port int       `json:"port"`
	// Chassis and PortName take the places of GUID and Port where LLDP is the source.
	Chassis  string `json:"chassis,omitempty"`
	PortName string `json:"port_name,omitempty"`
}

// ID tells the neighbor from others, as its name may not.
func (n Neighbor) ID() string { return cmp.Or(n.Chassis, n.GUID.String()) }

// PortLabel is its port's name or number.
func (n Neighbor) PortLabel() string { return cmp.Or(n.PortName, strconv.Itoa(n.Port)) }

// String reads like "leaf-03 port 17".
func (n Neighbor) String() string { return cmp.Or(n.Name, n.ID()) + " port " + n.PortLabel() }

// Abilities are the widths and speeds of one end of a cable.
type Abilities struct {
	Supported link.Modes `json:"supported"`
	Enabled   link.Modes `json:"enabled"`
}

// Cable is what management datagrams say of a link and both of its ends.
type Cable struct {
	Neighbor Neighbor  `json:"neighbor"`
	Local    Abilities `json:"local,omitzero"`
	Remote   Abilities `json:"remote,omitzero"`
	// Active is the rate that the link had when it was asked.
	Active link.Rate `json:"rate,omitzero"`
	// Planar is true for a multi-plane cable, or one plane of it. The widths
	// that a plane's ends claim say nothing of either, so only speeds are judged.
	Planar bool `json:"planar,omitempty"`
}

// Enabled is the best rate that both ends have enabled. 8X and 12X count only
// on a link that is already wider than 4X.
func (c Cable) Enabled() link.Rate { return c.best(c.Local.Enabled.Shared(c.Remote.Enabled)) }

// Supported is the best rate that both ends support, 8X and 12X aside.
func (c Cable) Supported() link.Rate {
	return c.best(c.Local.Supported.Shared(c.Remote.Supported).UpTo4X())
}

// Capped reports whether a setting keeps the link below what both ends support.
func (c Cable) Capped() bool {
	enabled := c.Enabled()
	return enabled.Known() && Slower(enabled, c.Supported())
}

func (c Cable) best(modes link.Modes) link.Rate {
	if c.Planar {
		return modes.AtWidth(c.Active.Lanes).Best()
	}
	if c.Active.Lanes <= 4 {
		modes = modes.UpTo4X()
	}
	return modes.Best()
}

// Slower reports whether rate is below other. QDR and FDR10 share a nominal
// rate, so neither is slower.
func Slower(rate, other link.Rate) bool { return rate.Gbps < other.Gbps }

// enables reports whether one end has enabled the best that both support.
func (c Cable) enables(end Abilities) bool {
	return !Slower(c.best(end.Enabled.Shared(c.Local.Supported).Shared(c.Remote.Supported).UpTo4X()), c.Supported())
}
