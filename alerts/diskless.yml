# A host whose state file does not outlive a reboot takes whatever it boots with
# for normal. Prometheus remembers for it; links.yml turns a shortfall into the
# usual IBLinkDegraded, IBLinkDown and IBDeviceMissing.
#
# Only such hosts are recorded, and the week is read from hourly maxima, so the
# cost is nil for other fleets and small for these.
groups:
  - name: ib-diskless
    rules:
      - record: port:ib_diskless_rate_bytes_per_second:max
        expr: max by (instance, device, port) (ib_rate_bytes_per_second and on (instance) ib_history_persistent == 0)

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
          > on (instance, device, port) (
            max by (instance, device, port) (
              ib_expected_rate_bytes_per_second and ignoring (source) ib_expected_rate_info{source!="siblings"}
            )
            or port:ib_diskless_rate_bytes_per_second:max * 0
          )
          and on (instance) ib_history_persistent == 0
          unless on (instance, device, port) ib_expected_rate_info{source="config"}

      # Virtual functions come and go with their guests, so they do not count.
      - record: instance:ib_diskless_devices:count
        expr: |
          max by (instance) (
            (ib_devices - count without (device) (ib_device_virtual_function) or ib_devices)
            and ib_history_persistent == 0
          )

      - record: instance:ib_diskless_devices:max7d
        expr: |
          max_over_time(instance:ib_diskless_devices:max1h[7d]) > max_over_time(instance:ib_diskless_devices:count[2h])
          or max_over_time(instance:ib_diskless_devices:count[2h])

  - name: ib-diskless-hourly
    interval: 1h
    rules:
      - record: port:ib_diskless_rate_bytes_per_second:max1h
        expr: max_over_time(port:ib_diskless_rate_bytes_per_second:max[2h])
      - record: instance:ib_diskless_devices:max1h
        expr: max_over_time(instance:ib_diskless_devices:count[2h])
