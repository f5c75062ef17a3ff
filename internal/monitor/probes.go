package monitor

import (
	"context"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// ProbePorts lists the ports that may be probed, as of Latest.
func (m *Monitor) ProbePorts() (ports []probe.Port) {
	verdicts := m.Latest().Verdict.Ports
	for i := range verdicts {
		verdict := &verdicts[i]
		if verdict.Port == nil || !verdict.Port.Active() || verdict.Probes == health.ProbeOff {
			continue
		}
		ports = append(ports, probe.Port{
			ID: verdict.ID, Rail: verdict.Rail, Network: verdict.Network,
			Layer: verdict.Port.Layer, Rate: verdict.Port.Rate, Ceiling: verdict.Ceiling,
			Netdev: verdict.Port.Netdev.Name, Device: verdict.Device.Identity,
			BondMembers: len(verdict.Port.Netdev.Members),
			LatencyOnly: verdict.Probes == health.ProbeLatency, Limits: verdict.Limits,
		})
	}
	return ports
}

// HostLimits are the thresholds of a TCP path that no RDMA port carries.
func (m *Monitor) HostLimits() health.Limits { return m.Latest().Verdict.HostLimits }

// Packets reads how many packets have crossed a port's cable: its own, its
// virtual functions' and their netdevs'. It waits once for a device that
// sticks, for sysfs.Patience, and not again.
func (m *Monitor) Packets(id host.PortID) (uint64, bool) {
	total := m.reader.Packets(context.Background(), id)
	return total.Value, total.OK
}
