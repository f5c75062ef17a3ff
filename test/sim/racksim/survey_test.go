package racksim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack/survey"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/report"
)

// scenario is a cluster with its faults, and what the report must say of it.
type scenario struct {
	name string
	Options
	// arrange returns the subjects of the findings with their statuses, and the entries that are not measured.
	arrange func(*Cluster) (findings, omitted []string)
}

// breakPorts gives each fault to a port of another host, spread over the cluster.
func breakPorts(c *Cluster, faults ...Fault) (findings []string) {
	for i, fault := range faults {
		m, rail := c.Machines[(3+7*i)%c.Hosts], i%c.Rails
		m.Links[rail].Fault = fault
		status := map[Fault]rack.PortStatus{Dead: rack.PortUnreachable, DropsLargePackets: rack.PortUnreachable, Lossy: rack.PortUnreachable, Down: rack.PortDown}[fault]
		findings = append(findings, portFinding(m, rail, cmp.Or(status, rack.PortSlow)))
	}
	return findings
}

func portFinding(m *Machine, rail int, status rack.PortStatus) string {
	return fmt.Sprintf("%s %s: %s", m.Name, PortID(rail), status)
}

func sound(*Cluster) (_, _ []string) { return nil, nil }

func everyFault(c *Cluster) (_, _ []string) {
	return breakPorts(c, HalfSpeed, Dead, SendsAtHalf, ReceivesAt70, SlowToAnswer, Laggy, DropsLargePackets, HalfRate, Down), nil
}

func oneWayFaults(c *Cluster) (_, _ []string) {
	return breakPorts(c, HalfSpeed, Dead, SendsAtHalf, ReceivesAt70), nil
}

func absentAndBusy(c *Cluster) (findings, omitted []string) {
	m := c.Machines
	m[1].Exporter, m[20].Exporter, m[21].Inhibit, m[40].Links[c.Rails-1].Fault = Stopped, Silent, true, Missing
	m[22].SetTraffic(1e6)
	return breakPorts(c, HalfSpeed), []string{m[1].Address, m[20].Address, m[21].Address, m[22].Address, m[40].Address}
}

func leafFault(fault Fault, status rack.PortStatus) func(*Cluster) (_, _ []string) {
	return func(c *Cluster) (_, _ []string) {
		c.Leaves[Leaf{2, 1}] = fault
		return append(breakPorts(c, HalfSpeed), "leaf-2-01 on rail mlx5_2:1: "+string(status)), nil
	}
}

func slowUplinks(c *Cluster) (findings, _ []string) {
	if c.LeafUplinks[Leaf{2, 1}] = HalfSpeed; c.UnknownSwitches {
		return []string{"paths on rail mlx5_2:1: slow"}, nil
	}
	return []string{"the uplinks of leaf-2-01 on rail mlx5_2:1: slow"}, nil
}

func slowHost(c *Cluster) (_, _ []string) {
	for rail := range c.Rails {
		c.Machines[9].Links[rail].Fault = Dead
		c.Machines[30].Links[rail].Fault = HalfSpeed
	}
	return []string{c.Machines[9].Name + ": unreachable", c.Machines[30].Name + ": slow"}, nil
}

func slowRail(c *Cluster) (_, _ []string) {
	for _, m := range c.Machines {
		m.Links[1].Fault = HalfSpeed
	}
	return []string{"rail mlx5_1:1: slow"}, nil
}

func guests(c *Cluster) (findings, _ []string) {
	for _, m := range c.Machines {
		for rail := range m.Links {
			m.Links[rail] = Link{Fault: HalfSpeed, Caveats: probe.Caveats{UnknownPCIe: true}}
		}
	}
	return breakPorts(c, Dead), nil
}

// aTenthFaulty makes bad ports meet each other.
func aTenthFaulty(c *Cluster) (findings, _ []string) {
	for _, m := range c.Machines {
		for rail := range m.Links {
			if c.random.IntN(10) == 0 {
				m.Links[rail].Fault = HalfSpeed
				findings = append(findings, portFinding(m, rail, rack.PortSlow))
			}
		}
	}
	return findings, nil
}

