package cable

import (
	"fmt"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// ipoibGroupGbps is the default rate of the IPoIB broadcast group. The subnet
// manager refuses members that are slower.
const ipoibGroupGbps = 10

// Wording is how findings speak of one link. They take a function that returns it,
// so that a healthy link costs no text.
type Wording struct {
	// Name begins a message, like "mlx5_0 port 1", and ID is the link's name as `forget` takes it.
	Name, ID string
	// Ends name the local and the remote end.
	Ends [2]string
	// Change is a clause on a changed link layer, and Cabling one on the neighbor. Each is empty or begins with "; ".
	Change, Cabling string
	// AcceptByForgetting and AcceptByDeclaring are sentences on how to make the present rate the expected one.
	AcceptByForgetting, AcceptByDeclaring string
	// Swept is true for a link that a sweep found, and false for a host's own port.
	Swept bool
}

// DegradedFinding is empty unless the link is Degraded.
func (e Evidence) DegradedFinding(wording func() Wording) problem.Finding {
	expected, degraded := e.Degraded()
	if !degraded {
		return problem.Finding{}
	}
	w := wording()
	var advice []string
	if e.Rate.Lanes < expected.Rate.Lanes {
		advice = append(advice, "Lanes are missing, which points to the cable or a connector.")
	}
	lastResort := "another switch port"
	if w.Swept {
		lastResort = "other ports"
	}
	advice = append(advice,
		"Reseat the cable at both ends, then swap it for a known good one, then try "+lastResort+".")
	if !w.Swept && e.Layer == link.InfiniBand && e.Rate.Gbps < ipoibGroupGbps {
		advice = append(advice, fmt.Sprintf(
			"Below %d Gb/s the port cannot join the default IPoIB broadcast group, so IPoIB fails too.",
			ipoibGroupGbps))
	}
	if e.onlyHistoryExpectsMore(expected) {
		advice = append(advice, w.AcceptByForgetting)
	} else {
		advice = append(advice, w.AcceptByDeclaring)
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s runs at %s, %s%s%s", w.Name, e.Rate, expected, w.Change, w.Cabling),
		Advice:  strings.Join(advice, " "),
	}
}

// onlyHistoryExpectsMore reports whether the link would be in order if its best rate were forgotten.
func (e Evidence) onlyHistoryExpectsMore(expected Expectation) bool {
	e.Best = link.Rate{}
	return expected.Source == e.sourceOfBest() && !link.Slower(e.Rate, e.Expected().Rate)
}

// CappedFinding is empty unless both ends support a higher rate than they have enabled.
func (e Evidence) CappedFinding(wording func() Wording) problem.Finding {
	modes := e.Cable
	if !modes.Capped() {
		return problem.Finding{}
	}
	// Whoever declares a rate that the enabled modes reach has accepted the cap.
	if e.Declared.Known() && !link.Slower(modes.Enabled(), e.Declared) {
		return problem.Finding{}
	}
	w := wording()
	var capping []string
	for i, abilities := range [...]link.Abilities{modes.Local, modes.Remote} {
		if !modes.Enables(abilities) {
			capping = append(capping, w.Ends[i])
		}
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s runs at %s and could run at %s, which both ends support but have not enabled%s",
			w.Name, e.Rate, modes.Supported(), w.Cabling),
		Advice: fmt.Sprintf("Enable the missing speed or width on %s "+
			"(ibportstate, the firmware's settings or the subnet manager's force_link_* options), "+
			"then reset the link. %s", strings.Join(capping, " and on "), w.AcceptByDeclaring),
	}
}

// FlappingFinding is empty unless the link is Flapping.
func (l Losses) FlappingFinding(now time.Time, wording func() Wording) problem.Finding {
	if !l.Flapping(now) {
		return problem.Finding{}
	}
	w := wording()
	lost := "lost its link"
	where := ""
	if w.Swept {
		lost = "was lost"
		where = " where the sweep runs"
	}
	seen := fmt.Sprintf("%s %s at least %d times within an hour", w.Name, lost, FlapLosses)
	return problem.Finding{
		Message: fmt.Sprintf("%s, last at %s%s", seen, unit.Time(l[len(l)-1]), w.Cabling),
		Summary: seen + w.Cabling,
		Advice: fmt.Sprintf("Reseat or replace the cable and its modules, and check their temperature. "+
			"This clears itself within an hour of the last loss. "+
			"After a repair or other maintenance, clear it at once with `ib_exporter forget --losses %s`%s.",
			w.ID, where),
	}
}
