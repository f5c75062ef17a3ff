# Errors, drops and congestion. In each test mlx5_0 is at fault, and the other ports just miss the limit.
rule_files: [../base.yml, ../incidents.yml, ../counters.yml]
evaluation_interval: 1m
tests:
  - name: the limit on symbol errors grows with the rate
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '1x60'}
      - {series: 'ib_neighbor_faceplate_info{instance="n1", device="mlx5_0", port="1", neighbor="MF0;leaf-03:MQM9700/U1", neighbor_guid="0x03", neighbor_port="17", port_name="9/1 (IB port 17)"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_symbol_error_total{instance="n1", device="mlx5_0", port="1"}', values: '0+10x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_1", port="1"}', values: '50e9x40'}
      - {series: 'ib_symbol_error_total{instance="n1", device="mlx5_1", port="1"}', values: '0+10x40'}
      # One burst, as when a link trains.
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_2", port="1"}', values: '5e9x40'}
      - {series: 'ib_symbol_error_total{instance="n1", device="mlx5_2", port="1"}', values: '0x9 9000x30'}
    alert_rule_test:
      - {eval_time: 15m, alertname: IBSymbolErrors, exp_alerts: []}
      - eval_time: 20m
        alertname: IBSymbolErrors
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 has 600 symbol errors an hour
              description: That is more than one in 10^12 bits. Clean, reseat or swap the cable before the link drops.
              cabled_to: leaf-03 port 9/1 (IB port 17)
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibsymbolerrors
    promql_expr_test:
      # The cable is still named by the port's number.
      - eval_time: 20m
        expr: count(port:ib_neighbor:info{cable="0x03:17"})
        exp_samples: [{labels: '{}', value: 1}]
      - eval_time: 40m
        expr: count_over_time(ALERTS{alertstate="firing", device!="mlx5_0"}[40m])
        exp_samples: []

  - name: ignored ports and the virtual functions of a host are not watched, those of a guest are
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_node_info{instance="guest", node="guest"}', values: '1x60'}
      - {series: 'ib_device_up{instance="n1", device="mlx5_0"}', values: '1x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_symbol_error_total{instance="n1", device="mlx5_0", port="1"}', values: '0+10x40'}
      - {series: 'ib_port_ignored{instance="n1", device="mlx5_0", port="1"}', values: '1x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_1", port="1"}', values: '5e9x40'}
      - {series: 'ib_symbol_error_total{instance="n1", device="mlx5_1", port="1"}', values: '0+10x40'}
      - {series: 'ib_port_role_info{instance="n1", device="mlx5_1", port="1", role="shared"}', values: '1x40'}
      - {series: 'ib_device_up{instance="n1", device="mlx5_1"}', values: '1x40'}
      - {series: 'ib_rate_bytes_per_second{instance="guest", device="mlx5_1", port="1"}', values: '5e9x40'}
      - {series: 'ib_symbol_error_total{instance="guest", device="mlx5_1", port="1"}', values: '0+10x40'}
      - {series: 'ib_port_role_info{instance="guest", device="mlx5_1", port="1", role="cable"}', values: '1x40'}
      - {series: 'ib_device_up{instance="guest", device="mlx5_1"}', values: '1x40'}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (node) (ALERTS)
        exp_samples:
          - {labels: '{node="guest"}', value: 1}

  - name: receive errors, on InfiniBand and on Ethernet
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_port_errors_received_total{instance="n1", device="mlx5_0", port="1"}', values: '0+3x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_1", port="1"}', values: '5e9x40'}
      - {series: 'ib_port_errors_received_total{instance="n1", device="mlx5_1", port="1"}', values: '0+2x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_netdev_crc_errors_total{instance="n2", device="mlx5_0", port="1"}', values: '0+4x40'}
    alert_rule_test:
      - {eval_time: 15m, alertname: IBReceiveErrors, exp_alerts: []}
      - eval_time: 30m
        alertname: IBReceiveErrors
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 receives 180 damaged packets an hour
              description: That is more than one in 10^12 bits, and each is sent again. Clean, reseat or swap the cable.
              cabled_to: unknown
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibreceiveerrors
          - exp_labels: {node: n2, instance: n2, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: n2 mlx5_0 port 1 receives 240 damaged packets an hour
              description: That is more than one in 10^12 bits, and each is sent again. Clean, reseat or swap the cable.
              cabled_to: unknown
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibreceiveerrors

  - name: discards count only while the link is up
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_port_discards_transmitted_total{instance="n1", device="mlx5_0", port="1"}', values: '0+7x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_1", port="1"}', values: '5e9x40'}
      - {series: 'ib_port_discards_transmitted_total{instance="n1", device="mlx5_1", port="1"}', values: '0+5x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_2", port="1"}', values: '0x40'}
      - {series: 'ib_port_discards_transmitted_total{instance="n1", device="mlx5_2", port="1"}', values: '0+99x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_netdev_discards_total{instance="n2", device="mlx5_0", port="1", direction="receive"}', values: '0+10x40'}
    alert_rule_test:
      - {eval_time: 15m, alertname: IBDiscards, exp_alerts: []}
      - eval_time: 30m
        alertname: IBDiscards
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 discards 420 packets an hour
              description: RDMA expects a network that drops nothing. Check flow control, the MTU and congestion.
              cabled_to: unknown
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdiscards
          - exp_labels: {node: n2, instance: n2, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: n2 mlx5_0 port 1 discards 600 packets an hour
              description: RDMA expects a network that drops nothing. Check flow control, the MTU and congestion.
              cabled_to: unknown
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibdiscards

  - name: congestion, by waiting on InfiniBand and by notifications on RoCE
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_port_transmit_wait_total{instance="n1", device="mlx5_0", port="1"}', values: '0+70e6x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_1", port="1"}', values: '5e9x40'}
      - {series: 'ib_port_transmit_wait_total{instance="n1", device="mlx5_1", port="1"}', values: '0+50e6x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_port_packets_transmitted_total{instance="n2", device="mlx5_0", port="1"}', values: '0+1e6x40'}
      - {series: 'ib_congestion_notifications_received_total{instance="n2", device="mlx5_0", port="1"}', values: '0+20000x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_1", port="1"}', values: '5e9x40'}
      - {series: 'ib_port_packets_transmitted_total{instance="n2", device="mlx5_1", port="1"}', values: '0+1e6x40'}
      - {series: 'ib_congestion_notifications_received_total{instance="n2", device="mlx5_1", port="1"}', values: '0+5000x40'}
    alert_rule_test:
      - {eval_time: 15m, alertname: IBCongestion, exp_alerts: []}
      - eval_time: 30m
        alertname: IBCongestion
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 is held back by congestion
              description: The network keeps telling it to wait. Look for a slow link or an overloaded receiver downstream.
              cabled_to: unknown
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibcongestion
          - exp_labels: {node: n2, instance: n2, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: n2 mlx5_0 port 1 is held back by congestion
              description: The network keeps telling it to wait. Look for a slow link or an overloaded receiver downstream.
              cabled_to: unknown
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibcongestion

  - name: pause storms
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_netdev_pause_storms_total{instance="n1", device="mlx5_0", port="1", level="error"}', values: '0x9 1x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n2", device="mlx5_0", port="1", direction="receive", priority="3"}', values: '0x5 50+50x14 750x19'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_1", port="1"}', values: '5e9x40'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n2", device="mlx5_1", port="1", direction="receive", priority="3"}', values: '0+20x40'}
    alert_rule_test:
      - {eval_time: 9m, alertname: IBPauseStorm, exp_alerts: []}
      - eval_time: 18m
        alertname: IBPauseStorm
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 is in a pause storm
              description: It stalled while sending pause frames, or is paused more than half of the time, or more than a tenth while its twins on other nodes are not. Pauses spread from switch to switch.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpausestorm
          - exp_labels: {node: n2, instance: n2, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: n2 mlx5_0 port 1 is in a pause storm
              description: It stalled while sending pause frames, or is paused more than half of the time, or more than a tenth while its twins on other nodes are not. Pauses spread from switch to switch.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpausestorm
      - {eval_time: 30m, alertname: IBPauseStorm, exp_alerts: []}

  - name: a port that is paused 22% of the time warns when its twin is not
    interval: 1m
    input_series:
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n1", device="mlx5_0", port="1", direction="receive", priority="3"}', values: '0+13.2x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n2", device="mlx5_0", port="1", direction="receive", priority="3"}', values: '0+0.3x30'}
    promql_expr_test:
      - eval_time: 24m
        expr: group by (alertname, instance) (ALERTS{alertstate="firing", alertname="IBPauseStorm"})
        exp_samples:
          - {labels: '{alertname="IBPauseStorm", instance="n1"}', value: 1}

  - name: two such ports warn among eight busy twins
    interval: 1m
    input_series:
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n1", device="mlx5_0", port="1", direction="receive", priority="3"}', values: '0+13.2x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n1", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n2", device="mlx5_0", port="1", direction="receive", priority="3"}', values: '0+13.2x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n2", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n3", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n4", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n4", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n5", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n5", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n6", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n6", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n7", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n7", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n8", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n8", device="mlx5_0", port="1"}', values: '0+3e8x30'}
    promql_expr_test:
      - eval_time: 24m
        expr: group by (alertname, instance) (ALERTS{alertstate="firing", alertname="IBPauseStorm"})
        exp_samples:
          - {labels: '{alertname="IBPauseStorm", instance="n1"}', value: 1}
          - {labels: '{alertname="IBPauseStorm", instance="n2"}', value: 1}

  - name: a job whose ports are all paused is silent, however many twins are idle
    interval: 1m
    input_series:
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n1", device="mlx5_0", port="1", direction="receive", priority="3"}', values: '0+13.2x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n1", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n2", device="mlx5_0", port="1", direction="receive", priority="3"}', values: '0+13.2x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n2", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n4", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n5", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n6", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n7", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n8", device="mlx5_0", port="1"}', values: '5e10x30'}
    promql_expr_test:
      - eval_time: 12m
        expr: group by (alertname, instance) (ALERTS{alertstate="firing", alertname="IBPauseStorm"})
        exp_samples: []
      - eval_time: 24m
        expr: group by (alertname, instance) (ALERTS{alertstate="firing", alertname="IBPauseStorm"})
        exp_samples: []

  - name: of the ports that one slow receiver holds back, only it warns
    interval: 1m
    input_series:
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n1", device="mlx5_0", port="1", direction="transmit", priority="3"}', values: '0+13.2x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n1", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n2", device="mlx5_0", port="1", direction="receive", priority="3"}', values: '0+13.2x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n2", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n3", device="mlx5_0", port="1", direction="receive", priority="3"}', values: '0+13.2x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n3", device="mlx5_0", port="1"}', values: '0+3e8x30'}
    promql_expr_test:
      - eval_time: 24m
        expr: group by (alertname, instance) (ALERTS{alertstate="firing", alertname="IBPauseStorm"})
        exp_samples:
          - {labels: '{alertname="IBPauseStorm", instance="n1"}', value: 1}

  - name: a minute of pauses is silent
    interval: 1m
    input_series:
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n1", device="mlx5_0", port="1", direction="receive", priority="3"}', values: '0x5 60x25'}
      - {series: 'ib_port_packets_transmitted_total{instance="n1", device="mlx5_0", port="1"}', values: '0+3e8x30'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '5e10x30'}
      - {series: 'ib_netdev_pause_seconds_total{instance="n2", device="mlx5_0", port="1", direction="receive", priority="3"}', values: '0x30'}
      - {series: 'ib_port_packets_transmitted_total{instance="n2", device="mlx5_0", port="1"}', values: '0+3e8x30'}
    promql_expr_test:
      - eval_time: 12m
        expr: group by (alertname, instance) (ALERTS{alertstate="firing", alertname="IBPauseStorm"})
        exp_samples: []
      - eval_time: 24m
        expr: group by (alertname, instance) (ALERTS{alertstate="firing", alertname="IBPauseStorm"})
        exp_samples: []

  - name: only error counters matter when saturated
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e9x40'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_1", port="1"}', values: '5e9x40'}
      - {series: 'ib_saturated{instance="n1", device="mlx5_0", port="1", counter="symbol_error"}', values: '1x40'}
      - {series: 'ib_saturated{instance="n1", device="mlx5_0", port="1", counter="link_downed"}', values: '1x40'}
      - {series: 'ib_saturated{instance="n1", device="mlx5_0", port="1", counter="port_xmit_wait"}', values: '1x40'}
      - {series: 'ib_saturated{instance="n1", device="mlx5_1", port="1", counter="port_xmit_wait"}', values: '1x40'}
      - {series: 'ib_saturated{instance="n1", device="mlx5_1", port="1", counter="port_rcv_data"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 10m, alertname: IBCounterSaturated, exp_alerts: []}
      - eval_time: 20m
        alertname: IBCounterSaturated
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: "n1 mlx5_0 port 1 has error counters stuck at their maximum: link_downed symbol_error"
              description: New errors cannot be seen until the counters are reset.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibcountersaturated

  - name: a page about a port or its adapter leaves no warning, and a verdict on errors none about errors
    interval: 1m
    input_series:
      - {series: 'ib_rate_bytes_per_second{instance="slow", device="mlx5_0", port="1"}', values: '5e9x60'}
      - {series: 'ib_symbol_error_total{instance="slow", device="mlx5_0", port="1"}', values: '0+10x60'}
      - {series: 'ib_port_discards_transmitted_total{instance="slow", device="mlx5_0", port="1"}', values: '0+10x60'}
      - {series: 'ib_incident{instance="slow", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="slow", device="mlx5_0", port="1", problem="link_degraded", severity="critical"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="failed", device="mlx5_0", port="1"}', values: '5e9x60'}
      - {series: 'ib_symbol_error_total{instance="failed", device="mlx5_0", port="1"}', values: '0+10x60'}
      - {series: 'ib_port_discards_transmitted_total{instance="failed", device="mlx5_0", port="1"}', values: '0+10x60'}
      - {series: 'ib_incident{instance="failed", device="mlx5_0", problem="device_failed", severity="critical"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="failed", device="mlx5_0", problem="device_failed", severity="critical"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="judged", device="mlx5_0", port="1"}', values: '5e9x60'}
      - {series: 'ib_symbol_error_total{instance="judged", device="mlx5_0", port="1"}', values: '0+10x60'}
      - {series: 'ib_port_discards_transmitted_total{instance="judged", device="mlx5_0", port="1"}', values: '0+10x60'}
      - {series: 'ib_incident{instance="judged", device="mlx5_0", port="1", problem="link_errors", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="judged", device="mlx5_0", port="1", problem="link_errors", severity="warning"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="capped", device="mlx5_0", port="1"}', values: '5e9x60'}
      - {series: 'ib_symbol_error_total{instance="capped", device="mlx5_0", port="1"}', values: '0+10x60'}
      - {series: 'ib_port_discards_transmitted_total{instance="capped", device="mlx5_0", port="1"}', values: '0+10x60'}
      - {series: 'ib_incident{instance="capped", device="mlx5_0", port="1", problem="link_capped", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="capped", device="mlx5_0", port="1", problem="link_capped", severity="warning"}', values: '1x60'}
    promql_expr_test:
      - eval_time: 40m
        expr: count by (alertname, node) (last_over_time(ALERTS{alertstate="firing", alertname=~"IBSymbolErrors|IBDiscards"}[1h]))
        exp_samples:
          - {labels: '{alertname="IBDiscards", node="judged"}', value: 1}
          - {labels: '{alertname="IBDiscards", node="capped"}', value: 1}
          - {labels: '{alertname="IBSymbolErrors", node="capped"}', value: 1}

  - name: a warning keeps its switch while that is not known, or is briefly known by another name
    interval: 1m
    input_series:
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '5e9x60'}
      - {series: 'ib_symbol_error_total{instance="n1", device="mlx5_0", port="1"}', values: '0+10x60'}
      - {series: 'ib_port_discards_transmitted_total{instance="n1", device="mlx5_0", port="1"}', values: '0+10x60'}
      - {series: 'ib_port_switch_info{instance="n1", device="mlx5_0", port="1", switch="leaf", switch_id="a", source="lldp"}', values: '1x19 stale _x14 1x4 stale _ 1x20'}
      - {series: 'ib_port_switch_info{instance="n1", device="mlx5_0", port="1", switch="su1", switch_id="su1", source="topology"}', values: '_x40 1x1 stale'}
    promql_expr_test:
      - eval_time: 60m
        expr: count by (switch) (last_over_time(ALERTS{alertname="IBSymbolErrors", alertstate="firing"}[1h]))
        exp_samples:
          - {labels: '{switch="leaf"}', value: 1}
      - eval_time: 60m
        expr: count by (switch) (last_over_time(ALERTS{alertname="IBSymbolErrors", alertstate="pending"}[35m]))
        exp_samples: []

  - name: a relabel rule may drop every info series, and the instance then names the node
    interval: 1m
    input_series:
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x26'}
      - {series: 'ib_symbol_error_total{instance="n1", device="mlx5_0", port="1"}', values: '0+1000x26'}
    promql_expr_test:
      - eval_time: 26m
        expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBSymbolErrors", node="n1"}', value: 1}
