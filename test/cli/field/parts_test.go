package field

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/monitor/snapshot"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// fitted is one card of a host. It has no device if its name is empty.
type fitted struct {
	name, slot, label, deviceID, board, rate string
	bus, guid                                int
}

// tenRails are mlx5_0 to mlx5_9, in slots 1 to 10 and on buses 0x10 to 0x19.
func tenRails() (cards []fitted) {
	for i := range 10 {
		cards = append(cards, fitted{
			name: fmt.Sprint("mlx5_", i), slot: fmt.Sprint(i + 1), bus: 0x10 + i, guid: 0xa0 + i,
			deviceID: "0x1021", board: "MT_0000000838", rate: "400 Gb/sec (4X NDR)",
		})
	}
	return cards
}

func hostOf(t *testing.T, cards []fitted, edits ...edit) *tree.Archive {
	t.Helper()
	archive := &tree.Archive{}
	add := func(kind tree.Kind, path, text string) {
		entry := tree.Entry{Path: path, Kind: kind, Text: text}
		for _, change := range edits {
			entry, _ = change(entry)
		}
		harness.Must(t, archive.Add(entry))
	}
	values := func(dir string, files map[string]string) {
		for name, value := range files {
			add(tree.Value, dir+"/"+name, value+"\n")
		}
	}
	for _, card := range cards {
		address := fmt.Sprintf("0000:%02x:00.0", card.bus)
		function := "devices/pci0000:00/0000:00:01.0/" + address
		values(function, map[string]string{"class": "0x020700", "vendor": "0x15b3", "device": card.deviceID, "label": card.label})
		add(tree.Link, "bus/pci/devices/"+address, "../../../"+function)
		add(tree.Link, function+"/driver", "../../../../bus/pci/drivers/mlx5_core")
		if card.slot != "" {
			values("bus/pci/slots/"+card.slot, map[string]string{"address": strings.TrimSuffix(address, ".0")})
		}
		if card.name == "" {
			continue
		}
		device := function + "/infiniband/" + card.name
		values(device, map[string]string{
			"node_guid": fmt.Sprintf("a088:c203:0000:%04x", card.guid), "board_id": card.board, "node_type": "1: CA",
			"ports/1/state": "4: ACTIVE", "ports/1/phys_state": "5: LinkUp", "ports/1/rate": card.rate, "ports/1/link_layer": "InfiniBand",
		})
		add(tree.Link, device+"/device", "../../../"+address)
		add(tree.Link, "class/infiniband/"+card.name, "../../"+device)
	}
	return archive
}

// withoutThird takes the third card out, and hands its name and those after it down, as the kernel does at boot.
func withoutThird(cards []fitted) []fitted {
	cards = slices.Delete(slices.Clone(cards), 2, 3)
	for i := range cards {
		cards[i].name = fmt.Sprint("mlx5_", i)
	}
	return cards
}

const thirdCard = "the card in slot 3 (ConnectX-7, board MT_0000000838, GUID 0xa088c203000000a2, PCI 0000:12:00.0)"

func TestALostCardKeepsItsSlotModelAndGUID(t *testing.T) {
	s := newSite(t).seesTree(hostOf(t, tenRails())).raises().says("10 of 10 cables active")
	s.seesTree(hostOf(t, withoutThird(tenRails()))).raises("device_missing 0000:12:00.0").
		says(thirdCard+", formerly mlx5_2, is gone", "!mlx5_2 is gone", "9 of 10 cables active",
			"0000:12:00.0 (gone) slot 3 ConnectX-7 MT_0000000838 0xa088c203000000a2", "mlx5_2 slot 4 ConnectX-7").
		serves(1, "ib_device_card_info", "device=0000:12:00.0", "place=slot 3", "model=ConnectX-7", "node_guid=0xa088c203000000a2").
		serves(1, "ib_device_card_info", "device=mlx5_2", "place=slot 4")
	t.Log(s.text())
	if page := s.status.Verdict.Incidents.Incidents[0].Page.Summary; !strings.HasPrefix(page, thirdCard) {
		t.Errorf("the page says: %s", page)
	}
}

func TestALostCardIsNamedAlthoughTheNextHasTakenItsAddress(t *testing.T) {
	renumbered := withoutThird(tenRails())
	for i := range renumbered {
		renumbered[i].bus = 0x10 + i
	}
	s := newSite(t).seesTree(hostOf(t, tenRails()))
	for range 2 {
		s.seesTree(hostOf(t, renumbered)).raises("device_missing mlx5_9").says(thirdCard+" is gone", "!the card in slot 10")
	}
	s.seesTree(hostOf(t, tenRails())).raises()
}

