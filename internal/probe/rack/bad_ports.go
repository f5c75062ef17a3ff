package rack

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/stats"
)

// nameBadPorts names each port that has only bad results, or what several of them have in common.
func (j *judge) nameBadPorts() {
	bad := j.portsWhere(func(port int) bool {
		results := 0
		for _, pair := range j.badPairs(port) {
			results += pair.badRunning
		}
		return !j.proven[port] && j.unsteady(port) == nil && results >= probe.BadRunning
	})
	provenRails := map[string]bool{}
	provenSwitches := map[switchKey]bool{}
	for _, port := range j.portsWhere(j.Proven) {
		provenRails[j.railOf(port)] = true
		provenSwitches[j.switchOf(port)] = true
	}
	var single []int
	for _, onRail := range groupBy(bad, j.railOf) {
		rail := j.railOf(onRail[0])
		switches := groupBy(onRail, j.switchOf)
		onOneKnownSwitch := len(switches) == 1 && j.SwitchName(onRail[0]) != ""
		switchExplainsIt := onOneKnownSwitch && len(onRail) >= fewestForCommonCause
		if !provenRails[rail] && !switchExplainsIt {
			j.nameRail(onRail)
			continue
		}
		for _, ports := range switches {
			if key := j.switchOf(ports[0]); key.id != "" && !provenSwitches[key] && len(ports) >= fewestForCommonCause {
				j.nameTogether(ports, CulpritSwitch, j.SwitchName(ports[0])+" on rail "+rail,
					fmt.Sprintf("None of the %d ports that were measured on this switch did well, "+
						"with each other or with anyone else.", len(ports)),
					"Look at the switch itself: its log, its port settings and its temperature.")
			} else {
				single = append(single, ports...)
			}
		}
	}
	j.nameSinglePorts(slices.DeleteFunc(slices.Clone(single), func(port int) bool {
		return len(j.badWithSoundPartner(port)) == 0
	}))
	j.nameUndecidedPaths(slices.DeleteFunc(single, func(port int) bool { return len(j.badWithSoundPartner(port)) > 0 }))
}

// nameUndecidedPaths takes ports that were never tested with a sound one, and names together those that did badly
// with each other. A port whose partners have a fault of their own may be sound, so it stays unmeasured.
func (j *judge) nameUndecidedPaths(ports []int) {
	undecided := map[int]bool{}
	joined := stats.DisjointSets[int]{}
	for _, port := range ports {
		undecided[port] = true
		for _, pair := range j.badPairs(port) {
			if other := pair.latest.other(port); undecided[other] {
				joined.Join(port, other)
			}
		}
	}
	for _, together := range groupBy(ports, joined.Root) {
		if len(together) > 1 {
			j.nameUndecidedPath(together)
		}
	}
}

func (j *judge) nameUndecidedPath(ports []int) {
	advice := "Add a host that is known to be sound to the list."
	if j.WithinSwitches {
		advice = "Add a sound host on the same switch to the list, or add `--cross-spines`."
	}
	j.nameTogether(ports, CulpritPath, j.listHosts(ports)+" on rail "+j.railOf(ports[0]),
		"No sound port could be tested with them, so it cannot be told which end is at fault.", advice)
}

func (j *judge) nameRail(ports []int) {
	if rail := j.railOf(ports[0]); len(ports) < fewestForCommonCause {
		j.nameUndecidedPath(ports)
	} else {
		j.nameTogether(ports, CulpritRail, "rail "+rail,
			fmt.Sprintf("None of the %d ports that were measured on this rail did well.", len(ports)),
			"Look for what they share: a switch, a setting or a firmware version. "+
				"If this is all that the hardware can do, declare `min_bandwidth_gbps` in the config.")
	}
}

func (j *judge) nameTogether(ports []int, culprit Culprit, subject, message, advice string) {
	finding := Finding{Culprit: culprit, Subject: subject, Ports: ports, Advice: advice}
	for _, port := range ports {
		status, symptom := j.symptom(port, j.badPairs(port))
		j.mark(port, status)
		if finding.takesExample(status) {
			finding.Status = status
			finding.Message = fmt.Sprintf("%s For example, %s %s.", message, j.PortName(port), symptom)
		}
	}
	j.add(finding)
}

func (j *judge) nameSinglePorts(ports []int) {
	tested := map[int]int{}
	for _, port := range j.portsWhere(func(port int) bool { return j.Partners(port) > 0 }) {
		tested[j.Ports[port].Host]++
	}
	for _, onHost := range groupBy(ports, func(port int) int { return j.Ports[port].Host }) {
		if len(onHost) > 1 && len(onHost) == tested[j.Ports[onHost[0]].Host] {
			j.nameTogether(onHost, CulpritHost, j.hostName(onHost[0]),
				fmt.Sprintf("None of its %d ports did well.", len(onHost)),
				"Compare the host with a sound one: its BIOS, IOMMU and power settings, "+
					"its firmware and its network settings.")
			continue
		}
		for _, port := range onHost {
			j.nameSinglePort(port)
		}
	}
}

func (j *judge) nameSinglePort(port int) {
	pairs := j.badWithSoundPartner(port)
	var partners []int
	within := false
	for _, pair := range pairs {
		other := pair.latest.other(port)
		partners = append(partners, other)
		within = within || j.relation(port, other) == link.SameSwitch
	}
	status, symptom := j.symptom(port, pairs)
	message := fmt.Sprintf("It %s. It was tested with %s, which did well with others.", symptom, j.listHosts(partners))
	if j.inquiry.Cases[port].Steady == nil {
		message += " Too few tests could be made to rule out chance or the path."
	}
	advice := j.onCable(port, slowPortAdvice)
	if status == PortUnreachable {
		advice = deadPortAdvice
	}
	j.namePort(port, status, message+j.switchDoubt(within), advice)
}

func (j *judge) switchDoubt(ruledOut bool) string {
	if ruledOut || j.Transport != probe.RDMA {
		return ""
	}
	return " No partner is known to share its switch, so the switch and its uplinks are suspects too."
}

// nameUnsteadyPorts names each port whose tests are bad only at times.
func (j *judge) nameUnsteadyPorts() {
	for _, port := range j.portsWhere(func(port int) bool { return j.unsteady(port) != nil }) {
		fault := j.unsteady(port)
		lostWithWitness := func(pair *testedPair) bool {
			return pair.lost && slices.Contains(fault.Witnesses, pair.latest.other(port))
		}
		status, symptom := PortSlow, "was slow"
		if slices.ContainsFunc(j.pairs[port], lostWithWitness) {
			status, symptom = PortUnreachable, "passed no data"
		}
		message := fmt.Sprintf("It %s at times: %d of its last %d tests were bad. "+
			"This happened repeatedly with %s, which did well with others.",
			symptom, fault.Count.Slow, fault.Count.Results, j.listHosts(fault.Witnesses))
		j.namePort(port, status, message+j.switchDoubt(fault.ByMate), j.onCable(port, slowPortAdvice))
	}
}
