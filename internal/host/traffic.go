package host

import "slices"

// Flow is one of a port's totals that every driver names in its own way.
type Flow int

// The flows.
const (
	BytesReceived Flow = iota
	BytesSent
	PacketsReceived
	PacketsSent
	// Retries are the times that the transport had to send again.
	Retries
	// SlowDowns are the congestion notifications that told the port to send more slowly.
	SlowDowns
	flowCount
)

// File is the flow's name in counters/, and empty if it has none.
func (f Flow) File() string {
	return [flowCount]string{"port_rcv_data", "port_xmit_data", "port_rcv_packets", "port_xmit_packets"}[f]
}

// FlowsOf lists the flows that a file of counters/ or hw_counters/ feeds.
func FlowsOf(file string) (flows []Flow) {
	for flow := range flowCount {
		countsIt := func(d driver) bool { return slices.Contains(d.hardware[flow], file) }
		if file == flow.File() || slices.ContainsFunc(drivers, countsIt) {
			flows = append(flows, flow)
		}
	}
	return flows
}

// FromHardware adds up the flow's files among a port's hardware counters, as
// the first driver that has any of them names them.
func (f Flow) FromHardware(port *Port) (total Reading[uint64]) {
	for i := 0; i < len(drivers) && !total.OK && len(port.HardwareCounters) > 0; i++ {
		for _, name := range drivers[i].hardware[f] {
			if part := Find(port.HardwareCounters, name); part.OK {
				total = Read(total.Value + part.Value)
			}
		}
	}
	return total
}

// Total is the flow's count from either directory, in bytes or packets.
func (f Flow) Total(port *Port) Total {
	total := TotalOf(port.Counters, f.File())
	if !total.OK {
		sum := f.FromHardware(port)
		return Total{Value: sum.Value, OK: sum.OK, IsSum: sum.OK}
	}
	if f == BytesReceived || f == BytesSent {
		total.Value *= bytesPerWord
	}
	return total
}

// Packets is how many packets the port's function and its netdev have received
// and sent. IPoIB packets count twice, as RDMA and as IP.
func (p *Port) Packets() Reading[uint64] {
	total := p.Netdev.Packets
	if total.OK && Find(p.HardwareCounters, softRoCEReceived).OK {
		return total // Soft-RoCE sends through its netdev, which has already counted its packets.
	}
	for _, flow := range [...]Flow{PacketsReceived, PacketsSent} {
		part := flow.Total(p)
		total.Value += part.Value
		total.OK = total.OK || part.OK
	}
	return total
}
