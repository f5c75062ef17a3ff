# Each problem is raised from minute 5 to minute 14.
rule_files: [../links.yml, ../cards.yml]
evaluation_interval: 1m
tests:
  - name: device_failed, critical
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="0000:29:00.0", port="", problem="device_failed", severity="critical"}', values: '0x4 1x9 0x5'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBDeviceFailed, exp_alerts: []}
      - eval_time: 11m
        alertname: IBDeviceFailed
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: "0000:29:00.0", problem: device_failed, severity: critical}
            exp_annotations:
              summary: n1 0000:29:00.0 is on the bus but does not work
              description: Its driver gives errors or has made no RDMA device. Drain the node, save `dmesg`, then reset the card.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdevicefailed
      - {eval_time: 16m, alertname: IBDeviceFailed, exp_alerts: []}

  - name: verbs_missing, critical
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="", problem="verbs_missing", severity="critical"}', values: '0x4 1x9 0x5'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBVerbsMissing, exp_alerts: []}
      - eval_time: 11m
        alertname: IBVerbsMissing
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: "mlx5_0", problem: verbs_missing, severity: critical}
            exp_annotations:
              summary: n1 mlx5_0 has no verbs device
              description: Its link looks healthy, but no job can open it. Drain the node, then reload the driver.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibverbsmissing
      - {eval_time: 16m, alertname: IBVerbsMissing, exp_alerts: []}

  - name: settings_outlier, warning
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="settings_outlier", severity="warning"}', values: '0x4 1x9 0x5'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBSettingsOutlier, exp_alerts: []}
      - eval_time: 12m
        alertname: IBSettingsOutlier
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: "mlx5_0", port: "1", problem: settings_outlier, severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 has another MTU or other partitions than its siblings
              description: Jobs may fail on this port while probes pass. `ib_exporter check` on the node shows the difference.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibsettingsoutlier
      - {eval_time: 16m, alertname: IBSettingsOutlier, exp_alerts: []}
