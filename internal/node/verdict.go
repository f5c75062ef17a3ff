package node

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/gpudirect"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Verdict is the judgement of one host.
type Verdict struct {
	Level problem.Level
	// Ports are sorted. They include remembered ports whose device is gone or stuck.
	Ports []PortVerdict
	// Problems are sorted, critical first.
	Problems []problem.Problem
	// Passed lists the checks that found no problem.
	Passed []Check
	// Side lists the places whose problems are warnings at most.
	Side []host.PortID
	// Doubts say, a sentence each, what could not be told.
	Doubts []string
	// Elsewhere counts the RDMA functions that are absent on purpose, such as those given to a guest or a container.
	Elsewhere int
	// HostLimits apply to a TCP path that no RDMA port carries.
	HostLimits probe.Limits
	// HostSwitches is the switch of a TCP path that no RDMA port carries.
	HostSwitches link.Switches
	// Probes is what the probes say of the links as they are now; nil if there are none.
	Probes *probe.Evidence
	// GPUDirect is empty on a host without GPUs, and during a boot.
	GPUDirect gpudirect.Verdict
	// Holds are those in force.
	Holds incident.Holds
	// Changes are those since the last verdict.
	Changes []incident.Change
	// Incidents are those that are open or have lately closed. Turned are those that have just opened or closed.
	Incidents incident.Summary
	Turned    []incident.Incident
	// Acceptances say when a person last accepted each port.
	Acceptances []Acceptance
	// Settled is empty for a command, which has not watched the host.
	Settled Settled
	// StaleReport is when the exporter last confirmed its problems, if that is too long ago for a command
	// to report them. Otherwise it is zero.
	StaleReport time.Time

	// unsure lists the checks that passed while some of their evidence was lacking.
	unsure []Check
	// shortfall is the most ports that a rule's count lacks.
	shortfall int
}

// Check is one kind of problem on one port or device.
type Check struct {
	Kind problem.Kind
	Port host.PortID
}

// PortVerdict is what a port is, and should be.
type PortVerdict struct {
	ID       host.PortID
	Identity PortIdentity
	// Card is as it was last seen, if it is gone.
	Card host.Card
	// Device and Port point into the Host. Port is nil for a remembered port
	// whose device is stuck or gone, and Device too when it is gone.
	Device *host.Device
	Port   *host.Port

	Placement
	Rail, Network string
	Expected      cable.Expectation
	// Verified is false when the port's own history is the only evidence for its expected rate.
	Verified bool
	// MetByRateFile is true when the config declares the rate that the rate file shows, and the true rate
	// differs. Expected then holds the true rate.
	MetByRateFile bool
	// Moving is true while the host has moved its interface, and its link has not settled since.
	Moving bool
	// Spare is true for a port that is down, was never seen active and has no declared rate.
	Spare bool
	// CountsErrors is false while a lack of errors says nothing of the link, as when their counter is full.
	CountsErrors bool
	// Neighbor is the last one known.
	Neighbor link.Neighbor
	Switches link.Switches
	// OnHold is true while a hold covers the port.
	OnHold bool
	// Ignored ports are exported, but never judged or probed.
	Ignored bool
	Probes  probe.Mode
	Limits  probe.Limits
	// Ceiling is the most that a probe can expect, in bytes per second; 0 when unknown.
	Ceiling float64
	Caveats probe.Caveats

	rule    *config.Rule
	subject config.Port
	bond    []MemberHistory
	// errorsMeasured is true once errors have been counted since the link last came up.
	errorsMeasured bool
	// nearlyFlaps is true while one more loss would have the link flap.
	nearlyFlaps bool
}

// Tolerates reports whether the config has the port ignore a problem.
func (v *PortVerdict) Tolerates(kind problem.Kind) bool { return v.rule.Ignores(kind) }
