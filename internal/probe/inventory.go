package probe

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// MaxInventoryPorts is the most ports that a host lists. That many fit into one message, with their readings.
const MaxInventoryPorts = 64

// InventoryPort is what an exporter tells `probe --hosts` of one port. Its JSON is part of the peer API.
type InventoryPort struct {
	// ID is zero for a TCP path that no RDMA port carries.
	ID         host.PortID    `json:"id"`
	Rail       string         `json:"rail"`
	Layer      link.Layer     `json:"link_layer,omitempty"`
	Switch     link.SwitchIDs `json:"switch,omitzero"`
	SwitchName string         `json:"switch_name,omitempty"`
	// SwitchPort and Faceplate are given where the switch's cage has several ports.
	SwitchPort int            `json:"switch_port,omitempty"`
	Faceplate  link.Faceplate `json:"faceplate,omitzero"`
	// Seat is that of the port's card.
	Seat host.Seat `json:"seat,omitzero"`
	// Ceiling is in bytes per second; 0 when unknown, and on TCP.
	Ceiling float64 `json:"ceiling,omitempty"`
	// Bottleneck names the part that sets the ceiling, such as "PCIe link".
	Bottleneck string  `json:"bottleneck,omitempty"`
	Caveats    Caveats `json:"caveats,omitzero"`
	Limits     Limits  `json:"limits,omitzero"`
	// RateDeclared is true if it runs at the rate that its config declares.
	RateDeclared bool `json:"rate_declared,omitempty"`
	LatencyOnly  bool `json:"latency_only,omitempty"`
	// Side is true if its config makes its problems warnings at most.
	Side bool `json:"side,omitempty"`
	// CallsOnly is true if another of the host's ports answers for the rail.
	CallsOnly bool `json:"calls_only,omitempty"`
	// Off is true if the config keeps probes off it.
	Off bool `json:"off,omitempty"`
	// Down is true if the port is not active. Spare is also true if nothing on its host says that it should be active.
	Down  bool `json:"down,omitempty"`
	Spare bool `json:"spare,omitempty"`
	// Declines and Obstacle say why it takes no probe now.
	Declines Reason       `json:"declines,omitempty"`
	Obstacle string       `json:"obstacle,omitempty"`
	Reading  *PortReading `json:"reading,omitempty"`
}

// MaxInventoryProblems bounds the problems of one inventory, which must fit in a message.
const MaxInventoryProblems = 16

// HostProblem is an open problem that an exporter tells `probe --hosts` of. Its JSON is part of the peer API.
type HostProblem struct {
	Kind     problem.Kind     `json:"problem"`
	Severity problem.Severity `json:"severity"`
	// Port has number 0 for a device's problem, and is zero for the whole host's.
	Port    host.PortID `json:"at,omitzero"`
	Message string      `json:"message"`
	Advice  string      `json:"advice"`
}

// LoadCount names a counter that a burn-in watches.
type LoadCount string

// The counters.
const (
	CountLosses        LoadCount = "link_losses"
	CountRetrains      LoadCount = "retrains"
	CountSymbolErrors  LoadCount = "symbol_errors"
	CountReceiveErrors LoadCount = "receive_errors"
	CountDiscards      LoadCount = "discards"
	CountRetries       LoadCount = "retries"
	// CountPCIeErrors leaves out the correctable ones, which cost no data.
	CountPCIeErrors LoadCount = "pcie_errors"
)

// LoadCounts lists the counters, the most serious first.
func LoadCounts() []LoadCount {
	return []LoadCount{
		CountLosses, CountRetrains, CountSymbolErrors, CountReceiveErrors, CountPCIeErrors, CountDiscards, CountRetries,
	}
}

// PortReading is a port's totals and temperatures at one moment.
type PortReading struct {
	// Counts lacks the totals that the port does not have.
	Counts map[LoadCount]uint64 `json:"counts,omitempty"`
	// Stuck is true if an error counter is at its maximum.
	Stuck bool `json:"stuck,omitempty"`
	// ErrorLimit is the errors a second that the link's bit error limit allows.
	ErrorLimit float64 `json:"error_limit,omitempty"`
	Adapter    Heat    `json:"adapter,omitzero"`
	Module     Heat    `json:"module,omitzero"`
}

// Heat is a temperature and its sensor's own limit, in degrees Celsius. Each is 0 if unknown.
type Heat struct {
	Celsius float64 `json:"celsius"`
	Limit   float64 `json:"limit,omitempty"`
}

// KeepHotter takes the other reading if that is hotter.
func (h *Heat) KeepHotter(other Heat) {
	if other.Celsius > h.Celsius {
		*h = other
	}
}
