# Many bad paths or ports with one cause.
rule_files: [../base.yml, ../incidents.yml, ../paths.yml]
evaluation_interval: 1m
tests:
  - name: slow uplinks name their leaf, and no path
    interval: 1m
    input_series:
      - {series: 'ib_port_switch_info{instance="m1", device="mlx5_0", port="1", switch="leaf-m", switch_id="m"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="m1", device="mlx5_0", port="1", rail="r0", switch_id="m"}', values: '3x60'}
      - {series: 'ib_port_switch_info{instance="a1", device="mlx5_0", port="1", switch="leaf-a", switch_id="a"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="a1", device="mlx5_0", port="1", rail="r0", switch_id="a"}', values: '3x60'}
      - {series: 'ib_port_switch_info{instance="b1", device="mlx5_0", port="1", switch="leaf-b", switch_id="b"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="b1", device="mlx5_0", port="1", rail="r0", switch_id="b"}', values: '3x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="a1/mlx5_0/1", severity="warning", end="m1/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="a1/mlx5_0/1", severity="warning", end="a1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="b1/mlx5_0/1", severity="warning", end="m2/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="b1/mlx5_0/1", severity="warning", end="b1/mlx5_0/1", switch_id="b", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a2", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="m3/mlx5_0/1", severity="warning", end="a2/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a2", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="m3/mlx5_0/1", severity="warning", end="m3/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
    alert_rule_test:
      - {eval_time: 15m, alertname: IBSwitchPathsBad, exp_alerts: []}
      - eval_time: 17m
        alertname: IBSwitchPathsBad
        exp_alerts:
          - exp_labels: {switch: leaf-m, switch_id: m, severity: warning}
            exp_annotations:
              summary: '3 paths through the switch leaf-m are slow'
              description: 'No port can be blamed for them, and this switch is what they share. Check its uplinks, then the switch itself.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibswitchpathsbad
    promql_expr_test:
      - eval_time: 28m
        expr: count by (alertname) (ALERTS{alertstate="firing", alertname=~"IB.*(Path|Paths)Bad|IBPort.*|IBHostSlow|IBBandwidth.*"})
        exp_samples:
          - {labels: '{alertname="IBSwitchPathsBad"}', value: 1}

  - name: dead uplinks page
    interval: 1m
    input_series:
      - {series: 'ib_port_switch_info{instance="m1", device="mlx5_0", port="1", switch="leaf-m", switch_id="m"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="m1", device="mlx5_0", port="1", rail="r0", switch_id="m"}', values: '3x60'}
      - {series: 'ib_port_switch_info{instance="a1", device="mlx5_0", port="1", switch="leaf-a", switch_id="a"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="a1", device="mlx5_0", port="1", rail="r0", switch_id="a"}', values: '3x60'}
      - {series: 'ib_port_switch_info{instance="b1", device="mlx5_0", port="1", switch="leaf-b", switch_id="b"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="b1", device="mlx5_0", port="1", rail="r0", switch_id="b"}', values: '3x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="a1/mlx5_0/1", severity="critical", end="m1/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="a1/mlx5_0/1", severity="critical", end="a1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="b1/mlx5_0/1", severity="critical", end="m2/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="b1/mlx5_0/1", severity="critical", end="b1/mlx5_0/1", switch_id="b", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a2", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="m3/mlx5_0/1", severity="critical", end="a2/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a2", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="m3/mlx5_0/1", severity="critical", end="m3/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBSwitchPathsBad
        exp_alerts:
          - exp_labels: {switch: leaf-m, switch_id: m, severity: critical}
            exp_annotations:
              summary: '3 paths through the switch leaf-m pass no data'
              description: 'No port can be blamed for them, and this switch is what they share. Check its uplinks, then the switch itself.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibswitchpathsbad
    promql_expr_test:
      - eval_time: 28m
        expr: count by (alertname) (ALERTS{alertstate="firing", alertname=~"IB.*(Path|Paths)Bad|IBPort.*|IBHostSlow|IBBandwidth.*"})
        exp_samples:
          - {labels: '{alertname="IBSwitchPathsBad"}', value: 1}

  - name: of only two leaves, one is named
    interval: 1m
    input_series:
      - {series: 'ib_port_switch_info{instance="a1", device="mlx5_0", port="1", switch="leaf-a", switch_id="a"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="a1", device="mlx5_0", port="1", rail="r0", switch_id="a"}', values: '3x60'}
      - {series: 'ib_port_switch_info{instance="b1", device="mlx5_0", port="1", switch="leaf-b", switch_id="b"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="b1", device="mlx5_0", port="1", rail="r0", switch_id="b"}', values: '3x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="b1/mlx5_0/1", severity="warning", end="a1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="b1/mlx5_0/1", severity="warning", end="b1/mlx5_0/1", switch_id="b", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="b2", device="mlx5_0", port="1", transport="rdma", peer="a2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="a2/mlx5_0/1", severity="warning", end="b2/mlx5_0/1", switch_id="b", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="b2", device="mlx5_0", port="1", transport="rdma", peer="a2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="a2/mlx5_0/1", severity="warning", end="a2/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="b1", device="mlx5_0", port="1", transport="rdma", peer="a2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="a2/mlx5_0/1", severity="warning", end="b1/mlx5_0/1", switch_id="b", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="b1", device="mlx5_0", port="1", transport="rdma", peer="a2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="a2/mlx5_0/1", severity="warning", end="a2/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
    alert_rule_test:
      - eval_time: 17m
        alertname: IBSwitchPathsBad
        exp_alerts:
          - exp_labels: {switch: leaf-a, switch_id: a, severity: warning}
            exp_annotations:
              summary: '3 paths through the switch leaf-a are slow'
              description: 'No port can be blamed for them, and this switch is what they share. Check its uplinks, then the switch itself. They all lead to one other switch, which may as well be the cause.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibswitchpathsbad
    promql_expr_test:
      - eval_time: 28m
        expr: count by (alertname) (ALERTS{alertstate="firing", alertname=~"IB.*(Path|Paths)Bad|IBPort.*|IBHostSlow|IBBandwidth.*"})
        exp_samples:
          - {labels: '{alertname="IBSwitchPathsBad"}', value: 1}

  - name: the paths of one port do not name its switch
    interval: 1m
    input_series:
      - {series: 'ib_port_switch_info{instance="m1", device="mlx5_0", port="1", switch="leaf-m", switch_id="m"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="m1", device="mlx5_0", port="1", rail="r0", switch_id="m"}', values: '3x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="a1/mlx5_0/1", severity="warning", end="m1/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="a1/mlx5_0/1", severity="warning", end="a1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="b1/mlx5_0/1", severity="warning", end="m1/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="b1/mlx5_0/1", severity="warning", end="b1/mlx5_0/1", switch_id="b", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="m1/mlx5_0/1", severity="warning", end="c1/mlx5_0/1", switch_id="c", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="m1/mlx5_0/1", severity="warning", end="m1/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
    promql_expr_test:
      - eval_time: 28m
        expr: count by (alertname) (ALERTS{alertstate="firing", alertname=~"IB.*(Path|Paths)Bad|IBPort.*|IBHostSlow|IBBandwidth.*"})
        exp_samples:
          - {labels: '{alertname="IBPathBad"}', value: 3}

  - name: unless it is the only port there
    interval: 1m
    input_series:
      - {series: 'ib_port_switch_info{instance="m1", device="mlx5_0", port="1", switch="leaf-m", switch_id="m"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="m1", device="mlx5_0", port="1", rail="r0", switch_id="m"}', values: '0x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="a1/mlx5_0/1", severity="warning", end="m1/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="a1/mlx5_0/1", severity="warning", end="a1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="b1/mlx5_0/1", severity="warning", end="m1/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="b1/mlx5_0/1", severity="warning", end="b1/mlx5_0/1", switch_id="b", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="m1/mlx5_0/1", severity="warning", end="c1/mlx5_0/1", switch_id="c", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="m1/mlx5_0/1", severity="warning", end="m1/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
    promql_expr_test:
      - eval_time: 28m
        expr: count by (alertname) (ALERTS{alertstate="firing", alertname=~"IB.*(Path|Paths)Bad|IBPort.*|IBHostSlow|IBBandwidth.*"})
        exp_samples:
          - {labels: '{alertname="IBSwitchPathsBad"}', value: 1}

  - name: eight paths whose switches are unknown are their rail's, until half an hour after they end
    interval: 1m
    input_series:
      - {series: 'ib_probe_path_end_bad_seconds{instance="n0", device="mlx5_0", port="1", transport="rdma", peer="p0", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p0/mlx5_0/1", severity="warning", end="n0/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n0", device="mlx5_0", port="1", transport="rdma", peer="p0", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p0/mlx5_0/1", severity="warning", end="p0/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_node_info{instance="n0", node="n0"}', values: '1x70'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="p1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p1/mlx5_0/1", severity="warning", end="n1/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="p1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p1/mlx5_0/1", severity="warning", end="p1/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x70'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="p2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p2/mlx5_0/1", severity="warning", end="n2/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="p2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p2/mlx5_0/1", severity="warning", end="p2/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x70'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n3", device="mlx5_0", port="1", transport="rdma", peer="p3", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p3/mlx5_0/1", severity="warning", end="n3/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n3", device="mlx5_0", port="1", transport="rdma", peer="p3", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p3/mlx5_0/1", severity="warning", end="p3/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x70'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n4", device="mlx5_0", port="1", transport="rdma", peer="p4", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p4/mlx5_0/1", severity="warning", end="n4/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n4", device="mlx5_0", port="1", transport="rdma", peer="p4", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p4/mlx5_0/1", severity="warning", end="p4/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_node_info{instance="n4", node="n4"}', values: '1x70'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n5", device="mlx5_0", port="1", transport="rdma", peer="p5", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p5/mlx5_0/1", severity="warning", end="n5/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n5", device="mlx5_0", port="1", transport="rdma", peer="p5", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p5/mlx5_0/1", severity="warning", end="p5/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_node_info{instance="n5", node="n5"}', values: '1x70'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n6", device="mlx5_0", port="1", transport="rdma", peer="p6", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p6/mlx5_0/1", severity="warning", end="n6/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n6", device="mlx5_0", port="1", transport="rdma", peer="p6", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p6/mlx5_0/1", severity="warning", end="p6/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_node_info{instance="n6", node="n6"}', values: '1x70'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n7", device="mlx5_0", port="1", transport="rdma", peer="p7", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p7/mlx5_0/1", severity="warning", end="n7/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n7", device="mlx5_0", port="1", transport="rdma", peer="p7", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="p7/mlx5_0/1", severity="warning", end="p7/mlx5_0/1"}', values: '0+60x25 stale'}
      - {series: 'ib_node_info{instance="n7", node="n7"}', values: '1x70'}
    alert_rule_test:
      - {eval_time: 15m, alertname: IBRailPathsBad, exp_alerts: []}
      - eval_time: 50m
        alertname: IBRailPathsBad
        exp_alerts:
          - exp_labels: {rail: r0, severity: warning}
            exp_annotations:
              summary: 'Many paths of the rail r0 are slow'
              description: 'No one switch can be named. Look for a bad spine, for congestion and, where switches are not known, for a leaf that they share.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibrailpathsbad
      - {eval_time: 60m, alertname: IBRailPathsBad, exp_alerts: []}
    promql_expr_test:
      - eval_time: 28m
        expr: count by (alertname) (ALERTS{alertstate="firing", alertname=~"IB.*(Path|Paths)Bad|IBPort.*|IBHostSlow|IBBandwidth.*"})
        exp_samples:
          - {labels: '{alertname="IBRailPathsBad"}', value: 1}

  - name: three dead ports whose switch is in doubt are one page, and a lone slow one alerts as itself
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n0", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n0", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x60'}
      - {series: 'ib_probe_switch_in_doubt{instance="n0", device="mlx5_0", port="1", rail="r0"}', values: '1x60'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x60'}
      - {series: 'ib_probe_switch_in_doubt{instance="n1", device="mlx5_0", port="1", rail="r0"}', values: '1x60'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x60'}
      - {series: 'ib_probe_switch_in_doubt{instance="n2", device="mlx5_0", port="1", rail="r0"}', values: '1x60'}
      - {series: 'ib_incident{instance="n4", device="mlx5_0", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n4", device="mlx5_0", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_probe_switch_in_doubt{instance="n4", device="mlx5_0", port="1", rail="r0"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 4m, alertname: IBPortSlow, exp_alerts: []}
      - eval_time: 6m
        alertname: IBRailPathsBad
        exp_alerts:
          - exp_labels: {rail: r0, severity: critical}
            exp_annotations:
              summary: '3 ports of the rail r0 pass no data at once: probably a switch'
              description: 'No one switch can be named. Look for a bad spine, for congestion and, where switches are not known, for a leaf that they share. Blamed: n0, n1, n2, n4'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibrailpathsbad
    promql_expr_test:
      - eval_time: 28m
        expr: count by (alertname) (ALERTS{alertstate="firing", alertname=~"IB.*(Path|Paths)Bad|IBPort.*|IBHostSlow|IBBandwidth.*"})
        exp_samples:
          - {labels: '{alertname="IBRailPathsBad"}', value: 1}
          - {labels: '{alertname="IBPortSlow"}', value: 1}

  - name: peers that were never reached are one notice
    interval: 1m
    input_series:
      - {series: 'ib_probe_peers_never_reached{instance="n0", device="mlx5_0", port="1", rail="r0"}', values: '2x60'}
      - {series: 'ib_probe_peers_never_reached{instance="n1", device="mlx5_0", port="1", rail="r1"}', values: '2x60'}
    alert_rule_test:
      - {eval_time: 20m, alertname: IBPeersNeverReached, exp_alerts: []}
      - eval_time: 33m
        alertname: IBPeersNeverReached
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: '2 ports have peers that they have never reached, and probe others instead'
              description: 'The peer list holds several networks, or leaves that no spine joins. If that is intended, give each network a rail of its own.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpeersneverreached

  - name: ports that take turns to lose two probes to a new peer are no notice
    interval: 1m
    input_series:
      - {series: 'ib_probe_peers_never_reached{instance="n0", device="mlx5_0", port="1", rail="r0"}', values: '1x10 stale'}
      - {series: 'ib_probe_peers_never_reached{instance="n1", device="mlx5_0", port="1", rail="r0"}', values: '_x15 1x10 stale'}
      - {series: 'ib_probe_peers_never_reached{instance="n2", device="mlx5_0", port="1", rail="r0"}', values: '_x30 1x10 stale'}
    promql_expr_test:
      - {eval_time: 60m, expr: 'last_over_time(ALERTS{alertname="IBPeersNeverReached"}[1h])', exp_samples: []}

  - name: ports that are declared together and measured apart, but not on different rails
    interval: 1m
    input_series:
      - {series: 'ib_port_switch_info{instance="n1", device="mlx5_0", port="1", switch_id="0x1"}', values: '1x60'}
      - {series: 'ib_port_declared_switch_info{instance="n1", device="mlx5_0", port="1", rail="r0", declared_switch="su1", declared_switch_id="su1"}', values: '1x60'}
      - {series: 'ib_port_switch_info{instance="n2", device="mlx5_0", port="1", switch_id="0x2"}', values: '1x60'}
      - {series: 'ib_port_declared_switch_info{instance="n2", device="mlx5_0", port="1", rail="r0", declared_switch="su1", declared_switch_id="su1"}', values: '1x60'}
      - {series: 'ib_port_switch_info{instance="n3", device="mlx5_0", port="1", switch_id="0x3"}', values: '1x60'}
      - {series: 'ib_port_declared_switch_info{instance="n3", device="mlx5_0", port="1", rail="r0", declared_switch="su2", declared_switch_id="su2"}', values: '1x60'}
      - {series: 'ib_port_switch_info{instance="n4", device="mlx5_0", port="1", switch_id="0x3"}', values: '1x60'}
      - {series: 'ib_port_declared_switch_info{instance="n4", device="mlx5_0", port="1", rail="r0", declared_switch="su2", declared_switch_id="su2"}', values: '1x60'}
      - {series: 'ib_port_switch_info{instance="n3", device="mlx5_1", port="1", switch_id="0x4"}', values: '1x60'}
      - {series: 'ib_port_declared_switch_info{instance="n3", device="mlx5_1", port="1", rail="r1", declared_switch="su2", declared_switch_id="su2"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 20m, alertname: IBTopologyMismatch, exp_alerts: []}
      - eval_time: 33m
        alertname: IBTopologyMismatch
        exp_alerts:
          - exp_labels: {declared_switch: su1, severity: warning}
            exp_annotations:
              summary: 'Ports that are declared to be on su1 are on different switches, on 1 of the rails'
              description: 'A cable is in the wrong switch, or the topology is out of date. The probes go by what is measured.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibtopologymismatch

  - name: ports that are held or have an incident are no evidence against their switch, at either end
    interval: 1m
    input_series:
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="a1/mlx5_0/1", severity="critical", end="m1/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="a1/mlx5_0/1", severity="critical", end="a1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="b1/mlx5_0/1", severity="critical", end="m2/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="b1/mlx5_0/1", severity="critical", end="b1/mlx5_0/1", switch_id="b", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="m3/mlx5_0/1", severity="critical", end="c1/mlx5_0/1", switch_id="c", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="m3/mlx5_0/1", severity="critical", end="m3/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_port_excused{instance="m1", device="mlx5_0", port="1", port_id="m1/mlx5_0/1"}', values: '1x60'}
      - {series: 'ib_probe_port_excused{instance="m3", device="mlx5_0", port="1", port_id="m3/mlx5_0/1"}', values: '1x60'}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname, node) (last_over_time(ALERTS{alertstate="firing", alertname=~"IB.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBPathBad", node="m2"}', value: 1}

  - name: a second dead leaf is a page of its own, and leaves the first one's alone
    interval: 1m
    input_series:
      - {series: 'ib_probe_mates{instance="a1", device="mlx5_0", port="1", rail="r0", switch_id="a"}', values: '3x60'}
      - {series: 'ib_port_switch_info{instance="a1", device="mlx5_0", port="1", switch="a", switch_id="a"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="b1", device="mlx5_0", port="1", rail="r0", switch_id="b"}', values: '3x60'}
      - {series: 'ib_port_switch_info{instance="b1", device="mlx5_0", port="1", switch="b", switch_id="b"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="c1", device="mlx5_0", port="1", rail="r0", switch_id="c"}', values: '3x60'}
      - {series: 'ib_port_switch_info{instance="c1", device="mlx5_0", port="1", switch="c", switch_id="c"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="m1", device="mlx5_0", port="1", rail="r0", switch_id="m"}', values: '3x60'}
      - {series: 'ib_port_switch_info{instance="m1", device="mlx5_0", port="1", switch="m", switch_id="m"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="n1", device="mlx5_0", port="1", rail="r0", switch_id="n"}', values: '3x60'}
      - {series: 'ib_port_switch_info{instance="n1", device="mlx5_0", port="1", switch="n", switch_id="n"}', values: '1x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="a1/mlx5_0/1", severity="critical", end="m1/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="a1/mlx5_0/1", severity="critical", end="a1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="b1/mlx5_0/1", severity="critical", end="m2/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="b1/mlx5_0/1", severity="critical", end="b1/mlx5_0/1", switch_id="b", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="m3/mlx5_0/1", severity="critical", end="c1/mlx5_0/1", switch_id="c", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="m3/mlx5_0/1", severity="critical", end="m3/mlx5_0/1", switch_id="m", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n0", device="mlx5_0", port="1", transport="rdma", peer="d0", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="d0/mlx5_0/1", severity="critical", end="n0/mlx5_0/1", switch_id="n", switch_order="2"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n0", device="mlx5_0", port="1", transport="rdma", peer="d0", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="d0/mlx5_0/1", severity="critical", end="d0/mlx5_0/1", switch_id="d", switch_order="1"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="e1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="e1/mlx5_0/1", severity="critical", end="n1/mlx5_0/1", switch_id="n", switch_order="2"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="e1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="e1/mlx5_0/1", severity="critical", end="e1/mlx5_0/1", switch_id="e", switch_order="1"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="f2", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="f2/mlx5_0/1", severity="critical", end="n2/mlx5_0/1", switch_id="n", switch_order="2"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="f2", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="f2/mlx5_0/1", severity="critical", end="f2/mlx5_0/1", switch_id="f", switch_order="1"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n3", device="mlx5_0", port="1", transport="rdma", peer="d3", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="d3/mlx5_0/1", severity="critical", end="n3/mlx5_0/1", switch_id="n", switch_order="2"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n3", device="mlx5_0", port="1", transport="rdma", peer="d3", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="d3/mlx5_0/1", severity="critical", end="d3/mlx5_0/1", switch_id="d", switch_order="1"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n4", device="mlx5_0", port="1", transport="rdma", peer="e4", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="e4/mlx5_0/1", severity="critical", end="n4/mlx5_0/1", switch_id="n", switch_order="2"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n4", device="mlx5_0", port="1", transport="rdma", peer="e4", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="e4/mlx5_0/1", severity="critical", end="e4/mlx5_0/1", switch_id="e", switch_order="1"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n5", device="mlx5_0", port="1", transport="rdma", peer="f5", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="f5/mlx5_0/1", severity="critical", end="n5/mlx5_0/1", switch_id="n", switch_order="2"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n5", device="mlx5_0", port="1", transport="rdma", peer="f5", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="f5/mlx5_0/1", severity="critical", end="f5/mlx5_0/1", switch_id="f", switch_order="1"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n6", device="mlx5_0", port="1", transport="rdma", peer="d6", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="d6/mlx5_0/1", severity="critical", end="n6/mlx5_0/1", switch_id="n", switch_order="2"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n6", device="mlx5_0", port="1", transport="rdma", peer="d6", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="d6/mlx5_0/1", severity="critical", end="d6/mlx5_0/1", switch_id="d", switch_order="1"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n7", device="mlx5_0", port="1", transport="rdma", peer="e7", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="e7/mlx5_0/1", severity="critical", end="n7/mlx5_0/1", switch_id="n", switch_order="2"}', values: '_x15 0+60x45'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n7", device="mlx5_0", port="1", transport="rdma", peer="e7", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="e7/mlx5_0/1", severity="critical", end="e7/mlx5_0/1", switch_id="e", switch_order="1"}', values: '_x15 0+60x45'}
    promql_expr_test:
      - eval_time: 40m
        expr: count by (alertname, switch) (last_over_time(ALERTS{alertstate="firing", alertname=~"IB.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBSwitchPathsBad", switch="m"}', value: 1}
          - {labels: '{alertname="IBSwitchPathsBad", switch="n"}', value: 1}
      - eval_time: 40m
        expr: min(count_over_time(ALERTS{alertstate="firing", switch="m"}[1510s])) >= bool 25
        exp_samples:
          - {labels: '{}', value: 1}

  - name: four dead leaves are one page for their rail
    interval: 1m
    input_series:
      - {series: 'ib_probe_path_end_bad_seconds{instance="a0", device="mlx5_0", port="1", transport="rdma", peer="fara0", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fara0/mlx5_0/1", severity="critical", end="a0/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a0", device="mlx5_0", port="1", transport="rdma", peer="fara0", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fara0/mlx5_0/1", severity="critical", end="fara0/mlx5_0/1", switch_id="za0", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a1", device="mlx5_0", port="1", transport="rdma", peer="fara1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fara1/mlx5_0/1", severity="critical", end="a1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a1", device="mlx5_0", port="1", transport="rdma", peer="fara1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fara1/mlx5_0/1", severity="critical", end="fara1/mlx5_0/1", switch_id="za1", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a2", device="mlx5_0", port="1", transport="rdma", peer="fara2", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fara2/mlx5_0/1", severity="critical", end="a2/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a2", device="mlx5_0", port="1", transport="rdma", peer="fara2", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fara2/mlx5_0/1", severity="critical", end="fara2/mlx5_0/1", switch_id="za2", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="b0", device="mlx5_0", port="1", transport="rdma", peer="farb0", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farb0/mlx5_0/1", severity="critical", end="b0/mlx5_0/1", switch_id="b", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="b0", device="mlx5_0", port="1", transport="rdma", peer="farb0", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farb0/mlx5_0/1", severity="critical", end="farb0/mlx5_0/1", switch_id="zb0", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="b1", device="mlx5_0", port="1", transport="rdma", peer="farb1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farb1/mlx5_0/1", severity="critical", end="b1/mlx5_0/1", switch_id="b", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="b1", device="mlx5_0", port="1", transport="rdma", peer="farb1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farb1/mlx5_0/1", severity="critical", end="farb1/mlx5_0/1", switch_id="zb1", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="b2", device="mlx5_0", port="1", transport="rdma", peer="farb2", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farb2/mlx5_0/1", severity="critical", end="b2/mlx5_0/1", switch_id="b", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="b2", device="mlx5_0", port="1", transport="rdma", peer="farb2", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farb2/mlx5_0/1", severity="critical", end="farb2/mlx5_0/1", switch_id="zb2", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c0", device="mlx5_0", port="1", transport="rdma", peer="farc0", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farc0/mlx5_0/1", severity="critical", end="c0/mlx5_0/1", switch_id="c", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c0", device="mlx5_0", port="1", transport="rdma", peer="farc0", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farc0/mlx5_0/1", severity="critical", end="farc0/mlx5_0/1", switch_id="zc0", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="farc1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farc1/mlx5_0/1", severity="critical", end="c1/mlx5_0/1", switch_id="c", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="farc1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farc1/mlx5_0/1", severity="critical", end="farc1/mlx5_0/1", switch_id="zc1", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c2", device="mlx5_0", port="1", transport="rdma", peer="farc2", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farc2/mlx5_0/1", severity="critical", end="c2/mlx5_0/1", switch_id="c", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="c2", device="mlx5_0", port="1", transport="rdma", peer="farc2", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="farc2/mlx5_0/1", severity="critical", end="farc2/mlx5_0/1", switch_id="zc2", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="d0", device="mlx5_0", port="1", transport="rdma", peer="fard0", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fard0/mlx5_0/1", severity="critical", end="d0/mlx5_0/1", switch_id="d", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="d0", device="mlx5_0", port="1", transport="rdma", peer="fard0", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fard0/mlx5_0/1", severity="critical", end="fard0/mlx5_0/1", switch_id="zd0", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="d1", device="mlx5_0", port="1", transport="rdma", peer="fard1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fard1/mlx5_0/1", severity="critical", end="d1/mlx5_0/1", switch_id="d", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="d1", device="mlx5_0", port="1", transport="rdma", peer="fard1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fard1/mlx5_0/1", severity="critical", end="fard1/mlx5_0/1", switch_id="zd1", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="d2", device="mlx5_0", port="1", transport="rdma", peer="fard2", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fard2/mlx5_0/1", severity="critical", end="d2/mlx5_0/1", switch_id="d", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="d2", device="mlx5_0", port="1", transport="rdma", peer="fard2", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", port_id="fard2/mlx5_0/1", severity="critical", end="fard2/mlx5_0/1", switch_id="zd2", switch_order="2"}', values: '0+60x60'}
    promql_expr_test:
      - eval_time: 40m
        expr: count by (alertname, severity) (last_over_time(ALERTS{alertstate="firing", alertname=~"IB.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBRailPathsBad", severity="critical"}', value: 1}

  - name: ports that were folded into their rail stay so while their hosts are off
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n0", node="n0"}', values: '1x14 stale'}
      - {series: 'up{instance="n0"}', values: '1x14 0x45'}
      - {series: 'ib_incident{instance="n0", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x14 stale'}
      - {series: 'ib_incident_info{instance="n0", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x14 stale'}
      - {series: 'ib_probe_switch_in_doubt{instance="n0", device="mlx5_0", port="1", rail="r0"}', values: '1x14 stale'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x14 stale'}
      - {series: 'up{instance="n1"}', values: '1x14 0x45'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x14 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x14 stale'}
      - {series: 'ib_probe_switch_in_doubt{instance="n1", device="mlx5_0", port="1", rail="r0"}', values: '1x14 stale'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x14 stale'}
      - {series: 'up{instance="n2"}', values: '1x14 0x45'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x14 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x14 stale'}
      - {series: 'ib_probe_switch_in_doubt{instance="n2", device="mlx5_0", port="1", rail="r0"}', values: '1x14 stale'}
    promql_expr_test:
      - eval_time: 50m
        expr: count by (alertname, severity) (last_over_time(ALERTS{alertstate="firing", alertname=~"IB.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBRailPathsBad", severity="critical"}', value: 1}
      - eval_time: 50m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBRailPathsBad"}', value: 1}

  - name: a switch that passes no data pages only if it serves other ports than side ports
    interval: 1m
    input_series:
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1", rail="storage", state="dead", port_id="m1/mlx5_0/1", severity="warning", end="n1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1", rail="storage", state="dead", port_id="m1/mlx5_0/1", severity="warning", end="m1/mlx5_0/1", switch_id="a1", switch_order="2"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="m2", peer_device="mlx5_0", peer_port="1", rail="storage", state="dead", port_id="m2/mlx5_0/1", severity="warning", end="n2/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="m2", peer_device="mlx5_0", peer_port="1", rail="storage", state="dead", port_id="m2/mlx5_0/1", severity="warning", end="m2/mlx5_0/1", switch_id="a2", switch_order="2"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n3", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="storage", state="dead", port_id="m3/mlx5_0/1", severity="warning", end="n3/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n3", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="storage", state="dead", port_id="m3/mlx5_0/1", severity="warning", end="m3/mlx5_0/1", switch_id="a3", switch_order="2"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_1", port="1", transport="rdma", peer="m1", peer_device="mlx5_1", peer_port="1", rail="compute", state="dead", port_id="m1/mlx5_1/1", severity="critical", end="n1/mlx5_1/1", switch_id="b", switch_order="1"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_1", port="1", transport="rdma", peer="m1", peer_device="mlx5_1", peer_port="1", rail="compute", state="dead", port_id="m1/mlx5_1/1", severity="critical", end="m1/mlx5_1/1", switch_id="b1", switch_order="2"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_1", port="1", transport="rdma", peer="m2", peer_device="mlx5_1", peer_port="1", rail="compute", state="dead", port_id="m2/mlx5_1/1", severity="critical", end="n2/mlx5_1/1", switch_id="b", switch_order="1"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_1", port="1", transport="rdma", peer="m2", peer_device="mlx5_1", peer_port="1", rail="compute", state="dead", port_id="m2/mlx5_1/1", severity="critical", end="m2/mlx5_1/1", switch_id="b2", switch_order="2"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n3", device="mlx5_1", port="1", transport="rdma", peer="m3", peer_device="mlx5_1", peer_port="1", rail="compute", state="dead", port_id="m3/mlx5_1/1", severity="critical", end="n3/mlx5_1/1", switch_id="b", switch_order="1"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n3", device="mlx5_1", port="1", transport="rdma", peer="m3", peer_device="mlx5_1", peer_port="1", rail="compute", state="dead", port_id="m3/mlx5_1/1", severity="critical", end="m3/mlx5_1/1", switch_id="b3", switch_order="2"}', values: '0+60x40'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBSwitchPathsBad", severity="warning"}', value: 1}
          - {labels: '{alertname="IBSwitchPathsBad", severity="critical"}', value: 1}
      - eval_time: 20m
        expr: group by (switch) (ALERTS{severity="critical"})
        exp_samples: [{labels: '{switch="b"}', value: 1}]

  - name: a dead rail of side ports is one warning
    interval: 1m
    input_series:
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_0", port="1", severity="warning"}', values: '1x60'}
      - {series: 'ib_max_severity_info{instance="n2", device="mlx5_0", port="1", severity="warning"}', values: '1x60'}
      - {series: 'ib_max_severity_info{instance="n3", device="mlx5_0", port="1", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x40'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x40'}
      - {series: 'ib_probe_switch_in_doubt{instance="n1", device="mlx5_0", port="1", rail="storage"}', values: '1x40'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x40'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x40'}
      - {series: 'ib_probe_switch_in_doubt{instance="n2", device="mlx5_0", port="1", rail="storage"}', values: '1x40'}
      - {series: 'ib_incident{instance="n3", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x40'}
      - {series: 'ib_incident_info{instance="n3", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x40'}
      - {series: 'ib_probe_switch_in_doubt{instance="n3", device="mlx5_0", port="1", rail="storage"}', values: '1x40'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBRailPathsBad", severity="warning"}', value: 1}
      - {eval_time: 30m, expr: 'count_over_time(ALERTS{severity="critical", alertstate="firing"}[30m])', exp_samples: []}
    alert_rule_test:
      - eval_time: 20m
        alertname: IBRailPathsBad
        exp_alerts:
          - exp_labels: {rail: storage, severity: warning}
            exp_annotations:
              summary: Many paths between side ports of the rail storage pass no data
              description: "No one switch can be named. Look for a bad spine, for congestion and, where switches are not known, for a leaf that they share. Blamed: n1, n2, n3"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibrailpathsbad

  - name: a lost side card explains its partners' paths
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x40'}
      - {series: 'ib_probe_port_excused{instance="n1", device="mlx5_0", port="1", port_id="n1/mlx5_0/1"}', values: '1x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="n1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="n1/mlx5_0/1", severity="warning", end="n2/mlx5_0/1"}', values: '0+60x40'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="n1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="n1/mlx5_0/1", severity="warning", end="n1/mlx5_0/1"}', values: '0+60x40'}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: a dead path in a cluster of two is one page, which names both ends
    interval: 1m
    input_series:
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", peer="n2", rail="r0", state="dead", port_id="n2/mlx5_0/1", severity="critical", end="n1/mlx5_0/1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", peer="n2", rail="r0", state="dead", port_id="n2/mlx5_0/1", severity="critical", end="n2/mlx5_0/1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_0", port="1", peer="n1", rail="r0", state="dead", port_id="n1/mlx5_0/1", severity="critical", end="n2/mlx5_0/1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n2", device="mlx5_0", port="1", peer="n1", rail="r0", state="dead", port_id="n1/mlx5_0/1", severity="critical", end="n1/mlx5_0/1"}', values: '0+60x60'}
      - {series: 'ib_probe_peers{instance="n1"}', values: '2x60'}
      - {series: 'ib_probe_peers{instance="n2"}', values: '2x60'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBRailPathsBad
        exp_alerts:
          - exp_labels: {rail: r0, severity: critical}
            exp_annotations:
              summary: 'No data passes between n1/mlx5_0/1 and n2/mlx5_0/1: either may be at fault'
              description: 'No one switch can be named. Look for a bad spine, for congestion and, where switches are not known, for a leaf that they share.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibrailpathsbad

  - name: the page for a switch with one port names that port too
    interval: 1m
    input_series:
      - {series: 'ib_probe_path_end_bad_seconds{instance="a1", device="mlx5_0", port="1", peer="b1", rail="r0", state="dead", port_id="b1/mlx5_0/1", severity="critical", end="a1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a1", device="mlx5_0", port="1", peer="b1", rail="r0", state="dead", port_id="b1/mlx5_0/1", severity="critical", end="b1/mlx5_0/1", switch_id="b", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a1", device="mlx5_0", port="1", peer="c1", rail="r0", state="dead", port_id="c1/mlx5_0/1", severity="critical", end="a1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a1", device="mlx5_0", port="1", peer="c1", rail="r0", state="dead", port_id="c1/mlx5_0/1", severity="critical", end="c1/mlx5_0/1", switch_id="c", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a1", device="mlx5_0", port="1", peer="d1", rail="r0", state="dead", port_id="d1/mlx5_0/1", severity="critical", end="a1/mlx5_0/1", switch_id="a", switch_order="1"}', values: '0+60x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="a1", device="mlx5_0", port="1", peer="d1", rail="r0", state="dead", port_id="d1/mlx5_0/1", severity="critical", end="d1/mlx5_0/1", switch_id="d", switch_order="2"}', values: '0+60x60'}
      - {series: 'ib_probe_mates{instance="a1", device="mlx5_0", port="1", rail="r0", switch_id="a"}', values: '0x60'}
      - {series: 'ib_port_switch_info{instance="a1", device="mlx5_0", port="1", switch="a", switch_id="a"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="b1", device="mlx5_0", port="1", rail="r0", switch_id="b"}', values: '0x60'}
      - {series: 'ib_port_switch_info{instance="b1", device="mlx5_0", port="1", switch="b", switch_id="b"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="c1", device="mlx5_0", port="1", rail="r0", switch_id="c"}', values: '0x60'}
      - {series: 'ib_port_switch_info{instance="c1", device="mlx5_0", port="1", switch="c", switch_id="c"}', values: '1x60'}
      - {series: 'ib_probe_mates{instance="d1", device="mlx5_0", port="1", rail="r0", switch_id="d"}', values: '0x60'}
      - {series: 'ib_port_switch_info{instance="d1", device="mlx5_0", port="1", switch="d", switch_id="d"}', values: '1x60'}
    alert_rule_test:
      - eval_time: 12m
        alertname: IBSwitchPathsBad
        exp_alerts:
          - exp_labels: {switch: a, switch_id: a, severity: critical}
            exp_annotations:
              summary: '3 paths through the switch a pass no data: the fault is in it or in its only port, a1/mlx5_0/1'
              description: 'No port can be blamed for them, and this switch is what they share. Check its uplinks, then the switch itself.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibswitchpathsbad

  - name: a rail is low when over a quarter of its ports are far below their ceilings
    interval: 1m
    input_series:
      - {series: 'ib_probe_mates{instance="n0", device="mlx5_0", port="1", rail="r0"}', values: '0x60'}
      - {series: 'ib_probe_mates{instance="n1", device="mlx5_0", port="1", rail="r0"}', values: '0x60'}
      - {series: 'ib_probe_mates{instance="n2", device="mlx5_0", port="1", rail="r0"}', values: '0x60'}
      - {series: 'ib_probe_mates{instance="n3", device="mlx5_0", port="1", rail="r0"}', values: '0x60'}
      - {series: 'ib_probe_mates{instance="n0", device="mlx5_1", port="1", rail="r1"}', values: '0x60'}
      - {series: 'ib_probe_mates{instance="n1", device="mlx5_1", port="1", rail="r1"}', values: '0x60'}
      - {series: 'ib_probe_mates{instance="n2", device="mlx5_1", port="1", rail="r1"}', values: '0x60'}
      - {series: 'ib_probe_mates{instance="n3", device="mlx5_1", port="1", rail="r1"}', values: '0x60'}
      - {series: 'ib_probe_below_ceiling{instance="n0", device="mlx5_0", port="1", rail="r0"}', values: '1x60'}
      - {series: 'ib_probe_below_ceiling{instance="n1", device="mlx5_0", port="1", rail="r0"}', values: '1x60'}
      - {series: 'ib_probe_below_ceiling{instance="n0", device="mlx5_1", port="1", rail="r1"}', values: '1x60'}
    alert_rule_test:
      - eval_time: 12m
        alertname: IBRailPathsBad
        exp_alerts:
          - exp_labels: {rail: r0, severity: warning}
            exp_annotations:
              summary: 'Many ports of the rail r0 reach under 75% of their ceiling: it may be a setting of the hosts'
              description: 'No one switch can be named. Look for a bad spine, for congestion and, where switches are not known, for a leaf that they share.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibrailpathsbad
