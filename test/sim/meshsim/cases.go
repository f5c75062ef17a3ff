package meshsim

import (
	"fmt"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

// Case is one thing that happens to a cluster, with what should come of it.
type Case struct {
	Name string
	// Scenario lacks the size, the seed and what is known of the cabling.
	Scenario Scenario
	// Known is the right answer where switches are known, and Unknown where they are not.
	Known, Unknown Answer
}

// The leaf and the rail that the faults of switches are on.
const faultyLeaf = 1

// pathsOfAPort is the most paths that a port has: those that it starts, and those of its callers.
const pathsOfAPort = 3 + 4

var (
	theLeaf, theRail = []string{"IBSwitchPathsBad " + LeafName(faultyLeaf)}, []string{"IBRailPathsBad " + railName(0)}
	// Without switches known, the ports of a bad leaf may be blamed, and must then be one alert.
	probablyASwitch = Answer{MayBlame: true, Alerts: theRail}
	longJobs        = Workload{Busy: 1, Shortest: 7 * 24 * time.Hour, Longest: 7 * 24 * time.Hour}
	fullCluster     = Workload{Busy: 0.97, Shortest: 10 * time.Minute, Longest: 48 * time.Hour}
)

func paged(alerts []string) []string { return []string{alerts[0] + " (page)"} }

func onRail(rail Rail) func(*Cluster) { return func(c *Cluster) { c.Fabric[0] = rail } }

func ofLeaf(fault Fault) map[int]Fault { return map[int]Fault{faultyLeaf: fault} }

// ports gives a share of the ports each fault in turn. A machine without an exporter has none, since nothing could find it.
func ports(share float64, faults ...Fault) func(*Cluster) {
	return func(c *Cluster) {
		order, next := c.Random.Perm(len(c.Hosts)*c.Rails), 0
		for _, i := range order {
			if m := c.Hosts[i/c.Rails]; !m.NeverRuns && float64(next) < share*float64(len(order)) {
				m.Links[i%c.Rails].Fault, next = faults[next%len(faults)], next+1
			}
		}
	}
}

// running is the first machine from an index on that has an exporter.
func running(c *Cluster, from int) *Machine {
	return c.Hosts[from+slices.IndexFunc(c.Hosts[from:], func(m *Machine) bool { return !m.NeverRuns })]
}

// Cases are all that the mesh is held to.
func Cases() []Case {
	return slices.Concat(
		switchCases(), portCases(), networkCases(), hardwareCases(), lossCases(), noiseCases(), untunedCases(),
	)
}

// CoreCases is how many of the first Cases are the plain faults of switches, ports and networks.
func CoreCases() int { return len(slices.Concat(switchCases(), portCases(), networkCases())) }

func switchCases() []Case {
	const watch = 45 * time.Minute
	slowUplinks, deadUplinks := onRail(Rail{Uplinks: ofLeaf(HalfSpeed)}), onRail(Rail{Uplinks: ofLeaf(Dead)})
	cases := []Case{
		{"slow uplinks", Scenario{Break: slowUplinks, Watch: watch}, Answer{Alerts: theLeaf}, probablyASwitch},
		{"dead uplinks", Scenario{Break: deadUplinks, Watch: 15 * time.Minute, LatencyInterval: 30 * time.Second}, Answer{Alerts: paged(theLeaf)}, Answer{MayBlame: true, Alerts: paged(theRail)}},
		{"a leaf that is slow throughout", Scenario{Break: onRail(Rail{Leaves: ofLeaf(HalfSpeed)}), Watch: watch}, Answer{Alerts: theLeaf}, probablyASwitch},
		{"one uplink of 8, by pair", Scenario{Break: onRail(Rail{OneUplink: &Uplink{faultyLeaf, 8, false}}), Watch: watch}, Answer{Alerts: theLeaf}, Answer{Alerts: theRail}},
		{"one uplink of 16, by destination", Scenario{Break: onRail(Rail{OneUplink: &Uplink{faultyLeaf, 16, true}}), Watch: watch}, Answer{Alerts: theLeaf}, Answer{MayBlame: true, MostWarnings: 2}},
		{"a slow spine", Scenario{Break: onRail(Rail{Spines: map[int]Fault{3: HalfSpeed}}), Watch: watch}, Answer{Alerts: theRail}, Answer{Alerts: theRail}},
		{"a slow rail", Scenario{Break: onRail(Rail{Whole: HalfSpeed}), Watch: watch}, Answer{Alerts: theRail}, Answer{Alerts: theRail}},
		{"the only idle node on a slow leaf", Scenario{Watch: watch, Break: func(c *Cluster) {
			slowUplinks(c)
			for _, m := range c.Hosts {
				if m.Leaf() == faultyLeaf && m != running(c, faultyLeaf*c.LeafHosts+c.LeafHosts/2) {
					m.BeginJob(Job{Duty: 0.6})
				}
			}
		}}, Answer{MostWarnings: pathsOfAPort}, Answer{MayBlame: true, MostWarnings: pathsOfAPort}},
	}
	for _, hosts := range []int{1, 2, 8, 64} {
		unknown := probablyASwitch
		if hosts < several { // So few ports are no sign of a switch, and alert as themselves.
			unknown = Answer{MayBlame: true, MostWarnings: hosts}
		}
		cases = append(cases, Case{fmt.Sprintf("slow uplinks, %d hosts a leaf", hosts), Scenario{LeafHosts: hosts, Watch: watch, Break: slowUplinks, Build: allRun(faultyLeaf, 1)}, Answer{Alerts: theLeaf}, unknown})
	}
	for congestion, name := range []string{EachSpine: "each spine", AllSpines: "all spines at once", EachLeaf: "each leaf's uplinks"} {
		if name != "" {
			scenario := Scenario{Break: onRail(Rail{Congested: Congestion(congestion)}), Watch: time.Hour, LatencyInterval: time.Minute, Workload: Workload{Busy: 0.5, Shortest: 10 * time.Minute, Longest: 48 * time.Hour}}
			// Without mates, a port whose every path stays congested for ten minutes looks like a slow one.
			known, unknown := Answer{MostWarnings: 1, MayBeQuiet: true}, Answer{MayBlame: true, MostWarnings: 1, MayBeQuiet: true}
			// A leaf that is congested for long has slow uplinks, and up to three such are named before the rail is.
			if Congestion(congestion) == EachLeaf {
				known.MostWarnings = 3 + 1
			}
			cases = append(cases, Case{"jobs congest " + name, scenario, known, unknown})
		}
	}
	return cases
}

func portCases() []Case {
	all := func(within time.Duration) Answer { return Answer{Found: 1, Within: within, OnlyPorts: true} }
	most := func(share float64) Answer { return Answer{Found: share, OnlyPorts: true} }
	folded := func(a Answer) Answer { a.MayFold = true; return a }
	saturating := fullCluster
	saturating.Saturating = 0.3
	day := Scenario{Watch: 24 * time.Hour, LatencyInterval: 30 * time.Minute, Workload: Workload{Busy: 0.6, Shortest: 10 * time.Minute, Longest: 48 * time.Hour}}
	return []Case{
		// So many slow ports of one rail at once may also raise its warning, before all are blamed.
		{"ports fail on an idle cluster", Scenario{Break: ports(0.05, HalfSpeed, Dead, SlowToAnswer, Laggy, SendsAtHalf, SlowWhenSustained), Watch: 45 * time.Minute}, folded(all(0)), folded(most(0.9))},
		{"a port is slow 30% of the time", Scenario{Break: ports(0.03, Flickering), Watch: 6 * time.Hour}, most(0.9), folded(most(0.9))},
		{"a port receives at 70%", Scenario{Break: ports(0.02, ReceivesAt70), Watch: 90 * time.Minute, Patience: 4 * time.Hour}, all(0), folded(all(0))},
		{"a day of noise", day, Answer{}, Answer{}},
		{"a port dies during a job", Scenario{Break: ports(0.02, Dead), Watch: 10 * time.Minute, LatencyInterval: 30 * time.Second, Workload: longJobs}, all(5 * time.Minute), folded(all(5 * time.Minute))},
		{"a port halves in a week-long job", Scenario{Break: ports(0.02, HalfSpeed), Watch: time.Hour, LatencyInterval: 30 * time.Second, Workload: longJobs, QueueShare: 1}, all(0), folded(all(0))},
		{"ports fail on a full cluster", Scenario{Break: ports(0.05, HalfSpeed, Dead), Watch: time.Hour, Patience: 24 * time.Hour, LatencyInterval: 2 * time.Minute, Workload: fullCluster, QueueShare: 1}, most(0.99), folded(most(0.9))},
		{"the same, and 30% of jobs never pause", Scenario{Break: ports(0.05, HalfSpeed, Dead), Watch: time.Hour, LatencyInterval: 2 * time.Minute, Workload: saturating, QueueShare: 1}, folded(most(0.5)), folded(most(0.5))},
		{"a host is slow on all eight ports", Scenario{Rails: 8, Watch: 35 * time.Minute, LatencyInterval: 10 * time.Minute, Break: func(c *Cluster) {
			for rail := range c.Rails {
				running(c, 40).Links[rail].Fault = HalfSpeed
			}
		}}, Answer{Found: 1, OneHost: true}, Answer{Found: 1, OneHost: true}},
	}
}

func networkCases() []Case {
	const watch = 30 * time.Minute
	notice := Answer{Alerts: []string{"IBPeersNeverReached "}}
	fewHosts := func(subnets bool) func(*Cluster) {
		return func(c *Cluster) {
			for i, m := range c.Hosts {
				if i%(len(c.Hosts)/8) == 5 {
					m.Links[0].Network = 1
				}
				if subnets { // Then each is alone on its network, too.
					m.Links[0].Network *= i
					m.ChangePorts(func(ports []engine.Port) []engine.Port {
						ports[0].Subnet = fmt.Sprint(m.Links[0].Network)
						return ports
					})
				}
			}
		}
	}
	return []Case{
		{"two fabrics in one list", Scenario{Watch: watch, Build: func(c *Cluster) {
			for _, m := range c.Hosts {
				m.Links[0].Network = m.Leaf() % 2
			}
		}}, notice, notice},
		{"leaves with no spine", Scenario{Watch: watch, Build: onRail(Rail{NoSpines: true})}, notice, notice},
		{"a few hosts on another network", Scenario{Watch: watch, Build: fewHosts(false)}, notice, notice},
		{"a few hosts on other subnets", Scenario{Watch: watch, Build: fewHosts(true)}, notice, notice},
		{"a port is dead from its first day", Scenario{Watch: watch, Build: func(c *Cluster) { running(c, 40).Links[0].Fault = Dead }},
			Answer{Found: 1, OnlyPorts: true}, Answer{Found: 1, OnlyPorts: true}},
	}
}
