# What --collector.fabric finds in how the fabric is put together. These only warn, and read the incidents of
# fabric.yml, so any number of sweepers make one alert.
groups:
  - name: ib-cabling
    rules:
      - alert: IBLinkMiswired
        expr: |
          cable:ib_incident:open{problem="link_miswired"}
          unless on (cluster) count by (cluster) (cable:ib_incident:open{problem="link_miswired"}) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: &summary >-
            {{ $page := printf "ib_fabric_incident_page_info{cluster=%q,cable=%q,subnet=%q,subject=%q,problem=%q}" (or $labels.cluster "") (or $labels.cable "") (or $labels.subnet "") (or $labels.subject "") $labels.problem -}}
            {{ with query (printf "topk(1, %s) or on () topk(1, last_over_time(%s[1d]))" $page $page) -}}
            {{ first . | label "summary" }}{{ else }}{{ or $labels.cable $labels.subject }} has {{ $labels.problem }}{{ end }}
          description: &description >-
            {{ $page := printf "ib_fabric_incident_page_info{cluster=%q,cable=%q,subnet=%q,subject=%q,problem=%q}" (or $labels.cluster "") (or $labels.cable "") (or $labels.subnet "") (or $labels.subject "") $labels.problem -}}
            {{ with query (printf "topk(1, %s) or on () topk(1, last_over_time(%s[1d]))" $page $page) -}}
            {{ first . | label "description" }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkmiswired

      # Only the first 100 have incidents, so the text asks the sweepers how many there are.
      - alert: IBManyLinksMiswired
        expr: count by (cluster) (cable:ib_incident:open{problem="link_miswired"}) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The fabric has
            {{ with query (printf "max(last_over_time(ib_fabric_cabling_problems{cluster=%q,problem='link_miswired'}[10m]))" (or $labels.cluster "")) -}}
            {{ first . | value }}{{ else }}{{ $value }}{{ end }}
            cables that are miswired, missing or extra
          description: The plan may be out of date, or a rack may be switched off. `ib_exporter fabric links --problems` lists them all, given the sweeper's plan.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibmanylinksmiswired

      - alert: IBUplinksMissing
        expr: cable:ib_incident:open{problem="uplinks_missing"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibuplinksmissing

      # board_id lets IBFirmwareDrift inhibit it, where the hosts report the same drift themselves.
      - alert: IBFabricFirmwareDrift
        expr: label_join(cable:ib_incident:open{problem="firmware_drift"}, "board_id", "", "subject")
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricfirmwaredrift

      - alert: IBFabricMTUDrift
        expr: cable:ib_incident:open{problem="mtu_drift"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricmtudrift

      - alert: IBFabricPlanStale
        expr: |
          instance:ib_node:info and on (cluster, instance) (
            ib_fabric_plan_success == 0
            or last_over_time(ib_fabric_plan_success[10m]) == 0 unless on (cluster, instance) ib_node_info
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} cannot read its cabling plan"
          description: The last good plan is still in force, but the exporter will not start again with this file. Its log names the cause.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricplanstale
