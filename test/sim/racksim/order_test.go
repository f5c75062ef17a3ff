package racksim

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func TestAnExporterRefusesWhatItWasNotSetUpFor(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(caller, called *Machine)
		reason  probe.Reason
		atPeer  bool
	}{
		"a peer outside its list":     {func(caller, _ *Machine) { caller.Peers = []string{caller.Address} }, probe.NoAddress, false},
		"a caller without the flag":   {func(caller, _ *Machine) { caller.Exporter = NoBurnIn }, probe.Disabled, false},
		"a peer without the flag":     {func(_, called *Machine) { called.Exporter = NoBurnIn }, probe.Disabled, true},
		"a peer for latency only":     {func(_, called *Machine) { called.Links[0].LatencyOnly = true }, probe.Disabled, true},
		"a job at the caller":         {func(caller, _ *Machine) { caller.Inhibit = true }, probe.Inhibited, false},
		"a job's traffic at the peer": {func(_, called *Machine) { called.SetTraffic(2e4) }, probe.Busy, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			cluster := New(Options{Hosts: 2, Rails: 1})
			caller, called := cluster.Machines[0], cluster.Machines[1]
			c.arrange(caller, called)
			cluster.Start()
			defer cluster.Close()
			got := caller.Node.CarryOut(t.Context(), peer.Order{Port: PortID(0), Peer: called.Address, Duration: time.Second, Sustained: true})
			if got.Reason != c.reason || got.AtPeer != c.atPeer || caller.Links[0].packets > 0 {
				t.Errorf("%s: got %+v after %g packets", name, got, caller.Links[0].packets)
			}
		})
	}
}

func TestHostsAreKnownByWhoAnswersAndNotByTheirEntries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Options{Hosts: 4, Rails: 1, Mesh: true})
		c.Start()
		defer c.Close()
		time.Sleep(time.Minute)
		plan := c.Plan()
		c.At(0, func() {
			for i, m := range c.Machines { // The command has other names for them than their lists have, and one twice.
				plan.Entries[i] = "admin-" + m.Address
				c.byAddress[plan.Entries[i]] = m
			}
			plan.Entries = append(plan.Entries, c.Machines[0].Address)
		})
		time.Sleep(time.Second)
		rack, err := plan.Run(t.Context())
		if err != nil || len(rack.Hosts) != 4 || rack.Hosts[1].Name != "gpu002" || rack.Judge().Level != problem.LevelOK {
			t.Errorf("got %+v, %v", rack, err)
		}
	})
}

func TestWhatCannotBeToldIsNotGuessed(t *testing.T) {
	for want, c := range map[string]struct {
		hosts   int
		arrange func([]*Machine)
		level   problem.Level
	}{
		"cannot be told which end": {2, func(m []*Machine) { m[0].Links[0].Fault = HalfSpeed }, problem.LevelWarning},
		"passes no data":           {3, func(m []*Machine) { m[0].Links[0].Fault, m[1].Exporter = Dead, Stopped }, problem.LevelCritical},
		"in its peer list":         {2, func(m []*Machine) { m[0].Peers, m[1].Peers = []string{}, []string{} }, problem.LevelUnknown},
		"no other listed host":     {2, func(m []*Machine) { m[0].Exporter = Silent }, problem.LevelUnknown},
	} {
		synctest.Test(t, func(t *testing.T) {
			o := scenario{Options: Options{Hosts: c.hosts, Rails: 1}, arrange: func(cluster *Cluster) (_, _ []string) {
				c.arrange(cluster.Machines)
				return nil, nil
			}}.play(t, nil)
			var said []string
			for _, finding := range o.Findings {
				if said = append(said, finding.Message); finding.Culprit != rack.CulpritPath {
					t.Errorf("it names %s", finding.Subject)
				}
			}
			for _, omission := range o.NotMeasured {
				said = append(said, omission.Message)
			}
			if o.Status != c.level || !strings.Contains(strings.Join(said, "\n"), want) {
				t.Errorf("got %s and %q, want %s and %q", o.Status, said, c.level, want)
			}
		})
	}
}
