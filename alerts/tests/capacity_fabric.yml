# Rates are in bytes per second: 50e9 is 400 Gb/s.
rule_files: [../capacity.yml]
evaluation_interval: 1m
tests:
  - name: a slow cable counts once, though two sweepers see both of its ends
    interval: 1m
    input_series:
      - {series: 'ib_fabric_sweep_age_seconds{job="mgmt",instance="a"}', values: 30x10}
      - {series: 'ib_fabric_sweep_interval_seconds{job="mgmt",instance="a"}', values: 60x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="a",guid="0xa",port="1",name="leaf",neighbor="spine",neighbor_guid="0xb",neighbor_port="1",cable="0xa:1",link_type="switch",type="switch",state="ACTIVE"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="a",guid="0xa",port="1"}', values: 50e9x10}
      - {series: 'ib_fabric_rate_bytes_per_second{job="mgmt",instance="a",guid="0xa",port="1"}', values: 20e9x10}
      - {series: 'ib_fabric_payload_rate_bytes_per_second{job="mgmt",instance="a",guid="0xa",port="1"}', values: 20e9x10}
      - {series: 'ib_fabric_port_data_transmitted_bytes_total{job="mgmt",instance="a",guid="0xa",port="1"}', values: 0+60e9x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="a",guid="0xb",port="1",name="spine",neighbor="leaf",neighbor_guid="0xa",neighbor_port="1",cable="0xa:1",link_type="switch",type="switch",state="ACTIVE"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="a",guid="0xb",port="1"}', values: 50e9x10}
      - {series: 'ib_fabric_rate_bytes_per_second{job="mgmt",instance="a",guid="0xb",port="1"}', values: 20e9x10}
      - {series: 'ib_fabric_payload_rate_bytes_per_second{job="mgmt",instance="a",guid="0xb",port="1"}', values: 20e9x10}
      - {series: 'ib_fabric_port_data_transmitted_bytes_total{job="mgmt",instance="a",guid="0xb",port="1"}', values: 0+300e9x10}
      - {series: 'ib_fabric_sweep_age_seconds{job="mgmt",instance="b"}', values: 30x10}
      - {series: 'ib_fabric_sweep_interval_seconds{job="mgmt",instance="b"}', values: 60x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="b",guid="0xa",port="1",name="leaf",neighbor="spine",neighbor_guid="0xb",neighbor_port="1",cable="0xa:1",link_type="switch",type="switch",state="ACTIVE"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="b",guid="0xa",port="1"}', values: 50e9x10}
      - {series: 'ib_fabric_rate_bytes_per_second{job="mgmt",instance="b",guid="0xa",port="1"}', values: 20e9x10}
      - {series: 'ib_fabric_payload_rate_bytes_per_second{job="mgmt",instance="b",guid="0xa",port="1"}', values: 20e9x10}
      - {series: 'ib_fabric_port_data_transmitted_bytes_total{job="mgmt",instance="b",guid="0xa",port="1"}', values: 0+60e9x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="b",guid="0xb",port="1",name="spine",neighbor="leaf",neighbor_guid="0xa",neighbor_port="1",cable="0xa:1",link_type="switch",type="switch",state="ACTIVE"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="b",guid="0xb",port="1"}', values: 50e9x10}
      - {series: 'ib_fabric_rate_bytes_per_second{job="mgmt",instance="b",guid="0xb",port="1"}', values: 20e9x10}
      - {series: 'ib_fabric_payload_rate_bytes_per_second{job="mgmt",instance="b",guid="0xb",port="1"}', values: 20e9x10}
      - {series: 'ib_fabric_port_data_transmitted_bytes_total{job="mgmt",instance="b",guid="0xb",port="1"}', values: 0+300e9x10}
    promql_expr_test:
      - expr: cable:ib_lost_bytes_per_second:sum
        eval_time: 6m
        exp_samples:
          - {labels: 'cable:ib_lost_bytes_per_second:sum{cable="0xa:1",name="leaf",port="1",neighbor="spine",neighbor_port="1",loss="degraded"}', value: 30e9}
      - expr: round(fabric:ib_cables:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 1}
      - expr: round(fabric:ib_cables_down:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 0}
      - expr: round(fabric:ib_cables_degraded:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 1}
      - expr: round(fabric:ib_cables_metered:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 1}
      - expr: round(fabric:ib_expected_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 50e9}
      - expr: round(fabric:ib_negotiated_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 20e9}
      - expr: round(fabric:ib_lost_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 30e9}
      - expr: round(fabric:ib_used_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 5e9}
      - expr: round(fabric:ib_usable_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 20e9}

  - name: down and INIT cables are lost; a host's cable and one out of reach do not count
    interval: 1m
    input_series:
      - {series: 'ib_fabric_sweep_age_seconds{job="mgmt",instance="a"}', values: 30x10}
      - {series: 'ib_fabric_sweep_interval_seconds{job="mgmt",instance="a"}', values: 60x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="a",guid="0xa",port="1",name="leaf",neighbor="spine",neighbor_guid="0xb",neighbor_port="1",cable="0xa:1",link_type="switch",type="switch",state="ACTIVE"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="a",guid="0xa",port="1"}', values: 50e9x10}
      - {series: 'ib_fabric_rate_bytes_per_second{job="mgmt",instance="a",guid="0xa",port="1"}', values: 50e9x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="a",guid="0xa",port="2",name="leaf",neighbor="spine",neighbor_guid="0xb",neighbor_port="2",cable="0xa:2",link_type="switch",type="switch",state="unknown"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="a",guid="0xa",port="2"}', values: 50e9x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="a",guid="0xb",port="2",name="spine",neighbor="leaf",neighbor_guid="0xa",neighbor_port="2",cable="0xa:2",link_type="switch",type="switch",state="DOWN"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="a",guid="0xb",port="2"}', values: 50e9x10}
      - {series: 'ib_fabric_rate_bytes_per_second{job="mgmt",instance="a",guid="0xb",port="2"}', values: 0x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="a",guid="0xa",port="3",name="leaf",neighbor="spine",neighbor_guid="0xb",neighbor_port="3",cable="0xa:3",link_type="switch",type="switch",state="INIT"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="a",guid="0xa",port="3"}', values: 50e9x10}
      - {series: 'ib_fabric_rate_bytes_per_second{job="mgmt",instance="a",guid="0xa",port="3"}', values: 50e9x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="a",guid="0xa",port="4",name="leaf",neighbor="spine",neighbor_guid="0xb",neighbor_port="4",cable="0xa:4",link_type="host",type="switch",state="DOWN"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="a",guid="0xa",port="4"}', values: 50e9x10}
      - {series: 'ib_fabric_rate_bytes_per_second{job="mgmt",instance="a",guid="0xa",port="4"}', values: 0x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="a",guid="0xa",port="5",name="leaf",neighbor="spine",neighbor_guid="0xb",neighbor_port="5",cable="0xa:5",link_type="switch",type="switch",state="unknown"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="a",guid="0xa",port="5"}', values: 50e9x10}
    promql_expr_test:
      - expr: sum by (cable, loss) (cable:ib_lost_bytes_per_second:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{cable="0xa:2",loss="down"}', value: 50e9}
          - {labels: '{cable="0xa:3",loss="down"}', value: 50e9}
      - expr: round(fabric:ib_cables:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 3}
      - expr: round(fabric:ib_cables_down:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 2}
      - expr: round(fabric:ib_cables_degraded:sum)
        eval_time: 6m
        exp_samples:
          - {labels: '{}', value: 0}

  - name: a stale sweep is ignored, and with no fresh one there is a gap
    interval: 1m
    input_series:
      - {series: 'ib_fabric_sweep_age_seconds{job="mgmt",instance="stale"}', values: 600+60x10}
      - {series: 'ib_fabric_sweep_interval_seconds{job="mgmt",instance="stale"}', values: 60x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="stale",guid="0xa",port="1",name="leaf",neighbor="spine",neighbor_guid="0xb",neighbor_port="1",cable="0xa:1",link_type="switch",type="switch",state="ACTIVE"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="stale",guid="0xa",port="1"}', values: 50e9x10}
      - {series: 'ib_fabric_rate_bytes_per_second{job="mgmt",instance="stale",guid="0xa",port="1"}', values: 50e9x10}
      - {series: 'ib_fabric_sweep_age_seconds{job="mgmt",instance="fading"}', values: 0+60x10}
      - {series: 'ib_fabric_sweep_interval_seconds{job="mgmt",instance="fading"}', values: 60x10}
      - {series: 'ib_fabric_link_info{job="mgmt",instance="fading",guid="0xa",port="1",name="leaf",neighbor="spine",neighbor_guid="0xb",neighbor_port="1",cable="0xa:1",link_type="switch",type="switch",state="DOWN"}', values: 1x10}
      - {series: 'ib_fabric_expected_rate_bytes_per_second{job="mgmt",instance="fading",guid="0xa",port="1"}', values: 50e9x10}
      - {series: 'ib_fabric_rate_bytes_per_second{job="mgmt",instance="fading",guid="0xa",port="1"}', values: 0x10}
    promql_expr_test:
      - expr: sum(fabric:ib_cables_down:sum)
        eval_time: 4m
        exp_samples:
          - {labels: '{}', value: 1}
      - expr: '{__name__=~"(cable|fabric):.+"}'
        eval_time: 6m
        exp_samples: []
