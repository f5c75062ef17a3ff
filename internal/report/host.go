// Package report shows verdicts to people and scripts: for one host or a fleet,
// as a document or as JSON. It judges nothing itself.
package report

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Host is the report on one host. Its JSON is /api/v1/status, which other
// versions read: fields may be added, never changed. What is unknown is left out.
type Host struct {
	Node     string        `json:"node"`
	Status   problem.Level `json:"status"`
	Time     time.Time     `json:"time,omitzero"`
	Version  string        `json:"version,omitempty"`
	Problems List[Problem] `json:"problems"`
	// Incidents are those that are open. They are nil if no running exporter has told them.
	Incidents *List[Incident] `json:"incidents,omitempty"`
	// Doubts say what could not be told. Notes never affect the status.
	Doubts  List[string] `json:"doubts"`
	Ports   List[Port]   `json:"ports"`
	Devices List[Device] `json:"devices"`
	Paths   List[Path]   `json:"paths"`
	// UnseenCables counts the cables that should be up and have no entry in Ports, as those of a dead card.
	UnseenCables int `json:"unseen_cables,omitempty"`
	// Peers is nil for an exporter that starts no probes.
	Peers *Peers `json:"peers,omitempty"`
	// Recent are the latest probes, newest first.
	Recent List[Attempt] `json:"recent_probes"`
	Notes  List[string]  `json:"notes"`
	// Holds are those in force.
	Holds List[Hold] `json:"holds,omitempty"`
	// Jobs are the ids of the jobs on the host.
	Jobs List[string] `json:"jobs,omitempty"`
	// Totals are served only on request.
	Totals *Totals `json:"totals,omitempty"`
	// Confirmed is true if the status and the problems are those of the open incidents.
	Confirmed bool `json:"confirmed,omitempty"`
}

// Place names a port, or with port 0 a whole device.
type Place struct {
	Device string `json:"device"`
	Number int    `json:"port"`
}

func (p Place) label() string { return host.PortID(p).Short() }

// Problem is a problem.Problem.
type Problem struct {
	Kind     problem.Kind     `json:"problem"`
	Severity problem.Severity `json:"severity"`
	Place
	Message string        `json:"message"`
	Advice  string        `json:"advice"`
	Since   time.Time     `json:"since,omitzero"`
	Basis   problem.Basis `json:"basis,omitempty"`
}

// The states of a port that cannot be read, beside those of link.State.
const (
	stateMissing      = "missing"
	stateUnresponsive = "unresponsive"
	stateUnknown      = "unknown"
)

// Port is one port, present or remembered.
type Port struct {
	Place
	State         string     `json:"state"`
	PhysicalState string     `json:"physical_state,omitempty"`
	Layer         link.Layer `json:"link_layer,omitempty"`
	Role          host.Role  `json:"role,omitempty"`
	RoleReason    string     `json:"role_reason,omitempty"`
	Rate          link.Rate  `json:"rate,omitzero"`
	// AwaitsFabricManager is true for a port of an NVLink bridge that is not active.
	AwaitsFabricManager bool `json:"awaits_fabric_manager,omitempty"`
	// ReportedRate is the rate file's, where that is not the rate.
	ReportedRate   link.Rate `json:"reported_rate,omitzero"`
	Partitions     []string  `json:"pkeys,omitempty"`
	MTU            *uint64   `json:"mtu,omitempty"`
	GIDIndex       *uint32   `json:"roce_gid_index,omitempty"`
	ExpectedRate   link.Rate `json:"expected_rate,omitzero"`
	ExpectedSource string    `json:"expected_rate_source,omitempty"`
	Ignored        bool      `json:"ignored,omitempty"`
	OnHold         bool      `json:"on_hold,omitempty"`
	Spare          bool      `json:"spare,omitempty"`
	Rail           string    `json:"rail,omitempty"`
	Network        string    `json:"network,omitempty"`
	GUID           link.GUID `json:"port_guid,omitzero"`
	LID            *uint32   `json:"lid,omitempty"`
	LMC            *uint32   `json:"lmc,omitempty"`
	SMLID          *uint32   `json:"sm_lid,omitempty"`
	CapabilityMask string    `json:"capability_mask,omitempty"`
	Netdev         string    `json:"netdev,omitempty"`
	Neighbor       Neighbor  `json:"neighbor,omitzero"`
	// Switch is the one that the port is cabled to, as measured or else as declared.
	Switch link.Switch `json:"switch,omitzero"`
	// Card is as it was last seen, if it is gone.
	Card    host.Card        `json:"card,omitzero"`
	Members List[BondMember] `json:"bond_members,omitempty"`
	// Errors are the error counters that are not zero.
	Errors List[Counter] `json:"error_counters"`
}

func (p Port) active() bool {
	return p.State == link.Active.String() || p.State == link.ActiveDefer.String()
}

// Neighbor is the last known far end of a port's cable.
type Neighbor struct {
	Name     string    `json:"name"`
	GUID     link.GUID `json:"guid"`
	Port     int       `json:"port"`
	Chassis  string    `json:"chassis,omitempty"`
	PortName string    `json:"port_name,omitempty"`
	// Faceplate is how Port is marked on a switch whose cages have several.
	Faceplate link.Faceplate `json:"faceplate,omitzero"`
}

// Counter is an error counter, named as the driver names it.
type Counter struct {
	Name      string `json:"name"`
	Value     uint64 `json:"value"`
	Saturated bool   `json:"saturated,omitempty"`
}

// Device is one adapter function.
type Device struct {
	Name            string    `json:"device"`
	Responsive      bool      `json:"responsive"`
	VirtualFunction bool      `json:"virtual_function,omitempty"`
	Type            string    `json:"hca_type,omitempty"`
	BoardID         string    `json:"board_id,omitempty"`
	Firmware        string    `json:"firmware_version,omitempty"`
	Driver          string    `json:"driver,omitempty"`
	Description     string    `json:"description,omitempty"`
	NodeGUID        link.GUID `json:"node_guid,omitzero"`
	SystemGUID      link.GUID `json:"system_image_guid,omitzero"`
	PCIAddress      string    `json:"pci_address,omitempty"`
	// PCIe is the card's own link.
	PCIe     link.PCIe `json:"pcie,omitzero"`
	NUMANode *int      `json:"numa_node,omitempty"`
	// GPUs are the bus ids of the GPUs that have no adapter nearer than this one.
	GPUs List[string] `json:"gpus,omitempty"`
}

// doubt records something that an answer does not tell, so that the host is not called OK.
func (h *Host) doubt(sentence string) {
	h.Doubts = append(h.Doubts, sentence)
	h.Status = h.Status.Worse(problem.LevelUnknown)
}

// member converts the report to what node.JudgeFleet takes.
func (h *Host) member() node.Member {
	member := node.Member{Node: h.Node, Level: h.Status, Problems: h.problems()}
	for i := range h.Paths {
		member.Paths = append(member.Paths, h.Paths[i].evidence(h.Time))
	}
	return member
}

func (h *Host) problems() []problem.Problem {
	problems := make([]problem.Problem, len(h.Problems))
	for i, p := range h.Problems {
		problems[i] = problem.Problem{Kind: p.Kind, Severity: p.Severity, Port: host.PortID(p.Place)}
	}
	return problems
}
