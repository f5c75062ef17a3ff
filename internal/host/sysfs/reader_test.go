package sysfs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestChangingFilesStayOpenAndTheRestIsReadOnce(t *testing.T) {
	files, reader := spyOn(t, harness.Unpack(t, "gpu-node"))
	for range 5 {
		read(t, reader)
	}
	for file, want := range map[string]int{
		"ports/1/state": 5, "ports/1/rate": 5, "ports/1/counters/symbol_error": 5, "ports/1/hw_counters/out_of_buffer": 5,
		"board_id": 1, "fw_ver": 1, "ports/1/link_layer": 1, "ports/1/gids/0": 1,
	} {
		if reads, opens := files.readsOf("mlx5_0", file), files.opens[classPath+"/mlx5_0/"+file]; reads != want || opens != 1 {
			t.Errorf("%s: %d reads and %d opens, want %d and 1", file, reads, opens, want)
		}
	}
	first := slices.IndexFunc(files.order, func(name string) bool { return strings.Contains(name, "mlx5_0/ports/1/hw_counters/") })
	if name := filepath.Base(files.order[first]); name != cacheKey {
		t.Errorf("read %s first, want the file that fills the driver's cache", name)
	}
	if reader.Close(); files.stillOpen != 0 {
		t.Errorf("%d files are still open", files.stillOpen)
	}
}

func TestFailingCountersRestAndAreTriedAgain(t *testing.T) {
	fixture := harness.Fixture(t, "unreadable")
	synctest.Test(t, func(t *testing.T) {
		files, reader := spyOn(t, fixture)
		for _, step := range []struct {
			pause time.Duration
			reads int
		}{{0, 2}, {firstRest, 3}, {firstRest, 3}, {firstRest, 4}, {longestRest, 5}} {
			time.Sleep(step.pause)
			for range 20 {
				read(t, reader)
			}
			if reads := files.readsOf("mlx5_1", "ports/1/counters/link_downed"); reads != step.reads {
				t.Fatalf("%d reads of a failing file, want %d", reads, step.reads)
			}
		}
		if reads := files.readsOf("mana_0", "ports/1/rate"); reads != 100 {
			t.Errorf("a failing rate was read %d times of 100; it must never rest", reads)
		}
	})
}

func TestPlugUnplugRenameAndExclude(t *testing.T) {
	root := harness.Unpack(t, "gpu-node")
	class := filepath.Join(root, classPath)
	harness.Must(t, os.Rename(class+"/mlx5_1", class+"/hidden"))
	files, reader := spyOn(t, root)
	before, _ := read(t, reader)
	if _, seen := before["hidden"]; seen || len(before) != 9 {
		t.Errorf("%d devices, the excluded one among them: %t", len(before), seen)
	}
	for name := range files.opens {
		if strings.Contains(name, "hidden") || strings.Contains(name, "/mlx5_1") {
			t.Errorf("opened %s of an excluded device", name)
		}
	}

	harness.Must(t, os.Rename(class+"/hidden", class+"/mlx5_1"))
	harness.Must(t, os.Rename(class+"/mlx5_0", class+"/ibp25s0"))
	harness.Must(t, os.Rename(class+"/mlx5_6", class+"/mlx5_4")) // Another card takes a name.
	after, _ := read(t, reader)
	for name, want := range map[string]string{"mlx5_1": "0000:29:00.0", "ibp25s0": "0000:19:00.0", "mlx5_4": "0000:aa:00.0", "mlx5_0": "", "mlx5_6": ""} {
		if got := after[name].PCIAddress; got != want {
			t.Errorf("%s is at %q, want %q", name, got, want)
		}
	}
	if rate := after["mlx5_4"].Ports[0].Rate.Gbps; rate != 400 {
		t.Errorf("mlx5_4 runs at %g Gb/s, which is the old card's descriptor", rate)
	}

	harness.Must(t, os.RemoveAll(class))
	if none, _ := read(t, reader); len(none) != 0 || files.stillOpen != 0 {
		t.Errorf("%d devices and %d open files are left", len(none), files.stillOpen)
	}
}

func TestExtendedCountersReplaceTheirTwins(t *testing.T) {
	root := harness.Unpack(t, "qdr-node")
	harness.Must(t, os.Mkdir(filepath.Join(root, classPath, "mlx4_0/ports/1/counters_ext"), 0o755))
	harness.SetPort(t, root, "mlx4_0", "counters/port_rcv_data", "4294967295", "counters_ext/port_rcv_data_64", "5000000000",
		"counters_ext/port_unicast_rcv_packets", "7", "counters_ext/port_xmit_data_64", "N/A (no PMA)", "counters/port_xmit_data", "9")
	_, reader := spyOn(t, root)
	devices, _ := read(t, reader)
	counters := devices["mlx4_0"].Ports[0].Counters
	for name, want := range map[string]uint64{"port_rcv_data": 5e9, "unicast_rcv_packets": 7, "port_xmit_data": 9} {
		named := slices.DeleteFunc(slices.Clone(counters), func(c host.Counter) bool { return c.Name != name })
		if !slices.Equal(named, []host.Counter{{Name: name, Value: want}}) {
			t.Errorf("%s is %v, want %d once", name, named, want)
		}
	}
}

