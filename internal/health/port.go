package health

import (
	"cmp"
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// portCase is one port before the judge.
type portCase struct {
	PortVerdict
	node   string
	rule   *Rule
	record *PortHistory
	link   LinkEvidence
}

func (j *judge) port(device *host.Device, port *host.Port, record *PortHistory, pcie PCIePath) *portCase {
	c := &portCase{node: j.Node, rule: j.ruleFor(subjectOf(device, port)), record: cmp.Or(record, &PortHistory{})}
	c.PortVerdict = describe(identityOf(device, port), c.rule, c.record)
	c.Device, c.Port = device, port
	c.Ceiling = ceiling(port, pcie.Current)
	c.link = LinkEvidence{
		Layer: port.Layer, Rate: port.Rate, Declared: link.Rate{Gbps: c.rule.RateGbps},
		Best: c.record.Best, Cable: j.Cables[port.ID],
	}
	if !device.VirtualFunction {
		c.link.Siblings = j.siblings[board{device.BoardID, port.Layer}]
	}
	c.Neighbor = cmp.Or(c.link.Cable.Neighbor, c.Neighbor)
	shared := j.sharesCable(device)
	if shared && c.rule.Probes == "" && c.rule.Rail == "" {
		c.Probes = ProbeOff
	}
	if !c.Ignored && (!shared || c.link.Declared.Known()) {
		c.Expected, c.Verified = c.link.Expected(), c.link.Verified()
		j.checkPort(c)
	}
	j.Ports = append(j.Ports, c.PortVerdict)
	return c
}

func (j *judge) checkPort(c *portCase) {
	check := func(kind Kind, found finding) {
		if !c.rule.ignores(kind) {
			j.check(kind, c.ID, found)
		}
	}
	if doubt := j.doubt(c); doubt != "" {
		j.Doubts = append(j.Doubts, doubt)
		return
	}
	check(LinkDown, c.down())
	check(LinkOutlier, c.outlier())
	check(LinkFlapping, c.flapping(j.Now))
	if c.Port.Down() || c.link.Rate.Known() {
		check(LinkDegraded, c.degraded())
	}
	if c.link.Cable.Enabled().Known() {
		check(LinkCapped, c.capped())
	}
	if j.Booting && c.awaitsSubnetManager() {
		j.Doubts = append(j.Doubts, stillBooting(fmt.Sprintf("%s is %s", c.ID, c.Port.State.Value)))
	} else if c.Port.Layer == link.InfiniBand {
		check(NoSubnetManager, c.noSubnetManager())
	}
	if len(c.Port.Netdev.Members) > 0 && !j.Booting {
		check(BondDegraded, c.bond())
	}
	if j.Probing && c.Probes != ProbeOff {
		check(ProbeUnreachable, j.blame(ProbeUnreachable, c.ID))
		check(ProbeSlow, j.blame(ProbeSlow, c.ID))
	}
}

// doubt says why a port cannot be judged at all, if so.
func (j *judge) doubt(c *portCase) string {
	switch {
	case !c.Port.Up() && !c.Port.Down():
		return fmt.Sprintf("The state of %s could not be read.", c.ID)
	case j.Booting && c.Port.Down() && (c.shouldBeUp() || c.link.Siblings.Known()):
		return stillBooting(fmt.Sprintf("%s is down", c.ID))
	}
	return ""
}

func stillBooting(seen string) string { return seen + ", but the host has only just booted." }

func (j *judge) blame(kind Kind, port host.PortID) finding {
	for _, problem := range j.Blame {
		if problem.Kind == kind && problem.Port == port {
			return finding{problem.Message, problem.Advice, problem.Severity}
		}
	}
	return finding{}
}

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
