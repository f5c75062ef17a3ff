package health

import (
	"cmp"
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

// portCase is one port before the judge.
type portCase struct {
	PortVerdict
	node   string
	record *PortHistory
	link   LinkEvidence
}

func (j *judge) port(device *host.Device, port *host.Port, record *PortHistory, pcie PCIePath) *portCase {
	c := &portCase{node: j.Node, record: cmp.Or(record, &PortHistory{})}
	c.PortVerdict = describe(identityOf(device, port), j.ruleFor(subjectOf(device, port)), c.record)
	c.Device, c.Port = device, port
	c.Ceiling = ceiling(port, pcie.Current)
	c.link = LinkEvidence{
		Layer: port.Layer, Rate: port.Rate, Declared: link.Rate{Gbps: c.rule.RateGbps},
		Best: c.record.Best, Cable: j.neighborOf(port.ID).Cable,
	}
	if !device.VirtualFunction {
		c.link.Siblings = j.siblings[board{device.BoardID, port.Layer}]
	}
	c.Neighbor = cmp.Or(c.link.Cable.Neighbor, c.Neighbor)
	shared := j.sharesCable(device)
	if shared && c.rule.Probes == "" && c.rule.Rail == "" {
		c.Probes = ProbeOff
	}
	judged := !c.Ignored && (!shared || c.link.Declared.Known())
	if judged {
		c.Expected, c.Verified, c.Spare = c.link.Expected(), c.link.Verified(), port.Down() && !c.shouldBeUp()
	}
	if j.Ports = append(j.Ports, c.PortVerdict); judged {
		j.checkPort(c)
	}
	return c
}

func (j *judge) checkPort(c *portCase) {
	switch {
	case !c.Port.Up() && !c.Port.Down():
		j.Doubts = append(j.Doubts, fmt.Sprintf("The state of %s could not be read.", c.ID))
		j.hold(c.ID)
		return
	case j.Booting && c.Port.Down() && (c.shouldBeUp() || c.link.Siblings.Known()):
		j.Doubts = append(j.Doubts, stillBooting(fmt.Sprintf("%s is down", c.ID)))
		return
	}
	j.portCheck(c, LinkDown, c.down(), false)
	j.portCheck(c, LinkFlapping, c.flapping(j.Now), false)
	j.checkRate(c)
	if j.Booting && c.awaitsSubnetManager() {
		j.Doubts = append(j.Doubts, stillBooting(fmt.Sprintf("%s is %s", c.ID, c.Port.State.Value)))
	} else if c.Port.Layer == link.InfiniBand {
		j.portCheck(c, NoSubnetManager, c.noSubnetManager(), false)
	}
	if len(c.Port.Netdev.Members) > 0 && !j.Booting {
		j.portCheck(c, BondDegraded, c.bond(), false)
	}
	if j.probes != nil && c.Probes != ProbeOff {
		j.checkBlame(c)
	}
}

// portCheck records a finding unless the port's rule ignores it. blind says that
// some of its evidence is lacking, so that finding nothing does not clear it.
func (j *judge) portCheck(c *portCase, kind Kind, found finding, blind bool) {
	if c.rule.ignores(kind) || found.message == "" && blind && j.holdIfUnchanged(c.ID, kind) {
		return
	}
	j.check(kind, c.ID, found)
}

func (j *judge) checkRate(c *portCase) {
	if !c.Port.Down() && !c.link.Rate.Known() {
		if !j.hold(c.ID, LinkOutlier) {
			j.portCheck(c, LinkOutlier, finding{}, false)
		}
		j.hold(c.ID, LinkDegraded, LinkCapped)
		return
	}
	pending := j.neighborOf(c.ID).Gap == GapPending
	j.portCheck(c, LinkOutlier, c.outlier(), j.stalled)
	j.portCheck(c, LinkDegraded, c.link.soften(c.degraded()), pending)
	if c.link.Cable.Enabled().Known() {
		j.portCheck(c, LinkCapped, c.capped(), false)
	} else if pending {
		j.holdIfUnchanged(c.ID, LinkCapped)
	}
}

// checkBlame raises one of the two kinds at most.
func (j *judge) checkBlame(c *portCase) {
	var blamed Kind
	var found finding
	probed := j.probes.port(c.ID)
	current := probed != nil && c.runsAt(probed.Link)
	if current {
		blamed, found = j.probes.blame(c.ID)
	}
	untested := blamed == "" && (!current || probed.Untested)
	for _, kind := range [...]Kind{ProbeUnreachable, ProbeSlow} {
		if kind == blamed {
			j.portCheck(c, kind, found, false)
		} else {
			j.portCheck(c, kind, finding{}, untested && (probed != nil || j.probes.Transport == measure.RDMA))
		}
	}
}

func stillBooting(seen string) string { return seen + ", but the host has only just booted." }

func (c *portCase) shouldBeUp() bool { return c.record.WasActive || c.link.Declared.Known() }

func (c *portCase) awaitsSubnetManager() bool {
	return c.Port.Layer == link.InfiniBand && c.Port.Up() && (c.Port.State.Value == link.Init || c.Port.State.Value == link.Armed)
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
