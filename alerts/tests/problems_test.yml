# Each alert about a host. Most cases have no ib_node_info, as if a relabel rule had dropped it.
rule_files: [../base.yml, ../incidents.yml, ../problems.yml]
group_eval_order: [ib-base, ib-incidents, ib-problems, ib-problems-now, ib-problems-slow]
evaluation_interval: 1m
tests:
  - name: link_degraded, critical
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_degraded, severity: critical}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded
      - {eval_time: 10m, alertname: IBLinkDegraded, exp_alerts: []}

  - name: link_down, critical
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBLinkDown
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_down, severity: critical, port_id: n1/mlx5_0/1}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdown
      - {eval_time: 10m, alertname: IBLinkDown, exp_alerts: []}

  - name: link_flapping, critical
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_flapping", severity="critical"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_flapping", severity="critical"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_flapping", severity="critical", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBLinkFlapping
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_flapping, severity: critical}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              cabled_to: "unknown"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkflapping
      - {eval_time: 10m, alertname: IBLinkFlapping, exp_alerts: []}

  - name: link_errors, critical
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="critical"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="critical"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="critical", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBLinkErrors
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_errors, severity: critical}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              cabled_to: "unknown"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkerrors
      - {eval_time: 10m, alertname: IBLinkErrors, exp_alerts: []}

  - name: link_errors, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBLinkErrors
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_errors, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              cabled_to: "unknown"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkerrors
      - {eval_time: 10m, alertname: IBLinkErrors, exp_alerts: []}

  - name: no_subnet_manager, critical
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="no_subnet_manager", severity="critical"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="no_subnet_manager", severity="critical"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="no_subnet_manager", severity="critical", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBNoSubnetManager
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: no_subnet_manager, severity: critical}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              cabled_to: "unknown"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibnosubnetmanager
      - {eval_time: 10m, alertname: IBNoSubnetManager, exp_alerts: []}

  - name: pcie_degraded, critical
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", problem="pcie_degraded", severity="critical"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", problem="pcie_degraded", severity="critical"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", problem="pcie_degraded", severity="critical", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBPCIeDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: pcie_degraded, severity: critical}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpciedegraded
      - {eval_time: 10m, alertname: IBPCIeDegraded, exp_alerts: []}

  - name: pcie_degraded, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", problem="pcie_degraded", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", problem="pcie_degraded", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", problem="pcie_degraded", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBPCIeDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: pcie_degraded, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpciedegraded
      - {eval_time: 10m, alertname: IBPCIeDegraded, exp_alerts: []}

  - name: link_degraded, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_degraded, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded
      - {eval_time: 10m, alertname: IBLinkDegraded, exp_alerts: []}

  - name: device_missing, critical
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", problem="device_missing", severity="critical"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", problem="device_missing", severity="critical"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", problem="device_missing", severity="critical", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBDeviceMissing
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: device_missing, severity: critical}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdevicemissing
      - {eval_time: 10m, alertname: IBDeviceMissing, exp_alerts: []}

  - name: device_unresponsive, critical
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", problem="device_unresponsive", severity="critical"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", problem="device_unresponsive", severity="critical"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", problem="device_unresponsive", severity="critical", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBDeviceUnresponsive
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: device_unresponsive, severity: critical}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdeviceunresponsive
      - {eval_time: 10m, alertname: IBDeviceUnresponsive, exp_alerts: []}

  - name: device_failed, critical
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", problem="device_failed", severity="critical"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", problem="device_failed", severity="critical"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", problem="device_failed", severity="critical", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBDeviceFailed
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: device_failed, severity: critical}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdevicefailed
      - {eval_time: 10m, alertname: IBDeviceFailed, exp_alerts: []}

  - name: verbs_missing, critical
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", problem="verbs_missing", severity="critical"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", problem="verbs_missing", severity="critical"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", problem="verbs_missing", severity="critical", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBVerbsMissing
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: verbs_missing, severity: critical}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibverbsmissing
      - {eval_time: 10m, alertname: IBVerbsMissing, exp_alerts: []}

  - name: link_outlier, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_outlier", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_outlier", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_outlier", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBLinkOutlier
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_outlier, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              cabled_to: "unknown"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkoutlier
      - {eval_time: 10m, alertname: IBLinkOutlier, exp_alerts: []}

  - name: link_capped, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_capped", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_capped", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_capped", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBLinkCapped
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_capped, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              cabled_to: "unknown"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkcapped
      - {eval_time: 10m, alertname: IBLinkCapped, exp_alerts: []}

  - name: device_overheating, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", problem="device_overheating", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", problem="device_overheating", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", problem="device_overheating", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBDeviceOverheating
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: device_overheating, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdeviceoverheating
      - {eval_time: 10m, alertname: IBDeviceOverheating, exp_alerts: []}

  - name: device_overheating, critical
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", problem="device_overheating", severity="critical"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", problem="device_overheating", severity="critical"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", problem="device_overheating", severity="critical", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBDeviceOverheating
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: device_overheating, severity: critical}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdeviceoverheating
      - {eval_time: 10m, alertname: IBDeviceOverheating, exp_alerts: []}

  - name: gpudirect_degraded, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", problem="gpudirect_degraded", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", problem="gpudirect_degraded", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", problem="gpudirect_degraded", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBGPUDirectDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: gpudirect_degraded, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibgpudirectdegraded
      - {eval_time: 10m, alertname: IBGPUDirectDegraded, exp_alerts: []}

  - name: bond_degraded, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="bond_degraded", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="bond_degraded", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="bond_degraded", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBBondDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: bond_degraded, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibbonddegraded
      - {eval_time: 10m, alertname: IBBondDegraded, exp_alerts: []}

  - name: link_retransmits, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_retransmits", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_retransmits", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_retransmits", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBRetransmits
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_retransmits, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibretransmits
      - {eval_time: 10m, alertname: IBRetransmits, exp_alerts: []}

  - name: optics_degraded, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="optics_degraded", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="optics_degraded", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="optics_degraded", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBOpticsDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: optics_degraded, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibopticsdegraded
      - {eval_time: 10m, alertname: IBOpticsDegraded, exp_alerts: []}

  - name: settings_outlier, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="settings_outlier", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="settings_outlier", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="settings_outlier", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBSettingsOutlier
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: settings_outlier, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibsettingsoutlier
      - {eval_time: 10m, alertname: IBSettingsOutlier, exp_alerts: []}

  - name: driver_missing, warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", problem="driver_missing", severity="warning"}', values: '_ 1x5 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", problem="driver_missing", severity="warning"}', values: '_ 1x5 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", problem="driver_missing", severity="warning", summary="is ill", description="Cure it."}', values: '_ 1x5 stale'}
    alert_rule_test:
      - eval_time: 6m
        alertname: IBDriverMissing
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, problem: driver_missing, severity: warning}
            exp_annotations:
              summary: "n1 is ill"
              description: "Cure it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdrivermissing
      - {eval_time: 10m, alertname: IBDriverMissing, exp_alerts: []}

  - name: on a side port, each problem that would page is a warning
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="d0", port="1", problem="link_down", severity="warning"}', values: '1x6 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="d0", port="1", problem="link_down", severity="warning"}', values: '1x6 stale'}
      - {series: 'ib_incident{instance="n1", device="d1", port="1", problem="link_flapping", severity="warning"}', values: '1x6 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="d1", port="1", problem="link_flapping", severity="warning"}', values: '1x6 stale'}
      - {series: 'ib_incident{instance="n1", device="d2", port="1", problem="no_subnet_manager", severity="warning"}', values: '1x6 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="d2", port="1", problem="no_subnet_manager", severity="warning"}', values: '1x6 stale'}
      - {series: 'ib_incident{instance="n1", device="d3", port="1", problem="device_missing", severity="warning"}', values: '1x6 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="d3", port="1", problem="device_missing", severity="warning"}', values: '1x6 stale'}
      - {series: 'ib_incident{instance="n1", device="d4", port="1", problem="device_unresponsive", severity="warning"}', values: '1x6 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="d4", port="1", problem="device_unresponsive", severity="warning"}', values: '1x6 stale'}
      - {series: 'ib_incident{instance="n1", device="d5", port="1", problem="device_failed", severity="warning"}', values: '1x6 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="d5", port="1", problem="device_failed", severity="warning"}', values: '1x6 stale'}
      - {series: 'ib_incident{instance="n1", device="d6", port="1", problem="verbs_missing", severity="warning"}', values: '1x6 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="d6", port="1", problem="verbs_missing", severity="warning"}', values: '1x6 stale'}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning"}', value: 7}

  - name: old exporters are one warning for their cluster
    interval: 1m
    input_series:
      - {series: 'ib_node_info{cluster="a", instance="n1", node="n1"}', values: '1x20'}
      - {series: 'ib_node_info{cluster="a", instance="n2", node="n2"}', values: '1x20'}
      - {series: 'ib_history_age_seconds{cluster="a", instance="n1"}', values: '_x12 0+60x8'}
      - {series: 'ib_history_age_seconds{cluster="a", instance="n2"}', values: '_x12 0+60x8'}
      - {series: 'ib_node_info{instance="n1", cluster="b", node="n1"}', values: '1x20'}
      - {series: 'ib_history_age_seconds{instance="n1", cluster="b"}', values: '0+60x20'}
    alert_rule_test:
      - eval_time: 9m
        alertname: IBExporterOutdated
        exp_alerts:
          - exp_labels: {cluster: a, severity: warning}
            exp_annotations:
              summary: "No link or adapter can page on 2 of the nodes"
              description: "Their exporters are older than these rules, and serve no incidents. Upgrade them."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibexporteroutdated
      - {eval_time: 18m, alertname: IBExporterOutdated, exp_alerts: []}

  - name: PCIe errors that cannot be corrected, or many that can
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x30'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x30'}
      - {series: 'ib_pcie_errors_total{instance="n1", device="mlx5_0", severity="correctable", end="device"}', values: '0+60x30'}
      - {series: 'ib_pcie_errors_total{instance="n1", device="mlx5_1", severity="correctable", end="device"}', values: '0+1x30'}
    alert_rule_test:
      - {eval_time: 12m, alertname: IBPCIeErrors, exp_alerts: []}
      - eval_time: 27m
        alertname: IBPCIeErrors
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, severity: warning}
            exp_annotations:
              summary: "n1 mlx5_0 has errors on its PCIe link"
              description: "This is the bus, not the cable. Read `dmesg`, then reseat the card and its riser."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpcieerrors

  - name: one fatal PCIe error is enough
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x30'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x30'}
      - {series: 'ib_pcie_errors_total{instance="n1", device="mlx5_0", severity="fatal", end="device"}', values: '0x2 1x27'}
    promql_expr_test:
      - eval_time: 27m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBPCIeErrors"}', value: 1}

  - name: stuck wait counters are one alert for the cluster
    interval: 1m
    input_series:
      - {series: 'ib_saturated{instance="n1", device="mlx5_0", port="1", counter="port_xmit_wait"}', values: '1x70'}
      - {series: 'ib_saturated{instance="n2", device="mlx5_0", port="1", counter="port_xmit_wait"}', values: '1x70'}
      - {series: 'ib_saturated{instance="unwatched", device="mlx5_0", port="1", counter="port_xmit_wait"}', values: '1x70'}
      - {series: 'port:ib_watched:info{instance="n1", device="mlx5_0", port="1"}', values: '1x70'}
      - {series: 'port:ib_watched:info{instance="n2", device="mlx5_0", port="1"}', values: '1x70'}
    alert_rule_test:
      - {eval_time: 50m, alertname: IBCongestionBlind, exp_alerts: []}
      - eval_time: 69m
        alertname: IBCongestionBlind
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Congestion cannot be seen on 2 of the InfiniBand ports"
              description: "Their port_xmit_wait is stuck at its 32-bit maximum, so IBCongestion stays silent for them. Let the exporter read all 64 bits, or reset the counter."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibcongestionblind
