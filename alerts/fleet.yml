# What only a comparison across nodes shows, and the health of the exporters.
groups:
  - name: ib-fleet
    interval: 3m
    rules:
      # Twins are the same port of the same board on the same network of other
      # hosts. Being below their lower quartile means that about three in four
      # are faster, or the only other one is: a fleet of two kinds is no fault.
      - record: port:ib_twin:info
        expr: |
          port:ib_watched:info
          * on (cluster, instance, device) group_left (board_id)
            topk by (cluster, instance, device) (1, last_over_time(ib_device_info[10m]))
          * on (cluster, instance, device, port) group_left (link_layer, network)
            topk by (cluster, instance, device, port) (1, last_over_time(ib_port_info[10m]))

      # A bond is as fast as its members: a lost one is bond_degraded alone.
      - record: port:ib_twin_rate_bytes_per_second:max
        expr: |
          port:ib_twin:info * on (cluster, instance, device, port) group_left ()
            min by (cluster, instance, device, port) (last_over_time(ib_rate_bytes_per_second[10m]) > 0)
          unless on (cluster, instance, device, port) (
            last_over_time(ib_expected_rate_info{source="config"}[10m])
            or last_over_time(ib_netdev_bond_members[10m]) or last_over_time(ib_problem{problem="bond_degraded"}[10m])
          )

      # Each port that is below the lower quartile of its twins, with the best rate among them.
      - record: port:ib_faster_twin_rate_bytes_per_second:max
        expr: |
          (
            port:ib_twin_rate_bytes_per_second:max < on (cluster, board_id, device, port, link_layer, network) group_left ()
              quantile by (cluster, board_id, device, port, link_layer, network) (0.25, port:ib_twin_rate_bytes_per_second:max)
          ) ^ 0 * on (cluster, board_id, device, port, link_layer, network) group_left ()
            max by (cluster, board_id, device, port, link_layer, network) (port:ib_twin_rate_bytes_per_second:max)

      - alert: IBLinkSlowerThanTwins
        expr: |
          max without (board_id, link_layer, network) (
            port:ib_twin_rate_bytes_per_second:max and port:ib_faster_twin_rate_bytes_per_second:max
          ) / 125e6
          unless on (cluster, instance, device, port) port:ib_problem:active{problem=~"link_(degraded|outlier|capped)"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} runs at {{ $value }} Gb/s
            {{- with query (printf "port:ib_faster_twin_rate_bytes_per_second:max{cluster=%q,instance=%q,device=%q,port=%q} / 125e6" $labels.cluster $labels.instance $labels.device $labels.port) -}}
            , its twins on other nodes at up to {{ first . | value }} Gb/s{{ end }}
          description: It may have been slow since its first day, which the node itself cannot see. Check the cable and the switch port.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkslowerthantwins

      # One alert per kind of board, however many nodes differ.
      - alert: IBFirmwareDrift
        expr: |
          count by (cluster, board_id) (
            group by (cluster, board_id, firmware_version) (
              last_over_time(ib_device_info{board_id!="", firmware_version!=""}[10m])
              and on (cluster, instance, device) port:ib_watched:info
            )
          ) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Boards {{ $labels.board_id }} run {{ $value }} firmware versions"
          description: >-
            Nodes by version:
            {{- range $i, $version := query (printf "count by (firmware_version) (group by (firmware_version, instance) (last_over_time(ib_device_info{cluster=%q,board_id=%q,firmware_version!=''}[10m]) and on (instance, device) port:ib_watched:info{cluster=%[1]q}))" $labels.cluster $labels.board_id) | sortByLabel "firmware_version" -}}
            {{ if $i }},{{ end }} {{ .Value }} on {{ .Labels.firmware_version }}{{ end }}.
            The Fleet dashboard lists those that differ from the majority.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfirmwaredrift

  - name: ib-exporters
    interval: 1m
    rules:
      # When each exporter was last missed. This is how its name is known later.
      - record: instance:ib_exporter_missed:timestamp_seconds
        expr: time() * instance:ib_node:info unless on (cluster, instance) last_over_time(ib_node_info[3m])

      # A target is an exporter if it has served ib_node_info, whatever its job is called.
      - record: instance:ib_exporter_down:info
        expr: |
          (
            instance:ib_node:info or on (cluster, instance) group without () (
              topk by (cluster, instance) (1, last_over_time(instance:ib_exporter_missed:timestamp_seconds[30d]))
            )
          )
          and on (cluster, instance) up == 0
          unless on (cluster, instance) ib_node_info

      # A target that has never answered is taken for one if all of its job's
      # other targets that answer are exporters. It has no node name.
      - alert: IBExporterDown
        expr: |
          instance:ib_exporter_down:info
          or on (cluster, instance) group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
            up == 0
            and on (cluster, job) last_over_time(ib_node_info[10m])
            unless on (cluster, job) (up == 1 unless on (cluster, job, instance) ib_node_info)
            unless on (cluster, instance) ib_node_info
          )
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
