package field

import (
	"slices"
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
