package health

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// NeighborSilent is a problem that only a sweep finds: a link is up, and
// nothing answers across it.
const NeighborSilent Kind = "neighbor_silent"

// FabricEvidence is what is known of the fabric at one moment, memory aside.
type FabricEvidence struct {
	Now     time.Time
	Subnets []*Subnet
	// Declared are rates that the operator gives cables, by either end.
	Declared map[EndID]link.Rate
}

// FabricVerdict is the judgement of one sweep.
type FabricVerdict struct {
	Level   Level
	Subnets []SubnetVerdict
	// Links are sorted by cable.
	Links []FabricLink
	// Doubts say, a sentence each, what could not be told.
	Doubts []string
}

// SubnetVerdict is a subnet with the problems that are no single cable's.
type SubnetVerdict struct {
	*Subnet
	Problems []Problem
}

// JudgeFabric gives each link its expected rate and its problems, by the rules
// for a host's links. It does not change the memory.
func JudgeFabric(e *FabricEvidence, memory *FabricMemory) FabricVerdict {
	v := FabricVerdict{Level: LevelOK}
	managed := map[*FabricNode]bool{}
	for _, subnet := range e.Subnets {
		masters := subnet.Masters()
		for _, node := range subnet.Nodes {
			managed[node] = masters.Value > 0
		}
		verdict := SubnetVerdict{Subnet: subnet}
		if masters.OK && masters.Value == 0 {
			v.raise(&verdict.Problems, NoSubnetManager, noMaster(subnet))
		}
		if !subnet.Complete {
			v.Doubt(fmt.Sprintf("The sweep from %s is partial: some queries had no answer.", subnet.From))
		}
		v.Subnets = append(v.Subnets, verdict)
	}
	v.Links, _ = memory.match(e.Subnets)
	for i := range v.Links {
		c := newCableCase(&v.Links[i], e.Declared)
		c.Expected = c.link.Expected()
		v.raise(&c.Problems, LinkDown, c.down())
		v.raise(&c.Problems, LinkDegraded, c.degraded())
		v.raise(&c.Problems, LinkFlapping, c.flapping(e.Now))
		// With no master, every link may wait for one. That is one problem, the subnet's.
		if port := cmp.Or(c.Ports[0], c.Ports[1]); port != nil && managed[port.Node] {
			v.raise(&c.Problems, NoSubnetManager, c.unconfigured())
		}
		v.raise(&c.Problems, LinkCapped, c.capped())
		v.raise(&c.Problems, NeighborSilent, c.silent())
	}
	return v
}

// Doubt records something that could not be told.
func (v *FabricVerdict) Doubt(sentence string) {
	v.Doubts, v.Level = append(v.Doubts, sentence), v.Level.Worse(LevelUnknown)
}

func (v *FabricVerdict) raise(problems *[]Problem, kind Kind, found finding) {
	if found.message == "" {
		return
	}
	severity := cmp.Or(found.severity, kind.Severity())
	*problems = append(*problems, Problem{Kind: kind, Severity: severity, Message: found.message, Advice: found.advice})
	v.Level = v.Level.Worse(Level(severity))
}

func noMaster(subnet *Subnet) finding {
	var managers []string
	for _, manager := range subnet.Managers {
		managers = append(managers, fmt.Sprintf("%s is %s", manager.Port.End(), manager.State))
	}
	return finding{
		message: fmt.Sprintf("subnet %s has no master subnet manager (%s)", subnet.ID(), cmp.Or(strings.Join(managers, ", "), "none is running")),
		advice: "Start or restart the subnet manager, and read its log. Active links go on working, " +
			"but none can come up and no route is repaired until there is a master.",
	}
}
