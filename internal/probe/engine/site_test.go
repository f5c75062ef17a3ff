package engine

import (
	"net/netip"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
)

type fakeTables struct {
	port  verbs.Port
	pkeys []uint16
	gids  []verbs.GID
}

func (f fakeTables) Port(int) (verbs.Port, error)               { return f.port, nil }
func (f fakeTables) PKey(_ verbs.Port, i int) (uint16, error)   { return f.pkeys[i], nil }
func (f fakeTables) GID(_ verbs.Port, i int) (verbs.GID, error) { return f.gids[i], nil }
func (f fakeTables) GIDs(verbs.Port) ([]verbs.GID, error)       { return f.gids, nil }
func (fakeTables) MaxReads() int                                { return 128 }

func gid(address string) netip.Addr { return netip.AddrFrom16(netip.MustParseAddr(address).As16()) }

// roce lists each address as mlx5 does: as RoCE v1, then as v2.
func roce(mtu int, addresses ...string) (f fakeTables) {
	f.port = verbs.Port{Active: true, Ethernet: true, MTU: mtu}
	for i, address := range addresses {
		f.gids = append(f.gids, verbs.GID{Address: gid(address), Index: 2 * i}, verbs.GID{Address: gid(address), Index: 2*i + 1, RoCEv2: true})
	}
	return f
}

func infiniband(lid uint16, address string, pkeys ...uint16) fakeTables {
	return fakeTables{
		port:  verbs.Port{Active: true, LID: lid, MTU: 4096, GIDs: 1, PKeys: len(pkeys)},
		pkeys: pkeys, gids: []verbs.GID{{Address: gid(address)}},
	}
}

// routed is a port whose subnet manager has given it a floating LID.
func routed(lid uint16, own, floating string) fakeTables {
	f := infiniband(lid, own, 0xffff)
	f.port.GIDs, f.gids = 2, append(f.gids, verbs.GID{Address: gid(floating), Index: 1})
	return f
}

