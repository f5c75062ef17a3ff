# The health of the probes themselves. What they find is in paths.yml.
groups:
  - name: ib-probes
    interval: 3m
    rules:
      # Turns taken: probes run, and probes put off for other work.
      - record: instance:ib_probe_turns:sum
        expr: |
          sum by (cluster, job, instance, kind) (
            (
              last_over_time(ib_probe_runs_total{kind!="burst"}[10m]) > 0
              or last_over_time(ib_probe_skips_total{kind!="burst", reason!~"no_.*|unsupported|disabled|self"}[10m])
            )
            unless on (cluster, instance, device, port) last_over_time(ib_rate_bytes_per_second[10m]) == 0
          )

      # 45 minutes is three default intervals. Longer intervals get three times the
      # next of 2 hours and a day, and still longer ones are not judged.
      - alert: IBProbesStopped
        expr: |
          instance:ib_node:info and on (cluster, instance) (
            last_over_time(instance:ib_probe_turns:sum[7m]) == instance:ib_probe_turns:sum offset 45m
              unless on (cluster, instance, kind) last_over_time(ib_probe_interval_seconds[10m]) > 900
            or last_over_time(instance:ib_probe_turns:sum[7m]) == instance:ib_probe_turns:sum offset 6h
              unless on (cluster, instance, kind) last_over_time(ib_probe_interval_seconds[10m]) > 7200
            or last_over_time(instance:ib_probe_turns:sum[7m]) == instance:ib_probe_turns:sum offset 3d
              unless on (cluster, instance, kind) last_over_time(ib_probe_interval_seconds[10m]) > 86400
          )
          unless on (cluster, instance) (last_over_time(ib_probe_peers[10m]) < 2 or last_over_time(ib_probe_inhibited[10m]) == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has stopped probing"
          description: It is not yielding to jobs. It has no partner left, or its scheduler is stuck.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibprobesstopped

      - alert: IBProbesFailing
        expr: |
          group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash, device, port, transport, kind) (
            increase(ib_probe_failures_total{reason=~"unauthorized|protocol|memlock|resources|implausible"}[20m]) > 0
          )
          * on (cluster, instance) group_left (node) topk by (cluster, instance) (1, instance:ib_node:info)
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
          count by (cluster) (
            group by (cluster, instance, device, port) (last_over_time(ib_probe_port_last_attempt_timestamp_seconds{kind="bandwidth"}[10m]))
            unless on (cluster, instance, device, port) last_over_time(ib_probe_best_bandwidth_bytes_per_second[10m])
          )
          / count by (cluster) (
            group by (cluster, instance, device, port) (last_over_time(ib_probe_port_last_attempt_timestamp_seconds{kind="bandwidth"}[10m]))
          ) > 0.5
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ humanizePercentage $value }} of the probed ports have no bandwidth result"
          description: A slow port among them would go unnoticed. The Probes dashboard shows why probes are skipped.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibprobecoveragelow

      - alert: IBPeerListStale
        expr: |
          group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
            ib_probe_discovery_success == 0
            or last_over_time(ib_probe_discovery_success[10m]) == 0 unless on (cluster, instance) ib_node_info
          )
          * on (cluster, instance) group_left (node) topk by (cluster, instance) (1, instance:ib_node:info)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} cannot refresh its peer list from {{ $labels.source }}"
          description: It goes on with the last list. Its log names the cause.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpeerliststale
