# Every page about a host. The exporter decides when an incident opens and closes, and writes its text. These rules keep
# it open while the exporter is silent or has forgotten it, and fold the links of a failed switch into one page.
#
# An alert has its incident's severity: critical, or warning on a side port. The pages share a group with the series
# that they read only because Prometheus then sends them one evaluation sooner.
groups:
  - name: ib-incidents
    rules:
      # When each incident was last seen open, with the labels of its alert. Where the host does not know its switch,
      # a sweep may. Where ib_node_info has been dropped, the instance stands in for the node's name.
      - record: port:ib_incident_seen:timestamp_seconds
        expr: |
          time() * group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash, switch_id) (
            ib_incident_info{switch!=""}
            or ignoring (switch, switch_id)
              ib_incident_info * on (cluster, instance, device, port) group_left (switch)
                topk by (cluster, instance, device, port) (1, port:ib_neighbor:info)
            or ignoring (switch, switch_id) ib_incident_info
          )
          * on (cluster, instance) group_left (node) topk by (cluster, instance) (1,
            ib_node_info or on (cluster, instance) label_join(group by (cluster, instance) (ib_incident_info), "node", "", "instance")
          )

      # When each was last known to be over. Usually the exporter says so. But an incident just vanishes when its node
      # is re-imaged or diskless. Then it is over once the new history has had time to find it again, unless:
      - record: port:ib_incident_over:timestamp_seconds
        expr: |
          time() * group by (cluster, instance, device, port, problem, severity) (
            ib_incident == 0
            or last_over_time(ib_incident[1d]) == 1
              and on (cluster, instance) ib_history_age_seconds > ib_history_age_seconds offset 5m
              unless on (cluster, instance) ib_boot_grace offset 5m == 1
              # it has been found again, or the part has another critical incident;
              unless on (cluster, instance, device, port, problem) (ib_incident == 1 or ib_problem_since_timestamp_seconds)
              unless on (cluster, instance, device, port, severity) ib_incident{severity="critical"} == 1
              # nobody has accepted the port, and it still owes what keeps a node drained: its rate,
              unless on (cluster, instance, device, port, problem) (
                (
                  last_over_time(ib_incident_wanted_rate_bytes_per_second[1d]) > on (cluster, instance, device, port) group_left ()
                    min by (cluster, instance, device, port) (min_over_time(ib_rate_bytes_per_second[270s]))
                  unless on (cluster, instance, device, port) ib_settled_rate_bytes_per_second offset 3m == -1
                  # an hour in which errors and flaps could show,
                  or last_over_time(ib_incident{problem=~"link_errors|link_flapping"}[1d]) and on (cluster, instance) ib_history_age_seconds < 3600
                  # or, if it passed no data, four rounds of probes and a result of each kind;
                  or last_over_time(ib_incident{problem="probe_unreachable", severity="critical"}[1d])
                  unless on (cluster, instance, device, port) (
                    last_over_time(ib_incident{problem="probe_unreachable"}[1d]) and on (cluster, instance)
                      max by (cluster, instance) (ib_history_age_seconds) >= 4 * max by (cluster, instance) (ib_probe_interval_seconds)
                    unless on (cluster, instance, device, port)
                      (ib_probe_port_last_attempt_timestamp_seconds unless ib_probe_port_last_success_timestamp_seconds)
                  )
                )
                unless on (cluster, instance, device, port) ib_port_accepted_age_seconds offset 3m
              )
              # or its adapter is gone, and the node has too few.
              unless (
                last_over_time(ib_incident[1d]) and on (cluster, instance) last_over_time(instance:ib_inventory:noted{of="all"}[7d]) < ignoring (of) (
                  last_over_time(instance:ib_inventory:noted{of="accepted"}[8d] offset 3m)
                  or ignoring (of) max_over_time(instance:ib_inventory:noted{of="all"}[7d])
                )
                unless on (cluster, instance, device) ib_device_up
              )
          )

      # What the alerts read: 1 for each incident that is not over, and each shortfall that diskless.yml has found,
      # until the target has been gone for 10 minutes. Of a part's critical ones, only the first counts, so that its
      # alert keeps its labels whatever the node learns or forgets.
      - record: port:ib_incident:open
        expr: |
          group without (kind, gbps) (
            bottomk by (cluster, instance, device, port, kind) (1, label_replace(label_join(
              # When each incident that is not over was first seen.
              min_over_time(port:ib_incident_seen:timestamp_seconds[1d])
              unless last_over_time(port:ib_incident_seen:timestamp_seconds[1d])
                < on (cluster, instance, device, port, problem, severity) group_left () last_over_time(port:ib_incident_over:timestamp_seconds[1d])
              # When each port's present shortfall began, with the labels that it had then: just now, today, or before.
              or (
                topk by (cluster, instance, device, port) (1,
                  port:ib_shortfall:timestamp_seconds{node!="", device!=""}
                    unless on (cluster, instance, device, port) port:ib_shortfall:timestamp_seconds offset 1m
                  or last_over_time((
                    port:ib_shortfall:timestamp_seconds{node!="", device!=""}
                    unless on (cluster, instance, device, port) port:ib_shortfall:timestamp_seconds offset 1m
                  )[1d:1m])
                )
                or on (cluster, instance, device, port)
                  bottomk by (cluster, instance, device, port) (1, min_over_time(port:ib_shortfall:timestamp_seconds{node!="", device!=""}[1d]))
              ) and on (cluster, instance, device, port) port:ib_shortfall:timestamp_seconds,
              "kind", "", "problem"), "kind", "critical", "severity", "critical"
            ))
            # Too few adapters, unless an incident speaks for one that is gone.
            or on (cluster, instance, problem, severity)
              topk by (cluster, instance) (1, last_over_time(port:ib_shortfall:timestamp_seconds{node!="", device=""}[1d]))
              and on (cluster, instance) port:ib_shortfall:timestamp_seconds{device=""}
              unless on (cluster, instance) (
                last_over_time(port:ib_incident_seen:timestamp_seconds{port!="", severity="critical"}[1d])
                unless last_over_time(port:ib_incident_seen:timestamp_seconds[1d])
                  < on (cluster, instance, device, port, problem, severity) group_left () last_over_time(port:ib_incident_over:timestamp_seconds[1d])
                unless on (cluster, instance, device) last_over_time(ib_device_up[5m])
                # Silence alone does not show that an adapter is gone.
                unless on (cluster, instance, device) last_over_time(instance:ib_inventory:noted{of="gone"}[1d]) == 0
              )
              # The count of adapters takes some minutes to show that such a one is back.
              unless on (cluster, instance) (
                max_over_time(instance:ib_inventory:noted{of="gone"}[10m]) == 1
                and on (cluster, instance, device) last_over_time(ib_incident{port!="", severity="critical"}[1d]) == 1
                and on (cluster, instance, device) last_over_time(ib_device_up[5m])
              )
          )
          and on (cluster, instance) (last_over_time(ib_history_age_seconds[10m]) or ib_incident or up == 0)

      # The name of an outage: when the latest of its links was lost. It is recorded for 90 s after four or more links
      # of a cluster have been lost within three minutes, so that later ones do not change it.
      - record: cluster:ib_outage_began:timestamp_seconds
        expr: |
          max by (cluster) (
            last_over_time(ib_problem_since_timestamp_seconds{problem=~"link_down|link_flapping"}[90s])
            unless ib_problem_since_timestamp_seconds offset 3m
          )
          and count by (cluster) (
            ib_problem_since_timestamp_seconds{problem=~"link_down|link_flapping"}
            unless ib_problem_since_timestamp_seconds offset 3m
          ) >= 4
          unless count by (cluster) (
            ib_problem_since_timestamp_seconds{problem=~"link_down|link_flapping"} offset 90s
            unless ib_problem_since_timestamp_seconds offset 270s
          ) >= 4

      # Each link from its loss until its incident is a minute old, so that an outage is known two minutes before its
      # links could page. Links that are still dead when a hold ends are lost then. Side ports do not count.
      - record: port:ib_link_lost:timestamp_seconds
        expr: |
          time() * group by (cluster, instance, device, port) (
            ib_problem_since_timestamp_seconds{problem=~"link_down|link_flapping"}
            and on (cluster, instance) ib_history_age_seconds
            unless on (cluster, instance, device, port) (
              last_over_time(ib_incident{severity="critical"}[1d] offset 1m) == 1 or ib_hold == 1 or ib_max_severity_info
            )
          )
          # Add its own switch, or else the one that has just lost the most links, or else none.
          * on (cluster, instance, device, port) group_left (switch) topk by (cluster, instance, device, port) (1,
            port:ib_neighbor:info
            or on (cluster, instance, device, port)
              group by (cluster, instance, device, port) (ib_problem_since_timestamp_seconds) * on (cluster) group_left (switch)
                group by (cluster, switch) (topk by (cluster) (1, count by (cluster, switch) (
                  port:ib_neighbor:info and on (cluster, instance, device, port) (
                    last_over_time(ib_problem_since_timestamp_seconds{problem=~"link_down|link_flapping"}[3m])
                    unless on (cluster, instance, device, port) ib_incident offset 5m == 1
                  )
                )))
            or on (cluster, instance, device, port) group by (cluster, instance, device, port) (ib_problem_since_timestamp_seconds)
          )
          # Add the outage's name if the cluster has just lost four links.
          * on (cluster) group_left (outage) (
            count_values by (cluster) ("outage", floor(
              last_over_time(cluster:ib_outage_began:timestamp_seconds[10m])
              or max by (cluster) (ib_problem_since_timestamp_seconds{problem=~"link_down|link_flapping"})
            ))
            and on (cluster) count by (cluster) (
              last_over_time(ib_problem_since_timestamp_seconds{problem=~"link_down|link_flapping"}[3m])
              unless on (cluster, instance, device, port) ib_incident offset 4m == 1
            ) >= 4
            or on (cluster) group by (cluster) (ib_problem_since_timestamp_seconds)
          )

      # The links of each outage. A link stays in its outage until its incident is over.
      - record: port:ib_outage:info
        expr: |
          group without () (
            last_over_time(port:ib_link_lost:timestamp_seconds{outage!=""}[30d])
              >= on (cluster, instance, device, port) group_left ()
              max by (cluster, instance, device, port) (last_over_time(port:ib_link_lost:timestamp_seconds[30d]))
            and on (cluster, instance, device, port) (
              last_over_time(port:ib_link_lost:timestamp_seconds[1m])
              or last_over_time(port:ib_incident_seen:timestamp_seconds{problem=~"link_down|link_flapping", severity="critical"}[1d])
              unless last_over_time(port:ib_incident_seen:timestamp_seconds[1d])
                < on (cluster, instance, device, port, problem, severity) group_left () last_over_time(port:ib_incident_over:timestamp_seconds[1d])
            )
          )
          # Links whose loss these rules did not see are one outage for each ten minutes. Either their hosts have forgotten them,
          or on (cluster, instance, device, port) count_values by (cluster, instance, device, port, switch) ("outage", 600 * floor(
            bottomk by (cluster, instance, device, port) (1, min_over_time(port:ib_shortfall:timestamp_seconds{problem="link_down", severity="critical"}[7d])) / 600
            and on (cluster, instance, device, port) port:ib_shortfall:timestamp_seconds{problem="link_down"}
          ))
          # or they died while the rules did not run.
          or on (cluster, instance, device, port) count_values by (cluster, instance, device, port, switch) ("outage", 600 * floor(
            min by (cluster, instance, device, port) (min_over_time(ib_problem_since_timestamp_seconds{problem="link_down"}[1d])) / 600
            * on (cluster, instance, device, port) group_left (switch) group by (cluster, instance, device, port, switch) (
              bottomk by (cluster, instance, device, port) (1, min_over_time(port:ib_incident_seen:timestamp_seconds{problem="link_down", severity="critical"}[1d]))
            )
            and on (cluster, instance, device, port) last_over_time(ib_incident{problem="link_down"}[1d]) == 1
            unless on (cluster, instance, device, port) last_over_time(port:ib_link_lost:timestamp_seconds[30d])
          ))

      # Four or more hosts of one outage and switch, or as many cables that a sweep puts down to one switch.
      - alert: IBManyLinksDown
        expr: |
          count by (cluster, outage, switch) (
            port:ib_outage:info and on (cluster, instance, device, port) port:ib_incident:open{problem=~"link_down|link_flapping"}
          )
          and count by (cluster, outage, switch) (group by (cluster, outage, switch, instance) (port:ib_outage:info)) >= 4
          or on (cluster, switch)
            count by (cluster, switch) (cable:ib_incident:open{problem=~"link_down|link_flapping", severity="critical", switch!=""}) >= 4
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $outage := printf "port:ib_outage:info{cluster=%q,outage=%q,switch=%q}" (or $labels.cluster "") (or $labels.outage "") (or $labels.switch "") -}}
            {{ $known := printf "port:ib_neighbor:info{cluster=%q,switch=%q}" (or $labels.cluster "") (or $labels.switch "") -}}
            {{ $links := $value }}{{ $cabled := $value -}}
            {{ range query (printf "count_values('cabled', count(%s and on (instance, device, port) %s) or vector(0)) * on () group_left () count(%[1]s)" $outage $known) -}}
            {{ $links = .Value }}{{ $cabled = .Labels.cabled }}{{ end -}}
            {{ $links }} links went down together;
            {{ if $labels.switch }}{{ $cabled }} cabled to {{ $labels.switch }}{{ else }}their switch is not known{{ end }}
          description: >-
            {{ $outage := printf "port:ib_outage:info{cluster=%q,outage=%q,switch=%q}" (or $labels.cluster "") (or $labels.outage "") (or $labels.switch "") -}}
            A switch has probably failed, lost power or restarted.
            {{- range $i, $port := query (printf "port:ib_incident:open{problem=~'link_down|link_flapping'} and on (cluster, instance, device, port) %s" $outage) | sortByLabel "node" -}}
            {{ if lt $i 8 }}{{ if $i }},{{ else }} Lost:{{ end }} {{ .Labels.node }} {{ .Labels.device }} port {{ .Labels.port }}
            {{- else if eq $i 8 }} and more{{ end }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibmanylinksdown

      # The summary is the exporter's, or else tells of a shortfall. It adds the far end if only a sweep knows it.
      - alert: IBLinkDegraded
        expr: port:ib_incident:open{problem="link_degraded"}
        annotations:
          summary: &link_summary >-
            {{ $at := printf "cluster=%q,instance=%q,device=%q,port=%q" (or $labels.cluster "") $labels.instance (or $labels.device "") (or $labels.port "") -}}
            {{ $page := printf "ib_incident_page_info{%s,problem=%q,severity=%q}" $at $labels.problem $labels.severity -}}
            {{ $best := printf "last_over_time(port:ib_rate_bytes_per_second:noted{%s,of='accepted'}[8d]) or on () (max_over_time(port:ib_rate_bytes_per_second:noted{%[1]s}[7d]) or max_over_time(port:ib_diskless_rate_bytes_per_second:max1h{%[1]s}[7d]))" $at -}}
            {{ $shortfall := printf "group by (gbps) (port:ib_shortfall:timestamp_seconds{%s}) * on () group_left () max(%s) / 125e6" $at $best -}}
            {{ $far := printf "topk(1, port:ib_neighbor:info{%s}) or on () vector(1)" $at -}}
            {{ $labels.node }}
            {{ range query (printf "topk(1, %s or on () %s or on () last_over_time(%[1]s[1d])) * on () group_left (neighbor, neighbor_guid, neighbor_port) (%[3]s)" $page $shortfall $far) -}}
            {{ if .Labels.summary }}{{ .Labels.summary }}
            {{- else if eq .Labels.gbps "0" }}{{ $labels.device }} port {{ $labels.port }} is down
            {{- else }}{{ $labels.device }} port {{ $labels.port }} runs at {{ .Labels.gbps }} Gb/s, expected {{ .Value }} Gb/s (7-day best){{ end -}}
            {{ if and .Labels.neighbor_port (not .Labels.cabled_to) }}; cabled to {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ end -}}
            {{ else }}{{ $labels.device }} port {{ $labels.port }} is not yet known to be repaired{{ end }}
          description: &description >-
            {{ $at := printf "cluster=%q,instance=%q,device=%q,port=%q" (or $labels.cluster "") $labels.instance (or $labels.device "") (or $labels.port "") -}}
            {{ $page := printf "ib_incident_page_info{%s,problem=%q,severity=%q}" $at $labels.problem $labels.severity -}}
            {{ range query (printf "topk(1, %s or on () last_over_time(%s[1d]))" $page $page) }}{{ .Labels.description }}
            {{- else }}The node has forgotten its past, so only Prometheus sees this. Repair it, or accept it with `ib_exporter forget`.{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded

      # The wait lets every host of a failed switch be scraped.
      - alert: IBLinkDown
        expr: |
          port:ib_incident:open{problem="link_down"}
          unless on (cluster, instance, device, port) (
            port:ib_outage:info and on (cluster, outage, switch)
              count by (cluster, outage, switch) (group by (cluster, outage, switch, instance) (port:ib_outage:info)) >= 4
          )
        for: 30s
        labels:
          port_id: "{{ $labels.node }}/{{ $labels.device }}/{{ $labels.port }}"
        annotations:
          summary: *link_summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdown

      # This one waits longer, since its incident opens with the third loss and no outage is known beforehand.
      - alert: IBLinkFlapping
        expr: |
          port:ib_incident:open{problem="link_flapping"}
          unless on (cluster, instance, device, port) (
            port:ib_outage:info and on (cluster, outage, switch)
              count by (cluster, outage, switch) (group by (cluster, outage, switch, instance) (port:ib_outage:info)) >= 4
          )
        for: 90s
        annotations:
          summary: &summary >-
            {{ $at := printf "cluster=%q,instance=%q,device=%q,port=%q" (or $labels.cluster "") $labels.instance (or $labels.device "") (or $labels.port "") -}}
            {{ $page := printf "ib_incident_page_info{%s,problem=%q,severity=%q}" $at $labels.problem $labels.severity -}}
            {{ $labels.node }}
            {{ range query (printf "topk(1, %s or on () last_over_time(%s[1d]))" $page $page) }}{{ .Labels.summary }}
            {{- else }}has fewer RDMA devices than its 7-day best{{ end }}
          description: *description
          cabled_to: &cabled_to >-
            {{ $at := printf "cluster=%q,instance=%q,device=%q,port=%q" (or $labels.cluster "") $labels.instance (or $labels.device "") (or $labels.port "") -}}
            {{ range query (printf "port:ib_neighbor:info{%s,neighbor_port!=''}" $at) -}}
            {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ else }}unknown{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkflapping

      - alert: IBLinkErrors
        expr: port:ib_incident:open{problem="link_errors"}
        annotations:
          summary: *summary
          description: *description
          cabled_to: *cabled_to
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkerrors

      # The wait lets IBFabricNoMaster arrive first.
      - alert: IBNoSubnetManager
        expr: port:ib_incident:open{problem="no_subnet_manager"}
        for: 1m
        annotations:
          summary: *summary
          description: *description
          cabled_to: *cabled_to
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibnosubnetmanager

      - alert: IBPCIeDegraded
        expr: port:ib_incident:open{problem="pcie_degraded"}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpciedegraded

      - alert: IBDeviceMissing
        expr: port:ib_incident:open{problem="device_missing"}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdevicemissing

      - alert: IBDeviceUnresponsive
        expr: port:ib_incident:open{problem="device_unresponsive"}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdeviceunresponsive

      - alert: IBDeviceFailed
        expr: port:ib_incident:open{problem="device_failed"}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdevicefailed

      - alert: IBDeviceOverheating
        expr: port:ib_incident:open{problem="device_overheating"}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdeviceoverheating

      - alert: IBVerbsMissing
        expr: port:ib_incident:open{problem="verbs_missing"}
        annotations:
          summary: *summary
          description: *description
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibverbsmissing
