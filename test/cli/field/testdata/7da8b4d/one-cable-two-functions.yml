# The ports of node01. Add host: to each rule if other hosts that read this file differ.
ports:
  - device: roce0f0|roce1f0
    port: 1
    link_layer: Ethernet
    rate_gbps: 200
    count: 2
  - device: roce0f1|roce1f1
    port: 1
    ignore: true # down, and never seen active
