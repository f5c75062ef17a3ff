package health

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/phy"
)

// cableEnd is one end's reading, with the words for that end.
type cableEnd struct {
	name string
	*phy.Reading
}

func (g *Gathered) endsAt(port host.PortID) (ends []cableEnd) {
	for _, answer := range g.PHY {
		if answer.Port == port && answer.Reading != nil {
			name := port.String()
			if answer.Member != "" {
				name += " (" + answer.Member + ")"
			}
			ends = append(ends, cableEnd{name, answer.Reading})
		}
	}
	return ends
}

func (l *FabricLink) endsRead() (ends []cableEnd) {
	for i, port := range l.Ports {
		if port != nil && port.PHY != nil {
			ends = append(ends, cableEnd{l.Ends[i].String(), port.PHY})
		}
	}
	return ends
}

// withCable adds to a finding about a link what a person needs at the rack:
// which cable it is, why it went down, and whether it can do better at all.
func (f finding) withCable(kind Kind, e LinkEvidence, ends []cableEnd) finding {
	if f.message == "" || !strings.HasPrefix(string(kind), "link_") && kind != OpticsDegraded && kind != BondDegraded {
		return f
	}
	var clauses []string
	for _, end := range ends {
		where := ""
		if len(ends) > 1 {
			where = " at " + end.name
		}
		if cable := cableWords(end.Module.Identity); cable != "" && (len(ends) != 2 || ends[0].Module.Identity != ends[1].Module.Identity) {
			clauses = append(clauses, "the cable"+where+" is "+cable)
		} else if cable != "" && end == ends[0] {
			clauses = append(clauses, "the cable is "+cable)
		}
		if reason := end.LastDown.Reason(); reason != 0 && kind != OpticsDegraded {
			clauses = append(clauses, fmt.Sprintf("last down%s: %s", where, reason))
		}
		if end.Advice.Code != 0 {
			clauses = append(clauses, fmt.Sprintf("the firmware%s says %q", where, cmp.Or(end.Advice.Text, fmt.Sprint("code ", end.Advice.Code))))
		}
	}
	if kind == LinkDegraded || kind == LinkOutlier {
		f = f.withRating(e, ends)
	}
	f.message = strings.Join(append([]string{f.message}, clauses...), "; ")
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
func (f finding) withRating(e LinkEvidence, ends []cableEnd) finding {
	expected := e.Expected().Rate
	for _, end := range ends {
		rated := end.Module.Rated
		if e.Layer != link.InfiniBand || end.Time.IsZero() || rated == link.UnknownSpeed || e.Rate.Speed != rated ||
			!Slower(link.NewRate(max(expected.Lanes, e.Rate.Lanes, 4), rated), expected) && expected.Speed <= rated {
			continue
		}
		ports := "faster"
		if speed := max(expected.Speed, e.Cable.Enabled().Speed); speed > rated {
			ports = speed.String()
		}
		f.causes = []string{fmt.Sprintf("%s cable between %s ports", withArticle(rated), ports)}
		f.message += "; it is " + f.causes[0]
		unless := ""
		if e.maybeHalfRateCard() {
			unless = fmt.Sprintf(", unless the adapter is an %s%g card and so at its full rate", ports, e.Rate.Gbps)
		}
		f.advice = fmt.Sprintf("Replace the cable with one that is rated for %s ports%s. %s", ports, unless, acceptance(f.advice))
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
