package report

import (
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Condition implements render.Conditioner. It leaves out the level and the
// node, which the scheduler knows, since node-problem-detector keeps only 80
// bytes by default.
func (h *Host) Condition() string {
	switch {
	case len(h.Doubts) > 0 && (len(h.Problems) == 0 || h.Status != problem.Level(h.Problems[0].Severity)):
		return h.Doubts[0] + andMore(len(h.Problems)+len(h.Doubts)-1)
	case len(h.Problems) > 0:
		worst := h.Problems[0]
		seen := strings.TrimPrefix(worst.Message, host.PortID(worst.Place).String()+" ")
		return text.Join(" on ", string(worst.Kind), worst.label()) + ": " + seen +
			andMore(len(h.Problems)+len(h.Doubts)-1)
	default:
		return h.headline()
	}
}

// Condition implements render.Conditioner.
func (f *Fleet) Condition() string {
	switch {
	case len(f.Hosts) != 1:
		return ""
	case f.Hosts[0].Error != "":
		return "the exporter at " + f.Hosts[0].Address + " gave no answer: " + f.Hosts[0].Error
	default:
		return f.Hosts[0].Condition()
	}
}
