// Package problem names what can be wrong, and how badly. Its table has one row for each kind of problem.
package problem

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Kind is the value of the problem label.
type Kind string

// The problems.
const (
	LinkDegraded       Kind = "link_degraded"
	LinkDown           Kind = "link_down"
	LinkOutlier        Kind = "link_outlier"
	LinkCapped         Kind = "link_capped"
	LinkFlapping       Kind = "link_flapping"
	LinkErrors         Kind = "link_errors"
	LinkRetransmits    Kind = "link_retransmits"
	NoSubnetManager    Kind = "no_subnet_manager"
	BondDegraded       Kind = "bond_degraded"
	PCIeDegraded       Kind = "pcie_degraded"
	DeviceMissing      Kind = "device_missing"
	DeviceUnresponsive Kind = "device_unresponsive"
	DriverMissing      Kind = "driver_missing"
	DeviceFailed       Kind = "device_failed"
	DeviceOverheating  Kind = "device_overheating"
	GPUDirectDegraded  Kind = "gpudirect_degraded"
	VerbsMissing       Kind = "verbs_missing"
	SettingsOutlier    Kind = "settings_outlier"
	ProbeUnreachable   Kind = "probe_unreachable"
	ProbeSlow          Kind = "probe_slow"
	OpticsDegraded     Kind = "optics_degraded"
	NeighborSilent     Kind = "neighbor_silent"
	ManyMasters        Kind = "many_masters"
	SwitchDegraded     Kind = "switch_degraded"
	LinkMiswired       Kind = "link_miswired"
	UplinksMissing     Kind = "uplinks_missing"
	FirmwareDrift      Kind = "firmware_drift"
	MTUDrift           Kind = "mtu_drift"
)

// Definition is one row of the table of problems. Tests hold the alert rules to it, and the manual lists it.
type Definition struct {
	Kind Kind
	// Severity is the usual one. Circumstances may change it.
	Severity Severity
	// Alert is raised when a host has the problem, and FabricAlert when a sweep
	// finds it. Each is empty if that cannot happen.
	Alert, FabricAlert string
	// When says for the manual what raises it.
	When string
}

var definitions = []Definition{
	{LinkDegraded, Critical, "IBLinkDegraded", "IBFabricLinkDegraded",
		"The link is up, and slower than expected."},
	{LinkDown, Critical, "IBLinkDown", "IBFabricLinkDown",
		"The link is down, and it was active before or has a declared rate."},
	{LinkOutlier, Warning, "IBLinkOutlier", "",
		"The port is slow or down, and only its siblings say that it should not be. Or no cable of the host was ever up."},
	{LinkCapped, Warning, "IBLinkCapped", "IBFabricLinkCapped",
		"Both ends could run faster, but a setting holds one back."},
	{LinkFlapping, Critical, "IBLinkFlapping", "IBFabricLinkFlapping",
		"The link was lost three times within an hour."},
	{LinkErrors, Warning, "IBLinkErrors", "IBFabricBitErrors",
		"It has more errors than a good link of its speed. Lasting errors above the higher limit are critical."},
	{LinkRetransmits, Warning, "IBRetransmits", "",
		"The port keeps retrying over one packet in 10,000."},
	{NoSubnetManager, Critical, "IBNoSubnetManager", "IBFabricLinkInactive",
		"An InfiniBand link stays in INIT or ARMED, or a subnet has no master."},
	{BondDegraded, Warning, "IBBondDegraded", "",
		"A member of a RoCE bond is down, slow, not aggregated or gone."},
	{PCIeDegraded, Warning, "IBPCIeDegraded", "",
		"A PCIe link trained below what both ends support. It is critical if that leaves less than the port's rate."},
	{DeviceMissing, Critical, "IBDeviceMissing", "",
		"A device that had an active port is gone, or a rule's count is not met."},
	{DeviceUnresponsive, Critical, "IBDeviceUnresponsive", "",
		"The device's reads did not return within 4 s."},
	{DriverMissing, Warning, "IBDriverMissing", "",
		"An adapter has no driver."},
	{DeviceFailed, Critical, "IBDeviceFailed", "",
		"An adapter has its driver but no RDMA device, cannot be read, or has stalled."},
	{DeviceOverheating, Warning, "IBDeviceOverheating", "",
		"The chip or its module is near its own limit. At that limit it is critical."},
	{VerbsMissing, Critical, "IBVerbsMissing", "",
		"A device that is in use has no verbs device."},
	{GPUDirectDegraded, Warning, "IBGPUDirectDegraded", "",
		"Traffic between a GPU and its adapter takes a slow way."},
	{SettingsOutlier, Warning, "IBSettingsOutlier", "",
		"The port's MTU or P_Keys differ from those of most of its siblings, or it has lost its routable address."},
	{ProbeUnreachable, Critical, "IBPortUnreachable", "",
		"The port is blamed for lost probes. It is a warning while its switch is not ruled out."},
	{ProbeSlow, Warning, "IBPortSlow", "",
		"The port is blamed for slow probes."},
	{OpticsDegraded, Warning, "IBOpticsDegraded", "IBFabricOpticsDegraded",
		"A module's light, laser bias or temperature is at or near its own limit."},
	{NeighborSilent, Warning, "", "IBFabricNodeSilent",
		"The link is up, and nothing answers across it."},
	{ManyMasters, Critical, "", "IBFabricManyMasters",
		"A subnet has more than one master subnet manager."},
	{SwitchDegraded, Warning, "", "IBSwitchHardware",
		"A switch's supply or fan has failed, or it is too hot."},
	{LinkMiswired, Warning, "", "IBLinkMiswired",
		"A cable is on a leaf of another rail, or differs from the plan."},
	{UplinksMissing, Warning, "", "IBUplinksMissing",
		"A leaf has fewer uplinks than the leaves like it."},
	{FirmwareDrift, Warning, "", "IBFabricFirmwareDrift",
		"Switches or adapters of one model run different firmware."},
	{MTUDrift, Warning, "", "IBFabricMTUDrift",
		"The ports of one rail have different MTUs."},
}

