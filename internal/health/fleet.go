package health

import "github.com/ib-exporter/ib_exporter/internal/host"

// Member is what one host of a fleet says of itself.
type Member struct {
	Node     string
	Level    Level
	Problems []Problem
	Paths    []Path
}

// FleetVerdict is the judgement of several hosts together.
type FleetVerdict struct {
	Level Level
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
	verdict, blamed, worst := FleetVerdict{Level: LevelOK}, map[end]bool{}, Level("")
	for m, member := range members {
		verdict.Level = verdict.Level.Worse(member.Level)
		for i, problem := range member.Problems {
			if level := Level(problem.Severity); verdict.Worst == nil || CompareUrgency(level, worst) < 0 {
				verdict.Worst, worst = &Mention{m, i}, level
			}
			if problem.Kind == ProbeSlow || problem.Kind == ProbeUnreachable {
				blamed[end{member.Node, problem.Port}] = true
			}
		}
	}
	for m, member := range members {
		for i := range member.Paths {
			if path := &member.Paths[i]; path.Bad && !blamed[end{member.Node, path.Port}] && !blamed[end{path.Peer, path.PeerPort}] {
				verdict.Unblamed = append(verdict.Unblamed, Mention{m, i})
			}
		}
	}
	return verdict
}
