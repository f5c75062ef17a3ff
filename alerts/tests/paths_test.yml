# Ports, hosts and paths that probes find bad.
rule_files: [../base.yml, ../incidents.yml, ../counters.yml, ../fleet.yml, ../paths.yml]
evaluation_interval: 1m
tests:
  - name: a bad path is reported only when neither end has a problem
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="n2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="n2/mlx5_0/1", severity="warning", end="n1/mlx5_0/1"}', values: '0+60x30'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="n2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="n2/mlx5_0/1", severity="warning", end="n2/mlx5_0/1"}', values: '0+60x30'}
      - {series: 'ib_node_info{instance="slow", node="slow"}', values: '1x60'}
      - {series: 'ib_probe_port_excused{instance="slow", device="mlx5_0", port="1", port_id="slow/mlx5_0/1"}', values: '1x30'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="slow", device="mlx5_0", port="1", transport="rdma", peer="n1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="n1/mlx5_0/1", severity="warning", end="slow/mlx5_0/1"}', values: '0+60x30'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="slow", device="mlx5_0", port="1", transport="rdma", peer="n1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="n1/mlx5_0/1", severity="warning", end="n1/mlx5_0/1"}', values: '0+60x30'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="slow", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="slow/mlx5_0/1", severity="warning", end="n1/mlx5_0/1"}', values: '0+60x30'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="slow", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="slow/mlx5_0/1", severity="warning", end="slow/mlx5_0/1"}', values: '0+60x30'}
      - {series: 'ib_node_info{instance="down", node="down"}', values: '1x60'}
      - {series: 'ib_probe_port_excused{instance="down", device="mlx5_0", port="1", port_id="down/mlx5_0/1"}', values: '1x30'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="down", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="down/mlx5_0/1", severity="warning", end="n1/mlx5_0/1"}', values: '0+60x30'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="down", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="down/mlx5_0/1", severity="warning", end="down/mlx5_0/1"}', values: '0+60x30'}
      - {series: 'ib_node_info{instance="stuck", node="stuck"}', values: '1x60'}
      - {series: 'ib_probe_port_excused{instance="stuck", device="mlx5_0", port="1", port_id="stuck/mlx5_0/1"}', values: '1x30'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="stuck", device="mlx5_0", port="1", transport="rdma", peer="n1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="n1/mlx5_0/1", severity="warning", end="stuck/mlx5_0/1"}', values: '0+60x30'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="stuck", device="mlx5_0", port="1", transport="rdma", peer="n1", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="n1/mlx5_0/1", severity="warning", end="n1/mlx5_0/1"}', values: '0+60x30'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="stuck", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="stuck/mlx5_0/1", severity="warning", end="n1/mlx5_0/1"}', values: '0+60x30'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="stuck", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="stuck/mlx5_0/1", severity="warning", end="stuck/mlx5_0/1"}', values: '0+60x30'}
    alert_rule_test:
      - {eval_time: 24m, alertname: IBPathBad, exp_alerts: []}
      - eval_time: 26m
        alertname: IBPathBad
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", transport: rdma, peer: n2, peer_device: mlx5_0, peer_port: "1", port_id: "n2/mlx5_0/1", severity: warning}
            exp_annotations:
              summary: The rdma path from n1 mlx5_0 port 1 to n2 mlx5_0 port 1 is slow or failing
              description: Neither end can be blamed. If many paths are bad, look for the switch or the rail that they share.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibpathbad

  - name: probe_unreachable
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '_x5 1x9 0x5'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical", switch="leaf-03", switch_id="0x03"}', values: '_x5 1x9 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical", summary="mlx5_0 port 1 is as its exporter says", description="Do as it advises."}', values: '_x5 1x9 stale'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 5m, alertname: IBPortUnreachable, exp_alerts: []}
      # The rule waits a minute, and may see the incident one evaluation late.
      - eval_time: 7m
        alertname: IBPortUnreachable
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: probe_unreachable, severity: critical, switch: leaf-03}
            exp_annotations:
              summary: n1 mlx5_0 port 1 is as its exporter says
              description: Do as it advises.
              cabled_to: leaf-03 port 17
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibportunreachable
      - {eval_time: 16m, alertname: IBPortUnreachable, exp_alerts: []}

  - name: probe_slow
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="probe_slow", severity="warning"}', values: '_x5 1x9 0x5'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="probe_slow", severity="warning", switch="leaf-03", switch_id="0x03"}', values: '_x5 1x9 stale'}
      - {series: 'ib_incident_page_info{instance="n1", device="mlx5_0", port="1", problem="probe_slow", severity="warning", summary="mlx5_0 port 1 is as its exporter says", description="Do as it advises."}', values: '_x5 1x9 stale'}
      - {series: 'ib_neighbor_info{instance="n1", device="mlx5_0", port="1", neighbor="leaf-03", neighbor_guid="0x03", neighbor_port="17"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 5m, alertname: IBPortSlow, exp_alerts: []}
      - eval_time: 11m
        alertname: IBPortSlow
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", problem: probe_slow, severity: warning, switch: leaf-03}
            exp_annotations:
              summary: n1 mlx5_0 port 1 is as its exporter says
              description: Do as it advises.
              cabled_to: leaf-03 port 17
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibportslow
      - {eval_time: 16m, alertname: IBPortSlow, exp_alerts: []}

  - name: bandwidth below that of twins with the same rate
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n1", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '35e9x60'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n2", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n2", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '41e9x60'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n3", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n3", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n3", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '48e9x60'}
      - {series: 'ib_node_info{instance="n4", node="n4"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n4", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n4", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n4", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n4", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '48e9x60'}
      - {series: 'ib_node_info{instance="n5", node="n5"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n5", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n5", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n5", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n5", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '48e9x60'}
      - {series: 'ib_node_info{instance="n6", node="n6"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n6", device="mlx5_0", board_id="MT_1", firmware_version="1.0"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n6", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n6", device="mlx5_0", port="1"}', values: '25e9x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n6", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '24e9x60'}
    alert_rule_test:
      - {eval_time: 30m, alertname: IBBandwidthBelowTwins, exp_alerts: []}
      - eval_time: 40m
        alertname: IBBandwidthBelowTwins
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: n1 mlx5_0 port 1 measures 280 Gb/s at best, under 80% of what its twins do
              description: The link has the same rate as theirs. Compare the slot, BIOS, IOMMU and firmware settings with a twin's.
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibbandwidthbelowtwins

  - name: a port that only receives slowly is below its twins, and one noisy result is not
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", board_id="MT_1"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_probe_mates{instance="n1", device="mlx5_0", port="1", transport="rdma"}', values: '0x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n1", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '48e9x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n1", device="mlx5_0", port="1", transport="rdma", op="read"}', values: '33e9x60'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", board_id="MT_1"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n2", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_probe_mates{instance="n2", device="mlx5_0", port="1", transport="rdma"}', values: '0x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n2", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '48e9x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n2", device="mlx5_0", port="1", transport="rdma", op="read"}', values: '48e9x60'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n3", device="mlx5_0", board_id="MT_1"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n3", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_probe_mates{instance="n3", device="mlx5_0", port="1", transport="rdma"}', values: '0x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n3", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '48e9x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n3", device="mlx5_0", port="1", transport="rdma", op="read"}', values: '48e9x60'}
      - {series: 'ib_node_info{instance="n4", node="n4"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n4", device="mlx5_0", board_id="MT_1"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n4", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n4", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_probe_mates{instance="n4", device="mlx5_0", port="1", transport="rdma"}', values: '0x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n4", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '48e9x60'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n4", device="mlx5_0", port="1", transport="rdma", op="read"}', values: '48e9x60'}
      - {series: 'ib_node_info{instance="n5", node="n5"}', values: '1x60'}
      - {series: 'ib_device_info{instance="n5", device="mlx5_0", board_id="MT_1"}', values: '1x60'}
      - {series: 'ib_port_info{instance="n5", device="mlx5_0", port="1", network="compute"}', values: '1x60'}
      - {series: 'ib_rate_bytes_per_second{instance="n5", device="mlx5_0", port="1"}', values: '50e9x60'}
      - {series: 'ib_probe_mates{instance="n5", device="mlx5_0", port="1", transport="rdma"}', values: '0x60'}
      - {series: 'ib_probe_best_bandwidth_bytes_per_second{instance="n5", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '30e9x60'}
    alert_rule_test:
      - eval_time: 40m
        alertname: IBBandwidthBelowTwins
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, device: mlx5_0, port: "1", severity: warning}
            exp_annotations:
              summary: 'n1 mlx5_0 port 1 measures 264 Gb/s at best, under 80% of what its twins do'
              description: 'The link has the same rate as theirs. Compare the slot, BIOS, IOMMU and firmware settings with a twin''s.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibbandwidthbelowtwins

  - name: three slow ports are their host's, and two of three are not
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x60'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident{instance="n1", device="mlx5_1", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_1", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident{instance="n1", device="mlx5_2", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_2", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident{instance="n2", device="mlx5_0", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_0", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident{instance="n2", device="mlx5_1", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n2", device="mlx5_1", port="1", problem="probe_slow", severity="warning"}', values: '1x60'}
      - {series: 'ib_probe_ports{instance="n2"}', values: '3x60'}
      - {series: 'ib_probe_ports{instance="n1"}', values: '8x60'}
    alert_rule_test:
      - eval_time: 2m
        alertname: IBHostSlow
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, severity: warning}
            exp_annotations:
              summary: 'n1 is slow on 3 ports'
              description: 'So many cables do not fail together. Compare its BIOS, IOMMU, ACS and power settings with another node''s.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibhostslow

  - name: both ports of a host are dead
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x60'}
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="critical"}', values: '1x60'}
      - {series: 'ib_probe_ports{instance="n1"}', values: '2x60'}
      - {series: 'ib_incident{instance="n1", device="mlx5_1", port="1", problem="probe_unreachable", severity="critical"}', values: '1x60'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_1", port="1", problem="probe_unreachable", severity="critical"}', values: '1x60'}
    alert_rule_test:
      - eval_time: 2m
        alertname: IBHostSlow
        exp_alerts:
          - exp_labels: {node: n1, instance: n1, severity: critical}
            exp_annotations:
              summary: 'n1 passes no data on 2 ports that are up'
              description: 'So many cables do not fail together. Drain the node if it is still in service, then check its drivers, addresses and partitions.'
              runbook_url: https://github.com/ib-exporter/ib_exporter/blob/main/docs/runbook.md#ibhostslow

  - name: a bad path names its port's switch, outlasts failed scrapes, and ends when it is good
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="gpu1"}', values: '1x29 stale _x5 1x24'}
      - {series: 'ib_port_switch_info{instance="n1", device="mlx5_0", port="1", switch="leaf", switch_id="a"}', values: '1x29 stale _x5 1x24'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="n2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="n2/mlx5_0/1", severity="warning", end="n1/mlx5_0/1"}', values: '0+60x29 stale _x5 2160+60x9 stale'}
      - {series: 'ib_probe_path_end_bad_seconds{instance="n1", device="mlx5_0", port="1", transport="rdma", peer="n2", peer_device="mlx5_0", peer_port="1", rail="r0", state="slow", port_id="n2/mlx5_0/1", severity="warning", end="n2/mlx5_0/1"}', values: '0+60x29 stale _x5 2160+60x9 stale'}
    promql_expr_test:
      - eval_time: 35m
        expr: count by (alertname, node, switch) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBPathBad", node="gpu1", switch="leaf"}', value: 1}
      - eval_time: 50m
        expr: ALERTS
        exp_samples: []

  - name: two ports below their twins are their host's before they alert as themselves
    interval: 1m
    input_series:
      - {series: 'ib_node_info{instance="n1", node="n1"}', values: '1x45'}
      - {series: 'ib_probe_ports{instance="n1"}', values: '2x45'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_0", board_id="MT_1"}', values: '1x45'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_0", port="1"}', values: '1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}', values: '50e9x45'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n1", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '30e9x45'}
      - {series: 'ib_device_info{instance="n1", device="mlx5_1", board_id="MT_1"}', values: '1x45'}
      - {series: 'ib_port_info{instance="n1", device="mlx5_1", port="1"}', values: '1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n1", device="mlx5_1", port="1"}', values: '50e9x45'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n1", device="mlx5_1", port="1", transport="rdma", op="write"}', values: '30e9x45'}
      - {series: 'ib_node_info{instance="n2", node="n2"}', values: '1x45'}
      - {series: 'ib_probe_ports{instance="n2"}', values: '2x45'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_0", board_id="MT_1"}', values: '1x45'}
      - {series: 'ib_port_info{instance="n2", device="mlx5_0", port="1"}', values: '1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_0", port="1"}', values: '50e9x45'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n2", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '48e9x45'}
      - {series: 'ib_device_info{instance="n2", device="mlx5_1", board_id="MT_1"}', values: '1x45'}
      - {series: 'ib_port_info{instance="n2", device="mlx5_1", port="1"}', values: '1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n2", device="mlx5_1", port="1"}', values: '50e9x45'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n2", device="mlx5_1", port="1", transport="rdma", op="write"}', values: '48e9x45'}
      - {series: 'ib_node_info{instance="n3", node="n3"}', values: '1x45'}
      - {series: 'ib_probe_ports{instance="n3"}', values: '2x45'}
      - {series: 'ib_device_info{instance="n3", device="mlx5_0", board_id="MT_1"}', values: '1x45'}
      - {series: 'ib_port_info{instance="n3", device="mlx5_0", port="1"}', values: '1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_0", port="1"}', values: '50e9x45'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n3", device="mlx5_0", port="1", transport="rdma", op="write"}', values: '48e9x45'}
      - {series: 'ib_device_info{instance="n3", device="mlx5_1", board_id="MT_1"}', values: '1x45'}
      - {series: 'ib_port_info{instance="n3", device="mlx5_1", port="1"}', values: '1x45'}
      - {series: 'ib_rate_bytes_per_second{instance="n3", device="mlx5_1", port="1"}', values: '50e9x45'}
      - {series: 'ib_probe_confirmed_bandwidth_bytes_per_second{instance="n3", device="mlx5_1", port="1", transport="rdma", op="write"}', values: '48e9x45'}
    promql_expr_test:
      - {eval_time: 29m, expr: 'ALERTS{alertstate="firing"}', exp_samples: []}
      - eval_time: 34m
        expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBHostSlow", node="n1"}', value: 1}

  - name: a dead port whose switch is in doubt pages after a wait, unless it is a side port
    interval: 1m
    input_series:
      - {series: 'ib_incident{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '_x5 1x30'}
      - {series: 'ib_incident_info{instance="n1", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '_x5 1x30'}
      - {series: 'ib_probe_switch_in_doubt{instance="n1", device="mlx5_0", port="1", rail="r0"}', values: '_x5 1x30'}
      - {series: 'ib_incident{instance="side", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '_x5 1x30'}
      - {series: 'ib_incident_info{instance="side", device="mlx5_0", port="1", problem="probe_unreachable", severity="warning"}', values: '_x5 1x30'}
      - {series: 'ib_probe_switch_in_doubt{instance="side", device="mlx5_0", port="1", rail="r0"}', values: '_x5 1x30'}
      - {series: 'ib_max_severity_info{instance="side", device="mlx5_0", port="1", severity="warning"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 20m, alertname: IBHostSlow, exp_alerts: []}
    promql_expr_test:
      - {eval_time: 7m, expr: 'ALERTS{alertstate="firing"}', exp_samples: []}
      - eval_time: 8m
        expr: count by (alertname, instance, severity) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="IBPortUnreachable", instance="n1", severity="critical"}', value: 1}
          - {labels: '{alertname="IBPortUnreachable", instance="side", severity="warning"}', value: 1}
