# What only a comparison across nodes shows, and the health of the exporters.
groups:
  - name: ib-fleet
    interval: 3m
    rules:
      # The rate of each cable that is up, with the labels that it shares with its twins: the same port of the same
      # board on the same network of other hosts.
      - record: port:ib_twin_rate_bytes_per_second:max
        expr: |
          min without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
            last_over_time(ib_rate_bytes_per_second[10m]) > 0
            unless on (cluster, instance, device, port) (
              last_over_time(ib_port_ignored[10m]) or last_over_time(ib_port_role_info{role!="cable"}[10m])
            )
          )
          * on (cluster, instance) group_left (node) topk by (cluster, instance) (1, instance:ib_node:info)
          * on (cluster, instance, device) group_left (board_id)
            topk by (cluster, instance, device) (1, last_over_time(ib_device_info[10m]))
          * on (cluster, instance, device, port) group_left (link_layer, network)
            topk by (cluster, instance, device, port) (1, last_over_time(ib_port_info[10m]))

      # Each port that is below the lower quartile of its twins, with the best rate among them. About three in four
      # are then faster, or the only other one is, so a fleet of two kinds is no fault. Neither is a declared rate.
      # A bond is as fast as its members: a lost one is bond_degraded alone.
      - record: port:ib_faster_twin_rate_bytes_per_second:max
        expr: |
          (
            last_over_time(port:ib_twin_rate_bytes_per_second:max[7m]) < on (cluster, board_id, device, port, link_layer, network) group_left ()
              quantile by (cluster, board_id, device, port, link_layer, network) (0.25, last_over_time(port:ib_twin_rate_bytes_per_second:max[7m]))
          ) ^ 0 * on (cluster, board_id, device, port, link_layer, network) group_left ()
            max by (cluster, board_id, device, port, link_layer, network) (last_over_time(port:ib_twin_rate_bytes_per_second:max[7m]))
          unless on (cluster, instance, device, port) (
            last_over_time(ib_expected_rate_info{source="config"}[10m])
            or last_over_time(ib_netdev_bond_members[10m]) or last_over_time(ib_problem{problem="bond_degraded"}[10m])
          )

      - alert: IBLinkSlowerThanTwins
        expr: |
          last_over_time(port:ib_watched:info[10m]) * on (cluster, instance, device, port) group_left ()
            max by (cluster, instance, device, port) (last_over_time(port:ib_faster_twin_rate_bytes_per_second:max[7m])) / 125e6
          unless on (cluster, instance, device, port) (
            port:ib_incident:open{severity="critical"} or port:ib_incident:open{problem=~"link_(degraded|outlier|capped)"}
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} runs
            {{- with query (printf "min(min_over_time(port:ib_twin_rate_bytes_per_second:max{cluster=%q,instance=%q,device=%q,port=%q}[15m])) / 125e6" (or $labels.cluster "") $labels.instance $labels.device $labels.port) }}
            at {{ first . | value }} Gb/s{{ else }} slower{{ end }}, its twins on other nodes at up to {{ $value }} Gb/s
          description: It may have been slow since its first day, which the node itself cannot see. Check the cable and the switch port.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkslowerthantwins

      # Each port that measures under 80% of its twins' median, in its slower direction. A link that runs slower than
      # theirs is left out, and so is an adapter that has an incident.
      - record: port:ib_below_twins_gbps:min
        expr: |
          min by (cluster, instance, device, port) (
            last_over_time(ib_probe_confirmed_bandwidth_bytes_per_second{transport="rdma"}[10m])
            * on (cluster, instance, device, port) group_left (board_id, link_layer, network) topk by (cluster, instance, device, port) (1,
              last_over_time(port:ib_twin_rate_bytes_per_second:max[7m]) >= on (cluster, board_id, device, port, link_layer, network) group_left ()
                quantile by (cluster, board_id, device, port, link_layer, network) (0.5, last_over_time(port:ib_twin_rate_bytes_per_second:max[7m]))
            ) ^ 0
            < on (cluster, board_id, device, port, link_layer, network, op) group_left () 0.8 * quantile by (cluster, board_id, device, port, link_layer, network, op) (0.5,
              last_over_time(ib_probe_confirmed_bandwidth_bytes_per_second{transport="rdma"}[10m])
              * on (cluster, instance, device, port) group_left (board_id, link_layer, network)
                topk by (cluster, instance, device, port) (1, last_over_time(port:ib_twin_rate_bytes_per_second:max[7m])) ^ 0
            )
          ) / 125e6
          unless on (cluster, instance, device) last_over_time(ib_incident[10m]) == 1

      - alert: IBBandwidthBelowTwins
        expr: |
          last_over_time(port:ib_watched:info[10m])
          * on (cluster, instance, device, port) group_left () last_over_time(port:ib_below_twins_gbps:min[7m])
          unless on (cluster, instance, device) port:ib_incident:open
          unless on (cluster, instance, device, port) (
            last_over_time(ib_probe_below_ceiling[10m]) and on (cluster, rail)
              count by (cluster, rail) (last_over_time(ib_probe_below_ceiling[10m]))
              > count by (cluster, rail) (last_over_time(ib_probe_mates[10m])) / 4
          )
        for: 35m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} measures {{ printf "%.4g" $value }} Gb/s at best, under 80% of what its twins do'
          description: The link has the same rate as theirs. Compare the slot, BIOS, IOMMU and firmware settings with a twin's.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibbandwidthbelowtwins

      # One alert per kind of board, however many nodes differ.
      - alert: IBFirmwareDrift
        expr: |
          count by (cluster, board_id) (
            group by (cluster, board_id, firmware_version) (
              last_over_time(ib_device_info{board_id!="", firmware_version!=""}[10m])
              and on (cluster, instance, device) last_over_time(port:ib_watched:info[10m])
            )
          ) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Boards {{ $labels.board_id }} run {{ $value }} firmware versions"
          description: >-
            Nodes by version:
            {{- range $i, $version := query (printf "count by (firmware_version) (group by (firmware_version, instance) (last_over_time(ib_device_info{cluster=%q,board_id=%q,firmware_version!=''}[10m]) and on (instance, device) last_over_time(port:ib_watched:info{cluster=%[1]q}[10m])))" (or $labels.cluster "") $labels.board_id) | sortByLabel "firmware_version" -}}
            {{ if $i }},{{ end }} {{ .Value }} on {{ .Labels.firmware_version }}{{ end }}.
            The Fleet dashboard lists those that differ from the majority.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfirmwaredrift

  - name: ib-exporters
    interval: 1m
    rules:
      # When each exporter was last missed. This is how its name is known later.
      - record: instance:ib_exporter_missed:timestamp_seconds
        expr: time() * instance:ib_node:info unless on (cluster, instance) last_over_time(ib_node_info[3m])

      # A target is an exporter if it has served ib_node_info, whatever its job is called. One that has never answered
      # is taken for one if all of its job's other targets that answer are exporters. It has no node name.
      - alert: IBExporterDown
        expr: |
          (
            (
              instance:ib_node:info
              or on (cluster, instance) topk by (cluster, instance) (1, last_over_time(instance:ib_exporter_missed:timestamp_seconds[30d]))
            ) and on (cluster, instance) up == 0
            or on (cluster, instance) group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
              up == 0
              and on (cluster, job) last_over_time(ib_node_info[10m])
              unless on (cluster, job) (up == 1 unless on (cluster, job, instance) ib_node_info)
            )
          )
          unless on (cluster, instance) ib_node_info
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "ib_exporter on {{ or $labels.node $labels.instance }} does not answer"
          description: The node is off, or its links are not being watched.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibexporterdown

      - alert: IBConfigReloadFailed
        expr: |
          instance:ib_node:info and on (cluster, instance) (
            ib_config_last_reload_successful == 0
            or last_over_time(ib_config_last_reload_successful[10m]) == 0 unless on (cluster, instance) ib_node_info
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "ib_exporter on {{ $labels.node }} refused its new config"
          description: It still uses the old one, and will not start with this one. Its log names the fault.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibconfigreloadfailed
