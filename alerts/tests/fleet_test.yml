# Comparisons across nodes, and the exporters' own health.
rule_files: [../base.yml, ../incidents.yml, ../counters.yml, ../fleet.yml]
evaluation_interval: 1m
tests:
  - name: a link slower than its twin, but not than another kind of board
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '25e9x60'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n2", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n3", device="mlx5_0", board_id="MT_2", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n3", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '12.5e9x60'}
    alert_rule_test:
      - {eval_time: 10m, alertname: IBLinkSlowerThanTwins, exp_alerts: []}
      - eval_time: 20m
        alertname: IBLinkSlowerThanTwins
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 runs at 200 Gb/s, its twins on other nodes at up to 400 Gb/s
              description: It may have been slow since its first day, which the node itself cannot see. Check the cable and the switch port.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkslowerthantwins

  - name: a fleet of two kinds is no fault
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '25e9x60'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n2", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '25e9x60'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n3", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n3", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_node_info{instance="n4", node="n4"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n4", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n4", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n4", device="mlx5_0", port="1"}', values: '50e9x60'}
    promql_expr_test:
      - eval_time: 60m
        expr: count_over_time(ALERTS{alertstate="firing"}[60m])
        exp_samples: []

  - name: a declared rate is no fault, and a degraded link is reported once
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '25e9x60'}
      - {series: 'ib_expected_rate_info{instance="n1", device="mlx5_0", port="1", source="config"}', values: '1x60'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n2", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n3", device="mlx5_0", board_id="MT_2", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n3", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '25e9x60'}
      - {series: 'ib_incident{instance="n3", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n3", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '1x60'}
      - {series: 'ib_node_info{instance="n4", node="n4"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n4", device="mlx5_0", board_id="MT_2", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n4", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n4", device="mlx5_0", port="1"}', values: '50e9x60'}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 1}

  - name: firmware drift within a kind of board
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x70'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", board_id="MT_1", firmware_version="28.39.1002"}', values: '1x70'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1", network="compute"}', values: '1x70'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x70'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x70'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", board_id="MT_1", firmware_version="28.41.1000"}', values: '1x70'}
      - {series: 'ib_port_info{instance="n2", device="mlx5_0", port="1", network="compute"}', values: '1x70'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x70'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x70'}
      - {series: 'ib_device_info{instance="n3", device="mlx5_0", board_id="MT_1", firmware_version="28.41.1000"}', values: '1x70'}
      - {series: 'ib_port_info{instance="n3", device="mlx5_0", port="1", network="compute"}', values: '1x70'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '50e9x70'}
      - {series: 'ib_node_info{instance="n4", node="n4"}', values: '1x70'}
      - {series: 'ib_device_info{instance="n4", device="mlx5_0", board_id="MT_2", firmware_version="20.31.1014"}', values: '1x70'}
      - {series: 'ib_port_info{instance="n4", device="mlx5_0", port="1", network="compute"}', values: '1x70'}
      - {series: 'ib_rate_bytes_per_second{instance="n4", device="mlx5_0", port="1"}', values: '50e9x70'}
    alert_rule_test:
      - {eval_time: 50m, alertname: IBFirmwareDrift, exp_alerts: []}
      - eval_time: 65m
        alertname: IBFirmwareDrift
        exp_alerts:
          - exp_labels: {board_id: MT_1, severity: warning}
            exp_annotations:
              summary: Boards MT_1 run 2 firmware versions
              description: "Nodes by version: 1 on 28.39.1002, 2 on 28.41.1000. The Fleet dashboard lists those that differ from the majority."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfirmwaredrift

  - name: firmware drift lists the versions that it counts
    interval: 1m
    input_series:
      # The last node is updated, which the count learns 10 minutes later.
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", board_id="MT_1", firmware_version="28.39.1002"}', values: '1x64 stale'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", board_id="MT_1", firmware_version="28.41.1000"}', values: '_x65 1x20'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x85'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", board_id="MT_1", firmware_version="28.41.1000"}', values: '1x85'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x85'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_1", board_id="MT_1", firmware_version="28.35.1012"}', values: '1x85'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_1", port="1"}', values: '50e9x85'}
      - {series: 'ib_port_ignored{instance="n2", device="mlx5_1", port="1"}', values: '1x85'}
    alert_rule_test:
      - eval_time: 70m
        alertname: IBFirmwareDrift
        exp_alerts:
          - exp_labels: {board_id: MT_1, severity: warning}
            exp_annotations:
              summary: Boards MT_1 run 2 firmware versions
              description: "Nodes by version: 1 on 28.39.1002, 2 on 28.41.1000. The Fleet dashboard lists those that differ from the majority."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfirmwaredrift
      - {eval_time: 80m, alertname: IBFirmwareDrift, exp_alerts: []}

  - name: an exporter is down until it is back or no longer a target
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1", job="any"}', values: '1x4 stale'}
      - {series: 'up{job="any", instance="n1"}', values: '1x4 0x54 stale'}
      # A reboot.
      - {series: 'ib_node_info{instance="n2", node="n2", job="any"}', values: '1x4 stale _x7 1x60'}
      - {series: 'up{job="any", instance="n2"}', values: '1x4 0x7 1x60'}
      # Another job still reaches it.
      - {series: 'ib_node_info{instance="n3", node="n3", job="any"}', values: '1x60'}
      - {series: 'up{job="any", instance="n3"}', values: '1x60'}
      - {series: 'ib_node_info{instance="n3", node="n3", job="other"}', values: '1x4 stale'}
      - {series: 'up{job="other", instance="n3"}', values: '1x4 0x60'}
      # Not an ib_exporter, in a job of mixed targets.
      - {series: 'up{job="any", instance="scanner"}', values: '1x65'}
      - {series: 'up{job="any", instance="printer"}', values: '1x4 0x60'}
    alert_rule_test:
      - {eval_time: 14m, alertname: IBExporterDown, exp_alerts: []}
      - eval_time: 55m
        alertname: IBExporterDown
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, severity: warning}
            exp_annotations:
              summary: ib_exporter on n1 does not answer
              description: The node is off, or its links are not being watched.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibexporterdown
      - {eval_time: 60m, alertname: IBExporterDown, exp_alerts: []}
    promql_expr_test:
      - eval_time: 60m
        expr: count_over_time(ALERTS{alertstate="firing", instance!="n1"}[60m])
        exp_samples: []

  - name: a target that never answered is down if its job holds only exporters
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1", job="any"}', values: '1x20'}
      - {series: 'up{job="any", instance="n1"}', values: '1x20'}
      - {series: 'up{job="any", instance="n2:19315"}', values: '0x20'}
      - {series: 'up{job="web", instance="shop"}', values: '0x20'}
    alert_rule_test:
      - eval_time: 10m
        alertname: IBExporterDown
        exp_alerts:
          - exp_labels: {instance: "n2:19315", severity: warning}
            exp_annotations:
              summary: ib_exporter on n2:19315 does not answer
              description: The node is off, or its links are not being watched.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibexporterdown

  - name: a failed reload
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_config_last_reload_successful{instance="n1"}', values: '1x4 0x9 1x5'}
    alert_rule_test:
      - {eval_time: 9m, alertname: IBConfigReloadFailed, exp_alerts: []}
      - eval_time: 10m
        alertname: IBConfigReloadFailed
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, severity: warning}
            exp_annotations:
              summary: ib_exporter on n1 refused its new config
              description: It still uses the old one, and will not start with this one. Its log names the fault.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibconfigreloadfailed
      - {eval_time: 15m, alertname: IBConfigReloadFailed, exp_alerts: []}
