package tests

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// These hold every rule to the conventions of docs/development/architecture.md.

func TestNothingIsJoinedOrFoldedAcrossClusters(t *testing.T) {
	across := regexp.MustCompile(`\b(on|by) \((\)|[^c]|c[^l])[^)]*\)?|\b(sum|count|group|min|max|avg|quantile|topk|bottomk|scalar)\(`)
	for _, r := range rules(t) {
		if found := across.FindString(r.Expr); found != "" {
			t.Errorf("%s%s: %q does not begin with cluster", r.Alert, r.Record, found)
		}
	}
	type inhibition struct{ Equal []string }
	for _, r := range decodeAll[struct {
		Rules []inhibition `yaml:"inhibit_rules"`
	}](t, "../alertmanager/*.yml")[0].Rules {
		if !slices.Contains(r.Equal, "cluster") {
			t.Errorf("an inhibit rule on %q reaches across clusters", r.Equal)
		}
	}
}

func TestOnlyTheJobAndThePodsLabelsAreDropped(t *testing.T) {
	const dropped = "job, pod, pod_name, pod_uid, pod_ip, kubernetes_pod_name, controller_revision_hash, pod_template_generation, pod_template_hash"
	for _, r := range rules(t) {
		if strings.Count(r.Expr, "without (job") != strings.Count(r.Expr, "without ("+dropped) {
			t.Errorf("%s%s drops the job, but not exactly %s", r.Alert, r.Record, dropped)
		}
	}
	if !strings.Contains(read(t, "../../docs/development/architecture.md"), dropped) {
		t.Errorf("docs/development/architecture.md does not list %s", dropped)
	}
}

// An incident of a side port is a warning, whatever its problem.
func TestNoRuleMakesAPageOfAWarning(t *testing.T) {
	firstSelector := regexp.MustCompile(`^[(\s]*(port|cable):ib_incident:open\{[^}]*\}`)
	for _, r := range alerts(t) {
		incidents := firstSelector.FindString(r.Expr)
		// A port whose switch is in doubt pages for a warning. Such a rule must leave out side ports by name.
		skipsSidePorts := strings.Contains(r.Expr, "probe_unreachable") && strings.Contains(r.Expr, "ib_max_severity_info")
		switch severity := r.Labels["severity"]; {
		case skipsSidePorts:
		case severity == "" && incidents == "":
			t.Errorf("%s has no severity", r.Alert)
		case severity == "critical" && incidents != "" && !strings.Contains(incidents, `severity="critical"`):
			t.Errorf("%s would page for a side port", r.Alert)
		}
	}
}
