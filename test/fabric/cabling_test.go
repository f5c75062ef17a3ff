//go:build fabric

package fabric

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// railRack has hosts of 4 rails, a leaf for each rail, and 4 spines on the leaves' last ports. Its nodes claim to be NVIDIA's.
func railRack(hosts int) *topology {
	const rails, spines = 4, 4
	f := &topology{header: "vendid=0x2c9\n"}
	for i := range hosts * rails {
		f.add(fmt.Sprintf("gpu%02d mlx5_%d", 1+i/rails, i%rails), false, 1)
	}
	for s := range spines {
		f.add(fmt.Sprint("spine-", s), true, rails+1)
	}
	for rail := range rails {
		leaf := f.add(fmt.Sprint("leaf-", rail), true, hosts+1+spines)
		for h := range hosts {
			connect(leaf, 1+h, f.nodes[h*rails+rail], 1, "4xHDR")
		}
		for s := range spines {
			connect(leaf, hosts+2+s, f.node(fmt.Sprint("spine-", s)), 1+rail, "4xHDR")
		}
	}
	return f
}

// csv is the plan that a person would write, with no GUIDs. shift puts each host so many ports further on.
func (f *topology) csv(shift int) string {
	rows := "Switch,Port,Host,Port\r\n"
	for _, n := range f.nodes {
		for port, c := range n.cables {
			if c == nil || c.ends[0] != n {
				continue
			}
			if host, device, isHost := strings.Cut(c.ends[1].name, " "); isHost {
				rows += fmt.Sprintf("%s,%d,%s,%s\r\n", n.name, port+shift, host, device)
			} else if shift == 0 {
				rows += fmt.Sprintf("%s,%d,%s,%d\r\n", n.name, port, host, c.ports[1])
			}
		}
	}
	return rows
}

func (f *topology) unplug(name string, port int) {
	c := f.node(name).cables[port]
	c.ends[0].cables[c.ports[0]], c.ends[1].cables[c.ports[1]] = nil, nil
}

func (l listing) messages() (list []string) {
	for _, problem := range l.Problems {
		list = append(list, problem.Problem+": "+problem.Message)
	}
	return list
}

func TestARailOptimizedRack(t *testing.T) {
	t.Parallel()
	f := railRack(8)
	sound := managed(t, f.String())
	contains(t, sound.run(0, "fabric", "links", "--problems"), "48 links, 0 problems", "the 4 leaves that serve one rail each")
	plans := []string{
		"--fabric.plan=" + sound.write("plan.txt", sound.diag("ibnetdiscover")),
		"--fabric.plan=" + sound.write("plan.json", sound.run(0, "fabric", "links", "--format=json")),
		"--fabric.plan=" + sound.write("plan.csv", f.csv(0)),
	}
	for _, plan := range plans {
		contains(t, sound.run(0, "fabric", "links", "--problems", plan), "48 links, 0 problems", "48 are up and in place")
	}

	connect(f.node("leaf-0"), 3, f.node("gpu03 mlx5_1"), 1, "4xHDR")
	connect(f.node("leaf-1"), 3, f.node("gpu03 mlx5_0"), 1, "4xHDR")
	f.unplug("leaf-2", 11)
	f.unplug("leaf-3", 6)
	s := managed(t, f.String())
	equal(t, "problems with no plan", []string{
		"link_miswired: gpu03 mlx5_0 is cabled to leaf-1 port 3, but that leaf serves mlx5_1; swap it with the cable of gpu03 mlx5_1, in leaf-0 port 3",
		"link_miswired: gpu03 mlx5_1 is cabled to leaf-0 port 3, but that leaf serves mlx5_0; swap it with the cable of gpu03 mlx5_0, in leaf-1 port 3",
		"uplinks_missing: leaf-2 has 3 uplinks, where 3 leaves like it have 4; it lacks 1 to spine-1",
	}, s.list(1, "links").messages())
	contains(t, strings.Join(strings.Fields(s.run(1, "fabric", "links", "--problems")), " "),
		"Missing cables (1) FROM PORT TO PORT leaf-2 11 spine-1 3 ")
	equal(t, "switches with problems", 3, len(s.list(1, "switches", "--problems").Switches))
	for _, plan := range plans {
		equal(t, plan, []string{
			"link_miswired: gpu03 mlx5_0 is cabled to leaf-1 port 3, but the plan says leaf-0 port 3; swap it with the cable of gpu03 mlx5_1, which is there",
			"link_miswired: gpu03 mlx5_1 is cabled to leaf-0 port 3, but the plan says leaf-1 port 3; swap it with the cable of gpu03 mlx5_0, which is there",
			"link_miswired: the plan's cable from leaf-2 port 11 to spine-1 port 3 is missing: the port is down (Polling)",
			"link_miswired: the plan's cable from leaf-3 port 6 to gpu06 mlx5_3 is missing: the port is down (Polling)",
		}, s.list(1, "links", plan).messages())
	}

	exporter := s.serve("--collector.fabric", "--fabric.interval=100ms", plans[2])
	awaitMiswired := func(count float64) harness.Metrics {
		t.Helper()
		return s.scrapeUntil(exporter, func(m harness.Metrics) error {
			return m.Is(count, "ib_fabric_cabling_problems", "problem=link_miswired")
		})
	}
	m := awaitMiswired(4)
	equal(t, "served problems", sorted(f.end("leaf-0", 3)+" warning link_miswired", f.end("leaf-1", 3)+" warning link_miswired"), servedProblems(m))
	harness.Must(t, m.Is(1, "ib_fabric_cabling_problem_info", "reason=missing", "cable="+f.end("leaf-3", 6), "subject=gpu06 mlx5_3"))

	sound.write("plan.csv", "Switch,Port,Host\nleaf-0,one,gpu01\n")
	s.scrapeUntil(exporter, func(m harness.Metrics) error {
		return errors.Join(m.Is(0, "ib_fabric_plan_success"), m.Is(48, "ib_fabric_plan_cables"))
	})
	awaitMiswired(4)
	contains(t, s.run(0, "forget", "gpu03", "leaf-2:11"), "Accepted link_miswired on "+f.end("leaf-0", 3), "Accepted link_miswired on "+f.end("leaf-2", 11))
	harness.Must(t, awaitMiswired(1).Is(3, "ib_fabric_cabling_accepted_problems"))
	s.run(1, "forget", "--cabling", "gpu07")
	equal(t, "all that is left", "Accepted link_miswired on "+f.end("leaf-3", 6)+" as deliberate.\n", s.run(0, "forget", "--cabling"))
	awaitMiswired(0)
}

func TestSeriesAreBoundedWhenThePlanIsWhollyWrong(t *testing.T) {
	t.Parallel()
	f := railRack(40)
	s := managed(t, f.String())
	exporter := s.serve("--collector.fabric", "--fabric.plan="+s.write("plan.csv", f.csv(1)))
	m := s.scrapeUntil(exporter, func(m harness.Metrics) error { return m.Is(160, "ib_fabric_cabling_problems", "problem=link_miswired") })
	equal(t, "series of problems", []int{100, 200}, []int{len(m.Select("ib_fabric_cabling_problem_info")), len(m.Select("ib_fabric_problem"))})
}
