# The exporter's other verdicts. Each is raised from minute 5 to minute 14.
rule_files: [../links.yml, ../problems.yml]
evaluation_interval: 1m
tests:
  - name: link_flapping
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_flapping", severity="critical"}', values: '0x4 1x9 0x5'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBLinkFlapping, exp_alerts: []}
      - eval_time: 9m
        alertname: IBLinkFlapping
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_flapping, severity: critical}
            exp_annotations:
              summary: n1 mlx5_0 port 1 lost its link three times within an hour
              description: Each loss can kill a job. Drain the node, then clean, reseat or swap the cable.
              cabled_to: leaf-03 port 17
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkflapping
      - {eval_time: 16m, alertname: IBLinkFlapping, exp_alerts: []}

  - name: link_outlier
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_outlier", severity="warning"}', values: '0x4 1x9 0x5'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBLinkOutlier, exp_alerts: []}
      - eval_time: 11m
        alertname: IBLinkOutlier
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_outlier, severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 is slower than the host's other ports of its kind, or down
              description: Only its siblings say that it should be faster. Repair it, or declare what is intended in the config.
              cabled_to: leaf-03 port 17
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkoutlier
      - {eval_time: 16m, alertname: IBLinkOutlier, exp_alerts: []}

  - name: link_capped
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_capped", severity="warning"}', values: '0x4 1x9 0x5'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBLinkCapped, exp_alerts: []}
      - eval_time: 11m
        alertname: IBLinkCapped
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_capped, severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 is held below what both ends support
              description: One end has a width or a speed disabled. This is a setting, not the cable.
              cabled_to: leaf-03 port 17
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkcapped
      - {eval_time: 16m, alertname: IBLinkCapped, exp_alerts: []}

  - name: no_subnet_manager
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="no_subnet_manager", severity="critical"}', values: '0x4 1x9 0x5'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBNoSubnetManager, exp_alerts: []}
      - eval_time: 9m
        alertname: IBNoSubnetManager
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: no_subnet_manager, severity: critical}
            exp_annotations:
              summary: n1 mlx5_0 port 1 has a link, but no subnet manager has activated it
              description: The cable works and the port carries nothing. Check the subnet manager, not the node.
              cabled_to: leaf-03 port 17
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibnosubnetmanager
      - {eval_time: 16m, alertname: IBNoSubnetManager, exp_alerts: []}

  - name: bond_degraded
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="bond_degraded", severity="warning"}', values: '0x4 1x9 0x5'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBBondDegraded, exp_alerts: []}
      - eval_time: 11m
        alertname: IBBondDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: bond_degraded, severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 has a bond member that is down, slow or not aggregated
              description: The port still looks active, with less bandwidth or no redundancy. Check the member's cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibbonddegraded
      - {eval_time: 16m, alertname: IBBondDegraded, exp_alerts: []}

  - name: device_unresponsive
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="", problem="device_unresponsive", severity="critical"}', values: '0x4 1x9 0x5'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBDeviceUnresponsive, exp_alerts: []}
      - eval_time: 9m
        alertname: IBDeviceUnresponsive
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: device_unresponsive, severity: critical}
            exp_annotations:
              summary: n1 mlx5_0 does not answer
              description: Reads of its state hang, which points at the firmware. Drain the node, save `dmesg`, then reset the card.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdeviceunresponsive
      - {eval_time: 16m, alertname: IBDeviceUnresponsive, exp_alerts: []}

  - name: pcie_degraded keeps the severity that the exporter gave it
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="", problem="pcie_degraded", severity="critical"}', values: '0x4 1x9 0x5'}
      - {series: 'ib_pcie_bandwidth_bytes_per_second{instance="n1", device="mlx5_0"}', values: '31.5e9x20'}
      - {series: 'ib_pcie_expected_bandwidth_bytes_per_second{instance="n1", device="mlx5_0"}', values: '63e9x20'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", port="", problem="pcie_degraded", severity="warning"}', values: '0x4 1x9 0x5'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBPCIeDegraded, exp_alerts: []}
      - eval_time: 11m
        alertname: IBPCIeDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: pcie_degraded, severity: critical}
            exp_annotations:
              summary: "n1 mlx5_0 is behind a PCIe link that trained low: 252 Gb/s, expected 504 Gb/s"
              description: The bus can no longer fill the port. Drain the node; `ib_exporter check` on it names the hop to reseat.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpciedegraded
          - exp_labels: {node: n2, instance: n2, device: mlx5_0, problem: pcie_degraded, severity: warning}
            exp_annotations:
              summary: n2 mlx5_0 is behind a PCIe link that trained low
              description: The bus can still fill the port. `ib_exporter check` on the node names the hop to reseat.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpciedegraded
      - {eval_time: 16m, alertname: IBPCIeDegraded, exp_alerts: []}

  - name: device_missing
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="", problem="device_missing", severity="critical"}', values: '0x4 1x9 0x5'}
      - {series: 'ib_problem{instance="n2", device="rule 2", port="", problem="device_missing", severity="critical"}', values: '0x4 1x9 0x5'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBDeviceMissing, exp_alerts: []}
      - eval_time: 8m
        alertname: IBDeviceMissing
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: device_missing, severity: critical}
            exp_annotations:
              summary: n1 has lost mlx5_0
              description: Drain the node, then look for the card in `lspci` and for the cause in `dmesg`.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdevicemissing
          - exp_labels: {node: n2, instance: n2, device: "rule 2", problem: device_missing, severity: critical}
            exp_annotations:
              summary: n2 has fewer ports than rule 2 of its config asks for
              description: Drain the node, then look for the card in `lspci` and for the cause in `dmesg`.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdevicemissing
      - {eval_time: 16m, alertname: IBDeviceMissing, exp_alerts: []}

  - name: driver_missing
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="0000:29:00.0", port="", problem="driver_missing", severity="warning"}', values: '0x4 1x9 0x5'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBDriverMissing, exp_alerts: []}
      - eval_time: 11m
        alertname: IBDriverMissing
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: "0000:29:00.0", problem: driver_missing, severity: warning}
            exp_annotations:
              summary: n1 has an RDMA card at 0000:29:00.0 with no driver
              description: The module is not installed for this kernel, or it failed to start the card. See `dmesg`.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdrivermissing
      - {eval_time: 16m, alertname: IBDriverMissing, exp_alerts: []}
