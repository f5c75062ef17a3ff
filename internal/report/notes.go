package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// notes says what is worth knowing but is no problem. Ports share a sentence where they can.
func notes(status *monitor.Status) List[string] {
	return slices.Concat(lackingNotes(status), phyNotes(status), hostNotes(status),
		status.Verdict.GPUDirect.Notes(), probeNotes(status.Verdict.Probes), originNotes(status))
}

// lackingNotes say what evidence was wanted and could not be had.
func lackingNotes(status *monitor.Status) (notes []string) {
	if status.StateError != "" {
		notes = append(notes,
			fmt.Sprintf("The state file cannot be read, so the running exporter's problems are left out, "+
				"and a link that was lost or has slowed down may pass: %s.", status.StateError))
	}
	if status.StateShared {
		notes = append(notes,
			"Another host shares the state file, so this one keeps its history apart. "+
				"Give each host its own `--state.file`.")
	}
	if stale := status.Verdict.StaleReport; !stale.IsZero() {
		notes = append(notes,
			fmt.Sprintf("The exporter's open problems are left out: it last confirmed them at %s, "+
				"which is more than %s ago. Is it running?",
				unit.Time(stale), unit.Age(node.ReportLifetime.Seconds())))
	}
	if jobs := status.Gathered.Jobs; jobs != nil && jobs.Gap != "" {
		notes = append(notes, "Some jobs may not be listed: "+jobs.Gap+".")
	}
	var gaps stats.Groups[string, string]
	for _, answer := range status.Gathered.Neighbors {
		if words := answer.Gap.Words(); words != "" {
			gaps.Add(words, answer.Port.Short())
		}
	}
	for words, ports := range gaps.All() {
		notes = append(notes,
			fmt.Sprintf("The neighbor gave no evidence on %s (%s), so a link that could be faster may pass.",
				strings.Join(ports, ", "), words))
	}
	return notes
}

func probeNotes(probes *probe.Evidence) (notes []string) {
	if probes == nil || probes.AnswersOnly || probes.Excerpt {
		return nil
	}
	if len(probes.Paths) == 0 {
		listed := text.Counted(probes.Peers, "host")
		notes = append(notes, "No path has been measured yet. The peer list has "+listed+".")
	}
	var unusable stats.Groups[string, string]
	for _, port := range probes.Ports {
		if port.Unusable != "" {
			unusable.Add(port.Unusable.Words(), port.ID.Short())
		}
	}
	for words, ports := range unusable.All() {
		notes = append(notes, fmt.Sprintf("No probe can run on %s: %s.", strings.Join(ports, ", "), words))
	}
	if probes.Inhibited {
		notes = append(notes, "Bandwidth probes are held back while a job runs here.")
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
		return []string{"This command shows no results of healthy probes. To see them, " +
			"ask the running exporter with `ib_exporter check --hosts localhost`."}
	}
	return nil
}
