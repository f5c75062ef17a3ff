# The ports of node01. Add host: to each rule if other hosts that read this file differ.
ports:
  - device: rxe0
    port: 1
    link_layer: Ethernet
    rate_gbps: 2.5
    count: 1
