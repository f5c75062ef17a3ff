package phy_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/rdma/fwctl"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

// harmless lists the registers that may leave, by id and first eight bytes, with the
// port and its numbering blanked. In PPCNT (5008), the top bit of the fifth byte would clear the counters.
var harmless = []string{
	"5002 0000000000000000", "500a 0000000000000000", "503e 0000000000000000",
	"5008 0000001600000000", "5008 0000002200000000", "5008 0000002300000000",
	"5031 0000000000000000", "5031 0000000000000001", "5031 0000000000000003", "5031 0000000020000003", "5031 0000000000000006",
}

// These are of a whole switch, and of a fan with its number blanked. In MTMP (900a), the ninth byte could reset the peak.
var (
	harmlessOfSwitch = []uint16{0x9001, 0x9007, 0x900a, 0x900d, 0x9020, 0x9021}
	harmlessOfFan    = []uint16{0x9003, 0x9004}
	harmlessRequests = len(harmless)*512 + len(harmlessOfSwitch) + len(harmlessOfFan)*16
)

func expectHarmless(t *testing.T, id uint16, register []byte) {
	t.Helper()
	ofFan := slices.Contains(harmlessOfFan, id) && register[0] < 16
	ofSwitch := slices.Contains(harmlessOfSwitch, id) && register[0] == 0
	if (ofFan || ofSwitch) && len(bytes.Trim(register[1:], "\x00")) == 0 {
		return
	}
	index := bytes.Clone(register[:8])
	index[1], index[2] = 0, index[2]&^0x40
	if !slices.Contains(harmless, fmt.Sprintf("%04x %x", id, index)) || len(bytes.Trim(register[8:], "\x00")) > 0 {
		t.Fatalf("register %04x leaves as %x", id, register)
	}
}

func TestEveryByteThatCanLeaveInBand(t *testing.T) {
	sent := 0
	wire := registers.Wire(func(request []byte) []byte {
		sent++
		header := bytes.Clone(request[:36])
		clear(header[12:16]) // The transaction id.
		clear(header[22:24]) // The register's id.
		// Class 0x0A, method Get, attribute AccessRegister, no key, block 0.
		if got := hex.EncodeToString(header); got != "010a0101"+"000000000000000000000000"+"00510000"+"00000000"+"0000000000000000"+"00000000" {
			t.Fatalf("the header is %s", got)
		}
		expectHarmless(t, binary.BigEndian.Uint16(request[22:]), request[36:])
		// The next request is built where this reply lands.
		return append(bytes.Clone(request[:24]), bytes.Repeat([]byte{0xff}, 232)...)
	})
	harness.Must(t, wire.Use(t.Context(), host.PortID{}, func(transport mad.Transport) error {
		pipeline := mad.NewPipeline(transport, mad.Limits{Outstanding: 1, Timeout: time.Minute})
		for request := range phy.Requests() {
			pipeline.GetRegister(5, request, func([]byte, error) {})
		}
		return pipeline.Run(t.Context())
	}))
	if sent != harmlessRequests {
		t.Errorf("%d requests were sent", sent)
	}
}

func TestEveryByteThatCanLeaveThroughFwctl(t *testing.T) {
	calls := 0
	device := fwctl.Device(func(rpc *fwctl.RPC) error {
		calls++
		in := unsafe.Slice(rpc.In, rpc.InLength)
		// ACCESS_REG with modifier 1, a read, in the scope of debug reads.
		if got := hex.EncodeToString(slices.Concat(in[:10], in[12:16])); got != "0805000000000001"+"000000000000" || rpc.Scope != 1 || rpc.Size != 32 {
			t.Fatalf("the header is %s, the scope %d and the size %d", got, rpc.Scope, rpc.Size)
		}
		expectHarmless(t, binary.BigEndian.Uint16(in[10:]), in[16:])
		return nil
	})
	for request := range phy.Requests() {
		_, err := device.Read(request)
		harness.Must(t, err)
	}
	if _, err := device.Read(phy.Request{}); err != nil || calls != harmlessRequests+1 {
		t.Errorf("%d calls, %v", calls, err)
	}
}

func TestModuleReadsLeaveLatchedFlagsAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	latched := map[byte][]phy.Window{
		0x03: nil,
		0x11: {{Offset: 3, Length: 19}},
		0x18: {{Offset: 8, Length: 4}, {Page: 0x11, Offset: 134, Length: 20}},
	}
	for kind, flags := range latched {
		for range 200 {
			reads := 0
			_, err := phy.ReadModule(func(w phy.Window) ([]byte, error) {
				for _, flag := range flags {
					if w.Page == flag.Page && w.Offset < flag.Offset+flag.Length && flag.Offset < w.Offset+w.Length {
						t.Fatalf("module %#x: %+v holds flags", kind, w)
					}
				}
				data := make([]byte, w.Length)
				for i := range data {
					data[i] = byte(random.Uint32())
				}
				if reads++; reads == 1 {
					data[0] = kind
				}
				return data[:max(1, len(data)-random.IntN(3)*random.IntN(50))], nil
			})
			if err != nil || reads > 6 {
				t.Fatalf("module %#x: %d reads, %v", kind, reads, err)
			}
		}
	}
}
