package mesh_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh"
	"github.com/ib-exporter/ib_exporter/test/sim/meshsim"
)

const interval = 15 * time.Minute

// newCluster is a quiet cluster with the default settings, not yet started.
func newCluster(t *testing.T, machines, rails int) *meshsim.Cluster {
	t.Helper()
	c := meshsim.New(meshsim.Options{Machines: machines, Rails: rails, Seed: 1, Settings: mesh.DefaultSettings()})
	t.Cleanup(c.Close)
	return c
}

// settled is a cluster that has had its first round.
func settled(t *testing.T, machines, rails int) *meshsim.Cluster {
	t.Helper()
	c := newCluster(t, machines, rails)
	c.Start()
	c.Run(2 * time.Minute)
	return c
}

func beginJob(m *meshsim.Machine) { m.SetTraffic(meshsim.JobPacketsPerSecond) }

func peersOf(m *meshsim.Machine) (peers []string) {
	for _, path := range m.Node.View().Paths {
		peers = append(peers, path.Peer)
	}
	return peers
}

func pathTo(t *testing.T, from, to *meshsim.Machine) probe.Path {
	t.Helper()
	paths := from.Node.View().Paths
	i := slices.IndexFunc(paths, func(path probe.Path) bool { return path.Peer == to.Name })
	if i < 0 {
		t.Fatalf("%s has no path to %s, only to %v", from.Name, to.Name, peersOf(from))
	}
	return paths[i]
}

// count sums a machine's probes that ended one way.
func count(m *meshsim.Machine, kind probe.Kind, reason probe.Reason) (total uint64) {
	for _, c := range m.Node.View().Counts {
		if c.Kind == kind && c.Reason == reason {
			total += c.Total
		}
	}
	return total
}

// blamed lists the problems now, like "gpu3 mlx5_0 probe_slow".
func blamed(c *meshsim.Cluster) (problems []string) {
	for _, m := range c.Hosts {
		if m.Node != nil {
			for _, problem := range probe.WorstBlames(m.Node.Blames()) {
				problems = append(problems, fmt.Sprintf("%s %s %s", m.Name, problem.Port.Device, problem.Kind))
			}
		}
	}
	return problems
}

// everBlamed runs the cluster and lists every problem that shows meanwhile.
func everBlamed(c *meshsim.Cluster, d time.Duration) (problems []string) {
	const step = 5 * time.Second
	for range d / step {
		c.Run(step)
		problems = append(problems, blamed(c)...)
		slices.Sort(problems)
		problems = slices.Compact(problems)
	}
	return problems
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectList(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}
