package report_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

// answerWith has the same text in every field that a peer can fill.
func answerWith(foreign string) []byte {
	quoted, _ := json.Marshal(foreign)
	return []byte(strings.ReplaceAll(`{"node": @, "status": @, "version": @, "doubts": [@], "notes": [@],
		"problems": [{"problem": @, "severity": @, "device": @, "message": @, "advice": @, "basis": @, "since": "2026-03-01T03:00:00Z"}],
		"ports": [{"device": @, "state": @, "physical_state": @, "link_layer": @, "netdev": @, "capability_mask": @,
			"expected_rate": {"gbps": 1e300}, "expected_rate_source": @, "neighbor": {"name": @}, "error_counters": [{"name": @}]}],
		"devices": [{"device": @, "hca_type": @, "board_id": @, "firmware_version": @, "driver": @, "description": @, "pci_address": @}],
		"paths": [{"device": @, "rail": @, "peer": @, "peer_device": @, "bad": true,
			"bandwidth": {"grade": "slow", "shortfall": @, "age_seconds": -1e300}, "latency": {"grade": @, "reason": @, "error": @}}],
		"peers": {"refusing": 1, "unreached": [{"address": @, "level": @, "reason": @, "error": @}]},
		"recent_probes": [{"device": @, "peer": @, "kind": @, "purpose": @, "error": @}]}`, "@", string(quoted)))
}

var (
	codeSpan   = regexp.MustCompile("\\\\.|`[^`\n]+`")
	activeLink = regexp.MustCompile(`\[.*\]\(`)
)

// harm says how a host's text got out of its place in any output, if it did.
func harm(t testing.TB, host *report.Host) error {
	members := make([]report.Member, 9)
	for i := range members {
		members[i] = report.Member{Address: fmt.Sprint("host", i), Host: *host}
	}
	for _, subject := range []render.Report{host, report.NewFleet(members[:1], now), report.NewFleet(members, now)} {
		for _, format := range []render.Format{render.Text, render.Markdown, render.JSON, render.Line} {
			output := written(t, subject, render.Style{Format: format})
			switch joined := strings.ReplaceAll(output, "\n", ""); {
			case text.Printable(joined) != joined,
				format == render.Text && tooWide(output) != "",
				format == render.Markdown && (strings.Contains(output, "<") || activeLink.MatchString(codeSpan.ReplaceAllString(output, ""))),
				format == render.JSON && (!json.Valid([]byte(output)) || strings.Contains(output, `\u001b`) && !strings.Contains(output, `\\u001b`)),
				format == render.Line && (len(joined) != len(output)-1 || strings.Contains(output, "|")):
				return fmt.Errorf("%s:\n%s", format, output)
			}
		}
	}
	page := httptest.NewRecorder()
	report.Source(func(context.Context) (*report.Host, error) { return host, nil }).Page("/metrics").ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	if page.Code != http.StatusOK || strings.Contains(page.Body.String(), "<script") {
		return fmt.Errorf("page:\n%s", page.Body)
	}
	return nil
}

func TestAPeersTextStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"<script>", `"`, "'", "`", "``", "|", `\`, "[a](b)", "\x1b[2J", "\u009b", "\u202e", "\xff", "\n", "\r", " ", "交", strings.Repeat("w", 110),
	})
	property.Check(t, func(r *rapid.T) {
		host, err := report.ParseHost(answerWith(strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(r, "pieces"), "")))
		if err == nil {
			err = harm(t, host)
		}
		if err != nil {
			r.Fatal(err)
		}
	})
}

func TestProbesWithoutAVerdictAreNotOK(t *testing.T) {
	for fields, want := range map[string]string{
		`"status": "ok"`: "ok",
		`"status": "ok", "paths": [{}], "peers": {}`: "ok",
		`"status": "ok", "paths": [{}]`:              "unknown",
		`"status": "ok", "recent_probes": [{}]`:      "unknown",
		`"status": "critical", "paths": [{}]`:        "critical",
	} {
		host, err := report.ParseHost([]byte(`{"node": "n", ` + fields + `}`))
		if err != nil {
			t.Fatal(err)
		}
		if string(host.Status) != want || (len(host.Doubts) == 0) != (want == "ok") {
			t.Errorf("%s: it is %s with the doubts %q, want %s", fields, host.Status, host.Doubts, want)
		}
	}
}

func FuzzParseHost(f *testing.F) {
	f.Add(answerWith("mlx5_0"))
	f.Add(answerWith("`<b>`\x1b"))
	f.Fuzz(func(t *testing.T, answer []byte) {
		if host, err := report.ParseHost(answer); err == nil {
			if err := harm(t, host); err != nil {
				t.Fatal(err)
			}
		}
	})
}
