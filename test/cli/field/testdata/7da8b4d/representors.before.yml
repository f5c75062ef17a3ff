# The ports of node01. Add host: to each rule if other hosts that read this file differ.
ports:
  - device: mlx5_0
    port: 1
    link_layer: Ethernet
    rate_gbps: 200
    count: 1
  - device: mlx5_0
    port: 2
    link_layer: Ethernet
    rate_gbps: 200
    count: 1
  - device: mlx5_0
    port: 3
    link_layer: Ethernet
    rate_gbps: 200
    count: 1
  - device: mlx5_0
    port: 4
    link_layer: Ethernet
    rate_gbps: 200
    count: 1
  - device: mlx5_0
    port: 5
    link_layer: Ethernet
    rate_gbps: 200
    count: 1
