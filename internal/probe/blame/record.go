package blame

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// recordLength is how many results a port's noise is estimated from. That tells 2% from 10%, and follows a change
// within minutes for latency probes.
const recordLength = 64

// Record is how a port has lately done as to one symptom. Its peers weigh their results with it by that.
type Record struct {
	results int
	// bad are those among the last recordLength.
	bad []badResult
	// good are the latest good results with two different peers, newest first. Whichever peer asks, one of them is
	// then with another node.
	good [2]GoodResult
}

type badResult struct {
	number int
	peer   string
}

// GoodResult is when a port did well with a peer, which has this node name and this entry in the peer list.
type GoodResult struct {
	Peer, Address string
	At            time.Time
}

// NoteGood keeps a good result as the latest.
func (r *Record) NoteGood(result GoodResult) {
	if r.good[0].Peer != result.Peer {
		r.good[1] = r.good[0]
	}
	r.good[0] = result
}

// LastGood is the latest good result with any peer but the named one. It is zero if there is none.
func (r *Record) LastGood(but string) GoodResult {
	if r.good[0].Peer != but {
		return r.good[0]
	}
	return r.good[1]
}

// Count adds a result to the estimate of the noise.
func (r *Record) Count(peer string, bad bool) {
	r.results++
	if len(r.bad) > 0 && r.bad[0].number <= r.results-recordLength {
		r.bad = r.bad[1:]
	}
	if bad {
		r.bad = append(r.bad, badResult{r.results, peer})
	}
}

// Excuse drops the bad results with a peer that has turned out to be at fault.
func (r *Record) Excuse(peer string) {
	r.bad = slices.DeleteFunc(r.bad, func(result badResult) bool { return result.peer == peer })
}

// Without counts the latest results, leaving out the bad ones with the named peer.
func (r *Record) Without(peer string) probe.SlowCount {
	count := probe.SlowCount{Results: min(r.results, recordLength)}
	for _, result := range r.bad {
		if result.peer == peer {
			count.Results--
		} else {
			count.Slow++
		}
	}
	return count
}

// Believable returns a count that a peer has reported, or an empty one if no Record could have given it. An empty
// count is taken for much noise, so such a peer's results weigh little.
func Believable(count probe.SlowCount) probe.SlowCount {
	if count.Slow < 0 || count.Slow > count.Results || count.Results > recordLength {
		return probe.SlowCount{}
	}
	return count
}