func TestPaths(t *testing.T) {
	automatic := Addressing{GIDIndex: AutomaticGID}
	virtual := infiniband(7, "fe80::2", 0xffff)
	virtual.port.RequiresGRH = true
	for name, c := range map[string]struct {
		caller, responder fakeTables
		addressing        Addressing
		want              verbs.Path
		reason            probe.Reason
	}{
		"RoCE takes v2 over IPv4 and the lower MTU": {
			caller: roce(4096, "fe80::1", "2001:db8::1", "192.0.2.1"), responder: roce(1024, "fe80::2", "2001:db8::2", "192.0.2.2"),
			addressing: Addressing{GIDIndex: AutomaticGID, TrafficClass: 106},
			want:       verbs.Path{MTU: 1024, GID: gid("192.0.2.2"), SourceGIDIndex: 5, TrafficClass: 106, Reads: 16},
		},
		"RoCE takes the shared subnet": {
			caller: roce(4096, "198.51.100.1", "192.0.2.1"), responder: roce(4096, "192.0.2.2", "203.0.113.2"), addressing: automatic,
			want: verbs.Path{MTU: 4096, GID: gid("192.0.2.2"), SourceGIDIndex: 3, Reads: 16},
		},
		"RoCE takes the shared family": {
			caller: roce(4096, "fe80::1", "192.0.2.1", "2001:db8::1"), responder: roce(4096, "fe80::2", "2001:db8::2"), addressing: automatic,
			want: verbs.Path{MTU: 4096, GID: gid("2001:db8::2"), SourceGIDIndex: 5, Reads: 16},
		},
		"an index wins": {
			caller: roce(4096, "fe80::1", "192.0.2.1"), responder: roce(4096, "fe80::2", "192.0.2.2"), addressing: Addressing{GIDIndex: 0},
			want: verbs.Path{MTU: 4096, GID: gid("fe80::2"), Reads: 16},
		},
		"InfiniBand takes the LID alone": {
			caller: infiniband(3, "fe80::1", 0x7fff), responder: infiniband(7, "fe80::2", 0xffff), addressing: automatic,
			want: verbs.Path{MTU: 4096, LID: 7, Reads: 16},
		},
		"another subnet is reached by its floating LID": {
			caller: routed(3, "fec0:0:0:1::1", "fec0:0:a001:1::1"), responder: routed(7, "fec0:0:0:2::2", "fec0:0:b002:2::2"), addressing: automatic,
			want: verbs.Path{MTU: 4096, LID: 0xb002, GID: gid("fec0:0:b002:2::2"), SourceGIDIndex: 1, Reads: 16},
		},
		"floating LIDs differ within a subnet, and go unused": {
			caller: routed(3, "fec0:0:0:1::1", "fec0:0:a001:1::1"), responder: routed(7, "fec0:0:0:1::2", "fec0:0:a002:1::2"), addressing: Addressing{GIDIndex: 1},
			want: verbs.Path{MTU: 4096, LID: 7, GID: gid("fec0:0:a002:1::2"), SourceGIDIndex: 1, Reads: 16},
		},
		"another subnet without a floating LID is skipped": {
			caller: routed(3, "fec0:0:0:1::1", "fec0:0:a001:1::1"), responder: infiniband(7, "fec0:0:0:2::2", 0xffff), addressing: automatic, reason: probe.NoAddress,
		},
		"an alias is no floating LID": {
			caller: routed(3, "fec0:0:1:1::1", "fec0:0:1:1::9"), responder: routed(7, "fec0:0:2:2::2", "fec0:0:2:2::"), addressing: automatic, reason: probe.NoAddress,
		},
		"the peer has lost its address": {
			caller: roce(4096, "fe80::1", "192.0.2.1"), responder: roce(4096, "fe80::2"), addressing: automatic, reason: probe.NoAddress,
		},
		"this end has lost its address": {
			caller: roce(4096, "fe80::1"), responder: roce(4096, "fe80::2", "2001:db8::2"), addressing: automatic, reason: probe.NoAddress,
		},
		"link-local serves where nobody has another": {
			caller: roce(4096, "fe80::1"), responder: roce(4096, "fe80::2"), addressing: automatic,
			want: verbs.Path{MTU: 4096, GID: gid("fe80::2"), SourceGIDIndex: 1, Reads: 16},
		},
		"a port may demand a GID": {
			caller: infiniband(3, "fe80::1", 0xffff), responder: virtual, addressing: automatic,
			want: verbs.Path{MTU: 4096, LID: 7, GID: gid("fe80::2"), Reads: 16},
		},
		"a cloud's partition comes first": {
			caller: infiniband(3, "fe80::1", 0x800b, 0x7fff), responder: infiniband(7, "fe80::2", 0x800b, 0x7fff), addressing: automatic,
			want: verbs.Path{MTU: 4096, LID: 7, Reads: 16},
		},
		"two limited members": {caller: infiniband(3, "fe80::1", 0x7fff), responder: infiniband(7, "fe80::2", 0x7fff), addressing: automatic, reason: probe.NoPartition},
		"not a member":        {caller: infiniband(3, "fe80::1", 0xffff, 0x8000), addressing: Addressing{PKey: 0x8001}, reason: probe.NoPartition},
		"no shared family":    {caller: roce(4096, "192.0.2.1"), responder: roce(4096, "2001:db8::2"), addressing: automatic, reason: probe.NoAddress},
		"an empty slot":       {caller: roce(4096, "192.0.2.1"), addressing: Addressing{GIDIndex: 9}, reason: probe.NoAddress},
		"mixed link layers":   {caller: roce(4096, "192.0.2.1"), responder: infiniband(7, "fe80::2", 0xffff), addressing: automatic, reason: probe.NoRail},
		"the same port":       {caller: roce(4096, "192.0.2.1"), responder: roce(4096, "192.0.2.1"), addressing: automatic, reason: probe.Self},
		"a multicast target":  {caller: roce(4096, "192.0.2.1"), responder: roce(4096, "224.0.0.1"), addressing: automatic, reason: probe.Protocol},
		"an impossible MTU":   {caller: roce(4096, "192.0.2.1"), responder: roce(0, "192.0.2.2"), addressing: automatic, reason: probe.Protocol},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := pathBetween(c.caller, c.responder, c.addressing)
			if got != c.want || probe.ReasonOf(err) != c.reason {
				t.Errorf("got %+v, %v; want %+v, %q", got, err, c.want, c.reason)
			}
		})
	}
}

func pathBetween(caller, responder fakeTables, addressing Addressing) (verbs.Path, error) {
	from, err := locate(caller, 1, addressing)
	if err != nil {
		return verbs.Path{}, err
	}
	to, err := locate(responder, 1, addressing)
	if err != nil {
		return verbs.Path{}, err
	}
	path, _, err := paths(from, to)
	return path, err
}

func TestDevicesWithoutReliableConnections(t *testing.T) {
	for name, port := range map[string]Port{
		"iWARP": {Layer: link.Ethernet, Device: host.Identity{NodeType: host.RNIC}},
		"EFA":   {Layer: link.UnknownLayer, Device: host.Identity{NodeType: host.Unspecified}},
	} {
		if got := probe.ReasonOf(Usable(port)); got != probe.Unsupported {
			t.Errorf("%s: got %q, want %q", name, got, probe.Unsupported)
		}
	}
}

func TestSelectCPUs(t *testing.T) {
	set := func(cpus ...int) (s unix.CPUSet) {
		for _, cpu := range cpus {
			s.Set(cpu)
		}
		return s
	}
	for list, want := range map[string]unix.CPUSet{
		"0-31,64-95": set(1, 64), "40": set(40), "2-39": set(), "": set(), "1,x": set(), "0-65535": set(1, 40, 64),
	} {
		if got := selectCPUs(set(1, 40, 64), list); got != want {
			t.Errorf("%q: got %x, want %x", list, got, want)
		}
	}
}

func TestCarrier(t *testing.T) {
	ports := []Port{{Rail: "gone", Netdev: "no-such-netdev"}, {Rail: "bare"}, {Rail: "loopback", Netdev: "lo"}}
	for address, want := range map[string]string{"127.0.0.1": "loopback", "::ffff:127.0.0.1": "loopback", "192.0.2.1": ""} {
		if got := Carrier(ports, netip.MustParseAddr(address)).Rail; got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
