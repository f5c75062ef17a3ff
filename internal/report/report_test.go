package report_test

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/mesh"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/internal/state"
	"github.com/ib-exporter/ib_exporter/internal/table"
	"github.com/ib-exporter/ib_exporter/internal/tree"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

var now = time.Date(2026, time.March, 1, 3, 0, 0, 0, time.UTC)

func judge(t testing.TB, fixture, node string, rules ...health.Rule) *monitor.Status {
	t.Helper()
	archive, err := tree.ReadArchive(harness.Fixture(t, fixture))
	harness.Must(t, err)
	status, err := monitor.New(monitor.Options{
		Node: node, Tree: archive, Allows: func(string) bool { return true },
		Rules: func() []health.Rule { return rules }, Store: state.InMemory(&state.Memory{}),
	}).Refresh(t.Context())
	harness.Must(t, err)
	return status
}

func fixtures(t *testing.T) (names []string) {
	t.Helper()
	paths, _ := filepath.Glob(harness.Fixture(t, "*"))
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(filepath.Base(path), ".txtar"))
	}
	return names
}

// measured is a 400 Gb/s path from mlx5_0 that moved so many GB/s five minutes ago.
func measured(peer string, gigabytes float64) mesh.View {
	const ceiling = 50e9
	port := host.PortID{Device: "mlx5_0", Number: 1}
	limits := health.Limits{}.OnRDMAPath(link.InfiniBand, ceiling)
	figures, moved := health.Figures{WriteBandwidth: gigabytes * 1e9, ReadBandwidth: gigabytes * 1e9}, probe.Sample{BytesPerSecond: gigabytes * 1e9}
	return mesh.View{Time: now, Transport: probe.RDMA, Paths: []mesh.PathView{{
		Port: port, Rail: "mlx5_0/1/InfiniBand", Peer: peer, PeerPort: port, Ceiling: ceiling, Limits: limits, Bad: limits.Slow(figures),
		Bandwidth: mesh.Latest{
			Result: probe.Result{Write: moved, Read: moved}, Grade: limits.Grade(figures, false),
			Shortfall: limits.Shortfall(figures), LastSuccess: now.Add(-5 * time.Minute),
		},
		Latency: mesh.Latest{Grade: health.GradeGood, LastSuccess: now.Add(-12 * time.Second), Result: probe.Result{
			Write: probe.Sample{Median: 4500, P99: 5200}, Read: probe.Sample{Median: 16000, P99: 17100},
		}},
	}}}
}

func member(status *monitor.Status, node string, view mesh.View) report.Member {
	described := report.Describe(status)
	described.Node = node
	described.AddProbes(view)
	return report.Member{Address: node + ":19315", Host: *described}
}

type writer interface {
	Write(io.Writer, report.Style) error
}

func render(t testing.TB, subject writer, style report.Style) string {
	t.Helper()
	var out strings.Builder
	harness.Must(t, subject.Write(&out, style))
	return out.String()
}

// wantAll takes regular expressions; one that starts with "!" must not match.
func wantAll(t *testing.T, output string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		expression, unwanted := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile("(?m)"+expression).MatchString(output) == unwanted {
			t.Errorf("%s does not hold in:\n%s", pattern, output)
		}
	}
}

func tooWide(output string) string {
	for line := range strings.SplitSeq(output, "\n") {
		if table.Width(line) > 100 {
			return line
		}
	}
	return ""
}

func TestEveryFixtureFitsATerminal(t *testing.T) {
	for _, fixture := range fixtures(t) {
		if line := tooWide(render(t, report.Describe(judge(t, fixture, "node")), report.Style{})); line != "" {
			t.Errorf("%s: too wide: %s", fixture, line)
		}
	}
}

func TestErrorCountersAreThoseThatCountedAnError(t *testing.T) {
	status := judge(t, "qdr-node", "node")
	port := status.Verdict.Ports[0].Port
	port.Counters = []host.Counter{{Name: "port_rcv_data", Value: 9}, {Name: "symbol_error"}, {Name: "link_downed", Value: 255, Saturated: true}}
	port.HardwareCounters = []host.Counter{{Name: "rx_write_requests", Value: 9}, {Name: "ip4InDiscards", Value: 7}}
	wantAll(t, render(t, report.Describe(status), report.Style{}),
		`link_downed +255 +saturated`, `ip4InDiscards +7`, `!port_rcv_data|symbol_error|rx_write_requests`)
}

