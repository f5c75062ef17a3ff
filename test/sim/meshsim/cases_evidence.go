package meshsim

import (
	"fmt"
	"time"
)

// defaultLatency is the default of --probe.latency-interval, for the cases whose answers are about time or loss.
const defaultLatency = 30 * time.Second

// ndrQueueShare is how much of an NDR link one queue pair can read, going by UCX's source.
const ndrQueueShare = 0.76

func atDefaults(watch time.Duration, fault change) Scenario {
	return Scenario{Break: fault, Watch: watch, LatencyInterval: defaultLatency}
}

func built(watch time.Duration, build, fault change) Scenario {
	return Scenario{Build: build, Break: fault, Watch: watch, LatencyInterval: 2 * time.Minute}
}

// hardwareCases have sound links that do less than their rates suggest.
func hardwareCases() []Case {
	quiet := Answer{}
	found := Answer{Found: 1, OnlyPorts: true}
	lowRail := Answer{Alerts: theRail}
	inJobs := func(queueShare float64, fault change) Scenario {
		s := Scenario{Break: fault, Watch: time.Hour, LatencyInterval: time.Minute, QueueShare: queueShare}
		s.Workload = longJobs
		return s
	}
	halfBusy := inJobs(0.3, nil)
	halfBusy.Workload = Workload{Busy: 0.5, Shortest: 10 * time.Minute, Longest: 48 * time.Hour}
	return []Case{
		{"one queue pair fills 30% of a link", halfBusy, quiet, quiet},
		{"it fills 76%, and ports halve in a job", inJobs(ndrQueueShare, some(2, HalfSpeed)), found, found},
		{"800G guests behind an unknown PCIe link", built(80*time.Minute, guests, nil), quiet, quiet},
		{"bonds", built(80*time.Minute, bonds, nil), quiet, quiet},
		{"a bond's member halves", patient(built(90*time.Minute, bonds, some(2, HalfAMember))), found, found},
		{"HDR and NDR on one rail", built(80*time.Minute, mostlyHDR, nil), quiet, quiet},
		{"every port runs at 64%", built(80*time.Minute, heldTo(0.64, 1), nil), lowRail, lowRail},
		{"half of the ports run at 70%", built(80*time.Minute, heldTo(0.7, 2), nil), lowRail, lowRail},
	}
}

func patient(s Scenario) Scenario {
	s.Patience = 4 * time.Hour
	return s
}

// lossCases have parts that fail, some of them only at times.
func lossCases() (cases []Case) {
	pages := func(within time.Duration) Answer {
		return Answer{Found: 1, OnlyPorts: true, EachPages: true, AlertsWithin: within}
	}
	for _, fault := range []Fault{Loses20, Loses50, Loses80} {
		name := fmt.Sprintf("ports fail %.0f%% of their probes", 100*fault.loss())
		answer := pages(15 * time.Minute)
		cases = append(cases, Case{name, atDefaults(20*time.Minute, some(2, fault)), answer, answer})
	}
	leafPage := Answer{Alerts: paged(theLeaf), AlertsWithin: 30 * time.Minute}
	railPage := Answer{Alerts: paged(theRail), AlertsWithin: 30 * time.Minute, MayBlame: true}
	alone := atDefaults(15*time.Minute, func(c *Cluster) { c.Hosts[faultyLeaf].Links[0].Fault = Dead })
	alone.LeafHosts = 1
	alone.Build = allRun(faultyLeaf, 1)
	pair := atDefaults(15*time.Minute, some(1, Dead))
	pair.Machines = 2
	pair.Build = allRun(0, 2)
	stale := atDefaults(15*time.Minute, onRail(Rail{Uplinks: ofLeaf(Dead)}))
	stale.Build = staleTopology
	return append(cases, []Case{
		// A port in doubt waits for the rest of its leaf, and so misses the aim of 3 minutes.
		{"dead ports", atDefaults(8*time.Minute, some(2, Dead)), pages(3 * time.Minute), pages(5 * time.Minute)},
		{"three unrelated ports die", atDefaults(12*time.Minute, some(3, Dead)), pages(3 * time.Minute),
			Answer{Found: 1, Alerts: paged(theRail)}},
		{"one uplink corrupts", atDefaults(30*time.Minute, corruptUplink), leafPage, railPage},
		{"one uplink of 8 is dead under ECMP", atDefaults(30*time.Minute, deadUplinkUnderECMP), leafPage, railPage},
		{"a dead spine", atDefaults(15*time.Minute, deadSpine), Answer{Alerts: paged(theRail)}, railPage},
		{"the only port of a leaf dies", alone, Answer{Alerts: paged(theLeaf)}, pages(0)},
		{"a port dies in a cluster of two", pair, Answer{MostPages: 1}, Answer{MostPages: 1}},
		// The two leaves on which the file has the moved hosts may page too.
		{"dead uplinks and a stale topology file", stale, Answer{MostPages: 3}, railPage},
	}...)
}

