package operator

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func (c cluster) addNodes(t *testing.T) {
	const (
		examined = "feature.node.kubernetes.io/kernel-version.full: '6.8'"
		adapter  = examined + ", feature.node.kubernetes.io/rdma.capable: 'true'"
	)
	for _, node := range []struct{ name, labels, capacity string }{
		{"admin", adapter, "rdma/shared: '8'"},
		{"cpu", examined, ""},
		{"failed", adapter, "rdma/shared: '0'"},
		{"gpu", adapter + ", pool: gpu", "rdma/shared: '8'"},
		{"unexamined", "", ""},
		{"updating", adapter + ", network.nvidia.com/operator.mofed.wait: 'true'", "rdma/shared: '8'"},
	} {
		c.Apply(t, "", fmt.Sprintf(`{apiVersion: v1, kind: Node, status: {capacity: {%s}},
  metadata: {name: %s, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: %[2]s-host, %s}}}`,
			node.capacity, node.name, node.labels))
	}
}

// placement names the nodes of each DaemonSet, by the code that Kubernetes decides this with.
func (c cluster) placement(t *testing.T) map[string]string {
	var nodes corev1.NodeList
	harness.Must(t, c.Do(http.MethodGet, "/api/v1/nodes", "", &nodes))
	placed := map[string]string{}
	for _, daemonSet := range made[appsv1.DaemonSet](t, c, "monitoring") {
		required := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: daemonSet.Spec.Template.Spec})
		var names []string
		for _, node := range nodes.Items {
			fits, err := required.Match(&node)
			harness.Must(t, err)
			if fits {
				names = append(names, node.Name)
			}
		}
		placed[daemonSet.Name] = strings.Join(names, " ")
	}
	return placed
}

func (c cluster) podsGoOnlyWhereTheyCanWork(t *testing.T) {
	for values, want := range map[string]map[string]string{
		"nodeProblemDetector.enabled=true": {
			"ib-exporter": "admin failed gpu unexamined", "ib-exporter-npd": "admin failed gpu unexamined updating",
			"ib-exporter-wait": "updating",
		},
		"devices.resource=rdma/shared,sweeper.nodes={admin,updating}": {
			"ib-exporter": "failed gpu", "ib-exporter-sweeper": "admin",
			"ib-exporter-wait": "", "ib-exporter-sweep-wait": "updating",
		},
		"nodeSelector.pool=gpu,sweeper.nodes={cpu}": {
			"ib-exporter": "gpu", "ib-exporter-sweeper": "cpu", "ib-exporter-wait": "", "ib-exporter-sweep-wait": "",
		},
		"probes.transport=tcp": {"ib-exporter": "admin failed gpu unexamined updating"},
	} {
		c.install(t, "monitoring", "--set", values)
		if diff := cmp.Diff(want, c.placement(t)); diff != "" {
			t.Errorf("%s:\n%s", values, diff)
		}
	}
	for values, refusal := range map[string]string{
		"sweeper.nodes={amdin}":                            "the cluster has no node amdin",
		"devices.resource=rdma/shard":                      "no node offers rdma/shard",
		"devices.resource=rdma/shared,sweeper.nodes={cpu}": "cpu does not offer rdma/shared",
	} {
		if output, err := c.helm(t, "monitoring", "--set", values); err == nil || !strings.Contains(output, refusal) {
			t.Errorf("%s: want the refusal %q, got %v: %s", values, refusal, err, output)
		}
	}
}
