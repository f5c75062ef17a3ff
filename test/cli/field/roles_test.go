package field

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestNVLinkBridge(t *testing.T) {
	unprivileged, counting, wide := fail("vpd", syscall.EACCES), set("counters/*", "0"), set("0000:0d:00.?/*_link_width", "16")
	for name, edits := range map[string][]edit{
		"by every sign":     nil,
		"by its VPD alone":  {counting, wide},
		"without root":      {unprivileged},
		"in a container":    {unprivileged, without("/counters")},
		"by a B300's board": {unprivileged, counting, wide, renamed("XX_0000000009", "NVD0000000079")},
		"under other names": {unprivileged, renamed("mlx5_", "ibp")},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t).sees("nvlink-bridge", edits...).raises().capacity(800).roles("CCiiii").says("role is internal", "NVLink")
			evidence := node.Evidence{Host: s.status.Host}
			for _, port := range evidence.Outward().Ports() {
				if port.Rate.Gbps != 400 {
					t.Errorf("a sweep may start from %s", port.ID)
				}
			}
		})
	}
	t.Run("a card that only looks like one", func(t *testing.T) {
		newSite(t).sees("nvlink-bridge", unprivileged, wide).roles("CCCCCC")
		newSite(t).sees("nvlink-bridge", unprivileged, counting).roles("CCCCCC")
	})
	newSite(t).sees("nvlink-bridge-init").raises().says("GPU fabric manager", "!The cable works")
}

func TestPlanesOfAnXDRCable(t *testing.T) {
	s := newSite(t).load(configOf(t, "xdr-smi")).sees("xdr-smi").raises().capacity(3200).roles("CCCCiiiiiiiiiiiiiiii").says("plane of the cable of mlx5_2")
	s.sees("xdr-smi", slices.Concat(down("mlx5_1/ports/1"), down("smi1/ports/?"))...).raises("link_down mlx5_1").capacity(3200)
	s.sees("xdr-smi", set("0000:09:00.0/current_link_width", "4")).raises("pcie_degraded mlx5_1")
	s.sees("xdr-smi", without("smi")).raises()
	s.sees("xdr-smi").sees("xdr-smi", without("0000:09:00.0")).raises("device_missing mlx5_1")
	newSite(t).sees("xdr-smi", renamed("smi", "aux"), set("mlx5_3/ports/1/rate", "400 Gb/sec (4X NDR)")).raises("link_outlier mlx5_3")
}

func TestRepresentors(t *testing.T) {
	newSite(t).sees("representors.before").raises().capacity(200).roles("Crrrr").sees("representors.after").raises().capacity(200).roles("Crrrr").
		sees("representors.after", without("ports/5"), without("uplink0r3")).raises().
		sees("representors.after", down("ports/?")...).raises("link_down mlx5_0")
	newSite(t).sees("representors.after", renamed("uplink0r", "a")).raises().roles("Crrrr")
}

func TestFourPlaneRoCEHasItsCablesAtEveryThirdPort(t *testing.T) {
	const device = "class/infiniband/mlx5_0"
	build := func(deadCable int) *tree.Archive {
		files := open(t, "representors.before", without("ports/"), without("uplink0"))
		put := func(name, value string) {
			harness.Must(t, files.Add(tree.Entry{Path: name, Kind: tree.Value, Text: value}))
		}
		for number := 1; number <= 12; number++ {
			port, netdev, state := fmt.Sprintf("%s/ports/%d/", device, number), fmt.Sprint("plane", number/3), "1: DOWN"
			if number%3 == 0 {
				put(port+"gid_attrs/ndevs/0", netdev)
				put(device+"/device/net/"+netdev+"/operstate", "up")
				put(device+"/device/net/"+netdev+"/phys_port_name", "p0")
			}
			if number%3 == 0 && number != deadCable {
				state = "4: ACTIVE"
			}
			put(port+"state", state)
			put(port+"phys_state", "5: LinkUp")
			put(port+"rate", "200 Gb/sec (2X NDR)")
			put(port+"link_layer", "Ethernet")
		}
		return files
	}
	newSite(t).seesTree(build(0)).raises().capacity(800).roles("iiCiiCiiCiiC").seesTree(build(6)).raises("link_down mlx5_0")
	newSite(t).seesTree(build(6)).raises("link_outlier mlx5_0")
}

