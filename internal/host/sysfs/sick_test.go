package sysfs

import (
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// Between scrapes only Links is read. A sign that it lacked would have its problem clear and return.
func TestTheSignsOfASickAdapterAreAmongTheLinks(t *testing.T) {
	for fixture, shows := range map[string]func(*host.Device) bool{
		"overheating":         func(d *host.Device) bool { return len(d.Temperatures) == 2 },
		"efa-sick.2":          func(d *host.Device) bool { return host.Find(d.HardwareCounters, "no_completion_cmds").Value == 40 },
		"roce-address-lost.2": func(d *host.Device) bool { return d.Ports[0].Routable == host.Read(false) },
	} {
		_, reader := spyOn(t, harness.Fixture(t, "field/"+fixture))
		reading, err := reader.Read(t.Context(), Links)
		harness.Must(t, err)
		if !shows(&reading.Devices[2]) {
			t.Errorf("%s: got %+v", fixture, reading.Devices[2])
		}
	}
}

func TestFailingCountersOfAnEFAStayAFaultUntilTheyAnswer(t *testing.T) {
	files, _ := spyOn(t, harness.Fixture(t, "field/efa-sick.1"))
	port := newPortReader(newDeviceReader(files, "rdmap83s0", nil), 1)
	set := &port.hardware
	set.vital = true
	now := time.Now()
	set.read(nil, Everything, now)
	files.failure = syscall.ENODEV
	for range 20 {
		now = now.Add(time.Minute)
		set.read(nil, Errors, now)
		set.read(nil, Links, now)
		set.read(nil, Errors, now)
		if set.fault == "" {
			t.Fatal("no fault while its reads fail or rest")
		}
	}
	files.failure = nil
	if set.read(nil, Errors, now.Add(firstRest)); set.fault != "" {
		t.Errorf("the fault %q outlasts its cause", set.fault)
	}
}

func TestAnAddressThatReturnsIsSeenAtOnce(t *testing.T) {
	root := harness.Unpack(t, "field/roce-address-lost.1")
	_, reader := spyOn(t, root)
	for _, step := range []struct {
		gid      string
		routable bool
	}{{"::ffff:198.18.3.10", true}, {"::", false}, {"::ffff:198.18.3.10", true}} {
		for _, index := range []string{"2", "3"} {
			harness.SetFile(t, root+"/class/infiniband/mlx5_2/ports/1/gids/"+index, step.gid)
		}
		if devices, _ := read(t, reader); devices["mlx5_2"].Ports[0].Routable != host.Read(step.routable) {
			t.Errorf("with %s: %+v", step.gid, devices["mlx5_2"].Ports[0].Routable)
		}
	}
}
