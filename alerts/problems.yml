# The warnings about hosts. Each of the first group is an incident of the exporter's, which also writes its text.
groups:
  - name: ib-problems
    rules:
      - alert: IBLinkOutlier
        expr: port:ib_incident:open{problem="link_outlier"}
        labels: {severity: warning}
        annotations:
          summary: &summary >-
            {{ $at := printf "cluster=%q,instance=%q,device=%q,port=%q" (or $labels.cluster "") $labels.instance (or $labels.device "") (or $labels.port "") -}}
            {{ $page := printf "ib_incident_page_info{%s,problem=%q,severity=%q}" $at $labels.problem $labels.severity -}}
            {{ $labels.node }}
            {{ range query (printf "topk(1, %s or on () last_over_time(%s[1d]))" $page $page) }}{{ .Labels.summary }}
            {{- else }}has a problem that `ib_exporter check` describes{{ end }}
          description: &description >-
            {{ $at := printf "cluster=%q,instance=%q,device=%q,port=%q" (or $labels.cluster "") $labels.instance (or $labels.device "") (or $labels.port "") -}}
            {{ $page := printf "ib_incident_page_info{%s,problem=%q,severity=%q}" $at $labels.problem $labels.severity -}}
            {{ range query (printf "topk(1, %s or on () last_over_time(%s[1d]))" $page $page) }}{{ .Labels.description }}
            {{- else }}See the runbook.{{ end }}
          cabled_to: &cabled_to >-
            {{ $at := printf "cluster=%q,instance=%q,device=%q,port=%q" (or $labels.cluster "") $labels.instance (or $labels.device "") (or $labels.port "") -}}
            {{ range query (printf "port:ib_neighbor:info{%s,neighbor_port!=''}" $at) -}}
            {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ else }}unknown{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkoutlier

      - alert: IBLinkCapped
        expr: port:ib_incident:open{problem="link_capped"}
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          cabled_to: *cabled_to
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkcapped

      - alert: IBBondDegraded
        expr: port:ib_incident:open{problem="bond_degraded"}
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibbonddegraded

      - alert: IBRetransmits
        expr: port:ib_incident:open{problem="link_retransmits"}
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibretransmits

      - alert: IBOpticsDegraded
        expr: port:ib_incident:open{problem="optics_degraded"}
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibopticsdegraded

      - alert: IBSettingsOutlier
        expr: port:ib_incident:open{problem="settings_outlier"}
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibsettingsoutlier

      - alert: IBGPUDirectDegraded
        expr: port:ib_incident:open{problem="gpudirect_degraded"}
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibgpudirectdegraded

      - alert: IBDriverMissing
        expr: port:ib_incident:open{problem="driver_missing"}
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdrivermissing

  - name: ib-problems-slow
    interval: 3m
    rules:
      # One alert for a cluster, however many exporters are too old for these rules.
      - alert: IBExporterOutdated
        expr: |
          count by (cluster) (
            group by (cluster, instance) (last_over_time(ib_node_info[10m]))
            unless on (cluster, instance) last_over_time(ib_history_age_seconds[10m])
          )
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "No link or adapter can page on {{ $value }} of the nodes"
          description: Their exporters are older than these rules, and serve no incidents. Upgrade them.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibexporteroutdated

      # A good link corrects an error now and then. One that it cannot correct is never normal.
      - alert: IBPCIeErrors
        expr: |
          group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash, severity, end) (
            rate(ib_pcie_errors_total{severity="correctable"}[10m]) > 0.1
            or increase(ib_pcie_errors_total{severity!="correctable"}[1h]) > 0
          )
          * on (cluster, instance) group_left (node) topk by (cluster, instance) (1, instance:ib_node:info)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} has errors on its PCIe link"
          description: This is the bus, not the cable. Read `dmesg`, then reseat the card and its riser.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpcieerrors

      # One alert for a cluster: where this counter sticks, it soon does on most ports.
      - alert: IBCongestionBlind
        expr: |
          count by (cluster) (
            group by (cluster, instance, device, port) (last_over_time(ib_saturated{counter="port_xmit_wait"}[10m]))
            and on (cluster, instance, device, port) last_over_time(port:ib_watched:info[10m])
          )
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Congestion cannot be seen on {{ $value }} of the InfiniBand ports"
          description: Their port_xmit_wait is stuck at its 32-bit maximum, so IBCongestion stays silent for them. Let the exporter read all 64 bits, or reset the counter.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibcongestionblind
