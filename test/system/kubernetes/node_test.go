//go:build kubernetes

package kubernetes

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// node has an exporter, and the credentials of a pod that drains.
type node struct {
	*harness.Node
	cluster     *cluster
	credentials string
}

func (c *cluster) newNode(t *testing.T, name string) *node {
	n := &node{Node: harness.NewNode(t, name), cluster: c}
	n.credentials = filepath.Join(n.Dir, "pod.yml")
	harness.SetFile(t, n.credentials,
		fmt.Sprintf("{authorization: {credentials: %s}, tls_config: {ca_file: %s}}", c.addNode(t, name), c.CAFile))
	n.Start()
	return n
}

func (n *node) drain(flags ...string) *exec.Cmd {
	args := append([]string{"drain", "kubernetes", "--kubernetes.url=" + n.cluster.URL,
		"--kubernetes.http-config-file=" + n.credentials, "--hosts=" + n.Address}, n.Identity()...)
	return exec.Command(harness.Binary(n.T), append(args, flags...)...)
}

// check makes one check, and wants some words in what it says.
func (n *node) check(words string, flags ...string) {
	n.T.Helper()
	if output, err := n.drain(flags...).CombinedOutput(); err != nil || !strings.Contains(string(output), words) {
		n.T.Errorf("%s: want %q, got %v and:\n%s", n.Name, words, err, output)
	}
}

func (n *node) patch(patch string) {
	harness.Must(n.T, n.cluster.Do(http.MethodPatch, "/api/v1/nodes/"+n.Name, patch, nil))
}

// The standings of a node. A node that was never in trouble has no condition.
const (
	untouched = ""
	drained   = "NoSchedule annotated True/Drained"
	heldBack  = "True/DrainLimitReached"
	returned  = "False/NoRDMAProblem"
)

// standing lists what drain has put on the node.
func (n *node) standing() string {
	var object struct {
		Metadata struct{ Annotations map[string]string }
		Spec     struct {
			Taints []struct{ Key, Effect string }
		}
		Status struct {
			Conditions []struct{ Type, Status, Reason string }
		}
	}
	harness.Must(n.T, n.cluster.Do(http.MethodGet, "/api/v1/nodes/"+n.Name, "", &object))
	var marks []string
	for _, taint := range object.Spec.Taints {
		if taint.Key == key {
			marks = append(marks, taint.Effect)
		}
	}
	if _, has := object.Metadata.Annotations[key]; has {
		marks = append(marks, "annotated")
	}
	for _, condition := range object.Status.Conditions {
		if condition.Type == "RDMAProblem" {
			marks = append(marks, condition.Status+"/"+condition.Reason)
		}
	}
	return strings.Join(marks, " ")
}

func (n *node) is(want string) error {
	if got := n.standing(); got != want {
		return fmt.Errorf("%s is %q, want %q", n.Name, got, want)
	}
	return nil
}

func (n *node) await(want string) {
	n.T.Helper()
	harness.Eventually(n.T, patience, func() error { return n.is(want) })
}

// events gives the messages of the node's events by their type and reason.
func (n *node) events() map[string][]string {
	var list struct {
		Items []struct{ Type, Reason, Message string }
	}
	path := "/api/v1/namespaces/default/events?fieldSelector=involvedObject.uid=" + n.Name
	harness.Must(n.T, n.cluster.Do(http.MethodGet, path, "", &list))
	events := map[string][]string{}
	for _, event := range list.Items {
		events[event.Type+" "+event.Reason] = append(events[event.Type+" "+event.Reason], event.Message)
	}
	return events
}
