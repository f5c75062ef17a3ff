package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/version"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Describe makes the report on a host.
func Describe(status *monitor.Status) *Host {
	verdict := &status.Verdict
	report := &Host{
		Node:         status.Node,
		Status:       verdict.Level,
		Time:         status.Time.UTC().Truncate(time.Second),
		Version:      version.Version,
		Doubts:       verdict.Doubts,
		Notes:        notes(status),
		Incidents:    describeIncidents(status),
		Holds:        describeHolds(status),
		UnseenCables: verdict.UnseenCables(),
	}
	for _, problem := range verdict.Problems {
		report.Problems = append(report.Problems, Problem{
			problem.Kind, problem.Severity, Place(problem.Port), problem.Message, problem.Advice,
			problem.Since.Truncate(time.Second), problem.Basis,
		})
	}
	for i := range verdict.Ports {
		report.Ports = append(report.Ports, describePort(&verdict.Ports[i]))
	}
	reach := node.ReachOf(status.Host)
	for i := range status.Host.Devices {
		report.Devices = append(report.Devices, describeDevice(&status.Host.Devices[i], reach))
	}
	if jobs := status.Gathered.Jobs; jobs != nil {
		report.Jobs = jobs.IDs
	}
	if probes := verdict.Probes; probes != nil && !probes.AnswersOnly {
		report.describeProbes(probes, status.Time)
	}
	return report
}

func describePort(verdict *node.PortVerdict) Port {
	described := Port{
		Place:          Place(verdict.ID),
		State:          stateName(verdict),
		Layer:          verdict.Identity.Layer,
		GUID:           verdict.Identity.PortGUID,
		ExpectedRate:   verdict.Expected.Rate,
		ExpectedSource: string(verdict.Expected.Source),
		Ignored:        verdict.Ignored,
		OnHold:         verdict.OnHold,
		Spare:          verdict.Spare,
		Role:           verdict.Role,
		RoleReason:     verdict.Why,
		Rail:           verdict.Rail,
		Network:        verdict.Network,
		Neighbor:       Neighbor(verdict.Neighbor),
		Switch:         verdict.Switches.Switch(),
		Card:           verdict.Card,
		Members:        describeMembers(verdict),
	}
	port := verdict.Port
	if port == nil {
		return described
	}
	described.AwaitsFabricManager = verdict.AwaitsFabricManager()
	described.Rate = port.Rate
	described.Netdev = port.Netdev.Name
	described.Errors = errorCounters(port)
	described.LID = known(port.LID)
	described.LMC = known(port.LMC)
	described.SMLID = known(port.SMLID)
	described.ReportedRate = port.Misreported
	described.MTU = known(port.Netdev.MTU)
	described.GIDIndex = known(port.GIDIndex)
	for _, key := range port.Partitions {
		described.Partitions = append(described.Partitions, key.String())
	}
	if port.PhysicalState.OK {
		described.PhysicalState = port.PhysicalState.Value.String()
	}
	if port.CapabilityMask.OK {
		described.CapabilityMask = fmt.Sprintf("0x%08x", port.CapabilityMask.Value)
	}
	return described
}

func stateName(verdict *node.PortVerdict) string {
	switch {
	case verdict.Device == nil:
		return stateMissing
	case verdict.Port == nil:
		return stateUnresponsive
	case !verdict.Port.State.OK:
		return stateUnknown
	default:
		return verdict.Port.State.Value.String()
	}
}

func describeDevice(device *host.Device, reach node.GPUReach) Device {
	described := Device{
		Name: device.Name, Responsive: device.Responsive, VirtualFunction: device.VirtualFunction,
		Type: device.HCAType, BoardID: device.BoardID, Firmware: device.Firmware, Driver: device.Driver,
		Description: device.Description, NodeGUID: device.NodeGUID, SystemGUID: device.SystemGUID,
		PCIAddress: device.PCIAddress, NUMANode: known(device.NUMANode), GPUs: reach.Affected(device.PCIPlace),
	}
	if len(device.PCIe) > 0 {
		described.PCIe = device.PCIe[0].Current
	}
	return described
}

func known[T any](reading host.Reading[T]) *T {
	if !reading.OK {
		return nil
	}
	return &reading.Value
}

func errorCounters(port *host.Port) (counters List[Counter]) {
	for _, counter := range slices.Concat(port.Counters, port.HardwareCounters, port.Netdev.Statistics) {
		if counter.Value > 0 && host.CountsErrors(counter.Name) {
			counters = append(counters, Counter{text.Printable(counter.Name), counter.Value, counter.Saturated})
		}
	}
	return counters
}
