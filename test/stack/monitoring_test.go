//go:build stack

package stack

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// scrapeInterval is also the interval of rule evaluation, before scaling.
const scrapeInterval = 30 * time.Second

// monitoring is Prometheus with the shipped rules, and Alertmanager with the shipped config.
type monitoring struct {
	*prometheus
	*alertmanager
}

// jobs maps a job's name to the addresses that it scrapes. Those of a job named CLUSTER/JOB have a cluster label.
type jobs map[string][]string

// startMonitoring returns once every target has been scraped and the rules have seen it.
func startMonitoring(t *testing.T, targets jobs) *monitoring {
	t.Helper()
	manager := startAlertmanager(t)
	var config strings.Builder
	fmt.Fprintf(&config, "global: {scrape_interval: %[1]s, evaluation_interval: %[1]s}\n", model.Duration(scaled(scrapeInterval)))
	fmt.Fprintf(&config, "alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}\nrule_files:\n", manager.address)
	for _, file := range shipped(t, "alerts/*.yml") {
		fmt.Fprintf(&config, "  - %q\n", writeFile(t, filepath.Base(file), speedUp(t, readFile(t, file))))
	}
	config.WriteString("scrape_configs:\n")
	total := 0
	for job, addresses := range targets {
		cluster, _ := path.Split(job)
		fmt.Fprintf(&config, "  - {job_name: %q, static_configs: [{targets: ['%s'], labels: {cluster: %q}}]}\n",
			job, strings.Join(addresses, "', '"), strings.TrimSuffix(cluster, "/"))
		total += len(addresses)
	}
	lookback := fmt.Sprint("--query.lookback-delta=", model.Duration(scaled(5*time.Minute)))
	m := &monitoring{startPrometheus(t, t.TempDir(), config.String(), lookback), manager}
	harness.Eventually(t, time.Minute, func() error {
		managers, err := m.api.AlertManagers(t.Context())
		if err == nil && len(managers.Active) == 0 {
			return errors.New("Prometheus has not found Alertmanager")
		}
		return err
	})
	m.await(t, fmt.Sprintf("count(ib_node_info) == %d", total))
	time.Sleep(scaled(2 * scrapeInterval))
	return m
}

// await waits until an expression gives a series.
func (m *monitoring) await(t *testing.T, expression string) {
	t.Helper()
	harness.Eventually(t, patience(15*time.Minute), func() error {
		if len(m.query(t, expression, time.Now())) == 0 {
			return fmt.Errorf("%s gives nothing", expression)
		}
		return nil
	})
}

// checkRules fails if any evaluation of any rule has.
func (m *monitoring) checkRules(t *testing.T) {
	t.Helper()
	body, err := harness.Get(m.URL("/metrics"))
	harness.Must(t, err)
	metrics, err := harness.ParseMetrics(body)
	harness.Must(t, err)
	const failures = "prometheus_rule_evaluation_failures_total"
	if len(metrics.Select(failures)) == 0 || len(metrics.Raised(failures)) > 0 {
		t.Errorf("rules have failed, or none is loaded: %v", metrics.Raised(failures))
	}
}
