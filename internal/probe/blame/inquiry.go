package blame

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// falseAlarms is how often a command may name a sound part. It makes far fewer tries than the mesh, so it needs less
// than a Proof.
const falseAlarms = 0.001

// Result is one test that a command has made between two ports, which it numbers from 0.
type Result struct {
	Ends [2]int
	// Grades are by each end's own limits. An unknown one says nothing of that end.
	Grades   [2]probe.Grade
	Relation link.Relation
	// Turn is the round or the period. The results of one turn count as simultaneous.
	Turn int
	// Shared is true if the command's other tests may have slowed it.
	Shared bool
}

func (r *Result) bad() bool { return r.Grades[0].Bad() || r.Grades[1].Bad() }

func (r *Result) other(port int) int { return r.Ends[0] + r.Ends[1] - port }

func (r *Result) gradeOf(port int) probe.Grade { return r.Grades[slices.Index(r.Ends[:], port)] }

func (r *Result) path() [2]int { return pathOf(r.Ends[0], r.Ends[1]) }

func pathOf(a, b int) [2]int { return [2]int{min(a, b), max(a, b)} }

// Case is what an inquiry holds against one port.
type Case struct {
	// Steady and Intermittent are nil unless such a fault was proved at some time.
	Steady, Intermittent *Fault
	// Open is true while more tests may prove an intermittent fault: its lapses amount to a hint, or it has lost a
	// test that good ones have not made up for.
	Open bool
}

// Fault is one that was proved.
type Fault struct {
	// Witnesses are the sound ports with which it showed. ByMate is true if one of them is on the same switch.
	Witnesses []int
	ByMate    bool
	// Turns are those of the bad results, and Count sums up all results from the first of them on.
	Turns []int
	Count probe.SlowCount
}

// Inquiry judges all of a command's results at once.
type Inquiry struct {
	// Cases has an element for each port.
	Cases []Case

	byPort [][]*Result
	// good has each port's good results.
	good  [][]*Result
	noise noises
	proof float64
}

// Inquire judges so many ports by results that are in the order of their turns.
func Inquire(ports int, results []Result) *Inquiry {
	q := &Inquiry{
		Cases:  make([]Case, ports),
		byPort: make([][]*Result, ports),
		good:   make([][]*Result, ports),
		proof:  min(Proof, math.Log(float64(len(results)+1)/falseAlarms)),
	}
	for i := range results {
		result := &results[i]
		for end, port := range result.Ends {
			if result.Grades[end] != probe.GradeUnknown {
				q.byPort[port] = append(q.byPort[port], result)
			}
			if result.Grades[end] == probe.GradeGood {
				q.good[port] = append(q.good[port], result)
			}
		}
	}
	q.noise = q.countNoise(results)
	// As in the mesh, a bad result with a port that is at fault says nothing of the other end.
	faulty := make([]bool, ports)
	for port := range ports {
		q.Cases[port] = q.hear(port, nil)
		faulty[port] = q.Cases[port].Intermittent != nil || len(q.good[port]) == 0
	}
	for port := range ports {
		if q.Cases[port].Open {
			q.Cases[port] = q.hear(port, faulty)
		}
	}
	return q
}

// Confirming is how many results like this bad one, in a row, prove that their path has a fault.
func (q *Inquiry) Confirming(result *Result) int {
	a, b := result.Ends[0], result.Ends[1]
	odds := Odds(true, Always, max(q.noise.of(a, b, classOf(result)), q.noise.of(b, a, classOf(result))))
	return int(min(math.Ceil(q.proof/odds), mostTrials))
}

// hear enters a port's results in a ledger, and judges it after each. excused may be nil.
func (q *Inquiry) hear(port int, excused []bool) (c Case) {
	var ledger Ledger
	lostAny := false
	for _, result := range q.byPort[port] {
		bad := result.gradeOf(port).Bad()
		if !bad && result.Shared { // Pairs may share an uplink for several turns, so there a fault must last.
			c.Steady = nil
		}
		if !bad && ledger.Empty() || bad && excused != nil && excused[result.other(port)] {
			continue
		}
		lostAny = lostAny || classOf(result) == lost
		trial := Trial{At: timeOf(result.Turn), Bad: bad, Telling: true, Steady: classOf(result) == slowIfShared}
		ledger.Add(trial, q.witness(port, result))
		if verdict, proved := ledger.judgeSteady(Gaps{}, q.proof); proved {
			c.Steady = faultOf(&verdict, ledger.currentRun())
		}
		if verdict, proved := ledger.judgeIntermittent(0, q.proof); proved {
			c.Intermittent = faultOf(&verdict, ledger.trials)
		}
	}
	odds, _ := ledger.weighIntermittent(0, q.proof)
	c.Open = c.Intermittent == nil && (odds.total() >= hint || lostAny && ledger.outweighsGoodResults())
	return c
}

// outweighsGoodResults reports whether the bad results do, if each row of them with one peer counts once.
func (l *Ledger) outweighsGoodResults() bool {
	odds := 0.0
	for _, t := range l.trials {
		if !t.Steady && (!t.Bad || t.previous.Equal(t.At)) {
			odds += Odds(t.Bad, Sometimes, t.noise)
		}
	}
	return odds > 0
}

// timeOf gives each turn a second of its own, since a ledger goes by the clock.
func timeOf(turn int) time.Time { return time.Unix(int64(turn), 0) }

// witness is the other end of a result, as the mesh would hear of it.
func (q *Inquiry) witness(port int, result *Result) Peer {
	other := result.other(port)
	peer := Peer{Name: strconv.Itoa(other), Relation: result.Relation, Noise: q.noise.of(other, port, classOf(result))}
	if q.didWellMeanwhile(other, port, result.Turn) {
		peer.LastGood = timeOf(result.Turn + 1)
	}
	return peer
}

// didWellMeanwhile reports whether a peer did well with another port, between the port's good results on either side of
// a turn. Unlike the mesh, a command may learn that later. If the port once did well, its fault has a beginning, which
// may have reached the peer a moment later. Then the peer's good result must be no older than the turn before.
func (q *Inquiry) didWellMeanwhile(peer, port, turn int) bool {
	after, before := math.MinInt, math.MaxInt
	for _, good := range q.good[port] {
		if good.Turn <= turn {
			after = max(good.Turn, turn-2)
		} else {
			before = min(before, good.Turn)
		}
	}
	return slices.ContainsFunc(q.good[peer], func(good *Result) bool {
		return good.other(peer) != port && after < good.Turn && good.Turn < before
	})
}

func faultOf(verdict *Verdict, trials []trial) *Fault {
	fault := &Fault{ByMate: verdict.Mates() != nil}
	for _, witness := range verdict.Witnesses {
		port, _ := strconv.Atoi(witness.Name) // The inquiry has named it.
		fault.Witnesses = append(fault.Witnesses, port)
	}
	for _, t := range trials {
		fault.Count.Add(t.Bad)
		if t.Bad && slices.Contains(verdict.Witnesses, t.peer) {
			fault.Turns = append(fault.Turns, int(t.At.Unix()))
		}
	}
	return fault
}