func failsMidway(c *Cluster) (_, omitted []string) {
	c.At(time.Second, func() { c.Machines[5].Exporter, c.Machines[6].Inhibit = Stopped, true })
	return nil, []string{c.Machines[5].Address, c.Machines[6].Address}
}

func declaredPorts(c *Cluster) (_, _ []string) {
	c.Machines[4].Links[0] = Link{Fault: HalfSpeed, Limits: probe.Limits{MinBandwidth: 1e10}}
	c.Machines[8].Links[1].LatencyOnly = true
	c.Machines[12].Links[2].Limits.MinBandwidth = 1e12
	return []string{portFinding(c.Machines[12], 2, rack.PortSlow)}, nil
}

// scenarios have 8 rails and 32 hosts on a leaf unless they say otherwise.
func scenarios(hosts int, noise float64) []scenario {
	all := []scenario{
		{name: "sound", arrange: sound},
		{name: "sound, beside the mesh", Options: Options{Mesh: true}, arrange: sound},
		{name: "sound, noisy", Options: Options{Noise: noise}, arrange: sound},
		{name: "sound, one rail, uplinks 1:4", Options: Options{Rails: 1, Uplinks: 8}, arrange: sound},
		{name: "sound, uplinks 1:4, switches unknown, names shuffled", Options: Options{Uplinks: 8, UnknownSwitches: true, ShuffledNames: true}, arrange: sound},
		{name: "nine faults", arrange: everyFault},
		{name: "nine faults, beside the mesh, noisy", Options: Options{Mesh: true, Noise: noise}, arrange: everyFault},
		{name: "nine faults, switches unknown", Options: Options{UnknownSwitches: true}, arrange: everyFault},
		{name: "nine faults, switches unknown, names shuffled", Options: Options{UnknownSwitches: true, ShuffledNames: true}, arrange: everyFault},
		{name: "nine faults, one host a leaf", Options: Options{LeafHosts: 1}, arrange: everyFault},
		{name: "nine faults, odd counts", Options: Options{Hosts: hosts - 1, LeafHosts: 5}, arrange: everyFault},
		{name: "nine faults, one host on the last leaf", Options: Options{Hosts: hosts/32*32 + 1}, arrange: everyFault},
		{name: "four faults, each list has 4 others", Options: Options{Knows: 4}, arrange: oneWayFaults},
		{name: "a tenth of the ports slow", arrange: aTenthFaulty},
		{name: "absent and busy hosts", arrange: absentAndBusy},
		{name: "hosts drop out midway", arrange: failsMidway},
		{name: "declared limits", arrange: declaredPorts},
		{name: "a dead and a slow host", arrange: slowHost},
		{name: "a slow leaf", arrange: leafFault(HalfSpeed, rack.PortSlow)},
		{name: "a dead leaf", arrange: leafFault(Dead, rack.PortUnreachable)},
		{name: "slow uplinks", Options: Options{LeafHosts: 16}, arrange: slowUplinks},
		{name: "slow uplinks, switches unknown", Options: Options{LeafHosts: 16, UnknownSwitches: true}, arrange: slowUplinks},
		{name: "a slow rail", arrange: slowRail},
		{name: "guests that cannot see their PCIe links, at half of their rate", arrange: guests},
	}
	for i := range all {
		all[i].Hosts, all[i].Rails = cmp.Or(all[i].Hosts, hosts), cmp.Or(all[i].Rails, 8)
	}
	return all
}

// outcome is a report beside what it should have said.
type outcome struct {
	*report.Rack
	wrong []string
}

// play must be called within a bubble. edit may be nil.
func (s scenario) play(t *testing.T, edit func(*survey.Plan)) outcome {
	c := New(s.Options)
	findings, omitted := s.arrange(c)
	c.Start()
	defer c.Close()
	if s.Mesh {
		time.Sleep(20 * time.Second)
	}
	plan, began := c.Plan(), time.Now()
	if edit != nil {
		edit(&plan)
	}
	rack, err := plan.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	o := outcome{Rack: report.DescribeRack(rack, began, time.Now(), "")}
	var found, absent []string
	for _, finding := range o.Findings {
		found = append(found, fmt.Sprintf("%s: %s", finding.Subject, finding.Status))
	}
	for _, omission := range o.NotMeasured {
		absent = append(absent, omission.Entry)
	}
	o.compare("the finding", found, findings)
	o.compare("not measured:", absent, omitted)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.Machines {
		if m.Collisions > 0 {
			o.wrong = append(o.wrong, m.Name+" was in two bandwidth probes at once")
		}
	}
	return o
}

