package report_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

var now = time.Date(2026, time.March, 1, 3, 0, 0, 0, time.UTC)

func judge(t testing.TB, fixture, node string, rules ...config.Rule) *monitor.Status {
	t.Helper()
	archive, err := tree.ReadArchive(harness.Fixture(t, fixture))
	harness.Must(t, err)
	status, err := monitor.New(monitor.Options{
		Node: node, Tree: archive, Allows: func(string) bool { return true },
		Rules: func() []config.Rule { return rules }, Store: state.InMemory(&state.Memory{}), Logger: log.NewNopLogger(),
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
func measured(peer string, gigabytes float64) probe.Evidence {
	const ceiling = 50e9
	port := host.PortID{Device: "mlx5_0", Number: 1}
	limits := probe.Limits{}.OnPath(probe.RDMA, link.InfiniBand, ceiling)
	moved := probe.Sample{BytesPerSecond: gigabytes * 1e9}
	figures := probe.Result{Write: moved, Read: moved}
	return probe.Evidence{Time: now, Transport: probe.RDMA, Paths: []probe.Path{{
		Port: port, Rail: "mlx5_0/1/InfiniBand", Peer: peer, PeerPort: port, Ceiling: ceiling, Limits: limits, Bad: limits.Slow(figures),
		Bandwidth: probe.PathResult{
			Result: figures, Grade: limits.Grade(figures, "", false), LastSuccess: now.Add(-5 * time.Minute),
		},
		Latency: probe.PathResult{Grade: probe.GradeGood, LastSuccess: now.Add(-12 * time.Second), Result: probe.Result{
			Write: probe.Sample{Median: 4500, P99: 5200}, Read: probe.Sample{Median: 16000, P99: 17100},
		}},
	}}}
}

func member(status *monitor.Status, node string, view probe.Evidence) report.Member {
	probing := *status
	probing.Node, probing.Time, probing.Verdict.Probes, probing.Verdict.Level = node, now, &view, status.Verdict.Level.Worse(view.Level())
	return report.Member{Address: node + ":19315", Host: *report.Describe(&probing)}
}

func written(t testing.TB, subject render.Report, style render.Style) string {
	t.Helper()
	var out strings.Builder
	harness.Must(t, render.Write(&out, subject, style))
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
		if render.Width(line) > 100 {
			return line
		}
	}
	return ""
}

func TestEveryFixtureFitsATerminal(t *testing.T) {
	for _, fixture := range fixtures(t) {
		if line := tooWide(written(t, report.Describe(judge(t, fixture, "node")), render.Style{})); line != "" {
			t.Errorf("%s: too wide: %s", fixture, line)
		}
	}
}

func TestErrorCountersAreThoseThatCountedAnError(t *testing.T) {
	status := judge(t, "qdr-node", "node")
	port := status.Verdict.Ports[0].Port
	port.Counters = []host.Counter{{Name: "port_rcv_data", Value: 9}, {Name: "symbol_error"}, {Name: "link_downed", Value: 255, Saturated: true}}
	port.HardwareCounters = []host.Counter{{Name: "rx_write_requests", Value: 9}, {Name: "ip4InDiscards", Value: 7}}
	wantAll(t, written(t, report.Describe(status), render.Style{}),
		`link_downed +255 +saturated`, `ip4InDiscards +7`, `!port_rcv_data|symbol_error|rx_write_requests`)
}

func TestASlowPathBetweenTwoHostsBlamesNeither(t *testing.T) {
	status := judge(t, "gpu-node", "gpu")
	fleet := report.NewFleet([]report.Member{member(status, "gpu001", measured("gpu002", 0.13)), member(status, "gpu002", measured("gpu001", 48.5))}, now)
	if fleet.Status != problem.LevelWarning || fleet.Hosts[0].Status != problem.LevelWarning {
		t.Errorf("the fleet is %s and its first host %s, want warnings", fleet.Status, fleet.Hosts[0].Status)
	}
	wantAll(t, written(t, fleet, render.Style{}),
		`\AWARNING: 2 hosts: 1 warning, 1 ok; 1 bad path, no port blamed$`, `!^Problems`,
		`slow: write 1.04 Gb/s and read 1.04 Gb/s where at least 240 Gb/s is expected`,
		`gpu001 mlx5_0:1 +gpu002 mlx5_0:1 +1.04 +1.04 +240 +400 +5m +slow$`,
		`gpu002 mlx5_0:1 +gpu001 mlx5_0:1 +388 +388 +240 +400 +5m +good$`,
		`gpu001 mlx5_0:1 +gpu002 mlx5_0:1 +4.5 +5.2 +10 +16 +17.1 +20 +12s +good$`)
	wantAll(t, written(t, &fleet.Hosts[0].Host, render.Style{}), `\AWARNING: gpu001 .*; 1 bad path$`)

	fleet.Hosts[1].Problems = []report.Problem{{Kind: problem.ProbeSlow, Severity: problem.Warning, Place: report.Place{Device: "mlx5_0", Number: 1}}}
	wantAll(t, written(t, report.NewFleet(fleet.Hosts, now), render.Style{}), `probe_slow on gpu002 mlx5_0:1`, `!(?i)bad path`)
}

func TestProbesThatGaveNoResult(t *testing.T) {
	view := measured("gpu002", 48.5)
	view.Paths[0].Bandwidth.Reason = probe.Busy
	view.Paths[0].Latency = probe.PathResult{Grade: probe.GradeUnknown, Reason: probe.PeerDown, LastRun: now.Add(-time.Minute), FailingSince: now.Add(-3 * time.Hour), NextTry: now.Add(3 * time.Minute)}
	view.Recent = []probe.Attempt{{Time: now, Kind: probe.Latency, Purpose: probe.Retest, Peer: "gpu002", Reason: probe.PeerDown, Error: "connection refused"}}
	fleet := report.NewFleet([]report.Member{member(judge(t, "gpu-node", "gpu"), "gpu001", view)}, now)
	wantAll(t, written(t, &fleet.Hosts[0].Host, render.Style{Format: render.Markdown}),
		`388 \| 240 \| 400 \| 5m \| old: good, but the path has failed since; then skipped: a job was using the port \|$`,
		`60s \| failing for 3h: the peer's exporter does not answer; not tried; next try in 3m \|$`, `latency, retest \| failed: the peer's .* connection refused \|$`, `!peer_down`)
	wantAll(t, written(t, fleet, render.Style{Format: render.Line}), `\AOK: `)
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
			members = append(members, report.Member{Address: name + ":19315", Error: "no answer within 10s", Host: report.Host{Status: problem.LevelUnknown}})
		case number > 300 && number <= 330:
			members = append(members, member(faulty, name, probe.Evidence{AnswersOnly: true}))
		default:
			members = append(members, member(good, name, measured("gpu001", 48+float64(number%2))))
		}
	}
	members[41].Devices[0].Firmware = "28.36.1010"
	return report.NewFleet(members, now)
}

