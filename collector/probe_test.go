package collector

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// In wantProbeSeries, PORT and PATH stand for labels that most series share.
const wantProbeSeries = `ib_probe_bad_path_info{first_switch_id="a",peer="gpu2",peer_device="mlx5_4",peer_port="2",peer_switch_id="a"PORT,rail="r",state="dead",switch_id="b"} 1
ib_probe_bandwidth_bytes_per_second{op="write"PATH} 4.8e+10
ib_probe_bandwidth_bytes_per_second{op="read"PATH} 4.7e+10
ib_probe_best_bandwidth_bytes_per_second{op="write"PORT} 4.9e+10
ib_probe_best_bandwidth_bytes_per_second{op="read"PORT} 4.75e+10
ib_probe_burst_bytes_per_second{op="write"PORT} 4.4e+10
ib_probe_callers{PORT} 2
ib_probe_confirmed_bandwidth_bytes_per_second{op="read"PORT} 4.8e+10
ib_probe_discovery_failures_total{source="dns"} 4
ib_probe_discovery_success{source="dns"} 0
ib_probe_expected_bandwidth_bytes_per_second{PATH} 5e+10
ib_probe_failures_total{kind="latency"PORT,reason="unreachable"} 2
ib_probe_inhibited 0
ib_probe_interval_seconds{kind="bandwidth"} 900
ib_probe_interval_seconds{kind="latency"} 30
ib_probe_last_success_timestamp_seconds{kind="bandwidth"PATH} 1000.5
ib_probe_last_success_timestamp_seconds{kind="latency"PATH} 1000.5
ib_probe_mates{PORT,rail="r",switch_id="b"} 31
ib_probe_partners{PORT} 1
ib_probe_path_bad{PATH} 1
ib_probe_path_end_bad_seconds{end="gpu1/mlx5_0/1"PATH,port_id="gpu2/mlx5_4/2",rail="r",severity="critical",state="dead",switch_id="b",switch_order="2"} 90
ib_probe_path_end_bad_seconds{end="gpu2/mlx5_4/2"PATH,port_id="gpu2/mlx5_4/2",rail="r",severity="critical",state="dead",switch_id="a",switch_order="1"} 90
ib_probe_peers 8
ib_probe_peers_down 2
ib_probe_peers_never_reached{PORT,rail="r"} 5
ib_probe_peers_refusing 0
ib_probe_port_busy{PORT} 1
ib_probe_port_last_attempt_timestamp_seconds{kind="bandwidth"PORT} 2000
ib_probe_port_last_success_timestamp_seconds{kind="bandwidth"PORT} 1000.5
ib_probe_ports 1
ib_probe_runs_total{kind="bandwidth"PORT} 0
ib_probe_runs_total{kind="latency"PORT} 9
ib_probe_runs_total{kind="burst"PORT} 4
ib_probe_self_listed 1
ib_probe_skips_total{kind="bandwidth"PORT,reason="busy"} 3
ib_probe_success{kind="bandwidth"PATH} 1
ib_probe_success{kind="latency"PATH} 0
ib_probe_switch_in_doubt{PORT,rail="r"} 1
`

func TestProbeSeries(t *testing.T) {
	port, earlier, later := host.PortID{Device: "mlx5_0", Number: 1}, time.UnixMilli(1000_500), time.Unix(2000, 0)
	view := probe.Evidence{
		Transport: probe.RDMA, Interval: 15 * time.Minute, LatencyInterval: 30 * time.Second, Peers: 8, Entry: "gpu1:19316",
		Ports: []probe.Port{{
			ID: port, Partners: 1, Callers: 2, Busy: true, BestWrite: 49e9, BestRead: 47.5e9,
			Rail: "r", Switch: "b", Mates: 31, Strangers: 5, BurstWrite: 44e9, ConfirmedRead: 48e9,
			Bandwidth: probe.Activity{Measured: earlier, Attempted: later},
		}},
		Paths: []probe.Path{{
			Port: port, Peer: "gpu2", PeerPort: host.PortID{Device: "mlx5_4", Number: 2}, Ceiling: 50e9, Bad: true, BadFor: 90 * time.Second, Rail: "r", Switch: "b", PeerSwitch: "a",
			Bandwidth: probe.PathResult{
				Result:  probe.Result{Write: probe.Sample{BytesPerSecond: 48e9}, Read: probe.Sample{BytesPerSecond: 47e9}},
				LastRun: earlier, LastSuccess: earlier, Reason: probe.Busy,
			},
			Latency: probe.PathResult{LastRun: later, LastSuccess: earlier, Reason: probe.Unreachable, Grade: probe.GradeUnreachable},
		}},
		Blames: []probe.Blame{{Port: port, SwitchInDoubt: true}},
		Counts: []probe.Count{
			{Port: port, Kind: probe.Burst, Total: 4},
			{Port: port, Kind: probe.Bandwidth, Reason: probe.Busy, Total: 3},
			{Port: port, Kind: probe.Latency, Total: 7},
			{Port: port, Kind: probe.Latency, Reason: probe.Unreachable, Total: 2},
		},
	}
	var samples Samples
	view.PeerSources, view.Unreached.Down = []probe.PeerSource{{Type: "dns", Failures: 4, Failing: true}}, 2
	collectProbes(&monitor.Status{Node: "gpu1", Verdict: node.Verdict{Probes: &view}}, &samples)
	families, err := samples.Gather()
	harness.Must(t, err)
	if problems, err := promlint.NewWithMetricFamilies(families).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}

	var text, got strings.Builder
	for _, family := range families {
		_, err := expfmt.MetricFamilyToText(&text, family)
		harness.Must(t, err)
	}
	shorten := strings.NewReplacer(`device="mlx5_0",`, "", `,peer="gpu2",peer_device="mlx5_4",peer_port="2",port="1"`, "PATH", `,port="1"`, "PORT",
		`peer="gpu2",peer_device="mlx5_4",peer_port="2",port="1"`, "PATH", `port="1"`, "PORT", `,transport="rdma"`, "")
	for line := range strings.Lines(text.String()) {
		if !strings.HasPrefix(line, "#") {
			got.WriteString(shorten.Replace(line))
		}
	}
	if diff := cmp.Diff(wantProbeSeries, got.String()); diff != "" {
		t.Error(diff)
	}
}
