# A host whose state file does not outlive a reboot takes whatever it boots with
# for normal. Prometheus remembers for it; links.yml turns a shortfall into the
# usual IBLinkDegraded, IBLinkDown and IBDeviceMissing.
#
# Only such hosts are recorded, and the week is read from hourly maxima, so the
# cost is nil for other fleets and small for these.
groups:
  - name: ib-diskless
    interval: 1m
    rules:
      - record: port:ib_diskless_rate_bytes_per_second:max
        expr: |
          max by (cluster, instance, device, port) (
            ib_rate_bytes_per_second and on (cluster, instance) ib_history_persistent == 0
            unless on (cluster, instance, device, port) ib_port_role_info{role!="cable"}
          )

      # The best rate of the week, where the exporter no longer insists on it.
      # A rate in the config wins, as it does in the exporter.
      - record: port:ib_forgotten_rate_bytes_per_second:max7d
        labels: {source: 7-day best}
        expr: |
          (
            max_over_time(port:ib_diskless_rate_bytes_per_second:max1h[7d])
              > max_over_time(port:ib_diskless_rate_bytes_per_second:max[2h])
            or max_over_time(port:ib_diskless_rate_bytes_per_second:max[2h])
          )
          > on (cluster, instance, device, port) (
            max by (cluster, instance, device, port) (
              last_over_time(ib_expected_rate_bytes_per_second[10m])
              and on (cluster, instance) last_over_time(ib_history_persistent[10m]) == 0
              unless ignoring (source) last_over_time(ib_expected_rate_info{source="siblings"}[10m])
            )
            or 0 * last_over_time(port:ib_diskless_rate_bytes_per_second:max1h[1d])
            or 0 * last_over_time(port:ib_diskless_rate_bytes_per_second:max[10m])
          )
          unless on (cluster, instance) last_over_time(ib_history_persistent[10m]) == 1
          unless on (cluster, instance, device, port) last_over_time(ib_expected_rate_info{source="config"}[10m])

      # Virtual functions come and go with their guests, so they do not count. A
      # function that a container, a guest or the cloud has taken still does.
      - record: instance:ib_diskless_devices:count
        expr: |
          max by (cluster, instance) (
            (ib_devices - count without (device) (ib_device_virtual_function) or ib_devices)
            + (ib_devices_elsewhere or 0 * ib_devices)
            and ib_history_persistent == 0
          )

      # Those among them that have ports, but no cable.
      - record: instance:ib_diskless_devices:count
        labels: {role: other}
        expr: |
          count by (cluster, instance) (
            group by (cluster, instance, device) (ib_port_role_info{role!="cable"}) and on (cluster, instance, device) ib_device_up
            unless on (cluster, instance, device) (ib_port_role_info{role="cable"} or ib_device_virtual_function)
          )
          and on (cluster, instance) ib_history_persistent == 0
          or 0 * group by (cluster, instance) (ib_history_persistent == 0)

      # Those that have only side ports.
      - record: instance:ib_diskless_devices:count
        labels: {role: side}
        expr: |
          count by (cluster, instance) (
            group by (cluster, instance, device) (ib_max_severity_info{port="", device!~"|rule .+"})
            unless on (cluster, instance, device) ib_device_virtual_function
          )
          and on (cluster, instance) ib_history_persistent == 0
          or 0 * group by (cluster, instance) (ib_history_persistent == 0)

      - record: instance:ib_diskless_devices:max7d
        expr: |
          max_over_time(instance:ib_diskless_devices:max1h[7d]) > max_over_time(instance:ib_diskless_devices:count[2h])
          or max_over_time(instance:ib_diskless_devices:count[2h])

      # How many fewer devices a host has than at its best, those without a cable aside.
      - record: instance:ib_diskless_devices:lost
        expr: |
          instance:ib_diskless_devices:max7d{role=""} - last_over_time(instance:ib_diskless_devices:count{role=""}[10m])
          - ignoring (role) (
            instance:ib_diskless_devices:max7d{role="other"} - last_over_time(instance:ib_diskless_devices:count{role="other"}[10m])
          )

      # Hosts where every lost device is a side device: one that has gone from
      # the count above, or that the exporter still reports as a warning.
      - record: instance:ib_diskless_side_lost:info
        expr: |
          (instance:ib_diskless_devices:lost > 0) <= on (cluster, instance) sum by (cluster, instance) (
            instance:ib_diskless_devices:max7d{role="side"} - last_over_time(instance:ib_diskless_devices:count{role="side"}[10m])
            or group by (cluster, instance, device) (
              port:ib_problem:served{problem=~"device_(missing|failed)", severity="warning", device!~"rule .+"}
            )
          )

  - name: ib-diskless-hourly
    interval: 1h
    rules:
      - record: port:ib_diskless_rate_bytes_per_second:max1h
        expr: max_over_time(port:ib_diskless_rate_bytes_per_second:max[2h])
      - record: instance:ib_diskless_devices:max1h
        expr: max_over_time(instance:ib_diskless_devices:count[2h])
