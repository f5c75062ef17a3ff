//go:build stack

package stack

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// Each alert is its name, then labels. Those that start with "-" must be inhibited by the others.
func TestCausesInhibitTheirEffects(t *testing.T) {
	const port, otherPort = " instance=a device=mlx5_0 port=1", " instance=a device=mlx5_1 port=1"
	for name, alerts := range map[string][]string{
		"dead link": {
			"IBLinkDown port_id=a/mlx5_0/1" + port,
			"-IBPathBad instance=b port_id=a/mlx5_0/1", "IBPathBad instance=b port_id=a/mlx5_1/1",
		},
		"dead switch": {
			"IBManyLinksDown switch=a", "-IBFabricLinkDown switch=a", "-IBFabricLinkFlapping switch=a",
			"IBFabricLinkDown switch=b", "IBLinkDown switch=a" + port,
		},
		"unknown switch": {"IBManyLinksDown outage=1", "IBFabricLinkDown cable=1"},
		"slow host": {
			"IBHostSlow severity=warning instance=a", "-IBPortSlow severity=warning" + port,
			"-IBBandwidthBelowTwins severity=warning" + otherPort, "IBPortUnreachable severity=critical" + otherPort,
		},
		"dead host": {
			"IBHostSlow severity=critical instance=a",
			"-IBPortUnreachable severity=critical" + port, "IBPortUnreachable severity=critical instance=b",
		},
		"dead uplinks": {
			"IBSwitchPathsBad severity=critical switch_id=a", "-IBSwitchPathsBad severity=warning switch_id=a",
			"IBSwitchPathsBad severity=warning switch_id=b", "-IBPeersNeverReached severity=warning",
		},
		"dead rail": {"IBRailPathsBad severity=critical rail=a", "-IBRailPathsBad severity=warning rail=a", "IBRailPathsBad severity=warning rail=b"},
		"no master": {"IBFabricNoMaster", "-IBNoSubnetManager" + port, "IBLinkDown" + otherPort},
		"firmware":  {"IBFirmwareDrift board_id=a", "-IBFabricFirmwareDrift board_id=a", "IBFabricFirmwareDrift board_id=b"},
	} {
		t.Run(name, func(t *testing.T) {
			manager := startAlertmanager(t)
			manager.post(t, alerts)
			want := slices.Sorted(slices.Values(alerts))
			harness.Eventually(t, 30*time.Second, func() error {
				if diff := cmp.Diff(want, manager.states(t)); diff != "" {
					return fmt.Errorf("(-want +got):\n%s", diff)
				}
				return nil
			})
		})
	}
}

type apiAlert struct {
	Labels      map[string]string       `json:"labels"`
	Annotations map[string]string       `json:"annotations"`
	Status      struct{ State string }  `json:"status,omitzero"`
	Receivers   []struct{ Name string } `json:"receivers,omitempty"`
}

func (a *alertmanager) alertsURL() string { return "http://" + a.address + "/api/v2/alerts" }

func (a *alertmanager) post(t *testing.T, alerts []string) {
	t.Helper()
	var batch []apiAlert
	for _, text := range alerts {
		text = strings.TrimPrefix(text, "-")
		labels := map[string]string{}
		for field := range strings.FieldsSeq("alertname=" + text) {
			name, value, _ := strings.Cut(field, "=")
			labels[name] = value
		}
		batch = append(batch, apiAlert{Labels: labels, Annotations: map[string]string{"summary": text}})
	}
	body, err := json.Marshal(batch)
	harness.Must(t, err)
	response, err := http.Post(a.alertsURL(), "application/json", bytes.NewReader(body))
	harness.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("post alerts: %s", response.Status)
	}
}

func (a *alertmanager) alerts(t *testing.T) (alerts []apiAlert) {
	t.Helper()
	body, err := harness.Get(a.alertsURL())
	harness.Must(t, err)
	harness.Must(t, json.Unmarshal([]byte(body), &alerts))
	return alerts
}

// states lists the posted alerts in order, with "-" before those that are inhibited.
func (a *alertmanager) states(t *testing.T) (texts []string) {
	t.Helper()
	for _, alert := range a.alerts(t) {
		text := alert.Annotations["summary"]
		if alert.Status.State == "suppressed" {
			text = "-" + text
		}
		texts = append(texts, text)
	}
	return slices.Sorted(slices.Values(texts))
}
