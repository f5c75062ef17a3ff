# What the sweepers s1 and s2 see of whole switches, of the subnet manager and of themselves.
# Where a test sums ALERTS, the value is the number of minutes for which an alert fired.
rule_files: [../base.yml, ../incidents.yml, ../fabric.yml]
group_eval_order: [ib-fabric, ib-incidents]
evaluation_interval: 1m
tests:
  - name: a dead spine is one page, also across a restart of the sweeper
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x7 stale _x3 1x26'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x7 60+60x7 stale _x3 780+60x26'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x7 1x7 stale _x3 1x26'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:2", problem="link_down", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x7 stale _x3 1x26'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:2", problem="link_down", severity="critical"}', values: '_x7 60+60x7 stale _x3 780+60x26'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:2", problem="link_down", severity="critical"}', values: '_x7 1x7 stale _x3 1x26'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:3", problem="link_down", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x7 stale _x3 1x26'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:3", problem="link_down", severity="critical"}', values: '_x7 60+60x7 stale _x3 780+60x26'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:3", problem="link_down", severity="critical"}', values: '_x7 1x7 stale _x3 1x26'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:4", problem="link_down", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x7 stale _x3 1x26'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:4", problem="link_down", severity="critical"}', values: '_x7 60+60x7 stale _x3 780+60x26'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:4", problem="link_down", severity="critical"}', values: '_x7 1x7 stale _x3 1x26'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x14 stale _x3 60x26'}
      - {series: 'ib_fabric_incidents_complete{instance="s1"}', values: '1x14 stale _x3 1x26'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, switch) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBManyLinksDown", switch="spine"}', value: 38}

  - name: a cable that dies later pages by itself, as does one that is still dead when the spine is back
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x22 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x7 60+60x22 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x7 1x20 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x7 1x22 0x15'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:2", problem="link_down", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x22 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:2", problem="link_down", severity="critical"}', values: '_x7 60+60x22 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:2", problem="link_down", severity="critical"}', values: '_x7 1x20 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:2", problem="link_down", severity="critical"}', values: '_x7 1x22 0x15'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:3", problem="link_down", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x22 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:3", problem="link_down", severity="critical"}', values: '_x7 60+60x22 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:3", problem="link_down", severity="critical"}', values: '_x7 1x20 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:3", problem="link_down", severity="critical"}', values: '_x7 1x22 0x15'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:4", problem="link_down", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x38'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:4", problem="link_down", severity="critical"}', values: '_x7 60+60x38'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:4", problem="link_down", severity="critical"}', values: '_x7 1x38'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:5", problem="link_down", severity="critical"}', values: '_x20 1x25'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:5", problem="link_down", severity="critical"}', values: '_x20 60+60x25'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:5", problem="link_down", severity="critical"}', values: '_x20 1x25'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity, cable) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDown", severity="critical", cable="0x01:5"}', value: 25}
          - {labels: '{alertname="IBFabricLinkDown", severity="critical", cable="0x01:4"}', value: 12}

  - name: the cables of a spine that bounces do not page one by one
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_flapping", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x38'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_flapping", severity="critical"}', values: '_x7 60+60x38'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_flapping", severity="critical"}', values: '_x7 1x38'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:2", problem="link_flapping", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x38'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:2", problem="link_flapping", severity="critical"}', values: '_x7 60+60x38'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:2", problem="link_flapping", severity="critical"}', values: '_x7 1x38'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:3", problem="link_flapping", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x38'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:3", problem="link_flapping", severity="critical"}', values: '_x7 60+60x38'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:3", problem="link_flapping", severity="critical"}', values: '_x7 1x38'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:4", problem="link_flapping", severity="critical", switch="spine", switch_id="0x02"}', values: '_x7 1x38'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:4", problem="link_flapping", severity="critical"}', values: '_x7 60+60x38'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:4", problem="link_flapping", severity="critical"}', values: '_x7 1x38'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples: []

  - name: a rack that is switched off with its leaf is no page, nor when it comes back
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical", switch="leaf", switch_id="0x01"}', values: '_x12 1x27 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x12 60+60x27 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x12 1x25 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x12 1x27 0x5'}
      - {series: 'ib_fabric_dark_switch_info{instance="s1", switch_id="0x01", node_guid="0xa1"}', values: '_x10 1x27 stale'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x2 stale'}
      - {series: 'up{instance="n1"}', values: '1x2 0x42'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDown", severity="warning"}', value: 13}

  - name: nor while the sweeper is silent
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical", switch="leaf", switch_id="0x01"}', values: '_x12 1x2 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x12 60+60x2 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x12 1x2 stale'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x14 stale'}
      - {series: 'ib_fabric_incidents_complete{instance="s1"}', values: '1x14 stale'}
      - {series: 'up{instance="s1"}', values: '1x14 0x30'}
      - {series: 'ib_fabric_dark_switch_info{instance="s1", switch_id="0x01", node_guid="0xa1"}', values: '_x10 1x4 stale'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x2 stale'}
      - {series: 'up{instance="n1"}', values: '1x2 0x42'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDown", severity="warning"}', value: 19}

  - name: an uplink that stays dead when its rack is back pages
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical", switch="leaf", switch_id="0x01"}', values: '_x12 1x33'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x12 60+60x33'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x12 1x33'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical", summary="The link is down", description="Check it."}', values: '_x12 1x33'}
      - {series: 'ib_fabric_dark_switch_info{instance="s1", switch_id="0x01", node_guid="0xa1"}', values: '_x10 1x9 stale'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x45'}
    alert_rule_test:
      - {eval_time: 25m, alertname: IBFabricLinkDown, exp_alerts: []}
      - eval_time: 32m
        alertname: IBFabricLinkDown
        exp_alerts:
          - exp_labels: {cable: "0x01:1", switch: "leaf", switch_id: "0x01", problem: "link_down", severity: "critical"}
            exp_annotations:
              summary: "The link is down"
              description: "Check it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown

  - name: a dead leaf whose hosts run no exporter is a page
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical", switch="leaf", switch_id="0x01"}', values: '_x12 1x33'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x12 60+60x33'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x12 1x33'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical", summary="The link is down", description="Check it."}', values: '_x12 1x33'}
      - {series: 'ib_fabric_dark_switch_info{instance="s1", switch_id="0x01", node_guid="0xa1"}', values: '_x10 1x35'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", node_guid="0xa2"}', values: '1x45'}
    alert_rule_test:
      - eval_time: 15m
        alertname: IBFabricLinkDown
        exp_alerts:
          - exp_labels: {cable: "0x01:1", switch: "leaf", switch_id: "0x01", problem: "link_down", severity: "critical"}
            exp_annotations:
              summary: "The link is down"
              description: "Check it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown

  - name: a silent node is one alert, and so is a cable whose far end has never answered
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", subject="0x02", problem="neighbor_silent", severity="warning"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", subject="0x02", problem="neighbor_silent", severity="warning"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", subject="0x02", problem="neighbor_silent", severity="warning"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", subject="0x02", problem="neighbor_silent", severity="warning", summary="spine behind leaf port 1 does not answer", description="Its link is up."}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_info{instance="s2", subject="0x02", problem="neighbor_silent", severity="warning"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s2", subject="0x02", problem="neighbor_silent", severity="warning"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s2", subject="0x02", problem="neighbor_silent", severity="warning"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_page_info{instance="s2", subject="0x02", problem="neighbor_silent", severity="warning", summary="spine behind leaf port 1 does not answer", description="Its link is up."}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:3", problem="neighbor_silent", severity="warning"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:3", problem="neighbor_silent", severity="warning"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:3", problem="neighbor_silent", severity="warning"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:3", problem="neighbor_silent", severity="warning", summary="What it is", description="What to do"}', values: '_x2 1x43'}
    alert_rule_test:
      - {eval_time: 16m, alertname: IBFabricNodeSilent, exp_alerts: []}
      - eval_time: 17m
        alertname: IBFabricNodeSilent
        exp_alerts:
          - exp_labels: {neighbor_guid: "0x02", severity: "warning"}
            exp_annotations:
              summary: "spine behind leaf port 1 does not answer"
              description: "Its link is up."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricnodesilent
          - exp_labels: {cable: "0x01:3", severity: "warning"}
            exp_annotations:
              summary: "What it is"
              description: "What to do"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricnodesilent

  - name: no master, but not a handover, nor while one sweeper sees it
    interval: 1m
    input_series:
      - {series: 'ib_fabric_sweep_success{instance="s1"}', values: '1x45'}
      - {series: 'ib_fabric_sweep_success{instance="s2"}', values: '1x45'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s1", subnet="0x01"}', values: '1x4 0x20 1x19'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s2", subnet="0x01"}', values: '1x4 0x20 1x19'}
      - {series: 'ib_fabric_incident_info{instance="s1", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 1x20 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 60+60x20 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 1x18 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 1x20 0x17'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", subnet="0x01", problem="no_subnet_manager", severity="critical", summary="Subnet 0x01 has no master subnet manager", description="Start it."}', values: '_x7 1x20 stale'}
      - {series: 'ib_fabric_incident_info{instance="s2", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 1x20 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s2", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 60+60x20 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s2", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 1x18 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s2", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 1x20 0x17'}
      - {series: 'ib_fabric_incident_page_info{instance="s2", subnet="0x01", problem="no_subnet_manager", severity="critical", summary="Subnet 0x01 has no master subnet manager", description="Start it."}', values: '_x7 1x20 stale'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s1", subnet="0x11"}', values: '1x4 0 0 1x30'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s1", subnet="0x21"}', values: '0x45'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s2", subnet="0x21"}', values: '1x45'}
      - {series: 'ib_fabric_incident_info{instance="s1", subnet="0x21", problem="no_subnet_manager", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", subnet="0x21", problem="no_subnet_manager", severity="critical"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", subnet="0x21", problem="no_subnet_manager", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident{instance="s1", subnet="0x21", problem="no_subnet_manager", severity="critical"}', values: '_x2 1x43'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBFabricNoMaster, exp_alerts: []}
      - eval_time: 7m
        alertname: IBFabricNoMaster
        exp_alerts:
          - exp_labels: {subnet: "0x01", severity: "critical"}
            exp_annotations:
              summary: "Subnet 0x01 has no master subnet manager"
              description: "Start it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricnomaster
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricNoMaster", severity="critical"}', value: 21}

  - name: no master, and a sweeper that is hard to scrape
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 1x2 stale _x7 1x27'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 60+60x2 stale _x7 720+60x27'}
      - {series: 'ib_fabric_incident_seen{instance="s1", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 1x2 stale _x7 1x27'}
      - {series: 'ib_fabric_incident{instance="s1", subnet="0x01", problem="no_subnet_manager", severity="critical"}', values: '_x7 1x2 stale _x7 1x27'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x9 stale _x7 60x27'}
      - {series: 'ib_fabric_incidents_complete{instance="s1"}', values: '1x9 stale _x7 1x27'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricNoMaster", severity="critical"}', value: 39}

  - name: a stale sweep warns, and its old findings begin no page
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="s1", node="s1"}', values: '1x60'}
      - {series: 'ib_node_info{instance="s2", node="s2"}', values: '1x60'}
      - {series: 'ib_node_info{instance="s3", node="s3"}', values: '1x60'}
      - {series: 'ib_fabric_sweep_age_seconds{instance="s1"}', values: '0+60x40'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x40'}
      - {series: 'ib_fabric_sweep_age_seconds{instance="s2"}', values: '30x40'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s2"}', values: '60x40'}
      - {series: 'ib_fabric_sweep_success{instance="s3"}', values: '0x40'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '1x45'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '60+60x45'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '0x45'}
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

  - name: two masters are one page from two sweepers, though a third sees only one; a handover is none
    interval: 1m
    input_series:
      - {series: 'ib_fabric_master_subnet_managers{instance="s1", subnet="0x01"}', values: '1x4 2x20 1x19'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s2", subnet="0x01"}', values: '1x4 2x20 1x19'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s3", subnet="0x01"}', values: '1x45'}
      - {series: 'ib_fabric_sweep_success{instance="s3"}', values: '1x45'}
      - {series: 'ib_fabric_master_subnet_managers{instance="s1", subnet="0x11"}', values: '1x4 2 2 1x38'}
      - {series: 'ib_fabric_incident_info{instance="s1", subnet="0x01", problem="many_masters", severity="critical"}', values: '_x7 1x20 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", subnet="0x01", problem="many_masters", severity="critical"}', values: '_x7 120+60x20 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", subnet="0x01", problem="many_masters", severity="critical"}', values: '_x7 1x18 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", subnet="0x01", problem="many_masters", severity="critical"}', values: '_x7 1x20 0x17'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", subnet="0x01", problem="many_masters", severity="critical", summary="Subnet 0x01 has 2 master subnet managers", description="Stop all but one."}', values: '_x7 1x20 stale'}
      - {series: 'ib_fabric_incident_info{instance="s2", subnet="0x01", problem="many_masters", severity="critical"}', values: '_x7 1x20 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s2", subnet="0x01", problem="many_masters", severity="critical"}', values: '_x7 120+60x20 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s2", subnet="0x01", problem="many_masters", severity="critical"}', values: '_x7 1x18 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s2", subnet="0x01", problem="many_masters", severity="critical"}', values: '_x7 1x20 0x17'}
      - {series: 'ib_fabric_incident_page_info{instance="s2", subnet="0x01", problem="many_masters", severity="critical", summary="Subnet 0x01 has 2 master subnet managers", description="Stop all but one."}', values: '_x7 1x20 stale'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBFabricManyMasters, exp_alerts: []}
      - eval_time: 7m
        alertname: IBFabricManyMasters
        exp_alerts:
          - exp_labels: {subnet: "0x01", problem: many_masters, severity: critical}
            exp_annotations:
              summary: Subnet 0x01 has 2 master subnet managers
              description: Stop all but one.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricmanymasters
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricManyMasters", severity="critical"}', value: 21}

  - name: a switch's hardware is one warning from two sweepers, and lasts while the switch cannot be read
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", subject="0x01", problem="switch_degraded", severity="warning", switch="leaf", switch_id="0x01"}', values: '_x7 1x20 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", subject="0x01", problem="switch_degraded", severity="warning"}', values: '_x7 120+60x20 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", subject="0x01", problem="switch_degraded", severity="warning"}', values: '_x7 1x5 0x14 stale'}
      - {series: 'ib_fabric_incident{instance="s1", subject="0x01", problem="switch_degraded", severity="warning"}', values: '_x7 1x20 0x17'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", subject="0x01", problem="switch_degraded", severity="warning", summary="Switch leaf: fan 3 is too slow", description="Replace it."}', values: '_x7 1x20 stale'}
      - {series: 'ib_fabric_incident_info{instance="s2", subject="0x01", problem="switch_degraded", severity="warning", switch="leaf", switch_id="0x01"}', values: '_x7 1x20 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s2", subject="0x01", problem="switch_degraded", severity="warning"}', values: '_x7 120+60x20 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s2", subject="0x01", problem="switch_degraded", severity="warning"}', values: '_x7 1x5 0x14 stale'}
      - {series: 'ib_fabric_incident{instance="s2", subject="0x01", problem="switch_degraded", severity="warning"}', values: '_x7 1x20 0x17'}
      - {series: 'ib_fabric_incident_page_info{instance="s2", subject="0x01", problem="switch_degraded", severity="warning", summary="Switch leaf: fan 3 is too slow", description="Replace it."}', values: '_x7 1x20 stale'}
    alert_rule_test:
      - {eval_time: 6m, alertname: IBSwitchHardware, exp_alerts: []}
      - eval_time: 20m
        alertname: IBSwitchHardware
        exp_alerts:
          - exp_labels: {subject: "0x01", switch: leaf, switch_id: "0x01", problem: switch_degraded, severity: warning}
            exp_annotations:
              summary: "Switch leaf: fan 3 is too slow"
              description: Replace it.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibswitchhardware
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBSwitchHardware", severity="warning"}', value: 21}