func (o *outcome) compare(what string, got, want []string) {
	for _, one := range got {
		if !slices.Contains(want, one) {
			o.wrong = append(o.wrong, fmt.Sprintf("unexpected %s %s", what, one))
		}
	}
	for _, one := range want {
		if !slices.Contains(got, one) {
			o.wrong = append(o.wrong, fmt.Sprintf("missing %s %s", what, one))
		}
	}
}

func TestARackOf64IsJudgedRightlyWithinThreeMinutes(t *testing.T) {
	for _, s := range scenarios(64, 0.004) {
		t.Run(s.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := s.play(t, nil)
				t.Logf("%.0f s of virtual time, %d pair tests", o.Seconds, o.Pairs)
				if len(o.wrong) > 0 || o.Seconds > 180 {
					t.Errorf("after %.0f s:\n%s", o.Seconds, strings.Join(o.wrong, "\n"))
				}
			})
		})
	}
}

func TestEveryPortIsMeasuredBothWaysWithinAndAcrossItsSwitch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := scenario{Options: Options{Hosts: 63, Rails: 8, LeafHosts: 21}, arrange: oneWayFaults}.play(t, nil)
		for _, host := range o.Hosts {
			for _, port := range host.Ports {
				if least := min(port.Within.Send, port.Within.Receive, port.Across.Send, port.Across.Receive); port.Status == rack.PortOK && least < 0.8*port.Ceiling {
					t.Errorf("%s has %+v", host.Node, port)
				}
			}
		}
		if len(o.Hosts) != 63 || o.Status != problem.LevelCritical {
			t.Errorf("%d hosts are %s", len(o.Hosts), o.Status)
		}
	})
}

func TestAPortWhoseOnlyPartnerIsFaultyIsNotNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := scenario{Options: Options{Hosts: 6, Rails: 1}, arrange: func(c *Cluster) (_, _ []string) {
			added, dead := c.Machines[5], c.Machines[4]
			for _, m := range c.Machines {
				m.Peers = c.addresses()[:5]
			}
			added.Peers, dead.Links[0].Fault = []string{dead.Address}, Dead
			return []string{portFinding(dead, 0, rack.PortUnreachable)}, []string{added.Address}
		}}.play(t, nil)
		if len(o.wrong) > 0 {
			t.Error(strings.Join(o.wrong, "\n"))
		}
	})
}

// A port whose first two tests both pass is not tested again, so about one in ten is missed.
func TestPortsThatLoseAFifthOfTheirProbesAreNamedAndTheirPartnersAreNot(t *testing.T) {
	const runs = 6
	faults := []Fault{Lossy, Lossy, Lossy, Lossy}
	named := 0
	for seed := range uint64(runs) {
		options := Options{Hosts: 32, Rails: 2, LeafHosts: 8, Seed: seed, UnknownSwitches: seed%2 == 1}
		synctest.Test(t, func(t *testing.T) {
			var lossy []string
			o := scenario{Options: options, arrange: func(c *Cluster) (_, _ []string) {
				lossy = breakPorts(c, faults...)
				return lossy, nil
			}}.play(t, nil)
			for _, finding := range o.Findings {
				switch {
				case slices.Contains(lossy, fmt.Sprintf("%s: %s", finding.Subject, finding.Status)):
					named++
				case finding.Culprit == rack.CulpritPort || finding.Culprit == rack.CulpritHost:
					t.Errorf("seed %d: %+v", seed, finding)
				}
			}
		})
	}
	if t.Logf("%d of %d were named", named, runs*len(faults)); 2*named < runs*len(faults) {
		t.Error("that is under half")
	}
}
