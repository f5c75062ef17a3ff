# What a sweep sees of single cables. The sweepers are s1 and s2.
rule_files: [../links.yml, ../counters.yml, ../fabric.yml]
evaluation_interval: 1m
tests:
  - name: a slow cable is one alert from both ends and two sweepers
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_fabric_link_info{instance="s2", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s2", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_fabric_link_info{instance="s2", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s2", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="1"}', values: '25e9x40'}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{instance="s1", guid="0x01", port="1"}', values: '50e9x40'}
    alert_rule_test:
      - {eval_time: 1m, alertname: IBFabricLinkDegraded, exp_alerts: []}
      - eval_time: 2m
        alertname: IBFabricLinkDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: link_degraded, severity: critical}
            exp_annotations:
              summary: leaf port 1 runs at 200 Gb/s, expected 400 Gb/s; cabled to spine port 7
              description: Routing still sends it a full share of the traffic. Disable the port, then reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded
      - {eval_time: 10m, alertname: IBFabricLinkDegraded, exp_alerts: []}

  - name: a host's cable pages from the sweep only until the host sees it too
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", type="switch", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", type="host", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '1x40'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x40'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x40'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1"}', values: '1x40'}
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '0x9 1x30'}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDegraded"}', value: 1}
      - eval_time: 15m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 1}

  - name: a link that trains slow while its host reboots is no page
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", type="switch", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x5 1x4 stale'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", type="host", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x5 1x4 stale'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x2 stale _x6 1x10'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x2 stale _x6 1x10'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1"}', values: '1x2 stale _x6 1x10'}
      - {series: 'up{instance="n1"}', values: '1x2 0x7 1x10'}
    promql_expr_test:
      - eval_time: 20m
        expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        exp_samples: []

  - name: nor is the cable of a port that its host ignores
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", type="switch", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 1x10'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", type="host", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 1x10'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x40'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x40'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1"}', values: '1x40'}
      - {series: 'ib_port_ignored{instance="n1", device="mlx5_0", port="1"}', values: '1x40'}
    promql_expr_test:
      - eval_time: 10m
        expr: count_over_time(ALERTS{alertstate="firing"}[10m])
        exp_samples: []

  - name: a page outlasts a restart of the sweeper
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x4 stale _x3 1x9'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '1x4 stale _x3 1x9'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x4 stale _x3 1x9'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '1x4 stale _x3 1x9'}
      - {series: 'ib_fabric_sweep_age_seconds{instance="s1"}', values: '1x4 stale _x3 1x9'}
    promql_expr_test:
      - eval_time: 15m
        expr: sum(count_over_time(ALERTS{alertstate="firing"}[30m]))
        exp_samples:
          - {labels: '{}', value: 14}

  - name: a dead cable pages between switches and warns at a host
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", problem="link_down", severity="critical"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="link_down", severity="critical"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", type="switch", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", problem="link_down", severity="warning"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", type="host", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", problem="link_down", severity="warning"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", problem="link_flapping", severity="critical"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="link_flapping", severity="critical"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 2m, alertname: IBFabricLinkDown, exp_alerts: []}
      - eval_time: 3m
        alertname: IBFabricLinkDown
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: link_down, severity: critical}
            exp_annotations:
              summary: The link from leaf port 1 to spine port 7 is down
              description: The switches have one link less between them. Check both ports and the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown
      - eval_time: 15m
        alertname: IBFabricLinkDown
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: link_down, severity: critical}
            exp_annotations:
              summary: The link from leaf port 1 to spine port 7 is down
              description: The switches have one link less between them. Check both ports and the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown
          - exp_labels: {cable: "0x01:9", problem: link_down, severity: warning}
            exp_annotations:
              summary: The link from leaf port 9 to n1 port 1 is down
              description: It leads to a host or a rack that may just be switched off.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown
      - {eval_time: 15m, alertname: IBFabricLinkFlapping, exp_alerts: []}

  - name: flapping
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", problem="link_flapping", severity="critical"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="link_flapping", severity="critical"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", type="switch", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", problem="link_flapping", severity="warning"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", type="host", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", problem="link_flapping", severity="warning"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 4m, alertname: IBFabricLinkFlapping, exp_alerts: []}
      - eval_time: 15m
        alertname: IBFabricLinkFlapping
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: link_flapping, severity: critical}
            exp_annotations:
              summary: The link from leaf port 1 to spine port 7 was lost three times within an hour
              description: Each loss reroutes the subnet and can kill jobs. Disable the port, then clean, reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkflapping
          - exp_labels: {cable: "0x01:9", problem: link_flapping, severity: warning}
            exp_annotations:
              summary: The link from leaf port 9 to n1 port 1 was lost three times within an hour
              description: It leads to a host that may just have been rebooted.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkflapping

  - name: capped
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", problem="link_capped", severity="warning"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="link_capped", severity="warning"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 10m, alertname: IBFabricLinkCapped, exp_alerts: []}
      - eval_time: 15m
        alertname: IBFabricLinkCapped
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: link_capped, severity: warning}
            exp_annotations:
              summary: The link from leaf port 1 to spine port 7 is held below what both ends support
              description: One end has a width or a speed disabled. This is a setting, not the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkcapped

  - name: not activated
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", problem="no_subnet_manager", severity="critical"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="no_subnet_manager", severity="critical"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 4m, alertname: IBFabricLinkInactive, exp_alerts: []}
      - eval_time: 5m
        alertname: IBFabricLinkInactive
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: no_subnet_manager, severity: critical}
            exp_annotations:
              summary: The link from leaf port 1 to spine port 7 is up, but the subnet manager has not activated it
              description: There is a master, and it leaves this link unused. Its log says why.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkinactive

  - name: errors over the limit, unless the host reports the same cable
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s2", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s2", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="1"}', values: '5e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s1", guid="0x01", port="1"}', values: '0+10x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s2", guid="0x01", port="1"}', values: '5e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s2", guid="0x01", port="1"}', values: '0+10x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="2", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="8", cable="0x01:2", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="8", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="2", cable="0x01:2", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="2"}', values: '50e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s1", guid="0x01", port="2"}', values: '0+10x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", type="switch", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", type="host", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="9"}', values: '5e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s1", guid="0x01", port="9"}', values: '0+10x40'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x40'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x40'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1"}', values: '1x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_symbol_error_total{instance="n1", device="mlx5_0", port="1"}', values: '0+10x40'}
    alert_rule_test:
      - {eval_time: 15m, alertname: IBFabricLinkErrors, exp_alerts: []}
      - eval_time: 30m
        alertname: IBFabricLinkErrors
        exp_alerts:
          - exp_labels: {cable: "0x01:1", severity: warning}
            exp_annotations:
              summary: The link from leaf port 1 to spine port 7 has 600 errors an hour
              description: It has more than one error in 10^12 bits, or keeps retraining. Clean, reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkerrors

  - name: saturated error counters are one alert per switch
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_saturated{instance="s1", guid="0x01", port="1", counter="symbol_error"}', values: '1x40'}
      - {series: 'ib_fabric_saturated{instance="s1", guid="0x01", port="1", counter="link_downed"}', values: '1x40'}
      - {series: 'ib_fabric_saturated{instance="s1", guid="0x01", port="2", counter="symbol_error"}', values: '1x40'}
      - {series: 'ib_fabric_saturated{instance="s1", guid="0x01", port="3", counter="port_xmit_wait"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 10m, alertname: IBFabricCounterSaturated, exp_alerts: []}
      - eval_time: 15m
        alertname: IBFabricCounterSaturated
        exp_alerts:
          - exp_labels: {guid: "0x01", severity: warning}
            exp_annotations:
              summary: leaf has error counters stuck at their maximum on 2 of its ports
              description: New errors cannot be seen until the counters are reset.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriccountersaturated
