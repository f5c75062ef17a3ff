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
      - {series: 'ib_settled_devices{instance="n1", of="all"}', values: '_x2 3x7 stale _x9 2x38'}
      - {series: 'ib_settled_devices{instance="n1", of="main"}', values: '_x2 3x7 stale _x9 2x38'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x7 stale _x4 25e9x43'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_1", port="1", of="port"}', values: '_x2 50e9x7 stale _x9 0x38'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="spare", port="1", of="port"}', values: '_x2 0x7 stale _x9 0x38'}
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

  - name: nothing for a host that remembers, a declared or ignored port, one that trains late, or a bond
    interval: 1m
    input_series:
      - {series: 'up{instance="disk"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="disk", node="disk"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="disk"}', values: '9000+60x9 stale _x2 9780+60x45'}
      - {series: 'ib_boot_grace{instance="disk"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_settled_devices{instance="disk", of="all"}', values: '_x2 3x7 stale _x9 2x38'}
      - {series: 'ib_settled_devices{instance="disk", of="main"}', values: '_x2 3x7 stale _x9 2x38'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="disk", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x7 stale _x4 25e9x43'}
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="declared", port="1", of="port"}', values: '_x2 50e9x7 stale _x4 -1x43'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="ignored", port="1", of="port"}', values: '_x2 50e9x7 stale _x9 -1x38'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="late", port="1", of="port"}', values: '_x2 50e9x7 stale _x8 50e9x39'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="bond", port="1", of="port"}', values: '_x2 1x7 stale _x4 1x43'}
    promql_expr_test:
      - eval_time: 35m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[35m]))
        exp_samples: []
      - eval_time: 35m
        expr: count(last_over_time(port:ib_rate_bytes_per_second:noted[1h]))
        exp_samples:
          - {labels: '{}', value: 5}

  - name: a side port or card is a warning, but a host that has lost another card too pages
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_settled_devices{instance="n1", of="all"}', values: '_x2 3x7 stale _x9 2x38'}
      - {series: 'ib_settled_devices{instance="n1", of="main"}', values: '_x2 2x7 stale _x9 2x38'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x7 stale _x4 25e9x43'}
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_0", port="1", severity="warning"}', values: '1x9 stale _x2 1x45'}
      - {series: 'up{instance="n2"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n2"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_settled_devices{instance="n2", of="all"}', values: '_x2 3x7 stale _x9 1x38'}
      - {series: 'ib_settled_devices{instance="n2", of="main"}', values: '_x2 2x7 stale _x9 1x38'}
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
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x15 25e9x17 stale _x1 50e9x23'}
    promql_expr_test:
      - eval_time: 58m
        expr: count by (switch) (count_over_time(ALERTS{alertstate="firing"}[58m]))
        exp_samples:
          - {labels: '{switch="a"}', value: 1}
      - eval_time: 58m
        expr: sum(count_over_time(ALERTS{alertstate="firing"}[58m]))
        exp_samples:
          - {labels: '{}', value: 35}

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
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x15 25e9x43'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="accepted"}', values: '_x30 25e9x28'}
      - {series: 'ib_port_accepted_age_seconds{instance="n1", device="mlx5_0", port="1"}', values: '_x30 0+60x28'}
      - {series: 'up{instance="n2"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n2"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x2 1x7 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_degraded", severity="critical", switch="a"}', values: '_x2 1x7 stale'}
      - {series: 'ib_incident_wanted_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x2 50e9x7 stale'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '25e9x9 stale _x2 25e9x45'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1", of="port"}', values: '_x15 25e9x14 -1x28'}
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
      - {series: 'ib_settled_devices{instance="n1", of="all"}', values: '_x2 3x2 stale _x14 2x38'}
      - {series: 'ib_settled_devices{instance="n1", of="main"}', values: '_x2 3x2 stale _x14 2x38'}
      - {series: 'ib_settled_devices{instance="n1", of="accepted"}', values: '_x40 2x18'}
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
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x2 stale _x1 25e9x2 stale _x4 25e9x43'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="accepted"}', values: '_x6 0 25e9x2 stale'}
      - {series: 'ib_port_accepted_age_seconds{instance="n1", device="mlx5_0", port="1"}', values: '_x6 0+60x3 stale'}
      - {series: 'up{instance="n2"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n2"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x2 stale _x1 25e9x2 stale _x4 12.5e9x43'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1", of="accepted"}', values: '_x6 0 25e9x2 stale'}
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
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x2 25e9x2 stale _x1 25e9x10 stale _x1 50e9x14 stale _x1 25e9x13'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="accepted"}', values: '_x9 25e9x8 stale _x1 50e9x14 stale'}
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
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x7 stale _x9 0x7 stale _x1 25e9x2 stale _x6 50e9x18'}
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
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x7 stale _x9 0x38'}
      - {series: 'up{instance="n2"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n2"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x7 stale _x9 0x38'}
      - {series: 'up{instance="n3"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n3"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x7 stale _x9 0x38'}
      - {series: 'up{instance="n4"}', values: '1x9 0x2 1x45'}
      - {series: 'ib_node_info{instance="n4", node="n4"}', values: '1x9 stale _x2 1x45'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '9000+60x9 stale _x2 0+60x45'}
      - {series: 'ib_boot_grace{instance="n4"}', values: '0x9 stale _x2 1x4 0x40'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n4", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x7 stale _x9 0x38'}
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
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x2 25e9x7'}
      - {series: 'port:ib_diskless_rate_bytes_per_second:max1h{instance="n1", device="mlx5_0", port="1"}', values: '50e9'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="misled", port="1", of="port"}', values: '_x2 25e9x7'}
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

  - name: a second shortfall has its own labels, and does not displace the incident that came before it
    interval: 1m
    input_series:
      # Both hosts boot slow, are repaired, and boot with a dead link. That of n2 had died before the reboot.
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '900+60x4 0+60x34 0+60x20'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x4 25e9x9 50e9x14 0x30'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '50e9x4 stale _ 25e9x7 stale _ 50e9x12 stale _x11 0x18'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '900+60x4 0+60x34 0+60x20'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x4 25e9x9 50e9x14 0x30'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1", of="port"}', values: '50e9x4 stale _ 25e9x7 stale _ 50e9x12 stale _x11 0x18'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x32 1x7 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x32 1x7 stale'}
      - {series: 'ib_incident_wanted_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x32 50e9x7 stale'}
    promql_expr_test:
      - eval_time: 60m
        expr: count by (alertname, node, switch) (count_over_time(ALERTS{alertstate="firing"}[35m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDown", node="n1"}', value: 1}
          - {labels: '{alertname="IBLinkDown", node="n2", switch="a"}', value: 1}

  - name: forgotten flaps have an hour to show again, unless a person accepts the port
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 0+60x70'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_flapping", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_flapping", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '9000+60x9 0+60x70'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_flapping", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_flapping", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_port_accepted_age_seconds{instance="n2", device="mlx5_0", port="1"}', values: '_x20 0+60x60'}
    promql_expr_test:
      - eval_time: 65m
        expr: count by (node) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{node="n1"}', value: 1}
      - eval_time: 75m
        expr: count by (node) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: a forgotten port that passed no data pages for as long as its node stays drained
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="passes"}', values: '9000+60x9 0+60x90'}
      - {series: 'ib_incident{instance="passes", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_incident_info{instance="passes", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_probe_interval_seconds{instance="passes", kind="bandwidth"}', values: '900x100'}
      - {series: 'ib_probe_port_last_attempt_timestamp_seconds{instance="passes", device="mlx5_0", port="1", kind="bandwidth"}', values: '1x100'}
      - {series: 'ib_probe_port_last_success_timestamp_seconds{instance="passes", device="mlx5_0", port="1", kind="bandwidth"}', values: '_x15 1x85'}
      - {series: 'ib_history_age_seconds{instance="late"}', values: '9000+60x9 0+60x90'}
      - {series: 'ib_incident{instance="late", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_incident_info{instance="late", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_probe_interval_seconds{instance="late", kind="bandwidth"}', values: '900x100'}
      - {series: 'ib_probe_port_last_attempt_timestamp_seconds{instance="late", device="mlx5_0", port="1", kind="bandwidth"}', values: '1x100'}
      - {series: 'ib_probe_port_last_success_timestamp_seconds{instance="late", device="mlx5_0", port="1", kind="bandwidth"}', values: '_x85 1x15'}
      - {series: 'ib_history_age_seconds{instance="unprobed"}', values: '9000+60x9 0+60x90'}
      - {series: 'ib_incident{instance="unprobed", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_incident_info{instance="unprobed", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_history_age_seconds{instance="accepted"}', values: '9000+60x9 0+60x90'}
      - {series: 'ib_incident{instance="accepted", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_incident_info{instance="accepted", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_port_accepted_age_seconds{instance="accepted", device="mlx5_0", port="1"}', values: '_x20 0+60x80'}
    promql_expr_test:
      - eval_time: 68m
        expr: count by (node) (port:ib_incident:open)
        exp_samples:
          - {labels: '{node="passes"}', value: 1}
          - {labels: '{node="late"}', value: 1}
          - {labels: '{node="unprobed"}', value: 1}
      - eval_time: 75m
        expr: count by (node) (port:ib_incident:open)
        exp_samples:
          - {labels: '{node="late"}', value: 1}
          - {labels: '{node="unprobed"}', value: 1}
      - eval_time: 90m
        expr: count by (node) (port:ib_incident:open)
        exp_samples:
          - {labels: '{node="unprobed"}', value: 1}

  - name: silence changes nothing about whether a port's incident speaks for a missing card
    interval: 1m
    input_series:
      # Both hosts lose a card, and are silent from minute 30 to 45. The dead port of n1 is on another card, that of n2 on the lost one.
      - {series: 'up{instance="n1"}', values: '1x29 0x14 1x15'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x29 stale _x14 1x15'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 0+60x19 stale _x14 2100+60x15'}
      - {series: 'ib_boot_grace{instance="n1"}', values: '0x9 1x4 0x14 stale _x14 0x15'}
      - {series: 'ib_settled_devices{instance="n1", of="all"}', values: '3x9 stale _x6 2x12 stale _x14 2x15'}
      - {series: 'ib_settled_devices{instance="n1", of="main"}', values: '3x9 stale _x6 2x12 stale _x14 2x15'}
      - {series: 'ib_device_up{instance="n1", device="mlx5_0"}', values: '1x29 stale _x14 1x15'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x22 1x7 stale _x14 1x15'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x22 1x7 stale _x14 1x15'}
      - {series: 'up{instance="n2"}', values: '1x29 0x14 1x15'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x29 stale _x14 1x15'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '9000+60x9 0+60x19 stale _x14 2100+60x15'}
      - {series: 'ib_boot_grace{instance="n2"}', values: '0x9 1x4 0x14 stale _x14 0x15'}
      - {series: 'ib_settled_devices{instance="n2", of="all"}', values: '3x9 stale _x6 2x12 stale _x14 2x15'}
      - {series: 'ib_settled_devices{instance="n2", of="main"}', values: '3x9 stale _x6 2x12 stale _x14 2x15'}
      - {series: 'ib_device_up{instance="n2", device="mlx5_0"}', values: '1x9 stale'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x5 1x4 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x5 1x4 stale'}
    promql_expr_test:
      - eval_time: 59m
        expr: sum by (alertname, node) (count_over_time(ALERTS{alertstate="firing"}[34m30s]))
        exp_samples:
          - {labels: '{alertname="IBDeviceMissing", node="n1"}', value: 35}
          - {labels: '{alertname="IBLinkDown", node="n1"}', value: 35}
          - {labels: '{alertname="IBLinkDown", node="n2"}', value: 35}

  - name: where ib_node_info is dropped, the instance names a host that boots slower
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x15'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x15'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x7 stale _x4 25e9x13'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded", node="n1"}', value: 1}
