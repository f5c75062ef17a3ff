package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// Holding is a request for a hold, which runs from the time that it was given.
type Holding struct {
	incident.HoldRequest
	Given time.Time `json:"given"`
}

// Apply places or ends a hold for each name that the memory knows.
func (h *Holding) Apply(memory *Memory) incident.HoldReceipt {
	receipt := incident.HoldReceipt{Node: memory.Node}
	names := h.Names
	if len(names) == 0 {
		names = []string{""}
	}
	covered := coverage{ports: map[*node.PortHistory]bool{}, cables: map[link.EndID]bool{}, receipt: &receipt}
	for _, name := range names {
		hold := covered.add(memory, name)
		isKnown := hold.What == "" || len(hold.Parts) > 0
		if h.Duration == 0 {
			ended := len(memory.Holds.End(hold))
			receipt.Ended += ended
			isKnown = isKnown || ended > 0
		} else if isKnown {
			h.place(memory, hold)
		}
		if !isKnown {
			receipt.Unknown = append(receipt.Unknown, name)
		}
	}
	receipt.Matched = len(receipt.Unknown) < len(names)
	receipt.Ports = len(covered.ports)
	receipt.Cables = len(covered.cables)
	if h.Duration == 0 {
		for _, hold := range memory.Holds {
			receipt.Remaining = append(receipt.Remaining, hold.Name())
		}
	}
	return receipt
}

func (h *Holding) place(memory *Memory, hold incident.Hold) {
	hold.By = h.By
	hold.Since = clock.Storable(h.Given)
	hold.Until = hold.Since.Add(h.Duration)
	hold.Left = h.Duration
	memory.Holds.Place(hold)
}

// coverage gathers what the names of one request mean.
type coverage struct {
	ports   map[*node.PortHistory]bool
	cables  map[link.EndID]bool
	receipt *incident.HoldReceipt
}

// add returns a hold with the parts that a name means. The host's own name means the whole host.
func (c coverage) add(memory *Memory, name string) incident.Hold {
	if name == "" || graph.LooseName(name) == graph.LooseName(memory.Node) {
		c.receipt.WholeHost = true
		return incident.Hold{Parts: c.addCables(memory, memory.Node)}
	}
	parts := slices.Concat(c.addPorts(memory, name), c.addCables(memory, name))
	return incident.Hold{What: name, Parts: parts}
}

func (c coverage) addPorts(memory *Memory, what string) (parts []incident.Part) {
	name, number := splitPort(what)
	isNamed := Named(what).port
	for _, port := range memory.Ports {
		wholeSwitch := isBehind(port, what) // A chassis ID may end in what looks like :PORT.
		behindSwitch := wholeSwitch || isBehind(port, name) && number == port.Neighbor.Port
		if !behindSwitch && !isNamed(port) {
			continue
		}
		c.ports[port] = true
		parts = append(parts, port.Part())
		if wholeSwitch {
			addOnce(&c.receipt.Switches, port.Switches.Switch().Name)
			continue
		}
		addOnce(&c.receipt.Devices, port.Device)
		adapter := incident.Part{Adapter: port.Part().Adapter}
		leavesOut := func(other *node.PortHistory) bool {
			return other.Part().Adapter == adapter.Adapter && !isNamed(other)
		}
		if number == 0 && !slices.ContainsFunc(memory.Ports, leavesOut) {
			addOnce(&parts, adapter)
		}
	}
	return parts
}

// isBehind reports whether a port is cabled to the switch with that name, GUID or chassis ID. The switch may be
// measured or declared.
func isBehind(port *node.PortHistory, name string) bool {
	id := idIn(name)
	guid, _ := link.ParseGUID(id)
	isNamed := func(known link.Switch) bool {
		hasID := strings.EqualFold(known.ID, id) || guid != 0 && known.ID == guid.String()
		description := strings.TrimSuffix(known.Name, " ("+known.ID+")")
		return known.ID != "" && (hasID || graph.AnswersTo(description, graph.RoleSwitch, name))
	}
	return isNamed(port.Switches.Measured) || isNamed(port.Switches.Declared)
}

func (c coverage) addCables(memory *Memory, what string) (parts []incident.Part) {
	_, number := splitPort(what)
	isNamed := namesEnd(what)
	for _, cable := range memory.Fabric.Cables {
		if cable == nil {
			continue
		}
		at := slices.IndexFunc(cable.Ends[:], isNamed)
		if at < 0 {
			continue
		}
		id := cable.Ends[0].EndID
		c.cables[id] = true
		parts = append(parts, incident.Part{Cable: id}, incident.Part{Cable: cable.Ends[1].EndID})
		if end := cable.Ends[at]; end.Role == graph.RoleSwitch && number == 0 {
			addOnce(&parts, incident.Part{Cable: link.EndID{GUID: end.GUID}})
			addOnce(&c.receipt.Switches, end.NodeName())
		} else {
			addOnce(&c.receipt.CableIDs, id.String())
		}
	}
	return parts
}

func addOnce[T comparable](list *[]T, item T) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// Hold carries out a request that has come to the running exporter. It returns once that is saved, if it can be.
func (s *Store) Hold(request incident.HoldRequest) (receipt incident.HoldReceipt) {
	holding := &Holding{HoldRequest: request, Given: time.Now()}
	s.Update(func(memory *Memory) bool {
		receipt = holding.Apply(memory)
		return receipt.Matched
	})
	if receipt.Matched {
		s.logHolding(holding)
		signal(s.obeyed)
		receipt.Unsaved = !s.Save()
	}
	return receipt
}

// logHolding warns, so that the line is also there at the log level warn.
func (s *Store) logHolding(holding *Holding) {
	what := cmp.Or(strings.Join(holding.Names, ", "), incident.Hold{}.Name())
	_ = level.Warn(s.logger).Log("msg", "Hold given", "what", what, "for", holding.Duration, "by", holding.By)
}
