# What --collector.fabric sees. An alert is labelled with the cable alone, so
# both of its ends and any number of sweepers make one alert.
groups:
  - name: ib-fabric
    rules:
      # A sweeper keeps serving its last result when sweeps fail.
      - record: instance:ib_fabric_stale:info
        expr: group without (job) (ib_fabric_sweep_age_seconds > 5 * ib_fabric_sweep_interval_seconds)

      # The adapters of hosts whose exporter has stopped answering.
      - record: guid:ib_exporter_down:info
        expr: |
          group by (instance, node_guid) (
            last_over_time(ib_device_info[5m]) or last_over_time(guid:ib_exporter_down:info[1d])
          )
          and on (instance) up == 0
          unless on (instance) ib_node_info

      # Switches with no live link, to which a host with an exporter is cabled.
      # If that host is on, it pages. If not, the rack was switched off.
      - record: guid:ib_dark_leaf:info
        expr: |
          group by (guid) (
            ib_fabric_link_info{type="switch", link_type="host"} and on (neighbor_guid)
              label_replace(ib_device_info or guid:ib_exporter_down:info, "neighbor_guid", "$1", "node_guid", "(.*)")
            unless on (instance) instance:ib_fabric_stale:info
          )
          unless on (guid) (ib_fabric_rate_bytes_per_second > 0 unless on (instance) instance:ib_fabric_stale:info)

      # Cables that no alert is about: a host's port is ignored, or the host is
      # off or rebooting, when firmware may hold its link slow or inactive.
      - record: cable:ib_unwatched:info
        expr: |
          group by (cable) (
            port:ib_neighbor:info and on (instance, device, port) ib_port_ignored
            or ib_fabric_link_info{type="host"} and on (guid)
              label_replace(guid:ib_exporter_down:info, "guid", "$1", "node_guid", "(.*)")
          )

      # The problems of cables, less those that a host reports itself. The
      # uplinks of a dark leaf are no page. As for hosts, a problem that has
      # fired is held for 10 minutes while a sweeper is away.
      - record: cable:ib_problem:active
        expr: |
          group by (cable, problem, severity) (
            (
              label_replace(
                ib_fabric_problem{problem="link_down"} and on (guid) guid:ib_dark_leaf:info,
                "severity", "warning", "", ""
              )
              or on (cable, problem) ib_fabric_problem
            )
            unless on (instance) instance:ib_fabric_stale:info
          )
          unless on (cable) cable:ib_unwatched:info
          unless on (cable, problem)
            (port:ib_problem:active == 1) * on (instance, device, port) group_left (cable)
              topk by (instance, device, port) (1, port:ib_neighbor:info)
          or on (cable, problem) (
            cable:ib_problem:active
            and on (cable) (ALERTS{alertstate="firing"} or link:ib_outage:info)
            and on () (last_over_time(ib_fabric_sweep_age_seconds[10m]) unless ib_fabric_sweep_age_seconds)
            unless on (cable) ib_fabric_link_info
          )

      - alert: IBFabricLinkDegraded
        expr: cable:ib_problem:active{problem="link_degraded", severity!="warning"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: &degraded_summary >-
            {{ with query (printf "ib_fabric_link_info{cable=%q}" $labels.cable) | sortByLabel "name" }}{{ with (first .).Labels -}}
            {{ $end := printf "{guid=%q,port=%q}) / 125e6" .guid .port -}}
            {{ or .name .guid }} port {{ .port }} runs
            {{ with query (print "min(ib_fabric_rate_bytes_per_second" $end) }}at {{ first . | value }} Gb/s{{ else }}slower than it should{{ end -}}
            {{ with query (print "max(ib_fabric_expected_rate_bytes_per_second" $end) }}, expected {{ first . | value }} Gb/s{{ end -}}
            ; cabled to {{ or .neighbor .neighbor_guid }} port {{ .neighbor_port }}
            {{- end }}{{ else }}Cable {{ $labels.cable }} runs slower than it should{{ end }}
          description: Routing still sends it a full share of the traffic. Disable the port, then reseat or swap the cable.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded

      - alert: IBFabricLinkDegraded
        expr: cable:ib_problem:active{problem="link_degraded", severity="warning"}
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: *degraded_summary
          description: That is the full rate of an HDR100 or NDR200 card. If it is one, declare its rate; if not, reseat or swap the cable.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdegraded

      # It waits longer than links.yml needs to tell that a whole switch is down.
      - alert: IBFabricLinkDown
        expr: cable:ib_problem:active{problem="link_down", severity="critical"} unless on (cable) link:ib_outage:info
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: &down_summary >-
            {{ with query (printf "ib_fabric_link_info{cable=%q}" $labels.cable) | sortByLabel "name" }}{{ with (first .).Labels -}}
            The link from {{ or .name .guid }} port {{ .port }} to {{ or .neighbor .neighbor_guid }} port {{ .neighbor_port }}
            {{- end }}{{ else }}Cable {{ $labels.cable }}{{ end }}
            is down
          description: The switches have one link less between them. Check both ports and the cable.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown

      - alert: IBFabricLinkDown
        expr: cable:ib_problem:active{problem="link_down", severity="warning"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: *down_summary
          description: It leads to a host or a rack that may just be switched off.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkdown

      - alert: IBFabricLinkFlapping
        expr: |
          cable:ib_problem:active{problem="link_flapping", severity="critical"}
          unless on (cable) cable:ib_problem:active{problem="link_down"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: &flapping_summary >-
            {{ with query (printf "ib_fabric_link_info{cable=%q}" $labels.cable) | sortByLabel "name" }}{{ with (first .).Labels -}}
            The link from {{ or .name .guid }} port {{ .port }} to {{ or .neighbor .neighbor_guid }} port {{ .neighbor_port }}
            {{- end }}{{ else }}Cable {{ $labels.cable }}{{ end }}
            was lost three times within an hour
          description: Each loss reroutes the subnet and can kill jobs. Disable the port, then clean, reseat or swap the cable.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkflapping

      - alert: IBFabricLinkFlapping
        expr: |
          cable:ib_problem:active{problem="link_flapping", severity="warning"}
          unless on (cable) cable:ib_problem:active{problem="link_down"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: *flapping_summary
          description: It leads to a host that may just have been rebooted.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkflapping

      - alert: IBFabricLinkCapped
        expr: cable:ib_problem:active{problem="link_capped"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with query (printf "ib_fabric_link_info{cable=%q}" $labels.cable) | sortByLabel "name" }}{{ with (first .).Labels -}}
            The link from {{ or .name .guid }} port {{ .port }} to {{ or .neighbor .neighbor_guid }} port {{ .neighbor_port }}
            {{- end }}{{ else }}Cable {{ $labels.cable }}{{ end }}
            is held below what both ends support
          description: One end has a width or a speed disabled. This is a setting, not the cable.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkcapped

      - alert: IBFabricLinkInactive
        expr: cable:ib_problem:active{problem="no_subnet_manager"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ with query (printf "ib_fabric_link_info{cable=%q}" $labels.cable) | sortByLabel "name" }}{{ with (first .).Labels -}}
            The link from {{ or .name .guid }} port {{ .port }} to {{ or .neighbor .neighbor_guid }} port {{ .neighbor_port }}
            {{- end }}{{ else }}Cable {{ $labels.cable }}{{ end }}
            is up, but the subnet manager has not activated it
          description: There is a master, and it leaves this link unused. Its log says why.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkinactive

      # The same limit as for a host's port, unless the host already reports the cable.
      - alert: IBFabricLinkErrors
        expr: |
          max by (cable) (
            ib_fabric_link_info * on (guid, port) group_left () max by (guid, port) (
              rate(ib_fabric_symbol_error_total[10m]) > (ib_fabric_rate_bytes_per_second > 0) * 8 / 1e12
              or rate(ib_fabric_port_errors_received_total[10m]) > (ib_fabric_rate_bytes_per_second > 0) * 8 / 1e12
              or rate(ib_fabric_link_error_recovery_total[10m]) > 0
              or rate(ib_fabric_local_link_integrity_errors_total[10m]) > 0
            )
          ) * 3600
          unless on (cable) cable:ib_unwatched:info
          unless on (cable) (
            port:ib_neighbor:info and on (instance, device, port) ALERTS{alertname=~"IBSymbolErrors|IBReceiveErrors"}
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with query (printf "ib_fabric_link_info{cable=%q}" $labels.cable) | sortByLabel "name" }}{{ with (first .).Labels -}}
            The link from {{ or .name .guid }} port {{ .port }} to {{ or .neighbor .neighbor_guid }} port {{ .neighbor_port }}
            {{- end }}{{ else }}Cable {{ $labels.cable }}{{ end }}
            has {{ printf "%.0f" $value }} errors an hour
          description: It has more than one error in 10^12 bits, or keeps retraining. Clean, reseat or swap the cable.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriclinkerrors

      - alert: IBFabricCounterSaturated
        expr: |
          count by (guid) (
            group by (guid, port) (
              ib_fabric_saturated{counter=~"symbol_error|port_rcv_errors|link_error_recovery|local_link_integrity_errors|link_downed"}
            )
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with query (printf "ib_fabric_link_info{guid=%q,name!=''}" $labels.guid) }}{{ first . | label "name" }}{{ else }}{{ $labels.guid }}{{ end }}
            has error counters stuck at their maximum on {{ $value }} of its ports
          description: New errors cannot be seen until the counters are reset.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabriccountersaturated

      # One alert per silent node, or per cable when the node has never answered.
      - alert: IBFabricNodeSilent
        expr: |
          group by (neighbor_guid) (ib_fabric_problem{problem="neighbor_silent", neighbor_guid!=""})
          or group by (cable) (ib_fabric_problem{problem="neighbor_silent", neighbor_guid=""})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with query (printf "ib_fabric_problem{problem='neighbor_silent',neighbor_guid=%q,cable=~%q}" $labels.neighbor_guid (or $labels.cable ".*")) | sortByLabel "cable" }}{{ with (first .).Labels -}}
            {{ or .neighbor .neighbor_guid "The node" }} behind {{ or .name .guid }} port {{ .port }}{{ end }}{{ end }}
            does not answer management queries
          description: Its link is up. The sweep cannot see what lies behind it.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricnodesilent

      # A standby needs a few polls to take over.
      - alert: IBFabricNoMaster
        expr: max by (subnet) (ib_fabric_master_subnet_managers unless on (instance) instance:ib_fabric_stale:info) == 0
        for: 3m
        keep_firing_for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Subnet {{ $labels.subnet }} has no master subnet manager"
          description: Ports stay active for now, but no node can join and no fault is routed around. Start the subnet manager.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricnomaster

      - alert: IBFabricSweepStale
        expr: |
          (instance:ib_fabric_stale:info or group without (job) (ib_fabric_sweep_success == 0))
          * on (instance) group_left (node) topk by (instance) (1, ib_node_info)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has stopped sweeping the fabric"
          description: Unless another node sweeps, links between switches are not being watched. Its log names the cause.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfabricsweepstale
