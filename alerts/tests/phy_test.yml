rule_files: [../links.yml, ../fabric.yml, ../counters.yml, ../phy.yml]
group_eval_order: [ib-links, ib-fabric, ib-counters, ib-phy]
evaluation_interval: 1m
tests:
  - name: weak light names its lane, its end and its cable, and ends with the repair
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="gpu1"}', values: '1x30'}
      - {series: 'ib_problem{instance="n1", device="d0", port="1", problem="optics_degraded", severity="warning"}', values: '1x20 0x9'}
      - {series: 'ib_phy_cause_info{instance="n1", device="d0", port="1", problem="optics_degraded", cause="low receive power on lane 2 at d0 port 1"}', values: '1x20 stale'}
      - {series: 'ib_module_info{instance="n1", device="d0", port="1", vendor="ACME", part="AOC-400", serial="SN42", rated="NDR"}', values: '1x30'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="7", cable="0x01:7", problem="optics_degraded", severity="warning"}', values: '1x20 stale'}
      - {series: 'ib_fabric_phy_cause_info{instance="s1", cable="0x01:7", problem="optics_degraded", cause="high temperature at leaf port 7"}', values: '1x20 stale'}
      - {series: 'ib_fabric_module_info{instance="s1", guid="0x01", port="7", vendor="ACME", part="DR4", serial="SN7", rated="NDR"}', values: '1x30'}
    alert_rule_test:
      - {eval_time: 4m, alertname: IBOpticsDegraded}
      - {eval_time: 14m, alertname: IBFabricOpticsDegraded}
      - eval_time: 18m
        alertname: IBOpticsDegraded
        exp_alerts:
          - exp_labels: {instance: n1, node: gpu1, device: d0, port: "1", problem: optics_degraded, severity: warning}
            exp_annotations:
              summary: gpu1 d0 port 1 has a module at or near its limits; low receive power on lane 2 at d0 port 1
              description: >-
                The link still works. For low receive power, clean both connectors; for anything else, look at the module at this end.
                The cable is ACME AOC-400, serial SN42.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibopticsdegraded
      - eval_time: 18m
        alertname: IBFabricOpticsDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:7", problem: optics_degraded, severity: warning}
            exp_annotations:
              summary: Cable 0x01:7 has a module at or near its limits; high temperature at leaf port 7
              description: >-
                The link still works. For low receive power, clean both connectors; for anything else, look at the module at that end.
                The cable is ACME DR4, serial SN7.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricopticsdegraded
      - {eval_time: 25m, alertname: IBOpticsDegraded}

  - name: the page for a dead link has the cable from the host, and the reason from the switch
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="d0", port="1", problem="link_down", severity="critical"}', values: '1x5'}
      - {series: 'ib_neighbor_info{instance="n1", device="d0", port="1", neighbor="leaf", neighbor_guid="0x01", neighbor_port="7"}', values: '1x5'}
      - {series: 'ib_module_info{instance="n1", device="d0", port="1", vendor="ACME", part="AOC-400", serial="SN42", rated="NDR"}', values: '1x5'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="7", cable="0x01:7", problem="link_down", severity="warning"}', values: '1x5'}
      - {series: 'ib_fabric_module_info{instance="s1", guid="0x01", port="7", vendor="ACME", part="AOC-400", serial="SN42", rated="NDR"}', values: '1x5'}
      - {series: 'ib_fabric_phy_last_down_info{instance="s1", guid="0x01", port="7", reason="high bit error rate", code="2"}', values: '1x5'}
      - {series: 'ib_fabric_phy_advice_info{instance="s1", guid="0x01", port="7", advice="Bad signal integrity.", code="15"}', values: '1x5'}
    alert_rule_test:
      - eval_time: 2m
        alertname: IBLinkDown
        exp_alerts:
          - exp_labels: {instance: n1, node: n1, device: d0, port: "1", problem: link_down, severity: critical, port_id: n1/d0/1}
            exp_annotations:
              summary: n1 d0 port 1 is down; cabled to leaf port 7
              description: >-
                The port has been active before, or the config says that it must be. Check the cable and the switch port.
                It last went down: high bit error rate. The cable is ACME AOC-400, serial SN42. The firmware says: Bad signal integrity.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdown

  - name: a cable that is rated below its ports is to be replaced
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="d0", port="1", problem="link_degraded", severity="critical"}', values: '1x5'}
      - {series: 'ib_phy_cause_info{instance="n1", device="d0", port="1", problem="link_degraded", cause="an EDR cable between HDR ports"}', values: '1x5'}
      - {series: 'ib_module_info{instance="n1", device="d0", port="1", vendor="ACME", part="DAC-100", serial="SN9", rated="EDR"}', values: '1x5'}
    alert_rule_test:
      - eval_time: 2m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {instance: n1, node: n1, device: d0, port: "1", problem: link_degraded, severity: critical}
            exp_annotations:
              summary: n1 d0 port 1 runs slower than it should
              description: "It is an EDR cable between HDR ports. Replace it with one that is rated for them. The cable is ACME DAC-100, serial SN9."
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded

  - name: stuck wait counters are one alert for the cluster
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="gpu1"}', values: '1x90'}
      - {series: 'ib_port_info{instance="n1", device="d0", port="1"}', values: '1x90'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="d0", port="1"}', values: '5e10x90'}
      - {series: 'ib_saturated{instance="n1", device="d0", port="1", counter="port_xmit_wait"}', values: '1x70 stale'}
    alert_rule_test:
      - {eval_time: 50m, alertname: IBCongestionBlind}
      - eval_time: 68m
        alertname: IBCongestionBlind
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Congestion cannot be seen on 1 of the InfiniBand ports
              description: Their port_xmit_wait is stuck at its 32-bit maximum, so IBCongestion stays silent for them. Let the exporter read all 64 bits, or reset the counter.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibcongestionblind
      - {eval_time: 85m, alertname: IBCongestionBlind}
