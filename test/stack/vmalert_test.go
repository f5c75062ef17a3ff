//go:build stack

package stack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// victoriaStack is VictoriaMetrics, which scrapes, and vmalert with the shipped rules.
type victoriaStack struct {
	*monitoring
	ruler *harness.Process
}

// startVictoriaStack scrapes every target twice: in the cluster "east", and with no cluster label.
func startVictoriaStack(t *testing.T, targets []string) *victoriaStack {
	t.Helper()
	interval := model.Duration(scaled(scrapeInterval))
	config := fmt.Sprintf(`
global: {scrape_interval: %s}
scrape_configs:
  - {job_name: east, static_configs: [{targets: ['%s'], labels: {cluster: east}}]}
  - {job_name: bare, static_configs: [{targets: ['%[2]s']}]}
`, interval, strings.Join(targets, "', '"))
	store := startVictoriaMetrics(t, "-promscrape.config="+writeFile(t, "scrape.yml", config))
	go keepFlushing(t.Context(), store)
	manager := startAlertmanager(t)

	address := harness.FreeAddress(t)
	// The durations are vmalert's defaults, scaled. resendDelay is Prometheus's, so that a busy machine expires no alert.
	args := []string{
		"-httpListenAddr=" + address, "-datasource.url=" + store.URL(""), "-remoteWrite.url=" + store.URL(""),
		"-notifier.url=http://" + manager.address, "-rule.resendDelay=1m", fmt.Sprint("-evaluationInterval=", interval),
		fmt.Sprint("-datasource.queryStep=", scaled(5*time.Minute)),
		fmt.Sprint("-remoteWrite.flushInterval=", scaled(5*time.Second)),
	}
	for _, file := range shipped(t, "alerts/*.yml") {
		args = append(args, "-rule="+writeFile(t, "rules.yml", speedUp(t, readFile(t, file))))
	}
	ruler := harness.StartCommand(t, exec.Command(harness.Tool(t, "vmalert", "victoria-metrics"), args...))
	ruler.Address = address
	ruler.AwaitHTTP(t, "/health")
	stack := &victoriaStack{&monitoring{store, manager}, ruler}
	stack.await(t, fmt.Sprintf("count(instance:ib_node:info) == %d", 2*len(targets)))
	pass(2 * time.Minute)
	return stack
}

// keepFlushing speeds up the one delay that no flag sets: VictoriaMetrics shows a new series after up to 10 s.
func keepFlushing(ctx context.Context, store *prometheus) {
	for ctx.Err() == nil {
		_, _ = harness.Get(store.URL("/internal/force_flush")) // A store that is down fails the test's queries.
		time.Sleep(scaled(10 * time.Second))
	}
}

// checkRules waits until every rule has been evaluated, and fails if any evaluation or template ever has.
func (v *victoriaStack) checkRules(t *testing.T) {
	t.Helper()
	harness.Eventually(t, patience(15*time.Minute), func() (waiting error) {
		var answer struct {
			Data struct {
				Groups []struct {
					Name           string
					LastEvaluation time.Time
				}
			}
		}
		body, err := harness.Get(v.ruler.URL("/api/v1/rules"))
		harness.Must(t, errors.Join(err, json.Unmarshal([]byte(body), &answer)))
		for _, group := range answer.Data.Groups {
			if group.LastEvaluation.IsZero() {
				waiting = errors.Join(waiting, fmt.Errorf("%s has not been evaluated", group.Name))
			}
		}
		return waiting
	})
	metrics := v.ruler.Scrape(t)
	harness.Must(t, metrics.Is(0, "vmalert_execution_errors_total"))
	harness.Must(t, metrics.Is(0, "vmalert_remotewrite_errors_total"))
	for line := range strings.Lines(v.ruler.Output()) {
		if strings.Contains(line, "\terror\t") {
			t.Errorf("vmalert said: %s", line)
		}
	}
}

// told lists each alert that has reached a receiver once for each time that it began or resolved,
// with its summary and some of its labels.
func (a *alertmanager) told(t *testing.T, cluster string) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	seen := map[string]string{}
	for _, n := range a.received {
		for _, alert := range n.Alerts {
			if alert.Labels["cluster"] != cluster {
				continue
			}
			words := []string{n.Receiver, alert.Status, alert.Labels["alertname"]}
			for _, name := range []string{"node", "device", "port", "switch", "cable"} {
				if value := alert.Labels[name]; value != "" {
					words = append(words, name+"="+value)
				}
			}
			whole := fmt.Sprint(alert.Labels, alert.Annotations)
			if alert.Annotations["description"] == "" || brokenTemplate.MatchString(whole) {
				t.Fatalf("a template has failed: %s", whole)
			}
			seen[fmt.Sprint(alert.Labels, alert.Status, alert.StartsAt)] = strings.Join(words, " ") + ": " + alert.Annotations["summary"]
		}
	}
	return slices.Sorted(maps.Values(seen))
}

var brokenTemplate = regexp.MustCompile(`<nil>|<no value>|%!|\{\{`)

// TestRulesRunOnVMAlert has real exporters, and a real sweep of a simulated subnet. The blamed port and the
// growing counter are laid over a real scrape, since they take RDMA hardware.
//
// It runs alone: every rule is a request over HTTP, and a group of them must end within its interval of a second.
func TestRulesRunOnVMAlert(t *testing.T) {
	nodes, fabric := startRack(t, 7), startSubnet(t)
	slow, troubled, leaf := nodes[1], nodes[2], nodes[3:]
	for i, n := range leaf {
		n.rememberNeighbor(t, leafPort(i+1))
	}
	targets := append(addresses(leaf...), slow.address, startOverlay(t, troubled.address, "node03"), fabric.startSweeper(t, "admin1"))
	stack := startVictoriaStack(t, targets)

	slow.setRate(t, halfRate)
	for _, n := range leaf {
		n.unplug(t)
	}
	fabric.tell(t, `Unlink "leaf-3"[4]`)
	want := []string{
		"pager firing IBFabricLinkDown cable=0x0200000000001300:4: The link from leaf-3 port 4 to spine-a port 5 is down",
		"pager firing IBLinkDegraded node=node02 device=mlx4_0 port=1: node02 mlx4_0 port 1 runs at 20 Gb/s (4X DDR), " +
			"expected 40 Gb/s (4X QDR), its best rate so far",
		"pager firing IBManyLinksDown switch=leaf-03: 4 links went down together; 4 cabled to leaf-03",
		"pager firing IBPortUnreachable node=node03 device=mlx5_0 port=1 switch=leaf-9: node03 mlx5_0 port 1 passes no data",
		"tickets firing IBCongestion node=node03 device=mlx4_0 port=1: node03 mlx4_0 port 1 is held back by congestion",
	}
	check := func() (differences error) {
		for _, cluster := range []string{"east", ""} {
			if diff := cmp.Diff(want, stack.told(t, cluster)); diff != "" {
				differences = errors.Join(differences, fmt.Errorf("in the cluster %q (-want +got):\n%s", cluster, diff))
			}
		}
		return differences
	}
	harness.Eventually(t, patience(20*time.Minute), check)
	time.Sleep(scaled(6 * time.Minute))
	harness.Must(t, check())

	// Each target has one port, the sweeper too.
	stack.await(t, fmt.Sprintf("count(sum by (cluster) (rail:ib_ports:sum) == %d) == 2", len(targets)))
	stack.await(t, fmt.Sprintf("count(sum by (cluster) (rail:ib_ports_down:sum) == %d) == 2", len(leaf)))
	stack.await(t, `count(fabric:ib_cables_down:sum == 1) == 2`)
	stack.checkRules(t)
}
