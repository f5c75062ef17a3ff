# A second scrape job, which serves ib_exporter's series under the names of node_exporter's
# InfiniBand collector. Append it to the scrape_configs of prometheus.yml, and start node_exporter
# with --no-collector.infiniband before you reload Prometheus, or both would write the same series.
# Keep the first job too, because the rules and dashboards need the ib_ names. Each node is then scraped twice.
# Name the hosts as node_exporter's job does, and give them the same target labels. With shards, add this job to each.
#
# What differs from node_exporter:
# - The rate is 0 while a link is down, and on Ethernet it is the interface's or the bond's true rate.
# - The node_infiniband_legacy_* counters are served under the ordinary names, and there is no lifespan.
# - EFA, bnxt_re, irdma and Soft-RoCE gain traffic series, from their drivers' counters.
  - job_name: ib_exporter_as_node_exporter
    file_sd_configs:
      - files: [nodes.yml]
    metric_relabel_configs:
      # Set these two to your node_exporter's job and port, so that joins with its other series hold.
      - {target_label: job, replacement: node}
      - {source_labels: [instance], regex: '(.*):\d+', target_label: instance, replacement: '$1:9100'}

      - &rename {source_labels: [__name__], target_label: __name__, regex: ib_device_info, replacement: node_infiniband_info}
      - {action: labeldrop, regex: driver|node_guid|pci_address}
      - {<<: *rename, regex: 'ib_(state_id|physical_state_id|rate_bytes_per_second)', replacement: node_infiniband_$1}
      - {<<: *rename, regex: 'ib_((port|link|unicast|multicast|symbol|local_link|excessive|vl15)_.*_total)', replacement: node_infiniband_$1}

      # The driver counters that newer versions of node_exporter read.
      - {<<: *rename, regex: 'ib_hw_(re(q|sp)_remote_access_errors|roce_slow_restart_cnps|rx_(atomic|read|write)_requests)_total', replacement: 'node_infiniband_${1}_total'}
      - {<<: *rename, regex: 'ib_hw_duplicate_request_total', replacement: node_infiniband_duplicate_requests_packets_total}
      - {<<: *rename, regex: 'ib_hw_implied_nak_seq_err_total', replacement: node_infiniband_implied_nak_seq_errors_total}
      - {<<: *rename, regex: 'ib_hw_local_ack_timeout_err_total', replacement: node_infiniband_local_ack_timeout_errors_total}
      - {<<: *rename, regex: 'ib_hw_np_cnp_sent_total', replacement: node_infiniband_np_cnp_packets_sent_total}
      - {<<: *rename, regex: 'ib_hw_np_ecn_marked_roce_packets_total', replacement: node_infiniband_np_ecn_marked_roce_packets_received_total}
      - {<<: *rename, regex: 'ib_hw_out_of_buffer_total', replacement: node_infiniband_out_of_buffer_drops_total}
      - {<<: *rename, regex: 'ib_hw_out_of_sequence_total', replacement: node_infiniband_out_of_sequence_packets_received_total}
      - {<<: *rename, regex: 'ib_hw_packet_seq_err_total', replacement: node_infiniband_packet_sequence_errors_total}
      - {<<: *rename, regex: 'ib_hw_req_cqe_error_total', replacement: node_infiniband_req_cqes_errors_total}
      - {<<: *rename, regex: 'ib_hw_req_cqe_flush_error_total', replacement: node_infiniband_req_cqes_flush_errors_total}
      - {<<: *rename, regex: 'ib_hw_req_remote_invalid_request_total', replacement: node_infiniband_req_remote_invalid_request_errors_total}
      - {<<: *rename, regex: 'ib_hw_resp_cqe_error_total', replacement: node_infiniband_resp_cqes_errors_total}
      - {<<: *rename, regex: 'ib_hw_resp_cqe_flush_error_total', replacement: node_infiniband_resp_cqes_flush_errors_total}
      - {<<: *rename, regex: 'ib_hw_resp_local_length_error_total', replacement: node_infiniband_resp_local_length_errors_total}
      - {<<: *rename, regex: 'ib_hw_rnr_nak_retry_err_total', replacement: node_infiniband_rnr_nak_retry_packets_received_total}
      - {<<: *rename, regex: 'ib_hw_roce_adp_retrans_total', replacement: node_infiniband_roce_adp_retransmits_total}
      - {<<: *rename, regex: 'ib_hw_roce_adp_retrans_to_total', replacement: node_infiniband_roce_adp_retransmits_timeout_total}
      - {<<: *rename, regex: 'ib_hw_roce_slow_restart_total', replacement: node_infiniband_roce_slow_restart_used_total}
      - {<<: *rename, regex: 'ib_hw_roce_slow_restart_trans_total', replacement: node_infiniband_roce_slow_restart_total}
      - {<<: *rename, regex: 'ib_hw_rp_cnp_handled_total', replacement: node_infiniband_rp_cnp_packets_handled_total}
      - {<<: *rename, regex: 'ib_hw_rp_cnp_ignored_total', replacement: node_infiniband_rp_cnp_ignored_packets_received_total}
      - {<<: *rename, regex: 'ib_hw_rx_dct_connect_total', replacement: node_infiniband_rx_dct_connect_requests_total}
      - {<<: *rename, regex: 'ib_hw_rx_icrc_encapsulated_total', replacement: node_infiniband_rx_icrc_encapsulated_errors_total}

      - {source_labels: [__name__, collector], regex: ib_scrape_collector_success;sysfs, target_label: __name__, replacement: node_scrape_collector_success}
      - {source_labels: [__name__], regex: node_scrape_collector_success, target_label: collector, replacement: infiniband}

      - {action: keep, source_labels: [__name__], regex: node_.*}
      # A device-wide counter has no port, and node_exporter has no such series.
      - {action: drop, source_labels: [__name__, port], regex: '.*_total;'}
