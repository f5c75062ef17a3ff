rule_files: [../links.yml, ../fabric.yml, ../counters.yml, ../errors.yml]
evaluation_interval: 1m
tests:
  - name: link_errors, critical
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="critical"}', values: '0x4 1x9 0x5'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBLinkErrors, exp_alerts: []}
      - eval_time: 11m
        alertname: IBLinkErrors
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: "mlx5_0", port: "1", problem: link_errors, severity: critical}
            exp_annotations:
              summary: n1 mlx5_0 port 1 keeps receiving corrupt data
              description: It runs at its full rate, but every job that crosses it resends packets. Drain the node, then clean, reseat or swap the cable.
              cabled_to: unknown
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkerrors
      - {eval_time: 16m, alertname: IBLinkErrors, exp_alerts: []}

  - name: link_errors, warning
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="warning"}', values: '0x4 1x29 0x9'}
    alert_rule_test:
      - {eval_time: 12m, alertname: IBLinkErrors, exp_alerts: []}
      - eval_time: 28m
        alertname: IBLinkErrors
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: "mlx5_0", port: "1", problem: link_errors, severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 has more errors than a good link
              description: '`ib_exporter check` on the node gives the count and the limit. Clean, reseat or swap the cable before it gets worse.'
              cabled_to: unknown
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkerrors
      - {eval_time: 38m, alertname: IBLinkErrors, exp_alerts: []}

  - name: link_retransmits, warning
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_retransmits", severity="warning"}', values: '0x4 1x29 0x9'}
    alert_rule_test:
      - {eval_time: 12m, alertname: IBRetransmits, exp_alerts: []}
      - eval_time: 18m
        alertname: IBRetransmits
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: "mlx5_0", port: "1", problem: link_retransmits, severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 retries more than one packet in 10,000
              description: Packets are being lost, and the cause may be anywhere on the path. Look for link errors and discards on the switches and on its peers.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibretransmits
      - {eval_time: 38m, alertname: IBRetransmits, exp_alerts: []}

  - name: a sweep's link_errors, critical
    interval: 1m
    input_series:
      - {series: 'ib_fabric_sweep_age_seconds{instance="admin"}', values: '30x60'}
      - {series: 'ib_fabric_link_info{instance="admin", guid="0x03", port="17", name="leaf-03", neighbor="spine-01", neighbor_guid="0x01", neighbor_port="3", cable="0x01:3", link_type="switch"}', values: '1x60'}
      - {series: 'ib_fabric_problem{instance="admin", guid="0x03", port="17", cable="0x01:3", link_type="switch", problem="link_errors", severity="critical"}', values: '_x5 1x29 stale'}
    alert_rule_test:
      - {eval_time: 7m, alertname: IBFabricBitErrors, exp_alerts: []}
      - eval_time: 12m
        alertname: IBFabricBitErrors
        exp_alerts:
          - exp_labels: {cable: "0x01:3", problem: link_errors, severity: critical}
            exp_annotations:
              summary: The link from leaf-03 port 17 to spine-01 port 3 corrupts data
              description: It runs at its full rate, so routing keeps using it. Disable the port, then clean, reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricbiterrors
      - {eval_time: 42m, alertname: IBFabricBitErrors, exp_alerts: []}

  - name: a sweep's link_errors, warning
    interval: 1m
    input_series:
      - {series: 'ib_fabric_sweep_age_seconds{instance="admin"}', values: '30x60'}
      - {series: 'ib_fabric_link_info{instance="admin", guid="0x03", port="17", name="leaf-03", neighbor="spine-01", neighbor_guid="0x01", neighbor_port="3", cable="0x01:3", link_type="switch"}', values: '1x60'}
      - {series: 'ib_fabric_problem{instance="admin", guid="0x03", port="17", cable="0x01:3", link_type="switch", problem="link_errors", severity="warning"}', values: '_x5 1x29 stale'}
    alert_rule_test:
      - {eval_time: 20m, alertname: IBFabricBitErrors, exp_alerts: []}
      - eval_time: 28m
        alertname: IBFabricBitErrors
        exp_alerts:
          - exp_labels: {cable: "0x01:3", problem: link_errors, severity: warning}
            exp_annotations:
              summary: The link from leaf-03 port 17 to spine-01 port 3 corrupts data
              description: It has more errors than a good link, or keeps retraining. Clean, reseat or swap the cable before it gets worse.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricbiterrors
      - {eval_time: 42m, alertname: IBFabricBitErrors, exp_alerts: []}

  - name: the exporter's verdict takes the place of the rule on its counter
    interval: 1m
    input_series:
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_symbol_error_total{instance="n1", device="mlx5_0", port="1"}', values: '0+600x30 18000x30'}
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="critical"}', values: '1x35 0x25'}
    alert_rule_test:
      - {eval_time: 25m, alertname: IBSymbolErrors, exp_alerts: []}
      - {eval_time: 39m, alertname: IBSymbolErrors, exp_alerts: []}

  - name: PCIe errors
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="gpu017"}', values: '1x60'}
      - {series: 'ib_pcie_errors_total{instance="n1", device="mlx5_0", severity="correctable", end="bridge"}', values: '0+60x60'}
      - {series: 'ib_pcie_errors_total{instance="n1", device="mlx5_1", severity="fatal", end="device"}', values: '0x3 1x57'}
      - {series: 'ib_pcie_errors_total{instance="n1", device="mlx5_2", severity="correctable", end="device"}', values: '0+1x20 5000+1x40'}
      - {series: 'ib_pcie_errors_total{instance="n1", device="mlx5_3", severity="nonfatal", end="device"}', values: '7x60'}
    alert_rule_test:
      - {eval_time: 10m, alertname: IBPCIeErrors, exp_alerts: []}
      - eval_time: 40m
        alertname: IBPCIeErrors
        exp_alerts:
          - exp_labels: {node: gpu017, instance: n1, device: mlx5_0, severity: warning}
            exp_annotations:
              summary: gpu017 mlx5_0 has errors on its PCIe link
              description: This is the bus, not the cable. Read `dmesg`, then reseat the card and its riser.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpcieerrors
          - exp_labels: {node: gpu017, instance: n1, device: mlx5_1, severity: warning}
            exp_annotations:
              summary: gpu017 mlx5_1 has errors on its PCIe link
              description: This is the bus, not the cable. Read `dmesg`, then reseat the card and its riser.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpcieerrors
