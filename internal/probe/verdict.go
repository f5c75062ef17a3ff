package probe

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Level is what the probes add to a host's level, apart from blames. A bad path is a warning whoever is
// at fault. So is a peer that refuses the credentials, since that never fixes itself. A peer that is
// down is routine. p may be nil.
func (p *Evidence) Level() problem.Level {
	if p != nil &&
		(p.Unreached.Refusing > 0 || slices.ContainsFunc(p.Paths, func(path Path) bool { return path.Bad })) {
		return problem.LevelWarning
	}
	return problem.LevelOK
}

// Working reports whether the probes measure what they should. A slow or dead path counts as measured. A
// peer that is down is a failure only if it leaves a port without any partner.
func (p *Evidence) Working() bool {
	sourceFails := slices.ContainsFunc(p.PeerSources, func(source PeerSource) bool { return source.Failing })
	portFails := slices.ContainsFunc(p.Ports, func(port Port) bool {
		if port.Unusable != "" {
			return port.Unusable != Unsupported
		}
		return port.Partners == 0 && p.Unreached.Down > 0
	})
	pathFails := slices.ContainsFunc(p.Paths, func(path Path) bool {
		return brokeDown(path.Bandwidth.Reason) || brokeDown(path.Latency.Reason)
	})
	return p.Unreached.Refusing == 0 && !sourceFails && !portFails && !pathFails
}

func brokeDown(reason Reason) bool {
	return reason != "" && reason.Class() == Exporter && !reason.ExporterDown()
}

// PathStatus sums a path up.
type PathStatus string

// The statuses of a path.
const (
	// PathPending has no result that could be judged.
	PathPending PathStatus = "pending"
	PathOK      PathStatus = "ok"
	// PathSuspect was slow or failing the last time.
	PathSuspect PathStatus = "suspect"
	// PathBad was slow or failing twice in a row.
	PathBad PathStatus = "bad"
)

// Status sums the path up.
func (p *Path) Status() PathStatus {
	switch {
	case p.Bad:
		return PathBad
	case p.Bandwidth.Level() != "" || p.Latency.Level() != "":
		return PathSuspect
	case p.Bandwidth.Grade == GradeGood || p.Latency.Grade == GradeGood:
		return PathOK
	default:
		return PathPending
	}
}

// Dead reports whether the path has passed no data twice running, in either kind of probe, or keeps losing
// some. A dead path can page, so one lost probe must not turn a slow path into one.
func (p *Path) Dead() bool { return p.Lossy || p.Latency.failedTwice() || p.Bandwidth.failedTwice() }

func (r PathResult) failedTwice() bool {
	return r.Grade == GradeUnreachable && r.FailingSince.Before(r.LastRun)
}

// Level is empty unless the last probe stands out.
func (r PathResult) Level() problem.Level { return LevelOf(r.Grade, r.Reason) }

// LevelOf is a warning for a bad result, unknown for an exporter's failure, and else empty.
func LevelOf(grade Grade, reason Reason) problem.Level {
	switch {
	case grade.Bad():
		return problem.LevelWarning
	case reason != "" && !reason.Skip():
		return problem.LevelUnknown
	default:
		return ""
	}
}

// OutdatedBy reports whether the other kind of probe has failed on the path since this result was measured.
func (r PathResult) OutdatedBy(other PathResult) bool {
	return r.Result != (Result{}) && !other.FailingSince.IsZero() && other.LastRun.After(r.LastSuccess)
}

// Level is a warning for a peer that refuses the credentials.
func (u UnreachedPeer) Level() problem.Level {
	if u.Reason == Unauthorized {
		return problem.LevelWarning
	}
	return problem.LevelUnknown
}

// listedUnreached bounds the peers that are named: a wrong token on one node of
// 10,000 is refused by all.
const listedUnreached = 32

// Unreached counts peers, and keeps the first few. It sorts them in place.
func Unreached(peers []UnreachedPeer) (unreached UnreachedPeers) {
	slices.SortFunc(peers, func(a, b UnreachedPeer) int {
		return cmp.Or(problem.CompareUrgency(a.Level(), b.Level()), text.Compare(a.Address, b.Address))
	})
	for _, peer := range peers {
		if peer.Reason == Unauthorized {
			unreached.Refusing++
		} else {
			unreached.Down++
		}
	}
	unreached.Listed = peers[:min(len(peers), listedUnreached)]
	return unreached
}

// PortAt returns nil for a port that takes no part in probes.
func (p *Evidence) PortAt(id host.PortID) *Port {
	if i := slices.IndexFunc(p.Ports, func(port Port) bool { return port.ID == id }); i >= 0 {
		return &p.Ports[i]
	}
	return nil
}

// Recalling returns the probes with the saved blames added, if the node has only just started. The mesh
// then reads those blames from the verdict, and keeps them until new probes clear them.
func (p *Evidence) Recalling(saved *Evidence) *Evidence {
	if p == nil || saved == nil || !p.Starting {
		return p
	}
	lent := *p
	lent.Blames = saved.Blames
	return &lent
}

// Trouble is the excerpt that explains Level and holds the blames, or nil if all is well.
func (p *Evidence) Trouble() *Evidence {
	if p == nil || p.Level() == problem.LevelOK && len(p.Blames) == 0 {
		return nil
	}
	excerpt := *p
	excerpt.Excerpt = true
	excerpt.Ports = nil
	excerpt.Counts = nil
	excerpt.Recent = nil
	excerpt.Paths = slices.DeleteFunc(slices.Clone(p.Paths), func(path Path) bool { return !path.Bad })
	return &excerpt
}

// SameTrouble reports whether two results of Trouble are so alike that the newer need not be stored.
func SameTrouble(a, b *Evidence) bool {
	if a == nil || b == nil {
		return a == b
	}
	return (a.Unreached.Refusing > 0) == (b.Unreached.Refusing > 0) && len(a.Blames) == len(b.Blames) &&
		slices.EqualFunc(a.Paths, b.Paths, func(x, y Path) bool { return x.Port == y.Port && x.Address == y.Address })
}
