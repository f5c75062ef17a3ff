//go:build system

package system

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func (m *loopbackMesh) probeCommand(t *testing.T, entries []string) *exec.Cmd {
	return exec.Command(harness.Binary(t), "probe", "--probe.token-file="+m.tokenFile, "--probe.duration=5ms", "--format=json", "--hosts="+strings.Join(entries, ","))
}

func (m *loopbackMesh) probeHosts(t *testing.T, entries []string) (rack report.Rack, code int) {
	t.Helper()
	command := m.probeCommand(t, entries)
	printed, _ := command.Output()
	harness.Must(t, json.Unmarshal(printed, &rack))
	return rack, command.ProcessState.ExitCode()
}

func TestProbeHosts(t *testing.T) {
	config, jobs := filepath.Join(t.TempDir(), "config.yml"), t.TempDir()
	// A declared bandwidth keeps the machine's own load out of the verdicts.
	harness.SetFile(t, config, "ports: [{host: node02, min_bandwidth_gbps: 9000}, {min_bandwidth_gbps: 0.000001, switch: leaf}]")
	m := newMesh(t, 4)
	harness.SetFile(t, m.peerFile, strings.Join(m.entries, "\n"))
	for i := range 4 {
		flags := []string{"--config.file=" + config, "--probe.allow-burn-in", "--probe.interval=168h", "--probe.latency-interval=168h"}
		if i == 3 {
			flags = append(flags, "--probe.inhibit-dir="+jobs)
		}
		m.exporters = append(m.exporters, m.start(t, i, flags))
		m.await(t, i, func(metrics harness.Metrics) error { return metrics.Is(1, "ib_probe_self_listed") })
	}
	sound := []string{m.entries[0], m.entries[1], m.entries[3]}

	if rack, code := m.probeHosts(t, sound); code != 0 || len(rack.Hosts) != 3 || rack.Hosts[2].Node != "node03" || rack.Hosts[2].Ports[0].Within.Receive <= 0 {
		t.Errorf("sound hosts: exit code %d with %+v", code, rack)
	}
	if rack, code := m.probeHosts(t, m.entries); code != 1 || len(rack.Findings) != 1 || rack.Findings[0].Subject != "node02" {
		t.Errorf("a slow host: exit code %d with %+v", code, rack)
	}
	t.Run("an interrupted burn-in reports what it has", func(t *testing.T) { testInterruptedBurnIn(t, m, sound) })

	absent := harness.FreeAddress(t)
	harness.SetFile(t, filepath.Join(jobs, "1234"), "")
	rack, code := m.probeHosts(t, append([]string{absent}, m.entries...))
	if omitted := rack.NotMeasured; code != 3 || len(omitted) != 2 || omitted[0].Entry != absent || omitted[1].Entry != m.entries[3] || omitted[1].Reason != "inhibited" {
		t.Errorf("an absent and a busy host: exit code %d with %+v", code, omitted)
	}
}

func testInterruptedBurnIn(t *testing.T, m *loopbackMesh, entries []string) {
	var printed strings.Builder
	command := m.probeCommand(t, entries[:2])
	command.Args, command.Stdout = append(command.Args, "--for=1h"), &printed
	harness.Must(t, command.Start())
	defer func() { _ = command.Process.Kill() }() // It has exited unless the test has failed.
	m.await(t, 0, func(metrics harness.Metrics) error { return metrics.Is(1, "ib_probe_port_busy") })

	if rack, code := m.probeHosts(t, entries); code != 3 || !strings.Contains(rack.NotMeasured[0].Message, "another command's burn-in") {
		t.Errorf("a second command: exit code %d with %+v", code, rack.NotMeasured)
	}
	harness.Must(t, command.Process.Signal(syscall.SIGINT))
	var rack report.Rack
	if err := command.Wait(); !errors.As(err, new(*exec.ExitError)) {
		t.Fatalf("it ended with %v", err)
	}
	harness.Must(t, json.Unmarshal([]byte(printed.String()), &rack))
	if code := command.ProcessState.ExitCode(); code != 3 || !rack.Interrupted || rack.Status != problem.LevelUnknown || rack.Hosts[0].Ports[0].Load.Periods[0].Bandwidth <= 0 {
		t.Errorf("exit code %d with %s", code, printed.String())
	}
	m.await(t, 0, func(metrics harness.Metrics) error { return metrics.Is(0, "ib_probe_port_busy") })
}

func TestProbeHostsOverTCPFailsAHostWithADegradedLink(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config.yml")
	harness.SetFile(t, config, "ports: [{min_bandwidth_gbps: 0.000001}]")
	m := newMesh(t, 2)
	for i, fixture := range []string{"qdr-node", "trained-1x"} {
		m.exporters = append(m.exporters, harness.Start(t, "--path.sysfs="+harness.Fixture(t, fixture), "--node.name="+meshNode(i),
			"--config.file="+config, "--probe.transport=tcp", "--probe.listen-address="+m.entries[i], "--probe.token-file="+m.tokenFile,
			"--probe.peer="+strings.Join(m.entries, ","), "--probe.interval=168h", "--probe.latency-interval=168h"))
		m.await(t, i, func(metrics harness.Metrics) error { return metrics.Is(1, "ib_probe_self_listed") })
	}
	rack, code := m.probeHosts(t, m.entries)
	if code != 2 || len(rack.Findings) != 1 || rack.Findings[0].Subject != "node01 mlx4_0 port 1" || rack.Hosts[0].Ports[0].Status != "ok" {
		t.Errorf("exit code %d with %+v", code, rack)
	}
}