// Definitions yields the table.
func Definitions() iter.Seq[Definition] { return slices.Values(definitions) }

// Kinds lists every problem that a host can have.
func Kinds() (kinds []Kind) {
	for _, definition := range definitions {
		if definition.Alert != "" {
			kinds = append(kinds, definition.Kind)
		}
	}
	return kinds
}

// Severity says whether a problem should page.
type Severity string

// The severities.
const (
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Severity is the usual severity of a problem of this kind.
func (k Kind) Severity() Severity {
	for i := range definitions {
		if definitions[i].Kind == k {
			return definitions[i].Severity
		}
	}
	return Warning
}

// Problem is one thing that is wrong.
type Problem struct {
	Kind     Kind     `json:"problem"`
	Severity Severity `json:"severity"`
	// Lowered is true for a warning that would be critical if it were not on a side port.
	Lowered bool `json:"lowered,omitempty"`
	// Passing is true for a warning that one passing burst may still explain. It is shown, but opens no incident.
	Passing bool `json:"passing,omitempty"`
	// Port has Number 0 for a device's problem.
	Port host.PortID `json:"at,omitzero"`
	// Cable takes Port's place in what a sweep finds. A subnet's problem has its GUID and port 0.
	Cable link.EndID `json:"cable,omitzero"`
	// Subject names what a cabling problem is about. It is empty when that is an existing cable.
	Subject string `json:"subject,omitempty"`
	// Since is when it was first seen.
	Since time.Time `json:"since"`
	// Message says what was seen, what was expected and why.
	Message string `json:"message,omitempty" anonymize:"words"`
	// Summary and Notes are the Message as a page has it: its gist, and the clauses that the physical layer adds.
	// Summary is empty where the whole Message will do.
	Summary string   `json:"-"`
	Notes   []string `json:"-"`
	// Advice says what to touch, or how to accept a deliberate change.
	Advice string `json:"advice,omitempty" anonymize:"words"`
	// Causes are what the physical layer shows, each a short phrase without figures.
	Causes []string `json:"causes,omitempty" anonymize:"words"`
	// Peers are the other hosts that Message names.
	Peers []string `json:"peers,omitempty"`
	Basis Basis    `json:"-"`
}

// NeedsRepair holds for a problem that stays until someone mends it, and that is critical but for a side port.
func (p *Problem) NeedsRepair() bool {
	return p.Kind != LinkFlapping && (p.Severity == Critical || p.Lowered)
}

// Basis says how a problem is known.
type Basis string

// The bases.
const (
	// Seen is a problem that the present evidence shows.
	Seen Basis = ""
	// Held is one that was open when its evidence could last be had.
	Held Basis = "held"
	// Reported is one that a command has from the running exporter.
	Reported Basis = "reported"
)

// Finding is the words of a problem. The zero finding means that all is well.
type Finding struct {
	Message, Advice string
	Summary         string
	Notes           []string
	// Severity is set only where it differs from the kind's.
	Severity      Severity
	Peers, Causes []string
	Passing       bool
}

// Problem makes a problem of this kind from the finding. The caller says where it is.
func (f Finding) Problem(kind Kind) Problem {
	return Problem{
		Kind:     kind,
		Severity: cmp.Or(f.Severity, kind.Severity()),
		Passing:  f.Passing,
		Message:  f.Message,
		Summary:  f.Summary,
		Notes:    f.Notes,
		Advice:   f.Advice,
		Peers:    f.Peers,
		Causes:   f.Causes,
	}
}

// Precedence is the kind's place in the table, which lists causes before what may be their effects.
func (k Kind) Precedence() int {
	return slices.IndexFunc(definitions, func(d Definition) bool { return d.Kind == k })
}

// RestsOnTime holds for a problem that is raised only after it has been watched for a while, so that it needs no
// further confirming.
func (k Kind) RestsOnTime() bool {
	return k == LinkFlapping || k == LinkErrors || k == LinkRetransmits || k == ProbeUnreachable || k == ProbeSlow
}

// QuotesReadings holds for a problem whose message has figures that change from one reading to the next.
func (k Kind) QuotesReadings() bool {
	return k.RestsOnTime() || k == OpticsDegraded || k == DeviceOverheating
}
