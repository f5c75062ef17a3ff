package node

import (
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// A side port is one whose rule says "severity: warning". Its problems are never critical.

// sideAdvice ends the advice of a problem that would be critical on another port.
const sideAdvice = " It is only a warning because the config says `severity: warning`."

// IsSide reports whether at is a side port, or a device whose ports are all side ports or ignored. The
// zero PortID stands for the TCP paths that no port carries.
func (v *Verdict) IsSide(at host.PortID) bool { return slices.Contains(v.Side, at) }

// SeverityOf is the severity that a passed check would usually have if it failed.
func (v *Verdict) SeverityOf(check Check) problem.Severity {
	if v.IsSide(check.Port) {
		return problem.Warning
	}
	return check.Kind.Severity()
}

// lowerSideProblems fills in Verdict.Side, and makes warnings of the critical problems there.
func (j *judge) lowerSideProblems() {
	if slices.ContainsFunc(j.Rules, func(r config.Rule) bool { return r.Severity == problem.Warning }) {
		j.findSidePlaces()
	}
	for i := range j.Problems {
		switch raised := &j.Problems[i]; {
		case j.IsSide(raised.Port):
			if raised.Severity == problem.Critical {
				raised.Severity = problem.Warning
				raised.Lowered = true
				raised.Advice += sideAdvice
			}
		case raised.Lowered && !j.Bystander && j.Host.Trouble == "":
			// This problem was lowered under an earlier config and has been held since. A command does not raise
			// it again, because the command may have been run without the exporter's config.
			raised.Severity = problem.Critical
			raised.Lowered = false
			raised.Advice = strings.TrimSuffix(raised.Advice, sideAdvice)
		}
	}
}

func (j *judge) findSidePlaces() {
	seen := map[host.PortID]bool{}
	consider := func(at host.PortID) {
		if !seen[at] && allSide(j.rulesAt(at)) {
			j.Side = append(j.Side, at)
		}
		seen[at] = true
	}
	consider(host.PortID{})
	for i := range j.Ports {
		consider(host.PortID{Device: j.Ports[i].ID.Device})
		consider(j.Ports[i].ID)
	}
	for i := range j.Problems {
		consider(j.Problems[i].Port)
	}
	for _, check := range j.Passed {
		consider(check.Port)
	}
}

// rulesAt returns the rules that apply to a problem's place: a port, a device, a PCI function, a
// rule's count or the host.
func (j *judge) rulesAt(at host.PortID) (rules []*config.Rule) {
	if at == (host.PortID{}) {
		return []*config.Rule{j.hostRule()}
	}
	for i := range j.Ports {
		if port := &j.Ports[i]; port.ID == at || at == (host.PortID{Device: port.ID.Device}) {
			rules = append(rules, port.rule)
		}
	}
	if len(rules) > 0 || at.Number > 0 {
		return rules
	}
	if i := slices.IndexFunc(j.Host.Devices, func(d host.Device) bool { return d.Name == at.Device }); i >= 0 {
		return []*config.Rule{j.unlistedRule(&j.Host.Devices[i])}
	}
	if function := j.function(at.Device); function.Address != "" {
		return []*config.Rule{j.ruleFor(subjectOfFunction(function))}
	}
	if i := slices.IndexFunc(j.Rules, func(r config.Rule) bool { return r.Count > 0 && countID(&r) == at }); i >= 0 {
		return []*config.Rule{&j.Rules[i]}
	}
	return nil
}

// allSide reports whether all the rules say "severity: warning". Rules that ignore their ports are
// skipped, and at least one other rule is needed.
func allSide(rules []*config.Rule) (side bool) {
	for _, rule := range rules {
		if !rule.Ignore && rule.Severity != problem.Warning {
			return false
		}
		side = side || !rule.Ignore
	}
	return side
}