// noiseCases have more noise than the rest, or faults that must be told from it in time.
func noiseCases() []Case {
	quiet := Answer{}
	oneAtMost := Answer{MostWarnings: 1, MayBeQuiet: true}
	oneInDoubt := Answer{MostWarnings: 1, MayBeQuiet: true, MayBlame: true}
	spells := Scenario{Build: lowHosts, Watch: 2 * time.Hour, LatencyInterval: time.Minute}
	halved := atDefaults(20*time.Minute, some(2, HalfSpeed))
	halved.QueueShare = ndrQueueShare
	alerted := func(within time.Duration) Answer {
		return Answer{Found: 1, OnlyPorts: true, EachAlerts: true, AlertsWithin: within}
	}
	repaired := atDefaults(25*time.Minute, some(2, DropsLargePackets))
	repaired.Repair = repairWhilePeersWork
	cleared := Answer{Found: 1, OnlyPorts: true, ClearsWithin: 5 * time.Minute}
	both := Answer{Found: 1, OnlyPorts: true, EachAlerts: true, MayFold: true}
	// These two are less than was aimed for, which is both ports, and one warning. Amid such noise a port without
	// mates takes hours to prove, and an uplink that is full for an hour cannot be told from a slow one.
	oneOfBoth := Answer{Found: 0.5, OnlyPorts: true, MayFold: true, MayBlame: true}
	leavesAndRail := Answer{MostWarnings: 3 + 1, MayBeQuiet: true}
	return []Case{
		{"5% of results are low", built(2*time.Hour, lowResults(0.05), nil), quiet, quiet},
		{"10% of results are low", built(3*time.Hour, lowResults(0.1), nil), quiet, quiet},
		{"hosts are low in five-minute spells", spells, oneAtMost, oneInDoubt},
		{"tenants fill 5% of thin uplinks", built(2*time.Hour, tenants(0.05), nil), leavesAndRail, oneInDoubt},
		{"tenants fill 30%, and two ports halve", built(2*time.Hour, tenants(0.3), some(2, HalfSpeed)),
			both, oneOfBoth},
		{"starved exporters", built(45*time.Minute, nil, starve), quiet, quiet},
		{"idle ports halve", halved, alerted(5 * time.Minute), alerted(15 * time.Minute)},
		{"an MTU is repaired while the peers are busy", repaired, cleared, cleared},
	}
}

// untunedCases played no part in choosing the model or its constants. The last one did change how bursts are judged.
func untunedCases() []Case {
	found := Answer{Found: 1, OnlyPorts: true, MayFold: true}
	faults := some(4, HalfSpeed, Dead)
	smallLeaves := built(45*time.Minute, nil, faults)
	smallLeaves.LeafHosts = 2
	lossInJobs := atDefaults(20*time.Minute, some(2, Loses50))
	lossInJobs.Workload = longJobs
	mixed := Scenario{Build: mixQueues, Break: beginJobs, Watch: 45 * time.Minute, LatencyInterval: time.Minute}
	twoLeaves := onRail(Rail{Uplinks: map[int]Fault{1: HalfSpeed, 2: HalfSpeed}})
	named := Answer{Alerts: []string{theLeaf[0], "IBSwitchPathsBad " + LeafName(2)}}
	return []Case{
		{"ports fail amid 10% of low results", built(time.Hour, lowResults(0.1), faults), found, found},
		{"ports fail on leaves of two hosts", smallLeaves, found, found},
		{"ports of guests fail", built(45*time.Minute, guests, faults), found, found},
		{"ports lose half of their probes in a job", lossInJobs, found, found},
		{"two leaves have slow uplinks", built(45*time.Minute, nil, twoLeaves), named, probablyASwitch},
		{"a quarter of the ports run at 80%", built(80*time.Minute, heldTo(0.8, 4), nil), Answer{}, Answer{}},
		{"ports are black-holed a third of the time", atDefaults(20*time.Minute, some(2, Blinks)), found, found},
		{"queue pairs differ from host to host", mixed, Answer{}, Answer{}},
	}
}
