package field

import (
	"slices"
	"strings"
	"testing"
)

// otherBoard leaves a bridge to be told by how it behaves.
var otherBoard = renamed("MT_0000001121", "XX_0000000042")

func bridgeState(state, physical string) []edit {
	return []edit{set("ibp*/ports/1/state", state), set("ibp*/ports/1/phys_state", physical)}
}

func TestANVLinkBridgeInAGuest(t *testing.T) {
	wide := set("*_link_width", "16")
	states := map[string][]edit{
		"active": nil,
		"down":   append(bridgeState("1: DOWN", "3: Disabled"), set("ibp*/ports/1/rate", "10 Gb/sec (4X SDR)")),
		"init":   bridgeState("2: INIT", "5: LinkUp"),
	}
	for name, signs := range map[string][]edit{
		"by every sign":         nil,
		"by its board alone":    {wide, set("counters/*", "0")},
		"on another board":      {otherBoard},
		"in a container":        {otherBoard, without("/counters")},
		"with no PCIe link":     {otherBoard, without("_link_")},
		"in another cloud":      {otherBoard, set("sys_vendor", "Google"), set("product_name", "Google Compute Engine")},
		"in a guest that hides": {otherBoard, set("sys_vendor", "Example"), set("product_name", "Node")},
		"under names of others": {otherBoard, renamed("ibp11", "mlx5_")},
	} {
		for state, edits := range states {
			t.Run(name+", "+state, func(t *testing.T) {
				newSite(t).sees("guest-bridge", slices.Concat(edits, signs)...).raises().capacity(3200).
					says("role is internal", "NVLink", "!subnet manager")
			})
		}
	}
	for name, edits := range map[string][]edit{
		"a card on a wide link": {wide},
		"a card that counts":    {set("counters/*", "0")},
		"virtual functions":     {set("ibp*/ports/1/cap_mask", "0xa751ec48")},
		"two cards":             {set("ibp115s0f0/sys_image_guid", "0200:0000:00c1:0f01")},
	} {
		t.Run("not "+name, func(t *testing.T) {
			newSite(t).sees("guest-bridge", append(edits, otherBoard)...).capacity(3400)
		})
	}
}

func TestABridgesLastFunctionKeepsItsRole(t *testing.T) {
	newSite(t).sees("guest-bridge", otherBoard).
		sees("guest-bridge", append(bridgeState("2: INIT", "5: LinkUp"), otherBoard, without("0000:74:00.0"))...).
		raises("device_missing ibp116s0f0").capacity(3200)
}

func TestALostBridgeIsOneFinding(t *testing.T) {
	const addresses = "0000:0d:00.0 0000:0d:00.1 0000:0d:00.2 0000:0d:00.3"
	gone := without("0000:0d:00.")
	newSite(t).sees("nvlink-bridge").sees("nvlink-bridge", gone).raises("device_missing mlx5_2").capacity(800).
		says("the NVLink bridge has lost mlx5_2, mlx5_3, mlx5_4 and mlx5_5", "forget "+addresses).
		sees("nvlink-bridge").raises()
	upgraded(t, "nvlink-bridge").sees("nvlink-bridge").sees("nvlink-bridge", gone).raises("device_missing mlx5_2")
	newSite(t).sees("guest-bridge").sees("guest-bridge", without("0000:73:00.0"), without("0000:74:00.0")).
		raises("device_missing ibp115s0f0")
	t.Run("its driver lets go of it", func(t *testing.T) {
		var unbound []edit
		for _, address := range strings.Fields(addresses) {
			unbound = append(unbound, without(address+"/infiniband"), without(address+"/driver"))
		}
		newSite(t).sees("nvlink-bridge").sees("nvlink-bridge", unbound...).raises("device_missing mlx5_2").says("still on the PCI bus")
	})
	t.Run("its first function is ignored", func(t *testing.T) {
		newSite(t).configure("ports: [{device: mlx5_2, ignore: true}]").sees("nvlink-bridge").
			sees("nvlink-bridge", gone).raises("device_missing mlx5_3")
	})
}

func TestABridgeThatNeverWorkedIsOneFinding(t *testing.T) {
	var failed, unbound []edit
	for _, function := range []string{"0", "1", "2", "3"} {
		failed = append(failed, without("0000:0d:00."+function+"/infiniband"))
		unbound = append(unbound, without("0000:0d:00."+function+"/driver"))
	}
	unbound = append(unbound, failed...)
	const selector = `pci_address: '0000:0d:00\..', ignore: true`
	newSite(t).sees("nvlink-bridge", unbound...).raises("driver_missing 0000:0d:00.0").says("all 4 functions", selector)
	newSite(t).sees("nvlink-bridge", failed...).raises("device_failed 0000:0d:00.0")
	newSite(t).configure("ports: [{"+selector+"}]").sees("nvlink-bridge", unbound...).raises()
	newSite(t).configure("ports: [{pci_address: '0000:0d:00.0', ignore: true}]").sees("nvlink-bridge", unbound...).
		raises("driver_missing 0000:0d:00.1")
}

func TestAnIdleFabricManagerIsNamedBesideItsPorts(t *testing.T) {
	const reason = "NVLink bridge: awaits"
	newSite(t).sees("nvlink-bridge").says("!" + reason)
	for line := range strings.Lines(newSite(t).sees("nvlink-bridge-init").text()) {
		if strings.Contains(line, "mlx5_2:1") && strings.Contains(line, "INIT") && strings.Contains(line, reason) {
			return
		}
	}
	t.Error("the port's row lacks the reason")
}

func TestAnAdapterThatLeavesWithItsCable(t *testing.T) {
	const plugged, pulled = "spark-unplug.1", "spark-unplug.2"
	newSite(t).sees(plugged).raises().capacity(200).sees(pulled).raises("device_missing roceP2p1s0f0").capacity(200).
		says("Check its cable", "rocep1s0f0, on the same cable", "forget 0002:01:00.0 0000:01:00.0", "!lspci").
		sees(plugged).raises()
	for name, spelling := range map[string]edit{
		"an older kernel": renamed("pcie_hotplug", "cx7_dbg"), "another maker": renamed("MTKP0001", "ACME0007"),
	} {
		t.Run(name, func(t *testing.T) {
			newSite(t).sees(plugged, spelling).sees(pulled, spelling).raises("device_missing roceP2p1s0f0").says("Check its cable")
		})
	}
	newSite(t).sees(pulled).says("until a cable is plugged in")
	t.Run("two cables", func(t *testing.T) {
		newSite(t).sees(plugged, set("state", "4: ACTIVE"), set("phys_state", "5: LinkUp")).sees(pulled).
			raises("device_missing roceP2p1s0f0", "device_missing roceP2p1s0f1")
	})
	t.Run("a machine that does not unplug", func(t *testing.T) {
		newSite(t).sees(plugged).sees(pulled, set("hotplug_enabled", "0")).raises("device_missing roceP2p1s0f0").
			says("lspci", "!Check its cable")
	})
	t.Run("only the second function goes", func(t *testing.T) {
		newSite(t).sees(plugged).sees(plugged, without("0000:01:00.")).raises("device_missing rocep1s0f0")
	})
}

// Such a card has four functions too, and each of its two PCIe links is too narrow for a port.
func TestASocketDirectCardInAContainerIsNoBridge(t *testing.T) {
	newSite(t).sees("spark-unplug.1", set("link_layer", "InfiniBand"), without("/counters"), set("sys_vendor", "QEMU")).says("!NVLink")
}
