package capacity

import (
	"net/http"
	"strings"
	"testing"
)

func TestDefinitionsNameOnlyTheExportersSeries(t *testing.T) {
	rules, err := loadDefinitions()
	if err != nil || len(rules) == 0 {
		t.Fatalf("%d definitions, %v", len(rules), err)
	}
	for name, expression := range rules {
		if left := recordedName.FindString(expression); left != "" {
			t.Errorf("%s reads %s, which no rule above it records", name, left)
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
	if _, err := Build(t.Context(), serve(t, weak), request); err == nil || !strings.Contains(err.Error(), "alerts/capacity.yml") {
		t.Errorf("with nothing recorded, got %v", err)
	}
}
