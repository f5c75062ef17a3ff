package report

import (
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

// portNote is a sentence with a gap for the ports that it is true of. The zero
// portNote says nothing.
type portNote struct{ before, after string }

// notes says what is worth knowing but is no problem. Ports share a sentence where they can.
func notes(status *monitor.Status) (notes List[string]) {
	topics := []func(*monitor.Status, *health.PortVerdict) portNote{rdmaCMNote, verbsNote, unverifiedNote, subnetManagerNote}
	var ports groups[portNote]
	for _, topic := range topics {
		for i := range status.Verdict.Ports {
			if port := &status.Verdict.Ports[i]; port.Port != nil && port.Port.Active() && !port.Ignored {
				ports.add(topic(status, port), Place(port.ID).label())
			}
		}
	}
	for note, labels := range ports.all() {
		if note != (portNote{}) {
			notes = append(notes, note.before+" "+strings.Join(labels, ", ")+note.after)
		}
	}
	for _, function := range status.Host.Unattached {
		if function.HandedOver() {
			notes = append(notes, fmt.Sprintf("PCI %s belongs to a virtual machine or a container, and is not judged here.", function.Address))
		}
	}
	if status.Host.Virtual && len(status.Host.Devices) > 0 {
		notes = append(notes, "This is a virtual machine, whose PCIe figures are invented, so they are not judged.")
	}
	return notes
}

func rdmaCMNote(status *monitor.Status, port *health.PortVerdict) portNote {
	if obstacle := health.RDMACMObstacle(status.Host, port.Device, port.Port); obstacle != "" {
		return portNote{"rdma_cm cannot work on", ": " + obstacle + ". Programs that connect through it, as some MPI libraries do, may fall back to TCP."}
	}
	return portNote{}
}

func verbsNote(_ *monitor.Status, port *health.PortVerdict) portNote {
	if obstacle := health.VerbsObstacle(port.Device, port.Port); obstacle != "" {
		return portNote{"For this user, verbs cannot work on", ": " + obstacle + "."}
	}
	return portNote{"Verbs can work on", "."}
}

func unverifiedNote(_ *monitor.Status, port *health.PortVerdict) portNote {
	if port.Verified || port.Expected.Source != health.FromHistory {
		return portNote{}
	}
	remedy := "Declare rate_gbps in the config"
	if port.Port.Layer == link.InfiniBand {
		remedy += ", or ask the switch with `--collector.neighbor`"
	}
	return portNote{"The rate is unverified on", ": history is the only evidence, so a link that has always been slow would pass. " + remedy + "."}
}

func subnetManagerNote(_ *monitor.Status, port *health.PortVerdict) portNote {
	if !port.Port.RunsSubnetManager() {
		return portNote{}
	}
	return portNote{"A subnet manager runs on", "."}
}
