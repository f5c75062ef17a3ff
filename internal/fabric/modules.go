package fabric

import (
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// moduleWarning goes before the advice on a problem. It names the other links that pulling the cable's modules would
// take down, and is empty if there are none.
func (l *Link) moduleWarning(kind problem.Kind) string {
	if !cable.PullsModule(kind) {
		return ""
	}
	var warnings []string
	for _, port := range l.Ports {
		if port != nil {
			warnings = append(warnings, cageWarning(port))
		}
	}
	return text.Join(" ", warnings...)
}

func cageWarning(port *graph.Port) string {
	var others []string
	remedy := "Put that link on hold first."
	for _, mate := range port.CageMates() {
		if !mate.Up() {
			continue
		}
		far := "a node that does not answer"
		if mate.Far != nil {
			far = mate.Far.End().String()
		}
		others = append(others, fmt.Sprintf("%s to %s", mate.End().Faceplate, far))
		if mate.Far == nil || mate.Far.Node.Role == graph.RoleHost {
			remedy = "Drain that node first."
		}
	}
	if len(others) == 0 {
		return ""
	}
	return fmt.Sprintf("Careful: pulling the module in cage %d of %s also takes down the link from %s. %s",
		port.End().Faceplate.Cage, port.End().Brief(), strings.Join(others, " and from "), remedy)
}

func (l *Link) warnOfModules(finding problem.Finding, kind problem.Kind) problem.Finding {
	if finding.Message != "" {
		finding.Advice = text.Join(" ", l.moduleWarning(kind), finding.Advice)
	}
	return finding
}
