package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/unit"
)

// portNote is a sentence with a gap for the ports that it is true of. The zero
// portNote says nothing.
type portNote struct{ before, after string }

// notes says what is worth knowing but is no problem. Ports share a sentence where they can.
func notes(status *monitor.Status) List[string] {
	return slices.Concat(lackingNotes(status), hostNotes(status), probeNotes(status.Verdict.Probes), originNotes(status))
}

func hostNotes(status *monitor.Status) (notes []string) {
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

// lackingNotes say what evidence was wanted and could not be had.
func lackingNotes(status *monitor.Status) (notes []string) {
	if status.StateError != "" {
		notes = append(notes, fmt.Sprintf("The state file cannot be read, so the running exporter's problems are left out, "+
			"and a link that was lost or has slowed down may pass: %s.", status.StateError))
	}
	if stale := status.Verdict.StaleReport; !stale.IsZero() {
		notes = append(notes, fmt.Sprintf("The exporter's open problems are left out: it last confirmed them at %s, and they count for %s. Is it running?",
			unit.Time(stale), unit.Age(health.ReportLifetime.Seconds())))
	}
	var gaps groups[string]
	for _, answer := range status.Gathered.Neighbors {
		if words := answer.Gap.Words(); words != "" {
			gaps.add(words, answer.Port.Short())
		}
	}
	for words, ports := range gaps.all() {
		notes = append(notes, fmt.Sprintf("The neighbor gave no evidence on %s (%s), so a link that could be faster may pass.", strings.Join(ports, ", "), words))
	}
	return notes
}

func probeNotes(probes *health.Probes) (notes []string) {
	if probes == nil || probes.AnswersOnly || probes.Excerpt {
		return nil
	}
	if len(probes.Paths) == 0 {
		notes = append(notes, fmt.Sprintf("%s The peer list has %s.", pendingNote, text.Counted(probes.Peers, "host")))
	}
	var unusable groups[string]
	for _, port := range probes.Ports {
		if port.Unusable != "" {
			unusable.add(port.Unusable.Words(), port.ID.Short())
		}
	}
	for words, ports := range unusable.all() {
		notes = append(notes, fmt.Sprintf("No probe can run on %s: %s.", strings.Join(ports, ", "), words))
	}
	if probes.Inhibited {
		notes = append(notes, "Bandwidth probes are held back while the inhibit directory holds a file.")
	}
	return notes
}

func originNotes(status *monitor.Status) []string {
	switch {
	case !status.Taken.IsZero():
		return []string{fmt.Sprintf("This is a snapshot, judged as of %s.", unit.Time(status.Taken))}
	case status.Replay && status.Bystander:
		return []string{"This is a snapshot, judged without history."}
	case status.Bystander && len(status.Verdict.Ports) > 0:
		return []string{"Only a running exporter lists the paths that are in order: `ib_exporter check --hosts localhost` asks it."}
	}
	return nil
}
