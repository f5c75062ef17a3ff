# Errors, drops and congestion on host ports. Each looks at 10 minutes and waits
# 15, so that the one burst of a link that trains or a host that boots is silent.
groups:
  - name: ib-counters
    rules:
      # The ports that alerts watch, with the labels that those alerts get. A
      # virtual function repeats its physical port, so it counts only in a guest.
      - record: port:ib_watched:info
        expr: |
          group without (job) (
            (ib_state_id or ib_rate_bytes_per_second)
            unless ib_port_ignored
            unless on (instance, device) (
              ib_device_virtual_function and on (instance) (ib_device_up unless ib_device_virtual_function)
            )
          )
          * on (instance) group_left (node) topk by (instance) (1,
            ib_node_info or on (instance)
              label_replace(group by (instance) (ib_state_id or ib_rate_bytes_per_second), "node", "$1", "instance", "(.*)")
          )

      # The limit is one error in 10^12 bits: 144 an hour at 40 Gb/s, 1,440 at 400.
      - alert: IBSymbolErrors
        expr: |
          port:ib_watched:info * on (instance, device, port) group_left () max by (instance, device, port) (
            rate(ib_symbol_error_total[10m]) > (ib_rate_bytes_per_second > 0) * 8 / 1e12
          ) * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} has {{ printf "%.0f" $value }} symbol errors an hour'
          description: That is more than one in 10^12 bits. Clean, reseat or swap the cable before the link drops.
          cabled_to: &cabled_to >-
            {{ range query (printf "port:ib_neighbor:info{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port) -}}
            {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ else }}unknown{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibsymbolerrors

      - alert: IBReceiveErrors
        expr: |
          port:ib_watched:info * on (instance, device, port) group_left () max by (instance, device, port) (
            rate(ib_port_errors_received_total[10m]) > (ib_rate_bytes_per_second > 0) * 8 / 1e12
            or rate(ib_netdev_crc_errors_total[10m]) > (ib_rate_bytes_per_second > 0) * 8 / 1e12
          ) * 3600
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
          port:ib_watched:info * on (instance, device, port) group_left () max by (instance, device, port) (
            (
              rate(ib_port_discards_transmitted_total[10m]) > 0.1
              or rate(ib_port_discards_received_total[10m]) > 0.1
              or rate(ib_netdev_discards_total[10m]) > 0.1
            )
            and on (instance, device, port) ib_rate_bytes_per_second > 0
          ) * 3600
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
          port:ib_watched:info and on (instance, device, port) (
            rate(ib_port_transmit_wait_total[10m]) > 1e6
            or rate(ib_hw_rp_cnp_handled_total[10m]) > (rate(ib_port_packets_transmitted_total[10m]) > 1000) * 0.01
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} is held back by congestion"
          description: The network keeps telling it to wait. Look for a slow link or an overloaded receiver downstream.
          cabled_to: *cabled_to
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibcongestion

      # The adapter counts a storm only after it has stalled, so one is enough.
      - alert: IBPauseStorm
        expr: |
          port:ib_watched:info and on (instance, device, port) (
            increase(ib_netdev_pause_storms_total[15m]) > 0
            or rate(ib_netdev_pause_seconds_total[5m]) > 0.5
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} is in a pause storm"
          description: It stalled while sending pause frames, or is paused more than half of the time. Pauses spread from switch to switch.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpausestorm

      # Traffic and wait counters fill up on healthy ports.
      - alert: IBCounterSaturated
        expr: |
          port:ib_watched:info and on (instance, device, port)
            ib_saturated{counter!~"port_xmit_wait|.*_(data|packets)(_64)?"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} has error counters stuck at their maximum:
            {{- range query (printf "group by (counter) (ib_saturated{instance=%q,device=%q,port=%q,counter!~'port_xmit_wait|.*_(data|packets)(_64)?'})" $labels.instance $labels.device $labels.port) | sortByLabel "counter" }}
            {{ .Labels.counter }}{{ end }}
          description: New errors cannot be seen until the counters are reset.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibcountersaturated
