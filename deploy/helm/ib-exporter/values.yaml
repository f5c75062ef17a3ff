image:
  # No image is published: build deploy/Dockerfile and push it to your registry.
  repository: ib_exporter
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Pods use the host's network, so this port and probes.port open on each node.
port: 19315

# The directory on each node in which the exporter remembers its links. The pod
# takes ownership of it, so give it one of its own.
stateHostPath: /var/lib/ib_exporter

# The content of the config file, such as {ports: [{device: "mlx5_[0167]", rate_gbps: 400}]}.
config:
  ports: []

# More flags, such as --probe.traffic-class=106.
extraArgs: []

probes:
  enabled: true
  port: 19316
  # rdma needs device access (see devices); tcp does not.
  transport: rdma
  # The shared token comes from existingSecret (key "token"), else from token,
  # else it is generated once. Tools that render without a cluster, such as
  # Argo CD, would generate a new one each time: set one of the two for them.
  existingSecret: ""
  token: ""
  clusterDomain: cluster.local

# Names the switch port at the far end of each cable. It needs the umad devices,
# which give power over the whole fabric.
neighbor:
  enabled: false

# Reads bit errors and optics. It needs the umad devices too.
phy:
  enabled: false

devices:
  # RDMA probes and the neighbor collector must open /dev/infiniband. Without a
  # device plugin, only a privileged container can. With one, name its resource,
  # such as rdma/hca_shared_devices_a, and the container keeps only IPC_LOCK.
  resource: ""

resources:
  # No CPU limit: throttling would be measured as a slow link.
  requests: {cpu: 20m, memory: 64Mi}
nodeSelector:
  kubernetes.io/os: linux
# GPU nodes are usually tainted.
tolerations:
  - operator: Exists
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}
updateStrategy:
  rollingUpdate:
    maxUnavailable: 10%

# These two need the Prometheus Operator. Their labels must match its selectors.
podMonitor:
  enabled: false
  labels: {}
  interval: 30s
prometheusRule:
  enabled: false
  labels: {}

# One ConfigMap per dashboard, for Grafana's sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}