func TestALargeFleetFoldsWhatIsHealthy(t *testing.T) {
	fleet := largeFleet(t, 512)
	folded := written(t, fleet, render.Style{})
	wantAll(t, folded,
		`\ACRITICAL: 512 hosts: 30 critical, 1 warning, 1 not answering, 480 ok; 1 bad path, no port blamed\n\nProblems\n  CRITICAL link_degraded on gpu301 `,
		`10 more, on gpu\[321-330\]`, `gpu099:19315: no answer within 10s`,
		`^  gpu\[001-006,008-098,100-300,331-512\] +ok +8 of 8 +1 ok`,
		`gpu007 mlx5_0:1 +gpu008 mlx5_0:1 +1.04 .* slow$`, `mlx5_0/1/InfiniBand +480 +384 to 392 +384 to 392 +240 +5m$`,
		`^  gpu042 +mlx5_0:1 .* 28.36.1010`, `^  481 hosts +mlx5_1:1`, `!gpu250`)
	if lines := strings.Count(folded, "\n"); lines > 300 || tooWide(folded) != "" {
		t.Errorf("%d lines; too wide: %q", lines, tooWide(folded))
	}
	fleet.Unfolded = true
	wantAll(t, written(t, fleet, render.Style{}), `link_degraded on gpu330`, `gpu250 mlx5_0:1 +gpu001`, `gpu250 +mlx5_9:1`)
	wantAll(t, written(t, fleet, render.Style{Format: render.Line}), `\ACRITICAL: 512 hosts: 30 critical \(gpu\[301-330\]\), 1 warning \(gpu007\), 1 not answering \(gpu099:19315\), 480 ok.*`+
		`; gpu301: link_degraded: mlx4_0 port 1 runs at .* \(and 29 more\)\n\z`)
}

func TestHostsOfOneNameAreToldApartByAddress(t *testing.T) {
	twins := []report.Member{{Address: "a:1"}, {Address: "b:1"}}
	twins[0].Host, twins[1].Host = *report.Describe(judge(t, "qdr-node", "localhost")), *report.Describe(judge(t, "trained-1x", "localhost"))
	wantAll(t, written(t, report.NewFleet(twins, now), render.Style{}), `link_degraded on b:1 mlx4_0:1`)
}

func BenchmarkFleetText(b *testing.B) {
	for _, size := range []int{512, 5120} {
		fleet := largeFleet(b, size)
		b.Run(fmt.Sprint(size, "-hosts"), func(b *testing.B) {
			for b.Loop() {
				written(b, fleet, render.Style{})
			}
		})
	}
}

