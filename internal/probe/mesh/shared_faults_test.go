package mesh_test

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

func withKnownLeaves(t *testing.T, machines, leafHosts int) *meshsim.Cluster {
	t.Helper()
	c := meshsim.New(meshsim.Options{
		Machines: machines, Rails: 1, LeafHosts: leafHosts, Seed: 1, KnownSwitches: true, Settings: mesh.DefaultSettings(),
	})
	t.Cleanup(c.Close)
	return c
}

// On a small switch the same few ports retest each other, and pass many probes between two outages.
func TestASmallSwitchThatKeepsFailingBlamesNoPort(t *testing.T) {
	for name, test := range map[string]struct{ machines, leafHosts, faultyLeaf int }{
		"the only switch": {4, 4, 0},
		"a leaf of two":   {12, 2, 1},
	} {
		t.Run(name, func(t *testing.T) {
			c := withKnownLeaves(t, test.machines, test.leafHosts)
			c.Start()
			c.Run(interval + time.Minute)
			for range 10 {
				c.Fabric[0].Leaves = map[int]meshsim.Fault{test.faultyLeaf: meshsim.Dead}
				expectList(t, "blamed in an outage", everBlamed(c, 30*time.Second))
				c.Fabric[0].Leaves = nil
				expectList(t, "blamed between outages", everBlamed(c, time.Minute))
			}
		})
	}
}

// It passes the probes that it starts on its real leaf, and fails those of its supposed mates, who call it.
func TestAMovedHostBehindDeadUplinksIsNotBlamedForItsAnswers(t *testing.T) {
	c := withKnownLeaves(t, 24, 8)
	moved := c.Hosts[8]
	for _, m := range c.Hosts {
		leaf := m.Leaf()
		if m == moved {
			leaf = 0
		}
		m.ChangePorts(func(ports []engine.Port) []engine.Port {
			ports[0].Switch = link.SwitchIDs{Declared: meshsim.LeafName(leaf)}
			return ports
		})
	}
	c.Start()
	c.Run(interval + time.Minute)
	c.Fabric[0].Uplinks = map[int]meshsim.Fault{moved.Leaf(): meshsim.Dead}
	expectList(t, "blamed", everBlamed(c, interval))
}