func TestTwoFunctionsOnOneCable(t *testing.T) {
	const fixture = "one-cable-two-functions"
	s := newSite(t).configure("ports: [{device: roce.f0, rate_gbps: 200, count: 2}]").sees(fixture).raises().capacity(200).roles("CcSs")
	s.sees(fixture, down("roce?f0/ports/1")...).raises("link_down roce0f0").capacity(200)
	s.sees(fixture, set("0000:09:00.0/current_link_width", "1")).raises("pcie_degraded roce1f0")
	s.sees(fixture, without("qs0f0")).raises().capacity(200).roles("CcSs")
	s.sees(fixture, without("0000:05:00.0")).raises("device_missing roce0f0").capacity(200)
	t.Run("only the second is in use", func(t *testing.T) {
		newSite(t).sees(fixture, down("roce0f0/ports/1")...).raises().capacity(200).roles("scCs")
	})
	t.Run("two cards", func(t *testing.T) {
		newSite(t).sees(fixture, set("roce1f?/sys_image_guid", "0200:0000:00b0:0099")).capacity(400)
	})
}

func TestARuleOverrulesARole(t *testing.T) {
	newSite(t).configure("ports: [{device: mlx5_2, role: Cable}, {device: mlx5_1, role: internal}]").
		sees("nvlink-bridge").raises().roles("CiCiii").capacity(500).says("the rule on line 1 of the config says so")
}

func TestACloudsFrontEndFunctionComesAndGoes(t *testing.T) {
	const before, after = "azure-vf-revoked.before", "azure-vf-revoked.after"
	newSite(t).sees(before).sees(after).raises().serves(1, "ib_devices_elsewhere").sees(before).raises().serves(0, "ib_devices_elsewhere")
	newSite(t).sees(before).sees(before, without("0000:05:00.0")).raises("device_missing mlx5_ib0")
	newSite(t).configure("ports: [{device: mlx5_an0, rate_gbps: 40}]").sees(before).sees(after).raises("device_missing mlx5_an0")
	metal := set("product_name", "Compute Node")
	newSite(t).sees(before, metal).sees(after, metal).raises("device_missing mlx5_an0")
}

// with adds files, and links whose value starts with "->".
func with(t *testing.T, files *tree.Archive, namesAndValues ...string) *tree.Archive {
	for pair := range slices.Chunk(namesAndValues, 2) {
		entry := tree.Entry{Path: pair[0], Kind: tree.Value, Text: pair[1]}
		if target, isLink := strings.CutPrefix(pair[1], "->"); isLink {
			entry.Kind, entry.Text = tree.Link, target
		}
		harness.Must(t, files.Add(entry))
	}
	return files
}

func TestRepresentorsBesideABondedUplink(t *testing.T) {
	bonded := func(fixture string) *tree.Archive {
		return with(t, open(t, fixture), "class/infiniband/mlx5_0/ports/1/gid_attrs/ndevs/0", "bond0",
			"class/net/bond0/operstate", "up", "class/net/bond0/bonding/slaves", "uplink0")
	}
	newSite(t).seesTree(bonded("representors.before")).roles("Crrrr").seesTree(bonded("representors.after")).raises().capacity(200)
}

func TestABondOverTwoCardsIsTwoCables(t *testing.T) {
	bonded := func(edits ...edit) *tree.Archive {
		return with(t, open(t, "pod-moves.1", append(edits, set("ndevs/?", "bond0"))...), "class/net/bond0/operstate", "up", "class/net/bond0/speed", "800000",
			"class/net/bond0/bonding/slaves", "rail1 rail2", "class/net/rail1/speed", "400000", "class/net/rail2/speed", "400000")
	}
	newSite(t).seesTree(bonded()).raises().capacity(800).
		seesTree(bonded(append(down("mlx5_1/ports/1"), set("rail2/operstate", "down"))...)).raises("link_down mlx5_1").
		seesTree(bonded(without("0000:21:00.0/infiniband"))).raises("device_missing mlx5_1")
}

func TestTheSecondFunctionTakesOverTheCable(t *testing.T) {
	const fixture = "one-cable-two-functions"
	lent := []edit{without("0000:05:00.0/infiniband"), passedThrough("0000:05:00.0")}
	newSite(t).sees(fixture).sees(fixture, lent...).raises().capacity(200).sees(fixture, append(lent, down("roce1f0/ports/1")...)...).raises("link_down roce1f0")
	newSite(t).configure("ports: [{device: roce0f0, ignore: true}]").sees(fixture).sees(fixture, down("roce?f0/ports/1")...).raises("link_down roce1f0")
}
