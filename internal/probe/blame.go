package probe

import (
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// namedWitnesses is how many peers a message names before it counts the rest.
const namedWitnesses = 5

// Blame is a fault that has been found to be the port's.
type Blame struct {
	Kind problem.Kind `json:"problem"`
	Port host.PortID  `json:"at"`
	Link Link         `json:"link,omitzero"`
	// Role is empty for a fault that comes and goes. Intermittent is set only for such a fault.
	Role         Role      `json:"role"`
	Intermittent SlowCount `json:"intermittent,omitzero"`
	Probes       Kind      `json:"kind"`
	TCP          bool      `json:"tcp,omitempty"`
	// Result is the latest slow result, and Limits are the limits that it missed.
	Result Result `json:"result,omitzero"`
	Limits Limits `json:"limits,omitzero"`
	// Witnesses are the node names of the sound peers with which the port had bad results. Of those, Mates
	// share the port's switch, and Retested are so near in the sorted peer list that one of them must.
	Witnesses []string `json:"witnesses"`
	Mates     []string `json:"mates,omitempty"`
	Retested  []string `json:"retested"`
	// SwitchInDoubt is true if no witness is known to share the port's switch.
	SwitchInDoubt bool `json:"switch_in_doubt,omitempty"`
}

// FindingAt returns the problem and the finding of the port's worst blame. The Kind is empty if the port has none.
func (p *Evidence) FindingAt(port host.PortID) (problem.Kind, problem.Finding) {
	for _, worst := range WorstBlames(p.Blames) {
		if worst.Port == port {
			return worst.Kind, problem.Finding{
				Message:  worst.Message(),
				Advice:   worst.Advice(),
				Severity: worst.Severity(),
				Peers:    slices.Concat(worst.Witnesses, worst.Retested),
			}
		}
	}
	return "", problem.Finding{}
}

// Severity is a warning while the switch is not ruled out, so that a switch's fault drains none of its nodes.
func (b *Blame) Severity() problem.Severity {
	if b.SwitchInDoubt {
		return problem.Warning
	}
	return b.Kind.Severity()
}

// WorstBlames keeps one blame of each port: passing no data is worse than being slow,
// and a blame that rules the switch out says more than one that does not.
func WorstBlames(blames []Blame) (worst []Blame) {
	for _, blame := range blames {
		i := slices.IndexFunc(worst, func(other Blame) bool { return other.Port == blame.Port })
		switch {
		case i < 0:
			worst = append(worst, blame)
		case worst[i].Kind == problem.ProbeSlow && blame.Kind == problem.ProbeUnreachable,
			worst[i].Kind == blame.Kind && worst[i].SwitchInDoubt && !blame.SwitchInDoubt:
			worst[i] = blame
		}
	}
	return worst
}

// Message says what was measured, and why that points to the port.
func (b *Blame) Message() string {
	subject := b.Port.String()
	if b.TCP {
		subject = text.Join(" over ", "The IP path of this host", subject)
	}
	return b.symptom(subject) + " " + b.switchRuledOut()
}

func (b *Blame) symptom(subject string) string {
	witnesses := peerNames(b.Witnesses)
	shortfall := b.Limits.Shortfall(b.Result)
	repeatedly := fmt.Sprintf("This happened repeatedly with %s, which did well with other nodes meanwhile.", witnesses)
	switch {
	case b.Intermittent.Slow > 0 && b.Kind == problem.ProbeUnreachable:
		return fmt.Sprintf("%s passed no data in %d of its last %d %s probes. %s",
			subject, b.Intermittent.Slow, b.Intermittent.Results, b.Probes, repeatedly)
	case b.Intermittent.Slow > 0:
		return fmt.Sprintf("%s is slow at times: in %d of its last %d %s probes, most recently with %s. "+
			"This happened repeatedly with %s, which are steady with other nodes.",
			subject, b.Intermittent.Slow, b.Intermittent.Results, b.Probes, shortfall, witnesses)
	case b.Kind == problem.ProbeUnreachable:
		return fmt.Sprintf("%s passes no data in the %s probes that it %s, "+
			"although the exporters reach each other. %s", subject, b.Probes, b.Role, repeatedly)
	case b.Probes == Burst:
		return fmt.Sprintf("%s has been slow in every burst for a whole interval, "+
			"even while no other traffic used it: %s. %s", subject, shortfall, repeatedly)
	default:
		return fmt.Sprintf("%s is slow in the %s probes that it %s: %s. %s", subject, b.Probes, b.Role, shortfall,
			repeatedly)
	}
}

func (b *Blame) switchRuledOut() string {
	switch {
	case b.Mates != nil:
		return fmt.Sprintf("Those peers include %s, on the same switch.", peerNames(b.Mates))
	case b.SwitchInDoubt:
		return "No peer is known to share its switch, so the switch is not ruled out."
	default:
		return fmt.Sprintf("Those peers include %s, so near in the peer list that one must be on the same switch.",
			peerNames(b.Retested))
	}
}

func peerNames(names []string) string {
	return text.List(slices.SortedFunc(slices.Values(names), text.Compare), namedWitnesses)
}

// Advice says what to look at.
func (b *Blame) Advice() string {
	if b.Kind == problem.ProbeSlow {
		return b.slowAdvice()
	}
	return b.unreachableAdvice()
}

func (b *Blame) slowAdvice() string {
	switch {
	case b.TCP:
		return "Compare this host's MTU, IPoIB mode, traffic shaping and CPU load with those of its peers, " +
			"then check its cable."
	case b.Probes == Latency:
		return "Compare this host's CPU and PCIe power saving, IOMMU and firmware settings with those of its peers. " +
			"If errors are counted at either end of the cable, reseat or replace it. " +
			"If the limit is too tight for this fabric, " +
			"set max_write_latency and max_read_latency."
	default:
		return "Look for errors and retransmissions on this port and its switch port, " +
			"then reseat or replace the cable. " +
			"If there are none, check the adapter's PCIe slot and temperature, " +
			"and the host's ACS and IOMMU settings. " +
			"Confirm the repair with `ib_exporter probe PEER`."
	}
}

func (b *Blame) unreachableAdvice() string {
	if b.TCP {
		return "Check this host's firewall and MTU: small requests get through where the probe's data does not."
	}
	return "Check this port's switch port: its partition or VLAN, access lists and, on RoCE, " +
		"MTU and priority settings. " +
		"An MTU mismatch fails bandwidth probes and spares latency probes. If those are right, reset the adapter, " +
		"then replace the cable."
}

// Role says whether a port started a probe or answered it.
type Role string

// The roles.
const (
	Started  Role = "started"
	Answered Role = "answered"
)

// SlowCount says how many of a port's latest results of one kind were slow, or failed.
type SlowCount struct {
	Results int `json:"results"`
	Slow    int `json:"slow"`
}

// Add counts one result.
func (r *SlowCount) Add(bad bool) {
	r.Results++
	if bad {
		r.Slow++
	}
}

// Plus adds two counts.
func (r SlowCount) Plus(other SlowCount) SlowCount {
	return SlowCount{r.Results + other.Results, r.Slow + other.Slow}
}

// Minus takes a part of the results out.
func (r SlowCount) Minus(part SlowCount) SlowCount {
	return SlowCount{r.Results - part.Results, r.Slow - part.Slow}
}

// Share is the share of the results that were slow.
func (r SlowCount) Share() float64 { return float64(r.Slow) / float64(max(r.Results, 1)) }
