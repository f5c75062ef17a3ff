# A sweeper beside a host that loses its history in a reboot from minute 10 to 13.
rule_files: [../base.yml, ../diskless.yml, ../incidents.yml, ../fabric.yml]
group_eval_order: [ib-base, ib-diskless, ib-incidents, ib-problems-now, ib-fabric, ib-fabric-counters]
evaluation_interval: 1m
tests:
  - name: a host that boots slower is one page, although the sweeper sees its cable too
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x17'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x17'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa"}', values: '1x9 stale _x2 1x17'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x17'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x7 stale _x4 25e9x15'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical", node_guid="0xa", port="1"}', values: '_x16 1x14'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x16 120+60x14'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x16 1x14'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x16 1x14'}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[30m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 1}

  - name: its repair is no page either, although the sweeper sees it later
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x17'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x17'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa"}', values: '1x9 stale _x2 1x17'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x17'}
      - {series: 'ib_settled_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1", of="port"}', values: '_x2 50e9x7 stale _x4 25e9x5 50e9x9'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical", node_guid="0xa", port="1"}', values: '_x16 1x14'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x16 120+60x14'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x16 1x14'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x16 1x14'}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[30m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 1}

  - name: an incident that the host has forgotten hides no later fault of its cable
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x9 0x2 1x37'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x2 1x37'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa"}', values: '1x9 stale _x2 1x37'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '9000+60x9 stale _x2 0+60x37'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_errors", severity="critical", node_guid="0xa", port="1"}', values: '_x35 1x15'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_errors", severity="critical"}', values: '_x35 120+60x15'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_errors", severity="critical"}', values: '_x35 1x15'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_errors", severity="critical"}', values: '_x35 1x15'}
    promql_expr_test:
      - eval_time: 50m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBFabricBitErrors"}', value: 1}
