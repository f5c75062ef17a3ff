package mesh_test

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

func roceCluster(t *testing.T, machines int, counters meshsim.Counters) *meshsim.Cluster {
	t.Helper()
	c := newCluster(t, machines, 1)
	for _, m := range c.Hosts {
		m.Links[0].Counters = counters
		m.ChangePorts(func(ports []engine.Port) []engine.Port { ports[0].Layer = link.Ethernet; return ports })
	}
	c.Start()
	return c
}

func TestOwnProbesAreNoJobHoweverTheyAreCounted(t *testing.T) {
	for name, counters := range map[string]meshsim.Counters{
		"twice": meshsim.Twice, "every second": meshsim.EverySecond, "one read late": meshsim.OneReadLate,
	} {
		t.Run(name, func(t *testing.T) {
			c := roceCluster(t, 4, counters)
			c.Run(3 * interval)
			for _, m := range c.Hosts {
				expect(t, "skips", count(m, probe.Bandwidth, probe.Busy)+count(m, probe.Bandwidth, probe.Overlapped), 0)
				expect(t, "measured", count(m, probe.Bandwidth, "") >= 9, true)
			}
			beginJob(c.Hosts[0])
			c.Run(20 * time.Second)
			expect(t, "a job is still seen", c.Hosts[0].Node.View().Ports[0].Busy, true)
		})
	}
}

func TestAJobWithHalfTheLinkIsSeenWhereTheNetdevDoesNotCountRDMA(t *testing.T) {
	c := roceCluster(t, 2, meshsim.Prompt)
	c.Run(2 * time.Minute)
	near, far := c.Hosts[0], c.Hosts[1]
	for before := near.Links[0].Streamed; near.Links[0].Streamed == before; {
		c.Run(time.Millisecond)
	}
	const halfTheLink = 0.95 * 50e9 / 2 / 4096
	near.SetTraffic(halfTheLink)
	c.Run(time.Minute)
	expect(t, "overlapped", count(near, probe.Bandwidth, probe.Overlapped)+count(far, probe.Bandwidth, probe.Overlapped), 1)
}

func TestANetdevThatStartsToCountRDMADoesNotStopProbes(t *testing.T) {
	c := roceCluster(t, 4, meshsim.Prompt)
	c.Run(interval)
	changed := c.Hosts[0]
	changed.Links[0].Counters = meshsim.Twice
	c.Run(2 * interval)
	before := count(changed, probe.Bandwidth, "")
	c.Run(2 * interval)
	expect(t, "measured", count(changed, probe.Bandwidth, "")-before >= 6, true)
}
