package health

// Where no mate is known, a port is retested with its neighbors in the sorted
// peer list, which share its switch if the names follow the cabling.
const (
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

// neighborsInTrouble reports whether the list neighbors show trouble beyond the port.
func (c *Case) neighborsInTrouble() bool {
	before, after := &c.Sides[0], &c.Sides[1]
	return before.Shared() || after.Shared() || before.doubtful+after.doubtful >= sharedTrouble
}

// neighborsTestify reports whether the retest is bad on both sides. A node at
// the edge of its switch shares it with one side only, which is why both count.
func (c *Case) neighborsTestify() bool {
	before, after := &c.Sides[0], &c.Sides[1]
	switch {
	case before.Witness == nil && !before.Ended, after.Witness == nil && !after.Ended:
		return false
	case c.SwitchHosts == 0:
		return before.mayShareSwitch() || after.mayShareSwitch()
	default:
		return c.witnessSharesSwitch()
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
