//go:build fabric

package phy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

const oneAdapter = `ib_exporter archive v1
-- bus/pci/drivers/mlx5_core/ --
bind = ""
-- class/infiniband/ --
mlx5_0 -> ../../devices/pci0000:04/0000:05:00.0/infiniband/mlx5_0
-- devices/pci0000:04/0000:05:00.0/ --
driver -> ../../../bus/pci/drivers/mlx5_core
-- devices/pci0000:04/0000:05:00.0/infiniband/mlx5_0/ --
node_type = 1: CA
node_guid = 0200:0000:00a0:0010
device -> ../..
-- devices/pci0000:04/0000:05:00.0/infiniband/mlx5_0/ports/1/ --
state = 4: ACTIVE
phys_state = 5: LinkUp
rate = 400 Gb/sec (4X NDR)
link_layer = InfiniBand
lid = 0x5
-- devices/pci0000:04/0000:05:00.0/infiniband/mlx5_0/ports/1/counters/ --
port_xmit_wait = 4294967295
`

// node is a host whose adapter answers in band, to the real binary.
type node struct {
	t           *testing.T
	port        registers.Port
	device      *registers.Device
	sysfs       string
	environment []string
}

func newNode(t *testing.T) *node {
	archive, err := tree.ParseArchive([]byte(oneAdapter))
	harness.Must(t, err)
	n, sockets := &node{t: t, port: registers.Healthy(), sysfs: harness.UnpackArchive(t, archive)}, newResponders(t)
	n.device = registers.Adapter(n.port)
	sockets.serve(t, "umad", func(request []byte) []byte {
		if request[3] != 0x01 {
			t.Errorf("method %#x is not Get", request[3])
		}
		if request[1] == 0x81 {
			return oneSwitch(request)
		}
		if request[1] != 0x04 {
			return n.device.Datagram(request)
		}
		reply := slices.Clone(request) // Either attribute: wide counters are offered, and port_xmit_wait is 2^40.
		reply[3], reply[64+2], reply[64+7] = 0x81, 0x12, 0x40
		binary.BigEndian.PutUint64(reply[64+168:], 1<<40)
		return reply
	})
	n.environment = sockets.environment("LD_LIBRARY_PATH=" + filepath.Dir(redirect(t, "libibumad.so.3", "-DWHOLE_LIBRARY")))
	return n
}

func (n *node) command(args ...string) *exec.Cmd {
	command := exec.Command(harness.Binary(n.t), append(args, "--path.sysfs="+n.sysfs, "--collector.phy", "--fabric.timeout=30s", "--health.boot-grace=0")...)
	command.Env = n.environment
	return command
}

func await(t *testing.T, exporter *harness.Process, check func(harness.Metrics) error) {
	t.Helper()
	harness.Eventually(t, time.Minute, func() error { return check(exporter.Scrape(t)) })
}

func lintMetrics(t *testing.T, exporter *harness.Process) {
	t.Helper()
	body, err := harness.Get(exporter.URL("/metrics"))
	harness.Must(t, err)
	lint := exec.Command(harness.Tool(t, "promtool", "prometheus"), "check", "metrics")
	lint.Stdin = strings.NewReader(body)
	if said, err := lint.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, said)
	}
}

func TestTheExporterServesAndJudgesAPort(t *testing.T) {
	n := newNode(t)
	n.port.PutText(0x14, "A\"}\n<b>\x1b\xff")
	exporter := harness.StartExporter(t, n.command("--phy.interval=1s"))
	await(t, exporter, func(m harness.Metrics) error {
		if narrow, _ := m.Value("ib_port_transmit_wait_total"); narrow == 1<<32-1 {
			t.Error("the stuck counter of sysfs was served before the wide one")
		}
		return errors.Join(
			m.Is(1, "ib_module_info", "vendor=A\"}\ufffd<b>\ufffd\ufffd", "part=AOC-400", "serial=SN42", "rated=NDR"),
			m.Is(33, "ib_phy_raw_errors_total", "lane=2"), m.Is(1e12, "ib_phy_received_bytes_total"),
			m.Is(0.0008, "ib_module_receive_power_watts", "lane=2"), m.Is(0.0001, "ib_module_receive_power_limit_watts", "limit=low_alarm"),
			m.Is(0, "ib_problem", "problem=optics_degraded"), m.Is(1<<40, "ib_port_transmit_wait_total"))
	})
	added := slices.DeleteFunc(exporter.Scrape(t), func(sample *model.Sample) bool {
		name := string(sample.Metric[model.MetricNameLabel])
		return !strings.HasPrefix(name, "ib_phy_") && !strings.HasPrefix(name, "ib_module_") && name != "ib_saturated"
	})
	if len(added) != 60 { // docs/reference/problems.md states it.
		t.Errorf("a port adds %d series", len(added))
	}
	lintMetrics(t, exporter)

	for _, step := range []struct {
		microwatts uint16
		raised     float64
	}{{110, 1}, {800, 0}} {
		n.device.Change(func() { registers.Put(n.port, registers.Module, 0x54, step.microwatts) })
		await(t, exporter, func(m harness.Metrics) error {
			if causes := m.Select("ib_phy_cause_info", "cause=low receive power on lane 2 at mlx5_0 port 1"); len(causes) != int(step.raised) {
				return fmt.Errorf("the causes are %v", causes)
			}
			return m.Is(step.raised, "ib_problem", "problem=optics_degraded")
		})
	}
	harness.SetPort(t, n.sysfs, "mlx5_0", "state", "1: DOWN", "phys_state", "2: Polling")
	await(t, exporter, func(m harness.Metrics) error {
		if stale := m.Select("ib_module_receive_power_watts"); len(stale) > 0 {
			t.Errorf("a dead link still has light: %v", stale)
		}
		return errors.Join(m.Is(1, "ib_module_info", "serial=SN42"), m.Is(1, "ib_phy_missing_info", "reason=link_down"))
	})
}

func TestCheckAndItsSnapshotNameTheLane(t *testing.T) {
	n, snapshot := newNode(t), filepath.Join(t.TempDir(), "snapshot")
	registers.Put[uint16](n.port, registers.Module, 0x54, 110)
	state := "--state.file=" + filepath.Join(t.TempDir(), "state.json")
	saved, err := n.command("snapshot", "-", state).Output()
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(snapshot, saved, 0o600))
	const want = "low receive power on lane 2 at mlx5_0 port 1: -9.6 dBm, near the module's alarm of -10.0 dBm; the cable is ACME AOC-400, serial SN42, 30 m"
	for _, command := range []*exec.Cmd{n.command("check", "--format=json", state), exec.Command(harness.Binary(t), "check", "--format=json", "--path.sysfs="+snapshot)} {
		if said, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != 1 || !strings.Contains(string(said), want) {
			t.Errorf("%s: %s\n%s", command, command.ProcessState, said)
		}
	}
	if anonymous, err := n.command("snapshot", "-", "--anonymize", state).Output(); err != nil || strings.Contains(string(anonymous), "SN42") {
		t.Errorf("an anonymized snapshot has the serial number, or failed: %v", err)
	}
}
