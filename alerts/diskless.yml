# A node that has lost its history takes whatever it boots with for normal: it is diskless, on an overlay, or re-imaged.
# So Prometheus takes notes on every node. A node whose last note is below its best of the week has a shortfall, which
# incidents.yml turns into the usual IBLinkDegraded, IBLinkDown or IBDeviceMissing.
#
# A note is taken only of what has been steady for two minutes, so the last one stands through reboots and failed scrapes.
# To keep a week of them cheap, they are taken once an hour, and for ten minutes after a start, a reload or a change.
groups:
  - name: ib-diskless
    interval: 1m
    rules:
      # The rate of each cable with which the exporter finds no fault, or else the rate that it has wanted back for an
      # hour. A bond is 1 if it is up. A port whose rate the config declares, or that it ignores, is -1.
      - record: port:ib_rate_bytes_per_second:noted
        expr: |
          max without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash, source, problem, severity) (
            -ib_expected_rate_info{source="config"} or -ib_port_ignored
            or on (cluster, instance, device, port) (
              sgn(ib_netdev_bond_members_up)
              or on (cluster, instance, device, port) ib_incident_wanted_rate_bytes_per_second{severity="critical"} and ib_incident offset 1h == 1
            )
            or on (cluster, instance, device, port) (
              ib_rate_bytes_per_second
              unless on (cluster, instance, device, port) (
                ib_problem_since_timestamp_seconds{problem=~"link_down|link_degraded|bond_degraded"}
                or ib_incident{severity="critical"} == 1
              )
            )
          )
          and on (cluster, instance, device, port) (
            changes(ib_rate_bytes_per_second[10m]) > 0 or ib_hold offset 10m or ib_incident == 0
            or ib_port_role_info{role="cable"} and on (cluster, instance) (
              ib_history_age_seconds
              unless on (cluster, instance) (
                ib_config_last_reload_success_timestamp_seconds == ib_config_last_reload_success_timestamp_seconds offset 10m
                unless ib_boot_grace offset 10m == 1
                unless minute(timestamp(ib_history_age_seconds)) == 0
              )
            )
          )
          and on (cluster, instance) ib_history_age_seconds > ib_history_age_seconds offset 2m
          unless on (cluster, instance, device, port) (
            changes(ib_rate_bytes_per_second[2m]) > 0 or ib_port_role_info{role!="cable"}
            or ib_hold unless ib_port_accepted_age_seconds
            or ib_rate_bytes_per_second == 0 and on (cluster, instance) max_over_time(ib_boot_grace[2m]) == 1
          )

      # The age of each node's history, its adapters, and those of them that have only side ports. Virtual functions
      # and devices without a cable do not count. A function that a container, a guest or the cloud has taken does.
      - record: instance:ib_inventory:noted
        expr: |
          max without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
            label_replace(ib_history_age_seconds, "of", "history", "", "")
            or (
              label_replace(
                ib_devices + (ib_devices_elsewhere or 0 * ib_devices) - on (cluster, job, instance) group_left () (
                  count by (cluster, job, instance) (group by (cluster, job, instance, device) (
                    ib_device_virtual_function
                    or ib_port_role_info{role!="cable"} unless on (cluster, instance, device) ib_port_role_info{role="cable"}
                  ))
                  or 0 * group by (cluster, job, instance) (ib_devices)
                ), "of", "devices", "", ""
              )
              or label_replace(
                count without (device, port, severity) (
                  ib_max_severity_info{port="", device!~"|rule .+"} unless on (cluster, instance, device) ib_device_virtual_function
                ) or 0 * ib_devices, "of", "side devices", "", ""
              )
            )
            unless on (cluster, instance) (
              max_over_time(ib_boot_grace[2m]) == 1 or changes(ib_devices[2m]) > 0 or ib_hold == 1
              or ib_problem_since_timestamp_seconds{problem=~"device_.+"}
            )
          )
          and on (cluster, instance) (
            changes(ib_devices[10m]) > 0
            or ib_history_age_seconds
            unless on (cluster, instance) (
              ib_config_last_reload_success_timestamp_seconds == ib_config_last_reload_success_timestamp_seconds offset 10m
              unless ib_boot_grace offset 10m == 1
              unless minute(timestamp(ib_history_age_seconds)) == 0
            )
          )
          and on (cluster, instance) ib_history_age_seconds > ib_history_age_seconds offset 2m

      # The rate that a person has accepted with `forget`, which takes the place of the week's best. It follows a later
      # repair, but more slowly than the notes do. The series without a device says that a lost adapter was accepted.
      - record: port:ib_accepted_rate_bytes_per_second:noted
        expr: |
          max by (cluster, instance, device, port) (
            min_over_time(ib_rate_bytes_per_second[6m]) and (
              ib_port_accepted_age_seconds unless ib_port_accepted_age_seconds > ib_port_accepted_age_seconds offset 5m
              or ib_port_accepted_age_seconds and changes(ib_rate_bytes_per_second[10m]) > 0
                unless changes(ib_rate_bytes_per_second[6m]) > 0
                unless on (cluster, instance, device, port) (ib_problem_since_timestamp_seconds or ib_incident == 1)
            )
          )
          or 0 * group by (cluster, instance) (
            ib_port_accepted_age_seconds
            unless ib_port_accepted_age_seconds > ib_port_accepted_age_seconds offset 5m
            unless on (cluster, instance, device) ib_device_up
          )

      # Each port and node that is short of its best, if its history has begun anew within the week. gbps is the port's
      # last note. While a node is silent its series lack `node`, and incidents.yml keeps their earlier labels.
      #
      # Earlier rules recorded the max1h series for diskless nodes. It is wrong for a bond, and where a port's rate file is.
      - record: port:ib_shortfall:timestamp_seconds
        expr: |
          time() * label_replace(
            (
              label_replace(label_replace(
                count_values without () ("gbps", (
                  (last_over_time(port:ib_rate_bytes_per_second:noted[7d]) >= 0) < on (cluster, instance, device, port) group_left () (
                    last_over_time(port:ib_accepted_rate_bytes_per_second:noted[8d])
                    or max by (cluster, instance, device, port) (
                      max_over_time(port:ib_rate_bytes_per_second:noted[7d])
                      or label_replace(max_over_time(port:ib_diskless_rate_bytes_per_second:max1h[7d]), "by", "earlier rules", "", "")
                        unless on (cluster, instance, device, port) (
                          last_over_time(ib_netdev_bond_members[1h]) or last_over_time(ib_reported_rate_bytes_per_second[1h])
                        )
                    )
                  )
                ) / 125e6),
                "problem", "link_degraded", "", ""), "problem", "link_down", "gbps", "0"
              )
              * on (cluster, instance, device, port) group_left (switch, severity) topk by (cluster, instance, device, port) (1,
                ib_max_severity_info * on (cluster, instance, device, port) group_left (switch) topk by (cluster, instance, device, port) (1, port:ib_neighbor:info)
                or on (cluster, instance, device, port) ib_max_severity_info
                or on (cluster, instance, device, port) port:ib_neighbor:info
                or on (cluster, instance, device, port) last_over_time(port:ib_rate_bytes_per_second:noted[7d]) ^ 0
              )
              or label_replace(group without (of) (
                label_replace(
                  (
                    max_over_time(instance:ib_inventory:noted{of="devices"}[7d]) - last_over_time(instance:ib_inventory:noted{of="devices"}[7d]) > 0
                  ) <= ignoring (of) (
                    max_over_time(instance:ib_inventory:noted{of="side devices"}[7d]) - last_over_time(instance:ib_inventory:noted{of="side devices"}[7d])
                  ), "severity", "warning", "", ""
                )
                or on (cluster, instance)
                  last_over_time(instance:ib_inventory:noted{of="devices"}[7d]) < max_over_time(instance:ib_inventory:noted{of="devices"}[7d])
              ), "problem", "device_missing", "", "")
              unless on (cluster, instance) last_over_time(port:ib_accepted_rate_bytes_per_second:noted{device=""}[8d])
            )
            * on (cluster, instance) group_left (node) topk by (cluster, instance) (1,
              ib_node_info or on (cluster, instance) group by (cluster, instance) (last_over_time(instance:ib_inventory:noted{of="history"}[7d]))
            )
            and on (cluster, instance) (
              resets(instance:ib_inventory:noted{of="history"}[7d]) > 0
              or last_over_time(instance:ib_diskless_devices:max1h{role=""}[7d])
            ),
            "severity", "critical", "severity", ""
          )
