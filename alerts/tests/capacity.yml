# Rates are in bytes per second: 50e9 is 400 Gb/s.
rule_files: [../capacity.yml]
evaluation_interval: 1m
tests:
  - name: ports that are healthy, slow, down, without a subnet manager, missing, and faster than declared
    interval: 1m
    input_series:
      - {series: 'ib_node_info{job="hpc",instance="a",rack="r1",node="gpu1"}', values: 1x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="healthy",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="healthy",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="healthy",port="1"}', values: 50e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="healthy",port="1"}', values: 4x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="slow",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="slow",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="slow",port="1"}', values: 20e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="slow",port="1"}', values: 4x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="down",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="down",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="down",port="1"}', values: 0x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="down",port="1"}', values: 1x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="init",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="init",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="init",port="1"}', values: 50e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="init",port="1"}', values: 2x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="missing",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="missing",port="1"}', values: 50e9x10}
      - {series: 'ib_problem{job="hpc",instance="a",rack="r1",device="missing",problem="device_missing",severity="critical"}', values: 1x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="fast",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="fast",port="1"}', values: 25e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="fast",port="1"}', values: 50e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="fast",port="1"}', values: 4x10}
    promql_expr_test:
      - expr: port:ib_lost_bytes_per_second:sum{device="slow"}
        eval_time: 6m
        exp_samples:
          - {labels: 'port:ib_lost_bytes_per_second:sum{job="hpc",instance="a",rack="r1",device="slow",port="1",node="gpu1",network="compute",rail="r",loss="degraded"}', value: 30e9}
      - expr: sum by (device) (port:ib_lost_bytes_per_second:sum{loss="down"})
        eval_time: 6m
        exp_samples:
          - {labels: '{device="down"}', value: 50e9}
          - {labels: '{device="init"}', value: 50e9}
          - {labels: '{device="missing"}', value: 50e9}
      - expr: count(port:ib_lost_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 4}
      - expr: node:ib_expected_bytes_per_second:sum
        eval_time: 6m
        exp_samples:
          - {labels: 'node:ib_expected_bytes_per_second:sum{job="hpc",instance="a",rack="r1",node="gpu1",network="compute"}', value: 275e9}
      - expr: rail:ib_expected_bytes_per_second:sum
        eval_time: 6m
        exp_samples:
          - {labels: 'rail:ib_expected_bytes_per_second:sum{job="hpc",network="compute",rail="r"}', value: 275e9}
      - expr: sum(node:ib_negotiated_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 120e9}
      - expr: sum(rail:ib_negotiated_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 120e9}
      - expr: sum(node:ib_lost_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 180e9}
      - expr: sum(rail:ib_lost_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 180e9}
      - expr: sum(node:ib_ports:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 6}
      - expr: sum(rail:ib_ports:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 6}
      - expr: sum(node:ib_ports_down:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 3}
      - expr: sum(rail:ib_ports_down:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 3}
      - expr: sum(node:ib_ports_degraded:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 1}
      - expr: sum(rail:ib_ports_degraded:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 1}

  - name: spare, ignored, virtual, stuck and still booting ports do not count
    interval: 1m
    input_series:
      - {series: 'ib_node_info{job="hpc",instance="a",rack="r1",node="gpu1"}', values: 1x10}
      - {series: 'ib_boot_grace{job="hpc",instance="a",rack="r1"}', values: 0x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="healthy",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="healthy",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="healthy",port="1"}', values: 50e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="healthy",port="1"}', values: 4x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="spare",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="spare",port="1"}', values: 0x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="spare",port="1"}', values: 1x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="ignored",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="ignored",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="ignored",port="1"}', values: 0x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="ignored",port="1"}', values: 1x10}
      - {series: 'ib_port_ignored{job="hpc",instance="a",rack="r1",device="ignored",port="1"}', values: 1x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="vf",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="vf",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="vf",port="1"}', values: 50e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="vf",port="1"}', values: 4x10}
      - {series: 'ib_device_virtual_function{job="hpc",instance="a",rack="r1",device="vf"}', values: 1x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="stuck",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="stuck",port="1"}', values: 50e9x10}
      - {series: 'ib_problem{job="hpc",instance="a",rack="r1",device="stuck",problem="device_missing",severity="critical"}', values: 0x10}
      - {series: 'ib_node_info{job="hpc",instance="b",node="gpu2"}', values: 1x10}
      - {series: 'ib_boot_grace{job="hpc",instance="b"}', values: 1x7 0x2}
      - {series: 'ib_port_info{job="hpc",instance="b",device="early",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="b",device="early",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="b",device="early",port="1"}', values: 50e9x10}
      - {series: 'ib_state_id{job="hpc",instance="b",device="early",port="1"}', values: 4x10}
      - {series: 'ib_port_info{job="hpc",instance="b",device="late",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="b",device="late",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="b",device="late",port="1"}', values: 0x10}
      - {series: 'ib_state_id{job="hpc",instance="b",device="late",port="1"}', values: 1x10}
    promql_expr_test:
      - expr: sum by (device) (port:ib_ports:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{device="healthy"}', value: 1}
          - {labels: '{device="early"}', value: 1}
      - expr: port:ib_lost_bytes_per_second:sum
        eval_time: 6m
        exp_samples: []
      - expr: sum by (device, loss) (port:ib_lost_bytes_per_second:sum)
        eval_time: 9m
        exp_samples:
          - {labels: '{device="late",loss="down"}', value: 50e9}

  - name: a node that stops answering is a gap, not a loss
    interval: 1m
    input_series:
      - {series: 'ib_node_info{job="hpc",instance="a",rack="r1",node="gpu1"}', values: 1x3 stale}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="mlx5_0",port="1",network="compute",rail="r"}', values: 1x3 stale}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="mlx5_0",port="1"}', values: 50e9x3 stale}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="mlx5_0",port="1"}', values: 50e9x3 stale}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="mlx5_0",port="1"}', values: 4x3 stale}
    promql_expr_test:
      - expr: sum(rail:ib_ports:sum)
        eval_time: 3m
        exp_samples:
          - {labels: '{}', value: 1}
      - expr: '{__name__=~"(port|node|rail):.+"}'
        eval_time: 4m
        exp_samples: []

  - name: a port counts once while its old info series lingers
    interval: 1m
    input_series:
      - {series: 'ib_node_info{job="hpc",instance="a",rack="r1",node="gpu1"}', values: 1x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="mlx5_0",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="mlx5_0",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="mlx5_0",port="1"}', values: 50e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="mlx5_0",port="1"}', values: 4x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="mlx5_0",port="1",network="compute",rail="r",speed="HDR"}', values: 1x4}
    promql_expr_test:
      - expr: sum(rail:ib_expected_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 50e9}

  - name: traffic is the busier direction, against the payload rate of the ports that have working counters
    interval: 1m
    input_series:
      - {series: 'ib_node_info{job="hpc",instance="a",rack="r1",node="gpu1"}', values: 1x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="sender",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="sender",port="1"}', values: 5e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="sender",port="1"}', values: 5e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="sender",port="1"}', values: 4x10}
      - {series: 'ib_payload_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="sender",port="1"}', values: 4e9x10}
      - {series: 'ib_port_data_transmitted_bytes_total{job="hpc",instance="a",rack="r1",device="sender",port="1"}', values: 0+60e9x10}
      - {series: 'ib_port_data_received_bytes_total{job="hpc",instance="a",rack="r1",device="sender",port="1"}', values: 0+6e9x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="receiver",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="receiver",port="1"}', values: 5e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="receiver",port="1"}', values: 5e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="receiver",port="1"}', values: 4x10}
      - {series: 'ib_payload_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="receiver",port="1"}', values: 4e9x10}
      - {series: 'ib_port_data_transmitted_bytes_total{job="hpc",instance="a",rack="r1",device="receiver",port="1"}', values: 0x10}
      - {series: 'ib_port_data_received_bytes_total{job="hpc",instance="a",rack="r1",device="receiver",port="1"}', values: 0+120e9x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="uncounted",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="uncounted",port="1"}', values: 5e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="uncounted",port="1"}', values: 5e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="uncounted",port="1"}', values: 4x10}
      - {series: 'ib_payload_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="uncounted",port="1"}', values: 4e9x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="saturated",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="saturated",port="1"}', values: 5e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="saturated",port="1"}', values: 5e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="saturated",port="1"}', values: 4x10}
      - {series: 'ib_payload_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="saturated",port="1"}', values: 4e9x10}
      - {series: 'ib_port_data_transmitted_bytes_total{job="hpc",instance="a",rack="r1",device="saturated",port="1"}', values: 17179869180x10}
      - {series: 'ib_port_data_received_bytes_total{job="hpc",instance="a",rack="r1",device="saturated",port="1"}', values: 0x10}
      - {series: 'ib_saturated{job="hpc",instance="a",rack="r1",device="saturated",port="1",counter="port_xmit_data"}', values: 1x10}
    promql_expr_test:
      - expr: sum by (device) (round(port:ib_used_bytes_per_second:sum))
        eval_time: 6m
        exp_samples:
          - {labels: '{device="sender"}', value: 1e9}
          - {labels: '{device="receiver"}', value: 2e9}
      - expr: round(sum(node:ib_used_bytes_per_second:sum))
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 3e9}
      - expr: round(sum(rail:ib_used_bytes_per_second:sum))
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 3e9}
      - expr: sum(node:ib_usable_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 8e9}
      - expr: sum(rail:ib_usable_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 8e9}
      - expr: sum(node:ib_ports_metered:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 2}
      - expr: sum(rail:ib_ports_metered:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 2}

  - name: measured is the best RDMA write, against the best ceiling of the same ports
    interval: 1m
    input_series:
      - {series: 'ib_node_info{job="hpc",instance="a",rack="r1",node="gpu1"}', values: 1x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="probed",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="probed",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="probed",port="1"}', values: 50e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="probed",port="1"}', values: 4x10}
      - {series: 'ib_probe_best_bandwidth_bytes_per_second{job="hpc",instance="a",rack="r1",device="probed",port="1",transport="rdma",op="write"}', values: 48e9x10}
      - {series: 'ib_probe_best_bandwidth_bytes_per_second{job="hpc",instance="a",rack="r1",device="probed",port="1",transport="rdma",op="read"}', values: 49e9x10}
      - {series: 'ib_probe_expected_bandwidth_bytes_per_second{job="hpc",instance="a",rack="r1",device="probed",port="1",transport="rdma",peer="gpu2"}', values: 50e9x10}
      - {series: 'ib_probe_expected_bandwidth_bytes_per_second{job="hpc",instance="a",rack="r1",device="probed",port="1",transport="rdma",peer="gpu3"}', values: 25e9x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="failing",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="failing",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="failing",port="1"}', values: 50e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="failing",port="1"}', values: 4x10}
      - {series: 'ib_probe_expected_bandwidth_bytes_per_second{job="hpc",instance="a",rack="r1",device="failing",port="1",transport="rdma",peer="gpu2"}', values: 50e9x10}
      - {series: 'ib_port_info{job="hpc",instance="a",rack="r1",device="ipoib",port="1",network="compute",rail="r"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="ipoib",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",rack="r1",device="ipoib",port="1"}', values: 50e9x10}
      - {series: 'ib_state_id{job="hpc",instance="a",rack="r1",device="ipoib",port="1"}', values: 4x10}
      - {series: 'ib_probe_best_bandwidth_bytes_per_second{job="hpc",instance="a",rack="r1",device="ipoib",port="1",transport="tcp",op="write"}', values: 3e9x10}
      - {series: 'ib_probe_expected_bandwidth_bytes_per_second{job="hpc",instance="a",rack="r1",device="ipoib",port="1",transport="tcp",peer="gpu2"}', values: 50e9x10}
    promql_expr_test:
      - expr: sum(node:ib_measured_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 48e9}
      - expr: sum(rail:ib_measured_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 48e9}
      - expr: sum(node:ib_ceiling_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 50e9}
      - expr: sum(rail:ib_ceiling_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 50e9}
      - expr: sum(node:ib_ports_measured:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 1}
      - expr: sum(rail:ib_ports_measured:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 1}

  - name: an exporter that two jobs scrape counts once, and a port needs no info series
    interval: 1m
    input_series:
      - {series: 'ib_node_info{job="one",instance="a",node="gpu1"}', values: 1x4 stale}
      - {series: 'ib_expected_rate_bytes_per_second{job="one",instance="a",device="d",port="1"}', values: 50e9x4 stale}
      - {series: 'ib_node_info{job="two",instance="a",node="gpu1"}', values: 1x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="two",instance="a",device="d",port="1"}', values: 50e9x10}
      - {series: 'ib_rate_bytes_per_second{job="one",instance="a",device="d",port="1"}', values: 50e9x4 stale}
      - {series: 'ib_rate_bytes_per_second{job="two",instance="a",device="d",port="1"}', values: 50e9x10}
      - {series: 'ib_expected_rate_bytes_per_second{job="one",instance="b",device="d",port="1"}', values: 25e9x10}
      - {series: 'ib_rate_bytes_per_second{job="one",instance="b",device="d",port="1"}', values: 25e9x10}
    promql_expr_test:
      - expr: sum by (node) (node:ib_expected_bytes_per_second:sum)
        eval_time: 3m
        exp_samples:
          - {labels: '{node="gpu1"}', value: 50e9}
          - {labels: '{node="b"}', value: 25e9}
      - expr: sum(rail:ib_expected_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 75e9}

  - name: only cables count, each in its own cluster; an exporter without roles counts all but its virtual functions
    interval: 1m
    input_series:
      - {series: 'ib_node_info{cluster="new",job="hpc",instance="a",node="gpu1"}', values: 1x5}
      - {series: 'ib_expected_rate_bytes_per_second{cluster="new",job="hpc",instance="a",device="cable",port="1"}', values: 50e9x5}
      - {series: 'ib_rate_bytes_per_second{cluster="new",job="hpc",instance="a",device="cable",port="1"}', values: 50e9x5}
      - {series: 'ib_port_role_info{cluster="new",job="hpc",instance="a",device="cable",port="1",role="cable"}', values: 1x5}
      - {series: 'ib_expected_rate_bytes_per_second{cluster="new",job="hpc",instance="a",device="bridge",port="1"}', values: 50e9x5}
      - {series: 'ib_rate_bytes_per_second{cluster="new",job="hpc",instance="a",device="bridge",port="1"}', values: 50e9x5}
      - {series: 'ib_port_role_info{cluster="new",job="hpc",instance="a",device="bridge",port="1",role="internal"}', values: 1x5}
      - {series: 'ib_expected_rate_bytes_per_second{cluster="new",job="hpc",instance="a",device="second",port="1"}', values: 50e9x5}
      - {series: 'ib_rate_bytes_per_second{cluster="new",job="hpc",instance="a",device="second",port="1"}', values: 50e9x5}
      - {series: 'ib_port_role_info{cluster="new",job="hpc",instance="a",device="second",port="1",role="shared"}', values: 1x5}
      - {series: 'ib_expected_rate_bytes_per_second{cluster="new",job="hpc",instance="a",device="pod",port="1"}', values: 50e9x5}
      - {series: 'ib_rate_bytes_per_second{cluster="new",job="hpc",instance="a",device="pod",port="1"}', values: 50e9x5}
      - {series: 'ib_port_role_info{cluster="new",job="hpc",instance="a",device="pod",port="1",role="representor"}', values: 1x5}
      - {series: 'ib_expected_rate_bytes_per_second{cluster="new",job="hpc",instance="a",device="guest_vf",port="1"}', values: 50e9x5}
      - {series: 'ib_rate_bytes_per_second{cluster="new",job="hpc",instance="a",device="guest_vf",port="1"}', values: 50e9x5}
      - {series: 'ib_port_role_info{cluster="new",job="hpc",instance="a",device="guest_vf",port="1",role="cable"}', values: 1x5}
      - {series: 'ib_device_virtual_function{cluster="new",job="hpc",instance="a",device="guest_vf"}', values: 1x5}
      - {series: 'ib_node_info{cluster="old",job="hpc",instance="a",node="gpu1"}', values: 1x5}
      - {series: 'ib_expected_rate_bytes_per_second{cluster="old",job="hpc",instance="a",device="cable",port="1"}', values: 50e9x5}
      - {series: 'ib_rate_bytes_per_second{cluster="old",job="hpc",instance="a",device="cable",port="1"}', values: 50e9x5}
      - {series: 'ib_expected_rate_bytes_per_second{cluster="old",job="hpc",instance="a",device="vf",port="1"}', values: 50e9x5}
      - {series: 'ib_rate_bytes_per_second{cluster="old",job="hpc",instance="a",device="vf",port="1"}', values: 50e9x5}
      - {series: 'ib_device_virtual_function{cluster="old",job="hpc",instance="a",device="vf"}', values: 1x5}
    promql_expr_test:
      - expr: sum by (cluster, device) (port:ib_ports:sum)
        eval_time: 2m
        exp_samples:
          - {labels: '{cluster="new",device="cable"}', value: 1}
          - {labels: '{cluster="new",device="guest_vf"}', value: 1}
          - {labels: '{cluster="old",device="cable"}', value: 1}
      - expr: sum by (cluster) (rail:ib_expected_bytes_per_second:sum)
        eval_time: 2m
        exp_samples:
          - {labels: '{cluster="new"}', value: 100e9}
          - {labels: '{cluster="old"}', value: 50e9}

  - name: a node counts once while the series of its old pod linger
    interval: 1m
    input_series:
      - {series: 'ib_node_info{job="hpc",instance="a",pod="old",node="gpu1"}', values: 1x1}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",pod="old",device="mlx5_0",port="1"}', values: 50e9x1}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",pod="old",device="mlx5_0",port="1"}', values: 50e9x1}
      - {series: 'ib_node_info{job="hpc",instance="a",pod="new",node="gpu1"}', values: _ _ 1x3}
      - {series: 'ib_expected_rate_bytes_per_second{job="hpc",instance="a",pod="new",device="mlx5_0",port="1"}', values: _ _ 50e9x3}
      - {series: 'ib_rate_bytes_per_second{job="hpc",instance="a",pod="new",device="mlx5_0",port="1"}', values: _ _ 50e9x3}
    promql_expr_test:
      - expr: sum(rail:ib_expected_bytes_per_second:sum)
        eval_time: 3m
        exp_samples:
          - {labels: '{}', value: 50e9}
