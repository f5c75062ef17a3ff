# Many links at once: a failed switch, and what must not be taken for one.
rule_files: [../base.yml, ../incidents.yml]
group_eval_order: [ib-base, ib-incidents, ib-problems-now]
evaluation_interval: 30s
tests:
  - name: a dead switch is one page, which a link of another switch stays out of, and a link that stays down then pages
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x17 stale'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x15 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="leaf-03"}', values: '_x7 1x15 stale'}
      - {series: 'ib_port_switch_info{instance="n1", device="mlx5_0", port="1", switch="leaf-03", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n2", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x17 stale'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x15 0x10 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="leaf-03"}', values: '_x7 1x15 stale'}
      - {series: 'ib_port_switch_info{instance="n2", device="mlx5_0", port="1", switch="leaf-03", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n3", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x17 stale'}
      - {series: 'ib_incident{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x15 0x10 stale'}
      - {series: 'ib_incident_info{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="leaf-03"}', values: '_x7 1x15 stale'}
      - {series: 'ib_port_switch_info{instance="n3", device="mlx5_0", port="1", switch="leaf-03", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n4", device="mlx5_0", port="1", problem="link_down"}', values: '_x6 360x34 stale'}
      - {series: 'ib_incident{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x8 1x32 0x10 stale'}
      - {series: 'ib_incident_info{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="leaf-03"}', values: '_x8 1x32 stale'}
      - {series: 'ib_port_switch_info{instance="n4", device="mlx5_0", port="1", switch="leaf-03", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n5"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n5", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x35 stale'}
      - {series: 'ib_incident{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x33 0x10 stale'}
      - {series: 'ib_incident_info{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="leaf-07"}', values: '_x7 1x33 stale'}
      - {series: 'ib_port_switch_info{instance="n5", device="mlx5_0", port="1", switch="leaf-07", source="lldp"}', values: '1x45'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBManyLinksDown, exp_alerts: []}
      - eval_time: 15m
        alertname: IBManyLinksDown
        exp_alerts:
          - exp_labels: {outage: "360", switch: leaf-03, severity: critical}
            exp_annotations:
              summary: "4 links went down together; 4 cabled to leaf-03"
              description: "A switch has probably failed, lost power or restarted. Lost: n1 mlx5_0 port 1, n2 mlx5_0 port 1, n3 mlx5_0 port 1, n4 mlx5_0 port 1"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibmanylinksdown
      - {eval_time: 28m, alertname: IBManyLinksDown, exp_alerts: []}
    promql_expr_test:
      - eval_time: 22m
        expr: count by (alertname, node) (count_over_time(ALERTS{alertstate="firing"}[22m]))
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown"}', value: 1}
          - {labels: '{alertname="IBLinkDown", node="n5"}', value: 1}
      - eval_time: 30m
        expr: count by (node, switch) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{node="n4", switch="leaf-03"}', value: 1}
          - {labels: '{node="n5", switch="leaf-07"}', value: 1}

  - name: without switches, a later link pages by itself and a later switch is a new outage
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x40 stale'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x38 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x38 stale'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n2", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x40 stale'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x38 0x10 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x38 stale'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n3", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x40 stale'}
      - {series: 'ib_incident{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x38 0x10 stale'}
      - {series: 'ib_incident_info{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x38 stale'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n4", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x40 stale'}
      - {series: 'ib_incident{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x38 0x10 stale'}
      - {series: 'ib_incident_info{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x38 stale'}
      - {series: 'ib_history_age_seconds{instance="n5"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n5", device="mlx5_0", port="1", problem="link_down"}', values: '_x11 660x34 stale'}
      - {series: 'ib_incident{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x13 1x32 0x10 stale'}
      - {series: 'ib_incident_info{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x13 1x32 stale'}
      - {series: 'ib_history_age_seconds{instance="n6"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n6", device="mlx5_0", port="1", problem="link_down"}', values: '_x25 1500x20 stale'}
      - {series: 'ib_incident{instance="n6", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x18 0x10 stale'}
      - {series: 'ib_incident_info{instance="n6", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x18 stale'}
      - {series: 'ib_history_age_seconds{instance="n7"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n7", device="mlx5_0", port="1", problem="link_down"}', values: '_x25 1500x20 stale'}
      - {series: 'ib_incident{instance="n7", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x18 0x10 stale'}
      - {series: 'ib_incident_info{instance="n7", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x18 stale'}
      - {series: 'ib_history_age_seconds{instance="n8"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n8", device="mlx5_0", port="1", problem="link_down"}', values: '_x25 1500x20 stale'}
      - {series: 'ib_incident{instance="n8", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x18 0x10 stale'}
      - {series: 'ib_incident_info{instance="n8", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x18 stale'}
      - {series: 'ib_history_age_seconds{instance="n9"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n9", device="mlx5_0", port="1", problem="link_down"}', values: '_x25 1500x20 stale'}
      - {series: 'ib_incident{instance="n9", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x18 0x10 stale'}
      - {series: 'ib_incident_info{instance="n9", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x18 stale'}
    alert_rule_test:
      - eval_time: 20m
        alertname: IBManyLinksDown
        exp_alerts:
          - exp_labels: {outage: "300", severity: critical}
            exp_annotations:
              summary: "4 links went down together; their switch is not known"
              description: "A switch has probably failed, lost power or restarted. Lost: n1 mlx5_0 port 1, n2 mlx5_0 port 1, n3 mlx5_0 port 1, n4 mlx5_0 port 1"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibmanylinksdown
    promql_expr_test:
      - eval_time: 40m
        expr: count by (alertname, outage, node) (count_over_time(ALERTS{alertstate="firing"}[40m]))
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown", outage="300"}', value: 1}
          - {labels: '{alertname="IBManyLinksDown", outage="1500"}', value: 1}
          - {labels: '{alertname="IBLinkDown", node="n5"}', value: 1}

  - name: a link that was dead before, or dies later, is no part of its switch's outage
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="mlx5_0", port="1", problem="link_down"}', values: '_x12 720x28 stale'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x14 1x26 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x14 1x26 stale'}
      - {series: 'ib_port_switch_info{instance="n1", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n2", device="mlx5_0", port="1", problem="link_down"}', values: '_x12 720x28 stale'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x14 1x26 0x10 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x14 1x26 stale'}
      - {series: 'ib_port_switch_info{instance="n2", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n3", device="mlx5_0", port="1", problem="link_down"}', values: '_x12 720x28 stale'}
      - {series: 'ib_incident{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x14 1x26 0x10 stale'}
      - {series: 'ib_incident_info{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x14 1x26 stale'}
      - {series: 'ib_port_switch_info{instance="n3", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n4", device="mlx5_0", port="1", problem="link_down"}', values: '_x12 720x28 stale'}
      - {series: 'ib_incident{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x14 1x26 0x10 stale'}
      - {series: 'ib_incident_info{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x14 1x26 stale'}
      - {series: 'ib_port_switch_info{instance="n4", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="old"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="old", device="mlx5_0", port="1", problem="link_down"}', values: '_ 60x39 stale'}
      - {series: 'ib_incident{instance="old", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x3 1x37 0x10 stale'}
      - {series: 'ib_incident_info{instance="old", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x3 1x37 stale'}
      - {series: 'ib_port_switch_info{instance="old", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="late"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="late", device="mlx5_0", port="1", problem="link_down"}', values: '_x20 1200x20 stale'}
      - {series: 'ib_incident{instance="late", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x22 1x18 0x10 stale'}
      - {series: 'ib_incident_info{instance="late", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x22 1x18 stale'}
      - {series: 'ib_port_switch_info{instance="late", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
    promql_expr_test:
      - eval_time: 35m
        expr: count by (alertname, node) (count_over_time(ALERTS{alertstate="firing"}[35m]))
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown"}', value: 1}
          - {labels: '{alertname="IBLinkDown", node="old"}', value: 1}
          - {labels: '{alertname="IBLinkDown", node="late"}', value: 1}
      - eval_time: 35m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown"}', value: 1}
          - {labels: '{alertname="IBLinkDown"}', value: 2}

  - name: a switch that only some of its hosts know is still one outage
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 stale'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n2", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 stale'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n3", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 stale'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n4", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="leaf-03"}', values: '_x7 1x13 stale'}
      - {series: 'ib_port_switch_info{instance="n4", device="mlx5_0", port="1", switch="leaf-03", source="lldp"}', values: '1x45'}
    alert_rule_test:
      - eval_time: 15m
        alertname: IBManyLinksDown
        exp_alerts:
          - exp_labels: {outage: "300", switch: leaf-03, severity: critical}
            exp_annotations:
              summary: "4 links went down together; 1 cabled to leaf-03"
              description: "A switch has probably failed, lost power or restarted. Lost: n1 mlx5_0 port 1, n2 mlx5_0 port 1, n3 mlx5_0 port 1, n4 mlx5_0 port 1"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibmanylinksdown
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[20m]))
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown"}', value: 1}

  - name: four links that die one after another are no outage
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x25 stale'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x23 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x7 1x23 stale'}
      - {series: 'ib_port_switch_info{instance="n1", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n2", device="mlx5_0", port="1", problem="link_down"}', values: '_x10 600x20 stale'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x12 1x18 0x10 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x12 1x18 stale'}
      - {series: 'ib_port_switch_info{instance="n2", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n3", device="mlx5_0", port="1", problem="link_down"}', values: '_x15 900x15 stale'}
      - {series: 'ib_incident{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x17 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x17 1x13 stale'}
      - {series: 'ib_port_switch_info{instance="n3", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n4", device="mlx5_0", port="1", problem="link_down"}', values: '_x20 1200x10 stale'}
      - {series: 'ib_incident{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x22 1x8 0x10 stale'}
      - {series: 'ib_incident_info{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x22 1x8 stale'}
      - {series: 'ib_port_switch_info{instance="n4", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[30m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDown"}', value: 4}

  - name: nor are four ports of one host
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="d0", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n1", device="d0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="d0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 stale'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="d1", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n1", device="d1", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="d1", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 stale'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="d2", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n1", device="d2", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="d2", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 stale'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="d3", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n1", device="d3", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="d3", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 stale'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[20m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDown"}', value: 4}

  - name: nor is a link that dies while three others bounce
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x0 stale'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n2", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x0 stale'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n3", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x0 stale'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n4", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 stale'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[20m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDown"}', value: 1}

  - name: side ports that die together are no outage, and hide no other dead link
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '_x7 1x13 stale'}
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_0", port="1", severity="warning"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n2", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '_x7 1x13 stale'}
      - {series: 'ib_max_severity_info{instance="n2", device="mlx5_0", port="1", severity="warning"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n3", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '_x7 1x13 stale'}
      - {series: 'ib_max_severity_info{instance="n3", device="mlx5_0", port="1", severity="warning"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n4", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="warning"}', values: '_x7 1x13 stale'}
      - {series: 'ib_max_severity_info{instance="n4", device="mlx5_0", port="1", severity="warning"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n5"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n5", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x7 1x13 stale'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname, severity) (count_over_time(ALERTS{alertstate="firing"}[20m]))
        exp_samples:
          - {labels: '{alertname="IBLinkDown", severity="warning"}', value: 4}
          - {labels: '{alertname="IBLinkDown", severity="critical"}', value: 1}

  - name: flaps fold as dead links do, and with them
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="mlx5_0", port="1", problem="link_flapping"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_flapping", severity="critical"}', values: '_x5 1x15 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_flapping", severity="critical", switch="a"}', values: '_x5 1x15 stale'}
      - {series: 'ib_port_switch_info{instance="n1", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n2", device="mlx5_0", port="1", problem="link_flapping"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_flapping", severity="critical"}', values: '_x5 1x15 0x10 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_flapping", severity="critical", switch="a"}', values: '_x5 1x15 stale'}
      - {series: 'ib_port_switch_info{instance="n2", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n3", device="mlx5_0", port="1", problem="link_flapping"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n3", device="mlx5_0", port="1", problem="link_flapping", severity="critical"}', values: '_x5 1x15 0x10 stale'}
      - {series: 'ib_incident_info{instance="n3", device="mlx5_0", port="1", problem="link_flapping", severity="critical", switch="a"}', values: '_x5 1x15 stale'}
      - {series: 'ib_port_switch_info{instance="n3", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n4", device="mlx5_0", port="1", problem="link_down"}', values: '_x3 180x17 stale'}
      - {series: 'ib_incident{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x5 1x15 0x10 stale'}
      - {series: 'ib_incident_info{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x5 1x15 stale'}
      - {series: 'ib_port_switch_info{instance="n4", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n5"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n5", device="mlx5_0", port="1", problem="link_flapping"}', values: '_x5 300x15 stale'}
      - {series: 'ib_incident{instance="n5", device="mlx5_0", port="1", problem="link_flapping", severity="critical"}', values: '_x5 1x15 0x10 stale'}
      - {series: 'ib_incident_info{instance="n5", device="mlx5_0", port="1", problem="link_flapping", severity="critical", switch="a"}', values: '_x5 1x15 stale'}
      - {series: 'ib_port_switch_info{instance="n5", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname, switch) (count_over_time(ALERTS{alertstate="firing"}[20m]))
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown", switch="a"}', value: 1}

  - name: a switch that is still dead when its hold ends is one page
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x35 stale'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x27 1x13 stale'}
      - {series: 'ib_port_switch_info{instance="n1", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n2", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x35 stale'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x27 1x13 stale'}
      - {series: 'ib_port_switch_info{instance="n2", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n3", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x35 stale'}
      - {series: 'ib_incident{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x27 1x13 stale'}
      - {series: 'ib_port_switch_info{instance="n3", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '0+60x45'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n4", device="mlx5_0", port="1", problem="link_down"}', values: '_x5 300x35 stale'}
      - {series: 'ib_incident{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x27 1x13 0x10 stale'}
      - {series: 'ib_incident_info{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical", switch="a"}', values: '_x27 1x13 stale'}
      - {series: 'ib_port_switch_info{instance="n4", device="mlx5_0", port="1", switch="a", source="lldp"}', values: '1x45'}
      - {series: 'ib_hold{instance="n1", device="mlx5_0", port="1"}', values: '1x24 stale'}
      - {series: 'ib_hold{instance="n2", device="mlx5_0", port="1"}', values: '1x24 stale'}
      - {series: 'ib_hold{instance="n3", device="mlx5_0", port="1"}', values: '1x24 stale'}
      - {series: 'ib_hold{instance="n4", device="mlx5_0", port="1"}', values: '1x24 stale'}
    promql_expr_test:
      - eval_time: 40m
        expr: count by (alertname, switch) (count_over_time(ALERTS{alertstate="firing"}[40m]))
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown", switch="a"}', value: 1}

  - name: a switch that is already dead when the rules are loaded is one page, beside a link that died long before
    # The rules are as if loaded at minute 5, since they record nothing without the series that begin then.
    interval: 1m
    input_series:
      - {series: 'ib_history_age_seconds{instance="n1"}', values: '_x5 9000+60x15'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n1", device="mlx5_0", port="1", problem="link_down"}', values: '6010x20'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '1x20'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x5 1x15'}
      - {series: 'ib_history_age_seconds{instance="n2"}', values: '_x5 9000+60x15'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n2", device="mlx5_0", port="1", problem="link_down"}', values: '6012x20'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '1x20'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x5 1x15'}
      - {series: 'ib_history_age_seconds{instance="n3"}', values: '_x5 9000+60x15'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n3", device="mlx5_0", port="1", problem="link_down"}', values: '6015x20'}
      - {series: 'ib_incident{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '1x20'}
      - {series: 'ib_incident_info{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x5 1x15'}
      - {series: 'ib_history_age_seconds{instance="n4"}', values: '_x5 9000+60x15'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="n4", device="mlx5_0", port="1", problem="link_down"}', values: '6018x20'}
      - {series: 'ib_incident{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '1x20'}
      - {series: 'ib_incident_info{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x5 1x15'}
      - {series: 'ib_history_age_seconds{instance="old"}', values: '_x5 9000+60x15'}
      - {series: 'ib_problem_since_timestamp_seconds{instance="old", device="mlx5_0", port="1", problem="link_down"}', values: '100x20'}
      - {series: 'ib_incident{instance="old", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '1x20'}
      - {series: 'ib_incident_info{instance="old", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x5 1x15'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname, node) (count_over_time(ALERTS{alertstate="firing"}[20m]))
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown"}', value: 1}
          - {labels: '{alertname="IBLinkDown", node="old"}', value: 1}

  - name: cables that a sweep puts down to one switch are one page
    interval: 1m
    input_series:
      - {series: 'cable:ib_incident:open{cable="0", problem="link_down", severity="critical", switch="spine"}', values: '1x9'}
      - {series: 'cable:ib_incident:open{cable="1", problem="link_down", severity="critical", switch="spine"}', values: '1x9'}
      - {series: 'cable:ib_incident:open{cable="2", problem="link_down", severity="critical", switch="spine"}', values: '1x9'}
      - {series: 'cable:ib_incident:open{cable="3", problem="link_down", severity="critical", switch="spine"}', values: '1x9'}
    alert_rule_test:
      - eval_time: 5m
        alertname: IBManyLinksDown
        exp_alerts:
          - exp_labels: {switch: spine, severity: critical}
            exp_annotations:
              summary: "4 links went down together; 4 cabled to spine"
              description: "A switch has probably failed, lost power or restarted."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibmanylinksdown
