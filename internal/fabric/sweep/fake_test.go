package sweep

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

// fakeFabric answers Gets at once. Unlike ibsim, it lets a lost one time out,
// and its replies can be edited.
type fakeFabric struct {
	t *testing.T
	// mutex is held while a local port is in use.
	mutex   sync.Mutex
	nodes   []*fakeNode
	local   map[string]*fakeNode
	openErr error
	sent    int
}

type fakeNode struct {
	guid     link.GUID
	name     string
	kind     host.NodeType
	deviceID uint16
	ports    []fakePort
	silent   bool
	openErr  error
	// manager is the last byte of SMInfo, if a subnet manager runs here.
	manager byte
	// managerGUID is what it calls itself, if not the node's GUID.
	managerGUID link.GUID
	// registers makes it one of NVIDIA's.
	registers *registers.Device
	// losesVendorQuery and dropsRegister may be nil.
	losesVendorQuery func() bool
	dropsRegister    func(id uint16) bool
}

// edits are bytes of a reply, by offset.
type edits map[int]byte

type fakePort struct {
	node   *fakeNode
	number int
	far    *fakePort
	// drops says whether the cable loses a packet that asks for this attribute.
	drops          func(mad.Attribute) bool
	info, mellanox edits
	downed         byte
	symbolErrors   uint16
}

func newFake(t *testing.T) *fakeFabric { return &fakeFabric{t: t, local: map[string]*fakeNode{}} }

func (f *fakeFabric) add(kind host.NodeType, name string, ports int) *fakeNode {
	n := &fakeNode{guid: link.GUID(0x100 + len(f.nodes)), name: name, kind: kind, ports: make([]fakePort, ports+1)}
	for i := range n.ports {
		n.ports[i] = fakePort{node: n, number: i, info: edits{}}
	}
	f.nodes = append(f.nodes, n)
	return n
}

func (f *fakeFabric) named(name string) *fakeNode {
	return f.nodes[slices.IndexFunc(f.nodes, func(n *fakeNode) bool { return n.name == name })]
}

func connect(a *fakeNode, portA int, b *fakeNode, portB int) {
	a.ports[portA].far, b.ports[portB].far = &b.ports[portB], &a.ports[portA]
}

// edit changes the PortInfo of both ends of a cable.
func (p *fakePort) edit(changes edits) {
	maps.Copy(p.info, changes)
	maps.Copy(p.far.info, changes)
}

func (p *fakePort) unplug() { p.far.far, p.far = nil, nil }

// fatTree has hosts on ports 1 and 2 of each leaf and spines on the ports after
// them. The local device mlx5_0 is host-0-1, which runs the subnet manager.
func fatTree(t *testing.T, leaves, spines int) *fakeFabric {
	f := newFake(t)
	for s := range spines {
		f.add(host.Switch, fmt.Sprint("spine-", s), leaves+1)
	}
	for l := range leaves {
		leaf := f.add(host.Switch, fmt.Sprint("leaf-", l), 2+spines)
		for s := range spines {
			connect(leaf, 3+s, f.nodes[s], 1+l)
		}
		for port := 1; port <= 2; port++ {
			connect(leaf, port, f.add(host.ChannelAdapter, fmt.Sprintf("host-%d-%d", l, port), 2), 1)
		}
	}
	f.local["mlx5_0"] = f.named("host-0-1")
	f.local["mlx5_0"].manager = 3
	return f
}

func (f *fakeFabric) access() Access {
	return Access{Ports: f, Limits: mad.Limits{Outstanding: 4, Timeout: 250 * time.Millisecond}, Names: func() Names { return Names{} }}
}

// host is what sysfs would say of the local devices.
func (f *fakeFabric) host() *host.Host {
	h := &host.Host{}
	for _, name := range slices.Sorted(maps.Keys(f.local)) {
		device := host.Device{Name: name, Responsive: true, Identity: host.Identity{NodeGUID: f.local[name].guid}}
		for _, port := range f.local[name].ports[1:] {
			state := link.Down
			if port.far != nil {
				state = link.Active
			}
			device.Ports = append(device.Ports, host.Port{
				ID: host.PortID{Device: name, Number: port.number}, Layer: link.InfiniBand,
				State: host.Read(state), Rate: link.NewRate(4, link.QDR),
			})
		}
		h.Devices = append(h.Devices, device)
	}
	return h
}

// change edits the fabric while queries may be running.
func (f *fakeFabric) change(edit func()) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	edit()
}

func (f *fakeFabric) Use(_ context.Context, id host.PortID, work func(mad.Transport) error) (err error) {
	f.change(func() { err = f.openErr })
	if err = cmp.Or(err, f.local[id.Device].openErr); err != nil {
		return err
	}
	return work(&fakeTransport{fabric: f, port: &f.local[id.Device].ports[id.Number]})
}

