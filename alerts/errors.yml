# Links that corrupt data at their full rate, and errors on the PCIe bus. A
# warning waits longer than the exporter's window of 15 minutes, so that a single
# burst is no ticket, and a cable that is on its way to a page is that page alone.
groups:
  - name: ib-errors
    rules:
      - alert: IBLinkErrors
        expr: port:ib_problem:active{problem="link_errors", severity="critical"} == 1
        for: 4m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} keeps receiving corrupt data"
          description: >-
            It runs at its full rate, but every job that crosses it resends packets. Drain the node, then clean, reseat or swap the cable.
            {{- range query (printf "port:ib_phy_note:info{cluster=%q,instance=%q,device=%q,port=%q}" $labels.cluster $labels.instance $labels.device $labels.port) | sortByLabel "note" }} {{ .Labels.note }}{{ end }}
          cabled_to: &cabled_to >-
            {{ range query (printf "port:ib_neighbor:info{cluster=%q,instance=%q,device=%q,port=%q}" $labels.cluster $labels.instance $labels.device $labels.port) -}}
            {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ else }}unknown{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkerrors

      - alert: IBLinkErrors
        expr: port:ib_problem:active{problem="link_errors", severity="warning"} == 1
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} has more errors than a good link"
          description: "`ib_exporter check` on the node gives the count and the limit. Clean, reseat or swap the cable before it gets worse."
          cabled_to: *cabled_to
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkerrors

      - alert: IBRetransmits
        expr: |
          port:ib_problem:active{problem="link_retransmits"} == 1
          unless on (cluster, instance, device, port) port:ib_problem:active{problem="link_errors"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} retries more than one packet in 10,000"
          description: Packets are being lost, and the cause may be anywhere on the path. Look for link errors and discards on the switches and on its peers.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibretransmits

      # Each direction has its own errors, so a host's warning does not stand in for a page.
      - alert: IBFabricBitErrors
        expr: |
          cable:ib_problem:held{problem="link_errors", severity="critical"} == 1
          unless on (cluster, cable) (
            port:ib_neighbor:wanted and on (cluster, instance, device, port) port:ib_problem:active{problem="link_errors", severity="critical"} == 1
          )
        for: 4m
        labels: {severity: critical}
        annotations:
          summary: &cable_summary >-
            {{ with query (printf "last_over_time(ib_fabric_link_info{cluster=%q,cable=%q}[10m])" $labels.cluster $labels.cable) | sortByLabel "name" }}{{ with (first .).Labels -}}
            The link from {{ or .name .guid }} port {{ .port }} to {{ or .neighbor .neighbor_guid }} port {{ .neighbor_port }}
            {{- end }}{{ else }}Cable {{ $labels.cable }}{{ end }} corrupts data
          description: >-
            It runs at its full rate, so routing keeps using it. Disable the port, then clean, reseat or swap the cable.
            {{- range query (printf "cable:ib_phy_note:info{cluster=%q,cable=%q}" $labels.cluster $labels.cable) | sortByLabel "note" }} {{ .Labels.note }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricbiterrors

      - alert: IBFabricBitErrors
        expr: cable:ib_problem:active{problem="link_errors", severity="warning"}
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: *cable_summary
          description: It has more errors than a good link, or keeps retraining. Clean, reseat or swap the cable before it gets worse.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricbiterrors

  - name: ib-pcie-errors
    interval: 3m
    rules:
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
