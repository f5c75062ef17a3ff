# All files at once, readers before what they read, and no info series: a
# relabel rule may have dropped them.
rule_files: [../*.yml]
group_eval_order: [ib-problems, ib-probes, ib-fleet, ib-fabric, ib-links, ib-counters, ib-diskless]
evaluation_interval: 1m
tests:
  - name: each problem raises its alert within five minutes
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="d0", problem="link_degraded", severity="critical"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d1", problem="link_down", severity="critical"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d2", problem="link_outlier", severity="warning"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d3", problem="link_capped", severity="warning"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d4", problem="link_flapping", severity="critical"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d5", problem="no_subnet_manager", severity="critical"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d6", problem="pcie_degraded", severity="warning"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d7", problem="device_missing", severity="critical"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d8", problem="device_unresponsive", severity="critical"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d9", problem="driver_missing", severity="warning"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d10", problem="probe_unreachable", severity="critical"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d11", problem="probe_slow", severity="warning"}', values: '1x5'}
      - {series: 'ib_problem{instance="n1", device="d12", problem="bond_degraded", severity="warning"}', values: '1x5'}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname, severity, device) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded", severity="critical", device="d0"}', value: 1}
          - {labels: '{alertname="IBLinkDown", severity="critical", device="d1"}', value: 1}
          - {labels: '{alertname="IBLinkOutlier", severity="warning", device="d2"}', value: 1}
          - {labels: '{alertname="IBLinkCapped", severity="warning", device="d3"}', value: 1}
          - {labels: '{alertname="IBLinkFlapping", severity="critical", device="d4"}', value: 1}
          - {labels: '{alertname="IBNoSubnetManager", severity="critical", device="d5"}', value: 1}
          - {labels: '{alertname="IBPCIeDegraded", severity="warning", device="d6"}', value: 1}
          - {labels: '{alertname="IBDeviceMissing", severity="critical", device="d7"}', value: 1}
          - {labels: '{alertname="IBDeviceUnresponsive", severity="critical", device="d8"}', value: 1}
          - {labels: '{alertname="IBDriverMissing", severity="warning", device="d9"}', value: 1}
          - {labels: '{alertname="IBPortUnreachable", severity="critical", device="d10"}', value: 1}
          - {labels: '{alertname="IBPortSlow", severity="warning", device="d11"}', value: 1}
          - {labels: '{alertname="IBBondDegraded", severity="warning", device="d12"}', value: 1}

  - name: errors, a bad path and a diskless host's slow link are named by their instance
    interval: 1m
    input_series:
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x26'}
      - {series: 'ib_symbol_error_total{instance="n1", device="mlx5_0", port="1"}', values: '0+1000x26'}
      - {series: 'ib_probe_path_bad{instance="n2", device="mlx5_0", port="1", peer="n1"}', values: '1x26'}
      - {series: 'ib_probe_bad_path_info{instance="n2", device="mlx5_0", port="1", peer="n1", rail="r0", state="slow"}', values: '1x26'}
      - {series: 'ib_history_persistent{instance="n3"}', values: '0x26'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '50e9x9 25e9x16'}
    promql_expr_test:
      - eval_time: 26m
        expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBSymbolErrors", node="n1"}', value: 1}
          - {labels: '{alertname="IBPathBad", node="n2"}', value: 1}
          - {labels: '{alertname="IBLinkDegraded", node="n3"}', value: 1}
      - eval_time: 26m
        expr: max(port:ib_watched:info)
        exp_samples:
          - {labels: '{}', value: 1}
