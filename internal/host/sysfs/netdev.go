package sysfs

import (
	"math"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// slowInterval is how often to ask for what rarely changes and costs much.
const slowInterval = time.Minute

// netdevReader reads a port's network interface.
type netdevReader struct {
	*source
	devicePath, portPath string
	name                 string
	// dir is nil while the interface cannot be seen.
	dir        *directory
	statistics *directory
	// outline holds what does not change.
	outline host.Netdev
	bond    bool
	// partitions are the interfaces that IPoIB has made beside this one.
	partitions []string
	addresses  host.Reading[uint64]
	addressAge time.Time
	signals    *backgroundValue[[]host.Signal]
	// hadStatistics is true once the driver's ethtool statistics have been read.
	hadStatistics bool
}

// refresh looks for the interface that the port itself names, unless the known one is still there.
func (r *netdevReader) refresh(layer link.Layer) {
	if r.dir != nil && !r.dir.refresh() {
		return
	}
	r.forget()
	var name string
	if layer == link.Ethernet {
		name, _ = tree.ReadText(r.tree, r.portPath+"/gid_attrs/ndevs/0")
	}
	if name == "" {
		name, _ = tree.ReadText(r.tree, r.devicePath+"/parent") // Soft-RoCE names its interface in this file.
	}
	if name != "" {
		r.attach(name, nil)
	}
}

func (r *netdevReader) attach(name string, partitions []string) {
	r.name = name
	r.partitions = partitions
	r.outline.Name = text.Printable(name)
	for _, path := range []string{"class/net/" + name, r.devicePath + "/device/net/" + name} {
		dir := r.directory(path)
		found := dir.refresh()
		if found {
			r.dir = dir
			r.statistics = r.directory(path + "/statistics")
			r.bond = r.exists(path + "/bonding")
			r.outline.PortName = host.PortName(r.once(path + "/phys_port_name"))
			return
		}
	}
}

func (r *netdevReader) read(layer link.Layer, scope Scope, physical bool, now time.Time) host.Netdev {
	netdev := r.outline
	if r.dir == nil {
		return netdev
	}
	if scope&traffic != 0 {
		r.statistics.refresh()
		received := r.statistics.decimal("rx_packets")
		sent := r.statistics.decimal("tx_packets")
		netdev.Packets = host.Reading[uint64]{Value: received.Value + sent.Value, OK: received.OK && sent.OK}
	}
	if scope&Links != 0 {
		netdev.Up = operational(r.dir.text("operstate"))
		netdev.MTU = r.dir.decimal("mtu")
		netdev.CarrierLosses = r.dir.decimal("carrier_down_count")
		netdev.Addresses = r.countAddresses(now)
	}
	if scope&Links != 0 && layer == link.Ethernet {
		const up = 0x1 // IFF_UP.
		flags := r.dir.hex("flags")
		netdev.Index = r.dir.decimal("ifindex")
		netdev.SetDown = flags.OK && flags.Value&up == 0
		netdev.Gbps = gigabits(r.dir.decimal("speed"))
	}
	if scope&Links != 0 && r.bond {
		r.readBond(&netdev)
	}
	if scope&Statistics != 0 && physical && layer == link.Ethernet {
		netdev.Statistics = r.ethtool(netdev.Members)
		netdev.StatisticsLost = r.hadStatistics && len(netdev.Statistics) == 0
		r.hadStatistics = r.hadStatistics || len(netdev.Statistics) > 0
	}
	if scope&Statistics != 0 && physical {
		netdev.Signal = r.signal(&netdev, layer, now)
	}
	return netdev
}

// gigabits converts a speed file. An unknown speed is -1, which older kernels print as 65535 or 4294967295.
func gigabits(megabits host.Reading[uint64]) float64 {
	if megabits.Value == math.MaxUint16 || megabits.Value >= math.MaxInt32 {
		return 0
	}
	return float64(megabits.Value) / 1000
}

// forget makes the next read look for the interface again.
func (r *netdevReader) forget() {
	if r.dir != nil {
		r.dir.close()
		r.statistics.close()
	}
	*r = netdevReader{source: r.source, devicePath: r.devicePath, portPath: r.portPath}
}

// operational reads operstate. Drivers that do not track it say "unknown".
func operational(state string) host.Reading[bool] {
	return host.Reading[bool]{Value: state == "up" || state == "unknown", OK: state != ""}
}

// countAddresses is cached because it dumps all of the host's addresses.
func (r *netdevReader) countAddresses(now time.Time) host.Reading[uint64] {
	if now.Sub(r.addressAge) < slowInterval {
		return r.addresses
	}
	r.addresses = r.number(tree.AddressesDir + "/" + r.name)
	r.addressAge = now
	above := append(r.uppers(r.dir.path), r.partitions...)
	for i := 0; i < min(len(above), maxUppers) && r.addresses.OK && r.addresses.Value == 0; i++ {
		r.addresses.Value = r.number(tree.AddressesDir + "/" + above[i]).Value
		above = append(above, r.uppers("class/net/"+above[i])...)
	}
	return r.addresses
}

// maxUppers bounds the search for an address on a host with thousands of VLANs.
const maxUppers = 64

// uppers are the VLANs, bridges and bonds that lie directly on an interface.
func (r *netdevReader) uppers(dir string) (names []string) {
	for _, entry := range r.list(dir) {
		if name, found := strings.CutPrefix(entry, "upper_"); found {
			names = append(names, name)
		}
	}
	return names
}

// ethtool returns the interface's statistics. A bond's are the sums of its members'.
func (r *netdevReader) ethtool(members []host.BondMember) (totals []host.Counter) {
	if len(members) == 0 {
		members = []host.BondMember{{Name: r.name}}
	}
	positions := map[string]int{}
	for _, member := range members {
		lines, err := tree.ReadText(r.tree, tree.EthtoolDir+"/"+member.Name)
		if err != nil {
			return nil // A partial sum would look like a counter reset.
		}
		for _, count := range parseCounts(lines) {
			if _, seen := positions[count.Name]; !seen {
				positions[count.Name] = len(totals)
				totals = append(totals, host.Counter{Name: count.Name})
			}
			totals[positions[count.Name]].Value += count.Value
		}
	}
	return totals
}
