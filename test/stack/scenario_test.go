//go:build stack

package stack

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// scenario is something that happens to the hosts of one cluster.
type scenario struct {
	name  string
	hosts int
	// prepare, if there is one, starts each host in its own way.
	prepare func(t *testing.T, n *node, index int)
	play    func(t *testing.T, c *cluster)
}

// cluster is a scenario's share of the monitoring.
type cluster struct {
	name       string
	nodes      []*node
	monitoring *monitoring
}

// playSideBySide gives each scenario a cluster, and all of them one Prometheus and one Alertmanager.
func playSideBySide(t *testing.T, scenarios []scenario) {
	t.Helper()
	targets := jobs{}
	racks := make([][]*node, len(scenarios))
	for i, s := range scenarios {
		racks[i] = newRack(t, s.hosts)
		for index, n := range racks[i] {
			if s.prepare == nil {
				n.start(t)
			} else {
				s.prepare(t, n, index)
			}
		}
		targets[s.name+"/ib"] = addresses(racks[i]...)
	}
	m := startMonitoring(t, targets)
	// They only wait, so they do not queue for a place among the parallel tests.
	var playing sync.WaitGroup
	for i, s := range scenarios {
		playing.Go(func() {
			t.Run(s.name, func(t *testing.T) { s.play(t, &cluster{s.name, racks[i], m}) })
		})
	}
	playing.Wait()
	m.checkRules(t)
}

func pass(d time.Duration) { time.Sleep(scaled(d)) }

// of selects this cluster's series of a metric.
func (c *cluster) of(metric string, matchers ...string) string {
	return fmt.Sprintf("%s{cluster=%q,%s}", metric, c.name, strings.Join(matchers, ","))
}

func (c *cluster) await(t *testing.T, metric string, matchers ...string) {
	t.Helper()
	c.monitoring.await(t, c.of(metric, matchers...))
}

func (c *cluster) pages() []notification {
	c.monitoring.mu.Lock()
	defer c.monitoring.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.monitoring.received), func(n notification) bool {
		return n.Receiver != "pager" || n.Alerts[0].Labels["cluster"] != c.name
	})
}

// expect waits for as many pages as are wanted. Each must be one alert, whose text matches a pattern in which * is
// anything.
func (c *cluster) expect(t *testing.T, patterns ...string) {
	t.Helper()
	harness.Eventually(t, patience(30*time.Minute), func() error {
		if got := c.pages(); len(got) < len(patterns) {
			return fmt.Errorf("the pages are %q, want %q", got, patterns)
		}
		return nil
	})
	if got := c.pages(); !slices.EqualFunc(got, patterns, notification.matches) {
		t.Fatalf("the pages are %q, want %q", got, patterns)
	}
}

// expectOnly is expect, and holds for longer than any page takes to follow its cause.
func (c *cluster) expectOnly(t *testing.T, patterns ...string) {
	t.Helper()
	c.expect(t, patterns...)
	pass(7 * time.Minute)
	c.expect(t, patterns...)
}

// expectNone ends with a real fault on the last node, to show that a page would have arrived.
func (c *cluster) expectNone(t *testing.T) {
	t.Helper()
	c.expectOnly(t)
	witness := c.nodes[len(c.nodes)-1]
	witness.setRate(t, halfRate)
	c.expect(t, "firing IBLinkDegraded: "+witness.name+" *")
}
