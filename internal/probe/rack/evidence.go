package rack

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
	"github.com/ib-exporter/ib_exporter/internal/stats"
)

const (
	// A port is slow below similarShare of the median of similar ports. The share is
	// far lower over TCP, whose results depend on the hosts' CPUs.
	similarShare, tcpSimilarShare = 0.8, 0.25
	// fewestSimilar is the number of similar ports that it takes for their median to be used.
	fewestSimilar = 3
	// A partner can test a port's bandwidth only if its ceiling is at least partnerShare of the port's.
	partnerShare = 0.9
)

// Evidence is what a rack's tests say of each port so far.
type Evidence struct {
	*Rack
	// pairs holds each port's paths, in the order of their first tests. Both ends share one testedPair.
	pairs  [][]*testedPair
	proven []bool
	// usual is the median of the ports' best bandwidths.
	usual map[speedClass]float64
	// provable is the highest bandwidth that a test can show for each port, given the ceilings of the others on its
	// rail.
	provable []float64
	// inquiry says whose fault the bad results are.
	inquiry *blame.Inquiry
}

// speedClass is the same for ports, and paths, that should be equally fast.
type speedClass struct {
	rail    string
	ceiling float64
}

// testedPair is the history of one path.
type testedPair struct {
	// latest is the last test that gave a verdict or, while none has, the last one.
	latest *PairTest
	// tests counts all tests of the path, and badRunning counts the bad ones since the last good one.
	tests, badRunning int
	// recovered is true if it was bad and then good, and lost if any of its tests passed no data.
	recovered, lost bool
}

// Evidence grades the tests so far.
func (r *Rack) Evidence() *Evidence {
	e := &Evidence{Rack: r, pairs: make([][]*testedPair, len(r.Ports)), proven: make([]bool, len(r.Ports))}
	e.findProvable()
	e.findUsual()
	var results []blame.Result
	for i := range r.Tests {
		e.take(&r.Tests[i])
		if result := e.resultOf(&r.Tests[i]); result.Grades != [2]probe.Grade{probe.GradeUnknown, probe.GradeUnknown} {
			results = append(results, result)
		}
	}
	for port := range r.Ports {
		e.proven[port] = slices.ContainsFunc(e.pairs[port], func(p *testedPair) bool {
			return e.grade(p.latest, port) == probe.GradeGood
		})
	}
	e.inquiry = blame.Inquire(len(r.Ports), results)
	return e
}

func (e *Evidence) resultOf(test *PairTest) blame.Result {
	relation := e.relation(test.Ends[0], test.Ends[1])
	return blame.Result{
		Ends:     test.Ends,
		Grades:   [2]probe.Grade{e.grade(test, test.Ends[0]), e.grade(test, test.Ends[1])},
		Relation: relation,
		Turn:     test.Round,
		Shared:   !test.Alone && relation != link.SameSwitch,
	}
}

// unsteady returns the fault of a port whose tests are bad only at times, or nil. Where its switch is known, it takes
// a mate to rule out the uplinks.
func (e *Evidence) unsteady(port int) *blame.Fault {
	fault := e.inquiry.Cases[port].Intermittent
	if fault == nil || !fault.ByMate && e.Ports[port].Switch.ID() != "" {
		return nil
	}
	return fault
}

func (e *Evidence) findProvable() {
	// highest holds each rail's highest ceiling and its second highest.
	highest := map[string][2]float64{}
	for port, p := range e.Ports {
		if top := highest[p.Rail]; e.Available(port) {
			highest[p.Rail] = [2]float64{max(top[0], p.Ceiling), max(top[1], min(top[0], p.Ceiling))}
		}
	}
	e.provable = make([]float64, len(e.Ports))
	for port, p := range e.Ports {
		e.provable[port] = min(p.Ceiling, highest[p.Rail][1])
	}
}

func (e *Evidence) findUsual() {
	best := make([]float64, len(e.Ports))
	for i := range e.Tests {
		test := &e.Tests[i]
		for _, port := range test.Ends {
			if e.pathCeiling(test.Ends) == e.Ports[port].Ceiling {
				best[port] = max(best[port], min(test.Sent[0], test.Sent[1]))
			}
		}
	}
	similar := map[speedClass][]float64{}
	for port, bandwidth := range best {
		if key := (speedClass{e.Ports[port].Rail, e.Ports[port].Ceiling}); bandwidth > 0 {
			similar[key] = append(similar[key], bandwidth)
		}
	}
	e.usual = map[speedClass]float64{}
	for key, bandwidths := range similar {
		if len(bandwidths) >= fewestSimilar {
			e.usual[key] = stats.Median(bandwidths)
		}
	}
}

func (r *Rack) pathCeiling(ends [2]int) float64 {
	return probe.PathCeiling(r.Ports[ends[0]].Ceiling, r.Ports[ends[1]].Ceiling)
}

func (r *Rack) outlierShare() float64 {
	if r.Transport == probe.TCP {
		return tcpSimilarShare
	}
	return similarShare
}

