//go:build fabric

package phy

import (
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

// oneSwitch answers directed routes for a subnet of the adapter and an NVIDIA switch of one port, which is its master.
func oneSwitch(request []byte) []byte {
	reply := slices.Clone(request)
	reply[3] = 0x81
	payload := reply[64:128]
	hops := request[7]
	switch mad.Attribute(binary.BigEndian.Uint16(request[16:])) {
	case mad.AttrNodeInfo:
		copy(payload, []byte{2: 1 + hops, 3: 1, 36: 1, 38: 0x02 * hops, 39: 0xc9 * hops})
		binary.BigEndian.PutUint64(payload[12:], 0x0200000000a00010+uint64(hops))
	case mad.AttrNodeDescription:
		copy(payload, []string{"admin mlx5_0", "leaf-7"}[hops])
	case mad.AttrPortInfo: // Active, at its best.
		copy(payload, []byte{17: 5 + hops, 23: 0x02 * hops, 29: 0x03, 30: 0x03, 31: 0x02, 32: 0x74, 33: 0x52, 35: 0x47})
	case mad.AttrSMInfo:
		payload[20] = byte(mad.SMMaster)
	default:
	}
	return reply
}

func TestTheBinaryReadsJudgesAndReplaysASwitch(t *testing.T) {
	n := newNode(t)
	chassis := registers.HealthyChassis("MT2301X00042")
	chassis.PullCord(1)
	chassis.SlowFan(3, 0)
	n.device.Change(func() { n.device.Chassis = chassis })
	state := "--state.file=" + filepath.Join(t.TempDir(), "state.json")
	expectWarning := func(command *exec.Cmd, want string) {
		t.Helper()
		if said, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != 1 || !strings.Contains(string(said), want) {
			t.Errorf("%s: %s\n%s", command, command.ProcessState, said)
		}
	}
	const faults = ": power supply 1 gives no power (supply 0 is the only one left); fan 3 is too slow"
	expectWarning(n.command("fabric", "switches", "--format=json", state), "switch leaf-7"+faults)

	exporter := harness.StartExporter(t, n.command("--collector.fabric", "--health.confirm=0s", state))
	await(t, exporter, func(m harness.Metrics) error {
		return errors.Join(
			m.Is(1, "ib_fabric_switch_info", "name=leaf-7", "serial=MT2301X00042"),
			m.Is(1, "ib_fabric_incident_info", "problem=switch_degraded", "switch=leaf-7", "subject=0x0200000000a00011"),
		)
	})
	lintMetrics(t, exporter)

	anonymous, err := n.command("snapshot", "-", "--anonymize", "--collector.fabric", state).Output()
	harness.Must(t, err)
	for _, private := range []string{"MT2301X00042", "PSU-SN", "leaf-7", "0200000000a00011"} {
		if strings.Contains(string(anonymous), private) {
			t.Errorf("an anonymized snapshot has %s", private)
		}
	}
	snapshot := filepath.Join(t.TempDir(), "snapshot")
	harness.Must(t, os.WriteFile(snapshot, anonymous, 0o600))
	expectWarning(exec.Command(harness.Binary(t), "fabric", "switches", "--format=json", "--path.sysfs="+snapshot), faults)
}