type fakeTransport struct {
	fabric  *fakeFabric
	port    *fakePort
	replies []mad.Packet
}

func (t *fakeTransport) Receive(into *mad.Packet, wait time.Duration) (mad.Arrival, error) {
	if len(t.replies) == 0 {
		time.Sleep(wait)
		return mad.Nothing, nil
	}
	*into, t.replies = t.replies[0], t.replies[1:]
	return mad.Reply, nil
}

func (t *fakeTransport) Send(request *mad.Packet, lid uint16, _ time.Duration) error {
	t.fabric.mutex.Lock()
	defer t.fabric.mutex.Unlock()
	t.fabric.sent++
	if request[3] != 0x01 {
		t.fabric.t.Errorf("method %#x is not Get", request[3])
	}
	reply, attribute := *request, mad.Attribute(binary.BigEndian.Uint16(request[16:]))
	reply[3] = 0x81
	if request[1] == 0x0a {
		if loses := t.fabric.nodes[lid-1].losesVendorQuery; loses != nil && loses() {
			return nil
		}
		if drops := t.fabric.nodes[lid-1].dropsRegister; drops != nil && drops(binary.BigEndian.Uint16(request[22:])) {
			return nil
		}
		if answer := t.fabric.nodes[lid-1].registers.Datagram(request[:]); answer != nil {
			t.replies = append(t.replies, mad.Packet(answer))
		}
	} else if request[1] == 0x04 {
		if !t.fabric.nodes[lid-1].silent {
			copy(reply[64:], t.fabric.nodes[lid-1].counters(attribute, int(request[65]))[:])
			t.replies = append(t.replies, reply)
		}
	} else if at := t.follow(request[129:129+request[7]], attribute); at != nil && !at.node.silent {
		copy(reply[64:128], at.answer(attribute, int(request[23]))[:])
		t.replies = append(t.replies, reply)
	}
	return nil
}

func (t *fakeTransport) follow(route []byte, attribute mad.Attribute) *fakePort {
	at := t.port
	for hop, exit := range route {
		out := &at.node.ports[exit]
		if out.far == nil || hop > 0 && at.node.kind != host.Switch || out.drops != nil && out.drops(attribute) {
			return nil
		}
		at = out.far
	}
	return at
}

func (n *fakeNode) lid() uint16 { return uint16(n.guid - 0xff) }

// counters counts as many symbol errors on a port as its number, and then its own.
func (n *fakeNode) counters(attribute mad.Attribute, port int) *mad.Payload {
	if attribute == mad.AttrCounters {
		errors := uint16(port) + n.ports[port].symbolErrors
		return &mad.Payload{4: byte(errors >> 8), 5: byte(errors), 7: n.ports[port].downed}
	}
	return &mad.Payload{}
}

func (p *fakePort) answer(attribute mad.Attribute, number int) *mad.Payload {
	n, payload := p.node, &mad.Payload{}
	var changes edits
	switch attribute {
	case mad.AttrNodeInfo:
		payload[2], payload[3], payload[36] = byte(n.kind), byte(len(n.ports)-1), byte(p.number)
		binary.BigEndian.PutUint64(payload[12:], uint64(n.guid))
		binary.BigEndian.PutUint16(payload[30:], n.deviceID)
		if n.registers != nil {
			payload[38], payload[39] = 0x02, 0xc9
		}
	case mad.AttrNodeDescription:
		copy(payload[:], n.name)
	case mad.AttrSMInfo:
		binary.BigEndian.PutUint64(payload[:], uint64(cmp.Or(n.managerGUID, n.guid)))
		payload[20] = n.manager
	case mad.AttrMellanoxPort:
		changes = n.ports[number].mellanox
	case mad.AttrPortInfo:
		*payload = mad.Payload{29: 0x03, 30: 0x03, 31: 0x02, 32: 0x74, 33: 0x52, 35: 0x47} // Active, at its best: 4X QDR.
		if number > 0 && n.ports[number].far == nil {
			payload[32], payload[33] = 0x71, 0x22
		}
		if number == 0 || n.kind != host.Switch {
			binary.BigEndian.PutUint16(payload[16:], n.lid())
			payload[22], payload[60] = 0xc0, 0x18 // Extended speeds, and their second field.
			if n.manager != 0 {
				payload[23] = 0x02
			}
		}
		changes = n.ports[number].info
	}
	for offset, value := range changes {
		payload[offset] = value
	}
	return payload
}

// Links and JudgeSoon implement Host.
func (f *fakeFabric) Links(context.Context) (*host.Host, error) { return f.host(), nil }

func (*fakeFabric) JudgeSoon() {}

// reading is a Host whose links a test has changed.
type reading struct{ *host.Host }

func (r reading) Links(context.Context) (*host.Host, error) { return r.Host, nil }

func (reading) JudgeSoon() {}
