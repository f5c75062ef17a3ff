//go:build kubernetes

// Package kubernetes runs `ib_exporter drain` against a real API server, under the chart's own roles and admission
// policy, with real exporters over fixture hosts.
package kubernetes

import (
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/apiserver"
)

const (
	namespace = "monitoring"
	release   = "ib-exporter"
	account   = release + "-drain"
	key       = "ib-exporter.github.io/drained"
	patience  = time.Minute
)

type cluster struct{ *apiserver.Server }

// The stories share one server, which takes longer to start than they take to run.
func TestUnderKubernetes(t *testing.T) {
	c := startCluster(t)
	t.Run("policy", c.aPodChangesOnlyWhatIsOursOnItsOwnNode)
	t.Run("node", c.aSlowLinkTaintsItsNodeUntilItIsRepaired)
	t.Run("person", c.aPersonsTaintStaysAndOneThatTheyRemoveIsForgotten)
	t.Run("limit", c.tenNodesThatCheckAtOnceStayWithinTheLimit)
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{apiserver.Start(t)}
	c.Apply(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}")
	render := exec.Command(apiserver.Tool(t, "helm", "kubernetes-helm"), "template", release,
		filepath.Join(harness.Root(t), "deploy/helm/ib-exporter"), "--namespace="+namespace, "--set=drain.enabled=true",
		"--kube-version=1.30.0", "--show-only=templates/drain-rbac.yaml", "--show-only=templates/drain-policy.yaml",
		"--show-only=templates/daemonset.yaml")
	manifests, err := render.Output()
	if failure, failed := errors.AsType[*exec.ExitError](err); failed {
		t.Fatalf("helm: %s", failure.Stderr)
	}
	harness.Must(t, err)
	c.Apply(t, namespace, string(manifests))

	// The server takes a moment to load a new role or policy.
	pod := c.As(c.addNode(t, "first"))
	harness.Eventually(t, patience, func() error {
		err := pod.Do(http.MethodPatch, "/api/v1/nodes/first?dryRun=All", `{"spec": {"unschedulable": true}}`, nil)
		return wantRefusal(err, "ValidatingAdmissionPolicy")
	})
	return c
}

// addNode registers a node as a kubelet would, and returns the token of a pod on it. The server gives the node the
// taint not-ready.
func (c *cluster) addNode(t *testing.T, name string) (token string) {
	t.Helper()
	harness.Must(t, c.Do(http.MethodPost, "/api/v1/nodes", fmt.Sprintf(`{
		"metadata": {"name": %q, "labels": {"rack": "r1"}, "annotations": {"owner": "ops"}},
		"spec": {"taints": [
			{"key": "gpu", "value": "yes", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"}]},
		"status": {"capacity": {"cpu": "8"}, "conditions": [{"type": "Ready", "status": "True"}]}}`, name), nil))
	return c.PodToken(t, namespace, account, name)
}

func wantRefusal(err error, words string) error {
	if err == nil || !strings.Contains(err.Error(), "403 Forbidden") || !strings.Contains(err.Error(), words) {
		return fmt.Errorf("want a refusal that says %q, got: %w", words, err)
	}
	return nil
}
