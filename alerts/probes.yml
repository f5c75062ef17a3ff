# Paths that no port can be blamed for, and the health of the probes themselves.
# A blamed port is IBPortUnreachable or IBPortSlow, in problems.yml.
groups:
  - name: ib-probes
    rules:
      # Either end's own problem explains the path. Where another Prometheus
      # scrapes the peer, Alertmanager makes that match, by port_id.
      - alert: IBPathBad
        expr: |
          group without (job) (ib_probe_path_bad == 1)
          * on (instance) group_left (node) topk by (instance) (1,
            ib_node_info or on (instance) label_replace(ib_probe_path_bad == 1, "node", "$1", "instance", "(.*)")
          )
          unless on (instance, device, port) (port:ib_problem:active == 1 or ib_port_ignored)
          unless on (instance, device) port:ib_problem:active{port="", severity="critical"} == 1
          unless on (peer, peer_device, peer_port) label_join(label_join(label_join(
            port:ib_problem:active == 1, "peer", "", "node"), "peer_device", "", "device"), "peer_port", "", "port"
          )
          unless on (peer, peer_device) label_join(label_join(
            port:ib_problem:active{port="", severity="critical"} == 1, "peer", "", "node"), "peer_device", "", "device"
          )
        for: 15m
        labels:
          severity: warning
          port_id: "{{ $labels.peer }}/{{ $labels.peer_device }}/{{ $labels.peer_port }}"
        annotations:
          summary: >-
            The {{ $labels.transport }} path from {{ $labels.node }}{{ with $labels.device }} {{ . }} port {{ $labels.port }}{{ end }}
            to {{ $labels.peer }}{{ with $labels.peer_device }} {{ . }} port {{ $labels.peer_port }}{{ end }} is slow or failing
          description: Neither end can be blamed. If many paths are bad, look for the switch or the rail that they share.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpathbad

      # Turns taken: probes run, and probes put off for other work.
      - record: instance:ib_probe_turns:sum
        expr: |
          sum by (job, instance, kind) (
            (ib_probe_runs_total > 0 or ib_probe_skips_total{reason!~"no_.*|unsupported|disabled|self"})
            unless on (instance, device, port) ib_rate_bytes_per_second == 0
          )

      # 45 minutes is three default intervals. A longer interval is judged by its own length.
      - alert: IBProbesStopped
        expr: |
          group without (job) (
            ib_node_info and on (job, instance) (
              instance:ib_probe_turns:sum == instance:ib_probe_turns:sum offset 45m
              unless on (job, instance, kind) (
                time() - max by (job, instance, kind) (ib_probe_port_last_attempt_timestamp_seconds)
                < on (job, instance, kind) 3 * max by (job, instance, kind) (ib_probe_interval_seconds > 900)
              )
            )
          )
          unless on (instance) (ib_probe_peers < 2 or ib_probe_inhibited == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has stopped probing"
          description: It is not yielding to jobs. It has no partner left, or its scheduler is stuck.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibprobesstopped

      - alert: IBProbesFailing
        expr: |
          group without (job, device, port, transport, kind) (
            increase(ib_probe_failures_total{reason=~"unauthorized|protocol|memlock|resources|implausible"}[20m]) > 0
          )
          * on (instance) group_left (node) topk by (instance) (1, ib_node_info)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Probes from {{ $labels.node }} keep failing: {{ $labels.reason }}"
          description: This is a fault in an exporter's set-up, here or at a peer, not in the fabric. The node's /status page has the error.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibprobesfailing

      # A result outlasts a week of yielding, so a busy cluster is covered
      # as long as its nodes are idle now and then.
      - alert: IBProbeCoverageLow
        expr: |
          count(
            group by (instance, device, port) (ib_probe_port_last_attempt_timestamp_seconds{kind="bandwidth"})
            unless on (instance, device, port) ib_probe_best_bandwidth_bytes_per_second
          )
          / count(group by (instance, device, port) (ib_probe_port_last_attempt_timestamp_seconds{kind="bandwidth"})) > 0.5
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ humanizePercentage $value }} of the probed ports have no bandwidth result"
          description: A slow port among them would go unnoticed. The Probes dashboard shows why probes are skipped.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibprobecoveragelow

      - alert: IBPeerListStale
        expr: |
          group without (job) (ib_probe_discovery_success == 0)
          * on (instance) group_left (node) topk by (instance) (1, ib_node_info)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} cannot refresh its peer list from {{ $labels.source }}"
          description: It goes on with the last list. Its log names the cause.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpeerliststale
