apiVersion: v2
name: ib-exporter
description: Prometheus exporter for InfiniBand and RoCE, with RDMA probes between nodes
type: application
version: 0.3.0
appVersion: 0.3.0
keywords: [infiniband, roce, rdma, prometheus]
