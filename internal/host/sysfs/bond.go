package sysfs

import (
	"path"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// lacpInUse is the bits "collecting" and "distributing" of an LACP port's state.
const lacpInUse = 0x30

// readBond follows drivers/net/bonding/bond_sysfs.c and bond_sysfs_slave.c.
func (r *netdevReader) readBond(netdev *host.Netdev) {
	mode, _, _ := strings.Cut(r.dir.text("bonding/mode"), " ")
	netdev.OneAtATime = mode == "active-backup" || mode == "broadcast"
	aggregator := r.dir.decimal("bonding/ad_aggregator")
	for name := range strings.FieldsSeq(r.dir.text("bonding/slaves")) {
		dir := "class/net/" + name
		up := operational(r.once(dir + "/operstate"))
		// A bond that monitors nothing says "up" of every member.
		if status := r.once(dir + "/bonding_slave/mii_status"); status != "" {
			up = host.Read(status == "up" && (up.Value || !up.OK))
		}
		if !up.OK {
			continue
		}
		idle := r.once(dir+"/bonding_slave/state") == "backup"
		if mode == "802.3ad" {
			own := r.number(dir + "/bonding_slave/ad_aggregator_id")
			state := r.number(dir + "/bonding_slave/ad_actor_oper_port_state")
			inOtherAggregator := own.OK && aggregator.OK && own != aggregator
			unused := state.OK && state.Value&lacpInUse != lacpInUse
			idle = idle || inOtherAggregator || unused
		}
		netdev.Members = append(netdev.Members, host.BondMember{
			Name:       text.Printable(name),
			Up:         up.Value,
			Idle:       idle,
			Gbps:       gigabits(r.number(dir + "/speed")),
			PCIAddress: r.functionOf(name),
		})
	}
	r.keepOwnShare(netdev)
}

// keepOwnShare covers a bond that the hardware knows nothing of, as any over two cards. Each
// member then keeps its RDMA device, whose GIDs name the bond although it has only its own cable.
func (r *netdevReader) keepOwnShare(netdev *host.Netdev) {
	own := path.Base(r.resolve(r.devicePath + "/device"))
	apart := func(m host.BondMember) bool {
		if m.PCIAddress == "" || m.PCIAddress == own {
			return false
		}
		onOtherCard := host.CardOf(m.PCIAddress) != host.CardOf(own)
		return onOtherCard || r.exists(busPath+"/"+m.PCIAddress+"/infiniband")
	}
	at := slices.IndexFunc(netdev.Members, func(m host.BondMember) bool { return m.PCIAddress == own })
	if at >= 0 && slices.ContainsFunc(netdev.Members, apart) {
		netdev.Gbps = netdev.Members[at].Gbps
		netdev.Members = netdev.Members[at : at+1]
	}
}

// functionOf reads the address from the interface's link, which ends like "0000:19:00.1/net/ens1f1".
func (r *netdevReader) functionOf(name string) string {
	target, _ := r.tree.Readlink("class/net/" + name)
	if function := path.Dir(path.Dir(target)); isFunction(function) {
		return path.Base(function)
	}
	return ""
}
