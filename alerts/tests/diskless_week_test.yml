# The memory lasts a week. These are the notes of a host that forgets in hour 10.
rule_files: [../base.yml, ../diskless.yml, ../incidents.yml]
group_eval_order: [ib-base, ib-diskless, ib-incidents, ib-problems-now]
evaluation_interval: 1h
tests:
  - name: a slower rate and a lost card page for seven days
    interval: 1h
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x200'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+3600x9 0+3600x190'}
      - {series: 'port:ib_rate_bytes_per_second:noted{instance="n1", device="mlx5_0", port="1", of="port"}', values: '50e9x9 25e9x190'}
      - {series: 'instance:ib_inventory:noted{instance="n1", of="all"}', values: '3x9 2x190'}
      - {series: 'instance:ib_inventory:noted{instance="n1", of="main"}', values: '3x9 2x190'}
    promql_expr_test:
      - eval_time: 7d
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 1}
          - {labels: '{alertname="IBDeviceMissing"}', value: 1}
      - eval_time: 8d
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