func TestPeersThatCannotBeProbedAreNamedAndCounted(t *testing.T) {
	status := judge(t, "gpu-node", "gpu")
	waiting := member(status, "gpu001", probe.Evidence{Peers: 4})
	refused := member(status, "gpu002", probe.Evidence{Peers: 4, Unreached: probe.Unreached([]probe.UnreachedPeer{
		{Address: "gpu003:19316", Reason: probe.PeerDown, Since: now.Add(-time.Hour)},
		{Address: "gpu004:19316", Reason: probe.Unauthorized, Since: now.Add(-time.Minute)},
	})})
	wantAll(t, written(t, &waiting.Host, render.Style{}), `\AOK: gpu001 .*; paths pending$`)
	wantAll(t, written(t, &refused.Host, render.Style{Format: render.Line}), `\AWARNING: gpu002 .*; 1 peer refuses the token; 1 peer is down$`)
	wantAll(t, written(t, &refused.Host, render.Style{}),
		`gpu004:19316 +60s +the peer refuses the token or certificate\n +gpu003:19316 +60m +the peer's exporter does not answer$`)
	wantAll(t, written(t, report.NewFleet([]report.Member{waiting, refused}, now), render.Style{}),
		`\AWARNING: 2 hosts: 1 warning, 1 ok; peers refuse the token of 1 host; paths pending on 2 hosts$`,
		`gpu001 +gpu001:19315 +ok +8 of 8 +pending$`, `gpu002 +gpu004:19316 +60s`, `!PATHS OK`)
}

func TestPortsSayWhyTheyHaveTheirExpectedRateOrNone(t *testing.T) {
	wantAll(t, written(t, report.Describe(judge(t, "gpu-node", "gpu")), render.Style{}), `mlx5_3:1 +DOWN, Disabled +- +- +spare: never active`)
	wantAll(t, written(t, report.Describe(judge(t, "trained-1x", "gpu")), render.Style{}), `10 Gb/s +links have four lanes`)
}

func TestALongDeviceNameIsNeverCut(t *testing.T) {
	name := strings.Repeat("long_", 12) + "0" // The kernel allows 63 characters.
	host := report.Describe(judge(t, "gpu-node", "gpu"))
	host.Ports[0].Device, host.Devices[0].Name = name, name
	output := written(t, host, render.Style{})
	wantAll(t, output, `^  `+name+`:1\n +ACTIVE, LinkUp +400 Gb/s \(4X NDR\) `, `^  mlx5_1:1 +ACTIVE, LinkUp +400 Gb/s \(4X NDR\) `, `!^ +long_\w{0,50}\s`)
	if line := tooWide(output); line != "" {
		t.Errorf("too wide: %s", line)
	}
}

func TestTheReportOnOnePeer(t *testing.T) {
	path := func(device string, gbps float64) probe.PathCheck {
		port := host.PortID{Device: device, Number: 1}
		return probe.PathCheck{Port: port, PeerPort: port, Ceiling: 50e9, Limits: probe.Limits{MinBandwidth: 30e9}, Result: probe.Result{
			Write: probe.Sample{BytesPerSecond: gbps * link.BytesPerGigabit, Median: 1330, P99: 1500},
			Read:  probe.Sample{BytesPerSecond: gbps * link.BytesPerGigabit, Median: 2600, P99: 16000},
		}}
	}
	dead := path("mlx5_6", 0)
	dead.Result, dead.Reason, dead.Error = probe.Result{}, probe.Unreachable, "no answer"
	checked := report.DescribePeerCheck(&probe.PeerCheck{
		Node: "gpu1", Peer: "gpu*2*", Transport: probe.RDMA, Paths: []probe.PathCheck{path("mlx5_0", 390.4), path("mlx5_1", 1.04), dead},
	})
	wantAll(t, written(t, checked, render.Style{}), `\ACRITICAL: gpu1 to gpu\*2\* over RDMA$`,
		`mlx5_0:1 +mlx5_0:1 +390 +390 +400 +1.33 +1.5 +2.6 +16 +ok$`, `mlx5_1:1 .* slow$`, `mlx5_6:1 +- +- +400 .* unreachable$`,
		`WARNING from mlx5_1 port 1\n +slow: write 1.04 Gb/s and read 1.04 Gb/s where at least 240 Gb/s is expected$`, `CRITICAL from mlx5_6 port 1\n +no answer \(unreachable\)$`)
	wantAll(t, written(t, checked, render.Style{Format: render.Markdown}), `\A# CRITICAL: gpu1 to gpu\\\*2\\\* over RDMA$`)
}

func TestAHostsPathsSayWhyTheyAreFewAndWhetherTheyAreGood(t *testing.T) {
	status := judge(t, "gpu-node", "gpu")
	view := measured(dgx(2), 48.5)
	view.Peers = 512
	limited := member(status, dgx(1), view)
	wantAll(t, unwrapped(t, &limited.Host), `By design .* 1 of the 512 hosts`, `388 388 240 400 5m good`, `!no limit`)
	wantAll(t, written(t, &limited.Host, render.Style{Format: render.HTML}), `data-title="WRITE" data-unit="Gb/s"[^>]*>388<`)

	view.Peers, view.Paths[0].Limits = 2, probe.Limits{}
	unlimited := member(status, dgx(1), view)
	wantAll(t, unwrapped(t, &unlimited.Host), `!By design`, `shows only that data gets through`, `measured, no limit applies`)

	view.Paths[0].Bandwidth = probe.PathResult{Grade: probe.GradeUnreachable, Reason: probe.InSession, FailingSince: now.Add(-time.Hour)}
	dead := member(status, dgx(1), view)
	wantAll(t, unwrapped(t, &dead.Host), `failing for 60m: no data got through; the latest try was skipped`, `!another probe|only that data gets`)
}
