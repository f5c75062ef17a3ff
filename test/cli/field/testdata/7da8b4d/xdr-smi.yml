# The ports of node01. Add host: to each rule if other hosts that read this file differ.
ports:
  - device: mlx5_0|mlx5_1|mlx5_2|mlx5_3
    port: 1
    link_layer: InfiniBand
    rate_gbps: 800
    count: 4
  - device: smi0|smi1|smi2|smi3
    port: 1
    link_layer: InfiniBand
    rate_gbps: 200
    count: 4
  - device: smi0|smi1|smi2|smi3
    port: 2
    link_layer: InfiniBand
    rate_gbps: 200
    count: 4
  - device: smi0|smi1|smi2|smi3
    port: 3
    link_layer: InfiniBand
    rate_gbps: 200
    count: 4
  - device: smi0|smi1|smi2|smi3
    port: 4
    link_layer: InfiniBand
    rate_gbps: 200
    count: 4
