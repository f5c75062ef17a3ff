package rack

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// causes lists, for what a test can show, the problems that explain it.
var causes = map[PortStatus][]problem.Kind{
	PortSlow: {
		problem.LinkDegraded, problem.LinkOutlier, problem.LinkCapped, problem.BondDegraded, problem.PCIeDegraded,
	},
	PortDown: {problem.LinkDown, problem.NoSubnetManager, problem.DeviceMissing, problem.DeviceFailed},
}

// nameHostProblems fails each host on which its exporter sees a problem, however well its tests went.
func (j *judge) nameHostProblems() {
	byHost := make([][]int, len(j.Hosts))
	for port, p := range j.Ports {
		byHost[p.Host] = append(byHost[p.Host], port)
	}
	measured := j.verdict.Findings
	byPort := map[int][]int{}
	for i, finding := range measured {
		if finding.Culprit == CulpritPort {
			byPort[finding.Ports[0]] = append(byPort[finding.Ports[0]], i)
		}
	}
	explained := make([]bool, len(measured))
	j.verdict.Findings = nil
	for host, h := range j.Hosts {
		for _, open := range h.Problems {
			finding := j.findingOf(h.Name, open, byHost[host])
			for _, port := range finding.Ports {
				for _, i := range byPort[port] {
					// A test over TCP need not have used the part that has the problem.
					if j.Transport == probe.RDMA && finding.explain(measured[i], open.Kind) {
						explained[i] = true
					}
				}
				j.mark(port, finding.Status)
			}
			j.add(finding)
		}
	}
	for i, finding := range measured {
		if !explained[i] {
			j.add(finding)
		}
	}
}

// findingOf takes the ports of the problem's host. Over TCP, its one port stands for all of it.
func (j *judge) findingOf(host string, open probe.HostProblem, ports []int) Finding {
	finding := Finding{
		Status: PortImpaired, Culprit: CulpritPort, Subject: text.Join(" ", host, open.Port.String()),
		Message: "Its exporter reports " + string(open.Kind) + ": " + open.Message + ".", Advice: open.Advice,
	}
	if open.Severity == problem.Critical {
		finding.Status = PortFaulty
	}
	for _, port := range ports {
		id := j.Ports[port].ID
		onPart := cmp.Or(open.Port.Device, id.Device) == id.Device && cmp.Or(open.Port.Number, id.Number) == id.Number
		if onPart || j.Transport == probe.TCP {
			finding.Ports = append(finding.Ports, port)
		}
	}
	if open.Port.Device == "" || len(finding.Ports) == 0 {
		finding.Culprit = CulpritHost
	}
	return finding
}

// explain takes in what the tests showed, if a problem of this kind is its cause, so that the report names one part.
func (f *Finding) explain(shown Finding, kind problem.Kind) bool {
	if !slices.Contains(causes[shown.Status], kind) {
		return false
	}
	if problem.CompareUrgency(shown.Status.Level(), f.Status.Level()) <= 0 {
		f.Status = shown.Status
	}
	f.Message += " " + shown.Message
	return true
}
