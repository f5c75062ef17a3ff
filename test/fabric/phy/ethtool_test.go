//go:build fabric

package phy

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

// randomModule is random bytes, but for those that say what kind it is, its text, and limits in their order.
func randomModule(random *rand.Rand, kind byte) registers.Memory {
	memory := registers.Memory{}
	for _, at := range [][2]uint8{{0x50, 0}, {0x50, 1}, {0x50, 2}, {0x50, 3}, {0x50, 0x11}, {0x51, 0}} {
		for i := range memory.Page(at[0], at[1]) {
			memory[at][i] = byte(random.Uint32())
		}
	}
	first := memory.Page(0x50, 0)
	first[0], first[2] = kind, 0
	var texts []int
	var limits []byte
	switch kind {
	case 0x03:
		first[1], first[8], first[92], first[93] = 4, 0x08, 0x68, 0x80
		texts, limits = []int{20, 40, 68}, memory.Page(0x51, 0)[:40]
	case 0x11:
		first[130], first[147], first[220] = 0x23, 0, 0x0c
		texts, limits = []int{148, 168, 196}, memory.Page(0x50, 3)[128:200]
	default:
		// ethtool divides by the bias multiplier, where CMIS multiplies. So it is 1 here.
		first[85], first[202], first[212] = 2, first[202]%0xff|1, 0
		memory.Page(0x50, 1)[142], memory.Page(0x50, 1)[151], memory.Page(0x50, 1)[160] = 0, 0x10, 0x07
		texts, limits = []int{129, 148, 166}, memory.Page(0x50, 2)[128:200]
	}
	for _, offset := range texts {
		copy(first[offset:], fmt.Sprintf("%-16s", word(random)))
	}
	for i := 0; i < len(limits); i += 4 {
		limits[i], limits[i+2] = 0x40|limits[i]&0x3f, limits[i+2]&0x3f
	}
	return memory
}

// overSocket frames Memory.Netlink's answers as the kernel would, with an acknowledgement.
func overSocket(memory registers.Memory) func([]byte) []byte {
	return func(raw []byte) (reply []byte) {
		var outer netlink.Message
		var inner genetlink.Message
		if outer.UnmarshalBinary(raw) != nil || inner.UnmarshalBinary(outer.Data) != nil {
			return nil
		}
		add := func(kind netlink.HeaderType, data []byte) {
			framed, _ := netlink.Message{Header: netlink.Header{Length: uint32(16 + len(data)), Type: kind, Sequence: outer.Header.Sequence}, Data: data}.MarshalBinary()
			reply = append(reply, framed...)
		}
		messages, err := memory.Netlink(inner, outer)
		for _, message := range messages {
			data, _ := message.MarshalBinary()
			add(outer.Header.Type, data)
		}
		code := int32(0)
		if err != nil {
			code = -int32(unix.EOPNOTSUPP)
		}
		add(netlink.Error, append(binary.NativeEndian.AppendUint32(nil, uint32(code)), raw[:16]...))
		return reply
	}
}

// ethtoolModule is what `ethtool -m` prints, by the words before each colon.
func ethtoolModule(t *testing.T, preload string, memory registers.Memory) map[string]string {
	sockets := newResponders(t)
	sockets.serve(t, "netlink", overSocket(memory))
	command := exec.Command(harness.Tool(t, "ethtool", "ethtool"), "-m", "mock0")
	command.Env = sockets.environment("LD_PRELOAD=" + preload)
	said, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("ethtool: %v\n%s", err, said)
	}
	fields := map[string]string{}
	for line := range strings.Lines(string(said)) {
		name, value, _ := strings.Cut(strings.Replace(line, "Rcvr signal avg", "Receiver signal average", 1), ":")
		fields[strings.Join(strings.Fields(strings.ReplaceAll(name, "(", " (")), " ")] = strings.TrimSpace(value)
	}
	return fields
}

func inEthtoolLines(module phy.Module, length string) map[string]figure {
	figures := map[string]figure{length: {module.Meters, 0.01}}
	for _, sensor := range module.Sensors {
		line := map[phy.Quantity]struct {
			one, lane, limit string
			scale, slack     float64
		}{
			phy.Temperature:   {"Module temperature", "", "Module temperature", 1, 0.006},
			phy.Voltage:       {"Module voltage", "", "Module voltage", 1, 1e-4},
			phy.ReceivePower:  {"Receiver signal average optical power", "Receiver signal average optical power", "Laser rx power", 1e3, 1e-4},
			phy.TransmitPower: {"Laser output power", "Transmit avg optical power", "Laser output power", 1e3, 1e-4},
			phy.Bias:          {"Laser bias current", "Laser tx bias current", "Laser bias current", 1e3, 1e-3},
		}[sensor.Quantity]
		for lane, value := range sensor.Values {
			name := line.one
			if len(sensor.Values) > 1 {
				name = fmt.Sprintf("%s (Channel %d)", line.lane, lane+1)
			}
			figures[name] = figure{value * line.scale, line.slack}
		}
		for name, value := range map[string]float64{
			"low alarm": sensor.Alarm.Low, "high alarm": sensor.Alarm.High, "low warning": sensor.Warning.Low, "high warning": sensor.Warning.High,
		} {
			figures[line.limit+" "+name+" threshold"] = figure{value * line.scale, line.slack}
		}
	}
	return figures
}

func TestModulesEqualEthtools(t *testing.T) {
	preload := redirect(t, "redirect.so", "-libumad")
	for name, c := range map[string]struct {
		kind   byte
		lanes  int
		length string
	}{
		"SFF-8472": {0x03, 1, "Length (Copper)"}, "SFF-8636": {0x11, 4, "Length (Copper or Active cable)"}, "CMIS": {0x18, 8, "Cable assembly length"},
	} {
		for seed := range *seeds {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				memory := randomModule(rand.New(rand.NewPCG(seed, 2)), c.kind)
				conn, err := memory.Dial()
				harness.Must(t, err)
				module, err := conn.Module("mock0")
				harness.Must(t, err)
				theirs, figures := ethtoolModule(t, preload, memory), inEthtoolLines(module, c.length)
				if want := 1 + 2 + 3*c.lanes + 20; len(figures) != want {
					t.Errorf("%d figures were decoded, want %d", len(figures), want)
				}
				for line, ours := range map[string]string{"Vendor name": module.Vendor, "Vendor PN": module.Part, "Vendor SN": module.Serial} {
					if theirs[line] != ours || ours == "" {
						t.Errorf("%s is %q, and %q in ethtool", line, ours, theirs[line])
					}
				}
				for line, ours := range figures {
					var value float64
					if _, err := fmt.Sscanf(theirs[line], "%f", &value); err != nil || math.Abs(value-ours.value) > ours.slack {
						t.Errorf("%s is %g, and %q in ethtool", line, ours.value, theirs[line])
					}
				}
			})
		}
	}
}
