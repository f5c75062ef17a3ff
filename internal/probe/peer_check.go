package probe

import (
	"cmp"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// PeerCheck is what the probe command measured to one peer.
type PeerCheck struct {
	Node, Peer, Address string
	Transport           Transport
	Paths               []PathCheck
}

// PathCheck is a latency probe of one path, then a bandwidth probe.
type PathCheck struct {
	Port, PeerPort host.PortID
	// Ceiling is in bytes per second; 0 when unknown.
	Ceiling float64
	Limits  Limits
	// Side is true if Port is a side port.
	Side bool
	// Result holds the figures of both probes.
	Result Result
	// Reason and Error say why one of the probes gave no result.
	Reason Reason
	Error  string
}

// Level is critical for a path that passes no data, unless it is a side port's, and a warning for a slow one.
func (p *PathCheck) Level() problem.Level {
	switch {
	case p.Reason == Unreachable && !p.Side:
		return problem.LevelCritical
	case p.Reason == Unreachable, p.Limits.Slow(p.Result):
		return problem.LevelWarning
	case p.Reason == "" || p.Reason == Disabled && p.Result.Write.Median > 0:
		return problem.LevelOK
	default:
		return problem.LevelUnknown
	}
}

// Level is the worst level of the paths. It ignores paths that cannot exist, as on a rail that only this
// host has, and is unknown if no other path is left.
func (c *PeerCheck) Level() (level problem.Level) {
	for i := range c.Paths {
		path := &c.Paths[i]
		if path.Level() != problem.LevelUnknown || path.Reason != NoRail && path.Reason != Unsupported {
			level = level.Worse(path.Level())
		}
	}
	return cmp.Or(level, problem.LevelUnknown)
}
