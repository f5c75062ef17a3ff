# Add this to the pod spec of a job, to stop bandwidth probes on its node for as long as it runs. Install the chart with
# --set jobsHostPath=/run/ib_exporter-jobs.
#
# The hooks are on a sidecar, which needs Kubernetes 1.29, because a container that ends by itself never runs its preStop
# hook. The sidecar runs as root, and the namespace must allow hostPath volumes. If one job can have several pods on a
# node, use metadata.name for JOB, or the first pod to end removes the file of them all.
initContainers:
  - name: hold-probes
    image: busybox
    restartPolicy: Always
    command: [sh, -c, 'trap exit TERM; while :; do sleep 1; done']
    env:
      - name: JOB
        valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
    lifecycle:
      postStart: {exec: {command: [sh, -c, 'touch "/jobs/$JOB" || true']}}
      preStop: {exec: {command: [sh, -c, 'rm -f "/jobs/$JOB" || true']}}
    volumeMounts:
      - {name: jobs, mountPath: /jobs}
volumes:
  - name: jobs
    hostPath: {path: /run/ib_exporter-jobs, type: DirectoryOrCreate}
