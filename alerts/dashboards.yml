# What the dashboards' graphs read, so that their cost does not grow with the fleet.
# No alert depends on this file. An exporter that two jobs scrape counts in one.
groups:
  - name: ib-dashboards-problems
    interval: 3m
    rules:
      # Each open incident with its job and, if it is a cable's, its rail.
      - record: port:ib_problem:by_rail
        expr: |
          (
            port:ib_incident:open * on (cluster, instance, device, port) group_left (rail)
              topk by (cluster, instance, device, port) (1,
                last_over_time(port:ib_cable:info[10m]) and on (cluster, instance, device, port) port:ib_incident:open
              )
            or on (cluster, instance, device, port) port:ib_incident:open
          )
          * on (cluster, instance) group_left (job) topk by (cluster, instance) (1,
            ib_node_info or on (cluster, instance) (up == 0) + 1
          )
      - record: rail:ib_problems:count
        expr: count by (cluster, job, rail, problem, severity) (port:ib_problem:by_rail)
      - record: rail:ib_ports_with_problem:count
        expr: count by (cluster, job, rail) (group by (cluster, job, rail, instance, device, port) (port:ib_problem:by_rail{rail!=""}))

  - name: ib-dashboards-errors
    interval: 3m
    rules:
      # Errors in the three minutes between evaluations, present only where there are any.
      - record: port:ib_errors:increase3m
        labels: {counter: symbol errors}
        expr: max by (cluster, instance, device, port) (increase(ib_symbol_error_total[6m]) > 0) / 2
      - record: port:ib_errors:increase3m
        labels: {counter: receive errors}
        expr: max by (cluster, instance, device, port) (increase(ib_port_errors_received_total[6m]) > 0) / 2
      - record: port:ib_errors:increase3m
        labels: {counter: CRC errors}
        expr: max by (cluster, instance, device, port) (increase(ib_netdev_crc_errors_total[6m]) > 0) / 2
      - record: port:ib_errors:increase3m
        labels: {counter: retrainings}
        expr: max by (cluster, instance, device, port) (increase(ib_link_error_recovery_total[6m]) > 0) / 2
      - record: port:ib_errors:increase3m
        labels: {counter: link losses}
        expr: max by (cluster, instance, device, port) (increase(ib_link_downed_total[6m]) > 0) / 2
      - record: port:ib_errors:increase3m
        labels: {counter: discards}
        expr: max by (cluster, instance, device, port) (increase(ib_port_discards_transmitted_total[6m]) > 0) / 2

      - record: end:ib_errors:increase3m
        labels: {counter: symbol errors}
        expr: max by (cluster, guid, port) (increase(ib_fabric_symbol_error_total[6m]) > 0) / 2
      - record: end:ib_errors:increase3m
        labels: {counter: receive errors}
        expr: max by (cluster, guid, port) (increase(ib_fabric_port_errors_received_total[6m]) > 0) / 2
      - record: end:ib_errors:increase3m
        labels: {counter: retrainings}
        expr: max by (cluster, guid, port) (increase(ib_fabric_link_error_recovery_total[6m]) > 0) / 2
      - record: end:ib_errors:increase3m
        labels: {counter: link losses}
        expr: max by (cluster, guid, port) (increase(ib_fabric_link_downed_total[6m]) > 0) / 2
      - record: end:ib_errors:increase3m
        labels: {counter: discards}
        expr: max by (cluster, guid, port) (increase(ib_fabric_port_discards_transmitted_total[6m]) > 0) / 2

  - name: ib-dashboards-probes
    interval: 3m
    rules:
      # The ports that probe, with their node and rail. TCP that no RDMA port carries is on the rail "IP".
      - record: port:ib_probed:info
        expr: |
          (
            group by (cluster, job, instance, device, port) (ib_probe_port_last_attempt_timestamp_seconds{device!=""})
            * on (cluster, job, instance, device, port) group_left (rail) topk by (cluster, job, instance, device, port) (1, ib_port_info)
            or label_replace(group by (cluster, job, instance) (ib_probe_port_last_attempt_timestamp_seconds{device=""}), "rail", "IP", "", "")
          )
          * on (cluster, job, instance) group_left (node) topk by (cluster, instance) (1, ib_node_info)

      # Each port's best write. Unlike a share, it needs no ceiling, which TCP may lack.
      - record: port:ib_probe_best_bytes_per_second:max
        expr: |
          port:ib_probed:info * on (cluster, job, instance, device, port) group_left ()
            max by (cluster, job, instance, device, port) (ib_probe_best_bandwidth_bytes_per_second{op="write"})
      - record: rail:ib_probe_best_bytes_per_second:median
        expr: quantile by (cluster, job, rail) (0.5, port:ib_probe_best_bytes_per_second:max)
      - record: rail:ib_probe_ports_covered:count
        expr: count by (cluster, job, rail) (port:ib_probe_best_bytes_per_second:max)
      - record: rail:ib_probe_ports:count
        expr: |
          count by (cluster, job, rail) (
            port:ib_probed:info and on (cluster, job, instance, device, port) ib_probe_port_last_attempt_timestamp_seconds{kind="bandwidth"}
          )

  # These read every path, and a path's bandwidth is probed only every 15 minutes. The interval is longer than
  # Prometheus's lookback, so the graphs read them through last_over_time.
  - name: ib-dashboards-paths
    interval: 12m
    rules:
      # The lower of each path's write and read, as a share of its ceiling.
      - record: rail:ib_probe_bandwidth_ratio:median
        expr: |
          quantile by (cluster, job, rail) (0.5,
            min without (op) (ib_probe_bandwidth_bytes_per_second) / ib_probe_expected_bandwidth_bytes_per_second
            * on (cluster, job, instance, device, port) group_left (rail) port:ib_probed:info
          )
      - record: rail:ib_probe_bandwidth_ratio:min
        expr: |
          min by (cluster, job, rail) (
            min without (op) (ib_probe_bandwidth_bytes_per_second) / ib_probe_expected_bandwidth_bytes_per_second
            * on (cluster, job, instance, device, port) group_left (rail) port:ib_probed:info
          )

      - record: rail:ib_probe_latency_seconds:median
        expr: |
          quantile by (cluster, job, rail, op) (0.5,
            ib_probe_latency_median_seconds * on (cluster, job, instance, device, port) group_left (rail) port:ib_probed:info
          )
      - record: rail:ib_probe_latency_p99_seconds:max
        expr: |
          max by (cluster, job, rail) (
            max by (cluster, job, instance, device, port) (ib_probe_latency_p99_seconds{op="write"})
            * on (cluster, job, instance, device, port) group_left (rail) port:ib_probed:info
          )

      - record: job:ib_probe_skips:increase15m
        expr: |
          sum by (cluster, job, reason) (
            sum by (cluster, job, instance, reason) (increase(ib_probe_skips_total[15m]))
            and on (cluster, job, instance) topk by (cluster, instance) (1, ib_node_info)
          )
      - record: job:ib_probe_failures:increase15m
        expr: |
          sum by (cluster, job, reason) (
            sum by (cluster, job, instance, reason) (increase(ib_probe_failures_total[15m]))
            and on (cluster, job, instance) topk by (cluster, instance) (1, ib_node_info)
          )

  - name: ib-dashboards-fabric
    interval: 3m
    rules:
      - record: fabric:ib_problems:count
        expr: count by (cluster, problem) (group by (cluster, cable, problem) (ib_fabric_problem))

      # The busier direction of each cable between switches, as a share of its payload rate.
      - record: fabric:ib_load_ratio:max
        expr: max by (cluster) (cable:ib_used_bytes_per_second:sum / (cable:ib_payload_bytes_per_second:sum > 0))
      - record: fabric:ib_load_ratio:p95
        expr: quantile by (cluster) (0.95, cable:ib_used_bytes_per_second:sum / (cable:ib_payload_bytes_per_second:sum > 0))
      - record: fabric:ib_load_ratio:median
        expr: quantile by (cluster) (0.5, cable:ib_used_bytes_per_second:sum / (cable:ib_payload_bytes_per_second:sum > 0))
