//go:build kubernetes

package kubernetes

import (
	"net/http"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func (c *cluster) aPodChangesOnlyWhatIsOursOnItsOwnNode(t *testing.T) {
	pod := c.As(c.addNode(t, "own"))
	c.addNode(t, "other")
	const (
		othersTaints = `{"key": "gpu", "value": "yes", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"},
			{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}`
		taint      = `{"spec": {"taints": [` + othersTaints + `, {"key": "` + key + `", "effect": "NoSchedule"}]}}`
		eviction   = `{"spec": {"taints": [` + othersTaints + `, {"key": "` + key + `", "effect": "NoExecute"}]}}`
		annotation = `{"metadata": {"annotations": {"` + key + `": "x"}}}`
		condition  = `{"status": {"conditions": [{"type": "Ready", "status": "True"},
			{"type": "RDMAProblem", "status": "True"}]}}`
		ownNodeOnly = "only the node that its pod runs on"
	)
	for _, try := range []struct{ path, patch, refusal string }{
		{"own", taint, ""},
		{"own", annotation, ""},
		{"own/status", condition, ""},
		{"other", taint, ownNodeOnly},
		{"other", annotation, ownNodeOnly},
		{"other/status", condition, ownNodeOnly},
		{"own", eviction, "only its own taint"},
		{"own", `{"spec": {"taints": null}}`, "only its own taint"},
		{"own", `{"metadata": {"annotations": {"owner": "me"}}}`, "only its own annotation"},
		{"own", `{"metadata": {"annotations": {"new": "x"}}}`, "only its own annotation"},
		{"own", `{"metadata": {"annotations": null}}`, "only its own annotation"},
		{"own/status", `{"status": {"conditions": [{"type": "Ready", "status": "False"}]}}`, "only its own condition"},
		{"own", `{"spec": {"unschedulable": true}}`, "nothing else"},
		{"own", `{"metadata": {"labels": {"rack": "r2"}}}`, "nothing else"},
		{"own", `{"metadata": {"finalizers": ["example.com/stay"]}}`, "nothing else"},
		{"own/status", `{"metadata": {"labels": null}}`, "nothing else"},
		{"own/status", `{"status": {"capacity": {"cpu": "64"}}}`, "nothing else"},
	} {
		err := pod.Do(http.MethodPatch, "/api/v1/nodes/"+try.path+"?dryRun=All", try.patch, nil)
		if try.refusal != "" {
			err = wantRefusal(err, try.refusal)
		}
		if err != nil {
			t.Errorf("%s with %s: %v", try.path, try.patch, err)
		}
	}

	event := func(node string) error {
		return pod.Do(http.MethodPost, "/api/v1/namespaces/default/events?dryRun=All",
			`{"metadata": {"name": "e"}, "involvedObject": {"kind": "Node", "name": "`+node+`"}}`, nil)
	}
	harness.Must(t, event("own"))
	harness.Must(t, wantRefusal(event("other"), ownNodeOnly))

	// A token that belongs to no pod has no node.
	var unbound struct{ Status struct{ Token string } }
	tokens := "/api/v1/namespaces/" + namespace + "/serviceaccounts/" + account + "/token"
	harness.Must(t, c.Do(http.MethodPost, tokens, "{}", &unbound))
	err := c.As(unbound.Status.Token).Do(http.MethodPatch, "/api/v1/nodes/own", taint, nil)
	harness.Must(t, wantRefusal(err, ownNodeOnly))
}
