package health

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

const (
	// witnessesNeeded is how many sound peers a port must do badly with.
	witnessesNeeded = 2
	// sharedTrouble is how many of a port's list neighbors must be in trouble
	// too before their switch is the likelier cause. With 5% of ports faulty,
	// two are so by chance for 1 port in 130, and three for 1 in 2,000.
	sharedTrouble = 3
	// closeRange is how far along the list hearsay of trouble counts. Further
	// out, a long run of busy nodes would hold three faulty ports by chance.
	closeRange = 4
	// largestSwitch is the most hosts that a leaf of 64 ports serves. A peer that
	// is further away in the list cannot be a retest on the same switch.
	largestSwitch = 32
)

// ProbeRole is the part that a port plays in a path.
type ProbeRole string

// The roles.
const (
	Started  ProbeRole = "started"
	Answered ProbeRole = "answered"
)

// Side is how the retest has gone on one side of a node in the sorted peer list.
type Side struct {
	// Witness is the nearest peer that could be probed and is not doubtful, if
	// it is a witness yet, and Distance is how many entries away it is.
	Witness  *Trial
	Distance int
	// Ended is true if the list, or the search, ended before any such peer, Distance
	// entries away.
	Ended bool

	doubtful, troubled int
}

// PassOver notes a nearer peer that cannot serve. trial is nil if it could not
// be probed, and troubled is what it says of itself.
func (s *Side) PassOver(distance int, trial *Trial, troubled bool) {
	if trial != nil && trial.Doubtful() {
		s.doubtful++
	}
	if troubled && distance <= closeRange {
		s.troubled++
	}
}

// Shared reports whether this side alone shows trouble beyond the port.
func (s *Side) Shared() bool { return max(s.doubtful, s.troubled) >= sharedTrouble }

func (s *Side) mayShareSwitch() bool { return s.Witness != nil && s.Distance < largestSwitch }

// Case is the evidence against one port in one role and one kind of probe. It
// holds only what has happened since the port's last good result of that sort.
type Case struct {
	Port   host.PortID
	Role   ProbeRole
	Probes measure.Kind
	TCP    bool
	// Trials has one entry per peer, list neighbors included.
	Trials []*Trial
	// Awaited is how many of the port's regular paths in this role could be
	// probed and are not yet bad twice running.
	Awaited int
	// Sides are the retest, before and after the node in the sorted list.
	Sides [2]Side
	// SwitchHosts, unless 0, is how many consecutive entries share a switch.
	SwitchHosts int
}

// Ruling is what a Case shows.
type Ruling int

// The rulings.
const (
	// Unproven is too little evidence.
	Unproven Ruling = iota
	// SharedFault is trouble that the port's list neighbors have too.
	SharedFault
	// PortAtFault is a fault of the port, its cable or its host.
	PortAtFault
)

// WorthRetest reports whether every path is bad twice running and one is with a
// sound peer. The retest itself may bring the second witness.
func (c *Case) WorthRetest() bool { return c.Awaited == 0 && len(c.witnesses()) > 0 }

// Rule blames the port only if all three hold: every path is bad twice running,
// two of those peers have done well with someone else meanwhile, and the retest
// is bad on both sides. A node at the edge of its switch shares it with one side
// only, which is why both count.
func (c *Case) Rule() Ruling {
	before, after := &c.Sides[0], &c.Sides[1]
	switch {
	case before.Shared() || after.Shared() || before.doubtful+after.doubtful >= sharedTrouble:
		return SharedFault
	case c.Awaited > 0 || len(c.witnesses()) < witnessesNeeded:
		return Unproven
	case before.Witness == nil && !before.Ended, after.Witness == nil && !after.Ended:
		return Unproven
	case c.SwitchHosts == 0 && !before.mayShareSwitch() && !after.mayShareSwitch():
		return Unproven
	case c.SwitchHosts > 0 && !c.witnessSharesSwitch():
		return Unproven
	default:
		return PortAtFault
	}
}

// witnessSharesSwitch reports whether the retest's witnesses are so close that
// a whole switch cannot fit between them. The switches at the ends of the list
// may be part full, so there only the next entry will do.
func (c *Case) witnessSharesSwitch() bool {
	before, after := c.Sides[0], c.Sides[1]
	if before.Ended || after.Ended {
		return before.Distance == 1 && after.Distance == 1
	}
	return before.Distance+after.Distance <= c.SwitchHosts
}

func (c *Case) witnesses() []*Trial {
	var witnesses []*Trial
	for _, trial := range c.Trials {
		if trial.Witness() {
			witnesses = append(witnesses, trial)
		}
	}
	return witnesses
}
