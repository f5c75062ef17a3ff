# What --collector.fabric sees. Each sweeper confirms and closes its own incidents, and words their pages. These rules
# add what no sweeper knows: what the hosts and the other sweepers say. docs/development/architecture.md explains the conventions.
groups:
  - name: ib-fabric
    rules:
      # The adapters of exporters that have just stopped answering. This is how they are known while their host is off.
      - record: guid:ib_exporter_missed:info
        expr: |
          group by (cluster, instance, node_guid) (
            last_over_time(ib_device_info{node_guid!=""}[10m]) and on (cluster, instance) up == 0
          )

      # What hosts say of their ports, by the names that a sweep has for them. An incident counts for 15 minutes after
      # it closes, since a sweeper's may close later. One that the host has forgotten counts as long.
      - record: guid:ib_host_says:bool
        expr: |
          max by (cluster, node_guid, port, says, problem, severity) (
            (
              label_replace(
                max_over_time(ib_incident[15m])
                or 0 * last_over_time(ib_incident[1d]) and on (cluster, instance) ib_history_age_seconds > 900,
                "says", "incident", "", ""
              )
              or label_replace(ib_port_ignored, "says", "ignored", "", "")
              or label_replace(ib_max_severity_info, "says", "side", "", "")
              or label_replace(ib_hold, "says", "hold", "", "")
            )
            * on (cluster, instance, device) group_left (node_guid)
              topk by (cluster, instance, device) (1, ib_device_info{node_guid!=""})
          )

      # Incidents of the last day that have ended: some sweeper has closed its own for that part, or their sweeper no
      # longer serves them and is neither silent nor starting afresh.
      - record: sweeper:ib_incident_over:info
        expr: |
          group by (cluster, instance, cable, subnet, subject, problem, severity, switch, switch_id, node_guid, port) (
            last_over_time(ib_fabric_incident_info[1d])
              and on (cluster, cable, subnet, subject, severity)
                max by (cluster, instance, cable, subnet, subject, severity) (ib_fabric_incident) == 0
            or last_over_time(ib_fabric_incident_info[1d])
              unless on (cluster, instance, cable, subnet, subject, problem, severity) ib_fabric_incident_info
              unless on (cluster, instance) (
                (last_over_time(ib_fabric_sweep_interval_seconds[10m]) or last_over_time(up[10m]) == 0)
                unless on (cluster, instance) ib_fabric_incidents_complete == 1
              )
          )

      # An incident's start while a sweep shows its problem, and 0 once it is over. In between, and while the cable's
      # host is off or on hold, nothing is recorded. The last value stands then, so no alert begins and none ends.
      - record: sweeper:ib_incident_start:timestamp_seconds
        expr: |
          max by (cluster, instance, cable, subnet, subject, problem, severity, switch, switch_id, node_guid, port) (
            ib_fabric_incident_info * ignoring (switch, switch_id, node_guid, port) group_left () (
              timestamp(ib_fabric_incident_age_seconds) - ib_fabric_incident_age_seconds and ib_fabric_incident_seen == 1
            )
            unless on (cluster, node_guid) (
              last_over_time(guid:ib_exporter_missed:info[30d]) and on (cluster, instance) (up == 0 or up offset 2m == 0 or up offset 4m == 0)
            )
            unless on (cluster, node_guid, port) last_over_time(guid:ib_host_says:bool{says="hold"}[1h])
            or 0 * sweeper:ib_incident_over:info
          )

      # 1 if a critical incident is worth only a warning: its cable leads to a side port, or to a dark switch whose
      # hosts run the exporter. If those hosts are on, they page. If not, the rack was switched off.
      - record: cable:ib_lowered:bool
        expr: |
          max by (cluster, cable) (
            (
              ib_fabric_incident_info{severity="critical"}
                and on (cluster, node_guid, port) last_over_time(guid:ib_host_says:bool{says="side"}[1d])
              or ib_fabric_incident_info{severity="critical", problem="link_down"} and on (cluster, switch_id) (
                last_over_time(ib_fabric_dark_switch_info[10m])
                and on (cluster, node_guid) (ib_device_info or last_over_time(guid:ib_exporter_missed:info[30d]))
              )
              or 0 * ib_fabric_incident_info{severity="critical"}
            )
            and on (cluster, instance, cable, subnet, problem, severity) ib_fabric_incident_seen == 1
          )

      # What alerts read. Where sweepers differ on the labels, the one that saw the trouble first has its way.
      # A host's own incident takes the place of the sweep's, but errors have a direction: its warning hides no page.
      - record: cable:ib_incident:open
        expr: |
          group by (cluster, cable, subnet, subject, problem, severity, switch, switch_id) (
            (
              bottomk by (cluster, cable, subnet) (1, last_over_time(sweeper:ib_incident_start:timestamp_seconds{severity="critical"}[1d]) > 0)
                and on (cluster, cable) last_over_time(cable:ib_lowered:bool[1d]) == 0
              or label_replace(
                bottomk by (cluster, cable, subnet) (1, last_over_time(sweeper:ib_incident_start:timestamp_seconds{severity="critical"}[1d]) > 0)
                and on (cluster, cable) last_over_time(cable:ib_lowered:bool[1d]) == 1,
                "severity", "warning", "", ""
              )
              or bottomk by (cluster, cable, subject, problem) (1, last_over_time(sweeper:ib_incident_start:timestamp_seconds{severity="warning"}[1d]) > 0)
            )
            unless on (cluster, node_guid, port) last_over_time(guid:ib_host_says:bool{says="ignored"}[1d])
            unless on (cluster, node_guid, port) last_over_time(guid:ib_host_says:bool{says="incident", severity="critical"}[1d]) == 1
            unless on (cluster, node_guid, port, problem) last_over_time(guid:ib_host_says:bool{says="incident", problem!="link_errors"}[1d]) == 1
            unless on (cluster, node_guid, port, problem, severity) last_over_time(guid:ib_host_says:bool{says="incident"}[1d]) == 1
            # So does the shortfall of a host that has forgotten its past, likewise for 15 minutes after it ends.
            unless on (cluster, node_guid, port) last_over_time(port:ib_shortfall:timestamp_seconds{severity="critical", device!=""}[15m])
              * on (cluster, instance, device) group_left (node_guid)
                topk by (cluster, instance, device) (1, last_over_time(ib_device_info{node_guid!=""}[10m]))
          )

      # A page waits a minute for the cable's host, or for the other cables of its switch: four or more that name one
      # switch are IBManyLinksDown. An alert that sets no severity has its incident's.
      - alert: IBFabricLinkDown
        expr: |
          cable:ib_incident:open{problem="link_down", severity="critical"}
          unless on (cluster, switch) count by (cluster, switch) (
            max_over_time(cable:ib_incident:open{problem=~"link_down|link_flapping", severity="critical", switch!=""}[200s])
          ) >= 4
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: &summary >-
            {{ $page := printf "ib_fabric_incident_page_info{cluster=%q,cable=%q,subnet=%q,subject=%q,problem=%q}" (or $labels.cluster "") (or $labels.cable "") (or $labels.subnet "") (or $labels.subject "") $labels.problem -}}
            {{ with query (printf "topk(1, %s) or on () topk(1, last_over_time(%s[1d]))" $page $page) -}}
            {{ first . | label "summary" }}{{ else }}{{ or $labels.cable $labels.subject $labels.subnet }} has {{ $labels.problem }}{{ end }}
          description: &description >-
            {{ $page := printf "ib_fabric_incident_page_info{cluster=%q,cable=%q,subnet=%q,subject=%q,problem=%q}" (or $labels.cluster "") (or $labels.cable "") (or $labels.subnet "") (or $labels.subject "") $labels.problem -}}
            {{ with query (printf "topk(1, %s) or on () topk(1, last_over_time(%s[1d]))" $page $page) -}}
            {{ first . | label "description" }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown

      - alert: IBFabricLinkDown
        expr: cable:ib_incident:open{problem="link_down", severity="warning"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown

      - alert: IBFabricLinkFlapping
        expr: |
          cable:ib_incident:open{problem="link_flapping", severity="critical"}
          unless on (cluster, switch) count by (cluster, switch) (
            max_over_time(cable:ib_incident:open{problem=~"link_down|link_flapping", severity="critical", switch!=""}[200s])
          ) >= 4
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkflapping

      - alert: IBFabricLinkFlapping
        expr: cable:ib_incident:open{problem="link_flapping", severity="warning"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkflapping

      - alert: IBFabricLinkDegraded
        expr: cable:ib_incident:open{problem="link_degraded"}
        for: 1m
        annotations:
          summary: *summary
          description: >-
            {{ $page := printf "ib_fabric_incident_page_info{cluster=%q,cable=%q,subnet=%q,subject=%q,problem=%q}" (or $labels.cluster "") (or $labels.cable "") (or $labels.subnet "") (or $labels.subject "") $labels.problem -}}
            {{ with query (printf "topk(1, %s) or on () topk(1, last_over_time(%s[1d]))" $page $page) -}}
            {{ if ne (first . | label "severity") $labels.severity }}The host's config makes this a side port, so jobs can go on. Reseat or swap the cable.
            {{- else }}{{ first . | label "description" }}{{ end }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded

      # The host judges the same errors over a window of its own, which may end later.
      - alert: IBFabricBitErrors
        expr: cable:ib_incident:open{problem="link_errors"}
        for: 4m
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricbiterrors

      - alert: IBFabricLinkInactive
        expr: cable:ib_incident:open{problem="no_subnet_manager", cable!=""}
        for: 3m
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkinactive

      - alert: IBFabricLinkCapped
        expr: cable:ib_incident:open{problem="link_capped"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkcapped

      - alert: IBFabricOpticsDegraded
        expr: cable:ib_incident:open{problem="optics_degraded"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricopticsdegraded

      # One alert for each silent node, or for a cable whose far end has never answered.
      - alert: IBFabricNodeSilent
        expr: |
          group by (cluster, cable, neighbor_guid) (
            label_join(cable:ib_incident:open{problem="neighbor_silent"}, "neighbor_guid", "", "subject")
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $page := printf "ib_fabric_incident_page_info{cluster=%q,cable=%q,subject=%q,problem='neighbor_silent'}" (or $labels.cluster "") (or $labels.cable "") (or $labels.neighbor_guid "") -}}
            {{ with query (printf "topk(1, %s) or on () topk(1, last_over_time(%s[1d]))" $page $page) -}}
            {{ first . | label "summary" }}{{ else }}{{ or $labels.neighbor_guid $labels.cable }} does not answer management queries{{ end }}
          description: >-
            {{ $page := printf "ib_fabric_incident_page_info{cluster=%q,cable=%q,subject=%q,problem='neighbor_silent'}" (or $labels.cluster "") (or $labels.cable "") (or $labels.neighbor_guid "") -}}
            {{ with query (printf "topk(1, %s) or on () topk(1, last_over_time(%s[1d]))" $page $page) -}}
            {{ first . | label "description" }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricnodesilent

      # A sweeper that has had a master all along outvotes one that cannot see it.
      - alert: IBFabricNoMaster
        expr: |
          group by (cluster, subnet) (cable:ib_incident:open{problem="no_subnet_manager", subnet!=""})
          unless on (cluster, subnet) (
            min_over_time(ib_fabric_master_subnet_managers[2m]) > 0
            and on (cluster, instance) last_over_time(ib_fabric_sweep_success[2m]) == 1
            unless on (cluster, instance, subnet) last_over_time(ib_fabric_incident[2m]) == 1
          )
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $page := printf "ib_fabric_incident_page_info{cluster=%q,subnet=%q}" (or $labels.cluster "") $labels.subnet -}}
            {{ with query (printf "topk(1, %s) or on () topk(1, last_over_time(%s[1d]))" $page $page) -}}
            {{ first . | label "summary" }}{{ else }}Subnet {{ $labels.subnet }} has no master subnet manager{{ end }}
          description: >-
            {{ $page := printf "ib_fabric_incident_page_info{cluster=%q,subnet=%q}" (or $labels.cluster "") $labels.subnet -}}
            {{ with query (printf "topk(1, %s) or on () topk(1, last_over_time(%s[1d]))" $page $page) -}}
            {{ first . | label "description" }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricnomaster

      # No sweeper outvotes another here: one that sees a single master may only have missed the second.
      - alert: IBFabricManyMasters
        expr: cable:ib_incident:open{problem="many_masters", severity="critical"}
        labels: {severity: critical}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricmanymasters

      - alert: IBSwitchHardware
        expr: cable:ib_incident:open{problem="switch_degraded"}
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibswitchhardware

      - alert: IBFabricSweepStale
        expr: |
          instance:ib_node:info and on (cluster, instance) (
            ib_fabric_sweep_success == 0
            or ib_fabric_sweep_age_seconds > 5 * ib_fabric_sweep_interval_seconds
            or (
              last_over_time(ib_fabric_sweep_success[10m]) == 0
              or last_over_time(ib_fabric_sweep_age_seconds[10m]) > 5 * last_over_time(ib_fabric_sweep_interval_seconds[10m])
            ) unless on (cluster, instance) ib_node_info
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has stopped sweeping the fabric"
          description: Unless another node sweeps, links between switches are not being watched. Its log names the cause.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricsweepstale

  - name: ib-fabric-counters
    interval: 3m
    rules:
      # Hosts' cables whose errors are not the sweep's to tell: the host is off, ignores the port, holds it, has an
      # incident on it, or is over the error limit itself.
      - record: cable:ib_left_to_host:info
        expr: |
          group by (cluster, cable) (
            label_join(ib_fabric_link_info{type="host"}, "node_guid", "", "guid") and on (cluster, node_guid, port) (
              last_over_time(guid:ib_host_says:bool{says!="side", problem=~"|link_(degraded|down|flapping|errors)"}[10m]) == 1
              or (
                (rate(ib_symbol_error_total[10m]) > 0) > ib_rate_bytes_per_second * 8 / 1e12
                or (rate(ib_port_errors_received_total[10m]) > 0) > ib_rate_bytes_per_second * 8 / 1e12
              ) * on (cluster, instance, device) group_left (node_guid) topk by (cluster, instance, device) (1, ib_device_info)
            )
            or ib_fabric_link_info{type="host"} and on (cluster, guid) label_join(
              last_over_time(guid:ib_exporter_missed:info[30d]) and on (cluster, instance) max_over_time(up[3m]) == 0,
              "guid", "", "node_guid"
            )
          )

      # The same limit as for a host's port.
      - alert: IBFabricLinkErrors
        expr: |
          3600 * max by (cluster, cable) (
            last_over_time(ib_fabric_link_info[10m]) * on (cluster, guid, port) group_left () max by (cluster, guid, port) (
              (rate(ib_fabric_symbol_error_total[10m]) > 0) > (last_over_time(ib_fabric_rate_bytes_per_second[10m]) > 0) * 8 / 1e12
              or (rate(ib_fabric_port_errors_received_total[10m]) > 0) > (last_over_time(ib_fabric_rate_bytes_per_second[10m]) > 0) * 8 / 1e12
              or rate(ib_fabric_link_error_recovery_total[10m]) > 0
              or rate(ib_fabric_local_link_integrity_errors_total[10m]) > 0
            )
          )
          unless on (cluster, cable) last_over_time(cable:ib_left_to_host:info[10m])
          unless on (cluster, cable) last_over_time(ib_fabric_hold[10m])
          unless on (cluster, cable) last_over_time(ib_fabric_incident_info{problem=~"link_(degraded|down|flapping|errors)"}[10m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with query (printf "last_over_time(ib_fabric_link_info{cluster=%q,cable=%q}[10m])" (or $labels.cluster "") $labels.cable) | sortByLabel "name" }}{{ with (first .).Labels -}}
            The link from {{ or .name .guid }} port {{ .port }} to {{ or .neighbor .neighbor_guid }} port {{ .neighbor_port }}
            {{- end }}{{ else }}Cable {{ $labels.cable }}{{ end }}
            has {{ printf "%.0f" $value }} errors an hour
          description: It has more than one error in 10^12 bits, or keeps retraining. Clean, reseat or swap the cable.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkerrors

      - alert: IBFabricCounterSaturated
        expr: |
          count by (cluster, guid) (
            group by (cluster, guid, port) (
              last_over_time(ib_fabric_saturated{counter=~"symbol_error|port_rcv_errors|link_error_recovery|local_link_integrity_errors|link_downed"}[10m])
            )
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with query (printf "ib_fabric_link_info{cluster=%q,guid=%q,name!=''}" (or $labels.cluster "") $labels.guid) }}{{ first . | label "name" }}{{ else }}{{ $labels.guid }}{{ end }}
            has error counters stuck at their maximum on {{ $value }} of its ports
          description: New errors cannot be seen until the counters are reset.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriccountersaturated
