package report

import (
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/stats"
)

// portNote is a sentence with a gap for the ports that it is true of. The zero
// portNote says nothing.
type portNote struct{ before, after string }

type topic func(*monitor.Status, *node.PortVerdict) portNote

// working limits a topic to the active ports that jobs may use.
func working(about topic) topic {
	return func(status *monitor.Status, port *node.PortVerdict) portNote {
		if port.Port == nil || !port.Port.Active() || !port.Role.Wired() {
			return portNote{}
		}
		return about(status, port)
	}
}

var topics = []topic{
	roleNote, bridgeNote, hiddenNote, movingNote, stuckNote, working(rateFileNote), working(rdmaCMNote),
	working(verbsNote),
	working(unverifiedNote), working(droppedLaneNote), working(subnetManagerNote),
}

func hostNotes(status *monitor.Status) (notes []string) {
	var ports stats.Groups[portNote, string]
	for _, topic := range topics {
		for i := range status.Verdict.Ports {
			if port := &status.Verdict.Ports[i]; !port.Ignored {
				ports.Add(topic(status, port), Place(port.ID).label())
			}
		}
	}
	for note, labels := range ports.All() {
		if note != (portNote{}) {
			notes = append(notes, note.before+" "+strings.Join(labels, ", ")+note.after)
		}
	}
	notes = append(notes, gidNotes(status)...)
	for _, function := range status.Host.Unattached {
		if function.HandedOver() {
			notes = append(notes,
				fmt.Sprintf("PCI %s belongs to a virtual machine or a container, and is not judged here.",
					function.Address))
		} else if !function.InfiniBand && function.HasInterface && node.RDMACapable(status.Host, function) {
			notes = append(notes, fmt.Sprintf(
				"PCI %s is like this host's RDMA cards, but shows no RDMA device: RoCE may be off on it.",
				function.Address))
		}
	}
	if status.Host.UnplugsAdapters && len(status.Verdict.Ports) == 0 {
		notes = append(notes, "This machine keeps its adapter off the PCI bus until a cable is plugged in.")
	}
	if status.Host.Virtual && len(status.Host.Devices) > 0 {
		notes = append(notes,
			"This is a virtual machine, so its PCIe links are not judged: "+
				"the speeds that it shows are not the real ones.")
	}
	return notes
}

func roleNote(_ *monitor.Status, port *node.PortVerdict) portNote {
	if port.Why == "" {
		return portNote{}
	}
	return portNote{"The role is " + string(port.Role) + " for", ": " + port.Why + "."}
}

func bridgeNote(_ *monitor.Status, port *node.PortVerdict) portNote {
	if !port.AwaitsFabricManager() {
		return portNote{}
	}
	return portNote{
		"The GPU fabric manager has not brought up",
		". If GPUs cannot reach each other, check the nvidia-fabricmanager service.",
	}
}

func hiddenNote(_ *monitor.Status, port *node.PortVerdict) portNote {
	if !port.CountersHidden() {
		return portNote{}
	}
	return portNote{
		"The counters are hidden on",
		": the kernel shows them only in the device's own network namespace. In a container, " +
			"use the host's network and its /sys.",
	}
}

func stuckNote(_ *monitor.Status, port *node.PortVerdict) portNote {
	stuck := port.StuckErrorCounters()
	if len(stuck) == 0 {
		return portNote{}
	}
	return portNote{
		"New errors cannot be seen on",
		": " + strings.Join(stuck, " and ") + " stuck at the maximum. Reset the counters with `perfquery -R`.",
	}
}

func movingNote(_ *monitor.Status, port *node.PortVerdict) portNote {
	if !port.Moving {
		return portNote{}
	}
	return portNote{
		"The link is not judged on",
		": the host has moved the interface to or from a container, which takes the link down.",
	}
}

func rateFileNote(_ *monitor.Status, port *node.PortVerdict) portNote {
	if !port.MetByRateFile || link.Slower(port.Port.Rate, port.Expected.Rate) {
		return portNote{}
	}
	return portNote{
		"The config declares what the rate file shows on",
		fmt.Sprintf(", which counts as met. The true rate is %s: put that in rate_gbps.", port.Expected.Rate),
	}
}

// gidNotes warn when no single GID index, such as NCCL_IB_GID_INDEX sets, suits all sibling ports.
func gidNotes(status *monitor.Status) (notes []string) {
	for _, ports := range status.Verdict.UnlikeGIDs() {
		var indexes stats.Groups[uint32, string]
		for _, port := range ports {
			indexes.Add(port.Port.GIDIndex.Value, port.ID.Short())
		}
		var clauses []string
		for index, names := range indexes.All() {
			clauses = append(clauses, fmt.Sprintf("%d on %s", index, strings.Join(names, ", ")))
		}
		notes = append(notes,
			fmt.Sprintf("The RoCE v2 GID index differs between ports of the same model: %s. "+
				"Jobs that set one index, as with NCCL_IB_GID_INDEX, fail on some of them.",
				strings.Join(clauses, "; ")))
	}
	return notes
}

func rdmaCMNote(status *monitor.Status, port *node.PortVerdict) portNote {
	if obstacle := node.RDMACMObstacle(status.Host, port.Device, port.Port); obstacle != "" {
		return portNote{
			"rdma_cm cannot work on",
			": " + obstacle + ". Programs that connect through it, as some MPI libraries do, may fall back to TCP.",
		}
	}
	return portNote{}
}

func verbsNote(status *monitor.Status, port *node.PortVerdict) portNote {
	if obstacle := node.VerbsObstacle(status.Host, port.Device, port.Port); obstacle != "" {
		return portNote{"For this user, verbs cannot work on", ": " + obstacle + "."}
	}
	return portNote{"Verbs can work on", "."}
}

func unverifiedNote(_ *monitor.Status, port *node.PortVerdict) portNote {
	evidence := map[cable.Source]string{
		cable.FromHistory: "history is the only evidence", cable.FromPresent: "nothing says what it should be",
		cable.FromMembers: "its bond's members are the only evidence",
	}[port.Expected.Source]
	if port.Verified || evidence == "" {
		return portNote{}
	}
	remedy := "Declare rate_gbps in the config"
	if port.Port.Layer == link.InfiniBand {
		remedy += ", or ask the switch with `--collector.neighbor`"
	}
	return portNote{
		"The rate is unverified on",
		": " + evidence + ", so a link that has always been slow would pass. " + remedy + ".",
	}
}

func droppedLaneNote(_ *monitor.Status, port *node.PortVerdict) portNote {
	if !host.HidesDroppedLanes(port.Device.Driver) {
		return portNote{}
	}
	return portNote{
		"A dropped lane cannot be seen on",
		", even with a declared rate: for Omni-Path, sysfs shows the width at which the link trained. " +
			"`opainfo` shows the lanes in use, as LinkWidthDnGrd.",
	}
}

func subnetManagerNote(_ *monitor.Status, port *node.PortVerdict) portNote {
	if !port.Port.RunsSubnetManager() {
		return portNote{}
	}
	return portNote{"A subnet manager runs on", "."}
}
