package cable

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// End is one end's reading, with the words for that end.
type End struct {
	Name string
	*phy.Reading
}

// Describe adds to a finding about a link what a person needs at the rack:
// which cable it is, why it went down, and whether it can do better at all.
func Describe(f problem.Finding, kind problem.Kind, e Evidence, ends []End) problem.Finding {
	aboutLink := strings.HasPrefix(string(kind), "link_") || kind == problem.OpticsDegraded ||
		kind == problem.BondDegraded
	if f.Message == "" || !aboutLink {
		return f
	}
	endsAgree := len(ends) == 2 && ends[0].Module.Identity == ends[1].Module.Identity
	var clauses []string
	for _, end := range ends {
		where := ""
		if len(ends) > 1 {
			where = " at " + end.Name
		}
		cable := cableWords(end.Module.Identity)
		switch {
		case cable == "":
		case !endsAgree:
			clauses = append(clauses, "the cable"+where+" is "+cable)
		case end == ends[0]:
			clauses = append(clauses, "the cable is "+cable)
		}
		if reason := end.LastDown.Reason().String(); reason != "" && kind != problem.OpticsDegraded {
			clauses = append(clauses, fmt.Sprintf("last down%s: %s", where, reason))
		}
		if end.Advice.Given() {
			advice := cmp.Or(end.Advice.Text, fmt.Sprint("code ", end.Advice.Code))
			clauses = append(clauses, fmt.Sprintf("the firmware%s says %q", where, advice))
		}
	}
	if kind == problem.LinkDegraded || kind == problem.LinkOutlier {
		f = withRating(f, e, ends)
	}
	f.Summary = cmp.Or(f.Summary, f.Message)
	f.Notes = clauses
	f.Message = strings.Join(append([]string{f.Message}, clauses...), "; ")
	return f
}

// cableWords reads like "ACME PN-1, serial SN42, 3 m".
func cableWords(id phy.Identity) string {
	var parts []string
	if model := strings.TrimSpace(id.Vendor + " " + id.Part); model != "" {
		parts = append(parts, model)
	}
	if id.Serial != "" {
		parts = append(parts, "serial "+id.Serial)
	}
	if id.Meters > 0 && len(parts) > 0 {
		parts = append(parts, fmt.Sprintf("%g m", id.Meters))
	}
	return strings.Join(parts, ", ")
}

// withRating replaces the advice to reseat a cable that runs as fast as it is made to.
func withRating(f problem.Finding, e Evidence, ends []End) problem.Finding {
	expected := e.Expected().Rate
	for _, end := range ends {
		rated := end.Module.Rated
		runsAsRated := !end.Time.IsZero() && rated != link.UnknownSpeed && e.Rate.Speed == rated
		cablesBest := link.NewRate(max(expected.Lanes, e.Rate.Lanes, 4), rated)
		ratedTooLow := link.Slower(cablesBest, expected) || rated < expected.Speed
		if e.Layer != link.InfiniBand || !runsAsRated || !ratedTooLow {
			continue
		}
		ports := "faster"
		if speed := max(expected.Speed, e.Cable.Enabled().Speed); speed > rated {
			ports = speed.String()
		}
		f.Causes = []string{fmt.Sprintf("%s cable between %s ports", withArticle(rated), ports)}
		f.Message += "; it is " + f.Causes[0]
		unless := ""
		if e.maybeHalfRateCard() {
			unless = fmt.Sprintf(", unless the adapter is an %s%g card and so at its full rate", ports, e.Rate.Gbps)
		}
		f.Advice = fmt.Sprintf("Replace the cable with one that is rated for %s ports%s. %s", ports, unless,
			acceptance(f.Advice))
		break
	}
	return f
}

func withArticle(speed link.Speed) string {
	if speed == link.DDR || speed == link.QDR {
		return "a " + speed.String()
	}
	return "an " + speed.String()
}

// acceptance is the end of some advice: how to accept a change as deliberate.
func acceptance(advice string) string {
	for _, opening := range [...]string{"If it is deliberate", "If the change is deliberate"} {
		if i := strings.Index(advice, opening); i >= 0 {
			return advice[i:]
		}
	}
	return ""
}
