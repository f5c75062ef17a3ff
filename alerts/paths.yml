# What the probes find, said once: a port, a host, a switch, a rail, or else a path. Each exporter blames its own
# ports, and these rules only fold. docs/reference/probes.md explains them, and test/sim/meshsim does the same in Go.
#
# Paths and ports are folded apart by severity: critical where they pass no data, and warning where they are slow or
# on side ports.
groups:
  - name: ib-paths
    # The rules count the samples of rail:ib_bad:ports_in_doubt as minutes.
    interval: 1m
    rules:
      # Both ends of each bad path that neither port explains. A slow one must have lasted 6 minutes, which noise
      # does not. A path stays bad through 10 minutes of failed scrapes.
      - record: end:ib_bad_path:info
        expr: |
          group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
            (last_over_time(ib_probe_path_end_bad_seconds[10m]) >= 360 or last_over_time(ib_probe_path_end_bad_seconds{state="dead"}[10m]))
            and (ib_probe_path_end_bad_seconds or last_over_time(ib_probe_path_end_bad_seconds[10m]) unless on (cluster, instance) ib_node_info)
          )
          unless on (cluster, instance, device, port) last_over_time(ib_probe_port_excused[10m])
          unless on (cluster, port_id) last_over_time(ib_probe_port_excused[10m])

      # Each path counts against the one of its two switches that has more ends, or else the first. A switch is bad
      # for three paths, unless a single one of its several ports has as many: that port is the likelier cause.
      - record: switch:ib_bad_paths:count
        expr: |
          (
            count by (cluster, rail, severity, switch_id) (
              topk by (cluster, instance, device, port, port_id) (1,
                (end:ib_bad_path:info{switch_order="1"} + 0.5 or end:ib_bad_path:info{switch_order="2"})
                + on (cluster, rail, severity, switch_id) group_left ()
                  count by (cluster, rail, severity, switch_id) (end:ib_bad_path:info{switch_order!=""})
              )
            ) >= 3
            > (
              max by (cluster, rail, severity, switch_id) (
                count by (cluster, rail, severity, switch_id, end) (end:ib_bad_path:info{switch_order!=""})
              )
              unless on (cluster, rail, switch_id) last_over_time(switch:ib_probe_mates:max[10m]) == 0
              or 0 * group by (cluster, rail, severity, switch_id) (end:ib_bad_path:info)
            )
          )
          * on (cluster, switch_id) group_left (switch) topk by (cluster, switch_id) (1,
            last_over_time(switch:ib_probe_mates:max[10m]) ^ 0
            or on (cluster, switch_id) label_join(end:ib_bad_path:info, "switch", "", "switch_id")
          )

      # Blamed ports that could not be told from their switch, with their rail. They stay while their exporter is
      # silent, or has only just begun a new history.
      # The severity is that of the alert: passing no data is only a warning on the node, so that nothing drains it.
      - record: port:ib_switch_in_doubt:info
        expr: |
          label_replace(label_replace(
            (
              group by (cluster, instance, device, port, problem) (ib_incident{problem=~"probe_.+"} == 1)
              or min by (cluster, instance, device, port, problem) (last_over_time(ib_incident{problem=~"probe_.+"}[1d])) == 1
                and on (cluster, instance) last_over_time(up[10m]) unless on (cluster, instance) ib_history_age_seconds > 600
            )
            * on (cluster, instance, device, port) group_left (rail, severity) topk by (cluster, instance, device, port) (1,
              last_over_time(ib_probe_switch_in_doubt[1d]) * on (cluster, instance, device, port) group_left (severity)
                topk by (cluster, instance, device, port) (1, last_over_time(ib_max_severity_info[10m]))
              or on (cluster, instance, device, port) last_over_time(ib_probe_switch_in_doubt[1d])
            ),
          "severity", "warning", "problem", "probe_slow"), "severity", "critical", "severity", "")

      # Present while a rail is bad. That takes three such ports, and the value is then their number. Or it takes eight
      # paths that no bad switch explains, four bad switches, most of two or three, or the one cable of a cluster of two,
      # and the value is 0. It is -1 where over a quarter of the ports are far below their ceilings.
      # A path whose switch is known first gives the rule above 3 minutes to explain it.
      - record: rail:ib_bad:ports_in_doubt
        expr: |
          count by (cluster, rail, severity) (
            port:ib_switch_in_doubt:info
            unless on (cluster, instance, device, port) last_over_time(ib_incident{problem!~"probe_.+", severity="critical"}[10m]) == 1
          ) >= 3
          or 0 * (
            count by (cluster, rail, severity) (
              (end:ib_bad_path:info{switch_id=""} or end:ib_bad_path:info and end:ib_bad_path:info offset 3m)
              unless on (cluster, instance, device, port, port_id) (
                end:ib_bad_path:info and on (cluster, rail, severity, switch_id) switch:ib_bad_paths:count
              )
            ) / 2 >= 8
            or count by (cluster, rail, severity) (switch:ib_bad_paths:count) >= 4
            or count by (cluster, rail, severity) (switch:ib_bad_paths:count) >= 2
              > on (cluster, rail) group_left () count by (cluster, rail) (last_over_time(switch:ib_probe_mates:max[10m])) / 2
            or count by (cluster, rail, severity) (
              end:ib_bad_path:info{severity="critical"} and on (cluster, instance) last_over_time(ib_probe_peers[10m]) <= 2
            )
          )
          or label_replace(-1 * group by (cluster, rail) (
            count by (cluster, rail) (last_over_time(ib_probe_below_ceiling[10m]))
            > count by (cluster, rail) (last_over_time(ib_probe_mates[10m])) / 4
          ), "severity", "warning", "", "")

      # The bad minutes need not be in a row: each holds back the pages of the rail's switches.
      - alert: IBRailPathsBad
        expr: |
          max by (cluster, rail) (
            last_over_time(rail:ib_bad:ports_in_doubt{severity="critical"}[15m])
            and count_over_time(rail:ib_bad:ports_in_doubt{severity="critical"}[15m]) > 5
          )
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ if $value }}{{ $value }} ports of the rail {{ $labels.rail }} pass no data at once: probably a switch
            {{- else }}{{ with query (printf "group by (end) (end:ib_bad_path:info{cluster=%q,rail=%q} and on (instance) ib_probe_peers{cluster=%[1]q} <= 2)" (or $labels.cluster "") $labels.rail) | sortByLabel "end" -}}
            No data passes between {{ range $i, $port := . }}{{ if $i }} and {{ end }}{{ $port.Labels.end }}{{ end }}: either may be at fault
            {{- else }}Many paths of the rail {{ $labels.rail }} pass no data{{ end }}{{ end }}
          description: &rail_description >-
            No one switch can be named. Look for a bad spine, for congestion and, where switches are not known, for a leaf that they share.
            {{- range $i, $port := query (printf "group by (node) (port:ib_incident:open{cluster=%q} and on (instance, device, port) port:ib_switch_in_doubt:info{cluster=%[1]q,rail=%[2]q})" (or $labels.cluster "") $labels.rail) | sortByLabel "node" -}}
            {{ if lt $i 8 }}{{ if $i }},{{ else }} Blamed:{{ end }} {{ .Labels.node }}{{ else if eq $i 8 }} and more{{ end }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibrailpathsbad

      # Congestion comes in spells. So a rail is slow after 8 bad minutes, and stays so for half an hour.
      - alert: IBRailPathsBad
        expr: |
          max by (cluster, rail) (
            max_over_time(rail:ib_bad:ports_in_doubt{severity="warning"}[38m])
            and count_over_time(rail:ib_bad:ports_in_doubt{severity="warning"}[38m]) > 8
          )
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ if query (printf "port:ib_switch_in_doubt:info{cluster=%q,rail=%q,severity='warning',problem='probe_unreachable'} or end:ib_bad_path:info{cluster=%[1]q,rail=%[2]q,severity='warning',state='dead'}" (or $labels.cluster "") $labels.rail) -}}
            Many paths between side ports of the rail {{ $labels.rail }} pass no data
            {{- else if lt $value 0.0 }}Many ports of the rail {{ $labels.rail }} reach under 75% of their ceiling: it may be a setting of the hosts
            {{- else if $value }}{{ $value }} ports of the rail {{ $labels.rail }} are slow at once: probably a switch
            {{- else }}Many paths of the rail {{ $labels.rail }} are slow{{ end }}
          description: *rail_description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibrailpathsbad

      - alert: IBSwitchPathsBad
        expr: |
          sum by (cluster, switch_id, switch) (
            switch:ib_bad_paths:count{severity="critical"} unless on (cluster, rail, severity) (
              rail:ib_bad:ports_in_doubt or count_over_time(rail:ib_bad:ports_in_doubt{severity="critical"}[15m]) > 5
            )
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $value }} paths through the switch {{ $labels.switch }} pass no data
            {{- range query (printf "group by (end) (end:ib_bad_path:info{cluster=%q,switch_id=%q} and on (rail) switch:ib_probe_mates:max{cluster=%[1]q,switch_id=%[2]q} == 0)" (or $labels.cluster "") $labels.switch_id) -}}
            : the fault is in it or in its only port, {{ .Labels.end }}{{ end }}
          description: &switch_description >-
            No port can be blamed for them, and this switch is what they share. Check its uplinks, then the switch itself.
            {{- if query (printf "count(group by (switch_id) (end:ib_bad_path:info{cluster=%q} and on (instance, device, port, port_id) end:ib_bad_path:info{cluster=%[1]q,switch_id=%[2]q})) == 2" (or $labels.cluster "") $labels.switch_id) }}
            They all lead to one other switch, which may as well be the cause.{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibswitchpathsbad

      - alert: IBSwitchPathsBad
        expr: |
          sum by (cluster, switch_id, switch) (
            switch:ib_bad_paths:count{severity="warning"} unless on (cluster, rail, severity) (
              rail:ib_bad:ports_in_doubt or count_over_time(rail:ib_bad:ports_in_doubt{severity="warning"}[38m]) > 8
            )
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $value }} paths through the switch {{ $labels.switch }} are slow
            {{- if query (printf "end:ib_bad_path:info{cluster=%q,switch_id=%q,severity='warning',state='dead'}" (or $labels.cluster "") $labels.switch_id) }} or pass no data{{ end }}
          description: *switch_description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibswitchpathsbad

      # It pages unless the port is a side port, also while its switch is in doubt and its incident a warning. Such a
      # port gives the rest of its leaf 2 minutes to be blamed too.
      - alert: IBPortUnreachable
        expr: |
          (
            label_replace(group without (severity) (
              port:ib_incident:open{problem="probe_unreachable"}
              unless on (cluster, instance, device, port) last_over_time(ib_max_severity_info[1d])
            ), "severity", "critical", "", "")
            or on (cluster, instance, device, port) port:ib_incident:open{problem="probe_unreachable"}
          )
          unless on (cluster, instance, device, port, problem) (
            port:ib_switch_in_doubt:info and on (cluster, rail, severity) rail:ib_bad:ports_in_doubt
            or port:ib_switch_in_doubt:info unless port:ib_switch_in_doubt:info offset 2m
          )
        for: 1m
        annotations:
          summary: &summary >-
            {{ $at := printf "cluster=%q,instance=%q,device=%q,port=%q" (or $labels.cluster "") $labels.instance (or $labels.device "") (or $labels.port "") -}}
            {{ $page := printf "ib_incident_page_info{%s,problem=%q}" $at $labels.problem -}}
            {{ $labels.node }}
            {{ range query (printf "topk(1, %s or on () last_over_time(%s[1d]))" $page $page) }}{{ .Labels.summary }}
            {{- else }}has a problem that `ib_exporter check` describes{{ end }}
          description: &description >-
            {{ $at := printf "cluster=%q,instance=%q,device=%q,port=%q" (or $labels.cluster "") $labels.instance (or $labels.device "") (or $labels.port "") -}}
            {{ $page := printf "ib_incident_page_info{%s,problem=%q}" $at $labels.problem -}}
            {{ range query (printf "topk(1, %s or on () last_over_time(%s[1d]))" $page $page) }}{{ .Labels.description }}
            {{- else }}See the runbook.{{ end }}
          cabled_to: &cabled_to >-
            {{ $at := printf "cluster=%q,instance=%q,device=%q,port=%q" (or $labels.cluster "") $labels.instance (or $labels.device "") (or $labels.port "") -}}
            {{ range query (printf "port:ib_neighbor:info{%s,neighbor_port!=''}" $at) -}}
            {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ else }}unknown{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibportunreachable

      # A port whose switch is in doubt gives the rest of its leaf 4 minutes to be blamed too, or 15 on a bad rail.
      - alert: IBPortSlow
        expr: |
          port:ib_incident:open{problem="probe_slow"}
          unless on (cluster, instance, device, port, problem) (
            port:ib_switch_in_doubt:info and on (cluster, rail, severity) (
              rail:ib_bad:ports_in_doubt > 0
              or max_over_time(rail:ib_bad:ports_in_doubt{severity="warning"}[38m]) > 0
                and count_over_time(rail:ib_bad:ports_in_doubt{severity="warning"}[38m]) > 8
            )
            or port:ib_switch_in_doubt:info unless port:ib_switch_in_doubt:info offset 4m
            or port:ib_switch_in_doubt:info and on (cluster, rail, severity) rail:ib_bad:ports_in_doubt
              unless port:ib_switch_in_doubt:info offset 15m
            or port:ib_switch_in_doubt:info and on (cluster, instance, device, port) (
              port:ib_incident:open{severity="critical"} or port:ib_incident:open{problem="probe_unreachable"}
            )
          )
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: *summary
          description: *description
          cabled_to: *cabled_to
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibportslow

      # Three ports of a host, or both of its two.
      - alert: IBHostSlow
        expr: |
          count without (device, port, problem, severity, switch) (
            group without (severity) (port:ib_incident:open{problem="probe_unreachable"})
            unless on (cluster, instance, device, port) last_over_time(ib_max_severity_info[1d])
          ) >= 3
          or count without (device, port, problem, severity, switch) (
            group without (severity) (port:ib_incident:open{problem="probe_unreachable"})
            unless on (cluster, instance, device, port) last_over_time(ib_max_severity_info[1d])
          ) == 2 and on (cluster, instance) last_over_time(ib_probe_ports[1h]) == 2
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} passes no data on {{ $value }} ports that are up"
          description: So many cables do not fail together. Drain the node if it is still in service, then check its drivers, addresses and partitions.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibhostslow

      # The same for slow ports. Those below their twins count once one of the host's ports is about to alert.
      - alert: IBHostSlow
        expr: |
          instance:ib_node:info * on (cluster, instance) group_left () (
            count by (cluster, instance) (
              port:ib_incident:open{problem="probe_slow"}
              or on (cluster, instance, device, port) last_over_time(port:ib_below_twins_gbps:min[10m])
            )
            >= clamp(max by (cluster, instance) (last_over_time(ib_probe_ports[10m])), 2, 3)
          )
          and on (cluster, instance) (
            port:ib_incident:open{problem="probe_slow"} or last_over_time(port:ib_below_twins_gbps:min[10m] offset 30m)
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} is slow on {{ $value }} ports"
          description: So many cables do not fail together. Compare its BIOS, IOMMU, ACS and power settings with another node's.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibhostslow

  # These read a series of every port, so they run less often.
  - name: ib-paths-slow
    interval: 3m
    rules:
      # The switches of each rail, by the name that most of their ports know. The value is 0 for a switch with one port.
      - record: switch:ib_probe_mates:max
        expr: |
          max by (cluster, rail, switch_id) (last_over_time(ib_probe_mates{switch_id!=""}[10m]))
          * on (cluster, switch_id) group_left (switch) topk by (cluster, switch_id) (1,
            count by (cluster, switch_id, switch) (last_over_time(ib_port_switch_info[10m]))
          ) ^ 0

      # The other paths of a bad switch may need a round and a retest before they name it.
      - alert: IBPathBad
        expr: |
          group without (rail, state, severity, end, switch_id, switch_order) (
            end:ib_bad_path:info
            unless on (cluster, instance, device, port, port_id) (
              end:ib_bad_path:info and on (cluster, rail, severity, switch_id) switch:ib_bad_paths:count
            )
            unless on (cluster, rail, severity) (
              rail:ib_bad:ports_in_doubt or count_over_time(rail:ib_bad:ports_in_doubt{severity="warning"}[38m]) > 8
            )
          )
          * on (cluster, instance, device, port) group_left (node, switch) topk by (cluster, instance, device, port) (1,
            last_over_time(port:ib_watched:info[10m]) or on (cluster, instance, device, port) instance:ib_node:info
            or on (cluster, instance, device, port) label_join(end:ib_bad_path:info, "node", "", "instance")
          )
        for: 19m
        labels: {severity: warning}
        annotations:
          summary: >-
            The {{ $labels.transport }} path from {{ $labels.node }}{{ with $labels.device }} {{ . }} port {{ $labels.port }}{{ end }}
            to {{ $labels.peer }}{{ with $labels.peer_device }} {{ . }} port {{ $labels.peer_port }}{{ end }} is slow or failing
          description: Neither end can be blamed. If many paths are bad, look for the switch or the rail that they share.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpathbad

      # Two lost probes to a new peer raise the series for some minutes. In a large fleet that is always so
      # somewhere, so the wait must be each port's own.
      - alert: IBPeersNeverReached
        expr: count by (cluster) (last_over_time(ib_probe_peers_never_reached[10m]) and last_over_time(ib_probe_peers_never_reached[10m] offset 25m))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} ports have peers that they have never reached, and probe others instead"
          description: The peer list holds several networks, or leaves that no spine joins. If that is intended, give each network a rail of its own.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpeersneverreached

      # Names of the two kinds are never compared: only which ports they put together.
      - alert: IBTopologyMismatch
        expr: |
          count by (cluster, declared_switch) (
            group by (cluster, declared_switch, rail) (
              count by (cluster, declared_switch, declared_switch_id, rail) (
                group by (cluster, declared_switch, declared_switch_id, rail, switch_id) (
                  last_over_time(ib_port_declared_switch_info[10m]) * on (cluster, instance, device, port) group_left (switch_id)
                    topk by (cluster, instance, device, port) (1, last_over_time(ib_port_switch_info[10m]))
                )
              ) > 1
            )
          )
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Ports that are declared to be on {{ $labels.declared_switch }} are on different switches, on {{ $value }} of the rails"
          description: A cable is in the wrong switch, or the topology is out of date. The probes go by what is measured.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibtopologymismatch
