package operator

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	monitoringv1alpha1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1alpha1"
	"go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func (c cluster) itInstallsWithoutAnOperator(t *testing.T) {
	wantLines(t, c.install(t, "monitoring"),
		"Scraping +off: the cluster has no Prometheus Operator", "Probes +on, over RDMA", "Draining +off", "Fabric sweep +off")
}

func (c cluster) theStackTakesEveryPart(t *testing.T) {
	notes := c.install(t, "monitoring", "--set", "sweeper.nodes={admin},drain.enabled=true,phy.enabled=true,files.names=a",
		"--set-json", `extraVolumes=[{"name": "certs", "secret": {"secretName": "certs"}}]`,
		"--set-json", `extraVolumeMounts=[{"name": "certs", "mountPath": "/certs"}]`)
	wantLines(t, notes, "Scraping +on, in Prometheus monitoring/stack$", "Rules +on, in Prometheus monitoring/stack$",
		"Inhibition +on, in Alertmanager monitoring/stack$", "Dashboards +on", "Fabric sweep +on, from admin", "Draining +on")
	var prometheus monitoringv1.Prometheus
	harness.Must(t, c.Do(http.MethodGet, "/apis/monitoring.coreos.com/v1/namespaces/monitoring/prometheuses/stack", "", &prometheus))

	monitor := made[monitoringv1.PodMonitor](t, c, "monitoring")[0]
	wantSelected(t, prometheus.Spec.PodMonitorSelector, monitor.Labels)
	for _, daemonSet := range made[appsv1.DaemonSet](t, c, "monitoring") {
		wantSelected(t, &monitor.Spec.Selector, daemonSet.Spec.Template.Labels)
	}

	files, err := filepath.Glob(filepath.Join(harness.Root(t), "alerts/*.yml"))
	harness.Must(t, err)
	ruleFiles := made[monitoringv1.PrometheusRule](t, c, "monitoring")
	if len(ruleFiles) != len(files) {
		t.Errorf("%d files became %d PrometheusRules", len(files), len(ruleFiles))
	}
	for _, file := range ruleFiles {
		wantSelected(t, prometheus.Spec.RuleSelector, file.Labels)
		wantNamespaceOnAlertsAlone(t, file)
	}

	config := made[monitoringv1alpha1.AlertmanagerConfig](t, c, "monitoring")[0]
	if diff := cmp.Diff(shippedInhibitRules(t), asAlertmanagerGetsThem(t, config)); diff != "" {
		t.Errorf("the inhibit rules change on their way through the chart:\n%s", diff)
	}
}

func wantSelected(t *testing.T, selector *metav1.LabelSelector, set labels.Set) {
	t.Helper()
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	harness.Must(t, err)
	if !parsed.Matches(set) {
		t.Errorf("%s does not select %s", parsed, set)
	}
}

// The operator adds a matcher for the namespace to both sides of each inhibit rule, and aggregation drops that label.
func wantNamespaceOnAlertsAlone(t *testing.T, file monitoringv1.PrometheusRule) {
	for _, group := range file.Spec.Groups {
		for _, rule := range group.Rules {
			if isAlert := rule.Alert != ""; isAlert != (rule.Labels["namespace"] == file.Namespace) {
				t.Errorf("%s%s has the labels %v", rule.Alert, rule.Record, rule.Labels)
			}
		}
	}
}

type inhibitRule struct {
	Source []string `yaml:"source_matchers"`
	Target []string `yaml:"target_matchers"`
	Equal  []string
}

func shippedInhibitRules(t *testing.T) []inhibitRule {
	content, err := os.ReadFile(filepath.Join(harness.Root(t), "alerts/alertmanager/alertmanager.yml"))
	harness.Must(t, err)
	var config struct {
		Rules []inhibitRule `yaml:"inhibit_rules"`
	}
	harness.Must(t, yaml.Unmarshal(content, &config))
	if len(config.Rules) == 0 {
		t.Fatal("alertmanager.yml has no inhibit rules")
	}
	return config.Rules
}

func asAlertmanagerGetsThem(t *testing.T, config monitoringv1alpha1.AlertmanagerConfig) (rules []inhibitRule) {
	written := func(matchers []monitoringv1alpha1.Matcher) (texts []string) {
		for _, matcher := range matchers {
			harness.Must(t, matcher.Validate())
			texts = append(texts, matcher.String())
		}
		return texts
	}
	for _, rule := range config.Spec.InhibitRules {
		rules = append(rules, inhibitRule{written(rule.SourceMatch), written(rule.TargetMatch), rule.Equal})
	}
	return rules
}

func (c cluster) aSecondReleaseAddsNoSecondRules(t *testing.T) {
	wantLines(t, c.install(t, "default"),
		"Scraping +on, in Prometheus default/team$", "Rules +off: the release monitoring/ib-exporter has the rules")
	if files := made[monitoringv1.PrometheusRule](t, c, "default"); len(files) > 0 {
		t.Errorf("the second release has %d PrometheusRules", len(files))
	}
}

func (c cluster) theNotesSayWhatNothingSelects(t *testing.T) {
	// The other team's Prometheus wants this label, but looks only in its own namespace.
	wantLines(t, c.install(t, "monitoring", "--set", "podMonitor.labels.team=storage"),
		"Scraping +NOT IN USE", "Rules +on, in Prometheus monitoring/stack$")
}
