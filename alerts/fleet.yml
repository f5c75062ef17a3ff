# What only a comparison across nodes shows, and the health of the exporters.
groups:
  - name: ib-fleet
    rules:
      # Twins are the same port of the same board on the same network of other
      # hosts. Being below their lower quartile means that about three in four
      # are faster, or the only other one is: a fleet of two kinds is no fault.
      - record: port:ib_twin:info
        expr: |
          port:ib_watched:info
          * on (instance, device) group_left (board_id) topk by (instance, device) (1, ib_device_info)
          * on (instance, device, port) group_left (link_layer, network) topk by (instance, device, port) (1, ib_port_info)

      - record: port:ib_twin_rate_bytes_per_second:max
        expr: |
          port:ib_twin:info * on (instance, device, port) group_left () max by (instance, device, port) (
            ib_rate_bytes_per_second > 0 unless ignoring (source) ib_expected_rate_info{source="config"}
          )

      - record: port:ib_twin_bandwidth_bytes_per_second:max
        expr: |
          port:ib_twin:info * on (instance, device, port) group_left () max by (instance, device, port) (
            ib_probe_best_bandwidth_bytes_per_second{transport="rdma", op="write"}
          )

      - alert: IBLinkSlowerThanTwins
        expr: |
          max without (board_id, link_layer, network) (
            port:ib_twin_rate_bytes_per_second:max < on (board_id, device, port, link_layer, network) group_left ()
              quantile by (board_id, device, port, link_layer, network) (0.25, port:ib_twin_rate_bytes_per_second:max)
          ) / 125e6
          unless on (instance, device, port) port:ib_problem:active{problem=~"link_(degraded|outlier|capped)"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} runs at {{ $value }} Gb/s
            {{- with query (printf "max(port:ib_twin_rate_bytes_per_second:max and on (board_id, device, port, link_layer, network) port:ib_twin:info{instance=%q,device=%q,port=%q}) / 125e6" $labels.instance $labels.device $labels.port) -}}
            , its twins on other nodes at up to {{ first . | value }} Gb/s{{ end }}
          description: It may have been slow since its first day, which the node itself cannot see. Check the cable and the switch port.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkslowerthantwins

      # Among twins at the same rate, and over two rounds of probes.
      - alert: IBBandwidthBelowTwins
        expr: |
          max without (board_id, link_layer, network) (
            port:ib_twin_bandwidth_bytes_per_second:max < on (board_id, device, port, link_layer, network) group_left ()
              0.8 * quantile by (board_id, device, port, link_layer, network) (0.5, port:ib_twin_bandwidth_bytes_per_second:max)
          ) / 125e6
          unless on (instance, device, port) (
            port:ib_twin:info * on (instance, device, port) group_left () max by (instance, device, port) (ib_rate_bytes_per_second)
            < on (board_id, device, port, link_layer, network) group_left () quantile by (board_id, device, port, link_layer, network) (0.5,
              port:ib_twin:info * on (instance, device, port) group_left () max by (instance, device, port) (ib_rate_bytes_per_second)
            )
          )
          unless on (instance, device) port:ib_problem:active == 1
        for: 35m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} measures {{ printf "%.4g" $value }} Gb/s at best, under 80% of what its twins do'
          description: The link has the same rate as theirs. Compare the slot, BIOS, IOMMU and firmware settings with a twin's.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibbandwidthbelowtwins

      # One alert per kind of board, however many nodes differ.
      - alert: IBFirmwareDrift
        expr: |
          count by (board_id) (
            group by (board_id, firmware_version) (
              ib_device_info{board_id!="", firmware_version!=""} and on (instance, device) port:ib_watched:info
            )
          ) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Boards {{ $labels.board_id }} run {{ $value }} firmware versions"
          description: >-
            Nodes by version:
            {{- range $i, $version := query (printf "count by (firmware_version) (group by (firmware_version, instance) (ib_device_info{board_id=%q,firmware_version!=''}))" $labels.board_id) | sortByLabel "firmware_version" -}}
            {{ if $i }},{{ end }} {{ .Value }} on {{ .Labels.firmware_version }}{{ end }}.
            The Fleet dashboard lists those that differ from the majority.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibfirmwaredrift

  - name: ib-exporters
    rules:
      # A target is an exporter if it has served ib_node_info, whatever its job
      # is called. It is remembered here for as long as its scrapes fail.
      - record: instance:ib_exporter_down:info
        expr: |
          group without (job) (
            last_over_time(ib_node_info[15m]) or last_over_time(instance:ib_exporter_down:info[1d])
          )
          and on (instance) up == 0
          unless on (instance) ib_node_info

      # A target that has never answered is taken for one if all of its job's
      # other targets that answer are exporters. It has no node name.
      - alert: IBExporterDown
        expr: |
          instance:ib_exporter_down:info
          or on (instance) group without (job) (
            up == 0
            and on (job) ib_node_info
            unless on (job) (up == 1 unless on (job, instance) ib_node_info)
            unless on (instance) ib_node_info
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "ib_exporter on {{ or $labels.node $labels.instance }} does not answer"
          description: The node is off, or its links are not being watched.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibexporterdown

      - alert: IBConfigReloadFailed
        expr: |
          group without (job) (ib_config_last_reload_successful == 0)
          * on (instance) group_left (node) topk by (instance) (1, ib_node_info)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "ib_exporter on {{ $labels.node }} refused its new config"
          description: It still uses the old one, and will not start with this one. Its log names the fault.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibconfigreloadfailed
