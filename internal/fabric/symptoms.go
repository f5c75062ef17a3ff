package fabric

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// The parts of a fabric are:
//
//   - a cable, by its first end;
//   - a subnet, by its GUID with port 0;
//   - a node that is silent or has bad hardware, by its GUID with port 0 and that GUID as the subject;
//   - what a cabling problem is about, by that problem's cable and subject.

func cablePart(l *Link) incident.Part { return incident.Part{Cable: l.Cable()} }

func (c *CableHistory) part() incident.Part { return incident.Part{Cable: c.Ends[0].EndID} }

// partOf returns the part that has a problem of the link, and the host's port that belongs to it, if any.
func (l *Link) partOf(kind problem.Kind) (part incident.Part, host link.EndID) {
	_, silent := l.silentEnd()
	node := l.Ends[silent]
	isAboutNode := kind == problem.NeighborSilent && node.GUID != 0 && l.Ports[silent] == nil
	switch {
	case !isAboutNode:
		return cablePart(l), l.hostPort()
	case node.Role == graph.RoleHost:
		host = node.EndID
	}
	return incident.Part{Cable: link.EndID{GUID: node.GUID}, Subject: node.GUID.String()}, host
}

// hostPort is zero for a cable between switches.
func (l *Link) hostPort() link.EndID {
	if l.Ends[1].Role != graph.RoleHost {
		return link.EndID{}
	}
	return l.Ends[1].EndID
}

// symptoms lists the problems of the verdict as the incidents take them. Losses of one switch that began within
// the given time of each other name that switch.
func (j *judge) symptoms(together time.Duration) (symptoms []incident.Symptom) {
	for _, subnet := range j.Subnets {
		for i := range subnet.Problems {
			p := &subnet.Problems[i]
			symptoms = append(symptoms,
				incident.Symptom{Part: incident.Part{Cable: p.Cable}, Problem: p, Page: subnetPage(p)})
		}
	}
	for i := range j.Links {
		symptoms = append(symptoms, j.linkSymptoms(&j.Links[i], together)...)
	}
	symptoms = append(symptoms, j.hardwareSymptoms()...)
	counts := map[problem.Kind]int{}
	for i := range j.Cabling.Problems {
		p := &j.Cabling.Problems[i].Problem
		counts[p.Kind]++
		if counts[p.Kind] <= cabling.MostShown {
			part := incident.Part{Cable: p.Cable, Subject: p.Subject}
			symptoms = append(symptoms, incident.Symptom{Part: part, Problem: p, Page: cablingPage(p)})
		}
	}
	return symptoms
}

func (j *judge) linkSymptoms(l *Link, together time.Duration) (symptoms []incident.Symptom) {
	for i := range l.Problems {
		p := &l.Problems[i]
		// Until the link is back, it may be dead or its host off, which is not flapping.
		if p.Kind == problem.LinkFlapping && l.State == link.Down {
			continue
		}
		part, host := l.partOf(p.Kind)
		if host.GUID != 0 {
			j.hostPorts[part] = host
		}
		var atSwitch graph.End
		switch {
		case p == l.loss() && l.Type() == graph.SwitchLink:
			atSwitch = j.losses.culprit(l, together)
		case host.GUID != 0 && l.Ends[0].Role == graph.RoleSwitch:
			atSwitch = l.Ends[0]
		}
		symptoms = append(symptoms, incident.Symptom{
			Part:     part,
			Problem:  p,
			Page:     l.page(p, j.losses.darkEnd(l)),
			Switch:   atSwitch.NodeName(),
			SwitchID: atSwitch.GUID.String(),
		})
	}
	return symptoms
}

// unknown holds for a check that the sweep could not make.
func (j *judge) unknown(check incident.Check) bool {
	at := check.Part.Cable
	switch {
	case check.Kind == problem.SwitchDegraded:
		return j.hardwareUnknown(at.GUID)
	case at.GUID == 0: // Drift, which a subnet that was not swept may have.
		return j.partlySwept
	case at.Port == 0 && check.Part.Subject == "":
		return j.unjudged[at] || j.outOfReach(at.GUID)
	case at.Port == 0:
		return j.outOfReach(at.GUID)
	case j.unjudged[at]:
		return true
	}
	l := j.Link(at)
	if l == nil { // It was forgotten or replaced.
		return false
	}
	switch check.Kind {
	case problem.LinkDown:
		return false
	case problem.NoSubnetManager:
		return !l.State.IsActive()
	case problem.LinkDegraded, problem.LinkCapped:
		_, bothEndsRead := l.modes()
		return !l.Up() || !bothEndsRead
	case problem.LinkFlapping: // Otherwise a link that drops every 25 minutes would page for each loss.
		return !l.Up() || l.history != nil && l.history.Losses.OneShort()
	case problem.LinkErrors:
		return !l.Up() || !l.seenWithoutErrors()
	default:
		return !l.Up()
	}
}

// outOfReach holds for a remembered node of which the sweep saw no cable at all.
func (j *judge) outOfReach(node link.GUID) bool {
	inReach, remembered := j.reach(node)
	return remembered && !inReach
}

// reach reports whether the sweep saw a cable of a node, and whether any is remembered.
func (j *judge) reach(node link.GUID) (inReach, remembered bool) {
	if j.inReach == nil {
		j.inReach = map[link.GUID]bool{}
		for _, history := range j.elsewhere {
			j.inReach[history.Ends[0].GUID] = false
			j.inReach[history.Ends[1].GUID] = false
		}
		for i := range j.Links {
			for _, end := range j.Links[i].Ends {
				j.inReach[end.GUID] = j.inReach[end.GUID] || j.Links[i].State != link.NoState
			}
		}
	}
	inReach, remembered = j.inReach[node]
	return inReach, remembered
}
