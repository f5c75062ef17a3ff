package link

// Abilities are the widths and speeds of one end of a cable.
type Abilities struct {
	Supported Modes `json:"supported"`
	Enabled   Modes `json:"enabled"`
}

// Cable is what management datagrams say of a link and both of its ends.
type Cable struct {
	Neighbor Neighbor  `json:"neighbor"`
	Local    Abilities `json:"local,omitzero"`
	Remote   Abilities `json:"remote,omitzero"`
	// Active is the rate that the link had when it was asked.
	Active Rate `json:"rate,omitzero"`
	// Planar is true for a multi-plane cable, or one plane of it. The widths
	// that a plane's ends claim say nothing of either, so only speeds are judged.
	Planar bool `json:"planar,omitempty"`
}

// Enabled is the best rate that both ends have enabled. 8X and 12X count only
// on a link that is already wider than 4X.
func (c Cable) Enabled() Rate { return c.best(c.Local.Enabled.Shared(c.Remote.Enabled)) }

// Supported is the best rate that both ends support, 8X and 12X aside.
func (c Cable) Supported() Rate {
	return c.best(c.Local.Supported.Shared(c.Remote.Supported).UpTo4X())
}

// Capped reports whether a setting keeps the link below what both ends support.
func (c Cable) Capped() bool {
	enabled := c.Enabled()
	return enabled.Known() && Slower(enabled, c.Supported())
}

func (c Cable) best(modes Modes) Rate {
	if c.Planar {
		return modes.AtWidth(c.Active.Lanes).Best()
	}
	if c.Active.Lanes <= 4 {
		modes = modes.UpTo4X()
	}
	return modes.Best()
}

// Enables reports whether one end has enabled the best that both support.
func (c Cable) Enables(end Abilities) bool {
	return !Slower(c.best(end.Enabled.Shared(c.Local.Supported).Shared(c.Remote.Supported).UpTo4X()), c.Supported())
}
