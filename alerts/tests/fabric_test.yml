# What the sweepers s1 and s2 see of single cables.
# Where a test sums ALERTS, the value is the number of minutes for which an alert fired.
rule_files: [../fabric.yml]
evaluation_interval: 1m
tests:
  - name: a slow cable is one alert from two sweepers
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x9 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 60+60x9 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x7 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x9 0x33'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical", summary="leaf port 1 runs at 200 Gb/s", description="Reseat it."}', values: '_x2 1x9 stale'}
      - {series: 'ib_fabric_incident_info{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 1x9 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 60+60x9 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 1x7 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 1x9 0x32'}
      - {series: 'ib_fabric_incident_page_info{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical", summary="leaf port 1 runs at 200 Gb/s", description="Reseat it."}', values: '_x3 1x9 stale'}
    alert_rule_test:
      - {eval_time: 2m, alertname: IBFabricLinkDegraded, exp_alerts: []}
      - eval_time: 3m
        alertname: IBFabricLinkDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_degraded", severity: "critical"}
            exp_annotations:
              summary: "leaf port 1 runs at 200 Gb/s"
              description: "Reseat it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded
      - {eval_time: 12m, alertname: IBFabricLinkDegraded, exp_alerts: []}

  - name: sweepers that name the trouble differently make one alert, whichever closes first
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x2 1x17 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x2 60+60x17 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x2 1x15 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x2 1x17 0x25'}
      - {series: 'ib_fabric_incident_info{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 1x17 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 60+60x17 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 1x15 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 1x17 0x24'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:2", problem="link_down", severity="critical"}', values: '_x2 1x18 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:2", problem="link_down", severity="critical"}', values: '_x2 60+60x18 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:2", problem="link_down", severity="critical"}', values: '_x2 1x16 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:2", problem="link_down", severity="critical"}', values: '_x2 1x18 0x24'}
      - {series: 'ib_fabric_incident_info{instance="s2", cable="0x01:2", problem="link_degraded", severity="critical"}', values: '_x3 1x16 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s2", cable="0x01:2", problem="link_degraded", severity="critical"}', values: '_x3 60+60x16 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s2", cable="0x01:2", problem="link_degraded", severity="critical"}', values: '_x3 1x14 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s2", cable="0x01:2", problem="link_degraded", severity="critical"}', values: '_x3 1x16 0x25'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity, cable) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDown", severity="critical", cable="0x01:1"}', value: 17}
          - {labels: '{alertname="IBFabricLinkDown", severity="critical", cable="0x01:2"}', value: 17}

  - name: the text follows the symptom, and stays while the cable is mended or its sweeper silent
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x7 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 60+60x7 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x5 0x1 stale'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x9 stale'}
      - {series: 'ib_fabric_incidents_complete{instance="s1"}', values: '1x9 stale'}
      - {series: 'up{instance="s1"}', values: '1x9 0x35'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical", summary="leaf port 1 runs at 200 Gb/s", description="Reseat it."}', values: '_x2 1x2 stale'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical", summary="The link is down", description="Check it."}', values: '_x5 181x4 stale'}
    alert_rule_test:
      - eval_time: 4m
        alertname: IBFabricLinkDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_degraded", severity: "critical"}
            exp_annotations:
              summary: "leaf port 1 runs at 200 Gb/s"
              description: "Reseat it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded
      - eval_time: 9m
        alertname: IBFabricLinkDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_degraded", severity: "critical"}
            exp_annotations:
              summary: "The link is down"
              description: "Check it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded
      - eval_time: 40m
        alertname: IBFabricLinkDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_degraded", severity: "critical"}
            exp_annotations:
              summary: "The link is down"
              description: "Check it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded

  - name: a page outlasts a restart of the sweeper
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale _x3 1x20 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 60+60x2 stale _x3 480+60x20 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale _x3 1x18 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale _x3 1x20 0x15'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x4 stale _x3 60x36'}
      - {series: 'ib_fabric_incidents_complete{instance="s1"}', values: '1x4 stale _x3 1x36'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDegraded", severity="critical"}', value: 27}

  - name: and one that loses its history, which takes it minutes to make up for
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale _x16 1x7 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 60+60x2 stale _x16 1260+60x7 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale _x16 1x5 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale _x16 1x7 0x15'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x4 stale _x14 60x25'}
      - {series: 'ib_fabric_incidents_complete{instance="s1"}', values: '1x4 stale _x14 0x2 1x22'}
      - {series: 'up{instance="s1"}', values: '1x4 0x14 1x25'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDegraded", severity="critical"}', value: 27}

  - name: a sweeper that has lost its history and finds no fault ends the page for good
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 60+60x2 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x4 stale _x4 60x9 stale'}
      - {series: 'ib_fabric_incidents_complete{instance="s1"}', values: '1x4 stale _x4 0x2 1x6 stale'}
      - {series: 'up{instance="s1"}', values: '1x4 0x4 1x9 0x25'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDegraded", severity="critical"}', value: 10}

  - name: a silent sweeper's page ends when another sweeper closes its incident
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 60+60x2 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x4 stale'}
      - {series: 'ib_fabric_incidents_complete{instance="s1"}', values: '1x4 stale'}
      - {series: 'up{instance="s1"}', values: '1x4 0x40'}
      - {series: 'ib_fabric_incident_info{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 1x26 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 60+60x26 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 1x24 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s2", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x3 1x26 0x15'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s2"}', values: '60x45'}
      - {series: 'ib_fabric_incidents_complete{instance="s2"}', values: '1x45'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDegraded", severity="critical"}', value: 27}

  - name: a removed sweeper's page ends after 10 minutes
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 60+60x2 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x2 stale'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical", summary="leaf port 1 runs at 200 Gb/s", description="Reseat it."}', values: '_x2 1x2 stale'}
      - {series: 'ib_fabric_sweep_interval_seconds{instance="s1"}', values: '60x4 stale'}
      - {series: 'ib_fabric_incidents_complete{instance="s1"}', values: '1x4 stale'}
      - {series: 'up{instance="s1"}', values: '1x4 stale'}
    alert_rule_test:
      - eval_time: 13m
        alertname: IBFabricLinkDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_degraded", severity: "critical"}
            exp_annotations:
              summary: "leaf port 1 runs at 200 Gb/s"
              description: "Reseat it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded
      - {eval_time: 15m, alertname: IBFabricLinkDegraded, exp_alerts: []}

  - name: a link that may be an HDR100 card at its best is no page
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_degraded", severity="warning", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_degraded", severity="warning"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_degraded", severity="warning"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:9", problem="link_degraded", severity="warning", summary="What it is", description="What to do"}', values: '_x2 1x43'}
    alert_rule_test:
      - eval_time: 5m
        alertname: IBFabricLinkDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:9", switch: "leaf", switch_id: "0x01", problem: "link_degraded", severity: "warning"}
            exp_annotations:
              summary: "What it is"
              description: "What to do"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded

  - name: a dead cable pages between switches and warns at a host
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_down", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_down", severity="critical", summary="The link is down", description="Check it."}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_down", severity="warning", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_down", severity="warning"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_down", severity="warning"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:9", problem="link_down", severity="warning", summary="What it is", description="What to do"}', values: '_x2 1x43'}
    alert_rule_test:
      - {eval_time: 2m, alertname: IBFabricLinkDown, exp_alerts: []}
      - eval_time: 3m
        alertname: IBFabricLinkDown
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_down", severity: "critical"}
            exp_annotations:
              summary: "The link is down"
              description: "Check it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown
      - eval_time: 16m
        alertname: IBFabricLinkDown
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_down", severity: "critical"}
            exp_annotations:
              summary: "The link is down"
              description: "Check it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown
      - eval_time: 17m
        alertname: IBFabricLinkDown
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_down", severity: "critical"}
            exp_annotations:
              summary: "The link is down"
              description: "Check it."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown
          - exp_labels: {cable: "0x01:9", switch: "leaf", switch_id: "0x01", problem: "link_down", severity: "warning"}
            exp_annotations:
              summary: "What it is"
              description: "What to do"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown

  - name: flapping
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_flapping", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_flapping", severity="critical"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_flapping", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_flapping", severity="critical", summary="What it is", description="What to do"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_flapping", severity="warning", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_flapping", severity="warning"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_flapping", severity="warning"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:9", problem="link_flapping", severity="warning", summary="What it is", description="What to do"}', values: '_x2 1x43'}
    alert_rule_test:
      - {eval_time: 3m, alertname: IBFabricLinkFlapping, exp_alerts: []}
      - eval_time: 4m
        alertname: IBFabricLinkFlapping
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_flapping", severity: "critical"}
            exp_annotations:
              summary: "What it is"
              description: "What to do"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkflapping
      - eval_time: 17m
        alertname: IBFabricLinkFlapping
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_flapping", severity: "critical"}
            exp_annotations:
              summary: "What it is"
              description: "What to do"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkflapping
          - exp_labels: {cable: "0x01:9", switch: "leaf", switch_id: "0x01", problem: "link_flapping", severity: "warning"}
            exp_annotations:
              summary: "What it is"
              description: "What to do"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkflapping

  - name: capped
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_capped", severity="warning"}', values: '_x2 1x27 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_capped", severity="warning"}', values: '_x2 60+60x27 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_capped", severity="warning"}', values: '_x2 1x25 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_capped", severity="warning"}', values: '_x2 1x27 0x15'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_capped", severity="warning", summary="What it is", description="What to do"}', values: '_x2 1x27 stale'}
    alert_rule_test:
      - {eval_time: 16m, alertname: IBFabricLinkCapped, exp_alerts: []}
      - eval_time: 17m
        alertname: IBFabricLinkCapped
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_capped", severity: "warning"}
            exp_annotations:
              summary: "What it is"
              description: "What to do"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkcapped
      - {eval_time: 30m, alertname: IBFabricLinkCapped, exp_alerts: []}

  - name: not activated
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="no_subnet_manager", severity="critical"}', values: '_x2 1x27 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="no_subnet_manager", severity="critical"}', values: '_x2 60+60x27 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="no_subnet_manager", severity="critical"}', values: '_x2 1x25 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="no_subnet_manager", severity="critical"}', values: '_x2 1x27 0x15'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="no_subnet_manager", severity="critical", summary="What it is", description="What to do"}', values: '_x2 1x27 stale'}
    alert_rule_test:
      - {eval_time: 4m, alertname: IBFabricLinkInactive, exp_alerts: []}
      - eval_time: 5m
        alertname: IBFabricLinkInactive
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "no_subnet_manager", severity: "critical"}
            exp_annotations:
              summary: "What it is"
              description: "What to do"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkinactive
      - {eval_time: 30m, alertname: IBFabricLinkInactive, exp_alerts: []}

  - name: weak light
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="optics_degraded", severity="warning"}', values: '_x2 1x27 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="optics_degraded", severity="warning"}', values: '_x2 60+60x27 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="optics_degraded", severity="warning"}', values: '_x2 1x25 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="optics_degraded", severity="warning"}', values: '_x2 1x27 0x15'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="optics_degraded", severity="warning", summary="What it is", description="What to do"}', values: '_x2 1x27 stale'}
    alert_rule_test:
      - {eval_time: 16m, alertname: IBFabricOpticsDegraded, exp_alerts: []}
      - eval_time: 17m
        alertname: IBFabricOpticsDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "optics_degraded", severity: "warning"}
            exp_annotations:
              summary: "What it is"
              description: "What to do"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricopticsdegraded
      - {eval_time: 30m, alertname: IBFabricOpticsDegraded, exp_alerts: []}

  - name: errors that are critical
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_errors", severity="critical"}', values: '_x2 1x27 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_errors", severity="critical"}', values: '_x2 60+60x27 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_errors", severity="critical"}', values: '_x2 1x25 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_errors", severity="critical"}', values: '_x2 1x27 0x15'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_errors", severity="critical", summary="What it is", description="What to do"}', values: '_x2 1x27 stale'}
    alert_rule_test:
      - {eval_time: 5m, alertname: IBFabricBitErrors, exp_alerts: []}
      - eval_time: 6m
        alertname: IBFabricBitErrors
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_errors", severity: "critical"}
            exp_annotations:
              summary: "What it is"
              description: "What to do"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricbiterrors
      - {eval_time: 30m, alertname: IBFabricBitErrors, exp_alerts: []}

  - name: errors that are a warning
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_errors", severity="warning"}', values: '_x2 1x27 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_errors", severity="warning"}', values: '_x2 60+60x27 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_errors", severity="warning"}', values: '_x2 1x25 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:1", problem="link_errors", severity="warning"}', values: '_x2 1x27 0x15'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_errors", severity="warning", summary="What it is", description="What to do"}', values: '_x2 1x27 stale'}
    alert_rule_test:
      - {eval_time: 5m, alertname: IBFabricBitErrors, exp_alerts: []}
      - eval_time: 6m
        alertname: IBFabricBitErrors
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: "link_errors", severity: "warning"}
            exp_annotations:
              summary: "What it is"
              description: "What to do"
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricbiterrors
      - {eval_time: 30m, alertname: IBFabricBitErrors, exp_alerts: []}

  - name: errors over the limit, unless the host has them too, the cable has an incident or it is on hold
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s2", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s2", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="1"}', values: '5e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s1", guid="0x01", port="1"}', values: '0+10x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s2", guid="0x01", port="1"}', values: '5e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s2", guid="0x01", port="1"}', values: '0+10x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="2", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="8", cable="0x01:2", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="8", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="2", cable="0x01:2", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="2"}', values: '50e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s1", guid="0x01", port="2"}', values: '0+10x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="9", name="leaf", neighbor="n1", neighbor_guid="0xa1", neighbor_port="1", cable="0x01:9", type="switch", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0xa1", port="1", name="n1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="9", cable="0x01:9", type="host", link_type="host"}', values: '1x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="9"}', values: '5e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s1", guid="0x01", port="9"}', values: '0+10x40'}
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x40'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x40'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1"}', values: '1x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_symbol_error_total{instance="n1", device="mlx5_0", port="1"}', values: '0+10x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="3", cable="0x01:3", type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="3"}', values: '5e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s1", guid="0x01", port="3"}', values: '0+10x40'}
      - {series: 'ib_fabric_hold{instance="s1", cable="0x01:3"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="4", cable="0x01:4", type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="4"}', values: '5e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s1", guid="0x01", port="4"}', values: '0+10x40'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:4", problem="link_errors", severity="warning"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="5", cable="0x01:5", type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="5"}', values: '5e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s1", guid="0x01", port="5"}', values: '0+10x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0xa2", port="1", cable="0x01:5", type="host"}', values: '1x40'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", node_guid="0xa2"}', values: '1x45'}
      - {series: 'ib_port_ignored{instance="n2", device="mlx5_0", port="1"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="6", cable="0x01:6", type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_rate_bytes_per_second{instance="s1", guid="0x01", port="6"}', values: '5e9x40'}
      - {series: 'ib_fabric_symbol_error_total{instance="s1", guid="0x01", port="6"}', values: '0+10x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0xa3", port="1", cable="0x01:6", type="host"}', values: '1x40'}
      - {series: 'ib_device_info{instance="n3", device="mlx5_0", node_guid="0xa3"}', values: '1x2 stale'}
      - {series: 'up{instance="n3"}', values: '1x2 0x40'}
    alert_rule_test:
      - {eval_time: 15m, alertname: IBFabricLinkErrors, exp_alerts: []}
      - eval_time: 30m
        alertname: IBFabricLinkErrors
        exp_alerts:
          - exp_labels: {cable: "0x01:1", severity: warning}
            exp_annotations:
              summary: The link from leaf port 1 to spine port 7 has 600 errors an hour
              description: It has more than one error in 10^12 bits, or keeps retraining. Clean, reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkerrors

  - name: saturated error counters are one alert per switch
    interval: 1m
    input_series:
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x01", port="1", name="leaf", neighbor="spine", neighbor_guid="0x02", neighbor_port="7", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_link_info{instance="s1", guid="0x02", port="7", name="spine", neighbor="leaf", neighbor_guid="0x01", neighbor_port="1", cable="0x01:1", type="switch", link_type="switch"}', values: '1x40'}
      - {series: 'ib_fabric_saturated{instance="s1", guid="0x01", port="1", counter="symbol_error"}', values: '1x40'}
      - {series: 'ib_fabric_saturated{instance="s1", guid="0x01", port="1", counter="link_downed"}', values: '1x40'}
      - {series: 'ib_fabric_saturated{instance="s1", guid="0x01", port="2", counter="symbol_error"}', values: '1x40'}
      - {series: 'ib_fabric_saturated{instance="s1", guid="0x01", port="3", counter="port_xmit_wait"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 10m, alertname: IBFabricCounterSaturated, exp_alerts: []}
      - eval_time: 15m
        alertname: IBFabricCounterSaturated
        exp_alerts:
          - exp_labels: {guid: "0x01", severity: warning}
            exp_annotations:
              summary: leaf has error counters stuck at their maximum on 2 of its ports
              description: New errors cannot be seen until the counters are reset.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriccountersaturated
