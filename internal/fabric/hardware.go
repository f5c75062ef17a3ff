package fabric

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// hardware gives each switch one problem for all of its faults. The problem's recorded condition lists the components
// at fault, and it does not clear while one of those cannot be read.
func (j *judge) hardware(sweep *graph.Sweep) {
	if slices.Contains(sweep.Unasked, problem.SwitchDegraded) {
		return
	}
	j.switches = switchesOf(sweep)
	j.faultUnread = map[link.GUID]bool{}
	told := map[chassisFault]bool{}
	for _, guid := range slices.Sorted(maps.Keys(j.switches)) {
		node := j.switches[guid]
		at := problem.Problem{Kind: problem.SwitchDegraded, Cable: link.EndID{GUID: guid}, Subject: guid.String()}
		before := componentsAtFault(j.revision.Before[at.Key()])
		faults := untold(told, node.Hardware, faultsOf(node.Hardware, slices.Contains(before, phy.Chip)))
		atFault := slices.DeleteFunc(before, func(c phy.Component) bool { return wasRead(node.Hardware, c) })
		j.faultUnread[guid] = len(atFault) > 0
		if len(faults) == 0 && j.faultUnread[guid] {
			j.doubt(fmt.Sprintf("Switch %s had a fault in its %s, which could not be read now. If it has been mended, "+
				"run `ib_exporter forget %s` on each sweeper.", link.Brief(node.NodeName()), listOf(atFault), guid))
		}
		if len(faults) == 0 {
			continue
		}
		for _, f := range faults {
			atFault = append(atFault, f.component)
		}
		raised := hardwareFinding(node, faults).Problem(at.Kind)
		raised.Cable = at.Cable
		raised.Subject = at.Subject
		j.record(&j.SwitchProblems, raised, conditionOf(atFault))
	}
}

func switchesOf(sweep *graph.Sweep) map[link.GUID]*graph.Node {
	switches := map[link.GUID]*graph.Node{}
	for _, subnet := range sweep.Subnets {
		for _, node := range subnet.Nodes {
			if node.Role == graph.RoleSwitch {
				switches[node.GUID] = node
			}
		}
	}
	return switches
}

func wasRead(h *phy.Hardware, component phy.Component) bool {
	return h != nil && !h.Time.IsZero() && !slices.Contains(h.Unread, component)
}

func conditionOf(components []phy.Component) string {
	names := make([]string, len(components))
	for i, component := range components {
		names[i] = string(component)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func listOf(components []phy.Component) string {
	return text.List(strings.Fields(conditionOf(components)), len(components))
}

// forgetUnreadFaults ends the faults that cannot be read any more, of the switches of which no cable is remembered.
func (m *Memory) forgetUnreadFaults() {
	remembered := map[link.GUID]bool{}
	for _, history := range m.Cables {
		if history != nil {
			remembered[history.Ends[0].GUID] = true
			remembered[history.Ends[1].GUID] = true
		}
	}
	var kept incident.Timeline
	for _, record := range m.Problems {
		isUnread := record != nil && record.Kind == problem.SwitchDegraded && record.Suspended
		if isUnread && !remembered[record.Cable.GUID] {
			m.Incidents.Accept(incident.Part{Cable: record.Cable, Subject: record.Subject}, record.Kind)
		} else {
			kept = append(kept, record)
		}
	}
	m.Problems = kept
}

func componentsAtFault(record *incident.Record) (components []phy.Component) {
	if record == nil || !record.Open() {
		return nil
	}
	for name := range strings.FieldsSeq(record.Condition) {
		components = append(components, phy.Component(name))
	}
	return components
}

// chassisFault is the same for each chip of a switch that has several, since they share its supplies and fans.
type chassisFault struct{ serial, gist string }

// untold drops the faults that another chip of the same chassis has shown, and notes the rest.
func untold(told map[chassisFault]bool, h *phy.Hardware, faults []fault) (rest []fault) {
	for _, f := range faults {
		key := chassisFault{h.Nameplate.Serial, f.gist}
		if !told[key] || key.serial == "" || f.component == phy.Chip {
			rest = append(rest, f)
		}
		told[key] = true
	}
	return rest
}

// hardwareUnknown holds for a switch whose fault can be neither seen nor ruled out: the component did not answer, or
// the whole switch is remembered and did not.
func (j *judge) hardwareUnknown(guid link.GUID) bool {
	if j.switches == nil {
		return false
	}
	if j.switches[guid] != nil {
		return j.faultUnread[guid]
	}
	_, remembered := j.reach(guid)
	return remembered
}

func (j *judge) hardwareSymptoms() (symptoms []incident.Symptom) {
	for i := range j.SwitchProblems {
		p := &j.SwitchProblems[i]
		symptoms = append(symptoms, incident.Symptom{
			Part:     incident.Part{Cable: p.Cable, Subject: p.Subject},
			Problem:  p,
			Page:     pageOf(p.Summary, p.Advice, p.Notes...),
			Switch:   j.switches[p.Cable.GUID].NodeName(),
			SwitchID: p.Subject,
		})
	}
	return symptoms
}

// hardwareFinding keeps figures out of the summary, so that a page stays the same for as long as the faults do.
func hardwareFinding(node *graph.Node, faults []fault) problem.Finding {
	var gists, clauses, advice, notes []string
	for _, f := range faults {
		gists = append(gists, f.gist)
		clauses = append(clauses, fmt.Sprintf("%s (%s)", f.gist, f.evidence))
		advice = append(advice, f.advice)
	}
	if label := partWords(node.Hardware.Nameplate.Part, node.Hardware.Nameplate.Serial); label != "" {
		notes = []string{"the switch is " + label}
	}
	return problem.Finding{
		Message: fmt.Sprintf("switch %s: %s", link.Brief(node.NodeName()), strings.Join(slices.Concat(clauses, notes), "; ")),
		Summary: fmt.Sprintf("Switch %s: %s", link.Brief(node.NodeName()), strings.Join(gists, "; ")),
		Advice:  strings.Join(advice, " "),
		Notes:   notes,
	}
}
