package node

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Member is what one host of a fleet says of itself.
type Member struct {
	Node     string
	Level    problem.Level
	Problems []problem.Problem
	Paths    []probe.Path
}

// FleetVerdict is the judgement of several hosts together.
type FleetVerdict struct {
	Level problem.Level
	// Worst is the first of the most severe problems, if there is any.
	Worst *Mention
	// Unblamed are the bad paths for which neither end is blamed.
	Unblamed []Mention
}

// Mention is a problem or a path of a member, by their indexes.
type Mention struct{ Member, Index int }

// JudgeFleet takes the worst of the members' levels. It changes none of them,
// so a host reads the same alone and in a fleet.
func JudgeFleet(members []Member) FleetVerdict {
	type end struct {
		node string
		port host.PortID
	}
	verdict := FleetVerdict{Level: problem.LevelOK}
	blamed := map[end]bool{}
	worst := problem.Level("")
	for m, member := range members {
		verdict.Level = verdict.Level.Worse(member.Level)
		for i, raised := range member.Problems {
			level := problem.Level(raised.Severity)
			if verdict.Worst == nil || problem.CompareUrgency(level, worst) < 0 {
				verdict.Worst = &Mention{m, i}
				worst = level
			}
			if raised.Kind == problem.ProbeSlow || raised.Kind == problem.ProbeUnreachable {
				blamed[end{member.Node, raised.Port}] = true
			}
		}
	}
	for m, member := range members {
		for i := range member.Paths {
			path := &member.Paths[i]
			explained := blamed[end{member.Node, path.Port}] || blamed[end{path.Peer, path.PeerPort}]
			if path.Bad && !explained {
				verdict.Unblamed = append(verdict.Unblamed, Mention{m, i})
			}
		}
	}
	return verdict
}
