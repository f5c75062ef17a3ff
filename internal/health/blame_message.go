package health

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// namedWitnesses is how many peers a message names before it counts the rest.
const namedWitnesses = 5

// Blame is a case that Rule has found to be the port's fault.
type Blame struct {
	Kind   Kind         `json:"problem"`
	Port   host.PortID  `json:"at"`
	Role   ProbeRole    `json:"role"`
	Probes measure.Kind `json:"kind"`
	TCP    bool         `json:"tcp,omitempty"`
	// Result is the latest slow one, and Limits are those that it missed.
	Result measure.Result `json:"result,omitzero"`
	Limits Limits         `json:"limits,omitzero"`
	// Witnesses include the Retested, which are the nearest in the peer list.
	Witnesses []string `json:"witnesses"`
	Retested  []string `json:"retested"`
	// Untried is how many nearer entries on one side could not be probed, if
	// they are enough to leave the switch in doubt.
	Untried int `json:"untried,omitempty"`
}

// Blame sums the case up.
func (c *Case) Blame() Blame {
	witnesses := c.witnesses()
	blame := Blame{Kind: ProbeUnreachable, Port: c.Port, Role: c.Role, Probes: c.Probes, TCP: c.TCP}
	if slow := latestSlow(witnesses); slow != nil {
		blame.Kind, blame.Result, blame.Limits = ProbeSlow, slow.Result, slow.Limits
	}
	for _, witness := range witnesses {
		blame.Witnesses = append(blame.Witnesses, witness.Latest.Peer)
	}
	for _, side := range c.Sides {
		if side.Witness != nil {
			blame.Retested = append(blame.Retested, side.Witness.Latest.Peer)
		}
		if side.Distance > closeRange && c.SwitchHosts == 0 {
			blame.Untried = max(blame.Untried, side.Distance-1)
		}
	}
	return blame
}

// blame picks the worst of a port's blames. Its kind is empty if there is none.
func (p *Probes) blame(port host.PortID) (Kind, finding) {
	for _, worst := range WorstBlames(p.Blames) {
		if worst.Port == port {
			return worst.Kind, finding{message: worst.Message(), advice: worst.advice(), peers: slices.Concat(worst.Witnesses, worst.Retested)}
		}
	}
	return "", finding{}
}

// WorstBlames keeps one blame of each port: passing no data is worse than being slow.
func WorstBlames(blames []Blame) (worst []Blame) {
	for _, blame := range blames {
		switch i := slices.IndexFunc(worst, func(other Blame) bool { return other.Port == blame.Port }); {
		case i < 0:
			worst = append(worst, blame)
		case worst[i].Kind == ProbeSlow && blame.Kind == ProbeUnreachable:
			worst[i] = blame
		}
	}
	return worst
}

// Message says what was seen, and why the port is held to be at fault.
func (b *Blame) Message() string {
	subject := b.Port.String()
	if b.TCP {
		subject = text.Join(" over ", "The IP path of this host", subject)
	}
	seen := fmt.Sprintf("%s passes no data in the %s probes that it %s, although the exporters reach each other", subject, b.Probes, b.Role)
	if b.Kind == ProbeSlow {
		seen = fmt.Sprintf("%s is slow in the %s probes that it %s: %s", subject, b.Probes, b.Role, b.Limits.Shortfall(b.Result))
	}
	retest := fmt.Sprintf("That includes %s, next to it in the peer list and likely on its switch.", peerNames(b.Retested))
	if b.Untried > 0 {
		retest = fmt.Sprintf("That includes %s, the nearest in the peer list that could be probed. "+
			"The %d entries on one side of it could not, so its switch is not ruled out.", peerNames(b.Retested), b.Untried)
	}
	return fmt.Sprintf("%s. It was so twice running with %s, which did well with other nodes meanwhile. %s", seen, peerNames(b.Witnesses), retest)
}

func peerNames(names []string) string {
	return text.List(slices.SortedFunc(slices.Values(names), text.Compare), namedWitnesses)
}

func (b *Blame) advice() string {
	if b.Kind == ProbeSlow {
		return b.slowAdvice()
	}
	return b.unreachableAdvice()
}

func latestSlow(trials []*Trial) *Finding {
	var latest *Finding
	for _, trial := range trials {
		if trial.Latest.Grade == GradeSlow && (latest == nil || trial.Latest.Time.After(latest.Time)) {
			latest = &trial.Latest
		}
	}
	return latest
}

func (b *Blame) slowAdvice() string {
	switch {
	case b.TCP:
		return "Compare this host's MTU, IPoIB mode, traffic shaping and CPU load with those of its peers, then check its cable."
	case b.Probes == measure.Latency:
		return "Compare this host's CPU and PCIe power saving, IOMMU and firmware settings with those of its peers. " +
			"If errors are counted at either end of the cable, reseat or replace it. If the limit is too tight for this fabric, " +
			"set max_write_latency and max_read_latency."
	default:
		return "Look for errors and retransmissions on this port and its switch port, then reseat or replace the cable. " +
			"If there are none, check the adapter's PCIe slot and temperature, and the host's ACS and IOMMU settings. " +
			"Confirm the repair with `ib_exporter probe PEER`."
	}
}

func (b *Blame) unreachableAdvice() string {
	if b.TCP {
		return "Check this host's firewall and MTU: small requests get through where the probe's data does not."
	}
	return "Check this port's switch port: its partition or VLAN, access lists and, on RoCE, MTU and priority settings. " +
		"An MTU mismatch fails bandwidth probes and spares latency probes. If those are right, reset the adapter, then replace the cable."
}
