// Package node judges one host: its ports, its adapters and its settings. It keeps the host's history, and
// does no I/O.
package node

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// judge collects a Verdict.
type judge struct {
	*Evidence
	Verdict
	// parents are the devices on the physical functions that the host shows, by PCI address.
	parents map[string]string
	// probes is all of the probes' evidence. Verdict.Probes keeps only the part that is current.
	probes *probe.Evidence
	// open are the problems on record.
	open []*incident.Record
	// stalled is true when a device did not answer.
	stalled bool
}

// judgeHost turns a host and its evidence into expected rates and problems. The
// history must have observed the same evidence.
func judgeHost(e *Evidence, history *History) Verdict {
	if history.Node != e.Node { // It is not yet known whether this history belongs to this host.
		history = &History{}
	}
	matched := history.match(e)
	j := &judge{Evidence: e, parents: physicalFunctions(e.Host), probes: e.Probes}
	j.recall(history)
	j.stalled = slices.ContainsFunc(e.Host.Devices, func(d host.Device) bool { return !d.Responsive })
	cases := j.prepareAll(&matched)
	j.Ports = slices.Grow(j.Ports, len(cases))
	for i := range e.Host.Devices {
		if device := &e.Host.Devices[i]; device.Responsive {
			j.device(device, cases[:len(device.Ports)])
			cases = cases[len(device.Ports):]
		} else {
			j.stuckDevice(device, matched.stuck[device])
		}
	}
	j.checkHeat()
	j.Elsewhere = history.elsewhere(e, matched.missing)
	if e.Host.Trouble == "" {
		j.missingDevices(matched.missing)
		j.counts(matched.missing)
		j.idleCards(matched.missing)
		j.portlessPaths()
		j.nameCards()
		j.nameGPUs(matched.missing)
		j.checkGPUDirect(history, matched.missing) // Its findings name their own parts and GPUs.
	} else {
		j.discardReading()
	}
	if e.Bystander {
		j.adopt(history)
	}
	if j.probes != nil {
		j.Probes = currentProbes(j.probes, j.Ports)
	}
	j.conclude()
	return j.Verdict
}

// prepareAll lists the ports of the devices that answered, in order.
func (j *judge) prepareAll(matched *matching) (cases []*portCase) {
	placed := placements(j.Evidence, matched)
	for i := range j.Host.Devices {
		device := &j.Host.Devices[i]
		pcie := JudgePCIe(j.Host, device)
		for k := 0; k < len(device.Ports) && device.Responsive; k++ {
			port := &device.Ports[k]
			cases = append(cases, j.prepare(device, port, matched.recordOf(port), placed[port], pcie))
		}
	}
	addSiblingRates(cases)
	addSettings(cases)
	j.addAddresses(cases)
	j.markAllDown(cases, matched.missing)
	return cases
}

// discardReading handles a reading that failed through the exporter's own fault. It drops what that
// reading seemed to show, and keeps the open problems open.
func (j *judge) discardReading() {
	j.Problems = nil
	j.Passed = nil
	j.Doubts = []string{"The exporter could not read this host, which is no fault of the host's: " + j.Host.Trouble +
		"."}
	for _, record := range j.open {
		j.hold(record.Port, record.Kind)
	}
}

// check records a problem if finding has a message, and a pass if not.
func (j *judge) check(kind problem.Kind, port host.PortID, finding problem.Finding) {
	if finding.Message == "" {
		j.Passed = append(j.Passed, Check{kind, port})
		return
	}
	problem := finding.Problem(kind)
	problem.Port = port
	j.Problems = append(j.Problems, problem)
}

// hostRule is the first rule that selects this host by its name alone, or selects everything.
func (j *judge) hostRule() *config.Rule {
	if i := slices.IndexFunc(j.Rules, func(r config.Rule) bool {
		return r.Selector == config.Selector{Host: r.Host} && r.Host.Matches(j.Node)
	}); i >= 0 {
		return &j.Rules[i]
	}
	return &config.Rule{}
}

// portlessPaths judges the TCP probes that no RDMA port carries.
func (j *judge) portlessPaths() {
	rule := j.hostRule()
	j.HostLimits = rule.Limits
	j.HostSwitches = j.switchesOf(host.PortID{}, link.Neighbor{}, rule)
	if j.probes == nil {
		return
	}
	if kind, finding := j.probes.FindingAt(host.PortID{}); finding.Message != "" && !rule.Ignores(kind) {
		j.check(kind, host.PortID{}, finding)
	} else if port := j.probes.PortAt(host.PortID{}); finding.Message == "" && port != nil && port.Untested {
		j.hold(host.PortID{})
	}
}

func (j *judge) conclude() {
	j.lowerSideProblems()
	j.warnOfSharedModules()
	j.adviseHolds()
	slices.SortFunc(j.Ports, func(a, b PortVerdict) int { return a.ID.Compare(b.ID) })
	slices.SortStableFunc(j.Problems, func(a, b problem.Problem) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), a.Port.Compare(b.Port))
	})
	if len(j.Host.Devices)+j.Elsewhere == 0 && len(j.Problems) == 0 && len(j.Doubts) == 0 {
		j.Doubts = append(j.Doubts, "This host shows no RDMA device.")
	}
	j.Level = j.Probes.Level()
	if len(j.Doubts) > 0 {
		j.Level = problem.LevelUnknown
	}
	for _, raised := range j.Problems {
		j.Level = j.Level.Worse(problem.Level(raised.Severity))
	}
}

// describe fills in what follows from a port's identity, rule and record.
func (j *judge) describe(identity PortIdentity, known config.Port, record *PortHistory, placed Placement) PortVerdict {
	rule := j.ruleFor(known)
	if rule.Role != "" && rule.Role != placed.Role {
		placed = Placement{Role: rule.Role, Why: fmt.Sprintf("the rule on line %d of the config says so", rule.Line)}
	}
	verdict := PortVerdict{
		ID:        identity.PortID,
		Identity:  identity,
		Card:      record.card(),
		Placement: placed,
		Rail:      cmp.Or(rule.Rail, record.Rail, identity.defaultRail()),
		Network:   cmp.Or(rule.Network, string(identity.Layer)),
		Neighbor:  cmp.Or(j.heardNeighbor(identity.PortID), record.Neighbor),
		Ignored:   rule.Ignore,
		Probes:    cmp.Or(rule.Probes, probe.ModeAll),
		Limits:    rule.Limits,
		rule:      rule,
		subject:   known,
		bond:      record.Bond,
	}
	verdict.Switches = j.switchesOf(verdict.ID, verdict.Neighbor, rule)
	if rule.Ignore || !placed.Role.Wired() {
		verdict.Probes = probe.ModeOff
	} else if placed.Role == host.RoleCable {
		absent := &host.Port{State: host.Read(link.Down)}
		declared, _ := record.declared(rule.RateGbps, absent, link.Rate{}, link.Rate{})
		remembered := cable.Evidence{Declared: declared, Best: record.best(), BestIsSum: record.bestIsSum()}
		verdict.Expected = remembered.Expected()
	}
	return verdict
}
