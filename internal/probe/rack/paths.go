package rack

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

const uplinkAdvice = "Run `ib_exporter fabric` to see whether a link between switches is down or slow. " +
	"Other jobs' traffic has the same effect, so measure again when the spines are quiet."

// nameBadPaths explains the paths that stay bad between sound ports.
func (j *judge) nameBadPaths() {
	for _, onRail := range groupBy(j.portsWhere(j.Proven), j.railOf) {
		var all, bad []*testedPair
		for _, port := range onRail {
			for _, pair := range j.pairs[port] {
				ends := pair.latest.Ends
				inconclusive := pair.latest.Reason != "" && pair.badRunning == 0
				if ends[0] != port || !j.proven[ends[1]] || inconclusive {
					continue
				}
				all = append(all, pair)
				if j.unexplained(pair) && j.confirmed(pair) {
					bad = append(bad, pair)
				}
			}
		}
		bad = j.nameUplinks(all, bad)
		if len(bad) >= fewestForCommonCause {
			j.namePaths(bad, CulpritRail, "paths on rail "+j.railOf(onRail[0]),
				fmt.Sprintf("%d of the %d paths that were measured on this rail stayed bad, "+
					"although their ports did well with others.", len(bad), len(all)))
			continue
		}
		for _, pair := range bad {
			j.namePaths([]*testedPair{pair}, CulpritPath,
				j.listHosts(pair.latest.Ends[:])+" on rail "+j.railOf(onRail[0]),
				"The path stayed bad, although both ports did well with others.")
		}
	}
}

// crossing counts the tested paths that leave one switch. port is any port on that switch.
type crossing struct {
	port int
	all  int
	bad  []*testedPair
}

func (c *crossing) share() float64 { return float64(len(c.bad)) / float64(c.all) }

// nameUplinks names each switch that most bad paths leave, and returns the paths that remain.
func (j *judge) nameUplinks(all, bad []*testedPair) []*testedPair {
	for {
		crossings := j.crossings(all, bad)
		suspects := slices.DeleteFunc(slices.Clone(crossings), func(c *crossing) bool {
			return len(c.bad) < probe.BadRunning || c.share() <= 0.5
		})
		if len(suspects) == 0 {
			return bad
		}
		worst := slices.MaxFunc(suspects, func(a, b *crossing) int { return len(a.bad)*b.all - len(b.bad)*a.all })
		subject := "the uplinks of " + j.SwitchName(worst.port)
		rail := " on rail " + j.railOf(worst.port)
		switch {
		case len(crossings) == 2:
			subject = fmt.Sprintf("the links between %s and %s", j.SwitchName(crossings[0].port),
				j.SwitchName(crossings[1].port))
		case len(suspects) == len(crossings) && len(worst.bad) < len(bad):
			// No switch stands out, so the spines are the suspects.
			return bad
		}
		j.namePaths(worst.bad, CulpritUplinks, subject+rail,
			fmt.Sprintf("%d of the %d paths that were measured from %s to other switches stayed bad, "+
				"although their ports did well with others.",
				len(worst.bad), worst.all, j.SwitchName(worst.port)))
		leaves := func(pair *testedPair) bool {
			a := pair.latest.Ends[0]
			b := pair.latest.Ends[1]
			return j.relation(a, b) == link.OtherSwitch &&
				(j.switchOf(a) == j.switchOf(worst.port) || j.switchOf(b) == j.switchOf(worst.port))
		}
		all = slices.DeleteFunc(slices.Clone(all), leaves)
		bad = slices.DeleteFunc(bad, leaves)
	}
}

func (j *judge) crossings(all, bad []*testedPair) (crossings []*crossing) {
	bySwitch := map[switchKey]*crossing{}
	eachEnd := func(pairs []*testedPair, count func(*crossing, *testedPair)) {
		for _, pair := range pairs {
			for _, port := range pair.latest.Ends {
				if j.relation(port, pair.latest.other(port)) != link.OtherSwitch {
					continue
				}
				if key := j.switchOf(port); bySwitch[key] == nil {
					bySwitch[key] = &crossing{port: port}
					crossings = append(crossings, bySwitch[key])
				}
				count(bySwitch[j.switchOf(port)], pair)
			}
		}
	}
	eachEnd(all, func(c *crossing, _ *testedPair) { c.all++ })
	eachEnd(bad, func(c *crossing, pair *testedPair) { c.bad = append(c.bad, pair) })
	return crossings
}

// namePaths adds one finding for some paths. Their ports are sound, so they keep their status.
func (j *judge) namePaths(pairs []*testedPair, culprit Culprit, subject, message string) {
	finding := Finding{Culprit: culprit, Subject: subject, Advice: uplinkAdvice}
	for _, pair := range pairs {
		ends := pair.latest.Ends
		finding.Ports = append(finding.Ports, ends[:]...)
		status, symptom := j.symptom(ends[0], []*testedPair{pair})
		if finding.takesExample(status) {
			finding.Status = status
			finding.Message = fmt.Sprintf("%s With %s, %s %s.",
				message, j.hostName(ends[1]), j.PortName(ends[0]), symptom)
		}
	}
	slices.Sort(finding.Ports)
	finding.Ports = slices.Compact(finding.Ports)
	j.add(finding)
}
