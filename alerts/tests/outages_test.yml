# Many links at once: a dead switch, and what must not be taken for one.
rule_files: [../links.yml]
evaluation_interval: 1m
tests:
  - name: a dead switch is one outage, which a link of another switch stays out of
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x19 0x5'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="1"}', values: '1x60'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x19 0x5'}
      - {series: 'ib_neighbor_info{instance="n2", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="2"}', values: '1x60'}
      - {series: 'ib_problem{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x19 0x5'}
      - {series: 'ib_neighbor_info{instance="n3", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="3"}', values: '1x60'}
      - {series: 'ib_problem{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x5 1x30'}
      - {series: 'ib_neighbor_info{instance="n4", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="4"}', values: '1x60'}
      - {series: 'ib_problem{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x30'}
      - {series: 'ib_neighbor_info{instance="n5", device="mlx5_0", port="1", neighbor="leaf-07", neighbor_guid="0x07", neighbor_port="1"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 7m, alertname: IBManyLinksDown, exp_alerts: []}
      - eval_time: 8m
        alertname: IBManyLinksDown
        exp_alerts:
          - exp_labels: {outage: "360", switch: leaf-03, severity: critical}
            exp_annotations:
              summary: "4 links went down together; 4 cabled to leaf-03"
              description: "A switch has probably failed or lost power. Down: n1 mlx5_0 port 1, n2 mlx5_0 port 1, n3 mlx5_0 port 1, n4 mlx5_0 port 1"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibmanylinksdown
      - {eval_time: 25m, alertname: IBManyLinksDown, exp_alerts: []}
    promql_expr_test:
      - eval_time: 24m
        expr: count by (node) (ALERTS{alertname="IBLinkDown", alertstate="firing", outage=""})
        exp_samples:
          - {labels: '{node="n5"}', value: 1}
      # The switch is back, and the link that stayed down pages by itself.
      - eval_time: 26m
        expr: count by (node) (ALERTS{alertname="IBLinkDown", alertstate="firing", outage=""})
        exp_samples:
          - {labels: '{node="n5"}', value: 1}
      - eval_time: 27m
        expr: count by (node) (ALERTS{alertname="IBLinkDown", alertstate="firing", outage=""})
        exp_samples:
          - {labels: '{node="n4"}', value: 1}
          - {labels: '{node="n5"}', value: 1}

  - name: without neighbors, a later link pages by itself and a later switch is a new outage
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x40'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x40'}
      - {series: 'ib_problem{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x40'}
      - {series: 'ib_problem{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x40'}
      - {series: 'ib_problem{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x14 1x30'}
      - {series: 'ib_problem{instance="n6", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x24 1x20'}
      - {series: 'ib_problem{instance="n7", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x24 1x20'}
      - {series: 'ib_problem{instance="n8", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x24 1x20'}
      - {series: 'ib_problem{instance="n9", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x24 1x20'}
    alert_rule_test:
      - eval_time: 20m
        alertname: IBManyLinksDown
        exp_alerts:
          - exp_labels: {outage: "300", severity: critical}
            exp_annotations:
              summary: "4 links went down together; their switch is not known"
              description: "A switch has probably failed or lost power. Down: n1 mlx5_0 port 1, n2 mlx5_0 port 1, n3 mlx5_0 port 1, n4 mlx5_0 port 1"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibmanylinksdown
    promql_expr_test:
      - eval_time: 40m
        expr: count by (outage) (ALERTS{alertname="IBLinkDown", alertstate="firing"})
        exp_samples:
          - {labels: '{}', value: 1}
          - {labels: '{outage="300"}', value: 4}
          - {labels: '{outage="1500"}', value: 4}

  - name: a switch that only some of its hosts know is still one outage
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x10'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x10'}
      - {series: 'ib_problem{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x10'}
      - {series: 'ib_problem{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x10'}
      - {series: 'ib_problem{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x10'}
      - {series: 'ib_problem{instance="n6", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x19 1x10'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="1"}', values: '1x60'}
      - {series: 'ib_problem{instance="n7", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x19 1x10'}
      - {series: 'ib_problem{instance="n8", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x19 1x10'}
      - {series: 'ib_problem{instance="n9", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x19 1x10'}
      - {series: 'ib_neighbor_info{instance="n6", device="mlx5_0", port="1", neighbor="leaf-07", neighbor_guid="0x07", neighbor_port="6"}', values: '1x60'}
      - {series: 'ib_neighbor_info{instance="n7", device="mlx5_0", port="1", neighbor="leaf-07", neighbor_guid="0x07", neighbor_port="7"}', values: '1x60'}
      - {series: 'ib_neighbor_info{instance="n8", device="mlx5_0", port="1", neighbor="leaf-07", neighbor_guid="0x07", neighbor_port="8"}', values: '1x60'}
      - {series: 'ib_neighbor_info{instance="n9", device="mlx5_0", port="1", neighbor="leaf-07", neighbor_guid="0x07", neighbor_port="9"}', values: '1x60'}
      - {series: 'ib_problem{instance="n10", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x19 1x10'}
    promql_expr_test:
      - eval_time: 8m
        expr: count by (outage) (link:ib_outage:info)
        exp_samples:
          - {labels: '{outage="300"}', value: 5}
      - eval_time: 24m
        expr: count by (outage) (link:ib_outage:info)
        exp_samples:
          - {labels: '{outage="1200"}', value: 5}

  - name: a host that misses a scrape, or is rebooted, rejoins its outage
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x40'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x40'}
      - {series: 'ib_problem{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x40'}
      - {series: 'ib_problem{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x40'}
      - {series: 'ib_problem{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1 1 stale _ 1x30'}
      - {series: 'ib_problem{instance="n6", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x4 stale _x14 1x20'}
    promql_expr_test:
      - eval_time: 40m
        expr: count_over_time(ALERTS{alertstate="firing", outage=""}[40m])
        exp_samples: []
      - eval_time: 40m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown"}', value: 1}
          - {labels: '{alertname="IBLinkDown"}', value: 6}

  - name: faults that pile up over time are no outage
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x5 1x40'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="1"}', values: '1x60'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x10 1x40'}
      - {series: 'ib_neighbor_info{instance="n2", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="2"}', values: '1x60'}
      - {series: 'ib_problem{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x15 1x40'}
      - {series: 'ib_neighbor_info{instance="n3", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="3"}', values: '1x60'}
      - {series: 'ib_problem{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x20 1x40'}
      - {series: 'ib_neighbor_info{instance="n4", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="4"}', values: '1x60'}
      - {series: 'ib_problem{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x25 1x40'}
      - {series: 'ib_neighbor_info{instance="n5", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="5"}', values: '1x60'}
    promql_expr_test:
      - eval_time: 35m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDown"}', value: 5}

  - name: the ports of one host are no outage
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1x10'}
      - {series: 'ib_problem{instance="n1", device="mlx5_1", port="1", problem="link_down", severity="critical"}', values: '0x4 1x10'}
      - {series: 'ib_problem{instance="n1", device="mlx5_2", port="1", problem="link_down", severity="critical"}', values: '0x4 1x10'}
      - {series: 'ib_problem{instance="n1", device="mlx5_3", port="1", problem="link_down", severity="critical"}', values: '0x4 1x10'}
      - {series: 'ib_problem{instance="n1", device="mlx5_4", port="1", problem="link_down", severity="critical"}', values: '0x4 1x10'}
    promql_expr_test:
      - eval_time: 10m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBLinkDown"}', value: 5}

  - name: a rack whose switch loses power a minute before its hosts raises nothing
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x6 stale'}
      - {series: 'ib_problem{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1 1 stale'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x6 stale'}
      - {series: 'ib_problem{instance="n2", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1 1 stale'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x6 stale'}
      - {series: 'ib_problem{instance="n3", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1 1 stale'}
      - {series: 'ib_node_info{instance="n4", node="n4"}', values: '1x6 stale'}
      - {series: 'ib_problem{instance="n4", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1 1 stale'}
      - {series: 'ib_node_info{instance="n5", node="n5"}', values: '1x6 stale'}
      - {series: 'ib_problem{instance="n5", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '0x4 1 1 stale'}
    promql_expr_test:
      - eval_time: 30m
        expr: count_over_time(ALERTS{alertstate="firing"}[30m])
        exp_samples: []
