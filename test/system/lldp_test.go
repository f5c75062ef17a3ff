//go:build system

package system

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/mdlayher/packet"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/source/lldp"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// bondedHost has one RoCE port, whose bond has the one member eth7.
type bondedHost struct{}

func (bondedHost) JudgeSoon() {}

func (bondedHost) Latest() *monitor.Status {
	netdev := host.Netdev{Name: "bond0", Index: host.Read[uint64](9), Members: []host.BondMember{{Name: "eth7", Up: true}}}
	return &monitor.Status{Host: &host.Host{Devices: []host.Device{{Ports: []host.Port{{Layer: link.Ethernet, Netdev: netdev}}}}}}
}

// announce sends one LLDP frame out of an interface.
func announce(from, name string) error {
	device, err := net.InterfaceByName(from)
	if err != nil {
		return err
	}
	conn, err := packet.Listen(device, packet.Raw, 0, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	frame := slices.Concat([]byte("\x01\x80\xc2\x00\x00\x0e\x02\x00\x00\x00\x00\x01\x88\xcc"),
		[]byte("\x02\x07\x04\x02\x00\x00\x00\x00\x01\x04\x05\x05swp1\x06\x02\x00\x78"), []byte{0x0a, byte(len(name))}, []byte(name))
	_, err = conn.WriteTo(frame, &packet.Addr{HardwareAddr: frame[:6]})
	return err
}

func TestLLDPFollowsItsInterface(t *testing.T) {
	const inside = "IB_EXPORTER_TEST_IN_OWN_NETWORK"
	if os.Getenv(inside) == "" {
		t.Parallel()
		harness.Tool(t, "tc", "iproute2")
		again := exec.Command(harness.Tool(t, "unshare", "util-linux"), "-rn", os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), inside+"=1")
		if printed, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, printed)
		}
		return
	}
	listener := &lldp.Listener{Host: bondedHost{}, Logger: log.NewNopLogger()}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { _ = listener.Run(ctx) }()
	const plug = "ip link add name eth7 index 70 type veth peer name leaf; ip link set eth7 up; ip link set leaf up"
	for _, step := range []struct{ name, script string }{
		{"plain", plug},
		// Like Open vSwitch, this filter takes each frame before the sockets of any one protocol get it.
		{"frames-taken", "tc qdisc add dev eth7 clsact; tc filter add dev eth7 ingress bpf da bytecode '1,6 0 0 2'"},
		{"down-and-up", "ip link set eth7 down; ip link set eth7 up"},
		{"made-anew", "ip link delete eth7; " + plug},
		{"name-passed-on", "ip link set eth7 down; ip link set eth7 name eth8; ip link set leaf down; ip link set leaf name other; " +
			"ip link add name eth7 type veth peer name leaf; ip link set eth7 up; ip link set leaf up"},
	} {
		if printed, err := exec.Command("sh", "-ec", step.script).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", step.name, err, printed)
		}
		harness.Eventually(t, 30*time.Second, func() error {
			evidence := &monitor.Evidence{Evidence: node.Evidence{Host: bondedHost{}.Latest().Host}}
			listener.AddTo(evidence)
			switch answer := evidence.LLDP[0]; answer.Neighbor.Name {
			case step.name:
				return nil
			case "this-host":
				t.Fatal("a frame that the host sent is taken for the switch's")
			}
			unheard := fmt.Errorf("%s: hears %+v", step.name, evidence.LLDP)
			return errors.Join(unheard, announce("leaf", step.name), announce("eth7", "this-host"))
		})
	}
}
