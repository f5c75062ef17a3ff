package sysfs

import (
	"os"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestSlotsAndLabelsAreReadOnlyOnce(t *testing.T) {
	const slot, label = "bus/pci/slots/4/address", "devices/pci0000:5b/0000:5b:01.0/0000:5c:00.0/label"
	root := harness.Unpack(t, "gpu-rails")
	harness.Must(t, os.MkdirAll(root+"/bus/pci/slots/4", 0o755))
	harness.SetFile(t, root+"/"+slot, "0000:5c:00")
	harness.SetFile(t, root+"/"+label, " Storage NIC")
	files, reader := spyOn(t, root)
	read(t, reader)
	first := files.reads[slot]
	devices, _ := read(t, reader)
	if got := devices["mlx5_4"].Seat; got != (host.Seat{Slot: "4", Label: "Storage NIC"}) {
		t.Errorf("the seat is %+v", got)
	}
	if files.reads[slot] != first || files.reads[label] != 1 {
		t.Errorf("the slot was read %d times and then %d, and the label %d", first, files.reads[slot]-first, files.reads[label])
	}
}
