//go:build fabric

package fabric

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func input(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	harness.Must(t, err)
	return string(content)
}

func hasPage(m harness.Metrics, name, label string) error {
	_, err := m.Value(name, label)
	return err
}

func TestUFMsSheets(t *testing.T) {
	t.Parallel()
	s := simulate(t, input(t, "small-fabric.net"))
	s.host = "H-0200000000e10000"
	s.manage(s.host, "SUBNET UP")
	plan := func(name string) string { return "--fabric.plan=" + s.write(name, input(t, name)) }
	for _, name := range []string{"ufm-p2p.csv", "ufm-p2p-split.csv"} {
		contains(t, s.run(0, "fabric", "links", plan(name)), "6 are up and in place")
	}
	equal(t, "problems", []string{
		"link_miswired: gpu02 mlx5_0 is cabled to leaf-a port 3, but the plan says leaf-a port 4; swap it with the cable of gpu02 mlx5_1, which is there",
		"link_miswired: gpu02 mlx5_1 is cabled to leaf-a port 4, but the plan says leaf-a port 3; swap it with the cable of gpu02 mlx5_0, which is there",
	}, s.list(1, "links", plan("ufm-p2p-crossed.csv")).messages())
	retitled := s.write("retitled.csv", strings.Replace(input(t, "ufm-p2p-crossed.csv"), "HCA/Port", "Interface", 1))
	contains(t, s.run(3, "fabric", "links", "--fabric.plan="+retitled), "Could not tell", "For 6 cables of the plan")
}

// The simulator's ports have GUIDs of their own, as those of older cards do.
func TestPortListsAsPlans(t *testing.T) {
	t.Parallel()
	f := railRack(2)
	storage := f.add("a08-p1-store-01 mlx4_0", false, 2)
	connect(f.node("leaf-0"), 3, storage, 1, "4xHDR")
	connect(f.node("leaf-1"), 3, storage, 2, "4xHDR")
	sound := managed(t, f.String())
	plans := []string{
		"--fabric.plan=" + sound.write("ports.txt", sound.diag("ibnetdiscover", "-p")),
		"--fabric.plan=" + sound.write("links.txt", sound.diag("iblinkinfo", "-l")),
		"--fabric.plan=" + sound.write("settings.txt", sound.diag("iblinkinfo", "-l", "-p", "--switches-only")),
	}
	for _, plan := range plans {
		contains(t, sound.run(0, "fabric", "links", "--problems", plan), "26 cables, of which 26 are up and in place")
	}
	refusal, err := sound.command(harness.Binary(t), "fabric", "--config.check", "--fabric.plan="+sound.write("grouped.txt", sound.diag("iblinkinfo"))).CombinedOutput()
	equal(t, "refused", true, err != nil)
	contains(t, string(refusal), "iblinkinfo without -l")

	connect(f.node("leaf-0"), 3, storage, 2, "4xHDR")
	connect(f.node("leaf-1"), 3, storage, 1, "4xHDR")
	s := managed(t, f.String())
	for _, plan := range plans {
		equal(t, plan, []string{
			"link_miswired: a08-p1-store-01 mlx4_0 port 1 is cabled to leaf-1 port 3, but the plan says leaf-0 port 3; swap it with the cable of a08-p1-store-01 mlx4_0 port 2, which is there",
			"link_miswired: a08-p1-store-01 mlx4_0 port 2 is cabled to leaf-0 port 3, but the plan says leaf-1 port 3; swap it with the cable of a08-p1-store-01 mlx4_0 port 1, which is there",
		}, s.list(1, "links", plan).messages())
	}
}

