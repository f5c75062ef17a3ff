//go:build lab && kubelet

package lab

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

const drainedTaint = "ib-exporter.github.io/drained"

// Each step builds on the one before.
func TestTheChartOnKubelets(t *testing.T) {
	c := startKubernetes(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"install", c.bothPodsStart},
		{"probes", c.thePodsProbeEachOther},
		{"taint", c.aSlowLinkTaintsItsNode},
		{"upgrade", c.anUpgradeReplacesThePodsAndKeepsTheTaint},
		{"return", c.aRepairedNodeReturns},
		{"job", c.aPodWithAnOpenDeviceIsAJob},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

func (c *kubernetes) bothPodsStart(t *testing.T) {
	// This is what the package's service leaves behind.
	c.nodes[0].run(t, "cd /node/var/lib && mkdir -m 0750 ib_exporter && touch ib_exporter/old && chown -R 100:100 ib_exporter")
	c.install(t)
	c.awaitRollout(t)
}

func (c *kubernetes) thePodsProbeEachOther(t *testing.T) {
	for _, node := range c.nodes {
		awaitSeries(t, node, "ib_probe_success")
	}
	// The runbook's command, with the files that the pod has.
	harness.Eventually(t, kubeletPatience, func() error {
		printed, _ := c.nodes[0].try(`for pid in $(pidof ib_exporter); do grep -q token-file /proc/$pid/cmdline && break; done
			nsenter -t $pid -m -r -w /bin/ib_exporter probe --probe.token-file=/etc/ib_exporter/token ` + c.nodes[1].address)
		if !strings.Contains(printed, "b/s") {
			return errors.New(printed)
		}
		return nil
	})
}

func (c *kubernetes) aSlowLinkTaintsItsNode(t *testing.T) {
	c.nodes[1].run(t, "ethtool -s eth0 speed 25000 duplex full")
	c.awaitDrained(t, "guest2")
}

func (c *kubernetes) anUpgradeReplacesThePodsAndKeepsTheTaint(t *testing.T) {
	c.install(t, "--set=podAnnotations.revision=second")
	c.awaitRollout(t)
	awaitSeries(t, c.nodes[1], "ib_incident", "problem=link_degraded")
	awaitSeries(t, c.nodes[0], "ib_probe_success")
	if drained := c.drained(t); !slices.Equal(drained, []string{"guest2"}) {
		t.Errorf("the drained nodes are %q", drained)
	}
}

func (c *kubernetes) aRepairedNodeReturns(t *testing.T) {
	c.nodes[1].run(t, "ethtool -s eth0 speed 100000 duplex full")
	c.awaitDrained(t)
}

func (c *kubernetes) aPodWithAnOpenDeviceIsAJob(t *testing.T) {
	c.Apply(t, "default", `{apiVersion: v1, kind: Pod, metadata: {name: train}, spec: {nodeName: guest1, hostNetwork: true,
  containers: [{name: main, image: "localhost/ib_exporter:lab", command: [/bin/ib_write_bw, -d, rxe0],
    securityContext: {privileged: true, runAsUser: 0}}]}}`)
	var pod struct{ Metadata struct{ UID string } }
	harness.Must(t, c.Do(http.MethodGet, "/api/v1/namespaces/default/pods/train", "", &pod))
	if jobs := awaitSeries(t, c.nodes[0], "ib_job_info", "job_id="+pod.Metadata.UID).Select("ib_job_info"); len(jobs) != 1 {
		t.Errorf("want one job, got %v", jobs)
	}
}

// awaitSeries returns the first scrape in which such a series is above 0.
func awaitSeries(t *testing.T, node *guest, name string, labels ...string) (metrics harness.Metrics) {
	t.Helper()
	harness.Eventually(t, kubeletPatience, func() error {
		pause()
		body, err := harness.Get("http://" + node.web + "/metrics")
		if err != nil {
			return err
		}
		if metrics, err = harness.ParseMetrics(body); err == nil && len(metrics.Raised(name, labels...)) == 0 {
			return fmt.Errorf("%s serves no %s%v above 0", node.name, name, labels)
		}
		return err
	})
	return metrics
}

func (c *kubernetes) awaitRollout(t *testing.T) {
	t.Helper()
	harness.Eventually(t, kubeletPatience, func() error {
		var set struct {
			Metadata struct{ Generation int }
			Status   struct{ ObservedGeneration, UpdatedNumberScheduled, NumberAvailable int }
		}
		harness.Must(t, c.Do(http.MethodGet, "/apis/apps/v1/namespaces/monitoring/daemonsets/ib-exporter", "", &set))
		isCurrent := set.Status.ObservedGeneration == set.Metadata.Generation
		if !isCurrent || set.Status.UpdatedNumberScheduled != len(c.nodes) || set.Status.NumberAvailable != len(c.nodes) {
			return fmt.Errorf("the DaemonSet is at %+v", set)
		}
		return nil
	})
}

func (c *kubernetes) drained(t *testing.T) (names []string) {
	var nodes struct {
		Items []struct {
			Metadata struct{ Name string }
			Spec     struct{ Taints []struct{ Key string } }
		}
	}
	harness.Must(t, c.Do(http.MethodGet, "/api/v1/nodes", "", &nodes))
	for _, node := range nodes.Items {
		if slices.Contains(node.Spec.Taints, struct{ Key string }{drainedTaint}) {
			names = append(names, node.Metadata.Name)
		}
	}
	return names
}

func (c *kubernetes) awaitDrained(t *testing.T, want ...string) {
	t.Helper()
	harness.Eventually(t, kubeletPatience, func() error {
		if got := c.drained(t); !slices.Equal(got, want) {
			return fmt.Errorf("the drained nodes are %q, want %q", got, want)
		}
		return nil
	})
}
