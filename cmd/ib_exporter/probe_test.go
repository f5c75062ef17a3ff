package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestProbeCommand(t *testing.T) {
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		harness.SetFile(t, path, content)
		return path
	}
	token, inhibit, address := "--probe.token-file="+file("secret"), t.TempDir(), harness.FreeAddress(t)
	far := harness.Start(t, "--path.sysfs="+harness.Fixture(t, "no-rdma"), "--node.name=far", token, "--probe.listen-address="+address, "--probe.inhibit-dir="+inhibit)
	far.Address = address
	far.AwaitHTTP(t, "/")
	probeFar := func(args ...string) (int, string) {
		var output bytes.Buffer
		args = append([]string{"probe", "--path.sysfs=" + harness.Fixture(t, "gpu-node"), "--node.name=near"}, args...)
		return run(t.Context(), args, &output, &output), output.String()
	}
	const tcp, brief = "--probe.transport=tcp", "--probe.duration=10ms"

	code, output := probeFar(address, token, tcp, brief, "--format=json")
	var report probeReport
	harness.Must(t, json.Unmarshal([]byte(output), &report))
	if path := report.Paths[0]; code != 0 || report.Peer != "far" || path.Write.Bandwidth <= 0 || path.Read.Bandwidth <= 0 || path.Write.Median <= 0 {
		t.Errorf("exit code %d with %s", code, output)
	}

	harness.Must(t, os.WriteFile(filepath.Join(inhibit, "job"), nil, 0o600))
	for want, c := range map[string]struct {
		code int
		args []string
	}{
		"slow: write latency":          {1, []string{address, token, tcp, "--config.file=" + file("ports: [{max_write_latency: 1ns}]")}},
		"inhibit directory holds":      {3, []string{address, token, tcp}},
		"the token is wrong":           {3, []string{address, tcp, "--probe.token-file=" + file("guess")}},
		"no exporter answers":          {3, []string{harness.FreeAddress(t), token, tcp}},
		"snapshot cannot be probed":    {3, []string{address, token}},
		"takes one host":               {3, []string{"127.0.0.[1-2]", token, tcp}},
		"a service level is a number":  {3, []string{address, "--probe.service-level=16"}},
		"a P_Key is a number":          {3, []string{address, "--probe.pkey=ffff"}},
		"duration must be more than 0": {3, []string{address, "--probe.pkey=0x8001", "--probe.duration=0s"}},
		"token file: ":                 {3, []string{address, "--config.check", "--probe.token-file=" + filepath.Join(inhibit, "absent")}},
		"runs backwards":               {3, []string{"127.0.0.[2-1]", "--config.check"}},
		"OK: the flags are valid":      {0, []string{harness.FreeAddress(t), "--config.check", token}},
		"from 4096 to 1048576":         {3, []string{address, "--probe.message-size=1"}},
	} {
		if code, output := probeFar(c.args...); code != c.code || !strings.Contains(output, want) {
			t.Errorf("got exit code %d and %q, want %d and %q", code, output, c.code, want)
		}
	}
}

// ndrPath is a path at 400 Gb/s whose probes gave this bandwidth, or this error.
func ndrPath(device string, gbps float64, err error) *pathReport {
	port := probe.Port{ID: host.PortID{Device: device, Number: 1}, Layer: link.InfiniBand}
	path := newPathReport(port)
	m := peer.Measurement{End: peer.End{ID: port.ID}, Ceiling: 400 * link.BytesPerGigabit}
	m.Result = probe.Result{Write: probe.Sample{Median: 1330, P99: 1500}, Read: probe.Sample{Median: 2600, P99: 16 * time.Microsecond}}
	path.record(m, err)
	rate := probe.Sample{BytesPerSecond: gbps * link.BytesPerGigabit}
	m.Result = probe.Result{Write: rate, Read: rate}
	path.record(m, err)
	path.judge(port, probe.RDMA)
	return path
}

func TestProbeVerdict(t *testing.T) {
	good, slow := ndrPath("mlx5_0", 390, nil), ndrPath("mlx5_1", 1.04, nil)
	failed := func(reason probe.Reason) *pathReport { return ndrPath("mlx5_2", 0, probe.Errorf(reason, "why")) }
	for name, c := range map[string]struct {
		paths []*pathReport
		want  health.Level
	}{
		"a rail that the peer lacks": {[]*pathReport{good, failed(probe.NoRail)}, health.LevelOK},
		"no rail in common":          {[]*pathReport{failed(probe.NoRail)}, health.LevelUnknown},
		"a slow path":                {[]*pathReport{good, slow}, health.LevelWarning},
		"a busy peer":                {[]*pathReport{good, failed(probe.Busy)}, health.LevelUnknown},
		"a dead path":                {[]*pathReport{failed(probe.Busy), failed(probe.Unreachable)}, health.LevelCritical},
	} {
		report := probeReport{Paths: c.paths}
		if report.judge(); report.Status != c.want {
			t.Errorf("%s: got %s, want %s", name, report.Status, c.want)
		}
	}
}

func TestProbeReportAsText(t *testing.T) {
	report := probeReport{Node: "gpu1", Peer: "gpu*2*", Transport: probe.RDMA, Paths: []*pathReport{
		ndrPath("mlx5_0", 390.4, nil), ndrPath("mlx5_1", 1.04, nil), ndrPath("mlx5_6", 0, probe.Errorf(probe.Unreachable, "no answer")),
	}}
	report.judge()
	render := func(format string) string {
		var output strings.Builder
		harness.Must(t, report.write(&output, format))
		return output.String()
	}
	const want = `CRITICAL: gpu1 to gpu*2* over RDMA

PORT      PEER PORT  WRITE  READ  CEILING  WRITE LAT  P99  READ LAT  P99  RESULT
mlx5_0:1  mlx5_0:1     390   390      400       1.33  1.5       2.6   16  ok
mlx5_1:1  mlx5_1:1    1.04  1.04      400       1.33  1.5       2.6   16  slow
mlx5_6:1  mlx5_6:1       -     -      400          -    -         -    -  unreachable

Bandwidth is in Gb/s. Latency is in us: half a round trip for write, and a whole one for read.

mlx5_1 port 1: slow: write 1.04 Gb/s and read 1.04 Gb/s where at least 240 Gb/s is expected

mlx5_6 port 1: no answer
`
	if diff := cmp.Diff(want, render("text")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if markdown := render("markdown"); !strings.HasPrefix(markdown, `# CRITICAL: gpu1 to gpu\*2\* over RDMA`) || !strings.Contains(markdown, "| unreachable") {
		t.Errorf("got:\n%s", markdown)
	}
}
