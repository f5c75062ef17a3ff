# Errors, drops and congestion on host ports. Each looks at 10 minutes and waits 15, so that the one burst of a link
# that trains or a host that boots is silent. Gauges are read over 10 minutes too, so that failed scrapes end no alert.
# Rates are added up across the pods that served a port in that time. A port that pages gets no warning besides.
groups:
  - name: ib-counters
    interval: 3m
    rules:
      # The cables that warnings watch, with the labels that those get. The switch is the one that the port has named
      # most often in half an hour, so that a restart, or a spell in which it is not known, relabels no warning.
      - record: port:ib_watched:info
        expr: |
          group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash, source, switch_id) (
            topk by (cluster, instance, device, port) (1,
              count_over_time(ib_port_switch_info[30m])
              or 0 * (last_over_time(ib_state_id[10m]) or last_over_time(ib_rate_bytes_per_second[10m]))
            )
            unless on (cluster, instance, device, port) (
              last_over_time(ib_port_ignored[10m]) or last_over_time(ib_port_role_info{role!="cable"}[10m])
            )
            unless on (cluster, instance, device) last_over_time(ib_incident{port="", severity="critical"}[10m]) == 1
          )
          * on (cluster, instance) group_left (node) topk by (cluster, instance) (1,
            instance:ib_node:info or on (cluster, instance) last_over_time(ib_node_info[10m])
            or on (cluster, instance) label_join(
              group by (cluster, instance) (last_over_time(ib_rate_bytes_per_second[10m])), "node", "", "instance"
            )
          )

      # The limit is one error in 10^12 bits: 144 an hour at 40 Gb/s, 1,440 at 400.
      # It and the next are for the ports whose exporter gives no verdict on errors.
      - alert: IBSymbolErrors
        expr: |
          3600 * last_over_time(port:ib_watched:info[10m]) * on (cluster, instance, device, port) group_left () (
            max by (cluster, instance, device, port) (
              sum by (cluster, job, instance, device, port) (rate(ib_symbol_error_total[10m]) > 0)
            )
            > max by (cluster, instance, device, port) (last_over_time(ib_rate_bytes_per_second[10m]) > 0) * 8 / 1e12
          )
          unless on (cluster, instance, device, port) (port:ib_incident:open{severity="critical"} or port:ib_incident:open{problem="link_errors"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} has {{ printf "%.0f" $value }} symbol errors an hour'
          description: That is more than one in 10^12 bits. Clean, reseat or swap the cable before the link drops.
          cabled_to: &cabled_to >-
            {{ range query (printf "port:ib_neighbor:info{cluster=%q,instance=%q,device=%q,port=%q,neighbor_port!=''}" (or $labels.cluster "") $labels.instance $labels.device $labels.port) -}}
            {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ else }}unknown{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibsymbolerrors

      - alert: IBReceiveErrors
        expr: |
          3600 * last_over_time(port:ib_watched:info[10m]) * on (cluster, instance, device, port) group_left () (
            max by (cluster, instance, device, port) (
              sum by (cluster, job, instance, device, port) (rate(ib_port_errors_received_total[10m]) > 0)
              or sum by (cluster, job, instance, device, port, counter) (
                label_replace(rate(ib_netdev_crc_errors_total[10m]) > 0, "counter", "crc", "", "")
              )
            )
            > max by (cluster, instance, device, port) (last_over_time(ib_rate_bytes_per_second[10m]) > 0) * 8 / 1e12
          )
          unless on (cluster, instance, device, port) (port:ib_incident:open{severity="critical"} or port:ib_incident:open{problem="link_errors"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} receives {{ printf "%.0f" $value }} damaged packets an hour'
          description: That is more than one in 10^12 bits, and each is sent again. Clean, reseat or swap the cable.
          cabled_to: *cabled_to
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibreceiveerrors

      # A port that is down discards whatever it is given.
      - alert: IBDiscards
        expr: |
          3600 * last_over_time(port:ib_watched:info[10m])
          * on (cluster, instance, device, port) group_left () max by (cluster, instance, device, port) (
            sum by (cluster, job, instance, device, port) (rate(ib_port_discards_transmitted_total[10m]) > 0) > 0.1
            or sum by (cluster, job, instance, device, port) (rate(ib_port_discards_received_total[10m]) > 0) > 0.1
            or sum by (cluster, job, instance, device, port, direction) (rate(ib_netdev_discards_total[10m]) > 0) > 0.1
          )
          and on (cluster, instance, device, port) last_over_time(ib_rate_bytes_per_second[10m]) > 0
          unless on (cluster, instance, device, port) port:ib_incident:open{severity="critical"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} discards {{ printf "%.0f" $value }} packets an hour'
          description: RDMA expects a network that drops nothing. Check flow control, the MTU and congestion.
          cabled_to: *cabled_to
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdiscards

      # The length of a tick depends on the adapter: tune the first limit to your fleet.
      - alert: IBCongestion
        expr: |
          last_over_time(port:ib_watched:info[10m]) and on (cluster, instance, device, port) (
            sum by (cluster, job, instance, device, port) (rate(ib_port_transmit_wait_total[10m]) > 0) > 1e6
            or rate(ib_congestion_notifications_received_total[10m]) > (rate(ib_port_packets_transmitted_total[10m]) > 1000) * 0.01
          )
          unless on (cluster, instance, device, port) (port:ib_incident:open{severity="critical"} or port:ib_incident:open{problem="link_errors"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} is held back by congestion"
          description: The network keeps telling it to wait. Look for a slow link or an overloaded receiver downstream.
          cabled_to: *cabled_to
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibcongestion

      # The adapter counts a storm only after it has stalled, so one is enough. Lesser pauses are normal in a busy job, so
      # they count only on a port that stands out from its twins, the same port on other nodes: it is the only one that
      # is paused, or one of at most a quarter of the busy ones.
      - alert: IBPauseStorm
        expr: |
          last_over_time(port:ib_watched:info[10m]) and on (cluster, instance, device, port) (
            increase(ib_netdev_pause_storms_total[15m]) > 0
            or sum by (cluster, job, instance, device, port, direction, priority) (rate(ib_netdev_pause_seconds_total[5m]) > 0) > 0.5
            or rate(ib_netdev_pause_seconds_total[5m]) > 0.1 and on (cluster, device, port, direction) (
              count by (cluster, device, port, direction) (
                group by (cluster, instance, device, port, direction) (rate(ib_netdev_pause_seconds_total[5m]) > 0.025)
              )
              <= on (cluster, device, port) group_left () (
                count by (cluster, device, port) (rate(ib_port_packets_transmitted_total[5m]) > 1e5) / 4 > 1
                or group by (cluster, device, port) (count by (cluster, device, port) (last_over_time(port:ib_watched:info[10m])) > 1)
              )
            )
          )
          unless on (cluster, instance, device, port) port:ib_incident:open{severity="critical"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} is in a pause storm"
          description: It stalled while sending pause frames, or is paused more than half of the time, or more than a tenth while its twins on other nodes are not. Pauses spread from switch to switch.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpausestorm

      # Traffic and wait counters fill up on healthy ports.
      - alert: IBCounterSaturated
        expr: |
          last_over_time(port:ib_watched:info[10m]) and on (cluster, instance, device, port) (
            ib_saturated{counter!~"port_xmit_wait|.*_(data|packets)(_64)?"}
            or last_over_time(ib_saturated{counter!~"port_xmit_wait|.*_(data|packets)(_64)?"}[10m]) unless on (cluster, instance) ib_node_info
          )
          unless on (cluster, instance, device, port) (port:ib_incident:open{severity="critical"} or port:ib_incident:open{problem="link_errors"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} has error counters stuck at their maximum:
            {{- range query (printf "group by (counter) (last_over_time(ib_saturated{cluster=%q,instance=%q,device=%q,port=%q,counter!~'port_xmit_wait|.*_(data|packets)(_64)?'}[10m]))" (or $labels.cluster "") $labels.instance $labels.device $labels.port) | sortByLabel "counter" }}
            {{ .Labels.counter }}{{ end }}
          description: New errors cannot be seen until the counters are reset.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibcountersaturated
