package health

import (
	"cmp"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Verdict is the judgement of one host.
type Verdict struct {
	Level Level
	// Ports are sorted. They include remembered ports whose device is gone or stuck.
	Ports []PortVerdict
	// Problems are sorted, critical first.
	Problems []Problem
	// Passed lists what was checked and found in order.
	Passed []Check
	// Doubts say, a sentence each, what could not be told.
	Doubts []string
	// HostLimits apply to a TCP path that no RDMA port carries.
	HostLimits Limits
	// Probes is what the probes say of the links as they are now; nil if there are none.
	Probes *Probes
	// Fabric is nil without a sweep. It has no bearing on the host's level.
	Fabric *FabricVerdict
	// Changes are those since the last verdict, of the host's problems and the fabric's.
	Changes []Change
	// StaleReport is when the exporter last confirmed problems that are too old to be believed.
	StaleReport time.Time
}

// Check is one kind of problem on one port or device.
type Check struct {
	Kind Kind
	Port host.PortID
}

// PortVerdict is what a port is, and should be.
type PortVerdict struct {
	ID       host.PortID
	Identity PortIdentity
	// Device and Port point into the Host. Port is nil for a remembered port
	// whose device is stuck or gone, and Device too when it is gone.
	Device *host.Device
	Port   *host.Port

	Rail, Network string
	Expected      Expectation
	// Verified is false when only the port's own past vouches for its rate.
	Verified bool
	// Spare is true for a port that is down, was never seen active and has no declared rate.
	Spare bool
	// Neighbor is the last one known.
	Neighbor Neighbor
	// Ignored ports are exported, but never judged or probed.
	Ignored bool
	Probes  ProbeMode
	Limits  Limits
	// Ceiling is the most that a probe can expect, in bytes per second; 0 when unknown.
	Ceiling float64

	rule *Rule
}

// judge collects a Verdict.
type judge struct {
	*Evidence
	Verdict
	siblings map[board]link.Rate
	// parents are the PCI addresses of the physical functions that the host shows.
	parents map[string]bool
	// probes is the evidence, of which Verdict.Probes keeps what is current.
	probes *Probes
	// open are the problems on record.
	open []*ProblemRecord
	// stalled is true when a device did not answer.
	stalled bool
}

// judgeHost turns a host and its evidence into expected rates and problems. The
// history must have observed the same evidence.
func judgeHost(e *Evidence, history *History) Verdict {
	if history.Node != e.Node { // Whose history it is cannot be told yet.
		history = &History{}
	}
	found := history.match(e)
	j := &judge{Evidence: e, siblings: siblingRates(e.Host), parents: map[string]bool{}, probes: e.Probes}
	j.recall(history)
	for i := range e.Host.Devices {
		device := &e.Host.Devices[i]
		if j.stalled = j.stalled || !device.Responsive; !device.VirtualFunction {
			j.parents[device.PCIAddress] = true
		}
	}
	records := make(map[*host.Port]*PortHistory, len(found.present))
	for _, present := range found.present {
		records[present.port] = present.record
	}
	for i := range e.Host.Devices {
		device := &e.Host.Devices[i]
		if device.Responsive {
			j.device(device, records)
		} else {
			j.stuckDevice(device, found.stuck[device])
		}
	}
	j.missingDevices(found.missing)
	j.counts()
	j.drivers()
	j.portlessPaths()
	if e.Bystander {
		j.adopt(history)
	}
	if j.probes != nil {
		j.Verdict.Probes = j.probes.current(j.Ports)
	}
	j.conclude()
	return j.Verdict
}

// check records a problem if finding has a message, and a pass if not.
func (j *judge) check(kind Kind, port host.PortID, found finding) {
	if found.message == "" {
		j.Passed = append(j.Passed, Check{kind, port})
		return
	}
	problem := found.problem(kind)
	problem.Port = port
	j.Problems = append(j.Problems, problem)
}

// portlessPaths covers TCP probes that no RDMA port carries. Only a rule that
// selects by host alone, or not at all, speaks for them.
func (j *judge) portlessPaths() {
	rule := &Rule{}
	if i := slices.IndexFunc(j.Rules, func(r Rule) bool { return r.Selector == Selector{Host: r.Host} && matches(r.Host, j.Node) }); i >= 0 {
		rule = &j.Rules[i]
	}
	j.HostLimits = rule.Limits
	if j.probes == nil {
		return
	}
	if kind, found := j.probes.blame(host.PortID{}); found.message != "" && !rule.ignores(kind) {
		j.check(kind, host.PortID{}, found)
	} else if port := j.probes.port(host.PortID{}); found.message == "" && port != nil && port.Untested {
		j.hold(host.PortID{})
	}
}

func (j *judge) conclude() {
	slices.SortFunc(j.Ports, func(a, b PortVerdict) int { return a.ID.Compare(b.ID) })
	slices.SortStableFunc(j.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), a.Port.Compare(b.Port))
	})
	if len(j.Host.Devices) == 0 && len(j.Problems) == 0 && len(j.Doubts) == 0 {
		j.Doubts = append(j.Doubts, "This host shows no RDMA device.")
	}
	j.Level = j.Verdict.Probes.Level()
	if len(j.Doubts) > 0 {
		j.Level = LevelUnknown
	}
	for _, problem := range j.Problems {
		j.Level = j.Level.Worse(Level(problem.Severity))
	}
}

// describe fills in what follows from a port's identity, rule and record.
func describe(identity PortIdentity, rule *Rule, record *PortHistory) PortVerdict {
	verdict := PortVerdict{
		ID:       identity.PortID,
		Identity: identity,
		Rail:     cmp.Or(rule.Rail, record.Rail, identity.defaultRail()),
		Network:  cmp.Or(rule.Network, string(identity.Layer)),
		Neighbor: record.Neighbor,
		Ignored:  rule.Ignore,
		Probes:   cmp.Or(rule.Probes, ProbeAll),
		Limits:   rule.Limits,
		rule:     rule,
	}
	if rule.Ignore {
		verdict.Probes = ProbeOff
	} else {
		verdict.Expected = LinkEvidence{Declared: link.Rate{Gbps: rule.RateGbps}, Best: record.Best}.Expected()
	}
	return verdict
}
