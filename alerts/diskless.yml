# A node that has lost its history takes whatever it boots with for normal: it is diskless, on an overlay, or re-imaged.
# So Prometheus takes notes of what each exporter calls settled. A node whose last note is below its best of the week has
# a shortfall, which incidents.yml turns into the usual IBLinkDegraded, IBLinkDown or IBDeviceMissing.
#
# To keep a week of notes cheap, a value is noted once an hour, and for ten minutes after it appears or changes.
#
# The memory starts when these rules are loaded, and goes by device names. For 8 days after a node has forgotten a
# `forget`, it misses a better rate or count that is first reached in a later boot.
groups:
  - name: ib-diskless
    interval: 1m
    rules:
      - record: port:ib_rate_bytes_per_second:noted
        expr: |
          max without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
            ib_settled_rate_bytes_per_second
            unless (
              changes(ib_settled_rate_bytes_per_second[10m]) == 0
              and ib_settled_rate_bytes_per_second offset 10m
              and minute(timestamp(ib_settled_rate_bytes_per_second)) != 0
            )
          )

      # The same for each node's adapters. The age of its history is noted too, to show whether that has begun anew.
      - record: instance:ib_inventory:noted
        expr: |
          max without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
            ib_settled_devices
            unless (changes(ib_settled_devices[10m]) == 0 and ib_settled_devices offset 10m and minute(timestamp(ib_settled_devices)) != 0)
            or label_replace(
              ib_history_age_seconds
              unless (resets(ib_history_age_seconds[10m]) == 0 and ib_history_age_seconds offset 10m and minute(timestamp(ib_history_age_seconds)) != 0),
              "of", "history", "", ""
            )
            # For each adapter that had a critical incident on a port today, 1 if the node answers without it, else 0.
            or label_replace(
              (
                0 * group by (cluster, instance, device) (ib_device_up)
                or group by (cluster, instance, device) (last_over_time(ib_incident{port!="", severity="critical"}[1d]))
                  and on (cluster, instance) ib_boot_grace == 0
              )
              and on (cluster, instance, device) last_over_time(ib_incident{port!="", severity="critical"}[1d]),
              "of", "gone", "", ""
            )
          )

      # Each port that is slower than a person last accepted, or else than its best. gbps is its last note.
      # While a node is silent its series lack `node`, and incidents.yml keeps their earlier labels.
      - record: port:ib_shortfall:timestamp_seconds
        expr: |
          time() * label_replace(label_replace(label_replace(
            count_values without (of) ("gbps", (
              (last_over_time(port:ib_rate_bytes_per_second:noted{of="port"}[7d]) >= 0) < on (cluster, instance, device, port) group_left () (
                max by (cluster, instance, device, port) (last_over_time(port:ib_rate_bytes_per_second:noted{of="accepted"}[8d]))
                or max by (cluster, instance, device, port) (
                  max_over_time(port:ib_rate_bytes_per_second:noted{of="port"}[7d])
                  # Earlier rules recorded this for diskless nodes. It is wrong for a bond, and where a port's rate file is.
                  or max_over_time(port:ib_diskless_rate_bytes_per_second:max1h[7d]) unless on (cluster, instance, device, port) (
                    last_over_time(ib_netdev_bond_members[1h]) or last_over_time(ib_reported_rate_bytes_per_second[1h])
                  )
                )
              )
            ) / 125e6)
            # Add the switch if it is known, and the severity of a side port.
            * on (cluster, instance, device, port) group_left (switch, severity) topk by (cluster, instance, device, port) (1,
              ib_max_severity_info * on (cluster, instance, device, port) group_left (switch) topk by (cluster, instance, device, port) (1, port:ib_neighbor:info)
              or on (cluster, instance, device, port) ib_max_severity_info
              or on (cluster, instance, device, port) port:ib_neighbor:info
              or on (cluster, instance, device, port) last_over_time(port:ib_rate_bytes_per_second:noted{of="port"}[7d]) ^ 0
            ),
            "problem", "link_degraded", "", ""), "problem", "link_down", "gbps", "0"), "severity", "critical", "severity", ""
          )
          * on (cluster, instance) group_left (node) topk by (cluster, instance) (1,
            ib_node_info or on (cluster, instance) label_join(ib_history_age_seconds ^ 0, "node", "", "instance")
            or on (cluster, instance) last_over_time(instance:ib_inventory:noted{of="history"}[7d]) ^ 0
          )
          # Only on a node that has forgotten its past within the week.
          and on (cluster, instance) (
            resets(instance:ib_inventory:noted{of="history"}[7d]) > 0 or last_over_time(instance:ib_diskless_devices:max1h{role=""}[7d])
          )

      # The same for each node that has too few adapters. It is a warning if only side adapters are missing.
      - record: port:ib_shortfall:timestamp_seconds
        labels: {problem: device_missing}
        expr: |
          time() * group without (of) (
            label_replace(
              last_over_time(instance:ib_inventory:noted{of="main"}[7d]) < max_over_time(instance:ib_inventory:noted{of="main"}[7d]),
              "severity", "critical", "", ""
            )
            or on (cluster, instance) label_replace(last_over_time(instance:ib_inventory:noted{of="main"}[7d]), "severity", "warning", "", "")
          )
          * on (cluster, instance) group_left (node) topk by (cluster, instance) (1,
            ib_node_info or on (cluster, instance) label_join(ib_history_age_seconds ^ 0, "node", "", "instance")
            or on (cluster, instance) last_over_time(instance:ib_inventory:noted{of="history"}[7d]) ^ 0
          )
          and on (cluster, instance) last_over_time(instance:ib_inventory:noted{of="all"}[7d]) < ignoring (of) (
            last_over_time(instance:ib_inventory:noted{of="accepted"}[8d])
            or ignoring (of) max_over_time(instance:ib_inventory:noted{of="all"}[7d])
          )
          and on (cluster, instance) resets(instance:ib_inventory:noted{of="history"}[7d]) > 0
