image:
  # No image is published: build deploy/Dockerfile and push it to your registry.
  repository: ib_exporter
  # Defaults to the chart's appVersion. Keep the quotes: YAML reads 1.10 as 1.1.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Pods use the host's network, so this port and probes.port open on each node.
port: 19315

# The directory on each node in which the exporter remembers its links. The pod
# takes ownership of it, so give it one of its own.
stateHostPath: /var/lib/ib_exporter

# The chart asks the cluster what its Prometheus selects, and about its nodes.
# Turn this off if you may not read outside your namespace.
inspectCluster: true

# Names the pods that have an RDMA device open, in ib_job_info. The exporter
# then shares the host's PID namespace.
findJobs: true

# A directory on each node, such as /run/ib_exporter-jobs, in which the hooks of
# your jobs' pods keep a file while they run. Bandwidth probes yield to those files.
jobsHostPath: ""

# The content of the config file, such as {ports: [{device: "mlx5_[0167]", rate_gbps: 400}]}.
config:
  ports: []

# More flags, such as --probe.traffic-class=106.
extraArgs: []

# More files for those flags, by name. They appear in /etc/ib_exporter.
files: {}
# For a Secret, or a file too large for a ConfigMap. Mount it outside /etc/ib_exporter.
extraVolumes: []
extraVolumeMounts: []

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
  # Only a privileged container can open /dev/fwctl, so this makes it one even
  # with devices.resource.
  fwctl: false

# The exporters on these one or two nodes also sweep the fabric, through umad.
sweeper:
  nodes: []
  # More flags for them alone, such as --fabric.plan=/etc/ib_exporter/plan.csv.
  extraArgs: []

# Taints a node NoSchedule while it has a critical incident. Needs Kubernetes 1.30.
drain:
  enabled: false
  # The most nodes to take out: a number, or a share such as 5%. Empty means
  # 25%, or 2 if that is more.
  maxDrained: ""
  # How long a node must be sound before it returns, such as 10m, or never.
  resumeAfter: ""
  resources:
    requests: {cpu: 1m, memory: 16Mi}

# Listens for the LLDP frames that name each RoCE port's switch. The container
# then runs as root, with NET_RAW.
lldp:
  enabled: false

devices:
  # RDMA probes and the neighbor collector must open /dev/infiniband. Without a
  # device plugin, only a privileged container can. With one, name its resource,
  # such as rdma/hca_shared_devices_a, and the container is not privileged.
  resource: ""

resources:
  # No CPU limit: throttling would be measured as a slow link.
  requests: {cpu: 20m, memory: 64Mi}
# Unless nodeSelector or affinity chooses the nodes, one that Node Feature
# Discovery has examined gets a pod only if it has one of these labels.
adapterLabels:
  - feature.node.kubernetes.io/rdma.capable
  - feature.node.kubernetes.io/rdma.available
  - feature.node.kubernetes.io/custom-rdma.capable
  - feature.node.kubernetes.io/pci-15b3.present
  - ib-exporter.github.io/watch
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

# Each of the next four is true, false or auto, which means wherever the
# Prometheus Operator is installed. Empty labels become those that the cluster's
# Prometheus or Alertmanager selects.
podMonitor:
  enabled: auto
  labels: {}
  interval: 30s
prometheusRule:
  enabled: auto
  labels: {}
# The inhibit rules, which keep one cause to one page.
alertmanagerConfig:
  enabled: auto
  labels: {}
# One ConfigMap per dashboard, for Grafana's sidecar.
dashboards:
  enabled: auto
  labels:
    grafana_dashboard: "1"
  annotations: {}

# Sets the node condition RDMAProblem while the exporter has a critical incident,
# for a controller of your own. drain sets it too, so choose one of them.
nodeProblemDetector:
  enabled: false
  # Runs a node-problem-detector for this one condition, beside any that the
  # cluster has. With false, the chart makes only the ConfigMap, for your own:
  # add its ib-exporter.json to --config.custom-plugin-monitor, and give that pod
  # the host's network and our binary at binaryPath.
  daemonSet: true
  image: registry.k8s.io/node-problem-detector/node-problem-detector:v0.8.20
  # Where the detector's container finds the ib_exporter binary.
  binaryPath: /opt/ib_exporter/ib_exporter
  # More flags for `ib_exporter check`.
  extraArgs: []
  resources:
    requests: {cpu: 10m, memory: 64Mi}
