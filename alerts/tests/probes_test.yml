# Probes that stop or fail.
rule_files: [../base.yml, ../incidents.yml, ../probes.yml]
evaluation_interval: 1m
tests:
  - name: probes have stopped only when they neither run nor yield
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="stopped", node="stopped"}', values: '1x150'}
      - {series: 'ib_probe_runs_total{instance="stopped", device="mlx5_0", port="1", kind="bandwidth"}', values: '1+1x9 10x60'}
      - {series: 'ib_node_info{instance="running", node="running"}', values: '1x150'}
      - {series: 'ib_probe_runs_total{instance="running", device="mlx5_0", port="1", kind="bandwidth"}', values: '1+1x70'}
      - {series: 'ib_node_info{instance="yielding", node="yielding"}', values: '1x150'}
      - {series: 'ib_probe_runs_total{instance="yielding", device="mlx5_0", port="1", kind="bandwidth"}', values: '10x70'}
      - {series: 'ib_probe_skips_total{instance="yielding", device="mlx5_0", port="1", kind="bandwidth", reason="busy"}', values: '1+1x70'}
      - {series: 'ib_node_info{instance="alone", node="alone"}', values: '1x150'}
      - {series: 'ib_probe_runs_total{instance="alone", device="mlx5_0", port="1", kind="bandwidth"}', values: '10x70'}
      - {series: 'ib_probe_peers{instance="alone"}', values: '1x70'}
      - {series: 'ib_node_info{instance="link-down", node="link-down"}', values: '1x150'}
      - {series: 'ib_probe_runs_total{instance="link-down", device="mlx5_0", port="1", kind="bandwidth"}', values: '10x70'}
      - {series: 'ib_rate_bytes_per_second{instance="link-down", device="mlx5_0", port="1"}', values: '0x70'}
      - {series: 'ib_node_info{instance="daily", node="daily"}', values: '1x150'}
      - {series: 'ib_probe_runs_total{instance="daily", device="mlx5_0", port="1", kind="bandwidth"}', values: '10x70'}
      - {series: 'ib_probe_interval_seconds{instance="daily", kind="bandwidth"}', values: '86400x70'}
      - {series: 'ib_probe_port_last_attempt_timestamp_seconds{instance="daily", device="mlx5_0", port="1", kind="bandwidth"}', values: '0x70'}
    alert_rule_test:
      - {eval_time: 55m, alertname: IBProbesStopped, exp_alerts: []}
      - eval_time: 60m
        alertname: IBProbesStopped
        exp_alerts:
          - exp_labels: {node: stopped, instance: stopped, severity: warning}
            exp_annotations:
              summary: stopped has stopped probing
              description: It is not yielding to jobs. It has no partner left, or its scheduler is stuck.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibprobesstopped

  - name: failures that are an exporter's fault, but not a peer that is off
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_probe_failures_total{instance="n1", device="mlx5_0", port="1", kind="bandwidth", reason="memlock"}', values: '1+1x60'}
      - {series: 'ib_probe_failures_total{instance="n1", device="mlx5_0", port="1", kind="bandwidth", reason="peer_down"}', values: '1+1x60'}
      - {series: 'ib_probe_failures_total{instance="n1", device="mlx5_0", port="1", kind="bandwidth", reason="unreachable"}', values: '1+1x60'}
      # Once, while a token was rotated.
      - {series: 'ib_probe_failures_total{instance="n1", device="mlx5_0", port="1", kind="latency", reason="unauthorized"}', values: '1x4 2x55'}
    alert_rule_test:
      - {eval_time: 25m, alertname: IBProbesFailing, exp_alerts: []}
      - eval_time: 35m
        alertname: IBProbesFailing
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, reason: memlock, severity: warning}
            exp_annotations:
              summary: "Probes from n1 keep failing: memlock"
              description: This is a fault in an exporter's set-up, here or at a peer, not in the fabric. The node's /status page has the error.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibprobesfailing

  - name: coverage is low when most ports have no result
    interval: 1m
    input_series:
      - {series: 'ib_probe_port_last_attempt_timestamp_seconds{instance="n1", device="mlx5_0", port="1", kind="bandwidth"}', values: '0+60x150'}
      - {series: 'ib_probe_port_last_attempt_timestamp_seconds{instance="n2", device="mlx5_0", port="1", kind="bandwidth"}', values: '0+60x150'}
      - {series: 'ib_probe_port_last_attempt_timestamp_seconds{instance="n3", device="mlx5_0", port="1", kind="bandwidth"}', values: '0+60x150'}
      - {series: 'ib_probe_port_last_attempt_timestamp_seconds{instance="n4", device="mlx5_0", port="1", kind="bandwidth"}', values: '0+60x150'}
      - {series: 'ib_probe_best_bandwidth_bytes_per_second{instance="n1", device="mlx5_0", port="1", op="write"}', values: '48e9x150'}
      - {series: 'ib_probe_best_bandwidth_bytes_per_second{instance="n2", device="mlx5_0", port="1", op="write"}', values: '_x130 48e9x20'}
    alert_rule_test:
      - {eval_time: 110m, alertname: IBProbeCoverageLow, exp_alerts: []}
      - eval_time: 125m
        alertname: IBProbeCoverageLow
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "75% of the probed ports have no bandwidth result"
              description: A slow port among them would go unnoticed. The Probes dashboard shows why probes are skipped.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibprobecoveragelow
      - {eval_time: 135m, alertname: IBProbeCoverageLow, exp_alerts: []}

  - name: a peer list that cannot be refreshed
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_probe_discovery_success{instance="n1", source="dns"}', values: '0x40'}
      - {series: 'ib_probe_discovery_success{instance="n1", source="file"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 25m, alertname: IBPeerListStale, exp_alerts: []}
      - eval_time: 35m
        alertname: IBPeerListStale
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, source: dns, severity: warning}
            exp_annotations:
              summary: n1 cannot refresh its peer list from dns
              description: It goes on with the last list. Its log names the cause.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpeerliststale
