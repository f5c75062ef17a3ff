//go:build stack

package stack

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// fleetQuery is the first query of a panel of the Fleet dashboard, with all clusters and jobs chosen.
func fleetQuery(t *testing.T, title string) string {
	t.Helper()
	var fleet struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	harness.Must(t, json.Unmarshal([]byte(readFile(t, shipped(t, "dashboards/fleet.json")[0])), &fleet))
	for _, panel := range fleet.Panels {
		if panel.Title == title {
			return strings.NewReplacer("$cluster", ".*", "$job", ".*").Replace(panel.Targets[0].Expr)
		}
	}
	t.Fatalf("no panel is called %s", title)
	return ""
}

func TestAPortThatPagesWhileItsSwitchIsInDoubtCountsAsCritical(t *testing.T) {
	t.Parallel()
	const port = `instance="n1", node="n1", device="mlx5_0", port="1", problem="probe_unreachable"`
	test := fmt.Sprintf(`
tests:
  - interval: 1m
    input_series:
      - {series: 'up{instance="n1"}', values: '1'}
      - {series: 'instance:ib_node:info{instance="n1"}', values: '1'}
      - {series: 'port:ib_incident:open{%s, severity="warning"}', values: '1'}
      - {series: 'ALERTS{%[1]s, severity="critical", alertname="IBPortUnreachable", alertstate="firing"}', values: '1'}
    promql_expr_test:
      - {expr: %q, eval_time: 0m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: %q, eval_time: 0m, exp_samples: [{labels: '{}', value: 0}]}
`, port, fleetQuery(t, "Critical problems"), fleetQuery(t, "Warnings"))
	promtool(t, "test", "rules", writeFile(t, "levels.yml", test))
}
