package collector

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
)

var (
	portTable = &Table{Title: "Devices and ports"}

	deviceCount      = portTable.gauge("ib_devices", "RDMA devices on this host, excluded ones aside.")
	devicesElsewhere = portTable.gauge("ib_devices_elsewhere",
		"RDMA functions that a container or a guest holds, or that the cloud has taken for the time being.")
	deviceUp   = portTable.gauge("ib_device_up", "0 when the device did not answer in time.", "device")
	deviceInfo = portTable.gauge("ib_device_info", "What the device is.",
		"device", "board_id", "firmware_version", "hca_type", "driver", "node_guid", "pci_address")
	cardInfo = portTable.gauge("ib_device_card_info",
		"The device's card, also once it is gone. place is its slot, or the firmware's label, or its PCI address.",
		"device", "place", "model", "board_id", "node_guid")
	deviceVirtual = portTable.gauge("ib_device_virtual_function",
		"1, present for SR-IOV virtual functions and sub-functions.", "device")
	portInfo = portTable.gauge("ib_port_info",
		"What the port is. Also served for a remembered port whose device is stuck or gone.",
		perPort("link_layer", "speed", "netdev", "port_guid", "rail", "network")...)
	portRole = portTable.gauge("ib_port_role_info",
		"What the port stands for: cable, shared, representor or internal. Only a cable is capacity.",
		perPort("role")...)
	portState = portTable.gauge("ib_state_id",
		"Logical state: 0 no change, 1 down, 2 init, 3 armed, 4 active, 5 active deferred.", perPort()...)
	physicalState = portTable.gauge("ib_physical_state_id",
		"Physical state: 1 sleep, 2 polling, 3 disabled, 4 training, 5 link up, 6 error recovery, 7 test.",
		perPort()...)
	portRate = portTable.gauge("ib_rate_bytes_per_second",
		"The rate that the link trained to: on Ethernet the interface's speed, "+
			"and for a bond the sum of the members in use. 0 while it is down.", perPort()...)
	reportedRate = portTable.gauge("ib_reported_rate_bytes_per_second",
		"What the port's rate file says, present only where that is not its rate.", perPort()...)
	payloadRate = portTable.gauge("ib_payload_rate_bytes_per_second",
		"The link's rate after line encoding; 0 while it is down.", perPort()...)
	linkWidth = portTable.gauge("ib_link_width_lanes", "Lanes that the link trained to.", perPort()...)
	portLID   = portTable.gauge("ib_lid", "The InfiniBand port's LID; 0 until a subnet manager gives it one.",
		perPort()...)
	managerLID    = portTable.gauge("ib_sm_lid", "The LID of the port's subnet manager.", perPort()...)
	partitionInfo = portTable.gauge("ib_partition_info",
		"A partition that the active port is in, for its first 16. membership is full or limited.",
		perPort("pkey", "membership")...)
	partitionCount = portTable.gauge("ib_partitions", "P_Keys that the active port has.", perPort()...)
	gidIndex       = portTable.gauge("ib_roce_gid_index",
		"Index of the port's first RoCE v2 GID with an IPv4 address, or else with a routable one.", perPort()...)
	managerHere = portTable.gauge("ib_sm_local", "1 when a subnet manager, master or standby, runs on this port.",
		perPort()...)
)

// maxPartitions bounds the series of one port.
const maxPartitions = 16

func collectPorts(status *monitor.Status, out *Samples) {
	collectTemperatures(status, out)
	collectCards(status, out)
	if len(status.Host.Devices) > 0 || status.Host.Trouble == "" {
		out.add(deviceCount, float64(len(status.Host.Devices)))
		out.add(devicesElsewhere, float64(status.Verdict.Elsewhere))
	}
	for i := range status.Host.Devices {
		device := &status.Host.Devices[i]
		if device.Responsive || status.Host.Trouble == "" {
			out.add(deviceUp, oneIf(device.Responsive), device.Name)
		}
		if device.VirtualFunction {
			out.add(deviceVirtual, 1, device.Name)
		}
		identified := device.Responsive || device.NodeGUID != 0 || device.BoardID != ""
		if identified {
			out.add(deviceInfo, 1, device.Name, device.BoardID, device.Firmware, device.HCAType,
				device.Driver, device.NodeGUID.String(), device.PCIAddress)
		}
	}
	for i := range status.Verdict.Ports {
		verdict := &status.Verdict.Ports[i]
		var speed, netdev string
		if port := verdict.Port; port != nil {
			speed = port.ReportedRate().Speed.String()
			netdev = port.Netdev.Name
			collectLink(port, out)
		}
		out.addPort(portInfo, 1, verdict.ID, string(verdict.Identity.Layer), speed, netdev,
			verdict.Identity.PortGUID.String(), verdict.Rail, verdict.Network)
		out.addPort(portRole, 1, verdict.ID, string(verdict.Role))
	}
}

func collectLink(port *host.Port, out *Samples) {
	addReading(out, portState, port.State, port.ID)
	addReading(out, physicalState, port.PhysicalState, port.ID)
	if port.Down() || port.Rate.Known() {
		out.addPort(portRate, port.Rate.BytesPerSecond(), port.ID)
		out.addPort(payloadRate, port.Rate.Payload(port.Layer), port.ID)
	}
	if port.Misreported.Known() {
		out.addPort(reportedRate, port.Misreported.BytesPerSecond(), port.ID)
	}
	if port.ReportedRate().Lanes > 0 {
		out.addPort(linkWidth, float64(port.ReportedRate().Lanes), port.ID)
	}
	if len(port.Partitions) > 0 {
		out.addPort(partitionCount, float64(len(port.Partitions)), port.ID)
	}
	for _, key := range port.Partitions[:min(len(port.Partitions), maxPartitions)] {
		out.addPort(partitionInfo, 1, port.ID, key.String(), key.Membership())
	}
	addReading(out, gidIndex, port.GIDIndex, port.ID)
	addReading(out, portLID, port.LID, port.ID)
	addReading(out, managerLID, port.SMLID, port.ID)
	if port.CapabilityMask.OK {
		out.addPort(managerHere, oneIf(port.RunsSubnetManager()), port.ID)
	}
}
