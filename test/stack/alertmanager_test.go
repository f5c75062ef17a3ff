//go:build stack

package stack

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// alertmanager runs the shipped config, with both receivers pointed at a webhook.
type alertmanager struct {
	address string

	mu       sync.Mutex
	received []notification
}

type notification struct {
	Receiver, Status string
	Alerts           []struct {
		Labels, Annotations map[string]string
		Status, StartsAt    string
	}
}

// String reads like "firing IBLinkDown: gpu017 mlx5_2 port 1 is down".
func (n notification) String() string {
	var summaries []string
	for _, alert := range n.Alerts {
		summaries = append(summaries, alert.Labels["alertname"]+": "+alert.Annotations["summary"])
	}
	slices.Sort(summaries)
	return n.Status + " " + strings.Join(summaries, " | ")
}

// matches reports whether the notification is one alert, whose text fits a pattern in which * is anything.
func (n notification) matches(pattern string) bool {
	expression := "^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$"
	return len(n.Alerts) == 1 && regexp.MustCompile(expression).MatchString(n.String())
}

func startAlertmanager(t *testing.T) *alertmanager {
	t.Helper()
	return startAlertmanagerWith(t, shippedAlertmanagerConfig(t))
}

func startAlertmanagerWith(t *testing.T, config string) *alertmanager {
	t.Helper()
	manager := &alertmanager{address: harness.FreeAddress(t)}
	webhook := httptest.NewServer(manager)
	t.Cleanup(webhook.Close)
	config = speedUp(t, config)
	const exampleReceiver = "http://127.0.0.1:5001"
	if strings.Count(config, "url: "+exampleReceiver) != strings.Count(config, "url: ") {
		t.Fatalf("a receiver is not at %s, so it cannot be pointed at the test's webhook", exampleReceiver)
	}
	process := harness.StartCommand(t, exec.Command(harness.Tool(t, "prometheus-alertmanager", "prometheus-alertmanager"),
		"--config.file="+writeFile(t, "alertmanager.yml", strings.ReplaceAll(config, exampleReceiver, webhook.URL)),
		"--web.listen-address="+manager.address, "--cluster.listen-address=", "--storage.path="+t.TempDir(),
	))
	process.Address = manager.address
	process.AwaitHTTP(t, "/-/ready")
	return manager
}

func (a *alertmanager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var n notification
	if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.received = append(a.received, n)
}

// delivered lists what a receiver has got so far, in order.
func (a *alertmanager) delivered(receiver string) (texts []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, n := range a.received {
		if n.Receiver == receiver {
			texts = append(texts, n.String())
		}
	}
	return texts
}

// atLeast waits until a receiver has got a number of notifications.
func (a *alertmanager) atLeast(t *testing.T, receiver string, count int) (got []string) {
	t.Helper()
	harness.Eventually(t, patience(20*time.Minute), func() error {
		if got = a.delivered(receiver); len(got) < count {
			return fmt.Errorf("%s has got %q, want %d notifications", receiver, got, count)
		}
		return nil
	})
	return got
}

// expect waits until a receiver has got as many notifications as are wanted, and compares them.
func (a *alertmanager) expect(t *testing.T, receiver string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, a.atLeast(t, receiver, len(want))); diff != "" {
		t.Fatalf("notifications to %s (-want +got):\n%s", receiver, diff)
	}
}

// expectOnlyPages is expect for the pager, and holds for longer than any page takes to follow its cause.
func (a *alertmanager) expectOnlyPages(t *testing.T, want ...string) {
	t.Helper()
	a.expect(t, "pager", want...)
	time.Sleep(scaled(6 * time.Minute))
	a.expect(t, "pager", want...)
}
