# The ports of node01. Add host: to each rule if other hosts that read this file differ.
ports:
  - device: mlx5_0|mlx5_1
    port: 1
    link_layer: Ethernet
    rate_gbps: 400
    count: 2
  - device: mlx5_2|mlx5_3|mlx5_4|mlx5_5
    port: 1
    link_layer: InfiniBand
    rate_gbps: 100
    count: 4
