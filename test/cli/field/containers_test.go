package field

import (
	"fmt"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestPodsThatTakeInterfaces(t *testing.T) {
	s := newSite(t)
	for step := 1; step <= 5; step++ {
		s.sees(fmt.Sprint("pod-moves.", step)).raises()
	}
	s.sees("pod-moves.5", set("rail1/carrier_down_count", "8")).raises("link_flapping mlx5_0")

	t.Run("the link is down while the interface moves", func(t *testing.T) {
		s := newSite(t).sees("pod-moves.1")
		for range 3 {
			s.sees("pod-moves.2", down("ports/1")...).raises().says("moved the interface").sees("pod-moves.2").raises()
			s.sees("pod-moves.3", down("ports/1")...).raises().sees("pod-moves.3").raises()
		}
	})
	t.Run("a cable that dies under a pod", func(t *testing.T) {
		newSite(t).sees("pod-moves.1").sees("pod-moves.2").sees("pod-moves.2", down("mlx5_1/ports/1")...).raises("link_down mlx5_1")
		newSite(t).sees("pod-moves.1").sees("pod-moves.2", down("mlx5_1/ports/1")...).raises().
			after(3*time.Minute).sees("pod-moves.2", down("mlx5_1/ports/1")...).raises("link_down mlx5_1")
	})
	t.Run("a new MTU drops the carrier", func(t *testing.T) {
		s := newSite(t).sees("pod-moves.1")
		for step := range 4 {
			s.sees("pod-moves.1", set("mtu", fmt.Sprint(4200+step)), set("carrier_down_count", fmt.Sprint(2+step))).raises()
		}
	})
}

func TestAFunctionThatAContainerHoldsMeetsACount(t *testing.T) {
	rules := configOf(t, "exclusive")
	newSite(t).load(rules).sees("exclusive.before").sees("exclusive.after").raises().
		sees("exclusive.after", without("0000:41:00.0")).raises("device_missing mlx5_3")
	newSite(t).load(rules).sees("exclusive.after").raises()
	newSite(t).load(rules).sees("exclusive.after", without("0000:41:00.0")).raises("device_missing rule 1")
	t.Run("or a guest", func(t *testing.T) {
		edits := []edit{without("0000:41:00.0/infiniband"), passedThrough("0000:41:00.0")}
		newSite(t).load(rules).sees("exclusive.after", edits...).raises()
	})
}

func TestCountersThatAContainerCannotSee(t *testing.T) {
	newSite(t).sees("container-own-netns").raises().serves(1, "ib_port_counters_hidden", "device=mlx5_1").says("counters are hidden", "network namespace", "!ib_ipoib")
	newSite(t).sees("layer-switched.before").says("!hidden")
}

func TestAPortThatComesBackAsEthernet(t *testing.T) {
	for _, config := range []string{"", "ports: [{link_layer: InfiniBand, rate_gbps: 400, count: 4}]"} {
		newSite(t).configure(config).sees("layer-switched.before").sees("layer-switched.after").raises("link_down mlx5_2").
			says("it was InfiniBand").capacity(1600).sees("layer-switched.before").raises()
	}
}

func TestSettingsThatDifferFromSiblings(t *testing.T) {
	newSite(t).sees("pkey-one-port-left-out").raises("settings_outlier mlx5_2").says("0x800b").
		serves(1, "ib_partition_info", "device=mlx5_0", "pkey=0x800b", "membership=full").serves(1, "ib_partitions", "device=mlx5_2")
	newSite(t).sees("mtu-one-rail").raises("settings_outlier mlx5_2").says("1500", "9000").sees("mtu-one-rail", set("mtu", "9000")).raises()
	newSite(t).configure("ports: [{device: mlx5_2, network: storage}]").sees("mtu-one-rail").raises()
	newSite(t).sees("mtu-one-rail", set("rail1/mtu", "1500")).raises()
}

func TestAGIDThatMoves(t *testing.T) {
	s := newSite(t).sees("gid-moved.before").says("!GID index")
	moved := s.sees("gid-moved.after").raises().says("GID index differs").metrics.Select("ib_roce_gid_index")
	var sum float64
	for _, sample := range moved {
		sum += float64(sample.Value)
	}
	if sum != 3+3+3+5 {
		t.Errorf("the indexes are %v", moved)
	}
}

func TestAnAddressOnAnUpperInterfaceCounts(t *testing.T) {
	newSite(t).sees("address-on-vlan").serves(1, "ib_rdmacm_ready").says("!rdma_cm cannot").
		sees("address-on-vlan", set("addresses/rail1.101", "0")).serves(0, "ib_rdmacm_ready")
}

func TestAPodThatTakesEveryFunction(t *testing.T) {
	files := open(t, "exclusive.after", without("/infiniband/mlx5"))
	for _, function := range []string{"0000:11:00.0", "0000:21:00.0"} {
		harness.Must(t, files.Add(tree.Entry{Path: "bus/pci/devices/" + function + "/infiniband"}))
	}
	newSite(t).load(configOf(t, "exclusive")).seesTree(files).raises().serves(4, "ib_devices_elsewhere")
}

func TestAnInterfaceThatItsDriverRemakesAndLeavesDown(t *testing.T) {
	indexed := func(index, flags string, edits ...edit) *tree.Archive {
		return with(t, open(t, "pod-moves.1", edits...), "class/net/rail1/ifindex", index, "class/net/rail1/flags", flags)
	}
	closed := down("mlx5_0/ports/1")
	newSite(t).seesTree(indexed("4", "0x1003")).sees("pod-moves.2").seesTree(indexed("9", "0x1002", closed...)).raises("link_down mlx5_0")
	newSite(t).seesTree(indexed("4", "0x1003")).sees("pod-moves.2").seesTree(indexed("4", "0x1002", closed...)).
		after(time.Hour).seesTree(indexed("4", "0x1002", closed...)).raises()
}

func TestAFlatRateFileUnderAPod(t *testing.T) {
	flat := set("rate", "100 Gb/sec (4X EDR)")
	newSite(t).configure("ports: [{rate_gbps: 400}]").sees("pod-moves.2", flat, renamed("mlx5_core", "bnxt_en")).raises()
	newSite(t).configure("ports: [{rate_gbps: 400}]").sees("pod-moves.2", flat).raises("link_degraded mlx5_0", "link_degraded mlx5_1")
}
