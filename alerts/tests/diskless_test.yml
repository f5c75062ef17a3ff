# Hosts that forget their history at each boot.
rule_files: [../links.yml, ../diskless.yml]
evaluation_interval: 1m
tests:
  - name: a host that boots slower, with a dead port and without a card, pages after its boot grace
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x30'}
      - {series: 'ib_history_persistent{instance="n1"}', values: '0x9 stale _x2 0x30'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x25'}
      - {series: 'ib_devices{instance="n1"}', values: '3x9 stale _x2 2x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x9 stale _x2 25e9x30'}
      - {series: 'ib_expected_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x9 stale _x2 25e9x30'}
      - {series: 'ib_expected_rate_info{instance="n1", device="mlx5_0", port="1", source="history"}', values: '1x9 stale _x2 1x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_1", port="1"}', values: '50e9x9 stale _x2 0x30'}
      # A spare port, never up.
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_2", port="1"}', values: '0x9 stale _x2 0x30'}
    alert_rule_test:
      - eval_time: 17m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_degraded, severity: critical}
            exp_annotations:
              summary: n1 mlx5_0 port 1 runs at 200 Gb/s, expected 400 Gb/s (7-day best)
              description: Jobs on this node run at the pace of this link. Drain the node, then reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded
      - {eval_time: 19m, alertname: IBLinkDown, exp_alerts: []}
      - eval_time: 22m
        alertname: IBLinkDown
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_1, port: "1", problem: link_down, port_id: "n1/mlx5_1/1", severity: critical}
            exp_annotations:
              summary: n1 mlx5_1 port 1 is down
              description: The port has been active before, or the config says that it must be. Check the cable and the switch port.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdown
    promql_expr_test:
      - eval_time: 17m
        expr: port:ib_problem:active{problem="device_missing"}
        exp_samples: []
      - eval_time: 22m
        expr: count by (node) (port:ib_problem:active{problem="device_missing"})
        exp_samples:
          - {labels: '{node="n1"}', value: 1}

  - name: silent for a host with a disk, a rate in the config, a port that trains late and virtual functions that go
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_history_persistent{instance="n1"}', values: '1x30'}
      - {series: 'ib_devices{instance="n1"}', values: '3x9 2x20'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x9 25e9x20'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_history_persistent{instance="n2"}', values: '0x30'}
      - {series: 'ib_boot_grace{instance="n2"}', values: '0x9 1x4 0x15'}
      - {series: 'ib_devices{instance="n2"}', values: '3x9 2x20'}
      - {series: 'ib_device_virtual_function{instance="n2", device="mlx5_5"}', values: '1x9 stale'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x9 25e9x20'}
      - {series: 'ib_expected_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '25e9x30'}
      - {series: 'ib_expected_rate_info{instance="n2", device="mlx5_0", port="1", source="config"}', values: '1x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_1", port="1"}', values: '50e9x9 0x3 50e9x16'}
    promql_expr_test:
      - eval_time: 30m
        expr: count_over_time(port:ib_problem:active[30m])
        exp_samples: []


  - name: a pod that takes two functions is no loss
    interval: 1m
    input_series:
      - {series: 'ib_history_persistent{instance="n1"}', values: '0x40'}
      - {series: 'ib_devices{instance="n1"}', values: '4x9 2x30'}
      - {series: 'ib_devices_elsewhere{instance="n1"}', values: '0x9 2x30'}
    promql_expr_test:
      - {eval_time: 30m, expr: 'max(instance:ib_diskless_devices:count)', exp_samples: [{labels: '{}', value: 4}]}
    alert_rule_test:
      - {eval_time: 30m, alertname: IBDeviceMissing, exp_alerts: []}