func (e *Evidence) take(test *PairTest) {
	pair := e.pairOf(test.Ends[0], test.Ends[1])
	if pair == nil {
		pair = &testedPair{latest: test}
		for _, port := range test.Ends {
			e.pairs[port] = append(e.pairs[port], pair)
		}
	}
	pair.tests++
	pair.lost = pair.lost || test.Reason == probe.Unreachable
	bad := e.grade(test, test.Ends[0]).Bad() || e.grade(test, test.Ends[1]).Bad()
	switch {
	case bad:
		pair.latest = test
		pair.badRunning++
	case test.Reason == "":
		pair.latest = test
		pair.recovered = pair.recovered || pair.badRunning > 0
		pair.badRunning = 0
	case pair.latest.Reason != "" && pair.badRunning == 0:
		pair.latest = test
	}
}

func (e *Evidence) pairOf(a, b int) *testedPair {
	for _, pair := range e.pairs[a] {
		if pair.latest.other(a) == b {
			return pair
		}
	}
	return nil
}

// limits returns the limits of one end of a test. A declared bandwidth replaces the comparison with similar ports.
func (e *Evidence) limits(test *PairTest, port int) probe.Limits {
	p := &e.Ports[port]
	ceiling := e.pathCeiling(test.Ends)
	caveats := e.Ports[test.Ends[0]].Caveats.With(e.Ports[test.Ends[1]].Caveats)
	limits := p.Limits.OnPath(e.Transport, p.Layer, caveats.Assured(ceiling))
	usual := e.usual[speedClass{p.Rail, ceiling}]
	// The ceiling's limit is only for a rail that misses it as a whole. Otherwise the port's like set the limit.
	if p.Limits.MinBandwidth == 0 && usual > 0 && usual >= limits.MinBandwidth {
		limits.MinBandwidth = e.outlierShare() * caveats.Expected(ceiling, usual)
	}
	return limits
}

// grade judges a test by one port's limits. It is unknown if the partner is too slow to test that port.
func (e *Evidence) grade(test *PairTest, port int) probe.Grade {
	if test.Reason != probe.Unreachable && !e.Suits(port, test.other(port)) {
		return probe.GradeUnknown
	}
	return e.limits(test, port).Grade(test.figuresOf(port).result(), test.Reason, false)
}

// Suits reports whether a partner is fast enough to test a port.
func (e *Evidence) Suits(port, partner int) bool {
	p := &e.Ports[port]
	other := &e.Ports[partner]
	fastEnough := other.Ceiling == 0 || other.Ceiling >= partnerShare*e.provable[port]
	return p.LatencyOnly || !other.LatencyOnly && fastEnough
}

// Proven reports whether a port's latest test with some partner was good.
func (e *Evidence) Proven(port int) bool { return e.proven[port] }

// Tried reports whether two ports have been tested together.
func (e *Evidence) Tried(a, b int) bool { return e.pairOf(a, b) != nil }

// Partners counts the ports that a port has been tested with.
func (e *Evidence) Partners(port int) int { return len(e.pairs[port]) }

// badPairs are those whose latest test missed a port's limits.
func (e *Evidence) badPairs(port int) (pairs []*testedPair) {
	for _, pair := range e.pairs[port] {
		if e.grade(pair.latest, port).Bad() {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// badWithSoundPartner returns the port's bad pairs whose other end has done well with another port.
func (e *Evidence) badWithSoundPartner(port int) []*testedPair {
	return slices.DeleteFunc(e.badPairs(port), func(pair *testedPair) bool {
		return !e.proven[pair.latest.other(port)]
	})
}

// unexplained holds for a path that is bad although both of its ports do well with others.
func (e *Evidence) unexplained(pair *testedPair) bool {
	a := pair.latest.Ends[0]
	b := pair.latest.Ends[1]
	sound := e.proven[a] && e.proven[b] && e.unsteady(a) == nil && e.unsteady(b) == nil
	return sound && e.grade(pair.latest, a).Bad() && e.grade(pair.latest, b).Bad()
}

// confirmed reports whether a pair has been bad often enough to rule out noise, and interference from the command's
// other tests, or else as often as a path is ever tested.
func (e *Evidence) confirmed(pair *testedPair) bool {
	latest := e.resultOf(pair.latest)
	return pair.badRunning >= min(e.inquiry.Confirming(&latest), mostRepeats)
}

// LooksDead reports whether a test of two ports is unlikely to pass any data.
func (e *Evidence) LooksDead(a, b int) bool {
	if pair := e.pairOf(a, b); pair != nil {
		return pair.latest.Reason == probe.Unreachable
	}
	return e.silent(a) || e.silent(b)
}

// silent holds for a port that has been tested, and has passed no data with anyone.
func (e *Evidence) silent(port int) bool {
	mayHavePassedData := func(pair *testedPair) bool { return pair.latest.Reason != probe.Unreachable }
	return len(e.pairs[port]) > 0 && !slices.ContainsFunc(e.pairs[port], mayHavePassedData)
}
