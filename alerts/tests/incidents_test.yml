# What a page says, and how long it lasts.
rule_files: [../base.yml, ../incidents.yml]
group_eval_order: [ib-base, ib-incidents, ib-problems-now]
evaluation_interval: 1m
tests:
  - name: a page has the target's labels, the switch and the exporter's text, and clears
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="10.0.0.17:19315", job="any", rack="r3", node="gpu017"}', values: '1x20'}
      - {series: 'ib_history_age_seconds{instance="10.0.0.17:19315", job="any", rack="r3"}', values: '0+60x20'}
      - {series: 'ib_incident{instance="10.0.0.17:19315", job="any", rack="r3", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x5 1x7 0x10 stale'}
      - {series: 'ib_incident_info{instance="10.0.0.17:19315", job="any", rack="r3", device="mlx5_0", port="1", problem="link_degraded", severity="critical", switch="leaf-03"}', values: '_x5 1x7 stale'}
      - {series: 'ib_incident_page_info{instance="10.0.0.17:19315", job="any", rack="r3", device="mlx5_0", port="1", problem="link_degraded", severity="critical", summary="mlx5_0 port 1 runs at 200 Gb/s; cabled to leaf-03 port 17", description="Reseat it.", cabled_to="leaf-03 port 17"}', values: '_x5 1x7 stale'}
      - {series: 'ib_neighbor_info{instance="10.0.0.17:19315", job="any", rack="r3", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '1x20'}
    alert_rule_test:
      - {eval_time: 4m, alertname: IBLinkDegraded, exp_alerts: []}
      - eval_time: 8m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: gpu017, instance: "10.0.0.17:19315", rack: r3, device: mlx5_0, port: "1", problem: link_degraded, severity: critical, switch: leaf-03}
            exp_annotations:
              summary: "gpu017 mlx5_0 port 1 runs at 200 Gb/s; cabled to leaf-03 port 17"
              description: "Reseat it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded
      - {eval_time: 16m, alertname: IBLinkDegraded, exp_alerts: []}
    promql_expr_test:
      - eval_time: 20m
        expr: sum(count_over_time(ALERTS{alertstate="firing"}[20m]))
        exp_samples:
          - {labels: '{}', value: 8}

  - name: the text follows the symptoms, and the last one outlasts the exporter
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale'}
      - {series: 'up{instance="n1"}', values: '1x9 0x20'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '1x9 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical", summary="is slow", description="Reseat it."}', values: '1x4 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical", summary="is down", description="Plug it in."}', values: '_x5 300x4 stale'}
    alert_rule_test:
      - eval_time: 4m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_degraded, severity: critical}
            exp_annotations:
              summary: "n1 is slow"
              description: "Reseat it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded
      - eval_time: 29m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_degraded, severity: critical}
            exp_annotations:
              summary: "n1 is down"
              description: "Plug it in."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded

  - name: a sweep names the far end, and the switch stays when the sweeper stops for a while
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x30'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x30'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x4 1x26 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x4 1x26 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical", summary="mlx5_0 port 1 is down", description="Check it."}', values: '_x4 1x26 stale'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x30'}
      - {series: 'ib_fabric_link_info{instance="sweeper", guid="0xa1", port="1", type="host", neighbor_guid="0x03", neighbor_port="17"}', values: '1x9 stale _x9 1x10'}
    alert_rule_test:
      - eval_time: 9m
        alertname: IBLinkDown
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: link_down, port_id: n1/mlx5_0/1, severity: critical, switch: "0x03"}
            exp_annotations:
              summary: "n1 mlx5_0 port 1 is down; cabled to 0x03 port 17"
              description: "Check it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdown
    promql_expr_test:
      - eval_time: 30m
        expr: count by (switch) (count_over_time(ALERTS{alertstate="firing"}[30m]))
        exp_samples:
          - {labels: '{switch="0x03"}', value: 1}

  - name: two jobs, and a far end that is renamed, leave one unbroken alert
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", job="a", node="n1"}', values: '1x20'}
      - {series: 'ib_history_age_seconds{instance="n1", job="a"}', values: '0+60x20'}
      - {series: 'ib_incident{instance="n1", job="a", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_ 1x11 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", job="a", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_ 1x11 stale'}
      - {series: 'ib_neighbor_info{instance="n1", job="a", device="mlx5_0", port="1", neighbor="old name", neighbor_guid="0x03", neighbor_port="17"}', values: '_x3 1x3'}
      - {series: 'ib_neighbor_info{instance="n1", job="a", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '_x7 1x13'}
      - {series: 'ib_node_info{instance="n1", job="b", node="n1"}', values: '1x20'}
      - {series: 'ib_history_age_seconds{instance="n1", job="b"}', values: '0+60x20'}
      - {series: 'ib_incident{instance="n1", job="b", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_ 1x11 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", job="b", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_ 1x11 stale'}
      - {series: 'ib_neighbor_info{instance="n1", job="b", device="mlx5_0", port="1", neighbor="old name", neighbor_guid="0x03", neighbor_port="17"}', values: '_x3 1x3'}
      - {series: 'ib_neighbor_info{instance="n1", job="b", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '_x7 1x13'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[20m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 1}
      - eval_time: 20m
        expr: sum(count_over_time(ALERTS{alertstate="firing"}[20m]))
        exp_samples:
          - {labels: '{}', value: 12}

  - name: a page ends ten minutes after its target is removed
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x5 stale'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '1x5 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '1x5 stale'}
    promql_expr_test:
      - eval_time: 14m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDegraded"}', value: 1}
      - eval_time: 19m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: an incident that closed while its exporter could not be scraped ends
    interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1x5 0x79 1x15'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x5 stale _x79 5160+60x15'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="critical"}', values: '1x5 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="critical"}', values: '1x5 stale'}
    promql_expr_test:
      - eval_time: 85m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkErrors"}', value: 1}
      - eval_time: 95m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: a later incident of the same kind has its own switch
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x30'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x30'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '1x5 0x9 1x14'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical", switch="a"}', values: '1x5 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical", switch="b"}', values: '_x16 1x14 stale'}
    promql_expr_test:
      - eval_time: 12m
        expr: count by (switch) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 25m
        expr: count by (switch) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{switch="b"}', value: 1}

  - name: each kind of warning is told by itself
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x6'}
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x6'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_capped", severity="warning"}', values: '1x6 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_capped", severity="warning"}', values: '1x6 stale'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="optics_degraded", severity="warning"}', values: '1x6 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="optics_degraded", severity="warning"}', values: '1x6 stale'}
    promql_expr_test:
      - eval_time: 6m
        expr: count(port:ib_incident:open)
        exp_samples:
          - {labels: '{}', value: 2}

  - name: port:ib_problem:active follows a problem from its first report, through silence, to its end
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x9 stale _x9 1x10'}
      - {series: 'up{instance="n1"}', values: '1x9 0x9 1x10'}
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '0x1 1x7 stale _x9 0x10'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x6 1x3 stale _x9 0x10'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x6 1x3 stale'}
    promql_expr_test:
      - eval_time: 5m
        expr: max by (node) (port:ib_problem:active)
        exp_samples:
          - {labels: '{node="n1"}', value: 1}
      - eval_time: 18m
        expr: max by (node) (port:ib_problem:active)
        exp_samples:
          - {labels: '{node="n1"}', value: 1}
      - eval_time: 28m
        expr: max by (node) (port:ib_problem:active)
        exp_samples:
          - {labels: '{node="n1"}', value: 0}