func TestASlowPathBetweenTwoHostsBlamesNeither(t *testing.T) {
	status := judge(t, "gpu-node", "gpu")
	fleet := report.NewFleet([]report.Member{member(status, "gpu001", measured("gpu002", 0.13)), member(status, "gpu002", measured("gpu001", 48.5))}, now)
	if fleet.Status != health.LevelWarning || fleet.Hosts[0].Status != health.LevelOK {
		t.Errorf("the fleet is %s and its first host %s, want warning and ok", fleet.Status, fleet.Hosts[0].Status)
	}
	wantAll(t, render(t, fleet, report.Style{}),
		`\AWARNING: 2 hosts: 2 ok; 1 bad path, no port blamed$`, `!^Problems`,
		`slow: write 1.04 Gb/s and read 1.04 Gb/s where at least 240 Gb/s is expected`,
		`gpu001 mlx5_0:1 +gpu002 mlx5_0:1 +1.04 +1.04 +240 +400 +5m +slow$`,
		`gpu002 mlx5_0:1 +gpu001 mlx5_0:1 +388 +388 +240 +400 +5m +good$`,
		`gpu001 mlx5_0:1 +gpu002 mlx5_0:1 +4.5 +5.2 +10 +16 +17.1 +20 +12s +good$`)
	wantAll(t, render(t, &fleet.Hosts[0].Host, report.Style{}), `\AOK: gpu001 .*; 1 bad path$`)

	fleet.Hosts[1].Problems = []report.Problem{{Kind: health.ProbeSlow, Severity: health.Warning, Place: report.Place{Device: "mlx5_0", Number: 1}}}
	wantAll(t, render(t, fleet, report.Style{}), `probe_slow on gpu002 mlx5_0:1`, `!(?i)bad path`)
}

func TestProbesThatGaveNoResult(t *testing.T) {
	view := measured("gpu002", 48.5)
	view.Paths[0].Bandwidth.Reason = probe.Busy
	view.Paths[0].Latency = mesh.Latest{Grade: health.GradeUnknown, Reason: probe.PeerDown, LastRun: now.Add(-3 * time.Hour)}
	view.Recent = []mesh.Attempt{{Time: now, Kind: probe.Latency, Purpose: mesh.Retest, Peer: "gpu002", Reason: probe.PeerDown, Error: "connection refused"}}
	fleet := report.NewFleet([]report.Member{member(judge(t, "gpu-node", "gpu"), "gpu001", view)}, now)
	wantAll(t, render(t, &fleet.Hosts[0].Host, report.Style{}),
		`388 +240 +400 +5m +good, then skipped: busy$`, ` 3h +failed: peer_down$`, `latency, retest +failed: peer_down +connection refused$`)
	wantAll(t, render(t, fleet, report.Style{Format: report.Line}), `\AOK: `)
}

func largeFleet(t testing.TB, size int) *report.Fleet {
	good, faulty := judge(t, "gpu-node", "gpu"), judge(t, "trained-1x", "gpu")
	var members []report.Member
	for number := 1; number <= size; number++ {
		name := fmt.Sprintf("gpu%03d", number)
		switch {
		case number == 7:
			members = append(members, member(good, name, measured("gpu008", 0.13)))
		case number == 99:
			members = append(members, report.Member{Address: name + ":19315", Error: "no answer within 10s", Host: report.Host{Status: health.LevelUnknown}})
		case number > 300 && number <= 330:
			members = append(members, member(faulty, name, mesh.View{}))
		default:
			members = append(members, member(good, name, measured("gpu001", 48+float64(number%2))))
		}
	}
	members[41].Devices[0].Firmware = "28.36.1010"
	return report.NewFleet(members, now)
}

func TestALargeFleetFoldsWhatIsHealthy(t *testing.T) {
	fleet := largeFleet(t, 512)
	folded := render(t, fleet, report.Style{})
	wantAll(t, folded,
		`\ACRITICAL: 512 hosts: 30 critical, 1 not answering, 481 ok; 1 bad path, no port blamed\n\nProblems\n  CRITICAL link_degraded on gpu301 `,
		`10 more, on gpu\[321-330\]`, `gpu099:19315: no answer within 10s`,
		`^  gpu\[001-006,008-098,100-300,331-512\] +ok +8 of 10 +1 of 1`,
		`gpu007 mlx5_0:1 +gpu008 mlx5_0:1 +1.04 .* slow$`, `mlx5_0/1/InfiniBand +480 +384 to 392 +384 to 392 +240 +5m$`,
		`^  gpu042 +mlx5_0:1 .* 28.36.1010`, `^  481 hosts +mlx5_1:1`, `!gpu250`)
	if lines := strings.Count(folded, "\n"); lines > 300 || tooWide(folded) != "" {
		t.Errorf("%d lines; too wide: %q", lines, tooWide(folded))
	}
	wantAll(t, render(t, fleet, report.Style{Unfolded: true}), `link_degraded on gpu330`, `gpu250 mlx5_0:1 +gpu001`, `gpu250 +mlx5_9:1`)
	wantAll(t, render(t, fleet, report.Style{Format: report.Line}), `\ACRITICAL: 512 hosts: 30 critical \(gpu\[301-330\]\), 1 not answering \(gpu099:19315\), 481 ok.*\n\z`)
}

func TestHostsOfOneNameAreToldApartByAddress(t *testing.T) {
	twins := []report.Member{{Address: "a:1"}, {Address: "b:1"}}
	twins[0].Host, twins[1].Host = *report.Describe(judge(t, "qdr-node", "localhost")), *report.Describe(judge(t, "trained-1x", "localhost"))
	wantAll(t, render(t, report.NewFleet(twins, now), report.Style{}), `link_degraded on b:1 mlx4_0:1`)
}

func BenchmarkFleetText(b *testing.B) {
	for _, size := range []int{512, 5120} {
		fleet := largeFleet(b, size)
		b.Run(fmt.Sprint(size, "-hosts"), func(b *testing.B) {
			for b.Loop() {
				render(b, fleet, report.Style{})
			}
		})
	}
}
