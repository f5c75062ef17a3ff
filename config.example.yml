# ib_exporter needs no config file. Write one to declare what links should be,
# or to accept a deliberate exception. One file can serve a whole fleet.
#
#   check it:  ib_exporter --config.file=FILE --config.check
#   apply it:  send SIGHUP

# The first rule that matches a port applies, so put exceptions first.
ports:
  # Rules select by host, device, port, pci_address, board_id and link_layer.
  # Each is a regular expression that must match the whole value. host also takes
  # a list, such as gpu[001-512].
  - host: gpu017
    pci_address: "0000:29:00.0"
    rail: storage-a               # pairs ports whose names differ between hosts
    network: storage              # groups rails; the default is the link layer
    probes: latency               # all (the default), latency or off
    severity: warning             # its problems never page or drain the node
    role: cable                   # or shared, representor or internal
    ignore_problems: [pcie_degraded]

  - host: gpu.*
    device: mlx5_[0167]
    rate_gbps: 400                # must be up, at this rate or more
    count: 4                      # so many ports must match
    network: compute
    min_bandwidth_gbps: 360       # the default is 60% of what the port and its peers usually reach
    max_write_latency: 10us       # half a round trip
    max_read_latency: 20us        # a whole round trip
    ber_warning: 1e-14            # symbol errors per bit; the defaults go by speed
    ber_critical: 1e-12

  # Spare ports: still exported, never judged or probed.
  - host: gpu.*
    device: mlx5_[39]
    ignore: true