func TestANewCardAtAnotherAddress(t *testing.T) {
	cards := tenRails()
	s := newSite(t).seesTree(hostOf(t, cards))
	cards[2].bus, cards[2].guid = 0x77, 0xff
	s.seesTree(hostOf(t, cards)).raises("device_missing 0000:12:00.0").
		says(thirdCard + ", formerly mlx5_2, is gone; its slot now holds mlx5_2 (ConnectX-7, board MT_0000000838)")
}

func TestWhereACardIsSaidToBe(t *testing.T) {
	for want, change := range map[string]func([]fitted){
		"the card labelled Embedded NIC 1 (": func(c []fitted) { c[2].slot, c[2].label = "", "Embedded NIC 1" },
		"the card in slot 3 (":               func(c []fitted) { c[2].label = "Onboard - Other" },
		"the card at PCI 0000:12:00.0 (":     func(c []fitted) { c[2].slot = "" },
	} {
		cards := tenRails()
		change(cards)
		newSite(t).seesTree(hostOf(t, cards)).seesTree(hostOf(t, withoutThird(cards))).says(want)
	}
}

func TestASlotThatCannotBeToldFromAnotherIsNotNamed(t *testing.T) {
	cards := tenRails()
	cards[0].slot, cards[1].slot, cards[3].slot = "0", "3-1", "A-1"
	s := newSite(t).seesTree(hostOf(t, cards))
	for device, place := range []string{"PCI 0000:10:00.0", "PCI 0000:11:00.0", "PCI 0000:12:00.0", "slot A-1"} {
		s.serves(1, "ib_device_card_info", fmt.Sprint("device=mlx5_", device), "place="+place)
	}
}

func TestTheSlotAboveASwitchIsTheCardsOnlyIfTheSwitchIs(t *testing.T) {
	for vendor, place := range map[string]string{"0x15b3": "slot 7", "0x1000": "PCI 0000:1a:00.0"} {
		files := open(t, "../gpu-rails")
		const upstream = "devices/pci0000:17/0000:17:01.0/0000:18:00.0"
		for path, value := range map[string]string{
			"bus/pci/slots/7/address": "0000:18:00", upstream + "/vendor": vendor, upstream + "/0000:19:00.0/vendor": vendor,
		} {
			harness.Must(t, files.Add(tree.Entry{Path: path, Kind: tree.Value, Text: value}))
		}
		newSite(t).seesTree(files).serves(1, "ib_device_card_info", "device=mlx5_0", "place="+place)
	}
}

func TestAGuestsSlotsAreNotReal(t *testing.T) {
	files := hostOf(t, tenRails())
	harness.Must(t, files.Add(tree.Entry{Path: "class/dmi/id/sys_vendor", Kind: tree.Value, Text: "QEMU"}))
	newSite(t).seesTree(files).serves(1, "ib_device_card_info", "device=mlx5_2", "place=PCI 0000:12:00.0")
}

func TestASnapshotKeepsSlotsAndLabels(t *testing.T) {
	cards := tenRails()
	cards[0].slot, cards[0].label = "", "Embedded NIC 1"
	saved, err := snapshot.Take(t.Context(), hostOf(t, cards), snapshot.Options{
		Node: "a08-p1-dgx-04-c01", Allows: func(string) bool { return true }, Anonymize: true,
	})
	harness.Must(t, err)
	replay, err := tree.ParseArchive(saved)
	harness.Must(t, err)
	newSite(t).seesTree(replay).says("mlx5_0 Embedded NIC 1 ConnectX-7", "mlx5_9 slot 10 ConnectX-7")
}

func TestAPortsProblemAndItsPageNameTheSlot(t *testing.T) {
	const clause = "; the port is on the card in slot 3"
	s := newSite(t).seesTree(hostOf(t, tenRails())).seesTree(hostOf(t, tenRails(), down("mlx5_2/ports/1")...)).
		raises("link_down mlx5_2").says(clause, "9 of 10 cables active")
	if page := s.status.Verdict.Incidents.Incidents[0].Page.Summary; !strings.HasSuffix(page, clause) {
		t.Errorf("the page says: %s", page)
	}
}

