package rack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// omit lists one rail of a host as not measured. The host's rails with the same cause share one Omission.
func (j *judge) omit(host int, rail string, reason probe.Reason, message string) {
	same := func(o Omission) bool { return o.Reason == reason && o.Message == message }
	if i := slices.IndexFunc(j.omitted[host], same); i >= 0 {
		j.omitted[host][i].Rails = append(j.omitted[host][i].Rails, rail)
	} else {
		j.omitted[host] = append(j.omitted[host], Omission{host, []string{rail}, reason, message})
	}
}

func (j *judge) listOmissions() {
	rails := make([][]string, len(j.Hosts))
	counts := make([]bool, len(j.Hosts))
	for port, p := range j.Ports {
		rails[p.Host] = append(rails[p.Host], p.Rail)
		status := j.verdict.Ports[port].Status
		counts[p.Host] = counts[p.Host] || status != PortOff
		if status == PortUnmeasured && !j.proven[port] {
			reason, message := j.whyUnmeasured(port)
			j.omit(p.Host, p.Rail, reason, message)
		}
	}
	expected := slices.SortedFunc(maps.Keys(j.working), text.Compare)
	expected = slices.DeleteFunc(expected, func(rail string) bool { return !j.common(rail) })
	for host, h := range j.Hosts {
		for _, rail := range expected {
			if !slices.Contains(rails[host], rail) {
				j.omit(host, rail, probe.NoRail, "it shows no port on a rail that most hosts have")
			}
		}
		if !counts[host] {
			j.omitted[host] = []Omission{{
				Host:    host,
				Reason:  cmp.Or(h.Reason, probe.NoRail),
				Message: cmp.Or(h.Error, "it has no active port that may be probed"),
			}}
		}
		j.verdict.Omissions = append(j.verdict.Omissions, j.omitted[host]...)
	}
}

func (j *judge) whyUnmeasured(port int) (probe.Reason, string) {
	p := &j.Ports[port]
	pairs := j.pairs[port]
	failed := slices.IndexFunc(pairs, func(pair *testedPair) bool { return pair.latest.Reason != "" })
	switch h := &j.Hosts[p.Host]; {
	case h.Reason != "":
		return h.Reason, h.Error
	case p.Declines != "":
		return p.Declines, cmp.Or(p.Obstacle, p.Declines.Words())
	case j.Interrupted:
		return probe.Canceled, "the command was interrupted"
	case len(j.badWithSoundPartner(port)) > 0:
		return probe.NoRail, "its one result was bad, and could not be repeated"
	case len(j.badPairs(port)) > 0:
		return probe.NoRail, "its results were bad, but no partner that it could be tested with did well with others"
	case failed >= 0:
		return pairs[failed].latest.Reason, pairs[failed].latest.Error
	case j.WithinSwitches && p.Switch.ID() == "":
		return probe.NoRail, "its switch is not known, and a burn-in stays within each switch unless it has " +
			"--cross-spines"
	case j.WithinSwitches && j.working[p.Rail] > 1:
		return probe.NoRail, "it has no partner on its switch, and a burn-in stays within each switch unless it has " +
			"--cross-spines"
	case j.working[p.Rail] < 2:
		return probe.NoRail, "no other listed host has an active port on the rail"
	default:
		return probe.NoAddress, "no free host on the rail has it in its peer list (--probe.peer), " +
			"and its own list has none of them"
	}
}

func (j *judge) addNotes() {
	var recovered, unknown, uncrossed int
	switches := map[string]switchKey{}
	several := map[string]bool{}
	for port, p := range j.Ports {
		if key := j.switchOf(port); key.id != "" && j.proven[port] {
			if previous, seen := switches[p.Rail]; seen && previous != key {
				several[p.Rail] = true
			}
			switches[p.Rail] = key
		}
	}
	for port, p := range j.Ports {
		switch {
		case !j.proven[port]:
		case p.Switch.ID() == "":
			unknown++
		case several[p.Rail] && j.verdict.Ports[port].Across == nil && !j.WithinSwitches:
			uncrossed++
		}
		for _, pair := range j.pairs[port] {
			explained := j.unsteady(port) != nil || j.unsteady(pair.latest.other(port)) != nil
			if pair.recovered && pair.badRunning == 0 && pair.latest.Ends[0] == port && !explained {
				recovered++
			}
		}
	}
	j.note(j.Interrupted, "The command was interrupted, so this report is incomplete.")
	j.note(unknown > 0 && j.Transport == probe.RDMA,
		fmt.Sprintf("The switch of %s is not known. Such a port is tested with a nearby host in the list and with a "+
			"distant host.", text.Counted(unknown, "port")))
	j.note(uncrossed > 0,
		fmt.Sprintf("No path to another switch was measured from %s.", text.Counted(uncrossed, "sound port")))
	j.note(recovered > 0, fmt.Sprintf("A retest cleared %s that had a bad result.", text.Counted(recovered, "path")))
	j.note(j.WithinSwitches, "No path between switches was used. Add `--cross-spines` for those.")
}

func (j *judge) note(applies bool, sentence string) {
	if applies {
		j.verdict.Notes = append(j.verdict.Notes, sentence)
	}
}
