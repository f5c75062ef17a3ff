package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/stats"
)

// phyNotes say where the physical layer was wanted and could not be had.
func phyNotes(status *monitor.Status) (notes []string) {
	var gaps stats.Groups[string, string]
	for _, answer := range status.Gathered.PHY {
		if words := answer.Words(); words != "" {
			gaps.Add(words, cmp.Or(answer.Member, answer.Port.Short()))
		}
	}
	for words, ports := range gaps.All() {
		notes = append(notes,
			fmt.Sprintf("The physical layer of %s was not read (%s), so failing optics may pass.",
				strings.Join(ports, ", "), words))
	}
	return notes
}
