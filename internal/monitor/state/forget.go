package state

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Choice picks remembered ports and cables.
type Choice struct {
	port  func(*node.PortHistory) bool
	cable func(*fabric.CableHistory) bool
	// cabling is given a cabling problem with the ends that it is at. It is nil for a choice that accepts none.
	cabling func(*problem.Problem, []graph.End) bool
}

// Everything picks all that is remembered.
func Everything() Choice {
	return Choice{
		port: func(*node.PortHistory) bool { return true }, cable: func(*fabric.CableHistory) bool { return true },
		cabling: func(*problem.Problem, []graph.End) bool { return true },
	}
}

// Named picks by DEVICE, PCI address, GUID or a node's name, each with an optional :PORT.
// A switch that is named without a port stands for its own cabling problems, and not for those of its cables.
func Named(what string) Choice {
	name, number := splitPort(what)
	guid, _ := link.ParseGUID(name)
	isNamed := namesEnd(what)
	return Choice{
		port: func(port *node.PortHistory) bool {
			atAddress := port.PCIAddress != "" &&
				(strings.EqualFold(port.PCIAddress, name) || strings.EqualFold(port.PCIAddress, "0000:"+name))
			withGUID := guid != 0 && (port.NodeGUID == guid || port.PortGUID == guid)
			return (port.Device == name || atAddress || withGUID) && (number == 0 || number == port.Number)
		},
		cable: func(cable *fabric.CableHistory) bool { return slices.ContainsFunc(cable.Ends[:], isNamed) },
		cabling: func(problem *problem.Problem, ends []graph.End) bool {
			subject := graph.NameKey(problem.Subject)
			isSubject := subject == graph.NameKey(what) || subject == graph.NameKey(idIn(what))
			return problem.Cable.Port == 0 && isSubject ||
				slices.ContainsFunc(problem.Peers, func(host string) bool {
					return graph.AnswersTo(host, graph.RoleHost, what)
				}) ||
				slices.ContainsFunc(ends, func(end graph.End) bool {
					return isNamed(end) && (number == end.Port || end.Role != graph.RoleSwitch)
				})
		},
	}
}

// splitPort takes :PORT off a name. The number is 0 if there is none.
func splitPort(what string) (name string, number int) {
	if colon := strings.LastIndex(what, ":"); colon >= 0 {
		if port, err := strconv.ParseUint(what[colon+1:], 10, 8); err == nil && port > 0 {
			return what[:colon], int(port)
		}
	}
	return what, 0
}

// idIn takes the GUID or chassis ID out of a name as alerts and reports give it. Any other name may itself be one.
func idIn(name string) string {
	_, id := link.CutID(name)
	return cmp.Or(id, name)
}

// namesEnd picks the ends of swept cables by a GUID or a node's name, with an optional :PORT.
func namesEnd(what string) func(graph.End) bool {
	name, number := splitPort(what)
	guid, _ := link.ParseGUID(idIn(name))
	return func(end graph.End) bool {
		return (number == 0 || end.Port == number) &&
			(guid != 0 && end.GUID == guid || graph.AnswersTo(end.Name, end.Role, name))
	}
}

// Excluded picks the ports of the devices that are not looked at.
func Excluded(allows func(device string) bool) Choice {
	return Choice{
		port:  func(port *node.PortHistory) bool { return !allows(port.Name()) },
		cable: func(*fabric.CableHistory) bool { return false },
	}
}

// Missing picks the ports that are gone, and the cables that the last sweep did not find up.
func Missing(gone []node.PortIdentity) Choice {
	return Choice{
		port:  func(port *node.PortHistory) bool { return slices.Contains(gone, port.PortIdentity) },
		cable: func(cable *fabric.CableHistory) bool { return cable.Missing },
	}
}

// Forgotten is what was remembered of the ports and cables that a Choice picked.
type Forgotten struct {
	Ports  []node.PortHistory
	Cables []fabric.CableHistory
	// Accepted are the cabling problems that count as deliberate from now on.
	Accepted []problem.Problem
}

// Empty reports whether nothing was picked.
func (f Forgotten) Empty() bool { return len(f.Ports)+len(f.Cables)+len(f.Accepted) == 0 }

// Find lists ports and cables, and changes nothing.
func (m *Memory) Find(choices ...Choice) (found Forgotten) {
	for _, port := range m.Ports {
		if picksPort(choices, port) {
			found.Ports = append(found.Ports, *port)
		}
	}
	for _, cable := range m.Fabric.Cables {
		if picksCable(choices, cable) {
			found.Cables = append(found.Cables, *cable)
		}
	}
	return found
}

// Forget drops the ports and cables that are picked. They are learnt anew if they are still there.
// It also accepts their cabling problems.
func (m *Memory) Forget(choices ...Choice) Forgotten {
	found := m.Find(choices...)
	found.Accepted = m.AcceptCabling(choices...).Accepted
	isPicked := func(cable *fabric.CableHistory) bool { return picksCable(choices, cable) }
	m.Fabric.Forget(isPicked)
	m.Ports = slices.DeleteFunc(m.Ports, func(port *node.PortHistory) bool { return picksPort(choices, port) })
	m.Problems.Suspend(found.covers)
	m.Accept(found.Ports, time.Now())
	return found
}

// ForgetLosses drops losses and errors, and keeps all else of what is picked. It returns those that had any.
func (m *Memory) ForgetLosses(choices ...Choice) (found Forgotten) {
	for _, port := range m.Ports {
		hasAny := len(port.Losses)+len(port.Errors.Spans) > 0 || port.Errors.Open() || m.AwaitsErrors(port)
		if hasAny && picksPort(choices, port) {
			m.AcceptLosses(port)
			found.Ports = append(found.Ports, *port)
			port.Losses = nil
			port.Errors = cable.ErrorLog{}
		}
	}
	found.Cables = m.Fabric.ForgetLosses(func(c *fabric.CableHistory) bool { return picksCable(choices, c) })
	m.Problems.Suspend(func(raised *problem.Problem) bool {
		return slices.Contains([]problem.Kind{problem.LinkFlapping, problem.LinkErrors, problem.LinkRetransmits},
			raised.Kind) && found.covers(raised)
	})
	return found
}

func (f Forgotten) covers(problem *problem.Problem) bool {
	return slices.ContainsFunc(f.Ports, func(port node.PortHistory) bool {
		return problem.Port == port.PortID || problem.Port == host.PortID{Device: port.Device}
	})
}

func picksPort(choices []Choice, port *node.PortHistory) bool {
	return slices.ContainsFunc(choices, func(c Choice) bool { return c.port(port) })
}

func picksCable(choices []Choice, cable *fabric.CableHistory) bool {
	return cable != nil && slices.ContainsFunc(choices, func(c Choice) bool { return c.cable(cable) })
}

// HasCablingProblem reports whether AcceptCabling would accept any problem for this choice.
func (m *Memory) HasCablingProblem(choice Choice) bool {
	return len(m.Fabric.OpenCabling(picksCabling(choice))) > 0
}

// AcceptCabling takes the cabling problems that are picked as deliberate, and forgets nothing.
func (m *Memory) AcceptCabling(choices ...Choice) Forgotten {
	return Forgotten{Accepted: m.Fabric.AcceptCabling(picksCabling(choices...))}
}

func picksCabling(choices ...Choice) func(*problem.Problem, []graph.End) bool {
	return func(found *problem.Problem, ends []graph.End) bool {
		return slices.ContainsFunc(choices, func(c Choice) bool { return c.cabling != nil && c.cabling(found, ends) })
	}
}
