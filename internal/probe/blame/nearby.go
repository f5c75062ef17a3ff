package blame

// Where no mate is known, a port is retested with its nearby peers: the entries
// beside it in the sorted peer list. They share its switch if the names follow the cabling.
const (
	// sharedTrouble is how many nearby peers must be in trouble too before their switch is the likelier
	// cause. With 5% of ports faulty, two are in trouble by chance for 1 port in 130, and three for 1 in
	// 2,000.
	sharedTrouble = 3
	// closeRange is up to how many entries away a peer's own report of trouble counts. Further out, a long
	// run of busy nodes would hold three faulty ports by chance.
	closeRange = 4
	// largestSwitch is the most hosts that a leaf of 64 ports serves. A peer that is further away in the
	// list is taken to be on another switch.
	largestSwitch = 32
)

// ListSide is the outcome of the retests on one side of a node in the sorted peer list.
type ListSide struct {
	// Witness is the nearest peer that could be probed and does not seem faulty itself. It is nil until that
	// peer has become a witness. Distance is how many entries away the peer is.
	Witness  *PeerHistory
	Distance int
	// Ended is true if the list, or the search, ended after Distance entries without such a peer.
	Ended bool

	// faulty counts the peers passed over whose probes suggest a fault of their own, and troubled the close
	// ones that report bad results with several peers.
	faulty, troubled int
}

// PassOver notes a peer that cannot be the witness. history is nil if the peer could not be probed.
// troubled is true if the peer reports bad results with several peers.
func (s *ListSide) PassOver(distance int, history *PeerHistory, troubled bool) {
	if history != nil && history.PeerSeemsFaulty() {
		s.faulty++
	}
	if troubled && distance <= closeRange {
		s.troubled++
	}
}

// Shared reports whether this side alone has enough peers in trouble to point to the switch.
func (s *ListSide) Shared() bool { return max(s.faulty, s.troubled) >= sharedTrouble }

func (s *ListSide) mayShareSwitch() bool { return s.Witness != nil && s.Distance < largestSwitch }

// nearbyPeersInTrouble reports whether so many nearby peers are in trouble too that the switch is the likelier cause.
func (e *Evidence) nearbyPeersInTrouble() bool {
	before := &e.Sides[0]
	after := &e.Sides[1]
	return before.Shared() || after.Shared() || before.faulty+after.faulty >= sharedTrouble
}

// badWithNearbyPeers reports whether the retests were bad on both sides of the node in the sorted list.
// Both sides are needed because the first or last node of a switch shares it with one side only.
func (e *Evidence) badWithNearbyPeers() bool {
	before := &e.Sides[0]
	after := &e.Sides[1]
	switch {
	case before.Witness == nil && !before.Ended, after.Witness == nil && !after.Ended:
		return false
	case e.SwitchHosts == 0:
		return before.mayShareSwitch() || after.mayShareSwitch()
	default:
		return e.witnessSharesSwitch()
	}
}

// witnessSharesSwitch reports whether the witnesses on the two sides are so close that a whole switch
// cannot fit between them. The switches at the ends of the list may be partly filled, so there a witness
// must be the very next entry.
func (e *Evidence) witnessSharesSwitch() bool {
	before := e.Sides[0]
	after := e.Sides[1]
	if before.Ended || after.Ended {
		return before.Distance == 1 && after.Distance == 1
	}
	return before.Distance+after.Distance <= e.SwitchHosts
}
