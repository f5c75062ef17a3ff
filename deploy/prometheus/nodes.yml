# The exporters to scrape. Prometheus notices changes to this file by itself.
# Labels are optional, and end up on alerts. `cluster` keeps clusters that share
# a Prometheus apart.
- targets: [localhost:19315]
# - targets: [gpu001:19315, gpu002:19315]
#   labels: {cluster: east, rack: r1}
