package health

import (
	"fmt"
	"slices"
	"strings"
)

// namedWitnesses is how many peers a message names before it counts the rest.
const namedWitnesses = 5

// Problem puts into words a case that Rule has found to be the port's fault.
func (c *Case) Problem() Problem {
	witnesses := c.witnesses()
	subject := c.Port.String()
	if c.TCP {
		subject = strings.TrimSuffix("The IP path of this host over "+subject, " over ")
	}
	problem := Problem{Kind: ProbeUnreachable, Port: c.Port, Advice: c.unreachableAdvice()}
	seen := fmt.Sprintf("%s passes no data in the %s probes that it %s, although the exporters reach each other", subject, c.Probes, c.Role)
	if slow := latestSlow(witnesses); slow != nil {
		problem.Kind, problem.Advice = ProbeSlow, c.slowAdvice()
		seen = fmt.Sprintf("%s is slow in the %s probes that it %s: %s", subject, c.Probes, c.Role, slow.Limits.Shortfall(slow.Figures))
	}
	problem.Severity = problem.Kind.Severity()
	problem.Message = fmt.Sprintf("%s. It was so twice running with %s, which did well with other nodes meanwhile. %s",
		seen, peerNames(witnesses), c.retestSentence())
	return problem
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

func (c *Case) retestSentence() string {
	var retested []*Trial
	widest := 0
	for _, side := range c.Sides {
		if side.Witness != nil {
			retested = append(retested, side.Witness)
		}
		widest = max(widest, side.Distance)
	}
	if widest <= closeRange || c.SwitchHosts > 0 {
		return fmt.Sprintf("That includes %s, next to it in the peer list and likely on its switch.", peerNames(retested))
	}
	return fmt.Sprintf("That includes %s, the nearest in the peer list that could be probed. "+
		"The %d entries on one side of it could not, so its switch is not ruled out.", peerNames(retested), widest-1)
}

// peerNames reads like "gpu01, gpu07 and gpu12".
func peerNames(trials []*Trial) string {
	var names []string
	for _, trial := range trials {
		names = append(names, trial.Latest.Peer)
	}
	slices.Sort(names)
	if more := len(names) - namedWitnesses; more > 0 {
		names = append(names[:namedWitnesses], fmt.Sprintf("%d more", more))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

func (c *Case) slowAdvice() string {
	switch {
	case c.TCP:
		return "Compare this host's MTU, IPoIB mode, traffic shaping and CPU load with those of its peers, then check its cable."
	case c.Probes == "latency":
		return "Compare this host's CPU and PCIe power saving, IOMMU and firmware settings with those of its peers. " +
			"If errors are counted at either end of the cable, reseat or replace it. If the limit is too tight for this fabric, " +
			"set max_write_latency and max_read_latency."
	default:
		return "Look for errors and retransmissions on this port and its switch port, then reseat or replace the cable. " +
			"If there are none, check the adapter's PCIe slot and temperature, and the host's ACS and IOMMU settings. " +
			"Confirm the repair with `ib_exporter probe PEER`."
	}
}

func (c *Case) unreachableAdvice() string {
	if c.TCP {
		return "Check this host's firewall and MTU: small requests get through where the probe's data does not."
	}
	return "Check this port's switch port: its partition or VLAN, access lists and, on RoCE, MTU and priority settings. " +
		"An MTU mismatch fails bandwidth probes and spares latency probes. If those are right, reset the adapter, then replace the cable."
}
