# What the other files know of a node and its cables. docs/development/architecture.md explains the conventions.
groups:
  - name: ib-base
    interval: 1m
    rules:
      # Each exporter that answers or lately did, with the labels that its alerts get.
      - record: instance:ib_node:info
        expr: |
          topk by (cluster, instance) (1,
            group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (
              ib_node_info or on (cluster, instance) last_over_time(ib_node_info[10m])
            )
          )

      # The far end of each host port, and its switch: what the host knows, else what a sweep saw.
      # A port whose switch is only declared has no neighbor. neighbor and neighbor_port are worded as in the pages.
      - record: port:ib_neighbor:info
        expr: |
          topk by (cluster, instance, device, port) (1,
            group by (cluster, instance, device, port, neighbor, neighbor_guid, neighbor_port, switch, cable) (label_replace(label_replace(label_join(
              label_replace(label_join(
                last_over_time(ib_neighbor_faceplate_info[5m])
                or on (cluster, instance, device, port) last_over_time(ib_neighbor_info[5m])
                or on (cluster, instance, device, port)
                  group by (cluster, node_guid, port, neighbor, neighbor_guid, neighbor_port) (
                    label_join(last_over_time(ib_fabric_link_info{type="host"}[5m]), "node_guid", "", "guid")
                  )
                  * on (cluster, node_guid) group_left (instance, device) topk by (cluster, node_guid) (1,
                    last_over_time(ib_device_info[10m])
                    unless on (cluster, instance, device) ib_port_role_info{role="internal"}
                  ),
                "switch", "", "neighbor_guid"), "switch", "$1", "neighbor", "(.+)"
              ),
              "cable", ":", "neighbor_guid", "neighbor_port"
            ), "neighbor_port", "$1", "port_name", "(.+)"), "neighbor", "$1$2", "neighbor", "MF0;(.+):[^:/]+/U1(.*)"))
            or on (cluster, instance, device, port) group by (cluster, instance, device, port, switch) (
              last_over_time(ib_port_switch_info{source!="neighbor"}[5m])
            )
          )

  - name: ib-problems-now
    interval: 3m
    rules:
      # For your own queries; no alert reads it. It is 1 while a problem is reported, or has alerted and its exporter
      # cannot say more. It is 0 for a day after a problem that alerted is over.
      - record: port:ib_problem:active
        expr: |
          group without (job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash) (ib_problem == 1)
          * on (cluster, instance) group_left (node) topk by (cluster, instance) (1, instance:ib_node:info)
          or on (cluster, instance, device, port, problem) group without (switch) (
            port:ib_incident:open unless on (cluster, instance, device, port, problem) ib_incident
          )
          or on (cluster, instance, device, port, problem)
            0 * group without (switch) (last_over_time(port:ib_incident_seen:timestamp_seconds[1d]))