func TestSwitchesOfOneNameGetTheirGUIDs(t *testing.T) {
	t.Parallel()
	const factory = "Quantum-2 Mellanox Technologies"
	for _, description := range []string{factory, "leaf"} {
		t.Run(description, func(t *testing.T) {
			t.Parallel()
			s := simulate(t, strings.ReplaceAll(input(t, "unmanaged.net"), factory, description))
			harness.SetPort(t, s.sysfs, "ibsim0", "rate", "10 Gb/sec (4X SDR)")
			s.host = "H-1"
			s.manage(s.host, "SUBNET UP")
			switches := s.list(1, "switches").Switches // The file gives no rates, so its links are capped.
			near, far := description+" ("+switches[0].GUID+")", description+" ("+switches[1].GUID+")"
			equal(t, "the name in JSON", description, switches[0].Name)
			contains(t, s.run(1, "fabric", "links"), near, far)

			held := s.run(0, "hold", "1h", far)
			contains(t, held, "2 swept cables", `'switch="`+far+`"'`)
			equal(t, "the other switch is named", false, strings.Contains(held, near))
			s.run(0, "hold", "0s", far)

			exporter := s.serve("--collector.fabric", "--collector.neighbor", "--fabric.interval=100ms", "--health.confirm=0s")
			m := s.scrapeUntil(exporter, func(m harness.Metrics) error {
				return errors.Join(neighborKnown(m), m.Is(1, "ib_fabric_link_info", "name="+near, "neighbor="+far))
			})
			if description == factory { // A host cannot know that a name of the operator's choice is not unique.
				harness.Must(t, errors.Join(m.Is(1, "ib_neighbor_info", "neighbor="+near), m.Is(1, "ib_port_switch_info", "switch="+near)))
				contains(t, s.run(0, "hold", "1m", near), "1 port", `'switch="`+near+`"'`)
				s.run(0, "hold", "0s", near)
			}
			s.do(`Unlink "S-1"[7]`)
			s.scrapeUntil(exporter, func(m harness.Metrics) error {
				return hasPage(m, "ib_fabric_incident_page_info", "summary=The link from "+near+" port 7 to "+far+" port 7 is down")
			})
		})
	}
}

func TestAHostIsWarnedOfItsTwinPortModule(t *testing.T) {
	t.Parallel()
	const leaf, described = "A09-P1-IBLEAF-04-04", "MF0;A09-P1-IBLEAF-04-04:MQM9701/U1"
	f := &topology{header: "devid=0xd2f2\n"}
	own, other := f.add("a08-p1-dgx-04-c01 mlx5_0", false, 1), f.add("a08-p1-dgx-04-c02 mlx5_0", false, 1)
	connect(f.add(described, true, 65), 17, own, 1, "4xHDR")
	connect(f.node(described), 18, other, 1, "4xHDR")
	s := managed(t, f.String())
	sweep := s.write("sweep.json", s.run(0, "fabric", "links", "--format=json"))
	exporter := s.serve("--collector.neighbor", "--health.confirm=0s", "--probe.topology-file="+sweep)
	m := s.scrapeUntil(exporter, func(m harness.Metrics) error {
		return errors.Join(neighborKnown(m), m.Is(1, "ib_port_declared_switch_info"))
	})
	harness.Must(t, errors.Join(
		m.Is(1, "ib_neighbor_info", "neighbor="+described, "neighbor_port=17"),
		m.Is(1, "ib_neighbor_faceplate_info", "neighbor_port=17", "port_name=9/1 (IB port 17)"),
	))
	harness.SetPort(t, s.sysfs, "ibsim0", "rate", "50 Gb/sec (1X HDR)")
	m = s.scrapeUntil(exporter, func(m harness.Metrics) error {
		return hasPage(m, "ib_incident_page_info", "cabled_to="+leaf+" port 9/1 (IB port 17)")
	})
	const pulling = "Careful: pulling the module in cage 9 of " + leaf + " also takes down "
	contains(t, s.run(2, "check", "--collector.neighbor", "--format=json"),
		pulling+"any other link of that cage.", `"port": 17`, `"faceplate": "9/1"`)
	description := string(m.Select("ib_incident_page_info")[0].Metric["description"])
	contains(t, description, pulling+"the link to a08-p1-dgx-04-c02 mlx5_0. Drain that node first. Lanes are missing")
}
