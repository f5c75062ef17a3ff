// Package health makes every verdict: what a link should be, and what is wrong
// with a port, a cable or a path. It is pure: evidence in, verdict out.
package health

import "github.com/ib-exporter/ib_exporter/internal/host"

// Kind is the value of the problem label.
type Kind string

// The problems.
const (
	LinkDegraded       Kind = "link_degraded"
	LinkDown           Kind = "link_down"
	LinkOutlier        Kind = "link_outlier"
	LinkCapped         Kind = "link_capped"
	LinkFlapping       Kind = "link_flapping"
	NoSubnetManager    Kind = "no_subnet_manager"
	BondDegraded       Kind = "bond_degraded"
	PCIeDegraded       Kind = "pcie_degraded"
	DeviceMissing      Kind = "device_missing"
	DeviceUnresponsive Kind = "device_unresponsive"
	DriverMissing      Kind = "driver_missing"
	ProbeUnreachable   Kind = "probe_unreachable"
	ProbeSlow          Kind = "probe_slow"
)

// Kinds lists every problem that a host can have.
func Kinds() []Kind {
	return []Kind{
		LinkDegraded, LinkDown, LinkOutlier, LinkCapped, LinkFlapping, NoSubnetManager, BondDegraded,
		PCIeDegraded, DeviceMissing, DeviceUnresponsive, DriverMissing, ProbeUnreachable, ProbeSlow,
	}
}

// Severity says whether a problem should page.
type Severity string

// The severities.
const (
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Severity is the severity that a problem of this kind has unless its
// circumstances make it worse.
func (k Kind) Severity() Severity {
	switch k {
	case LinkOutlier, LinkCapped, BondDegraded, PCIeDegraded, DriverMissing, ProbeSlow:
		return Warning
	default:
		return Critical
	}
}

// Problem is one thing that is wrong.
type Problem struct {
	Kind     Kind
	Severity Severity
	// Port has Number 0 for a device's problem.
	Port host.PortID
	// Message says what was seen, what was expected and why.
	Message string
	// Advice says what to touch, or how to accept a deliberate change.
	Advice string
}

// Level is an overall verdict.
type Level string

// The levels.
const (
	LevelOK       Level = "ok"
	LevelWarning  Level = "warning"
	LevelCritical Level = "critical"
	LevelUnknown  Level = "unknown"
)

// ExitCode follows the Nagios convention.
func (l Level) ExitCode() int {
	switch l {
	case LevelOK:
		return 0
	case LevelWarning:
		return 1
	case LevelCritical:
		return 2
	default:
		return 3
	}
}

// Worse combines two levels: critical outranks unknown, which outranks warning.
func (l Level) Worse(other Level) Level {
	for _, level := range [...]Level{LevelCritical, LevelUnknown, LevelWarning} {
		if l == level || other == level {
			return level
		}
	}
	return LevelOK
}
