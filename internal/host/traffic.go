package host

// Flow is one of a port's four traffic totals.
type Flow struct {
	// File is its name in counters/.
	File string
	// Hardware are the files of hw_counters/ that add up to it on drivers
	// without counters/: EFA and bnxt_re, irdma, and Soft-RoCE. Their unit is
	// the byte or the packet.
	Hardware []string
}

// The traffic totals.
var (
	BytesReceived   = Flow{"port_rcv_data", []string{"rx_bytes", "ip4InOctets", "ip6InOctets"}}
	BytesSent       = Flow{"port_xmit_data", []string{"tx_bytes", "ip4OutOctets", "ip6OutOctets"}}
	PacketsReceived = Flow{"port_rcv_packets", []string{"rx_pkts", "ip4InPkts", "ip6InPkts", softRoCEReceived}}
	PacketsSent     = Flow{"port_xmit_packets", []string{"tx_pkts", "ip4OutPkts", "ip6OutPkts", "sent_pkts"}}
)

const softRoCEReceived = "rcvd_pkts"

// FromHardware adds up the flow's files among a port's hardware counters.
func (f Flow) FromHardware(port *Port) (total Reading[uint64]) {
	for _, name := range f.Hardware {
		if part := Find(port.HardwareCounters, name); part.OK {
			total = Read(total.Value + part.Value)
		}
	}
	return total
}

// Packets is how many packets the port's function and its netdev have received
// and sent. IPoIB packets count twice, as RDMA and as IP.
func (p *Port) Packets() Reading[uint64] {
	total := p.Netdev.Packets
	if total.OK && Find(p.HardwareCounters, softRoCEReceived).OK {
		return total // Soft-RoCE sends through its netdev, which has counted them.
	}
	for _, flow := range []Flow{PacketsReceived, PacketsSent} {
		part := Find(p.Counters, flow.File)
		if !part.OK {
			part = flow.FromHardware(p)
		}
		total = Reading[uint64]{Value: total.Value + part.Value, OK: total.OK || part.OK}
	}
	return total
}
