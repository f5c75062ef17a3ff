# Side ports, whose rule says "severity: warning".
rule_files: [../links.yml, ../problems.yml, ../cards.yml, ../errors.yml, ../paths.yml, ../fabric.yml, ../diskless.yml]
evaluation_interval: 1m
tests:
  - name: each problem that would page is a warning under its usual name
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n3", device="mlx5_0", port="1", problem="link_flapping", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n4", device="mlx5_0", port="1", problem="link_errors", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n5", device="mlx5_0", port="1", problem="no_subnet_manager", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n6", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n7", device="mlx5_0", problem="pcie_degraded", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n8", device="mlx5_0", problem="device_missing", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n9", device="mlx5_0", problem="device_unresponsive", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n10", device="mlx5_0", problem="device_failed", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n11", device="mlx5_0", problem="verbs_missing", severity="warning"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_0", port="1", severity="warning"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n7", device="mlx5_0", severity="warning"}', values: '1x40'}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded", severity="warning"}', value: 1}
          - {labels: '{alertname="IBLinkDown", severity="warning"}', value: 1}
          - {labels: '{alertname="IBLinkFlapping", severity="warning"}', value: 1}
          - {labels: '{alertname="IBLinkErrors", severity="warning"}', value: 1}
          - {labels: '{alertname="IBNoSubnetManager", severity="warning"}', value: 1}
          - {labels: '{alertname="IBPortUnreachable", severity="warning"}', value: 1}
          - {labels: '{alertname="IBPCIeDegraded", severity="warning"}', value: 1}
          - {labels: '{alertname="IBDeviceMissing", severity="warning"}', value: 1}
          - {labels: '{alertname="IBDeviceUnresponsive", severity="warning"}', value: 1}
          - {labels: '{alertname="IBDeviceFailed", severity="warning"}', value: 1}
          - {labels: '{alertname="IBVerbsMissing", severity="warning"}', value: 1}
      - {eval_time: 30m, expr: 'count_over_time(ALERTS{severity="critical", alertstate="firing"}[30m])', exp_samples: []}
    alert_rule_test:
      - eval_time: 5m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_degraded, severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 runs slower than it should
              description: The config makes this a side port, so jobs can go on. Reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded
      - eval_time: 5m
        alertname: IBPCIeDegraded
        exp_alerts:
          - exp_labels: {node: n7, instance: n7, device: mlx5_0, problem: pcie_degraded, severity: warning}
            exp_annotations:
              summary: n7 mlx5_0 is behind a PCIe link that trained low
              description: The card has only side ports. `ib_exporter check` on the node names the hop to reseat.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpciedegraded
      - eval_time: 5m
        alertname: IBDeviceMissing
        exp_alerts:
          - exp_labels: {node: n8, instance: n8, device: mlx5_0, problem: device_missing, severity: warning}
            exp_annotations:
              summary: n8 has lost mlx5_0
              description: Look for the card in `lspci` and for the cause in `dmesg`.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdevicemissing

  - name: side ports that die together are no outage, and hide no other dead link
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '0x4 1x35'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '0x4 1x35'}
      - {series: 'ib_problem{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '0x4 1x35'}
      - {series: 'ib_problem{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '0x4 1x35'}
      - {series: 'ib_problem{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x35'}
    promql_expr_test:
      - eval_time: 10m
        expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDown", severity="warning"}', value: 4}
          - {labels: '{alertname="IBLinkDown", severity="critical"}', value: 1}

  - name: a page ends when its port becomes a side port
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '_x10 1x30'}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDown", severity="critical"}', value: 1}
      - eval_time: 13m
        expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDown", severity="warning"}', value: 1}

  - name: what only a sweep finds on a side port's cable is a warning, and on the next cable a page
    interval: 1m
    input_series:
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '1x40'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_0", port="1", severity="warning"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="2", cable="0x01:2", problem="link_errors", severity="critical"}', values: '1x40'}
      - {series: 'ib_neighbor_info{instance="n2", device="mlx5_0", port="1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="2"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n2", device="mlx5_0", port="1", severity="warning"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="3", cable="0x01:3", problem="no_subnet_manager", severity="critical"}', values: '1x40'}
      - {series: 'ib_neighbor_info{instance="n3", device="mlx5_0", port="1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="3"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n3", device="mlx5_0", port="1", severity="warning"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="4", cable="0x01:4", problem="link_errors", severity="critical"}', values: '1x40'}
      - {series: 'ib_neighbor_info{instance="n4", device="mlx5_0", port="1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="4"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n4", device="mlx5_1", port="1", severity="warning"}', values: '1x40'}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDegraded", severity="warning"}', value: 1}
          - {labels: '{alertname="IBFabricBitErrors", severity="warning"}', value: 1}
          - {labels: '{alertname="IBFabricLinkInactive", severity="warning"}', value: 1}
          - {labels: '{alertname="IBFabricBitErrors", severity="critical"}', value: 1}
    alert_rule_test:
      - eval_time: 10m
        alertname: IBFabricLinkDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: link_degraded, severity: warning}
            exp_annotations:
              summary: Cable 0x01:1 runs slower than it should
              description: The host's config makes this a side port, so jobs can go on. Reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded

  - name: a switch that passes no data pages only if it serves other ports than side ports
    interval: 1m
    input_series:
      - {series: 'ib_probe_path_bad{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1"}', values: '1x40'}
      - {series: 'ib_probe_bad_path_info{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="m1", peer_device="mlx5_0", peer_port="1", rail="storage", state="dead", switch_id="a", peer_switch_id="a1", first_switch_id="a"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_0", port="1", severity="warning"}', values: '1x40'}
      - {series: 'ib_probe_path_bad{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="m2", peer_device="mlx5_0", peer_port="1"}', values: '1x40'}
      - {series: 'ib_probe_bad_path_info{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="m2", peer_device="mlx5_0", peer_port="1", rail="storage", state="dead", switch_id="a", peer_switch_id="a2", first_switch_id="a"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n2", device="mlx5_0", port="1", severity="warning"}', values: '1x40'}
      - {series: 'ib_probe_path_bad{instance="n3", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1"}', values: '1x40'}
      - {series: 'ib_probe_bad_path_info{instance="n3", device="mlx5_0", port="1", transport="rdma", peer="m3", peer_device="mlx5_0", peer_port="1", rail="storage", state="dead", switch_id="a", peer_switch_id="a3", first_switch_id="a"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n3", device="mlx5_0", port="1", severity="warning"}', values: '1x40'}
      - {series: 'ib_probe_path_bad{instance="n1", device="mlx5_1", port="1", transport="rdma", peer="m1", peer_device="mlx5_1", peer_port="1"}', values: '1x40'}
      - {series: 'ib_probe_bad_path_info{instance="n1", device="mlx5_1", port="1", transport="rdma", peer="m1", peer_device="mlx5_1", peer_port="1", rail="compute", state="dead", switch_id="b", peer_switch_id="b1", first_switch_id="b"}', values: '1x40'}
      - {series: 'ib_probe_path_bad{instance="n2", device="mlx5_1", port="1", transport="rdma", peer="m2", peer_device="mlx5_1", peer_port="1"}', values: '1x40'}
      - {series: 'ib_probe_bad_path_info{instance="n2", device="mlx5_1", port="1", transport="rdma", peer="m2", peer_device="mlx5_1", peer_port="1", rail="compute", state="dead", switch_id="b", peer_switch_id="b2", first_switch_id="b"}', values: '1x40'}
      - {series: 'ib_probe_path_bad{instance="n3", device="mlx5_1", port="1", transport="rdma", peer="m3", peer_device="mlx5_1", peer_port="1"}', values: '1x40'}
      - {series: 'ib_probe_bad_path_info{instance="n3", device="mlx5_1", port="1", transport="rdma", peer="m3", peer_device="mlx5_1", peer_port="1", rail="compute", state="dead", switch_id="b", peer_switch_id="b3", first_switch_id="b"}', values: '1x40'}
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
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_0", port="1", severity="warning"}', values: '1x40'}
      - {series: 'ib_probe_switch_in_doubt{instance="n1", device="mlx5_0", port="1", rail="storage"}', values: '1x40'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n2", device="mlx5_0", port="1", severity="warning"}', values: '1x40'}
      - {series: 'ib_probe_switch_in_doubt{instance="n2", device="mlx5_0", port="1", rail="storage"}', values: '1x40'}
      - {series: 'ib_problem{instance="n3", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n3", device="mlx5_0", port="1", severity="warning"}', values: '1x40'}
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
      - {series: 'ib_problem{instance="n1", device="mlx5_0", problem="device_missing", severity="warning"}', values: '1x40'}
      - {series: 'ib_probe_path_bad{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="n1", peer_device="mlx5_0", peer_port="1"}', values: '1x40'}
      - {series: 'ib_probe_bad_path_info{instance="n2", device="mlx5_0", port="1", transport="rdma", peer="n1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow"}', values: '1x40'}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBDeviceMissing", severity="warning"}', value: 1}

  - name: a diskless host that has forgotten a side card or its rate is a warning
    interval: 1m
    input_series:
      - {series: 'ib_history_persistent{instance="n1"}', values: '0x40'}
      - {series: 'ib_devices{instance="n1"}', values: '3x9 2x30'}
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_0", severity="warning"}', values: '1x9 stale'}
      - {series: 'ib_history_persistent{instance="n2"}', values: '0x40'}
      - {series: 'ib_devices{instance="n2"}', values: '3x40'}
      - {series: 'ib_max_severity_info{instance="n2", device="mlx5_0", port="1", severity="warning"}', values: '1x40'}
      - {series: 'ib_max_severity_info{instance="n2", device="mlx5_1", port="1", severity="warning"}', values: '1x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x9 25e9x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_1", port="1"}', values: '50e9x9 0x30'}
      # This one still remembers its card.
      - {series: 'ib_history_persistent{instance="n3"}', values: '0x40'}
      - {series: 'ib_devices{instance="n3"}', values: '3x9 2x30'}
      - {series: 'ib_max_severity_info{instance="n3", device="mlx5_0", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n3", device="mlx5_0", problem="device_missing", severity="warning"}', values: '0x9 1x30'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBDeviceMissing", severity="warning"}', value: 2}
          - {labels: '{alertname="IBLinkDegraded", severity="warning"}', value: 1}
          - {labels: '{alertname="IBLinkDown", severity="warning"}', value: 1}
      - {eval_time: 30m, expr: 'count_over_time(ALERTS{severity="critical", alertstate="firing"}[30m])', exp_samples: []}

  - name: a diskless host that has lost another card too still pages
    interval: 1m
    input_series:
      - {series: 'ib_history_persistent{instance="n1"}', values: '0x40'}
      - {series: 'ib_devices{instance="n1"}', values: '3x9 1x30'}
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_0", severity="warning"}', values: '1x9 stale'}
      - {series: 'ib_history_persistent{instance="n2"}', values: '0x40'}
      - {series: 'ib_devices{instance="n2"}', values: '3x9 1x30'}
      - {series: 'ib_max_severity_info{instance="n2", device="mlx5_0", severity="warning"}', values: '1x40'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", problem="device_missing", severity="warning"}', values: '0x9 1x30'}
      - {series: 'ib_history_persistent{instance="n3"}', values: '0x40'}
      - {series: 'ib_devices{instance="n3"}', values: '3x9 2x30'}
      - {series: 'ib_max_severity_info{instance="n3", device="mlx5_0", severity="warning"}', values: '1x40'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBDeviceMissing", severity="critical"}', value: 3}
          - {labels: '{alertname="IBDeviceMissing", severity="warning"}', value: 1}
