rule_files: [../links.yml, ../fabric.yml]
group_eval_order: [ib-links, ib-fabric]
evaluation_interval: 1m
tests:
  - name: a link that may be an HDR100 card at its best is no page
    interval: 1m
    input_series:
      - {series: 'ib_problem{instance="n1", device="d0", port="1", problem="link_degraded", severity="warning"}', values: '1x5'}
      - {series: 'ib_fabric_problem{instance="s1", guid="0x01", port="1", cable="0x01:1", problem="link_degraded", severity="warning"}', values: '1x5'}
    alert_rule_test:
      - eval_time: 5m
        alertname: IBLinkDegraded
        exp_alerts:
          - exp_labels: {instance: n1, node: n1, device: d0, port: "1", problem: link_degraded, severity: warning}
            exp_annotations:
              summary: n1 d0 port 1 runs slower than it should
              description: &maybe That is the full rate of an HDR100 or NDR200 card. If it is one, declare its rate; if not, reseat or swap the cable.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded
      - eval_time: 5m
        alertname: IBFabricLinkDegraded
        exp_alerts:
          - exp_labels: {cable: "0x01:1", problem: link_degraded, severity: warning}
            exp_annotations:
              summary: Cable 0x01:1 runs slower than it should
              description: *maybe
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded
