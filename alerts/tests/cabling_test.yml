# What the sweepers s1 and s2 find in the cabling.
rule_files: [../base.yml, ../fabric.yml, ../cabling.yml]
group_eval_order: [ib-fabric, ib-cabling]
evaluation_interval: 1m
tests:
  - name: a miswired cable is one alert from two sweepers, and clears with its incident
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '_x2 1x19 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '_x2 60+60x19 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '_x2 1x17 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '_x2 1x19 0x23'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning", summary="n1 mlx5_0 is cabled to leaf-2 port 1", description="Correct it."}', values: '_x2 1x19 stale'}
      - {series: 'ib_fabric_incident_info{instance="s2", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '_x2 1x19 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s2", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '_x2 60+60x19 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s2", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '_x2 1x17 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s2", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '_x2 1x19 0x23'}
      - {series: 'ib_fabric_incident_page_info{instance="s2", cable="0x01:1", problem="link_miswired", severity="warning", summary="n1 mlx5_0 is cabled to leaf-2 port 1", description="Correct it."}', values: '_x2 1x19 stale'}
    alert_rule_test:
      - {eval_time: 16m, alertname: IBLinkMiswired, exp_alerts: []}
      - eval_time: 17m
        alertname: IBLinkMiswired
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_miswired", severity: "warning"}
            exp_annotations:
              summary: "n1 mlx5_0 is cabled to leaf-2 port 1"
              description: "Correct it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkmiswired
      - {eval_time: 17m, alertname: IBManyLinksMiswired, exp_alerts: []}
      - {eval_time: 22m, alertname: IBLinkMiswired, exp_alerts: []}

  - name: failed scrapes and a new message do not restart it
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '_x2 1x2 stale _x4 1x35'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '_x2 60+60x2 stale _x4 540+60x35'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '_x2 1x2 stale _x4 1x35'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x4 stale _x4 60x35'}
      - {series: 'ib_fabric_incidents_complete{instance="s1"}', values: '1x4 stale _x4 1x35'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning", summary="an earlier message", description="Correct it."}', values: '_x2 1x2 stale'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning", summary="n1 mlx5_0 is cabled to leaf-2 port 1", description="Correct it."}', values: '_x10 481x35'}
    alert_rule_test:
      - eval_time: 17m
        alertname: IBLinkMiswired
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_miswired", severity: "warning"}
            exp_annotations:
              summary: "n1 mlx5_0 is cabled to leaf-2 port 1"
              description: "Correct it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkmiswired

  - name: a plan that is wholly wrong is one alert
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:2", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:2", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:2", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:3", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:3", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:3", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:4", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:4", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:4", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:5", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:5", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:5", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:6", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:6", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:6", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:7", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:7", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:7", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:8", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:8", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:8", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:10", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:10", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:10", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:11", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:11", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:11", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:12", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:12", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:12", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:13", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:13", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:13", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:14", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:14", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:14", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:15", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:15", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:15", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:16", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:16", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:16", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:17", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:17", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:17", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:18", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:18", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:18", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:19", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:19", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:19", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:20", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:20", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:20", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:21", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:21", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:21", problem="link_miswired", severity="warning"}', values: '1x20'}
      - {series: 'ib_fabric_cabling_problems{instance="s1", problem="link_miswired"}', values: '4000x20'}
    alert_rule_test:
      - {eval_time: 20m, alertname: IBLinkMiswired, exp_alerts: []}
      - eval_time: 20m
        alertname: IBManyLinksMiswired
        exp_alerts:
          - exp_labels: {severity: "warning"}
            exp_annotations:
              summary: "The fabric has 4000 cables that are miswired, missing or extra"
              description: "The plan may be out of date, or a rack may be switched off. `ib_exporter fabric links --problems` lists them all, given the sweeper's plan."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibmanylinksmiswired

  - name: a sweeper whose sweeps fail is not believed
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '1x45'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '60+60x45'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_miswired", severity="warning"}', values: '0x45'}
    alert_rule_test:
      - {eval_time: 20m, alertname: IBLinkMiswired, exp_alerts: []}

  - name: a short leaf, and drift
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", subject="leaf-2", problem="uplinks_missing", severity="warning"}', values: '_x2 1x68'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", subject="leaf-2", problem="uplinks_missing", severity="warning"}', values: '_x2 60+60x68'}
      - {series: 'ib_fabric_incident_seen{instance="s1", subject="leaf-2", problem="uplinks_missing", severity="warning"}', values: '_x2 1x68'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", subject="leaf-2", problem="uplinks_missing", severity="warning", summary="leaf-2 has 3 uplinks", description="Plug them in."}', values: '_x2 1x68'}
      - {series: 'ib_fabric_incident_info{instance="s1", subject="rail mlx5_0", problem="mtu_drift", severity="warning"}', values: '_x2 1x68'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", subject="rail mlx5_0", problem="mtu_drift", severity="warning"}', values: '_x2 60+60x68'}
      - {series: 'ib_fabric_incident_seen{instance="s1", subject="rail mlx5_0", problem="mtu_drift", severity="warning"}', values: '_x2 1x68'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", subject="rail mlx5_0", problem="mtu_drift", severity="warning", summary="the MTUs differ on rail mlx5_0", description="Raise them."}', values: '_x2 1x68'}
      - {series: 'ib_fabric_incident_info{instance="s1", subject="MT_1", problem="firmware_drift", severity="warning"}', values: '_x2 1x68'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", subject="MT_1", problem="firmware_drift", severity="warning"}', values: '_x2 60+60x68'}
      - {series: 'ib_fabric_incident_seen{instance="s1", subject="MT_1", problem="firmware_drift", severity="warning"}', values: '_x2 1x68'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", subject="MT_1", problem="firmware_drift", severity="warning", summary="the switches with board MT_1 run different firmware", description="Update them."}', values: '_x2 1x68'}
    alert_rule_test:
      - {eval_time: 16m, alertname: IBUplinksMissing, exp_alerts: []}
      - eval_time: 17m
        alertname: IBUplinksMissing
        exp_alerts:
          - exp_labels: {subject: "leaf-2", problem: "uplinks_missing", severity: "warning"}
            exp_annotations:
              summary: "leaf-2 has 3 uplinks"
              description: "Plug them in."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibuplinksmissing
      - {eval_time: 16m, alertname: IBFabricMTUDrift, exp_alerts: []}
      - eval_time: 17m
        alertname: IBFabricMTUDrift
        exp_alerts:
          - exp_labels: {subject: "rail mlx5_0", problem: "mtu_drift", severity: "warning"}
            exp_annotations:
              summary: "the MTUs differ on rail mlx5_0"
              description: "Raise them."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricmtudrift
      - {eval_time: 61m, alertname: IBFabricFirmwareDrift, exp_alerts: []}
      - eval_time: 65m
        alertname: IBFabricFirmwareDrift
        exp_alerts:
          - exp_labels: {subject: "MT_1", board_id: "MT_1", problem: "firmware_drift", severity: "warning"}
            exp_annotations:
              summary: "the switches with board MT_1 run different firmware"
              description: "Update them."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricfirmwaredrift

  - name: a plan that cannot be read
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="s1", node="s1"}', values: '1x30'}
      - {series: 'ib_fabric_plan_success{instance="s1"}', values: '1x4 0x19 1x5'}
    alert_rule_test:
      - {eval_time: 19m, alertname: IBFabricPlanStale, exp_alerts: []}
      - eval_time: 21m
        alertname: IBFabricPlanStale
        exp_alerts:
          - exp_labels: {instance: s1, node: s1, severity: warning}
            exp_annotations:
              summary: "s1 cannot read its cabling plan"
              description: "The last good plan is still in force, but the exporter will not start again with this file. Its log names the cause."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricplanstale
      - {eval_time: 26m, alertname: IBFabricPlanStale, exp_alerts: []}
