package node

import (
	"cmp"
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// portCase is a port that is being judged, with all of its evidence.
type portCase struct {
	PortVerdict
	node   string
	record *PortHistory
	link   cable.Evidence
	pcie   PCIePath
	// compared is true when the port's settings could be compared with its siblings'.
	compared    bool
	oddSettings []problem.Finding
	// allDown is how many cables the host has, if none was ever seen active. Only one port has it, and speaks for all.
	allDown int
}

// prepare gathers a port's evidence, except for the comparisons with its siblings.
func (j *judge) prepare(
	device *host.Device, port *host.Port, record *PortHistory, placed Placement, pcie PCIePath,
) *portCase {
	c := &portCase{node: j.Node, record: record, pcie: pcie}
	known := subjectOf(device, port)
	known.Layer = cmp.Or(record.WasOn, known.Layer)
	c.PortVerdict = j.describe(identityOf(device, port), known, record, placed)
	c.Device = device
	c.Port = port
	c.Card = j.Host.Card(device)
	c.Ceiling = ceiling(port, pcie.Current)
	c.Caveats = caveats(port, pcie.Current)
	c.link = cable.Evidence{Layer: port.Layer, Cable: j.neighborOf(port.ID).Cable}
	c.link.Rate, c.link.Best = record.compare(port)
	c.link.BestIsSum = record.bestIsSum()
	c.link.Declared, c.MetByRateFile = record.declared(c.rule.RateGbps, port, c.link.Rate, c.link.Best)
	if record.hidesRate(device, port) && link.Slower(c.link.Rate, c.link.Declared) {
		c.link.Rate = link.Rate{}
	}
	c.CountsErrors = record.countsErrors
	c.nearlyFlaps = record.Losses.OneShort()
	c.errorsMeasured = record.errorTally.Measured()
	c.Moving = !record.Interface.Moved.IsZero()
	if c.Role == host.RoleShared && device.VirtualFunction && c.rule.Probes == "" && c.rule.Rail == "" {
		c.Probes = probe.ModeOff
	}
	return c
}

// judged reports whether the port's link is checked for problems.
func (c *portCase) judged() bool {
	declaredVirtual := c.Role == host.RoleShared && c.Device.VirtualFunction && c.link.Declared.Known()
	return !c.Ignored && (c.Role == host.RoleCable || declaredVirtual)
}

func (j *judge) port(c *portCase) {
	c.Expected = cable.Expectation{}
	c.MetByRateFile = c.MetByRateFile && c.judged()
	if c.judged() {
		c.Expected = c.link.Expected()
		c.Verified = c.link.Verified()
		c.Spare = c.Port.Down() && !c.shouldBeUp()
	}
	if j.Bystander && c.record.lacksHistory && c.Expected.Source == cable.FromHistory {
		c.Expected.Source = cable.FromPresent
	}
	j.Ports = append(j.Ports, c.PortVerdict)
	switch {
	case c.judged():
		j.checkPort(c)
	case c.Role == host.RoleShared && !c.Device.VirtualFunction && j.probes != nil && c.Probes != probe.ModeOff:
		// If the cable is blamed, its own problem covers this port.
		if blamed, _ := j.probes.FindingAt(c.Cable); blamed == "" || c.Cable == (host.PortID{}) {
			j.checkBlame(c)
		}
	}
}

func (j *judge) checkPort(c *portCase) {
	switch {
	case !c.Port.Up() && !c.Port.Down():
		if !c.failed(j.Now) || j.Booting || c.rule.Ignores(problem.DeviceFailed) {
			j.Doubts = append(j.Doubts,
				text.Join(": ", fmt.Sprintf("The state of %s could not be read", c.ID), c.Port.Fault)+".")
		}
		j.hold(c.ID)
		return
	case j.Booting && c.Port.Down() && (c.shouldBeUp() || c.link.Siblings.Known() || c.allDown > 0):
		j.Doubts = append(j.Doubts, stillBooting(fmt.Sprintf("%s is down", c.ID)))
		return
	}
	if c.Moving {
		j.portCheck(c, problem.LinkDown, problem.Finding{}, true)
	} else {
		j.portCheck(c, problem.LinkDown, c.down(), false)
	}
	j.portCheck(c, problem.LinkFlapping, c.flapping(j.Now), false)
	bondFaults := c.record.bondFaults(&c.Port.Netdev)
	if len(bondFaults) == 0 || c.Port.Down() {
		j.checkRate(c)
	} else {
		j.portCheck(c, problem.LinkOutlier, problem.Finding{}, false)
		j.portCheck(c, problem.LinkDegraded, problem.Finding{}, false)
	}
	j.checkErrors(c)
	j.checkOptics(c)
	if c.compared {
		j.portCheck(c, problem.SettingsOutlier, c.settingsOutlier(), false)
	} else if j.stalled {
		j.holdIfUnchanged(c.ID, problem.SettingsOutlier)
	}
	if j.Booting && c.awaitsSubnetManager() {
		j.Doubts = append(j.Doubts, stillBooting(fmt.Sprintf("%s is %s", c.ID, c.Port.State.Value)))
	} else if c.Port.Layer == link.InfiniBand {
		j.portCheck(c, problem.NoSubnetManager, c.noSubnetManager(), false)
	}
	if len(c.Port.Netdev.Members) > 0 && !j.Booting {
		j.portCheck(c, problem.BondDegraded, c.bond(bondFaults), false)
	}
	if j.probes != nil && c.Probes != probe.ModeOff {
		j.checkBlame(c)
	}
}

// portCheck records a finding unless the port's rule ignores it. blind is true when some evidence is
// lacking. An empty finding then does not clear an open problem.
func (j *judge) portCheck(c *portCase, kind problem.Kind, finding problem.Finding, blind bool) {
	if c.rule.Ignores(kind) || finding.Message == "" && blind && j.holdIfUnchanged(c.ID, kind) {
		return
	}
	if finding.Message == "" && blind {
		j.unsure = append(j.unsure, Check{kind, c.ID})
	}
	j.check(kind, c.ID, cable.Describe(finding, kind, c.link, j.endsAt(c.ID)))
}

func (j *judge) checkRate(c *portCase) {
	if !c.Port.Down() && !c.link.Rate.Known() {
		if !j.hold(c.ID, problem.LinkOutlier) {
			j.portCheck(c, problem.LinkOutlier, problem.Finding{}, false)
		}
		j.hold(c.ID, problem.LinkDegraded, problem.LinkCapped)
		return
	}
	pending := j.neighborOf(c.ID).Gap == cable.GapPending
	j.portCheck(c, problem.LinkOutlier, c.outlier(), j.stalled)
	j.portCheck(c, problem.LinkDegraded, c.link.Soften(c.degraded()), pending)
	if c.link.Cable.Enabled().Known() {
		j.portCheck(c, problem.LinkCapped, c.capped(), false)
	} else if pending {
		j.holdIfUnchanged(c.ID, problem.LinkCapped)
	}
}

// checkBlame raises probe_unreachable or probe_slow, but never both.
func (j *judge) checkBlame(c *portCase) {
	var blamed problem.Kind
	var finding problem.Finding
	probed := j.probes.PortAt(c.ID)
	current := probed != nil && c.runsAt(probed.Link)
	if current {
		blamed, finding = j.probes.FindingAt(c.ID)
	}
	untested := blamed == "" && (!current || probed.Untested)
	for _, kind := range [...]problem.Kind{problem.ProbeUnreachable, problem.ProbeSlow} {
		if kind == blamed {
			j.portCheck(c, kind, finding, false)
		} else {
			j.portCheck(c, kind, problem.Finding{}, untested && (probed != nil || j.probes.Transport == probe.RDMA))
		}
	}
}

func stillBooting(seen string) string { return seen + ", but the host has only just booted." }

func (c *portCase) shouldBeUp() bool { return c.record.WasActive || c.link.Declared.Known() }

func (c *portCase) awaitsSubnetManager() bool {
	return c.Port.Layer == link.InfiniBand && c.Port.Up() &&
		(c.Port.State.Value == link.Init || c.Port.State.Value == link.Armed)
}

// pcieShare is how much of a PCIe link's rate is left for payload after packet headers.
const pcieShare = 0.8

func ceiling(port *host.Port, pcieBytesPerSecond float64) float64 {
	payload := port.Rate.Payload(port.Layer)
	if pcieBytesPerSecond == 0 {
		return payload
	}
	return min(payload, pcieShare*pcieBytesPerSecond)
}

func caveats(port *host.Port, pcieBytesPerSecond float64) probe.Caveats {
	found := probe.Caveats{UnknownPCIe: pcieBytesPerSecond == 0}
	if members := len(port.Netdev.Members); members > 1 {
		found.MemberRate = port.Rate.Payload(port.Layer) / float64(members)
	}
	return found
}
