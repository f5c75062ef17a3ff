# The pages for a slow, flapping or dead link and a dead switch, and the recorded
# series that the other files build on. A rule reads the rules above it, so they
# share one group. docs/alerts.md explains the conventions.
groups:
  - name: ib-links
    rules:
      # The far end of each host port: what the host knows, else what a sweep saw.
      - record: port:ib_neighbor:info
        expr: |
          label_join(
            topk by (instance, device, port) (1,
              group by (instance, device, port, neighbor, neighbor_guid, neighbor_port) (
                ib_neighbor_info
                or on (instance, device, port)
                  group by (instance, device, port) (ib_port_info)
                  * on (instance, device) group_left (node_guid)
                    topk by (instance, device) (1, ib_device_info)
                  * on (node_guid, port) group_left (neighbor, neighbor_guid, neighbor_port)
                    topk by (node_guid, port) (1,
                      label_replace(ib_fabric_link_info{type="host"}, "node_guid", "$1", "guid", "(.*)")
                    )
              )
            ),
            "cable", ":", "neighbor_guid", "neighbor_port"
          )

      # What a diskless host would report if it remembered (see diskless.yml).
      - record: port:ib_problem:forgotten
        labels: {problem: link_degraded, severity: critical}
        expr: |
          (ib_rate_bytes_per_second > 0)
          < on (instance, device, port) group_left () port:ib_forgotten_rate_bytes_per_second:max7d
      - record: port:ib_problem:forgotten
        labels: {problem: link_down, severity: critical}
        expr: |
          ib_rate_bytes_per_second == 0
          and on (instance, device, port) port:ib_forgotten_rate_bytes_per_second:max7d
          unless on (instance) ib_boot_grace == 1
      - record: port:ib_problem:forgotten
        labels: {problem: device_missing, severity: critical}
        expr: |
          ib_devices
          and on (instance) instance:ib_diskless_devices:count < instance:ib_diskless_devices:max7d
          unless on (instance) (ib_boot_grace == 1 or ib_problem{problem="device_missing"} == 1)

      # 1 for each problem of each host, with its node name and without `job`.
      # A problem that has fired is held for 10 minutes while its exporter is
      # away, so that a failed scrape or a restart does not page again. It ends
      # with one 0: a restarted Prometheus marks nothing stale, and would see a
      # passing problem for five more minutes. For the same reason, [1s] takes
      # only what the rules above have just recorded.
      - record: port:ib_problem:active
        expr: |
          group without (job) (
            (ib_problem == 1 or last_over_time(port:ib_problem:forgotten[1s]))
            unless on (instance, device, port) ib_port_ignored
          )
          * on (instance) group_left (node)
            topk by (instance) (1,
              ib_node_info or on (instance)
                label_replace(group by (instance) (ib_problem == 1 or port:ib_problem:forgotten), "node", "$1", "instance", "(.*)")
            )
          or (
            port:ib_problem:active == 1
            and on (instance, device, port, problem) ALERTS{alertstate="firing"}
            and on (instance) last_over_time(ib_node_info[10m])
            unless on (instance) ib_node_info
          )
          or (port:ib_problem:active == 1) * 0

      - alert: IBLinkDegraded
        expr: port:ib_problem:active{problem="link_degraded", severity!="warning"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: &degraded_summary >-
            {{ $port := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port -}}
            {{ $best := print "port:ib_forgotten_rate_bytes_per_second:max7d" $port -}}
            {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} runs
            {{ with query (print "ib_rate_bytes_per_second" $port " / 125e6") -}}
            at {{ first . | value }} Gb/s{{ else }}slower than it should{{ end -}}
            {{ with query (print "(" $best " or on () ib_expected_rate_bytes_per_second" $port ") / 125e6") -}}
            , expected {{ first . | value }} Gb/s{{ end -}}
            {{ with query (print $best " or on () ib_expected_rate_info" $port) }}
            ({{ first . | label "source" }}){{ end -}}
            {{ range query (print "port:ib_neighbor:info" $port) -}}
            ; cabled to {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ end }}
          description: Jobs on this node run at the pace of this link. Drain the node, then reseat or swap the cable.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded

      - alert: IBLinkDegraded
        expr: port:ib_problem:active{problem="link_degraded", severity="warning"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: *degraded_summary
          description: That is the full rate of an HDR100 or NDR200 card. If it is one, declare its rate; if not, reseat or swap the cable.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded

      # Each dead link that would page: a host's port, or either end of a cable
      # between switches. Its neighbor is a switch that may be the cause.
      - record: link:ib_down:info
        expr: |
          group by (instance, device, port, neighbor, neighbor_guid) (
            port:ib_neighbor:info and on (instance, device, port) port:ib_problem:active{problem="link_down"} == 1
            or on (instance, device, port) port:ib_problem:active{problem="link_down"} == 1
          )
          or group by (cable, neighbor, neighbor_guid) (
            ib_fabric_problem{problem="link_down"}
            and on (cable) cable:ib_problem:active{problem="link_down", severity="critical"}
            or on (cable) cable:ib_problem:active{problem="link_down", severity="critical"}
          )

      - record: link:ib_down:recent
        expr: link:ib_down:info unless on (instance, device, port, cable) link:ib_down:info offset 3m

      # An outage is four or more hosts or cables that lose links within three
      # minutes. Where neighbors are known they must share a switch; where only
      # some are, the hosts of the other kind count in. A link keeps the start
      # time of its outage for as long as it is down, so neither old faults nor
      # a later one are taken for part of it. It gets that time back if its host
      # was only away, for a failed scrape or a reboot.
      - record: link:ib_outage_start:timestamp_seconds
        expr: |
          (link:ib_outage_start:timestamp_seconds and on (instance, device, port, cable) link:ib_down:info)
          or group by (instance, device, port, cable) (
            link:ib_down:recent and on (neighbor_guid) count by (neighbor_guid) (
              group by (neighbor_guid, instance, cable) (link:ib_down:recent{neighbor_guid!=""})
            ) >= 4
            or link:ib_down:recent{cable="", neighbor_guid=""}
              and on () count(group by (instance) (link:ib_down:recent{cable=""})) >= 4
            or link:ib_down:recent{cable=""}
              and on () count(group by (instance) (link:ib_down:recent{cable="", neighbor_guid=""})) >= 4
          )
          * scalar(max(link:ib_outage_start:timestamp_seconds > time() - 180) or floor(vector(time())))
          or (last_over_time(link:ib_outage_start:timestamp_seconds[1h]) and on (instance, device, port, cable) link:ib_down:info)

      # The start time as a label. When fewer than four are left, the outage is
      # over and they page by themselves.
      - record: link:ib_outage:info
        expr: |
          count_values without () ("outage", link:ib_outage_start:timestamp_seconds)
          and on (outage) count by (outage) (
            count_values by (instance, cable) ("outage", link:ib_outage_start:timestamp_seconds)
          ) >= 4

      - alert: IBManyLinksDown
        expr: count by (outage) (link:ib_outage:info)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $links := printf "link:ib_outage:info{outage=%q}" $labels.outage -}}
            {{ $value }} links went down together
            {{- range $i, $switch := query (print "count by (neighbor, neighbor_guid) (link:ib_down:info{neighbor_guid!=''} and on (instance, device, port, cable) " $links ") >= 4") | sortByLabel "neighbor" -}}
            {{ if $i }},{{ else }};{{ end }} {{ .Value }} cabled to {{ or .Labels.neighbor .Labels.neighbor_guid }}
            {{- else }}; their switch is not known{{ end }}
          description: >-
            A switch has probably failed or lost power.
            {{- range $i, $port := query (printf "port:ib_problem:active{problem='link_down'} and on (instance, device, port) link:ib_outage:info{outage=%q}" $labels.outage) | sortByLabel "node" -}}
            {{ if lt $i 8 }}{{ if $i }},{{ else }} Down:{{ end }} {{ .Labels.node }} {{ .Labels.device }} port {{ .Labels.port }}
            {{- else if eq $i 8 }} and more{{ end }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibmanylinksdown

      # Links that paged as dead within the hour, and have held since their
      # repair. Losses in its first two minutes are part of the repair.
      - record: port:ib_down_paged:info
        expr: |
          group by (instance, device, port) (
            last_over_time(ALERTS{alertname="IBLinkDown", alertstate="firing"}[5m])
            or port:ib_down_paged:info
              and on (instance, device, port) last_over_time(ALERTS{alertname="IBLinkDown", alertstate="firing"}[1h])
              unless on (instance, device, port) (
                port:ib_problem:active{problem="link_down"} == 1
                or increase(ib_link_downed_total[3m]) > 0
                or increase(ib_netdev_carrier_losses_total[3m]) > 0
              )
          )

      # A repaired link does not page for the losses that its death counted. This
      # stands above IBLinkDown, so that it ends before the alert that inhibits it.
      - alert: IBLinkFlapping
        expr: |
          port:ib_problem:active{problem="link_flapping"} == 1
          unless on (instance, device, port) (
            port:ib_down_paged:info unless on (instance, device, port) port:ib_problem:active{problem="link_down"} == 1
          )
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} lost its link three times within an hour"
          description: Each loss can kill a job. Drain the node, then clean, reseat or swap the cable.
          cabled_to: >-
            {{ range query (printf "port:ib_neighbor:info{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port) -}}
            {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ else }}unknown{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkflapping

      # Alertmanager holds back a link that has the `outage` label.
      - alert: IBLinkDown
        expr: |
          (port:ib_problem:active{problem="link_down"} == 1)
          * on (instance, device, port) group_left (outage)
            topk by (instance, device, port) (1, link:ib_outage:info)
          or on (instance, device, port) port:ib_problem:active{problem="link_down"} == 1
        for: 2m
        labels:
          severity: critical
          port_id: "{{ $labels.node }}/{{ $labels.device }}/{{ $labels.port }}"
        annotations:
          summary: >-
            {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} is down
            {{- range query (printf "port:ib_neighbor:info{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port) -}}
            ; cabled to {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ end }}
          description: The port has been active before, or the config says that it must be. Check the cable and the switch port.
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdown
