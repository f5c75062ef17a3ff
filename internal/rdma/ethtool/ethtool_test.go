package ethtool_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/genetlink/genltest"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/rdma/ethtool"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

// The reply is laid out as net/ethtool/fec.c does it.
func TestFECStatistics(t *testing.T) {
	reply := netlink.NewAttributeEncoder()
	reply.Uint32(4, 50) // The active mode.
	reply.Nested(5, func(statistics *netlink.AttributeEncoder) error {
		totalAndLanes, _ := binary.Append(nil, binary.NativeEndian, []uint64{30, 10, 20})
		statistics.Bytes(2, totalAndLanes)
		statistics.Uint64(3, 4)
		statistics.Bytes(4, nil)
		statistics.Nested(5, func(bin *netlink.AttributeEncoder) error {
			bin.Uint32(2, 0)
			bin.Uint32(3, 0)
			bin.Uint64(4, 1<<40)
			return nil
		})
		statistics.Nested(5, func(bin *netlink.AttributeEncoder) error {
			bin.Uint32(2, 1)
			bin.Uint32(3, 3)
			bin.Uint32(4, 9)
			return nil
		})
		return nil
	})
	conn, err := ethtool.Over(genltest.Dial(func(request genetlink.Message, header netlink.Message) ([]genetlink.Message, error) {
		if request.Header.Command != unix.ETHTOOL_MSG_FEC_GET {
			return registers.Memory{}.Netlink(request, header)
		}
		data, err := reply.Encode()
		return []genetlink.Message{{Data: data}}, err
	}))
	harness.Must(t, err)
	counts, err := conn.FEC("eth0")
	if got, want := fmt.Sprint(counts), "[{corrected_blocks  30} {uncorrectable_blocks  4} {codewords 0 1099511627776} {codewords 1-3 9}]"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
