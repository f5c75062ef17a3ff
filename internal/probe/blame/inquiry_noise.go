package blame

import (
	"iter"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// class is a way in which a command's results are bad by chance. Each has a noise of its own.
type class int

const (
	lost class = iota
	slow
	slowIfShared
	classes
)

func classOf(result *Result) class {
	if slices.Contains(result.Grades[:], probe.GradeUnreachable) {
		return lost
	}
	return slowClassOf(result)
}

func slowClassOf(result *Result) class {
	if result.Shared {
		return slowIfShared
	}
	return slow
}

// counts say how often results are bad by chance, in each class.
type counts [classes]probe.SlowCount

func (n *counts) add(result *Result, byChance bool) {
	for _, c := range [...]class{lost, slowClassOf(result)} {
		n[c].Add(byChance && c == classOf(result))
	}
}

// suspect holds for the counts of a port that may have a fault which comes and goes.
func (n *counts) suspect() bool {
	own := probe.SlowCount{Results: n[lost].Results, Slow: n[lost].Slow + n[slow].Slow}
	return own.Slow >= probe.BadRunning && own.Share() >= Sometimes
}

// noises count the results between ports that have both done well.
type noises struct {
	// usual leaves out the suspects. They are tested most, and would pass for the noise that hides each other.
	usual  counts
	byPort []counts
	byPath map[[2]int]counts
}

// of is a peer's chance of a bad result with any port but the one that is being judged.
func (n *noises) of(peer, judged int, c class) float64 {
	between := n.byPath[pathOf(peer, judged)][c]
	return Noise(n.byPort[peer][c].Minus(between), n.usual[c])
}

func (q *Inquiry) countNoise(results []Result) noises {
	n := noises{byPort: make([]counts, len(q.good)), byPath: map[[2]int]counts{}}
	for result, byChance := range q.betweenSoundPorts(results) {
		path := n.byPath[result.path()]
		path.add(result, byChance)
		n.byPath[result.path()] = path
		n.byPort[result.Ends[0]].add(result, byChance)
		n.byPort[result.Ends[1]].add(result, byChance)
	}
	for result, byChance := range q.betweenSoundPorts(results) {
		if !n.byPort[result.Ends[0]].suspect() && !n.byPort[result.Ends[1]].suspect() {
			n.usual.add(result, byChance)
		}
	}
	return n
}

// betweenSoundPorts yields each result whose ends have both done well, and whether it was bad by chance. That is so if
// another test may have slowed it, or if both ends have done well since and their path has not stayed bad.
func (q *Inquiry) betweenSoundPorts(results []Result) iter.Seq2[*Result, bool] {
	// stayedBad has the turns of each path's bad results since its last good one.
	stayedBad := map[[2]int][]int{}
	for i := range results {
		if result := &results[i]; result.bad() {
			stayedBad[result.path()] = append(stayedBad[result.path()], result.Turn)
		} else {
			delete(stayedBad, result.path())
		}
	}
	return func(yield func(*Result, bool) bool) {
		for i := range results {
			result := &results[i]
			goodA, goodB := q.good[result.Ends[0]], q.good[result.Ends[1]]
			if len(goodA) == 0 || len(goodB) == 0 {
				continue
			}
			run := stayedBad[result.path()]
			lasting := len(run) >= probe.BadRunning && result.Turn >= run[0]
			recovered := min(goodA[len(goodA)-1].Turn, goodB[len(goodB)-1].Turn) > result.Turn
			if !yield(result, result.bad() && (classOf(result) == slowIfShared || recovered && !lasting)) {
				return
			}
		}
	}
}
