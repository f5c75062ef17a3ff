# What a sweep sees of whole switches, of the subnet manager and of itself.
rule_files: [../links.yml, ../fabric.yml]
evaluation_interval: 1m
tests:
  - name: a dead spine is one page, also across a restart of the sweeper
    interval: 1m
    input_series:
      - {series: 'ib_fabric_sweep_age_seconds{instance="s1"}', values: '1x14 stale _x3 1x20'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x5 1x9 stale _x3 1x20'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="1", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x5 1x9 stale _x3 1x20'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="2", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="2", cable="0x01:2", problem="link_down", severity="critical"}', values: '_x5 1x9 stale _x3 1x20'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="2", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="2", cable="0x01:2", problem="link_down", severity="critical"}', values: '_x5 1x9 stale _x3 1x20'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="3", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="3", cable="0x01:3", problem="link_down", severity="critical"}', values: '_x5 1x9 stale _x3 1x20'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="3", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="3", cable="0x01:3", problem="link_down", severity="critical"}', values: '_x5 1x9 stale _x3 1x20'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="4", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="4", cable="0x01:4", problem="link_down", severity="critical"}', values: '_x5 1x9 stale _x3 1x20'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="4", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="4", cable="0x01:4", problem="link_down", severity="critical"}', values: '_x5 1x9 stale _x3 1x20'}
    promql_expr_test:
      - eval_time: 35m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[35m]))
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown"}', value: 1}
      - eval_time: 17m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown"}', value: 1}

  - name: a rack switched off with its leaf is no page
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x10 1x30'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x10 1x30'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="1"}', values: '50e9x9 0x30'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", type="switch", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", type="host", link_type="host"}', values: '1x40'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x2 stale'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x2 stale'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1"}', values: '1x2 stale'}
      - {series: 'up{instance="n1"}', values: '1x2 0x40'}
    promql_expr_test:
      - eval_time: 40m
        expr: count_over_time(ALERTS{alertstate="firing", severity="critical"}[40m])
        exp_samples: []
      - eval_time: 40m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDown"}', value: 1}

  - name: a dead leaf whose hosts run no exporter is a page
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x10 1x30'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x10 1x30'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="1"}', values: '50e9x9 0x30'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", type="switch", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", type="host", link_type="host"}', values: '1x40'}
    alert_rule_test:
      - eval_time: 15m
        alertname: IBFabricLinkDown
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: link_down, severity: critical}
            exp_annotations:
              summary: The link from leaf port 1 to spine port 7 is down
              description: The switches have one link less between them. Check both ports and the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown

  - name: a silent node is one alert, however many cables reach it
    interval: 1m
    input_series:
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="1", cable="0x01:1", problem="neighbor_silent", severity="warning"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="2", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="2", cable="0x01:2", problem="neighbor_silent", severity="warning"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="3", name="leaf", cable="0x01:3", problem="neighbor_silent", severity="warning"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 10m, alertname: IBFabricNodeSilent, exp_alerts: []}
      - eval_time: 15m
        alertname: IBFabricNodeSilent
        exp_alerts:
          - exp_labels: {neighbor_guid: "0x02", severity: warning}
            exp_annotations:
              summary: spine behind leaf port 1 does not answer management queries
              description: Its link is up. The sweep cannot see what lies behind it.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricnodesilent
          - exp_labels: {cable: "0x01:3", severity: warning}
            exp_annotations:
              summary: The node behind leaf port 3 does not answer management queries
              description: Its link is up. The sweep cannot see what lies behind it.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricnodesilent

  - name: no master, but not a handover, nor while one sweeper sees it
    interval: 1m
    input_series:
      - {series: 'ib_fabric_master_subnet_managers{instance="s1", subnet="0x01"}', values: '1x4 0x30'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s2", subnet="0x01"}', values: '1x4 0x30'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s1", subnet="0x11"}', values: '1x4 0 0 1x30'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s1", subnet="0x21"}', values: '0x40'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s2", subnet="0x21"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 7m, alertname: IBFabricNoMaster, exp_alerts: []}
      - eval_time: 8m
        alertname: IBFabricNoMaster
        exp_alerts:
          - exp_labels: {subnet: "0x01", severity: critical}
            exp_annotations:
              summary: Subnet 0x01 has no master subnet manager
              description: Ports stay active for now, but no node can join and no fault is routed around. Start the subnet manager.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricnomaster

  - name: a stale sweep warns, and its old findings stop paging
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="s1", node="s1"}', values: '1x60'}
      - {series: 'ib_node_info{instance="s2", node="s2"}', values: '1x60'}
      - {series: 'ib_node_info{instance="s3", node="s3"}', values: '1x60'}
      - {series: 'ib_fabric_sweep_age_seconds{instance="s1"}', values: '0+60x40'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", problem="link_down", severity="critical"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", problem="link_down", severity="critical"}', values: '1x40'}
      - {series: 'ib_fabric_sweep_age_seconds{instance="s2"}', values: '30x40'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s2"}', values: '60x40'}
      - {series: 'ib_fabric_sweep_success{instance="s3"}', values: '0x40'}
    alert_rule_test:
      - {eval_time: 9m, alertname: IBFabricSweepStale, exp_alerts: []}
      - eval_time: 20m
        alertname: IBFabricSweepStale
        exp_alerts:
          - exp_labels: {node: s1, instance: s1, severity: warning}
            exp_annotations:
              summary: s1 has stopped sweeping the fabric
              description: Unless another node sweeps, links between switches are not being watched. Its log names the cause.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricsweepstale
          - exp_labels: {node: s3, instance: s3, severity: warning}
            exp_annotations:
              summary: s3 has stopped sweeping the fabric
              description: Unless another node sweeps, links between switches are not being watched. Its log names the cause.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricsweepstale
      - {eval_time: 20m, alertname: IBFabricLinkDown, exp_alerts: []}
