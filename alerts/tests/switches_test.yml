# Many bad paths or ports with one cause.
rule_files: [../links.yml, ../paths.yml]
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
      - {series: 'ib_probe_path_bad{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="m", peer_switch_id="a", first_switch_id="a"}', values: '1x60'}
      - {series: 'ib_probe_path_bad{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="m", peer_switch_id="b", first_switch_id="b"}', values: '1x60'}
      - {series: 'ib_probe_path_bad{instance="a2", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="a2", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="a", peer_switch_id="m", first_switch_id="a"}', values: '1x60'}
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
      - {series: 'ib_probe_path_bad{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", switch_id="m", peer_switch_id="a", first_switch_id="a"}', values: '1x60'}
      - {series: 'ib_probe_path_bad{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="m2", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", switch_id="m", peer_switch_id="b", first_switch_id="b"}', values: '1x60'}
      - {series: 'ib_probe_path_bad{instance="a2", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="a2", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="r0", state="dead", switch_id="a", peer_switch_id="m", first_switch_id="a"}', values: '1x60'}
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
      - {series: 'ib_probe_path_bad{instance="a1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="a1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="a", peer_switch_id="b", first_switch_id="a"}', values: '1x60'}
      - {series: 'ib_probe_path_bad{instance="b2", device="mlx5_0", port="1", transport="rdma", peer="a2", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="b2", device="mlx5_0", port="1", transport="rdma", peer="a2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="b", peer_switch_id="a", first_switch_id="a"}', values: '1x60'}
      - {series: 'ib_probe_path_bad{instance="b1", device="mlx5_0", port="1", transport="rdma", peer="a2", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="b1", device="mlx5_0", port="1", transport="rdma", peer="a2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="b", peer_switch_id="a", first_switch_id="a"}', values: '1x60'}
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
      - {series: 'ib_probe_path_bad{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="m", peer_switch_id="a", first_switch_id="a"}', values: '1x60'}
      - {series: 'ib_probe_path_bad{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="m", peer_switch_id="b", first_switch_id="b"}', values: '1x60'}
      - {series: 'ib_probe_path_bad{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="c", peer_switch_id="m", first_switch_id="c"}', values: '1x60'}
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
      - {series: 'ib_probe_path_bad{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="a1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="m", peer_switch_id="a", first_switch_id="a"}', values: '1x60'}
      - {series: 'ib_probe_path_bad{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="m1", device="mlx5_0", port="1", transport="rdma", peer="b1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="m", peer_switch_id="b", first_switch_id="b"}', values: '1x60'}
      - {series: 'ib_probe_path_bad{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1"}', values: '1x60'}
      - {series: 'ib_probe_bad_path_info{instance="c1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", switch_id="c", peer_switch_id="m", first_switch_id="c"}', values: '1x60'}
    promql_expr_test:
      - eval_time: 28m
        expr: count by (alertname) (ALERTS{alertstate="firing", alertname=~"IB.*(Path|Paths)Bad|IBPort.*|IBHostSlow|IBBandwidth.*"})
        exp_samples:
          - {labels: '{alertname="IBSwitchPathsBad"}', value: 1}

  - name: eight paths whose switches are unknown are their rail's, until half an hour after they end
    interval: 1m
    input_series:
      - {series: 'ib_probe_path_bad{instance="n0", device="mlx5_0", port="1", transport="rdma", peer="p0", peer_device="mlx5_0", peer_port="1"}', values: '1x25 0x60'}
      - {series: 'ib_probe_bad_path_info{instance="n0", device="mlx5_0", port="1", transport="rdma", peer="p0", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow"}', values: '1x25 stale'}
      - {series: 'ib_node_info{instance="n0", node="n0"}', values: '1x70'}
      - {series: 'ib_probe_path_bad{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="p1", peer_device="mlx5_0", peer_port="1"}', values: '1x25 0x60'}
      - {series: 'ib_probe_bad_path_info{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="p1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow"}', values: '1x25 stale'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x70'}
      - {series: 'ib_probe_path_bad{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="p2", peer_device="mlx5_0", peer_port="1"}', values: '1x25 0x60'}
      - {series: 'ib_probe_bad_path_info{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="p2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow"}', values: '1x25 stale'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x70'}
      - {series: 'ib_probe_path_bad{instance="n3", device="mlx5_0", port="1", transport="rdma", peer="p3", peer_device="mlx5_0", peer_port="1"}', values: '1x25 0x60'}
      - {series: 'ib_probe_bad_path_info{instance="n3", device="mlx5_0", port="1", transport="rdma", peer="p3", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow"}', values: '1x25 stale'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x70'}
      - {series: 'ib_probe_path_bad{instance="n4", device="mlx5_0", port="1", transport="rdma", peer="p4", peer_device="mlx5_0", peer_port="1"}', values: '1x25 0x60'}
      - {series: 'ib_probe_bad_path_info{instance="n4", device="mlx5_0", port="1", transport="rdma", peer="p4", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow"}', values: '1x25 stale'}
      - {series: 'ib_node_info{instance="n4", node="n4"}', values: '1x70'}
      - {series: 'ib_probe_path_bad{instance="n5", device="mlx5_0", port="1", transport="rdma", peer="p5", peer_device="mlx5_0", peer_port="1"}', values: '1x25 0x60'}
      - {series: 'ib_probe_bad_path_info{instance="n5", device="mlx5_0", port="1", transport="rdma", peer="p5", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow"}', values: '1x25 stale'}
      - {series: 'ib_node_info{instance="n5", node="n5"}', values: '1x70'}
      - {series: 'ib_probe_path_bad{instance="n6", device="mlx5_0", port="1", transport="rdma", peer="p6", peer_device="mlx5_0", peer_port="1"}', values: '1x25 0x60'}
      - {series: 'ib_probe_bad_path_info{instance="n6", device="mlx5_0", port="1", transport="rdma", peer="p6", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow"}', values: '1x25 stale'}
      - {series: 'ib_node_info{instance="n6", node="n6"}', values: '1x70'}
      - {series: 'ib_probe_path_bad{instance="n7", device="mlx5_0", port="1", transport="rdma", peer="p7", peer_device="mlx5_0", peer_port="1"}', values: '1x25 0x60'}
      - {series: 'ib_probe_bad_path_info{instance="n7", device="mlx5_0", port="1", transport="rdma", peer="p7", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow"}', values: '1x25 stale'}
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
      - {series: 'ib_problem{instance="n0", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x60'}
      - {series: 'ib_probe_switch_in_doubt{instance="n0", device="mlx5_0", port="1", rail="r0"}', values: '1x60'}
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x60'}
      - {series: 'ib_probe_switch_in_doubt{instance="n1", device="mlx5_0", port="1", rail="r0"}', values: '1x60'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x60'}
      - {series: 'ib_probe_switch_in_doubt{instance="n2", device="mlx5_0", port="1", rail="r0"}', values: '1x60'}
      - {series: 'ib_problem{instance="n4", device="mlx5_0", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_probe_switch_in_doubt{instance="n4", device="mlx5_0", port="1", rail="r0"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 13m, alertname: IBPortSlow, exp_alerts: []}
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
