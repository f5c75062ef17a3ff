package health

import "slices"

const (
	// splitStrangers is how many peers a sound port must have failed to reach
	// before that says that the list holds several networks. Fewer may be dead ports.
	splitStrangers = 3
	// With so many tries for each peer that it can expect to reach, a sound port
	// finds none once in 160,000 times.
	triesPerPeer = 12
)

// Reach counts the peers that a port has tried since its exporter started.
type Reach struct {
	// Reached have passed data at some time, and Strangers never have.
	Reached   int `json:"reached,omitempty"`
	Strangers int `json:"strangers,omitempty"`
}

// Search is how far a port has got in finding the peers on its network.
type Search struct {
	Reach
	// Exhausted is true once no peer is left to try.
	Exhausted bool
	// OtherSubnet is true if it has reached none, and OnAnotherSubnet says why.
	OtherSubnet bool
}

// OnAnotherSubnet reports whether the sound peers that a port cannot reach share one
// subnet, and it has another. Subnets that merely differ show nothing: on a
// routed fabric every port has its own.
func OnAnotherSubnet(own string, strangers []string) bool {
	known := slices.DeleteFunc(slices.Clone(strangers), func(subnet string) bool { return subnet == "" })
	return own != "" && len(known) >= witnessesNeeded && known[0] != own && len(slices.Compact(known)) == 1
}

// rulesOutAnotherNetwork reports whether a port that passes no data with these
// witnesses should. One that has reached peers must have lost one of those. One
// that never has must have looked for as long as its witnesses' luck suggests.
func (s Search) rulesOutAnotherNetwork(witnesses []*Trial, withMates bool) bool {
	if s.Reached > 0 {
		return slices.ContainsFunc(witnesses, func(t *Trial) bool { return t.Latest.Reached })
	}
	return withMates || s.Exhausted || !slices.ContainsFunc(witnesses, func(t *Trial) bool {
		theirs := t.Latest.PeerReach
		return theirs.Strangers >= splitStrangers && s.Strangers < triesPerPeer*(1+theirs.Strangers/max(theirs.Reached, 1))
	})
}
