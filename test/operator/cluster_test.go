package operator

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	crd "github.com/prometheus-operator/prometheus-operator/example"
	strict "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/apiserver"
)

type cluster struct {
	*apiserver.Server
	kubeconfig string
}

// The stories share one server, and each builds on the one before.
func TestTheChartInACluster(t *testing.T) {
	c := cluster{Server: apiserver.Start(t)}
	c.kubeconfig = c.Kubeconfig(t)
	c.addNodes(t)
	t.Run("no operator", c.itInstallsWithoutAnOperator)
	t.Run("nodes", c.podsGoOnlyWhereTheyCanWork)
	c.addStack(t)
	t.Run("beside the stack", c.theStackTakesEveryPart)
	t.Run("a second release", c.aSecondReleaseAddsNoSecondRules)
	t.Run("wrong labels", c.theNotesSayWhatNothingSelects)
}

func (c cluster) command(t *testing.T, namespace string, args ...string) *exec.Cmd {
	command := exec.Command(apiserver.Tool(t, "helm", "kubernetes-helm"), args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+c.kubeconfig, "KUBECACHEDIR="+t.TempDir(), "HELM_NAMESPACE="+namespace)
	return command
}

// helm installs or upgrades the release ib-exporter in a namespace, and returns all that Helm printed.
func (c cluster) helm(t *testing.T, namespace string, args ...string) (string, error) {
	chart := filepath.Join(harness.Root(t), "deploy/helm/ib-exporter")
	upgrade := []string{"upgrade", "--install", "ib-exporter", chart, "--create-namespace", "--reset-values"}
	output, err := c.command(t, namespace, append(upgrade, args...)...).CombinedOutput()
	return string(output), err
}

// install returns the release's notes.
func (c cluster) install(t *testing.T, namespace string, args ...string) string {
	t.Helper()
	output, err := c.helm(t, namespace, args...)
	if err != nil {
		t.Fatalf("helm %q: %v\n%s", args, err, output)
	}
	_, notes, _ := strings.Cut(output, "NOTES:\n")
	t.Log(notes)
	return notes
}

func wantLines(t *testing.T, notes string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(notes) {
			t.Errorf("no line of the notes matches %q", pattern)
		}
	}
}

// made returns a release's objects of one type, as Helm sent them: the server would have dropped a field that it does
// not know. It refuses a field that is unknown, repeated or in the wrong letter case.
func made[T any](t *testing.T, c cluster, namespace string) (objects []T) {
	t.Helper()
	manifest, err := c.command(t, namespace, "get", "manifest", "ib-exporter").Output()
	harness.Must(t, err)
	for document := range strings.SplitSeq(string(manifest), "\n---\n") {
		if !strings.Contains(document, "\nkind: "+reflect.TypeFor[T]().Name()+"\n") {
			continue
		}
		encoded, err := yaml.YAMLToJSONStrict([]byte(document))
		harness.Must(t, err)
		var object T
		if complaints, err := strict.UnmarshalStrict(encoded, &object); err != nil || len(complaints) > 0 {
			t.Fatalf("%T: %v %v", object, err, complaints)
		}
		objects = append(objects, object)
	}
	return objects
}

// definitionOf returns one of the operator's CRDs.
func definitionOf(t *testing.T, name string) string {
	var all strings.Builder
	harness.Must(t, crd.PrintAll(&all))
	for document := range strings.SplitSeq(all.String(), "\n---\n") {
		if strings.Contains(document, "\n  name: "+name+".monitoring.coreos.com\n") {
			return document
		}
	}
	t.Fatalf("the operator has no CRD of %s", name)
	return ""
}

// addStack adds the operator's CRDs, and the selectors that kube-prometheus-stack has when it is installed as "stack".
// Another team's Prometheus wants other labels.
func (c cluster) addStack(t *testing.T) {
	for _, name := range []string{"alertmanagerconfigs", "alertmanagers", "podmonitors", "prometheuses", "prometheusrules"} {
		c.Apply(t, "", definitionOf(t, name))
		harness.Eventually(t, time.Minute, func() error {
			var served struct{ Resources []struct{ Name string } }
			for _, version := range []string{"v1", "v1alpha1"} {
				_ = c.Do(http.MethodGet, "/apis/monitoring.coreos.com/"+version, "", &served) // It may not exist yet.
				for _, resource := range served.Resources {
					if resource.Name == name {
						return nil
					}
				}
			}
			return fmt.Errorf("%s are not served", name)
		})
	}
	c.Apply(t, "monitoring", `
{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: stack}, spec: {
  podMonitorSelector: {matchLabels: {release: stack}}, podMonitorNamespaceSelector: {},
  ruleSelector: {matchLabels: {release: stack}}, ruleNamespaceSelector: {}}}
---
{apiVersion: monitoring.coreos.com/v1, kind: Alertmanager, metadata: {name: stack}, spec: {
  alertmanagerConfigSelector: {}, alertmanagerConfigNamespaceSelector: {}}}
---
{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: team, namespace: default}, spec: {
  podMonitorSelector: {matchExpressions: [{key: team, operator: In, values: [storage]}]}}}`)
}
