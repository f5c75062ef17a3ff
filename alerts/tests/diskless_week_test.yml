# The memory of a diskless host lasts a week.
rule_files: [../links.yml, ../diskless.yml, ../problems.yml]
evaluation_interval: 1h
group_eval_order: [ib-diskless, ib-diskless-hourly, ib-links, ib-problems]
tests:
  - name: a slower rate and a lost card page for seven days
    interval: 1h
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x200'}
      - {series: 'ib_history_persistent{instance="n1"}', values: '0x200'}
      - {series: 'ib_devices{instance="n1"}', values: '3x9 2x190'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x9 25e9x190'}
    alert_rule_test:
      - eval_time: 7d
        alertname: IBDeviceMissing
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, problem: device_missing, severity: critical}
            exp_annotations:
              summary: n1 has fewer RDMA devices than its 7-day best
              description: Drain the node, then look for the card in `lspci` and for the cause in `dmesg`.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdevicemissing
    promql_expr_test:
      - eval_time: 7d
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 1}
          - {labels: '{alertname="IBDeviceMissing"}', value: 1}
      - eval_time: 8d
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
