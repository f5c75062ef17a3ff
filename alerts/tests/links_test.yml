# A slow link and a dead link.
rule_files: [../links.yml]
evaluation_interval: 1m
tests:
  - name: a downgrade pages within five minutes with its rates and neighbor, and clears
    interval: 1m
    input_series:
      - {series: 'ib_node_info{job="any", instance="10.0.0.17:19315", rack="r3", node="gpu017"}', values: '1x20'}
      - {series: 'ib_problem{job="any", instance="10.0.0.17:19315", rack="r3", device="mlx5_2", port="1", problem="link_degraded", severity="critical"}', values: '0x4 1x9 0x5'}
      - {series: 'ib_rate_bytes_per_second{job="any", instance="10.0.0.17:19315", rack="r3", device="mlx5_2", port="1"}', values: '50e9x4 25e9x9 50e9x5'}
      - {series: 'ib_expected_rate_bytes_per_second{job="any", instance="10.0.0.17:19315", rack="r3", device="mlx5_2", port="1"}', values: '50e9x20'}
      - {series: 'ib_expected_rate_info{job="any", instance="10.0.0.17:19315", rack="r3", device="mlx5_2", port="1", source="history"}', values: '1x20'}
      - {series: 'ib_neighbor_info{job="any", instance="10.0.0.17:19315", rack="r3", device="mlx5_2", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '1x20'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBLinkDegraded, exp_alerts: []}
      - eval_time: 7m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: gpu017, instance: "10.0.0.17:19315", rack: r3, device: mlx5_2, port: "1", problem: link_degraded, severity: critical}
            exp_annotations:
              summary: gpu017 mlx5_2 port 1 runs at 200 Gb/s, expected 400 Gb/s (history); cabled to leaf-03 port 17
              description: Jobs on this node run at the pace of this link. Drain the node, then reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded
      - {eval_time: 15m, alertname: IBLinkDegraded, exp_alerts: []}

  - name: it needs no neighbor, nor even a node name
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '1x10'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '312.5e6x10'}
      - {series: 'ib_expected_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '1.25e9x10'}
      - {series: 'ib_expected_rate_info{instance="n1", device="mlx5_0", port="1", source="width"}', values: '1x10'}
    alert_rule_test:
      - eval_time: 2m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_degraded, severity: critical}
            exp_annotations:
              summary: n1 mlx5_0 port 1 runs at 2.5 Gb/s, expected 10 Gb/s (width)
              description: Jobs on this node run at the pace of this link. Drain the node, then reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded

  - name: two jobs, and info labels that change without going stale, leave one unbroken alert
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1", job="a"}', values: '1x60'}
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical", job="a"}', values: '1x20'}
      - {series: 'ib_expected_rate_info{instance="n1", device="mlx5_0", port="1", job="a", source="history"}', values: '1x4'}
      - {series: 'ib_expected_rate_info{instance="n1", device="mlx5_0", port="1", job="a", source="neighbor"}', values: '_x5 1x15'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="old name", neighbor_guid="0x03", neighbor_port="17", job="a"}', values: '_x3 1x3'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17", job="a"}', values: '_x7 1x13'}
      - {series: 'ib_node_info{instance="n1", node="n1", job="b"}', values: '1x60'}
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical", job="b"}', values: '1x20'}
      - {series: 'ib_expected_rate_info{instance="n1", device="mlx5_0", port="1", job="b", source="history"}', values: '1x4'}
      - {series: 'ib_expected_rate_info{instance="n1", device="mlx5_0", port="1", job="b", source="neighbor"}', values: '_x5 1x15'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="old name", neighbor_guid="0x03", neighbor_port="17", job="b"}', values: '_x3 1x3'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17", job="b"}', values: '_x7 1x13'}
    promql_expr_test:
      - eval_time: 20m
        expr: count(count_over_time(ALERTS{alertstate="firing"}[30m]))
        exp_samples:
          - {labels: '{}', value: 1}
      - eval_time: 20m
        expr: sum(count_over_time(ALERTS{alertstate="firing"}[30m]))
        exp_samples:
          - {labels: '{}', value: 19}

  - name: a page outlasts a short absence of its exporter, but not a long one
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x4 stale _x3 1x3 stale'}
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '1x4 stale _x3 1x3 stale'}
    alert_rule_test:
      - eval_time: 8m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_degraded, severity: critical}
            exp_annotations:
              summary: n1 mlx5_0 port 1 runs slower than it should
              description: Jobs on this node run at the pace of this link. Drain the node, then reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded
      - {eval_time: 24m, alertname: IBLinkDegraded, exp_alerts: []}
    promql_expr_test:
      - eval_time: 12m
        expr: sum(count_over_time(ALERTS{alertstate="firing"}[30m]))
        exp_samples:
          - {labels: '{}', value: 11}

  - name: a problem that ended while Prometheus was restarting does not linger into a page
    interval: 30s
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'port:ib_problem:active{node="n1", instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_ 1'}
    promql_expr_test:
      - eval_time: 10m
        expr: count_over_time(ALERTS{alertstate="firing"}[10m])
        exp_samples: []

  - name: a dead link pages, with the neighbor that a sweep knows; an ignored port does not
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x9 0x5'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1"}', values: '1x20'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x20'}
      - {series: 'ib_fabric_link_info{instance="sweeper", guid="0xa1", port="1", type="host", neighbor_guid="0x03", neighbor_port="17"}', values: '1x20'}
      - {series: 'ib_problem{instance="n1", device="mlx5_9", port="1", problem="link_down", severity="critical"}', values: '1x20'}
      - {series: 'ib_port_ignored{instance="n1", device="mlx5_9", port="1"}', values: '1x20'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBLinkDown, exp_alerts: []}
      - eval_time: 7m
        alertname: IBLinkDown
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_down, port_id: "n1/mlx5_0/1", severity: critical}
            exp_annotations:
              summary: n1 mlx5_0 port 1 is down; cabled to 0x03 port 17
              description: The port has been active before, or the config says that it must be. Check the cable and the switch port.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdown
      - {eval_time: 15m, alertname: IBLinkDown, exp_alerts: []}
