package sysfs

import (
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/tree"
)

// slowInterval is how often to ask for what rarely changes and costs much.
const slowInterval = time.Minute

// netdevReader finds and reads a port's network interface.
type netdevReader struct {
	*source
	devicePath, portPath string
	name                 string
	// dir is nil while no interface is known.
	dir        *directory
	statistics *directory
	bond       bool
	addresses  host.Reading[uint64]
	addressAge time.Time
}

func (r *netdevReader) read(port *host.Port, scope Scope, physical bool, now time.Time) host.Netdev {
	if r.dir == nil || r.dir.refresh() {
		r.locate(port)
	}
	netdev := host.Netdev{Name: text.Printable(r.name)}
	if r.dir == nil {
		return netdev
	}
	if scope&traffic != 0 {
		r.statistics.refresh()
		received, sent := r.statistics.decimal("rx_packets"), r.statistics.decimal("tx_packets")
		netdev.Packets = host.Reading[uint64]{Value: received.Value + sent.Value, OK: received.OK && sent.OK}
	}
	if scope&Links != 0 {
		netdev.Up = operational(r.dir.text("operstate"))
		netdev.CarrierLosses = r.dir.decimal("carrier_down_count")
		netdev.Members = r.members()
	}
	if scope&details != 0 {
		netdev.MTU = r.dir.decimal("mtu")
		netdev.Addresses = r.countAddresses(now)
	}
	if scope&Statistics != 0 && physical && port.Layer == link.Ethernet {
		netdev.Statistics = r.ethtool(netdev.Members)
	}
	return netdev
}

func (r *netdevReader) locate(port *host.Port) {
	r.forget()
	if port.Layer == link.Ethernet {
		r.name, _ = tree.ReadText(r.tree, r.portPath+"/gid_attrs/ndevs/0")
	}
	if r.name == "" {
		r.name, _ = tree.ReadText(r.tree, r.devicePath+"/parent") // Soft-RoCE's.
	}
	if r.name == "" {
		r.name = r.functionInterface(port.ID.Number)
	}
	if r.name == "" {
		return
	}
	for _, path := range []string{"class/net/" + r.name, r.devicePath + "/device/net/" + r.name} {
		if dir := r.directory(path); dir.refresh() {
			r.dir, r.statistics, r.bond = dir, r.directory(path+"/statistics"), r.exists(path+"/bonding")
			return
		}
	}
}

// functionInterface picks, of the PCI function's interfaces on this port, the
// one with the shortest name: IPoIB partitions and representors extend their parent's.
func (r *netdevReader) functionInterface(port int) (best string) {
	dir := r.devicePath + "/device/net/"
	for _, name := range r.list(dir) {
		// Both count from 0. IPoIB set only dev_id before Linux 4.20.
		devPort, _ := strconv.ParseUint(r.once(dir+name+"/dev_port"), 0, 16)
		devID, _ := strconv.ParseUint(r.once(dir+name+"/dev_id"), 0, 16)
		if int(max(devPort, devID))+1 == port && (best == "" || len(name) < len(best)) {
			best = name
		}
	}
	return best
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

func (r *netdevReader) members() (members []host.BondMember) {
	if !r.bond {
		return nil
	}
	for name := range strings.FieldsSeq(r.dir.text("bonding/slaves")) {
		up := operational(r.once("class/net/" + name + "/operstate"))
		if status := r.once("class/net/" + name + "/bonding_slave/mii_status"); status != "" {
			up = host.Read(status == "up")
		}
		if up.OK {
			members = append(members, host.BondMember{Name: text.Printable(name), Up: up.Value, PCIAddress: r.functionOf(name)})
		}
	}
	return members
}

// functionOf reads the address from the interface's link, which ends like "0000:19:00.1/net/ens1f1".
func (r *netdevReader) functionOf(name string) string {
	target, _ := r.tree.Readlink("class/net/" + name)
	if function := path.Dir(path.Dir(target)); isFunction(function) {
		return path.Base(function)
	}
	return ""
}

// countAddresses is cached because it dumps all of the host's addresses.
func (r *netdevReader) countAddresses(now time.Time) host.Reading[uint64] {
	if now.Sub(r.addressAge) >= slowInterval {
		r.addresses, r.addressAge = parseDecimal([]byte(r.once(tree.AddressesDir+"/"+r.name))), now
	}
	return r.addresses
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
		for line := range strings.Lines(lines) {
			name, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
			value := parseDecimal([]byte(digits))
			if !value.OK {
				continue
			}
			if _, seen := positions[name]; !seen {
				positions[name] = len(totals)
				totals = append(totals, host.Counter{Name: name})
			}
			totals[positions[name]].Value += value.Value
		}
	}
	return totals
}
