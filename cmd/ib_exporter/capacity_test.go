package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestCapacityRequest(t *testing.T) {
	now := time.Date(2025, time.March, 31, 12, 0, 0, 5, time.UTC)
	for want, flags := range map[string]capacityFlags{
		"2025-03-01 12:00 to 2025-03-31 12:00 UTC":            {},
		"2025-03-31 10:00 to 2025-03-31 12:00 UTC":            {since: 2 * 3600e9, sinceGiven: true},
		"2025-03-01 23:00 to 2025-03-02 00:00 UTC":            {since: 3600e9, sinceGiven: true, to: "2025-03-02"},
		"2025-03-30 00:00 to 2025-03-31 12:00 UTC":            {from: "2025-03-30", to: "2025-05-01"},
		`week {network="a",rail!="b"} [node rack] to`:         {by: []string{"node, week", "rack,node"}, selectors: []string{"network=a", `{rail!="b"}`}},
		"give --since or --from, not both":                    {from: "2025-03-30", sinceGiven: true},
		`--from="03/04/2025": want a time such as 2026-03-31`: {from: "03/04/2025"},
		"--timezone: unknown time zone Nowhere":               {zone: "Nowhere"},
		`--selector: cannot read "compute"`:                   {selectors: []string{"compute"}},
	} {
		request, err := flags.request(now)
		if got := fmt.Sprintf("%s {%s} %v to cover %s: %v", request.Period, request.Selector, request.By, request.Range, err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCapacityNamesAnUnreachableServer(t *testing.T) {
	var stdout, stderr strings.Builder
	url := "http://" + harness.FreeAddress(t)
	code := run(t.Context(), []string{"capacity", "--prometheus.url=" + url}, &stdout, &stderr)
	if code != 1 || stdout.Len() > 0 || !strings.Contains(stderr.String(), "cannot reach Prometheus at "+url) {
		t.Errorf("exit code %d, output %q, errors %q", code, &stdout, &stderr)
	}
}

func TestCapacityChecksItsFlagsWithoutAServer(t *testing.T) {
	url := "--prometheus.url=http://" + harness.FreeAddress(t)
	for flags, complaint := range map[string]string{
		url:                     "",
		url + " --step=1ms":     "the step must be",
		url + " --from=Tuesday": "--from=",
		url + " --prometheus.http-config-file=absent": "absent",
		"--prometheus.url=9090":                       "URL must look like",
	} {
		var stdout, stderr strings.Builder
		code := run(t.Context(), strings.Fields("capacity --config.check "+flags), &stdout, &stderr)
		if (code == 0) != (complaint == "") || !strings.Contains(stderr.String(), complaint) {
			t.Errorf("%s: exit %d with %q, want %q", flags, code, &stderr, complaint)
		}
	}
}
