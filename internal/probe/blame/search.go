package blame

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

const (
	// WitnessesNeeded is the fewest peers that can supply a Proof.
	WitnessesNeeded = 2
	// splitStrangers is how many peers a sound port must have failed to reach to show that the peer list
	// spans several networks. Fewer may just be dead ports.
	splitStrangers = 3
	// triesPerPeer is how many times longer than its witnesses a port must search before it is blamed for
	// reaching nobody. A sound port finds nobody in such a search once in 160,000 times.
	triesPerPeer = 12
)

// Reach counts the peers that a port has tried since its exporter started.
type Reach struct {
	// Reached counts the peers with which it has passed data, and Strangers those with which it never has.
	Reached   int `json:"reached,omitempty"`
	Strangers int `json:"strangers,omitempty"`
}

// Search is how far a port has got in finding the peers on its network.
type Search struct {
	Reach
	// Exhausted is true once no peer is left to try.
	Exhausted bool
	// OtherSubnet is true if the port has reached no peer, and OnAnotherSubnet explains that.
	OtherSubnet bool
	// UsualMisses is how many peers the port's strangers have tried in vain, on average, if they have reached any.
	// It is kept up to date only until the port reaches a peer.
	UsualMisses int
}

// UsualMisses is the mean number of strangers of the peers that have reached anyone. It is 0 if none has.
// How many each has reached says nothing about its search, since a port also reaches those that call it.
func UsualMisses(peers []Reach) int {
	misses, searches := 0, 0
	for _, peer := range peers {
		if peer.Reached > 0 {
			misses += peer.Strangers
			searches++
		}
	}
	return misses / max(searches, 1)
}

// MayBeUnlucky reports whether chance explains the port's strangers, because the peer list holds so many
// networks that the other ports had to search for long too.
func (s Search) MayBeUnlucky() bool {
	return !s.Exhausted && s.Strangers < triesPerPeer*s.UsualMisses
}

// OnAnotherSubnet reports whether the sound peers that a port cannot reach share one
// subnet, and it has another. Subnets that merely differ show nothing: on a
// routed fabric every port has its own.
func OnAnotherSubnet(own string, strangers []string) bool {
	known := slices.DeleteFunc(slices.Clone(strangers), func(subnet string) bool { return subnet == "" })
	return own != "" && len(known) >= WitnessesNeeded && known[0] != own && len(slices.Compact(known)) == 1
}

// RulesOutAnotherNetwork reports whether the port ought to be able to reach a verdict's witnesses. If the port
// has ever reached a peer, one of the witnesses must be such a peer, and a second must be one too or show
// no sign of several networks. If it never has, a witness must be a mate, or the port must have tried
// enough peers, given both its strangers' UsualMisses and the share of their peers that the witnesses reach.
func (s Search) RulesOutAnotherNetwork(verdict *Verdict) bool {
	reached, credible := 0, 0
	searchedEnough := !s.MayBeUnlucky()
	for _, witness := range verdict.Witnesses {
		theirs := witness.Reach
		split := theirs.Strangers >= splitStrangers
		if witness.Reached {
			reached++
		}
		if witness.Reached || witness.Relation == link.SameSwitch || !split {
			credible++
		}
		if split && s.Strangers < triesPerPeer*(1+theirs.Strangers/max(theirs.Reached, 1)) {
			searchedEnough = false
		}
	}
	if s.Reached > 0 {
		return reached > 0 && credible >= WitnessesNeeded
	}
	return !s.OtherSubnet && (verdict.Mates() != nil || s.Exhausted || searchedEnough)
}
