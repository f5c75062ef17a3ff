# Hosts that lose their history. Most reboot from minute 10 to 13, and have a boot grace until minute 18.
rule_files: [../base.yml, ../diskless.yml, ../incidents.yml]
group_eval_order: [ib-base, ib-diskless, ib-incidents, ib-problems-now]
evaluation_interval: 1m
tests:
  - name: a host that boots slower, with a dead port and without a card, pages after its boot grace
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_devices{instance="n1"}', values: '3x9 stale _x2 2x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x9 stale _x2 25e9x45'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_1", port="1"}', values: '50e9x9 stale _x2 0x45'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_1", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="spare", port="1"}', values: '0x9 stale _x2 0x45'}
      - {series: 'ib_port_role_info{instance="n1", device="spare", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '1x58'}
    alert_rule_test:
      - eval_time: 19m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_degraded, severity: critical, switch: leaf-03}
            exp_annotations:
              summary: "n1 mlx5_0 port 1 runs at 200 Gb/s, expected 400 Gb/s (7-day best); cabled to leaf-03 port 17"
              description: "The node has forgotten its past, so only Prometheus sees this. Repair it, or accept it with `ib_exporter forget`."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded
      - {eval_time: 18m, alertname: IBLinkDown, exp_alerts: []}
      - {eval_time: 18m, alertname: IBDeviceMissing, exp_alerts: []}
      - eval_time: 28m
        alertname: IBLinkDown
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_1, port: "1", problem: link_down, port_id: n1/mlx5_1/1, severity: critical}
            exp_annotations:
              summary: "n1 mlx5_1 port 1 is down"
              description: "The node has forgotten its past, so only Prometheus sees this. Repair it, or accept it with `ib_exporter forget`."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdown
      - eval_time: 28m
        alertname: IBDeviceMissing
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, problem: device_missing, severity: critical}
            exp_annotations:
              summary: "n1 has fewer RDMA devices than its 7-day best"
              description: "The node has forgotten its past, so only Prometheus sees this. Repair it, or accept it with `ib_exporter forget`."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdevicemissing

  - name: nothing for a host that remembers, a declared or ignored port, one that trains late, a bond, or what is no cable
    interval: 1m
    input_series:
      - {series: 'up{instance="disk"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="disk", node="disk"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="disk"}', values: '9000+60x9 stale _x2 9780+60x45'}
      - {series: 'ib_boot_grace{instance="disk"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_devices{instance="disk"}', values: '3x9 stale _x2 2x45'}
      - {series: 'ib_rate_bytes_per_second{instance="disk", device="mlx5_0", port="1"}', values: '50e9x9 stale _x2 25e9x45'}
      - {series: 'ib_port_role_info{instance="disk", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="declared", port="1"}', values: '50e9x9 stale _x2 25e9x45'}
      - {series: 'ib_port_role_info{instance="n1", device="declared", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_expected_rate_info{instance="n1", device="declared", port="1", source="config"}', values: '_x13 1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="ignored", port="1"}', values: '50e9x9 stale _x2 0x45'}
      - {series: 'ib_port_role_info{instance="n1", device="ignored", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_port_ignored{instance="n1", device="ignored", port="1"}', values: '_x13 1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="late", port="1"}', values: '50e9x9 stale _x2 0x3 50e9x41'}
      - {series: 'ib_port_role_info{instance="n1", device="late", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="bond", port="1"}', values: '50e9x9 stale _x2 25e9x45'}
      - {series: 'ib_port_role_info{instance="n1", device="bond", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_netdev_bond_members_up{instance="n1", device="bond", port="1"}', values: '2x9 stale _x2 1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="plane", port="1"}', values: '50e9x9 stale _x2 0x45'}
      - {series: 'ib_port_role_info{instance="n1", device="plane", port="1", role="internal"}', values: '1x9 stale _x2 1x45'}
    promql_expr_test:
      - eval_time: 35m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[35m]))
        exp_samples: []
      - eval_time: 35m
        expr: count(last_over_time(port:ib_rate_bytes_per_second:noted[1h]))
        exp_samples:
          - {labels: '{}', value: 5}

  - name: nor for a virtual function that goes, or functions that a pod takes
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_devices{instance="n1"}', values: '3x9 stale _x2 2x45'}
      - {series: 'ib_device_virtual_function{instance="n1", device="mlx5_5"}', values: '1x9 stale'}
      - {series: 'up{instance="n2"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n2"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_devices{instance="n2"}', values: '4x9 stale _x2 2x45'}
      - {series: 'ib_devices_elsewhere{instance="n2"}', values: '0x9 stale _x2 2x45'}
    promql_expr_test:
      - eval_time: 35m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[35m]))
        exp_samples: []
      - eval_time: 35m
        expr: min by (instance) (min_over_time(instance:ib_inventory:noted{of="devices"}[1h]))
        exp_samples:
          - {labels: '{instance="n1"}', value: 2}
          - {labels: '{instance="n2"}', value: 4}

  - name: a side port or card is a warning, but a host that has lost another card too pages
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_devices{instance="n1"}', values: '3x9 stale _x2 2x45'}
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_7", severity="warning"}', values: '1x9 stale'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x9 stale _x2 25e9x45'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_0", port="1", severity="warning"}', values: '1x9 stale _x2 1x45'}
      - {series: 'up{instance="n2"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n2"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_devices{instance="n2"}', values: '3x9 stale _x2 1x45'}
      - {series: 'ib_max_severity_info{instance="n2", device="mlx5_7", severity="warning"}', values: '1x9 stale'}
    promql_expr_test:
      - eval_time: 35m
        expr: count by (alertname, node, severity) (count_over_time(ALERTS{alertstate="firing"}[35m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded", node="n1", severity="warning"}', value: 1}
          - {labels: '{alertname="IBDeviceMissing", node="n1", severity="warning"}', value: 1}
          - {labels: '{alertname="IBDeviceMissing", node="n2", severity="critical"}', value: 1}

  - name: a forgotten incident is one unbroken page until the rate is back
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x2 1x7 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical", switch="a"}', values: '_x2 1x7 stale'}
      - {series: 'ib_incident_wanted_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x2 50e9x7 stale'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '25e9x9 stale _x2 25e9x19 50e9x25'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
    promql_expr_test:
      - eval_time: 58m
        expr: count by (switch) (count_over_time(ALERTS{alertstate="firing"}[58m]))
        exp_samples:
          - {labels: '{switch="a"}', value: 1}
      - eval_time: 58m
        expr: sum(count_over_time(ALERTS{alertstate="firing"}[58m]))
        exp_samples:
          - {labels: '{}', value: 36}

  - name: or until a person accepts it, or declares the rate
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x2 1x7 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical", switch="a"}', values: '_x2 1x7 stale'}
      - {series: 'ib_incident_wanted_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x2 50e9x7 stale'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '25e9x9 stale _x2 25e9x45'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_port_accepted_age_seconds{instance="n1", device="mlx5_0", port="1"}', values: '_x30 0+60x28'}
      - {series: 'up{instance="n2"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n2"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x2 1x7 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_degraded", severity="critical", switch="a"}', values: '_x2 1x7 stale'}
      - {series: 'ib_incident_wanted_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x2 50e9x7 stale'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '25e9x9 stale _x2 25e9x45'}
      - {series: 'ib_port_role_info{instance="n2", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_expected_rate_info{instance="n2", device="mlx5_0", port="1", source="config"}', values: '_x30 1x28'}
    promql_expr_test:
      - eval_time: 29m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 2}
      - eval_time: 40m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 58m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[58m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 2}

  - name: a forgotten incident speaks for the one that the new history opens
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x2 1x7 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical", switch="a"}', values: '_x2 1x7 stale'}
      - {series: 'ib_incident_wanted_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x2 50e9x7 stale'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '25e9x9 stale _x2 0x45'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x20 1x38 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x20 1x38 stale'}
    promql_expr_test:
      - eval_time: 58m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[58m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 1}
      - eval_time: 58m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 1}

  - name: a forgotten card stays missing until a person accepts its loss
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_devices{instance="n1"}', values: '3x4 2x4 stale _x2 2x45'}
      - {series: 'ib_incident{instance="n1", device="mlx5_2", problem="device_missing", severity="critical"}', values: '_x7 1x2 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_2", problem="device_missing", severity="critical"}', values: '_x7 1x2 stale'}
      - {series: 'ib_port_accepted_age_seconds{instance="n1"}', values: '_x40 0+60x18'}
    promql_expr_test:
      - eval_time: 39m
        expr: count by (device) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{device="mlx5_2"}', value: 1}
      - eval_time: 50m
        expr: count by (device) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 58m
        expr: count by (device) (count_over_time(ALERTS{alertstate="firing"}[58m]))
        exp_samples:
          - {labels: '{device="mlx5_2"}', value: 1}

  - name: a rate that was accepted before the reboot is no shortfall, but a lower one is
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x4 25e9x4 stale _x2 25e9x45'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_port_accepted_age_seconds{instance="n1", device="mlx5_0", port="1"}', values: '_x6 0+60x3 stale'}
      - {series: 'up{instance="n2"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n2"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x4 25e9x4 stale _x2 12.5e9x45'}
      - {series: 'ib_port_role_info{instance="n2", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_port_accepted_age_seconds{instance="n2", device="mlx5_0", port="1"}', values: '_x6 0+60x3 stale'}
    promql_expr_test:
      - eval_time: 35m
        expr: count by (node) (count_over_time(ALERTS{alertstate="firing"}[35m]))
        exp_samples:
          - {labels: '{node="n2"}', value: 1}

  - name: the repair of an accepted link raises nothing, and is what the host must boot with
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x50'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '900+60x4 0+60x29 0+60x15'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_0", port="1", role="cable"}', values: '1x50'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '25e9x17 50e9x16 25e9x15'}
      - {series: 'ib_port_accepted_age_seconds{instance="n1", device="mlx5_0", port="1"}', values: '_x9 0+60x25 stale'}
    promql_expr_test:
      - eval_time: 35m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[35m]))
        exp_samples: []
      - eval_time: 45m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 1}

  - name: a shortfall is one page through its repair
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x9 stale _x2 0x14 25e9x4 0x4 50e9x20'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x35 1x4 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x35 1x4 stale'}
    promql_expr_test:
      - eval_time: 58m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[58m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDown"}', value: 1}
      - eval_time: 38m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDown"}', value: 1}
      - eval_time: 48m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: hosts that boot under a dead switch are one page
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x9 stale _x2 0x45'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'up{instance="n2"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n2"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x9 stale _x2 0x45'}
      - {series: 'ib_port_role_info{instance="n2", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'up{instance="n3"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n3"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '50e9x9 stale _x2 0x45'}
      - {series: 'ib_port_role_info{instance="n3", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
      - {series: 'up{instance="n4"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n4", node="n4"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n4"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n4", device="mlx5_0", port="1"}', values: '50e9x9 stale _x2 0x45'}
      - {series: 'ib_port_role_info{instance="n4", device="mlx5_0", port="1", role="cable"}', values: '1x9 stale _x2 1x45'}
    promql_expr_test:
      - eval_time: 35m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[35m]))
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown"}', value: 1}

  - name: the week's best that earlier rules recorded counts, unless the rate file misled them
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x9'}
      - {series: 'instance:ib_diskless_devices:max1h{instance="n1"}', values: '2'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '25e9x9'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_0", port="1", role="cable"}', values: '1x9'}
      - {series: 'port:ib_diskless_rate_bytes_per_second:max1h{instance="n1", device="mlx5_0", port="1"}', values: '50e9'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="misled", port="1"}', values: '25e9x9'}
      - {series: 'ib_port_role_info{instance="n1", device="misled", port="1", role="cable"}', values: '1x9'}
      - {series: 'port:ib_diskless_rate_bytes_per_second:max1h{instance="n1", device="misled", port="1"}', values: '50e9'}
      - {series: 'ib_reported_rate_bytes_per_second{instance="n1", device="misled", port="1"}', values: '50e9x9'}
    alert_rule_test:
      - eval_time: 9m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_degraded, severity: critical}
            exp_annotations:
              summary: "n1 mlx5_0 port 1 runs at 200 Gb/s, expected 400 Gb/s (7-day best)"
              description: "The node has forgotten its past, so only Prometheus sees this. Repair it, or accept it with `ib_exporter forget`."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded
