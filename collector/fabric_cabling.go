package collector

import (
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

func collectCabling(verdict *fabric.Verdict, out *Samples) {
	counts := map[problem.Kind]int{}
	for i := range verdict.Cabling.Problems {
		p := &verdict.Cabling.Problems[i]
		counts[p.Kind]++
		if counts[p.Kind] > cabling.MostShown {
			continue
		}
		kind := string(p.Kind)
		cable := p.CableLabel()
		out.add(cablingProblem, 1, kind, cable, p.Subject, string(p.Reason), p.Message)
		out.add(cablingProblemSince, timestamp(p.Since), kind, cable, p.Subject)
		if l := verdict.Link(p.Cable); l != nil && p.Subject == "" {
			out.add(fabricProblemSince, timestamp(p.Since), cable, kind)
			for end := range l.Ends {
				out.add(fabricProblem, 1, append(endLabels(l, end), kind, string(p.Severity))...)
			}
		}
	}
	for _, kind := range cabling.Kinds() {
		out.add(cablingProblems, float64(counts[kind]), string(kind))
	}
	out.add(cablingAccepted, float64(len(verdict.Cabling.Accepted)))
}

func collectPlan(plan *cabling.Plan, out *Samples) {
	if plan != nil {
		out.add(planSuccess, oneIf(!plan.Stale))
		out.add(planCables, float64(len(plan.Cables)))
	}
}

func collectFirmware(subnet *graph.Subnet, out *Samples) {
	type model struct {
		role graph.NodeRole
		graph.Firmware
	}
	counts := map[model]int{}
	for _, node := range subnet.Nodes {
		if node.Firmware.Version != "" {
			counts[model{node.Role, node.Firmware}]++
		}
	}
	id := subnet.ID().String()
	for m, count := range counts {
		out.add(fabricFirmware, float64(count), id, string(m.role), m.BoardID, m.Version)
	}
}
