package mesh_test

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

func latencyOnly(ports []engine.Port) []engine.Port {
	ports[0].LatencyOnly = true
	return ports
}

func TestProbesBeginOnceTheVerbsLibraryIsInstalled(t *testing.T) {
	c := newCluster(t, 4, 1)
	late := c.Hosts[0]
	late.LacksVerbs = true
	c.Start()
	c.Run(2 * time.Minute)
	expect(t, "without the library", late.Node.View().Ports[0].Unusable, probe.NoVerbs)

	late.LacksVerbs = false
	c.Run(time.Minute)
	expect(t, "with the library", late.Node.View().Ports[0].Unusable, "")
	expect(t, "bandwidth probes", count(late, probe.Bandwidth, "") >= 3, true)
	c.Run(interval)
	expect(t, "callers", late.Node.View().Ports[0].Callers, 3)
}

// join asks an introducer for the members of a group, as a member of it.
func join(introducer, member *meshsim.Machine) []string {
	return introducer.Node.Hello(peer.Hello{Entry: member.Address, Rail: "mlx5_0:1", Introduce: "leaf"}).Introduced
}

func TestIntroductionsExpireOnANodeWithoutBandwidthRounds(t *testing.T) {
	for name, change := range map[string]func([]engine.Port) []engine.Port{
		"latency only": latencyOnly,
		"no port":      func([]engine.Port) []engine.Port { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, 3, 1)
			introducer, gone, staying := c.Hosts[0], c.Hosts[1], c.Hosts[2]
			introducer.ChangePorts(change)
			introducer.Start()
			join(introducer, gone)
			c.Run(2 * interval)
			expectList(t, "members", join(introducer, staying), gone.Address, staying.Address)
			c.Run(2 * interval)
			expectList(t, "members later", join(introducer, staying), staying.Address)
		})
	}
}

func TestANodeWithoutAPeerListIntroducesItsCallers(t *testing.T) {
	c := newCluster(t, 3, 1)
	c.List(nil)
	c.Hosts[0].Start()
	join(c.Hosts[0], c.Hosts[1])
	expectList(t, "members", join(c.Hosts[0], c.Hosts[2]), c.Hosts[1].Address, c.Hosts[2].Address)
}

func TestAPortWithoutBandwidthRoundsForgetsOldStrangers(t *testing.T) {
	c := newCluster(t, 12, 1)
	repaired := c.Hosts[0]
	repaired.ChangePorts(latencyOnly)
	repaired.Links[0].Network = 1
	strangers := func() int { return repaired.Node.Hello(peer.Hello{}).Ports[0].Reach.Strangers }
	c.Start()
	c.Run(5 * time.Minute)
	expect(t, "strangers while it is cut off", strangers(), 11)
	repaired.Links[0].Network = 0
	c.Run(12 * interval)
	expect(t, "strangers long after the repair", strangers(), 0)
}
