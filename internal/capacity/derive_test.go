package capacity

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestTheShippedRulesAreCurrent(t *testing.T) {
	shipped, err := os.ReadFile("../../alerts/capacity.yml")
	expect(t, "reading", err, nil)
	expect(t, "alerts/capacity.yml; run `make generate`", string(shipped), RuleFile())
}

func TestDerivedQueriesNameOnlyTheExportersSeries(t *testing.T) {
	cables := switchCables()
	ports := derivedPortQueries(hostPorts(), Request{})
	for _, query := range []string{ports.sums, ports.losses, ports.seen(""), cables.perLink(inline).query(nil), inline(cables.lost)} {
		if !strings.Contains(query, "ib_") || strings.Contains(query, ":sum") {
			t.Errorf("this needs the rules: %s", query)
		}
	}
}

func TestAServerTooWeakToDeriveStillGivesWhatItRecorded(t *testing.T) {
	prometheus := tenDays("storage")
	prometheus.labels["ib_expected_rate_bytes_per_second"] = []string{"instance"}
	refusals := 0
	weak := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.FormValue("query"), "ib_node_info") {
			prometheus.ServeHTTP(w, r)
			return
		}
		refusals++
		http.Error(w, `{"status":"error","errorType":"execution","error":"too many samples"}`, http.StatusUnprocessableEntity)
	})
	request := tenDayRequest(t)
	expect(t, "warnings when all is recorded", len(build(t, weak, request).Warnings), 0)

	request.Range = between(t, "2025-03-05", "2025-03-07", "UTC")
	report := build(t, weak, request)
	expect(t, "coverage", report.Hosts.All.Total.State.Coverage, 0.5)
	expect(t, "attempts", refusals, 1)
	if len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], "too many samples") {
		t.Errorf("warnings are %q", report.Warnings)
	}

	delete(prometheus.labels, "rail")
	if _, err := Build(t.Context(), serve(t, weak), request); err == nil || !strings.HasPrefix(err.Error(), "the recording rules of alerts/capacity.yml are missing") ||
		!strings.Contains(err.Error(), "Add that file to rule_files") {
		t.Errorf("with nothing recorded, got %v", err)
	}
}
