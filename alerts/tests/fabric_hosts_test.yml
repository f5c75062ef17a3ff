# What the sweeper s1 sees of hosts' cables, and what those hosts say of them.
# Where a test sums ALERTS, the value is the number of minutes for which an alert fired.
rule_files: [../fabric.yml]
evaluation_interval: 1m
tests:
  - name: a host's cable pages from the sweep only until the host sees it too
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x45'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x10 1x35'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDegraded", severity="critical"}', value: 7}

  - name: the sweep adds no page to a host's, though it opens sooner, closes later and names another problem
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x2 1x27 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 60+60x27 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 1x17 0x9 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 1x27 0x15'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x45'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_down", severity="critical"}', values: '_x3 1x17 0x24'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples: []

  - name: nor when that host is switched off for its repair
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x9 stale'}
      - {series: 'up{instance="n1"}', values: '1x9 0x35'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '_x3 1x6 stale'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples: []

  - name: a host's warning of errors hides the sweep's warning, but not its page
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_errors", severity="warning", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_errors", severity="warning"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_errors", severity="warning"}', values: '_x2 1x43'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x45'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="link_errors", severity="warning"}', values: '1x45'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:2", problem="link_errors", severity="critical", switch="leaf", switch_id="0x01", node_guid="0xa2", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:2", problem="link_errors", severity="critical"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:2", problem="link_errors", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", node_guid="0xa2"}', values: '1x45'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="link_errors", severity="warning"}', values: '1x45'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity, cable) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricBitErrors", severity="critical", cable="0x01:2"}', value: 40}

  - name: a link that trains slow while its host reboots is no page
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x7 1x13 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x7 60+60x13 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x7 1x3 0x9 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x7 1x13 0x24'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x2 stale _x6 1x35'}
      - {series: 'up{instance="n1"}', values: '1x2 0x7 1x35'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples: []

  - name: the cable of a host that stays off is no ticket
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_down", severity="warning", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x5 1x40'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_down", severity="warning"}', values: '_x5 60+60x40'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_down", severity="warning"}', values: '_x5 1x40'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x2 stale'}
      - {series: 'up{instance="n1"}', values: '1x2 0x42'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples: []

  - name: a page that only the sweep has outlasts a reboot of the host
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x2 1x27 stale'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 60+60x27 stale'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 1x25 0x1 stale'}
      - {series: 'ib_fabric_incident{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 1x27 0x15'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x9 stale _x9 1x25'}
      - {series: 'up{instance="n1"}', values: '1x9 0x9 1x25'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDegraded", severity="critical"}', value: 27}

  - name: the cable of a port that its host ignores is no page
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_degraded", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x45'}
      - {series: 'ib_port_ignored{instance="n1", device="mlx5_0", port="1"}', values: '1x45'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples: []

  - name: reseating a cable under its host's hold is no ticket
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:9", problem="link_flapping", severity="warning", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x5 1x40'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:9", problem="link_flapping", severity="warning"}', values: '_x5 60+60x40'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:9", problem="link_flapping", severity="warning"}', values: '_x5 1x40'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x45'}
      - {series: 'ib_hold{instance="n1", device="mlx5_0", port="1"}', values: '1x9 stale'}
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples: []

  - name: what only a sweep finds on a side port's cable is a warning, and on the next cable a page
    interval: 1m
    input_series:
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical", switch="leaf", switch_id="0x01", node_guid="0xa1", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_page_info{instance="s1", cable="0x01:1", problem="link_degraded", severity="critical", summary="leaf port 1 runs at 200 Gb/s", description="Reseat it."}', values: '_x2 1x43'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", node_guid="0xa1"}', values: '1x45'}
      - {series: 'ib_max_severity_info{instance="n1", device="mlx5_0", port="1", severity="warning"}', values: '1x45'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:2", problem="link_errors", severity="critical", switch="leaf", switch_id="0x01", node_guid="0xa2", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:2", problem="link_errors", severity="critical"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:2", problem="link_errors", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", node_guid="0xa2"}', values: '1x45'}
      - {series: 'ib_max_severity_info{instance="n2", device="mlx5_0", port="1", severity="warning"}', values: '1x45'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:3", problem="no_subnet_manager", severity="critical", switch="leaf", switch_id="0x01", node_guid="0xa3", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:3", problem="no_subnet_manager", severity="critical"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:3", problem="no_subnet_manager", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_device_info{instance="n3", device="mlx5_0", node_guid="0xa3"}', values: '1x45'}
      - {series: 'ib_max_severity_info{instance="n3", device="mlx5_0", port="1", severity="warning"}', values: '1x45'}
      - {series: 'ib_fabric_incident_info{instance="s1", cable="0x01:4", problem="link_errors", severity="critical", switch="leaf", switch_id="0x01", node_guid="0xa4", port="1"}', values: '_x2 1x43'}
      - {series: 'ib_fabric_incident_age_seconds{instance="s1", cable="0x01:4", problem="link_errors", severity="critical"}', values: '_x2 60+60x43'}
      - {series: 'ib_fabric_incident_seen{instance="s1", cable="0x01:4", problem="link_errors", severity="critical"}', values: '_x2 1x43'}
      - {series: 'ib_device_info{instance="n4", device="mlx5_0", node_guid="0xa4"}', values: '1x45'}
      - {series: 'ib_max_severity_info{instance="n4", device="mlx5_1", port="1", severity="warning"}', values: '1x45'}
    alert_rule_test:
      - eval_time: 10m
        alertname: IBFabricLinkDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:1", switch: "leaf", switch_id: "0x01", problem: "link_degraded", severity: "warning"}
            exp_annotations:
              summary: "leaf port 1 runs at 200 Gb/s"
              description: "The host's config makes this a side port, so jobs can go on. Reseat or swap the cable."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded
    promql_expr_test:
      - eval_time: 45m
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname=~"IBFabric.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBFabricLinkDegraded", severity="warning"}', value: 43}
          - {labels: '{alertname="IBFabricBitErrors", severity="warning"}', value: 40}
          - {labels: '{alertname="IBFabricLinkInactive", severity="warning"}', value: 41}
          - {labels: '{alertname="IBFabricBitErrors", severity="critical"}', value: 40}
