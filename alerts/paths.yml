# What the probes find, said once: a port, a host, a switch, a rail, or else a path.
# docs/blame.md explains the thresholds. test/sim/meshsim/alerts*.go does the same in Go.
# An alert that sets no severity has its problem's.
groups:
  - name: ib-paths
    interval: 1m
    rules:
      - record: path:ib_bad:info
        expr: |
          group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
            ib_probe_path_bad == 1 or last_over_time(ib_probe_path_bad[10m]) == 1 and on (cluster, instance) instance:ib_node:info unless on (cluster, instance) ib_node_info
          )

      # The problems of a device that stop its ports, also where they are side ports.
      - record: device:ib_explains_paths:info
        expr: |
          port:ib_problem:active{problem="pcie_degraded", severity="critical"} == 1
          or port:ib_problem:active{problem=~"device_.+|verbs_missing"} == 1

      # Either end's own problem explains a path. Where another Prometheus
      # scrapes the peer, Alertmanager makes that match, by port_id.
      - record: path:ib_unexplained:info
        expr: |
          path:ib_bad:info
          * on (cluster, instance) group_left (node) topk by (cluster, instance) (1,
            instance:ib_node:info or on (cluster, instance) label_replace(path:ib_bad:info, "node", "$1", "instance", "(.*)")
          )
          unless on (cluster, instance, device, port) (port:ib_problem:active == 1 or ib_port_ignored)
          unless on (cluster, instance, device) device:ib_explains_paths:info
          unless on (cluster, peer, peer_device, peer_port) label_join(label_join(label_join(
            port:ib_problem:active == 1, "peer", "", "node"), "peer_device", "", "device"), "peer_port", "", "port"
          )
          unless on (cluster, peer, peer_device) label_join(label_join(
            device:ib_explains_paths:info, "peer", "", "node"), "peer_device", "", "device"
          )

      # The same with its rail, its state and its switches.
      - record: path:ib_located:info
        expr: |
          path:ib_unexplained:info
          * on (cluster, instance, device, port, transport, peer, peer_device, peer_port) group_left (rail, state, switch_id, peer_switch_id, first_switch_id)
            topk by (cluster, instance, device, port, transport, peer, peer_device, peer_port) (1,
              ib_probe_bad_path_info
              or on (cluster, instance, device, port, transport, peer, peer_device, peer_port) last_over_time(ib_probe_bad_path_info[10m])
            )

      # Noise does not outlast a slow path's retests.
      - record: path:ib_lasting:info
        expr: path:ib_located:info{state="dead"} or path:ib_located:info and path:ib_located:info offset 6m

      # Both ends of each of those paths whose switches are known.
      - record: end:ib_lasting_paths:count
        expr: |
          count by (cluster, rail, state, end_switch_id, end) (
            label_join(label_join(path:ib_lasting:info{first_switch_id!=""}, "end", "/", "node", "device", "port"), "end_switch_id", "", "switch_id")
            or label_join(label_join(path:ib_lasting:info{first_switch_id!=""}, "end", "/", "peer", "peer_device", "peer_port"), "end_switch_id", "", "peer_switch_id")
          )

      # For each path, how many more ends its own switch has than its peer's.
      - record: path:ib_switch_lead:count
        expr: |
          path:ib_lasting:info * on (cluster, rail, state, switch_id) group_left ()
            sum by (cluster, rail, state, switch_id) (label_join(end:ib_lasting_paths:count, "switch_id", "", "end_switch_id"))
          - path:ib_lasting:info * on (cluster, rail, state, peer_switch_id) group_left ()
            sum by (cluster, rail, state, peer_switch_id) (label_join(end:ib_lasting_paths:count, "peer_switch_id", "", "end_switch_id"))

      # A path between two switches is put down to the one that has more.
      - record: path:ib_suspect:info
        expr: |
          group without () (
            label_join(label_join(path:ib_switch_lead:count > 0, "suspect_id", "", "switch_id"), "far_switch_id", "", "peer_switch_id")
            or label_join(label_join(path:ib_switch_lead:count < 0, "suspect_id", "", "peer_switch_id"), "far_switch_id", "", "switch_id")
            or label_join(path:ib_switch_lead:count == 0, "suspect_id", "", "first_switch_id")
          )

      - record: switch:ib_probe_mates:max
        expr: max by (cluster, rail, switch_id) (last_over_time(ib_probe_mates{switch_id!=""}[10m]))

      # A switch is named for three such paths, unless they all end at one of its
      # several ports: that port would be the likelier cause.
      - record: switch:ib_bad_paths:named
        expr: |
          (
            count by (cluster, rail, state, switch_id) (label_join(path:ib_suspect:info, "switch_id", "", "suspect_id")) >= 3
            unless on (cluster, rail, state, switch_id) (
              count by (cluster, rail, state, switch_id) (label_join(path:ib_suspect:info, "switch_id", "", "suspect_id"))
              <= max by (cluster, rail, state, switch_id) (label_join(end:ib_lasting_paths:count, "switch_id", "", "end_switch_id"))
              unless on (cluster, rail, switch_id) switch:ib_probe_mates:max == 0
            )
          )
          * on (cluster, switch_id) group_left (switch) topk by (cluster, switch_id) (1,
            last_over_time(ib_port_switch_info[10m])
            or on (cluster, switch_id) label_join(label_join(path:ib_suspect:info, "switch_id", "", "suspect_id"), "switch", "", "suspect_id")
          )

      - record: path:ib_no_switch:info
        expr: |
          path:ib_located:info
          unless on (cluster, rail, state, switch_id) switch:ib_bad_paths:named
          unless on (cluster, rail, state, peer_switch_id) label_join(switch:ib_bad_paths:named, "peer_switch_id", "", "switch_id")

      # Blamed ports that cannot be told from their switch, where a rail has three or more.
      - record: port:ib_switch_in_doubt:info
        expr: |
          (
            label_replace(port:ib_problem:active{problem="probe_unreachable"} == 1, "state", "dead", "", "")
            or on (cluster, instance, device, port) label_replace(port:ib_problem:active{problem=~"probe_.*"} == 1, "state", "slow", "", "")
          )
          * on (cluster, instance, device, port) group_left (rail)
            topk by (cluster, instance, device, port) (1, last_over_time(ib_probe_switch_in_doubt[10m]))
      - record: port:ib_probably_switch:info
        expr: |
          port:ib_switch_in_doubt:info
          and on (cluster, rail, state) count by (cluster, rail, state) (port:ib_switch_in_doubt:info) >= 3

      # A rail is bad for those ports; for more paths without a switch than one
      # port has; or when four switches are named, or most of two or three.
      - record: rail:ib_paths_bad:info
        expr: |
          group by (cluster, rail, state) (
            port:ib_probably_switch:info
            or count by (cluster, rail, state) (path:ib_no_switch:info and path:ib_lasting:info) >= 8
            or count by (cluster, rail, state) (switch:ib_bad_paths:named) >= 4
            or (count by (cluster, rail, state) (switch:ib_bad_paths:named) >= 2)
              > on (cluster, rail) group_left () count by (cluster, rail) (switch:ib_probe_mates:max) / 2
          )
      - record: rail:ib_paths_bad:lasting
        expr: |
          rail:ib_paths_bad:info{state="dead"} and rail:ib_paths_bad:info offset 3m
          or rail:ib_paths_bad:info{state="slow"} and rail:ib_paths_bad:info offset 8m

      # Congestion comes in spells, so a slow rail is held for half an hour.
      - record: rail:ib_paths_bad:explains
        expr: rail:ib_paths_bad:info or max_over_time(rail:ib_paths_bad:lasting{state="slow"}[30m])

      - record: rail:ib_ports_bad:explains
        expr: |
          group by (cluster, rail, state) (port:ib_probably_switch:info)
          or max_over_time(rail:ib_paths_bad:lasting{state="slow"}[30m])

      # Rails on which only side ports have dead paths or are blamed. They are no page.
      - record: rail:ib_side_dead:info
        expr: |
          group by (cluster, rail, state) (path:ib_located:info{state="dead"} or port:ib_switch_in_doubt:info{state="dead"})
          unless on (cluster, rail) (
            path:ib_located:info{state="dead"} unless on (cluster, instance, device, port) last_over_time(ib_max_severity_info[10m])
            or port:ib_switch_in_doubt:info{severity="critical"}
          )

      - alert: IBSwitchPathsBad
        expr: |
          sum by (cluster, switch_id, switch) (
            switch:ib_bad_paths:named{state="dead"} unless on (cluster, rail, state) (rail:ib_paths_bad:explains or rail:ib_side_dead:info)
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} paths through the switch {{ $labels.switch }} pass no data"
          description: &switch_description >-
            No port can be blamed for them, and this switch is what they share. Check its uplinks, then the switch itself.
            {{- with query (printf "count(count by (far_switch_id) (path:ib_suspect:info{cluster=%q,suspect_id=%q})) == 1" $labels.cluster $labels.switch_id) }}
            They all lead to one other switch, which may as well be the cause.{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibswitchpathsbad

      - alert: IBSwitchPathsBad
        expr: |
          sum by (cluster, switch_id, switch) (
            (switch:ib_bad_paths:named{state="slow"} or switch:ib_bad_paths:named and on (cluster, rail, state) rail:ib_side_dead:info)
            unless on (cluster, rail, state) rail:ib_paths_bad:explains
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $value }} paths through the switch {{ $labels.switch }} are slow
            {{- if query (printf "switch:ib_bad_paths:named{cluster=%q,switch_id=%q,state='dead'}" $labels.cluster $labels.switch_id) }} or pass no data{{ end }}
          description: *switch_description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibswitchpathsbad

      - alert: IBRailPathsBad
        expr: group by (cluster, rail) (rail:ib_paths_bad:lasting{state="dead"} unless rail:ib_side_dead:info)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ with query (printf "count(port:ib_probably_switch:info{cluster=%q,rail=%q,state='dead'})" $labels.cluster $labels.rail) -}}
            {{ first . | value }} ports of the rail {{ $labels.rail }} pass no data at once: probably a switch
            {{- else }}Many paths of the rail {{ $labels.rail }} pass no data{{ end }}
          description: &rail_description >-
            No one switch can be named. Look for a bad spine, for congestion and, where switches are not known, for a leaf that they share.
            {{- range $i, $port := query (printf "port:ib_switch_in_doubt:info{cluster=%q,rail=%q}" $labels.cluster $labels.rail) | sortByLabel "node" -}}
            {{ if lt $i 8 }}{{ if $i }},{{ else }} Blamed:{{ end }} {{ .Labels.node }}{{ else if eq $i 8 }} and more{{ end }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibrailpathsbad

      - alert: IBRailPathsBad
        expr: |
          group by (cluster, rail) (
            max_over_time(rail:ib_paths_bad:lasting{state="slow"}[30m]) or rail:ib_paths_bad:lasting and rail:ib_side_dead:info
          )
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ if query (printf "rail:ib_paths_bad:lasting{cluster=%q,rail=%q} and rail:ib_side_dead:info{cluster=%[1]q,rail=%[2]q}" $labels.cluster $labels.rail) -}}
            Many paths between side ports of the rail {{ $labels.rail }} pass no data
            {{- else }}{{ with query (printf "count(port:ib_probably_switch:info{cluster=%q,rail=%q,state='slow'})" $labels.cluster $labels.rail) -}}
            {{ first . | value }} ports of the rail {{ $labels.rail }} are slow at once: probably a switch
            {{- else }}Many paths of the rail {{ $labels.rail }} are slow{{ end }}{{ end }}
          description: *rail_description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibrailpathsbad

      # A switch's other paths may need a round, a retest and 6 minutes more before they name it.
      - alert: IBPathBad
        expr: |
          path:ib_unexplained:info
          and on (cluster, instance, device, port, transport, peer, peer_device, peer_port) (
            path:ib_no_switch:info unless on (cluster, rail, state) rail:ib_paths_bad:explains
          )
        for: 25m
        labels:
          severity: warning
          port_id: "{{ $labels.peer }}/{{ $labels.peer_device }}/{{ $labels.peer_port }}"
        annotations:
          summary: >-
            The {{ $labels.transport }} path from {{ $labels.node }}{{ with $labels.device }} {{ . }} port {{ $labels.port }}{{ end }}
            to {{ $labels.peer }}{{ with $labels.peer_device }} {{ . }} port {{ $labels.peer_port }}{{ end }} is slow or failing
          description: Neither end can be blamed. If many paths are bad, look for the switch or the rail that they share.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpathbad

      - alert: IBPortUnreachable
        expr: |
          port:ib_problem:active{problem="probe_unreachable"} == 1
          unless on (cluster, instance, device, port) (port:ib_switch_in_doubt:info and on (cluster, rail, state) rail:ib_ports_bad:explains)
        for: 3m
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} is up, but its probes do not get through"
          description: Its partners reach other nodes, so the fault is here. {{ if eq $labels.severity "critical" }}Drain the node, then check{{ else }}Check{{ end }} addresses, partitions and the switch port.
          cabled_to: &cabled_to >-
            {{ range query (printf "port:ib_neighbor:info{cluster=%q,instance=%q,device=%q,port=%q}" $labels.cluster $labels.instance $labels.device $labels.port) -}}
            {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ else }}unknown{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibportunreachable

      # A port whose switch is in doubt gives the rest of its leaf 10 minutes to be blamed too.
      - alert: IBPortSlow
        expr: |
          port:ib_problem:active{problem="probe_slow"} == 1
          unless on (cluster, instance, device, port) (port:ib_switch_in_doubt:info and on (cluster, rail, state) rail:ib_ports_bad:explains)
          unless on (cluster, instance, device, port) (port:ib_switch_in_doubt:info unless port:ib_switch_in_doubt:info offset 10m)
        for: 4m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} is slow with every partner"
          description: Its partners do well with other nodes, so the fault is here. Check error counters, PCIe and the MTU.
          cabled_to: *cabled_to
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibportslow

      # Three ports of a host, or both of its two. Ports below their twins count
      # once one of them is about to alert.
      - record: instance:ib_bad_ports:count
        expr: |
          count by (cluster, instance, state) (
            label_replace(port:ib_problem:active{problem="probe_unreachable", severity="critical"} == 1, "state", "dead", "", "")
            or label_replace(
              port:ib_problem:active{problem="probe_slow"} == 1
              or port:ib_below_twins_gbps:min and on (cluster, instance) (
                port:ib_problem:active{problem="probe_slow"} == 1 or port:ib_below_twins_gbps:min and port:ib_below_twins_gbps:min offset 30m
              ),
              "state", "slow", "", ""
            )
          )
      - record: instance:ib_bad_ports:several
        expr: |
          (
            instance:ib_bad_ports:count >= 3
            or (instance:ib_bad_ports:count == 2)
              == on (cluster, instance) group_left () count by (cluster, instance) (last_over_time(ib_probe_partners[10m]))
          )

      - alert: IBHostSlow
        expr: instance:ib_node:info * on (cluster, instance) group_left () instance:ib_bad_ports:several{state="dead"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} passes no data on {{ $value }} ports that are up"
          description: So many cables do not fail together. Drain the node, then check its drivers, addresses and partitions.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibhostslow

      - alert: IBHostSlow
        expr: instance:ib_node:info * on (cluster, instance) group_left () instance:ib_bad_ports:several{state="slow"}
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} is slow on {{ $value }} ports"
          description: So many cables do not fail together. Compare its BIOS, IOMMU, ACS and power settings with another node's.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibhostslow

  - name: ib-paths-slow
    interval: 3m
    rules:
      # What each port does at best, either way.
      - record: op:ib_twin_bandwidth_bytes_per_second:max
        expr: |
          max by (cluster, instance, device, port, op) (
            last_over_time(ib_probe_confirmed_bandwidth_bytes_per_second{transport="rdma"}[10m])
          )
          * on (cluster, instance, device, port) group_left (node, board_id, link_layer, network)
            topk by (cluster, instance, device, port) (1, port:ib_twin:info)
      - record: port:ib_twin_bandwidth_bytes_per_second:max
        expr: |
          port:ib_twin:info * on (cluster, instance, device, port) group_left () op:ib_twin_bandwidth_bytes_per_second:max{op="write"}

      # Among twins at the same rate, in the slower direction.
      - record: port:ib_below_twins_gbps:min
        expr: |
          min without (board_id, link_layer, network, op) (
            op:ib_twin_bandwidth_bytes_per_second:max < on (cluster, board_id, device, port, link_layer, network, op) group_left ()
              0.8 * quantile by (cluster, board_id, device, port, link_layer, network, op) (0.5, op:ib_twin_bandwidth_bytes_per_second:max)
          ) / 125e6
          unless on (cluster, instance, device, port) (
            port:ib_twin:info * on (cluster, instance, device, port) group_left ()
              max by (cluster, instance, device, port) (port:ib_watched_rate_bytes_per_second:max)
            < on (cluster, board_id, device, port, link_layer, network) group_left () quantile by (cluster, board_id, device, port, link_layer, network) (0.5,
              port:ib_twin:info * on (cluster, instance, device, port) group_left ()
                max by (cluster, instance, device, port) (port:ib_watched_rate_bytes_per_second:max)
            )
          )
          unless on (cluster, instance, device) port:ib_problem:active == 1

      - alert: IBBandwidthBelowTwins
        expr: |
          port:ib_watched:info * on (cluster, instance, device, port) group_left () port:ib_below_twins_gbps:min
        for: 35m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} measures {{ printf "%.4g" $value }} Gb/s at best, under 80% of what its twins do'
          description: The link has the same rate as theirs. Compare the slot, BIOS, IOMMU and firmware settings with a twin's.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibbandwidthbelowtwins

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
