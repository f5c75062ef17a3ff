# What --collector.phy adds: optics, and the sentences that pages about a link
# end with. docs/physical-layer.md describes the series.
groups:
  - name: ib-phy
    interval: 1m
    rules:
      # A series for each sentence about a cable or port that has a problem.
      - record: cable:ib_phy_note:info
        expr: |
          group by (cluster, cable, note) (
            (
              label_replace(label_join(label_join(ib_fabric_module_info, "note", " ", "vendor", "part"), "note", ", serial ", "note", "serial"),
                "note", "The cable is $1.", "note", "(.*)")
              or label_replace(ib_fabric_phy_last_down_info, "note", "It last went down: $1.", "reason", "(.*)")
              or label_replace(ib_fabric_phy_advice_info, "note", "The firmware says: $1.", "advice", "(.+?)\\.?")
            )
            * on (cluster, guid, port) group_left (cable)
              topk by (cluster, guid, port) (1, group by (cluster, guid, port, cable) (ib_fabric_problem))
          )
      # A host that cannot ask a dead port has the word of the switch at its other end.
      - record: port:ib_phy_note:info
        expr: |
          group by (cluster, instance, device, port, note) (
            (
              label_replace(label_join(label_join(ib_module_info, "note", " ", "vendor", "part"), "note", ", serial ", "note", "serial"),
                "note", "The cable is $1.", "note", "(.*)")
              or label_replace(ib_phy_last_down_info, "note", "It last went down: $1.", "reason", "(.*)")
              or label_replace(ib_phy_advice_info, "note", "The firmware says: $1.", "advice", "(.+?)\\.?")
            )
            and on (cluster, instance, device, port) port:ib_problem:active == 1
            or cable:ib_phy_note:info * on (cluster, cable) group_left (instance, device, port)
              topk by (cluster, cable) (1, port:ib_neighbor:info and on (cluster, cable) cable:ib_phy_note:info)
          )

      - alert: IBOpticsDegraded
        expr: port:ib_problem:active{problem="optics_degraded"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} has a module at or near its limits
            {{- range query (printf "last_over_time(ib_phy_cause_info{cluster=%q,instance=%q,device=%q,port=%q,problem='optics_degraded'}[90s])" $labels.cluster $labels.instance $labels.device $labels.port) | sortByLabel "cause" -}}
            ; {{ .Labels.cause }}{{ end }}
          description: >-
            The link still works. For low receive power, clean both connectors; for anything else, look at the module at this end.
            {{- range query (printf "port:ib_phy_note:info{cluster=%q,instance=%q,device=%q,port=%q}" $labels.cluster $labels.instance $labels.device $labels.port) | sortByLabel "note" }} {{ .Labels.note }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibopticsdegraded

      - alert: IBFabricOpticsDegraded
        expr: cable:ib_problem:active{problem="optics_degraded"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            Cable {{ $labels.cable }} has a module at or near its limits
            {{- range query (printf "group by (cause) (last_over_time(ib_fabric_phy_cause_info{cluster=%q,cable=%q,problem='optics_degraded'}[90s]))" $labels.cluster $labels.cable) | sortByLabel "cause" -}}
            ; {{ .Labels.cause }}{{ end }}
          description: >-
            The link still works. For low receive power, clean both connectors; for anything else, look at the module at that end.
            {{- range query (printf "cable:ib_phy_note:info{cluster=%q,cable=%q}" $labels.cluster $labels.cable) | sortByLabel "note" }} {{ .Labels.note }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricopticsdegraded

      # One alert for a cluster: where this counter sticks, it soon does on most ports.
      - alert: IBCongestionBlind
        expr: |
          count by (cluster) (
            port:ib_watched:info and on (cluster, instance, device, port) last_over_time(ib_saturated{counter="port_xmit_wait"}[10m])
          )
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Congestion cannot be seen on {{ $value }} of the InfiniBand ports"
          description: Their port_xmit_wait is stuck at its 32-bit maximum, so IBCongestion stays silent for them. Let the exporter read all 64 bits, or reset the counter.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibcongestionblind
