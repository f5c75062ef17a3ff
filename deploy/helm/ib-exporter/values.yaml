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

# A directory on each node, such as /run/ib_exporter-jobs, in which the hooks of
# your jobs' pods keep a file while they run. Bandwidth probes yield to those files.
jobsHostPath: ""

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
  # A token is at least 24 random characters: head -c 32 /dev/urandom | base64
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

# Listens for the LLDP frames that name each RoCE port's switch. The container
# then runs as root, with NET_RAW.
lldp:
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

# Sets the node condition RDMAProblem while the exporter reports a critical problem.
nodeProblemDetector:
  enabled: false
  # Runs a node-problem-detector for this one condition, beside any that the
  # cluster has. With false, the chart makes only the ConfigMap, for your own.
  daemonSet: true
  image: registry.k8s.io/node-problem-detector/node-problem-detector:v0.8.20
  # Where the detector's container finds the ib_exporter binary.
  binaryPath: /opt/ib_exporter/ib_exporter
  # More flags for `ib_exporter check`.
  extraArgs: []
  resources:
    requests: {cpu: 10m, memory: 64Mi}

# One ConfigMap per dashboard, for Grafana's sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}
