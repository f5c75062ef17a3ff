//go:build fabric

package phy

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

func TestFirmwareIsReadAsVendstatReadsIt(t *testing.T) {
	t.Parallel()
	device := &registers.Device{BoardID: "MT_0000000063", Firmware: [3]uint32{27, 2012, 4036}}
	answer := func(request []byte) []byte {
		reply := device.Datagram(request)
		reply[34], reply[35] = 0xd2, 0xf0 // Quantum, for which vendstat reads the 32-bit numbers.
		return reply
	}
	sockets := newResponders(t)
	sockets.serve(t, "umad", func(request []byte) []byte {
		if request[17] != 0x17 { // vendstat first asks whether the class is there.
			request[3] = 0x81
			return request
		}
		return answer(request)
	})
	command := exec.Command(harness.Tool(t, "vendstat", "infiniband-diags"), "-N", "5")
	command.Env = sockets.environment("LD_PRELOAD=" + redirect(t, "redirect.so"))
	said, err := command.CombinedOutput()

	request := mad.Packet{17: 0x17}
	board, version := (*mad.Payload)(answer(request[:])[64:]).Firmware()
	for _, want := range []string{"fw_version:  " + version + "\n", fmt.Sprintf("fw_psid:     '%s'\n", board)} {
		if err != nil || version != "27.2012.4036" || !strings.Contains(string(said), want) {
			t.Errorf("error %v, and no %q in:\n%s", err, want, said)
		}
	}
}