func TestPacketsCountVirtualFunctionsAndNetdevsAndReadNothingElse(t *testing.T) {
	root := harness.Unpack(t, "roce-bond")
	harness.SetPort(t, root, "mlx5_bond_0", "counters/port_rcv_packets", "0")
	harness.SetPort(t, root, "mlx5_2", "counters/port_xmit_packets", "0")
	harness.SetFile(t, root+"/class/net/bond0/statistics/rx_packets", "0")
	files, reader := spyOn(t, root)
	read(t, reader)
	id := host.PortID{Device: "mlx5_bond_0", Number: 1}
	before := reader.Packets(t.Context(), id)
	harness.SetPort(t, root, "mlx5_bond_0", "counters/port_rcv_packets", "1")
	harness.SetPort(t, root, "mlx5_2", "counters/port_xmit_packets", "20")
	harness.SetPort(t, root, "rocep25s0f0S88", "counters/port_rcv_packets", "300")
	harness.SetFile(t, root+"/class/net/bond0/statistics/rx_packets", "4000")
	if after := reader.Packets(t.Context(), id); !after.OK || after.Value-before.Value != 4321 {
		t.Errorf("packets went from %v to %v, want 4321 more", before, after)
	}
	if reads := files.readsOf("mlx5_bond_0", "ports/1/state") + files.readsOf("mlx5_bond_0", "ports/1/counters/symbol_error"); reads != 2 {
		t.Errorf("counting packets read other files: %d reads, want the first reading's 2", reads)
	}
}

func TestDeviceInAnotherNamespaceIsHandedOver(t *testing.T) {
	for left, handedOver := range map[string]bool{
		"infiniband infiniband_verbs/uverbs0": true, "infiniband": false, "infiniband_verbs/uverbs0": false, "": false,
	} {
		root := harness.Unpack(t, "qdr-node")
		function := filepath.Join(root, busPath, "0000:04:00.0")
		for _, name := range []string{filepath.Join(root, classPath, "mlx4_0"), function + "/infiniband", function + "/infiniband_verbs"} {
			harness.Must(t, os.RemoveAll(name))
		}
		for dir := range strings.FieldsSeq(left) {
			harness.Must(t, os.MkdirAll(function+"/"+dir, 0o755))
		}
		_, reader := spyOn(t, root)
		reading, err := reader.Read(t.Context(), Links)
		harness.Must(t, err)
		if len(reading.Unattached) != 1 || reading.Unattached[0].HandedOver() != handedOver {
			t.Errorf("with %q left: %+v", left, reading.Unattached)
		}
	}
}

func TestLinkThatDropsBetweenTwoReadsHasNoRate(t *testing.T) {
	root := harness.Unpack(t, "gpu-node")
	files, reader := spyOn(t, root)
	read(t, reader)
	files.setHold(func(name string) {
		if name != classPath+"/mlx5_2/ports/1/rate" {
			return
		}
		// In place, as sysfs changes. The rate is mlx5's for an Ethernet port without a link.
		for file, value := range map[string]string{"state": "1: DOWN", "phys_state": "3: Disabled", "rate": "40 Gb/sec (4X QDR)"} {
			if err := os.WriteFile(filepath.Join(root, filepath.Dir(name), file), []byte(value), 0o644); err != nil {
				t.Error(err)
			}
		}
	})
	devices, _ := read(t, reader)
	if port := devices["mlx5_2"].Ports[0]; !port.Down() || port.Rate.Known() {
		t.Errorf("state %v at %s, want down without a rate", port.State, port.Rate)
	}
}

func TestPortThatIsBeingRemovedKeepsItsLayer(t *testing.T) {
	root := harness.Unpack(t, "gpu-node")
	_, reader := spyOn(t, root)
	read(t, reader)
	for _, name := range []string{"link_layer", "counters"} {
		harness.Must(t, os.RemoveAll(filepath.Join(root, classPath, "mlx5_2/ports/1", name)))
	}
	if devices, _ := read(t, reader); devices["mlx5_2"].Ports[0].Layer != link.Ethernet {
		t.Errorf("its layer is %s", devices["mlx5_2"].Ports[0].Layer)
	}
}

func TestBondMembersNameTheirFunctions(t *testing.T) {
	_, reader := spyOn(t, harness.Fixture(t, "roce-bond"))
	devices, _ := read(t, reader)
	want := []host.BondMember{{Name: "ens1f0", Up: true, PCIAddress: "0000:19:00.0"}, {Name: "ens1f1", PCIAddress: "0000:19:00.1"}}
	if got := devices["mlx5_bond_0"].Ports[0].Netdev.Members; !slices.Equal(got, want) {
		t.Errorf("members %+v, want %+v", got, want)
	}
}

func TestIPoIBsWideCountIsReadOnceTheNarrowOneIsFull(t *testing.T) {
	root := harness.Unpack(t, "gpu-node")
	harness.SetFile(t, root+"/host/ethtool/ibp25s0", "rx_pcs_symbol_err_phy 900000")
	_, reader := spyOn(t, root)
	for narrow, want := range map[string]uint64{"65534": 0, "65535": 900_000} {
		harness.SetPort(t, root, "mlx5_0", "counters/symbol_error", narrow)
		devices, _ := read(t, reader)
		port := devices["mlx5_0"].Ports[0]
		if port.Netdev.WideSymbolErrors.Value != want || port.Totals().WideSymbolErrors.Value != want {
			t.Errorf("at %s the wide count is %+v, want %d", narrow, port.Netdev.WideSymbolErrors, want)
		}
	}
}
