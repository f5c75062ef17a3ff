//go:build stack

package stack

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// promisedPage is how soon docs/reference/alerts.md says that a slow link pages.
const promisedPage = 210 * time.Second

func shippedAlertmanagerConfig(t *testing.T) string {
	t.Helper()
	return readFile(t, shipped(t, "alerts/alertmanager/alertmanager.yml")[0])
}

func TestOurRouteInASitesConfigTakesAllOurAlertsAndNoOther(t *testing.T) {
	t.Parallel()
	site := strings.NewReplacer(
		"route:\n  receiver: tickets\n", "route:\n  receiver: site\n  group_wait: 30s\n",
		"receivers:\n", "receivers:\n  - name: site\n    webhook_configs: [{url: http://127.0.0.1:5001/site}]\n",
	).Replace(shippedAlertmanagerConfig(t))
	manager := startAlertmanagerWith(t, site)

	want := map[string]string{}
	for _, theirs := range []string{"IBMStorageDown", "IBSwitchFanFailed", "IBLinkDownOnStorage", "NodeDown"} {
		want[theirs+" severity=critical node=a"] = "site"
	}
	for _, file := range shipped(t, "alerts/*.yml") {
		for _, name := range regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(readFile(t, file), -1) {
			want[name[1]+" severity=critical node=a"] = "pager"
			want[name[1]+" severity=warning"] = "tickets"
		}
	}
	for alert := range want {
		manager.post(t, []string{alert})
	}
	held := manager.alerts(t)
	if len(held) != len(want) {
		t.Fatalf("Alertmanager has %d alerts of %d", len(held), len(want))
	}
	for _, alert := range held {
		text := alert.Annotations["summary"]
		if len(alert.Receivers) != 1 || alert.Receivers[0].Name != want[text] {
			t.Errorf("%s goes to %v, want %s", text, alert.Receivers, want[text])
		}
	}
}

func TestTheWaitsOfASlowLinksPageAddUpToItsPromise(t *testing.T) {
	type route struct {
		Routes    []route
		GroupWait model.Duration `yaml:"group_wait"`
	}
	var config struct{ Route route }
	harness.Must(t, yaml.Unmarshal([]byte(shippedAlertmanagerConfig(t)), &config))
	groupWait := time.Duration(config.Route.Routes[0].Routes[0].GroupWait)
	// An exporter that nobody scrapes reads its links this often.
	const reading = 8 * time.Second
	const evaluation = scrapeInterval
	if total := reading + incident.DefaultConfirm + scrapeInterval + evaluation + groupWait; total > promisedPage {
		t.Errorf("a slow link may take %s to page, want at most %s", total, promisedPage)
	}
}
