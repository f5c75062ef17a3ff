# The problems of hosts, held through trouble with scrapes; the pages for a slow,
# flapping or dead link and a dead switch; and the recorded series that the other
# files build on. docs/rules.md explains the conventions.
#
# A rule reads the rules above it, so most share one group. None reads its own
# result. last_over_time(x[1s]) is what x has just recorded: a restarted
# Prometheus marks nothing stale, so a bare x could be five minutes old.
#
# An alert that sets no severity has its problem's: critical, or warning on a side port.
groups:
  - name: ib-links
    rules:
      # Each exporter that answers or lately did, with the labels that its alerts get.
      - record: instance:ib_node:info
        expr: |
          topk by (cluster, instance) (1,
            group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
              ib_node_info or on (cluster, instance) last_over_time(ib_node_info[10m])
            )
          )

      # Targets whose scrapes fail, or that have just gone, as a pod does when it is replaced.
      - record: instance:ib_silent:info
        expr: |
          group by (cluster, instance) (last_over_time(ib_node_info[10m]) or up == 0)
          unless on (cluster, instance) ib_node_info

      # What the exporters report at this moment. This is the one rule that reads all of ib_problem.
      - record: port:ib_problem:served
        expr: ib_problem == 1

      # What a diskless host would report if it remembered (see diskless.yml).
      # A bond is as fast as its members: a lost one is bond_degraded alone.
      - record: port:ib_diskless_rate_bytes_per_second:now
        expr: |
          ib_rate_bytes_per_second and on (cluster, instance) ib_history_persistent == 0
          unless on (cluster, instance, device, port) ib_port_role_info{role!="cable"}
      - record: port:ib_problem:forgotten
        labels: {problem: link_degraded, severity: critical}
        expr: |
          (last_over_time(port:ib_diskless_rate_bytes_per_second:now[1s]) > 0)
          < on (cluster, instance, device, port) group_left () port:ib_forgotten_rate_bytes_per_second:max7d
          unless on (cluster, instance, device, port) (ib_netdev_bond_members or ib_problem{problem="bond_degraded"})
      - record: port:ib_problem:forgotten
        labels: {problem: link_down, severity: critical}
        expr: |
          last_over_time(port:ib_diskless_rate_bytes_per_second:now[1s]) == 0
          and on (cluster, instance, device, port) port:ib_forgotten_rate_bytes_per_second:max7d
          unless on (cluster, instance) ib_boot_grace == 1
      - record: port:ib_problem:forgotten
        labels: {problem: device_missing, severity: critical}
        expr: |
          ib_devices
          and on (cluster, instance) instance:ib_diskless_devices:lost > 0
          unless on (cluster, instance) (
            ib_boot_grace == 1 or port:ib_problem:served{problem=~"device_(missing|failed)", severity!="warning"}
            or port:ib_problem:served{problem=~"device_(missing|failed)"} and on (cluster, instance) instance:ib_diskless_side_lost:info
          )

      # Step 1 of 5. Both kinds, without the labels that change with a pod, and then with
      # the node's name. Where ib_node_info has been dropped, the instance stands in.
      # What a diskless host has forgotten of a side port or card is a warning.
      - record: port:ib_problem:raised
        expr: |
          group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
            (
              last_over_time(port:ib_problem:served[1s])
              or label_replace(
                last_over_time(port:ib_problem:forgotten[1s])
                and on (cluster, instance, device, port) (ib_max_severity_info{port!=""} or instance:ib_diskless_side_lost:info),
                "severity", "warning", "", ""
              )
              or ignoring (severity) last_over_time(port:ib_problem:forgotten[1s])
            )
            unless on (cluster, instance, device, port) ib_port_ignored
          )
      - record: port:ib_problem:reported
        expr: |
          last_over_time(port:ib_problem:raised[1s])
          * on (cluster, instance) group_left (node) last_over_time(instance:ib_node:info[1s])
          or on (cluster, instance) label_join(last_over_time(port:ib_problem:raised[1s]), "node", "", "instance")

      # Step 2. Problems of the last day on which there is no word now. Either the exporter
      # is silent: that is asked anew, since a scrape can land between two rules. Or it
      # cannot tell, because its host has just booted, the device is stuck, or it has
      # just started, which is when it reads its config, and must ask its partners again.
      - record: port:ib_problem:unknown
        expr: |
          last_over_time(port:ib_problem:reported[1d]) and on (cluster, instance) (
            last_over_time(instance:ib_silent:info[1s])
            or instance:ib_node:info unless on (cluster, instance) ib_node_info
          )
          or (
            last_over_time(port:ib_problem:reported{problem=~"link_(down|outlier)|no_subnet_manager|device_missing"}[1d])
              and on (cluster, instance) ib_boot_grace == 1
            or last_over_time(port:ib_problem:reported[1d])
              and on (cluster, instance, device) last_over_time(port:ib_problem:reported{problem="device_unresponsive"}[1s])
            or last_over_time(port:ib_problem:reported{problem=~"probe_.+|link_capped"}[1d])
              and on (cluster, instance) max by (cluster, instance) (ib_config_last_reload_success_timestamp_seconds)
                != max by (cluster, instance) (last_over_time(ib_config_last_reload_success_timestamp_seconds[1h] offset 10m))
          )
          unless on (cluster, instance, device, port, problem) last_over_time(port:ib_problem:reported[1s])

      # Step 3. 1 while a problem is reported, 0 once it is over, and nothing while that is unknown.
      - record: port:ib_problem:verdict
        expr: |
          last_over_time(port:ib_problem:reported[1s])
          or 0 * last_over_time(port:ib_problem:reported[1d]) unless last_over_time(port:ib_problem:unknown[1s])

      # Step 4. The same, but 1 only if every verdict for two minutes has been 1.
      - record: port:ib_problem:confirmed
        expr: |
          last_over_time(port:ib_problem:verdict[1s])
          * min_over_time(port:ib_problem:verdict[2m]) * last_over_time(port:ib_problem:verdict[1h] offset 2m)
          or 0 * last_over_time(port:ib_problem:verdict[1s])

      # Step 5. What alerts read: the verdict. While there is none, a problem is
      # held for the rest of its first two minutes, and after those if it was
      # confirmed. So failed scrapes neither end a page nor put it off, and a link
      # that is last seen going down with its host is no page.
      - record: port:ib_problem:active
        expr: |
          last_over_time(port:ib_problem:verdict[1s])
          or last_over_time(port:ib_problem:verdict[2m]) == 1 unless last_over_time(port:ib_problem:verdict[1h] offset 2m) == 1
          or last_over_time(port:ib_problem:confirmed[1d])

      # The far ends that the rules below need: those of ports that have a problem, are ignored or are side ports.
      - record: port:ib_neighbor:wanted
        expr: |
          port:ib_neighbor:info and on (cluster, instance, device, port) (
            port:ib_problem:active == 1 or last_over_time(ib_port_ignored[10m]) or last_over_time(ib_max_severity_info{port!=""}[10m])
          )

      # The text may see a later scrape than the verdict did, in which the link is repaired,
      # unplugged or accepted. So it quotes the worst of the recent readings, not the last.
      - alert: IBLinkDegraded
        expr: port:ib_problem:active{problem="link_degraded", severity!="warning"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: &degraded_summary >-
            {{ $port := printf "{cluster=%q,instance=%q,device=%q,port=%q}" $labels.cluster $labels.instance $labels.device $labels.port -}}
            {{ $best := print "port:ib_forgotten_rate_bytes_per_second:max7d" $port -}}
            {{ $rates := print "ib_rate_bytes_per_second" $port "[90s]" -}}
            {{ $rate := print "min(min_over_time(" $rates ") > 0 or max_over_time(" $rates ") > 0) / 125e6" -}}
            {{ $expected := print "max(" $best " or on () max_over_time(ib_expected_rate_bytes_per_second" $port "[90s])) / 125e6" -}}
            {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} runs
            {{ with query (print $rate " unless " $rate " >= " $expected) }}at {{ first . | value }} Gb/s{{ else }}slower than it should{{ end -}}
            {{ with query $expected }}, expected {{ first . | value }} Gb/s{{ end -}}
            {{ with query (print $best " or on () ib_expected_rate_info" $port " offset 1m or on () last_over_time(ib_expected_rate_info" $port "[90s])") }}
            ({{ first . | label "source" }}){{ end -}}
            {{ range query (print "port:ib_neighbor:info" $port) -}}
            ; cabled to {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ end }}
          description: >-
            {{ with query (printf "last_over_time(ib_phy_cause_info{cluster=%q,instance=%q,device=%q,port=%q,problem='link_degraded'}[90s])" $labels.cluster $labels.instance $labels.device $labels.port) -}}
            It is {{ first . | label "cause" }}. Replace it with one that is rated for them.
            {{- else }}Jobs on this node run at the pace of this link. Drain the node, then reseat or swap the cable.{{ end }}
            {{- range query (printf "port:ib_phy_note:info{cluster=%q,instance=%q,device=%q,port=%q}" $labels.cluster $labels.instance $labels.device $labels.port) | sortByLabel "note" }} {{ .Labels.note }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded

      - alert: IBLinkDegraded
        expr: port:ib_problem:active{problem="link_degraded", severity="warning"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: *degraded_summary
          description: >-
            {{ with query (printf "last_over_time(ib_phy_cause_info{cluster=%q,instance=%q,device=%q,port=%q,problem='link_degraded'}[90s])" $labels.cluster $labels.instance $labels.device $labels.port) -}}
            It is {{ first . | label "cause" }}. Replace it with one that is rated for them.
            {{- else }}{{ if query (printf "last_over_time(ib_max_severity_info{cluster=%q,instance=%q,device=%q,port=%q}[1d])" $labels.cluster $labels.instance $labels.device $labels.port) -}}
            The config makes this a side port, so jobs can go on. Reseat or swap the cable.
            {{- else }}That is the full rate of an HDR100 or NDR200 card. If it is one, declare its rate; if not, reseat or swap the cable.{{ end }}{{ end }}
            {{- range query (printf "port:ib_phy_note:info{cluster=%q,instance=%q,device=%q,port=%q}" $labels.cluster $labels.instance $labels.device $labels.port) | sortByLabel "note" }} {{ .Labels.note }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdegraded

      # Each dead link that would page: a host's port that is no side port, or either end
      # of a cable between switches. Its neighbor is a switch that may be the cause. Where none
      # is known, the switch that LLDP, a topology file or the config names stands in.
      - record: link:ib_down:info
        expr: |
          group by (cluster, instance, device, port, neighbor, neighbor_guid) (
            port:ib_neighbor:wanted and on (cluster, instance, device, port) port:ib_problem:active{problem="link_down", severity!="warning"} == 1
            or on (cluster, instance, device, port) label_join(label_join(
              last_over_time(ib_port_switch_info{source!="neighbor"}[5m])
              and on (cluster, instance, device, port) port:ib_problem:active{problem="link_down", severity!="warning"} == 1,
              "neighbor", "", "switch"), "neighbor_guid", "", "switch_id"
            )
            or on (cluster, instance, device, port) port:ib_problem:active{problem="link_down", severity!="warning"} == 1
          )
          or group by (cluster, cable, neighbor, neighbor_guid) (
            last_over_time(ib_fabric_problem{problem="link_down"}[10m])
            and on (cluster, cable) cable:ib_problem:active{problem="link_down", severity="critical"}
            or on (cluster, cable) cable:ib_problem:active{problem="link_down", severity="critical"}
          )

      # Those that died within three minutes, with the name of that switch.
      - record: link:ib_down:recent
        expr: |
          label_replace(label_join(last_over_time(link:ib_down:info[1s]), "switch", "", "neighbor_guid"), "switch", "$1", "neighbor", "(.+)")
          unless on (cluster, instance, device, port, cable) (
            last_over_time(port:ib_problem:active{problem="link_down"}[1h] offset 3m) == 1
            or last_over_time(cable:ib_problem:held{problem="link_down", severity="critical"}[1h] offset 3m) == 1
          )

      # A switch has failed when it has lost four or more hosts or cables. The value
      # ranks the two ends of a cable: first a switch with no live link, then the
      # one that lost more, and on a tie the one that names the cable.
      - record: switch:ib_failed:rank
        expr: |
          (
            count by (cluster, neighbor_guid, switch) (
              group by (cluster, neighbor_guid, switch, instance, cable) (last_over_time(link:ib_down:recent{neighbor_guid!=""}[1s]))
            ) >= 4
          ) + on (cluster, neighbor_guid) group_left () sum by (cluster, neighbor_guid) (
            1e6 * label_join(guid:ib_dark_switch:info, "neighbor_guid", "", "guid")
            or 0.5 * group by (cluster, neighbor_guid) (label_replace(link:ib_down:recent{cable!=""}, "neighbor_guid", "$1", "cable", "(.+):.*"))
            or 0 * link:ib_down:recent
          )

      # Four or more hosts that do not know their switch have lost links: it has no name.
      - record: switch:ib_failed:rank
        labels: {neighbor_guid: unknown}
        expr: |
          0 * (count by (cluster) (
            group by (cluster, instance) (last_over_time(link:ib_down:recent{cable="", neighbor_guid=""}[1s]))
          ) >= 4)

      # Switches that fail within two minutes of each other share one start, whose time is their `outage` label.
      - record: cluster:ib_outage_began:timestamp_seconds
        expr: |
          floor(time() * count_values by (cluster) ("outage", floor(time() * group by (cluster) (last_over_time(switch:ib_failed:rank[1s])))))
          unless on (cluster) last_over_time(switch:ib_failed:rank[2m] offset 1s)

      # Each recent link that a failed switch explains. A host's port that names no
      # switch is put with the largest failure, and so is one that names another if
      # many name none.
      - record: link:ib_failed_switch:info
        expr: |
          group by (cluster, instance, device, port, cable, switch) (
            topk by (cluster, instance, device, port, cable) (1,
              last_over_time(link:ib_down:recent[1s])
              * on (cluster, neighbor_guid, switch) group_left () last_over_time(switch:ib_failed:rank[1s])
            )
            or on (cluster, instance, device, port, cable) (
              last_over_time(link:ib_down:recent{cable="", neighbor_guid=""}[1s])
              or last_over_time(link:ib_down:recent{cable=""}[1s])
                and on (cluster) last_over_time(switch:ib_failed:rank{neighbor_guid="unknown"}[1s])
            ) * on (cluster) group_left (switch) topk by (cluster) (1, max_over_time(switch:ib_failed:rank[1m]))
          )

      # When a link was last put in an outage, which the labels name. A link that
      # dies alone is put in none, unless it was down within the hour: then its host
      # was only away, and it is still in its old one.
      - record: link:ib_outage_joined:timestamp_seconds
        expr: |
          time() * (
            last_over_time(link:ib_failed_switch:info[1s]) * on (cluster) group_left (outage)
              group by (cluster, outage) (topk by (cluster) (1, last_over_time(cluster:ib_outage_began:timestamp_seconds[1d])))
            or on (cluster, instance, device, port, cable) group by (cluster, instance, device, port, cable) (
              last_over_time(link:ib_down:info[1s])
              unless on (cluster, instance, device, port, cable) last_over_time(link:ib_down:info[1h] offset 1s)
            )
          )

      # The dead links of each outage. A link stays in its outage for as long as it is
      # down, so neither old faults nor a later one are taken for part of it.
      - record: link:ib_outage_member:info
        expr: |
          group without () (topk by (cluster, instance, device, port, cable) (1, last_over_time(link:ib_outage_joined:timestamp_seconds[30d])))
          and on (cluster, instance, device, port, cable) last_over_time(link:ib_down:info[1s])

      # When fewer than four are left, the outage is over and they page by themselves.
      - record: link:ib_outage:info
        expr: |
          last_over_time(link:ib_outage_member:info{outage!=""}[1s])
          and on (cluster, outage, switch) count by (cluster, outage, switch) (
            group by (cluster, outage, switch, instance, cable) (last_over_time(link:ib_outage_member:info[1s]))
          ) >= 4

      # The start of each such link's outage.
      - record: link:ib_outage_start:timestamp_seconds
        expr: |
          max without (outage, switch) (
            last_over_time(link:ib_outage:info[1s]) * on (cluster, outage) group_left ()
              max by (cluster, outage) (last_over_time(cluster:ib_outage_began:timestamp_seconds[30d]))
          )

      - alert: IBManyLinksDown
        expr: count by (cluster, outage, switch) (last_over_time(link:ib_outage:info[1s]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $value }} links went down together;
            {{ if $labels.switch -}}
            {{ with query (printf "count(link:ib_outage:info{cluster=%q,outage=%q,switch=%q} and on (instance, device, port, cable) (link:ib_down:info{cluster=%[1]q,neighbor=%[3]q} or link:ib_down:info{cluster=%[1]q,neighbor_guid=%[3]q}))" $labels.cluster $labels.outage $labels.switch) }}{{ first . | value }} {{ end -}}
            cabled to {{ $labels.switch }}
            {{- else }}their switch is not known{{ end }}
          description: >-
            A switch has probably failed or lost power.
            {{- range $i, $port := query (printf "port:ib_problem:active{cluster=%q,problem='link_down'} == 1 and on (instance, device, port) link:ib_outage:info{cluster=%[1]q,outage=%q,switch=%q}" $labels.cluster $labels.outage $labels.switch) | sortByLabel "node" -}}
            {{ if lt $i 8 }}{{ if $i }},{{ else }} Down:{{ end }} {{ .Labels.node }} {{ .Labels.device }} port {{ .Labels.port }}
            {{- else if eq $i 8 }} and more{{ end }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibmanylinksdown

      - alert: IBLinkFlapping
        expr: port:ib_problem:active{problem="link_flapping"} == 1
        for: 3m
        annotations:
          summary: "{{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} lost its link three times within an hour"
          description: >-
            Each loss can kill a job. {{ if eq $labels.severity "critical" }}Drain the node, then clean{{ else }}Clean{{ end }}, reseat or swap the cable.
            {{- range query (printf "port:ib_phy_note:info{cluster=%q,instance=%q,device=%q,port=%q}" $labels.cluster $labels.instance $labels.device $labels.port) | sortByLabel "note" }} {{ .Labels.note }}{{ end }}
          cabled_to: >-
            {{ range query (printf "port:ib_neighbor:info{cluster=%q,instance=%q,device=%q,port=%q}" $labels.cluster $labels.instance $labels.device $labels.port) -}}
            {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ else }}unknown{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkflapping

      # Alertmanager holds back a link that has the `outage` label.
      - alert: IBLinkDown
        expr: |
          (last_over_time(port:ib_problem:active{problem="link_down"}[1s]) == 1)
          * on (cluster, instance, device, port) group_left (outage, switch)
            topk by (cluster, instance, device, port) (1, last_over_time(link:ib_outage:info[1s]))
          or on (cluster, instance, device, port) last_over_time(port:ib_problem:active{problem="link_down"}[1s]) == 1
        for: 2m
        labels:
          port_id: "{{ $labels.node }}/{{ $labels.device }}/{{ $labels.port }}"
        annotations:
          summary: >-
            {{ $labels.node }} {{ $labels.device }} port {{ $labels.port }} is down
            {{- range query (printf "port:ib_neighbor:info{cluster=%q,instance=%q,device=%q,port=%q}" $labels.cluster $labels.instance $labels.device $labels.port) -}}
            ; cabled to {{ or .Labels.neighbor .Labels.neighbor_guid }} port {{ .Labels.neighbor_port }}{{ end }}
          description: >-
            The port has been active before, or the config says that it must be. Check the cable and the switch port.
            {{- range query (printf "port:ib_phy_note:info{cluster=%q,instance=%q,device=%q,port=%q}" $labels.cluster $labels.instance $labels.device $labels.port) | sortByLabel "note" }} {{ .Labels.note }}{{ end }}
          runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#iblinkdown

  # What changes slowly and is costly to read.
  - name: ib-neighbors
    interval: 1m
    rules:
      # The adapters of the exporters' hosts, where some node sweeps.
      - record: guid:ib_adapter:info
        expr: |
          group by (cluster, instance, device, node_guid) (
            last_over_time(ib_device_info[10m]) and on (cluster) last_over_time(ib_fabric_link_info{type="host"}[5m])
          )
          unless on (cluster, instance, device) ib_port_role_info{role="internal"}

      # The far end of each host port: what the host knows, else what a sweep saw.
      - record: port:ib_neighbor:info
        expr: |
          label_join(
            topk by (cluster, instance, device, port) (1,
              group by (cluster, instance, device, port, neighbor, neighbor_guid, neighbor_port) (
                last_over_time(ib_neighbor_info[5m])
                or on (cluster, instance, device, port)
                  group by (cluster, node_guid, port, neighbor, neighbor_guid, neighbor_port) (
                    label_join(last_over_time(ib_fabric_link_info{type="host"}[5m]), "node_guid", "", "guid")
                  )
                  * on (cluster, node_guid) group_left (instance, device) topk by (cluster, node_guid) (1, guid:ib_adapter:info)
              )
            ),
            "cable", ":", "neighbor_guid", "neighbor_port"
          )
