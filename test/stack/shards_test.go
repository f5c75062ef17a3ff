//go:build stack

package stack

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// startShipped runs a config of deploy/prometheus with faster clocks. The pairs replace its addresses.
func startShipped(t *testing.T, name string, targets []string, pairs ...string) *prometheus {
	t.Helper()
	rules := t.TempDir()
	for _, file := range shipped(t, "alerts/*.yml") {
		harness.Must(t, os.WriteFile(filepath.Join(rules, filepath.Base(file)), []byte(speedUp(t, readFile(t, file))), 0o644))
	}
	nodes := strings.Replace(readFile(t, shipped(t, "deploy/prometheus/nodes.yml")[0]), "localhost:19315", "'"+strings.Join(targets, "', '")+"'", 1)
	pairs = append(pairs, "/usr/share/ib_exporter/alerts", rules, "[nodes.yml]", "["+writeFile(t, "nodes.yml", nodes)+"]")
	config := strings.NewReplacer(pairs...).Replace(speedUp(t, readFile(t, shipped(t, "deploy/prometheus/"+name)[0])))
	if strings.Contains(config, "localhost") {
		t.Fatalf("%s has an address that the test does not replace:\n%s", name, config)
	}
	return startPrometheus(t, t.TempDir(), config, fmt.Sprint("--query.lookback-delta=", model.Duration(scaled(5*time.Minute))))
}

func startVictoriaMetrics(t *testing.T, flags ...string) *prometheus {
	t.Helper()
	address := harness.FreeAddress(t)
	process := harness.StartCommand(t, exec.Command(harness.Tool(t, "victoria-metrics", "victoria-metrics"), append(flags,
		"-httpListenAddr="+address, "-storageDataPath="+t.TempDir(), "-search.latencyOffset=1s", "-search.disableCache")...))
	process.Address = address
	process.AwaitHTTP(t, "/health")
	return queryClient(t, process)
}

// TestTwoShardsAndAStore follows docs/reference/alerts.md. A single Prometheus scrapes the same fleet, for comparison.
func TestTwoShardsAndAStore(t *testing.T) {
	t.Parallel()
	nodes, fabric, store := startRack(t, 6), startSubnet(t), startVictoriaMetrics(t)
	slow, leaf := nodes[0], nodes[2:]
	for i, n := range leaf {
		n.rememberNeighbor(t, leafPort(i+1))
	}
	// The sweeper, in the other shard, sees the slow node's cable too.
	sweeper := fabric.startSweeper(t, "admin1", "--fabric.expect="+node01Cable+"=56")
	manager, singleManager := startAlertmanager(t), startAlertmanager(t)
	for shard, targets := range [][]string{addresses(nodes[:2]...), append(addresses(leaf...), sweeper)} {
		p := startShipped(t, "shard.yml", targets, "${SHARD}", fmt.Sprintf(`"%d"`, shard), "localhost:9093", manager.address, "localhost:8428", store.Address)
		defer (&monitoring{p, manager}).checkRules(t)
	}
	single := startShipped(t, "prometheus.yml", addresses(nodes...), "localhost:9093", singleManager.address)
	seenByBoth := func(expression string) time.Time {
		for _, p := range []*prometheus{single, store} {
			(&monitoring{prometheus: p}).await(t, expression)
		}
		return time.Now().Truncate(time.Second).Add(time.Second)
	}
	seenByBoth("sum(rail:ib_ports_metered:sum) >= 6")

	slow.setRate(t, "20 Gb/sec (4X DDR)")
	const degraded = "firing IBLinkDegraded: node01" + halved
	manager.expectOnlyPages(t, degraded)
	for _, n := range leaf {
		n.unplug(t)
	}
	pages := []string{degraded, "firing IBManyLinksDown: 4 links went down together; 4 cabled to leaf-03"}
	manager.expectOnlyPages(t, pages...)
	singleManager.expect(t, "pager", pages...)

	// The report has two steps. One is sampled during both faults, and one after the slow link's repair.
	broken := seenByBoth("sum(rail:ib_ports_down:sum) == 4")
	time.Sleep(time.Until(broken))
	slow.setRate(t, "40 Gb/sec (4X QDR)")
	step := max(seenByBoth("sum(rail:ib_ports_degraded:sum) == 0").Sub(broken), 10*time.Second)
	end := broken.Add(step)
	time.Sleep(time.Until(end))
	harness.Eventually(t, time.Minute, func() error {
		for _, by := range []string{"network", "node", "rail,device"} {
			args := []string{fmt.Sprint("--since=", model.Duration(2*step)), fmt.Sprint("--step=", model.Duration(step)),
				"--to=" + end.Format(time.RFC3339), "--by=" + by, `--selector=node=~"node.*"`}
			want, got := capacityCLI{single.URL("")}.report(t, args...).Hosts, capacityCLI{store.URL("")}.report(t, args...).Hosts
			if incidents := want.All.Incidents; incidents.Count != 5 || incidents.Open != 4 {
				t.Fatalf("the single Prometheus reports %+v", incidents)
			}
			if diff := cmp.Diff(asJSON(t, want), asJSON(t, got)); diff != "" {
				return fmt.Errorf("by %s (-single +store):\n%s", by, diff)
			}
		}
		return nil
	})
	checkDashboardsOnAStore(t, store, single, end)
}

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	content, err := json.MarshalIndent(value, "", " ")
	harness.Must(t, err)
	return string(content)
}

func checkDashboardsOnAStore(t *testing.T, store, single *prometheus, at time.Time) {
	all := append(grafanaVariables(), "$cluster", ".*", "$job_id", "none", "${targets:pipe}", "none", "$job", ".*", "$network", ".*", "$node", "node01", "$instance", "none")
	for _, path := range shipped(t, "dashboards/*.json") {
		var board dashboard
		harness.Must(t, json.Unmarshal([]byte(readFile(t, path)), &board))
		for _, panel := range board.Panels {
			for _, target := range panel.Targets {
				store.query(t, all.apply(target.Expr), at)
			}
		}
	}
	for _, title := range []string{"Critical problems", "Problems", "Nodes by rail"} {
		query := `sum(` + panelQuery(t, "fleet", title) + `)`
		if want, got := single.query(t, query, at), store.query(t, query, at); len(want) != 1 || !got.Equal(want) {
			t.Errorf("%s adds up to %v on the store, and to %v on a single Prometheus", title, got, want)
		}
	}
}
