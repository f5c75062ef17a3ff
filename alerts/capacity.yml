# Capacity over time: what `ib_exporter capacity` and the Capacity dashboard read.
# Names are LEVEL:ib_WHAT:sum, where LEVEL is port, node, rail, cable (between switches) or fabric. WHAT counts links
# (ports or cables: all, _down, _degraded, _metered with a used rate, or _measured by a probe), or is a rate:
#   expected, negotiated  what a link should run at, and what it does; 0 while it carries nothing
#   lost                  the difference, link by link, so that a fast link cannot make up for a slow one
#   used                  the busier direction
#   payload, usable       the rate after line encoding, and its sum over the links that have a used rate
#   measured, ceiling     a port's best RDMA write, and the most that its paths can carry
# The rules need a scrape interval of 2 minutes or less. docs/tasks/capacity.md defines the report's figures.
#
# Generated from internal/capacity/definition.go by make generate. Do not edit.
#
# A ruler may store each result an evaluation late. The counted links, their losses and
# their sums are all three rules from the exporter's series, so they still agree.
# Keep the interval below Prometheus's 5-minute lookback, or the series will have holes.
groups:
  - name: ib-capacity
    interval: 3m
    rules:
      # The ports that are cables, with the labels that all other series inherit. In
      # stored series that have no role, virtual functions are left out. An exporter that
      # is scraped twice counts once. topk keeps a join one-to-one while an info label changes.
      - record: port:ib_cable:info
        expr: |
          (
            ib_expected_rate_bytes_per_second > bool 0
            unless ib_port_ignored
            unless ignoring (role) ib_port_role_info{role!="cable"}
            unless ignoring (port) (ib_device_virtual_function unless ignoring (port, role) ib_port_role_info{role="cable"})
            unless ignoring (device, port, node) (
              ib_node_info unless ignoring (node) topk by (cluster, instance) (1, ib_node_info)
            )
          )
          * on (cluster, job, instance, device, port) group_left (network, rail)
            topk by (cluster, job, instance, device, port) (1,
              ib_port_info or on (cluster, job, instance, device, port) ib_expected_rate_bytes_per_second > bool 0
            )
          * on (cluster, job, instance) group_left (node)
            topk by (cluster, job, instance) (1,
              ib_node_info or on (cluster, job, instance) label_join(
                group by (cluster, job, instance) (ib_expected_rate_bytes_per_second), "node", "", "instance"
              )
            )

      # A lost card counts. A port of unknown condition does not: its device is stuck,
      # or its host has just booted.
      - record: port:ib_expected_bytes_per_second:sum
        expr: |
          (
            port:ib_cable:info
            unless ignoring (node, network, rail) (
              ib_expected_rate_bytes_per_second unless ib_rate_bytes_per_second
                unless on (cluster, job, instance, device) ib_problem{problem=~"device_(missing|failed)"} == 1
              or (ib_state_id < 4 and on (cluster, job, instance) ib_boot_grace == 1)
            )
          ) * ignoring (node, network, rail) group_left () ib_expected_rate_bytes_per_second

      # A port that waits for a subnet manager has a rate but carries nothing. A lost card has no rate.
      - record: port:ib_negotiated_bytes_per_second:sum
        expr: |
          (
            port:ib_cable:info
            unless ignoring (node, network, rail) (
              ib_expected_rate_bytes_per_second unless ib_rate_bytes_per_second
                unless on (cluster, job, instance, device) ib_problem{problem=~"device_(missing|failed)"} == 1
              or (ib_state_id < 4 and on (cluster, job, instance) ib_boot_grace == 1)
            )
          ) * ignoring (node, network, rail) group_left () (
            ib_rate_bytes_per_second unless ib_state_id < 4
            or 0 * ib_expected_rate_bytes_per_second
          )

      # The ports that count.
      - record: port:ib_ports:sum
        expr: |
          port:ib_negotiated_bytes_per_second:sum >= bool 0

      # Present only while a port falls short, so a year of it is small.
      - record: port:ib_lost_bytes_per_second:sum
        expr: |
          label_replace(port:ib_expected_bytes_per_second:sum and port:ib_negotiated_bytes_per_second:sum == 0, "loss", "down", "", "")
          or label_replace(port:ib_expected_bytes_per_second:sum - (port:ib_negotiated_bytes_per_second:sum > 0) > 0, "loss", "degraded", "", "")

      # Per node and network, with the labels of the scrape target.
      - record: node:ib_ports:sum
        expr: |
          sum without (device, port, rail) (port:ib_negotiated_bytes_per_second:sum >= bool 0)
      - record: node:ib_ports_down:sum
        expr: |
          sum without (device, port, rail) (port:ib_negotiated_bytes_per_second:sum == bool 0)
      - record: node:ib_ports_degraded:sum
        expr: |
          sum without (device, port, rail) ((port:ib_negotiated_bytes_per_second:sum > bool 0) * (port:ib_negotiated_bytes_per_second:sum < bool port:ib_expected_bytes_per_second:sum))
      - record: node:ib_expected_bytes_per_second:sum
        expr: |
          sum without (device, port, rail) (port:ib_expected_bytes_per_second:sum)
      - record: node:ib_negotiated_bytes_per_second:sum
        expr: |
          sum without (device, port, rail) (port:ib_negotiated_bytes_per_second:sum)
      - record: node:ib_lost_bytes_per_second:sum
        expr: |
          sum without (device, port, rail) (clamp_min(port:ib_expected_bytes_per_second:sum - port:ib_negotiated_bytes_per_second:sum, 0))

      # Per rail. Their number does not grow with the fleet; add them up for a network.
      - record: rail:ib_ports:sum
        expr: |
          sum by (cluster, job, network, rail) (port:ib_negotiated_bytes_per_second:sum >= bool 0)
      - record: rail:ib_ports_down:sum
        expr: |
          sum by (cluster, job, network, rail) (port:ib_negotiated_bytes_per_second:sum == bool 0)
      - record: rail:ib_ports_degraded:sum
        expr: |
          sum by (cluster, job, network, rail) ((port:ib_negotiated_bytes_per_second:sum > bool 0) * (port:ib_negotiated_bytes_per_second:sum < bool port:ib_expected_bytes_per_second:sum))
      - record: rail:ib_expected_bytes_per_second:sum
        expr: |
          sum by (cluster, job, network, rail) (port:ib_expected_bytes_per_second:sum)
      - record: rail:ib_negotiated_bytes_per_second:sum
        expr: |
          sum by (cluster, job, network, rail) (port:ib_negotiated_bytes_per_second:sum)
      - record: rail:ib_lost_bytes_per_second:sum
        expr: |
          sum by (cluster, job, network, rail) (clamp_min(port:ib_expected_bytes_per_second:sum - port:ib_negotiated_bytes_per_second:sum, 0))

  # Traffic is a 5-minute rate, and a port is probed every 15.
  - name: ib-capacity-use
    interval: 3m
    rules:
      # The busier direction of a link that is up. A counter stuck at its maximum would read as idle.
      - record: port:ib_used_bytes_per_second:sum
        expr: |
          port:ib_cable:info * ignoring (node, network, rail) group_left () (
            max without (direction) (
              rate(ib_port_data_received_bytes_total[5m])
              or label_replace(rate(ib_port_data_transmitted_bytes_total[5m]), "direction", "sent", "", "")
            )
            and ib_payload_rate_bytes_per_second > 0
            unless ib_state_id < 4
            unless ignoring (counter) ib_saturated{counter=~"port_(xmit|rcv)_data(_64)?"}
          )

      # After line encoding. The sums call it usable, for the ports that have a used rate.
      - record: port:ib_payload_bytes_per_second:sum
        expr: |
          port:ib_cable:info * ignoring (node, network, rail) group_left () ib_payload_rate_bytes_per_second

      # A TCP probe measures the IP stack, not the port.
      - record: port:ib_measured_bytes_per_second:sum
        expr: |
          port:ib_cable:info * on (cluster, job, instance, device, port) group_left ()
            max by (cluster, job, instance, device, port) (ib_probe_best_bandwidth_bytes_per_second{transport="rdma", op="write"})
          and on (cluster, job, instance, device, port) ib_probe_expected_bandwidth_bytes_per_second{transport="rdma"}

      # The best ceiling among the same ports' paths.
      - record: port:ib_ceiling_bytes_per_second:sum
        expr: |
          port:ib_cable:info * on (cluster, job, instance, device, port) group_left ()
            max by (cluster, job, instance, device, port) (ib_probe_expected_bandwidth_bytes_per_second{transport="rdma"})
          and on (cluster, job, instance, device, port) ib_probe_best_bandwidth_bytes_per_second{transport="rdma", op="write"}

      # Per node and network, with the labels of the scrape target.
      - record: node:ib_ports_metered:sum
        expr: |
          sum without (device, port, rail) (port:ib_used_bytes_per_second:sum >= bool 0)
      - record: node:ib_used_bytes_per_second:sum
        expr: |
          sum without (device, port, rail) (port:ib_used_bytes_per_second:sum)
      - record: node:ib_usable_bytes_per_second:sum
        expr: |
          sum without (device, port, rail) (port:ib_payload_bytes_per_second:sum and port:ib_used_bytes_per_second:sum)
      - record: node:ib_ports_measured:sum
        expr: |
          sum without (device, port, rail) (port:ib_measured_bytes_per_second:sum >= bool 0)
      - record: node:ib_measured_bytes_per_second:sum
        expr: |
          sum without (device, port, rail) (port:ib_measured_bytes_per_second:sum)
      - record: node:ib_ceiling_bytes_per_second:sum
        expr: |
          sum without (device, port, rail) (port:ib_ceiling_bytes_per_second:sum)

      # Per rail. Their number does not grow with the fleet; add them up for a network.
      - record: rail:ib_ports_metered:sum
        expr: |
          sum by (cluster, job, network, rail) (port:ib_used_bytes_per_second:sum >= bool 0)
      - record: rail:ib_used_bytes_per_second:sum
        expr: |
          sum by (cluster, job, network, rail) (port:ib_used_bytes_per_second:sum)
      - record: rail:ib_usable_bytes_per_second:sum
        expr: |
          sum by (cluster, job, network, rail) (port:ib_payload_bytes_per_second:sum and port:ib_used_bytes_per_second:sum)
      - record: rail:ib_ports_measured:sum
        expr: |
          sum by (cluster, job, network, rail) (port:ib_measured_bytes_per_second:sum >= bool 0)
      - record: rail:ib_measured_bytes_per_second:sum
        expr: |
          sum by (cluster, job, network, rail) (port:ib_measured_bytes_per_second:sum)
      - record: rail:ib_ceiling_bytes_per_second:sum
        expr: |
          sum by (cluster, job, network, rail) (port:ib_ceiling_bytes_per_second:sum)

  # Cables between two switches, which only --collector.fabric sees. A host's cable
  # is counted above. Each counts once, however many ends and sweepers report it.
  - name: ib-capacity-fabric
    interval: 3m
    rules:
      # The ends whose rate a recent sweep knows. An exporter serves its last result
      # for ever, so an old one must become a gap.
      - record: end:ib_cable_ends:sum
        expr: |
          (ib_fabric_expected_rate_bytes_per_second > bool 0 and ib_fabric_rate_bytes_per_second)
          * on (cluster, job, instance, guid, port) group_left (cable)
            topk by (cluster, job, instance, guid, port) (1, ib_fabric_link_info{link_type="switch"})
          and on (cluster, job, instance) ib_fabric_sweep_age_seconds < 5 * ib_fabric_sweep_interval_seconds

      - record: cable:ib_expected_bytes_per_second:sum
        expr: |
          max by (cluster, cable) (end:ib_cable_ends:sum * ignoring (cable) group_left () ib_fabric_expected_rate_bytes_per_second)

      - record: cable:ib_negotiated_bytes_per_second:sum
        expr: |
          max by (cluster, cable) (end:ib_cable_ends:sum * ignoring (cable) group_left () (
            (ib_fabric_rate_bytes_per_second unless on (cluster, job, instance, guid, port) ib_fabric_link_info{state=~"INIT|ARMED"})
            or 0 * ib_fabric_rate_bytes_per_second
          ))

      # Names a cable from the end that its cable label stands for.
      - record: cable:ib_cables:sum
        expr: |
          (
            topk by (cluster, cable) (1,
              group by (cluster, cable, name, port, neighbor, neighbor_port) (
                label_join(ib_fabric_link_info{link_type="switch"}, "cable", ":", "guid", "port")
                and ib_fabric_link_info{link_type="switch"}
                and on (cluster, job, instance, cable) end:ib_cable_ends:sum
              )
            )
          ) and on (cluster, cable) cable:ib_negotiated_bytes_per_second:sum

      - record: cable:ib_lost_bytes_per_second:sum
        expr: |
          (
            label_replace(cable:ib_expected_bytes_per_second:sum and cable:ib_negotiated_bytes_per_second:sum == 0, "loss", "down", "", "")
            or label_replace(cable:ib_expected_bytes_per_second:sum - (cable:ib_negotiated_bytes_per_second:sum > 0) > 0, "loss", "degraded", "", "")
          ) * on (cluster, cable) group_left (name, port, neighbor, neighbor_port) (
            topk by (cluster, cable) (1,
              group by (cluster, cable, name, port, neighbor, neighbor_port) (
                label_join(ib_fabric_link_info{link_type="switch"}, "cable", ":", "guid", "port")
                and ib_fabric_link_info{link_type="switch"}
                and on (cluster, job, instance, cable) end:ib_cable_ends:sum
              )
            )
          )

      # Each end transmits one direction; the busier one counts.
      - record: cable:ib_used_bytes_per_second:sum
        expr: |
          max by (cluster, cable) (end:ib_cable_ends:sum * ignoring (cable) group_left () (
            rate(ib_fabric_port_data_transmitted_bytes_total[5m])
            and ib_fabric_payload_rate_bytes_per_second > 0
            unless on (cluster, job, instance, guid, port) ib_fabric_link_info{state=~"INIT|ARMED"}
            unless ignoring (counter) ib_fabric_saturated{counter="port_xmit_data"}
          ))

      - record: cable:ib_payload_bytes_per_second:sum
        expr: |
          max by (cluster, cable) (end:ib_cable_ends:sum * ignoring (cable) group_left () ib_fabric_payload_rate_bytes_per_second)

      # Per cluster.
      - record: fabric:ib_cables:sum
        expr: |
          sum by (cluster) (cable:ib_negotiated_bytes_per_second:sum >= bool 0)
      - record: fabric:ib_cables_down:sum
        expr: |
          sum by (cluster) (cable:ib_negotiated_bytes_per_second:sum == bool 0)
      - record: fabric:ib_cables_degraded:sum
        expr: |
          sum by (cluster) ((cable:ib_negotiated_bytes_per_second:sum > bool 0) * (cable:ib_negotiated_bytes_per_second:sum < bool cable:ib_expected_bytes_per_second:sum))
      - record: fabric:ib_expected_bytes_per_second:sum
        expr: |
          sum by (cluster) (cable:ib_expected_bytes_per_second:sum)
      - record: fabric:ib_negotiated_bytes_per_second:sum
        expr: |
          sum by (cluster) (cable:ib_negotiated_bytes_per_second:sum)
      - record: fabric:ib_lost_bytes_per_second:sum
        expr: |
          sum by (cluster) (clamp_min(cable:ib_expected_bytes_per_second:sum - cable:ib_negotiated_bytes_per_second:sum, 0))
      - record: fabric:ib_cables_metered:sum
        expr: |
          sum by (cluster) (cable:ib_used_bytes_per_second:sum >= bool 0)
      - record: fabric:ib_used_bytes_per_second:sum
        expr: |
          sum by (cluster) (cable:ib_used_bytes_per_second:sum)
      - record: fabric:ib_usable_bytes_per_second:sum
        expr: |
          sum by (cluster) (cable:ib_payload_bytes_per_second:sum and cable:ib_used_bytes_per_second:sum)
