package fabric

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// page words a problem of the link for its alert. dark is the end at a switch that has no live link, or zero.
func (l *Link) page(p *problem.Problem, dark graph.End) incident.Page {
	near, far := l.endsInOrder()
	name := fmt.Sprintf("The link from %s to %s", near, far)
	if far.GUID == 0 {
		name = fmt.Sprintf("The link at %s", near)
	}
	var summary, advice string
	switch p.Kind {
	case problem.LinkDegraded:
		summary = fmt.Sprintf("%s runs at %g Gb/s, expected %g Gb/s (%s)", near, l.Rate.Gbps,
			l.Expected.Rate.Gbps, l.Expected.Source)
		if far.GUID != 0 {
			summary += "; cabled to " + far.String()
		}
		advice = degradedAdvice(p)
	case problem.LinkDown:
		summary = name + " is down"
		advice = downAdvice(p, dark)
	case problem.LinkFlapping:
		summary = name + " was lost three times within an hour"
		advice = bySeverity(p,
			"Each loss reroutes the subnet and can kill jobs. Disable the port, then clean, reseat or swap the cable.",
			"It leads to a host that may just have been rebooted.")
	case problem.LinkErrors:
		summary = name + " corrupts data"
		advice = bySeverity(p,
			"It runs at its full rate, so routing keeps using it. "+
				"Disable the port, then clean, reseat or swap the cable.",
			"It has more errors than a good link, or keeps retraining. "+
				l.holdFirst()+", then clean, reseat or swap the cable before it gets worse.")
	case problem.OpticsDegraded:
		summary = fmt.Sprintf("Cable %s has a module at or near its limits", l.Cable())
		summary = strings.Join(append([]string{summary}, p.Causes...), "; ")
		advice = "The link still works. " + l.holdFirst() + ". For low receive power, clean both " +
			"connectors; for anything else, look at the module at that end."
	case problem.LinkCapped:
		return pageOf(name+" is held below what both ends support",
			"One end has a width or a speed disabled. This is a setting, not the cable.")
	case problem.NoSubnetManager:
		return pageOf(name+" is up, but the subnet manager has not activated it",
			"There is a master, and it leaves this link unused. Its log says why.")
	default:
		return l.silencePage()
	}
	return pageOf(summary, text.Join(" ", l.moduleWarning(p.Kind), advice), p.Notes...)
}

func pageOf(summary, advice string, notes ...string) incident.Page {
	return incident.PageOf(&problem.Problem{Summary: summary, Advice: advice, Notes: notes}, link.Neighbor{})
}

// endsInOrder puts a switch before a host, and two switches in the order of their names.
func (l *Link) endsInOrder() (near, far graph.End) {
	if l.Type() == graph.SwitchLink && text.Compare(l.Ends[1].Name, l.Ends[0].Name) < 0 {
		return l.Ends[1], l.Ends[0]
	}
	return l.Ends[0], l.Ends[1]
}

func (l *Link) holdFirst() string {
	return fmt.Sprintf("Run `ib_exporter hold 1h %s` on each sweeper", l.Cable())
}

func bySeverity(p *problem.Problem, critical, warning string) string {
	if p.Severity == problem.Critical {
		return critical
	}
	return warning
}

func degradedAdvice(p *problem.Problem) string {
	if len(p.Causes) > 0 {
		return fmt.Sprintf("It is %s. Replace it with one that is rated for them.", p.Causes[0])
	}
	return bySeverity(p,
		"Routing still sends it a full share of the traffic. Disable the port, then reseat or swap the cable.",
		"That is the full rate of an HDR100 or NDR200 card. If it is one, declare its rate; "+
			"if not, reseat or swap the cable.")
}

func downAdvice(p *problem.Problem, dark graph.End) string {
	if dark.GUID != 0 {
		return dark.Brief() + " has no live link left. It has failed, or its rack is switched off."
	}
	return bySeverity(p,
		"The switches have one link less between them. Check both ports and the cable.",
		"It leads to a host that may just be switched off.")
}

func (l *Link) silencePage() incident.Page {
	asking, silent := l.silentEnd()
	if l.Ports[silent] != nil {
		return pageOf(fmt.Sprintf("No management query crosses the link from %s to %s", l.Ends[0], l.Ends[1]),
			"Both ends answer by other routes, so the cable is losing packets. Replace it.")
	}
	return pageOf(fmt.Sprintf("%s behind %s does not answer management queries",
		cmp.Or(l.Ends[silent].Brief(), "The node"), l.Ends[asking]),
		"Its link is up. The sweep cannot see what lies behind it.")
}

func noMasterPage(subnet link.GUID) incident.Page {
	return pageOf(fmt.Sprintf("Subnet %s has no master subnet manager", subnet),
		"Ports stay active for now, but no node can join and no fault is routed around. "+
			"Start the subnet manager.")
}

func cablingPage(p *problem.Problem) incident.Page {
	advice := map[problem.Kind]string{
		problem.LinkMiswired: "The cabling differs from the plan, or from that of the leaf's other hosts. " +
			"Correct it, or accept it with `ib_exporter forget --cabling` on each sweeper.",
		problem.UplinksMissing: p.Advice,
		problem.FirmwareDrift:  "Bring them to one version. A replaced card or switch is the usual cause.",
		problem.MTUDrift:       "A path carries packets no larger than its smallest MTU. Raise the MTU of the odd ports.",
	}
	return pageOf(p.Message, advice[p.Kind])
}
