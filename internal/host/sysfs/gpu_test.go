package sysfs

import (
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestWhichFunctionsAreGPUs(t *testing.T) {
	for name, c := range map[string]struct {
		class, model string
		want         bool
	}{
		"NVIDIA's 3D controller": {"0x030200", "0x10de:0x2330", true},
		"NVIDIA's with a screen": {"0x030000", "0x10de:0x26b1", true},
		"NVSwitch":               {"0x068000", "0x10de:0x22a3", false},
		"AMD's display":          {"0x038000", "0x1002:0x740c", true},
		"AMD's accelerator":      {"0x120000", "0x1002:0x74a1", true},
		"Intel's card":           {"0x038000", "0x8086:0x0bd5", true},
		"Intel's in a processor": {"0x030000", "0x8086:0x4680", false},
		"a console":              {"0x030000", "0x1a03:0x2000", false},
		"an FPGA":                {"0x120000", "0x10ee:0x5004", false},
		"no vendor":              {"0x030200", "", false},
	} {
		if isGPU(c.class, c.model) != c.want {
			t.Errorf("%s is a GPU: %t", name, !c.want)
		}
	}
}

func TestBusIDsAreWrittenAsNVMLWritesThem(t *testing.T) {
	for address, want := range map[string]string{"0000:1b:00.0": "00000000:1B:00.0", "000a:00:0c.0": "0000000A:00:0C.0", "10000:01:00.0": "00010000:01:00.0"} {
		if got := host.BusID(address); got != want {
			t.Errorf("%s is written %s, want %s", address, got, want)
		}
	}
}

func TestGPUsAreReadOnlyOnce(t *testing.T) {
	spy, reader := spyOn(t, harness.Fixture(t, "gpu-rails"))
	for range 3 {
		reading, err := reader.Read(t.Context(), Everything)
		if err != nil || len(reading.GPUs) != 4 {
			t.Fatalf("%v: %v", reading.GPUs, err)
		}
	}
	opens := 0
	for name, count := range spy.opens {
		if strings.Contains(name, "0000:1b:00.0") {
			opens += count
		}
	}
	if opens != 4 {
		t.Errorf("a GPU's class, vendor, device and numa_node were opened %d times in all", opens)
	}
}
