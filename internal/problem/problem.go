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

// Definition is one row of the table of problems. Tests hold the alert rules and the manual to it.
type Definition struct {
	Kind Kind
	// Severity is the usual one. Circumstances may change it.
	Severity Severity
	// Alert is raised when a host has the problem, and FabricAlert when a sweep
	// finds it. Each is empty if that cannot happen.
	Alert, FabricAlert string
}

var definitions = []Definition{
	{LinkDegraded, Critical, "IBLinkDegraded", "IBFabricLinkDegraded"},
	{LinkDown, Critical, "IBLinkDown", "IBFabricLinkDown"},
	{LinkOutlier, Warning, "IBLinkOutlier", ""},
	{LinkCapped, Warning, "IBLinkCapped", "IBFabricLinkCapped"},
	{LinkFlapping, Critical, "IBLinkFlapping", "IBFabricLinkFlapping"},
	{LinkErrors, Warning, "IBLinkErrors", "IBFabricBitErrors"},
	{LinkRetransmits, Warning, "IBRetransmits", ""},
	{NoSubnetManager, Critical, "IBNoSubnetManager", "IBFabricLinkInactive"},
	{BondDegraded, Warning, "IBBondDegraded", ""},
	{PCIeDegraded, Warning, "IBPCIeDegraded", ""},
	{DeviceMissing, Critical, "IBDeviceMissing", ""},
	{DeviceUnresponsive, Critical, "IBDeviceUnresponsive", ""},
	{DriverMissing, Warning, "IBDriverMissing", ""},
	{DeviceFailed, Critical, "IBDeviceFailed", ""},
	{DeviceOverheating, Warning, "IBDeviceOverheating", ""},
	{VerbsMissing, Critical, "IBVerbsMissing", ""},
	{GPUDirectDegraded, Warning, "IBGPUDirectDegraded", ""},
	{SettingsOutlier, Warning, "IBSettingsOutlier", ""},
	{ProbeUnreachable, Critical, "IBPortUnreachable", ""},
	{ProbeSlow, Warning, "IBPortSlow", ""},
	{OpticsDegraded, Warning, "IBOpticsDegraded", "IBFabricOpticsDegraded"},
	{NeighborSilent, Warning, "", "IBFabricNodeSilent"},
	{ManyMasters, Critical, "", "IBFabricManyMasters"},
	{SwitchDegraded, Warning, "", "IBSwitchHardware"},
	{LinkMiswired, Warning, "", "IBLinkMiswired"},
	{UplinksMissing, Warning, "", "IBUplinksMissing"},
	{FirmwareDrift, Warning, "", "IBFabricFirmwareDrift"},
	{MTUDrift, Warning, "", "IBFabricMTUDrift"},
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