func TestASlowerModelInACardsSlot(t *testing.T) {
	const changed = "its card has changed from ConnectX-7, board MT_0000000838 to ConnectX-6, board MT_0000000223"
	const reseat = "Reseat the cable"
	slowCable := set("mlx5_2/ports/1/rate", "200 Gb/sec (4X HDR)")
	cards := tenRails()
	s := newSite(t).seesTree(hostOf(t, cards))
	cards[2].guid, cards[2].deviceID, cards[2].board = 0xfe, "0x101b", "MT_0000000223"
	for range 2 {
		s.seesTree(hostOf(t, cards, slowCable)).raises("link_degraded mlx5_2").
			says(changed, "!"+reseat, "in place of the card in slot 3 (ConnectX-6", "forget mlx5_2:1")
	}
	t.Log(s.text())

	cards = tenRails()
	cards[2].guid = 0xff
	s.seesTree(hostOf(t, cards, slowCable)).says(reseat, "!has changed")

	// Another board that has once been as fast is not to blame.
	cards[2].guid, cards[2].board = 0xfd, "DEL0000000036"
	s.seesTree(hostOf(t, cards)).raises().seesTree(hostOf(t, cards, slowCable)).says(reseat, "!has changed")
}

func TestTheHeadlineCountsTheCablesThatShouldBeUp(t *testing.T) {
	dead := tenRails()
	dead[2].name = ""
	newSite(t).seesTree(hostOf(t, dead)).raises("device_failed 0000:12:00.0").
		says("9 of 10 cables active", "it is the card in slot 3 (ConnectX-7, PCI 0000:12:00.0)")
	newSite(t).seesTree(hostOf(t, tenRails())).seesTree(hostOf(t, dead)).
		says("9 of 10 cables active", "formerly mlx5_2, shows no RDMA device")
	newSite(t).configure("ports: [{count: 12}]").seesTree(hostOf(t, dead)).says("9 of 12 cables active")
	newSite(t).configure("ports: [{device: mlx5_2, ignore: true}]").seesTree(hostOf(t, tenRails())).says("9 of 9 cables active")
	newSite(t).seesTree(hostOf(t, tenRails(), down("mlx5_2/ports/1")...)).raises("link_outlier mlx5_2").says("9 of 10 cables active")
	newSite(t).sees("../gpu-node").says("8 of 8 cables active, 2 spare ports")
	// Two virtual functions share this bond's two cables.
	newSite(t).sees("../roce-bond").says("1 of 2 cables active")
}

func TestEachMemberOfABondHasARow(t *testing.T) {
	const metric = "ib_netdev_bond_member_up"
	s := newSite(t).sees("bond-first-member-down").
		says("legx0 down - 0000:05:00.0", "legx1 up 400 Gb/s 0000:05:00.1", "no link on legx0 (PCI 0000:05:00.0)").
		serves(0, metric, "member=legx0", "pci_address=0000:05:00.0").serves(1, metric, "member=legx1")
	t.Log(s.text())
	s.sees("bond-rate", set("slaves", "legx0")).
		says("1 member left it: legx1 (PCI 0000:05:00.1)", "legx1 left the bond", "1 of 2 cables active").serves(0, metric, "member=legx1")
}

func TestABondThatIsFirstSeenDegradedHasNoBestOfItsOwn(t *testing.T) {
	s := newSite(t).sees("bond-first-member-down").capacity(800).says("800 Gb/s 2 members of 400 Gb/s", "!best so far")
	s.sees("bond-rate", set("legx?/speed", "200000"), set("rate", "200 Gb/sec (2X NDR)")).
		says("expected 800 Gb/s, the sum of its bond's members", "forget mlx5_bond_0:1")
	s.sees("bond-rate").sees("bond-first-member-down").says("800 Gb/s its best so far")
}

func TestACardThatOnlyAnOlderStateFileRemembersIsNamed(t *testing.T) {
	s := newSite(t)
	memory := &state.Memory{}
	harness.Must(t, json.Unmarshal([]byte(`{"node": "node01", "ports": [{"device": "mlx5_2", "port": 1, "pci_address": "0000:12:00.0",
		"node_guid": "0xa088c203000000a2", "board_id": "MT_0000000838", "link_layer": "InfiniBand", "rail": "mlx5_2/1/InfiniBand",
		"was_active": true}]}`), memory))
	s.store = state.InMemory(memory)
	s.seesTree(hostOf(t, withoutThird(tenRails()))).
		says("the card at PCI 0000:12:00.0 (board MT_0000000838, GUID 0xa088c203000000a2), formerly mlx5_2, is gone")
}
