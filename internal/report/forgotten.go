package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Forgotten says, a line each, what forget has dropped, or would in a dry run.
func Forgotten(forgotten state.Forgotten, lossesOnly, dryRun bool) string {
	var out strings.Builder
	line := func(what string, losses cable.Losses, hadErrors bool, details ...string) {
		verb := "Forgot"
		if dryRun {
			verb = "Would forget"
		}
		if lossesOnly {
			dropped := text.Counted(len(losses), "loss")
			if hadErrors && len(losses) == 0 {
				dropped = "the errors"
			} else if hadErrors {
				dropped += " and the errors"
			}
			what = dropped + " of " + what
			details = nil
		}
		fmt.Fprintf(&out, "%s %s.\n", verb, text.Printable(text.Join(": ", what, text.Join(", ", details...))))
	}
	labelled := func(label, value string) string {
		if value == "" {
			return ""
		}
		return label + " " + value
	}
	for _, port := range forgotten.Ports {
		line(port.String(), port.Losses, len(port.Errors.Spans) > 0 || port.Errors.Cause != "",
			labelled("PCI", port.PCIAddress),
			labelled("best rate", cmp.Or(port.BestOfInterface, port.Best).String()),
			labelled("cabled to", Neighbor(port.Neighbor).cell()))
	}
	for _, cable := range forgotten.Cables {
		line(fmt.Sprintf("the link from %s to %s", cable.Ends[0], cable.Ends[1]), cable.Losses, len(cable.Errors) > 0,
			labelled("cable", cable.Ends[0].EndID.String()), labelled("best rate", cable.Best.String()))
	}
	for _, problem := range forgotten.Accepted {
		verb := "Accepted"
		if dryRun {
			verb = "Would accept"
		}
		where := problem.Subject
		if problem.Cable.Port != 0 {
			where = problem.Cable.String()
		}
		fmt.Fprintf(&out, "%s %s on %s as deliberate.\n", verb, problem.Kind, text.Printable(where))
	}
	switch {
	case !forgotten.Empty():
		return out.String()
	case lossesOnly:
		return "No losses are remembered.\n"
	case dryRun:
		return "Nothing is missing.\n"
	default:
		return "Nothing is missing. Any lost adapter that only the alert rules remember is accepted.\n"
	}
}
