# One of several Prometheus servers that share a fleet; docs/reference/alerts.md has the recipe.
# Every shard has this same config, and its own nodes.yml beside it. Start each with:
#   SHARD=1 prometheus --config.file=shard.yml --enable-feature=expand-external-labels
# Keep at least 8 days in each, for what the rules remember of diskless nodes.
#
# Whatever compares nodes sees only one shard:
# - Each shard with four or more of a dead switch's hosts raises its own IBManyLinksDown. With fewer, each host pages.
# - The uplinks of a dead leaf page too, unless its hosts are in the sweepers' shard.
# - Twins, firmware drift, probe coverage and bad paths with one cause are judged within each shard.
# - A bad path to a host in another shard alerts even if that host's problem explains it, unless that is a dead link.
# - A host outside the sweepers' shard needs --collector.neighbor for its pages to name the switch port.
# - In graphs, a rail's median is the worst of its shards' medians.
global:
  scrape_interval: 30s
  evaluation_interval: 30s
  # Without it, the shards' sums for a rail would overwrite each other in the store.
  external_labels:
    shard: ${SHARD}

rule_files:
  - /usr/share/ib_exporter/alerts/*.yml

alerting:
  # The same alert from two shards is one alert, and moving a node pages no one.
  alert_relabel_configs:
    - {action: labeldrop, regex: shard}
  alertmanagers:
    - static_configs:
        - targets: [localhost:9093]

# VictoriaMetrics. Grafana and `ib_exporter capacity` read from it.
remote_write:
  - url: http://localhost:8428/api/v1/write

scrape_configs:
  - job_name: ib_exporter
    file_sd_configs:
      - files: [nodes.yml]
    # A sweeper's shard cannot see that a host in another has paged for its own
    # cable. Remove this if the hosts run no exporter.
    metric_relabel_configs:
      - source_labels: [__name__, link_type]
        regex: ib_fabric_problem;host
        action: drop
      - source_labels: [__name__, node_guid]
        regex: ib_fabric_incident_info;.+
        action: drop
