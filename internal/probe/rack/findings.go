package rack

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

const (
	// A switch or a rail is named in place of its ports once fewestForCommonCause of them are bad together.
	fewestForCommonCause = 3
	// mostNamed is how many names a sentence lists.
	mostNamed = 4

	slowPortAdvice = "Run `ib_exporter check` on the host, " +
		"which compares the link and its PCIe slot with what they should be. " +
		"If that finds nothing, reseat the cable, then swap it, and then try another switch port."
	deadPortAdvice = "The link is up, so look at the addressing first: the partition, the VLAN, " +
		"the IP address and the route. Then try another switch port."
	downAdvice = "Reseat both ends of the cable, and check that the switch port is enabled. On InfiniBand, " +
		"check that a subnet manager runs."
)

// groupBy groups ports by a key, in the order in which the keys first occur.
func groupBy[K comparable](ports []int, keyOf func(int) K) (groups [][]int) {
	for _, group := range stats.GroupBy(ports, keyOf) {
		groups = append(groups, group)
	}
	return groups
}

func (r *Rack) portsWhere(holds func(port int) bool) (ports []int) {
	for port := range r.Ports {
		if holds(port) {
			ports = append(ports, port)
		}
	}
	return ports
}

func (r *Rack) railOf(port int) string { return r.Ports[port].Rail }

func (r *Rack) listHosts(ports []int) string {
	names := make([]string, len(ports))
	for i, port := range ports {
		names[i] = r.hostName(port)
	}
	return text.List(names, mostNamed)
}

// neighbor has a port only where the switch's cage has several.
func (r *Rack) neighbor(port int) link.Neighbor {
	return link.Neighbor{Name: r.SwitchName(port), Port: r.Ports[port].SwitchPort, Faceplate: r.Ports[port].Faceplate}
}

func (r *Rack) onCard(port int) string {
	card := host.Card{Seat: r.Ports[port].Seat}
	if card.Name() == "" {
		return ""
	}
	return " The port is on " + card.Short() + "."
}

func (r *Rack) onSwitch(port int) string {
	switch neighbor := r.neighbor(port); {
	case neighbor.Name == "":
		return ""
	case neighbor.Port == 0:
		return " It is on the switch " + neighbor.Name + "."
	default:
		return " It is on the switch " + neighbor.String() + "."
	}
}

// onCable puts the warning of a shared module before advice to reseat a port's cable.
func (r *Rack) onCable(port int, advice string) string {
	return text.Join(" ", r.neighbor(port).ModuleWarning(""), advice)
}

// takesExample reports whether a symptom with this status should be the one that the finding quotes. That is the
// first one, unless a later one is the first to pass no data.
func (f *Finding) takesExample(status PortStatus) bool {
	return f.Status == "" || status == PortUnreachable && f.Status != PortUnreachable
}

func (j *judge) namePort(port int, status PortStatus, message, advice string) {
	j.mark(port, status)
	message += j.onCard(port) + j.onSwitch(port)
	j.add(Finding{status, CulpritPort, j.PortName(port), []int{port}, message, advice})
}

func (j *judge) nameDownPorts() {
	for port, p := range j.Ports {
		if p.Down && !p.Off && (!p.Spare || j.common(p.Rail)) {
			j.namePort(port, PortDown, "The port is not active.", j.onCable(port, downAdvice))
		}
	}
}

// symptom describes the best of a port's bad tests, as a clause that starts with its verb.
func (j *judge) symptom(port int, pairs []*testedPair) (PortStatus, string) {
	var best *PairTest
	lost := 0
	for _, pair := range pairs {
		test := pair.latest
		if test.Reason != "" {
			lost++
			continue
		}
		if best == nil || test.figuresOf(port).Bandwidth() > best.figuresOf(port).Bandwidth() {
			best = test
		}
	}
	if best == nil {
		return PortUnreachable, "passes no data"
	}
	if 2*lost > len(pairs) {
		return PortUnreachable, "passes no data with most partners"
	}
	figures := best.figuresOf(port)
	limits := j.limits(best, port)
	var clauses []string
	if probe.Below(figures.Bandwidth(), limits.MinBandwidth) {
		clauses = append(clauses, fmt.Sprintf("sends %s and receives %s, where at least %s is expected",
			unit.BitRate(figures.Send), unit.BitRate(figures.Receive), unit.BitRate(limits.MinBandwidth)))
	}
	limits.MinBandwidth = 0
	if latency := limits.Shortfall(figures.result()); latency != "" {
		clauses = append(clauses, "has "+latency)
	}
	return PortSlow, strings.Join(clauses, ", and ")
}

// nameLowCeilings names the ports whose link or PCIe slot is slower than most on their
// rail. Such a port passes its tests, because its limit is lower too.
func (j *judge) nameLowCeilings() {
	rated := j.portsWhere(func(port int) bool { return j.Ports[port].Ceiling > 0 })
	for _, onRail := range groupBy(rated, j.railOf) {
		for _, alike := range groupBy(onRail, func(port int) float64 { return j.Ports[port].Ceiling }) {
			if 2*len(alike) <= len(onRail) {
				continue
			}
			usual := j.Ports[alike[0]].Ceiling
			for _, port := range onRail {
				p := &j.Ports[port]
				declared := p.RateDeclared || p.Limits.MinBandwidth != 0
				if p.Ceiling < partnerShare*usual && !declared {
					message := fmt.Sprintf("Its %s allows only %s, where most ports of the rail have %s.",
						cmp.Or(p.Bottleneck, "hardware"), unit.BitRate(p.Ceiling), unit.BitRate(usual))
					j.namePort(port, PortSlow, message,
						"Compare that part with a sound host's, using `ib_exporter check`. If the port is meant to be slower, "+
							"declare its `rate_gbps` in the config.")
				}
			}
		}
	}
}
