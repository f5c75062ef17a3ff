package report_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// serveInTurn gives one answer after another. An empty one breaks the connection.
func serveInTurn(t *testing.T, answers ...string) string {
	t.Helper()
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		answer := answers[asked.Add(1)-1]
		if answer == "" {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func sampleText(ctx context.Context, t *testing.T, length time.Duration, addresses ...string) string {
	t.Helper()
	client := report.Client{HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, Scheme: "http", Timeout: time.Minute, Parallel: 4}
	var written strings.Builder
	harness.Must(t, render.Write(&written, client.Sample(ctx, addresses, length), render.Style{}))
	return strings.Join(strings.Fields(written.String()), " ")
}

func reading(node, epoch string, seconds, retries int) string {
	return fmt.Sprintf(`{"node": %q, "status": "ok", "jobs": [%[1]q], "ports": [{"device": "a", "port": 1, "state": "ACTIVE", "rail": "a"}],
		"totals": {"epoch": "2030-01-01T00:00:%sZ", "ports": [{"device": "a", "port": 1, "seconds": %d, "counters": [{"name": "retries", "value": %d},
		{"name": "bytes_sent"}, {"name": "bytes_received"}, {"name": "packets_sent"}]}]}}`, node, epoch, seconds, retries)
}

func TestWhatHappensToAHostBetweenItsReadings(t *testing.T) {
	const withoutTotals = `{"node": "n", "status": "ok"}`
	for want, answers := range map[string][]string{
		`^WARNING: .* retried 900 times in 30 s`:                       {reading("n", "00", 5, 0), reading("n", "00", 35, 900)},
		`^OK: .* n: Its exporter restarted`:                            {reading("n", "00", 5, 0), reading("n", "09", 1, 0)},
		`^UNKNOWN: .* a:1 on n: Its counters were reset`:               {reading("n", "00", 5, 7), reading("n", "09", 1, 0)},
		`^UNKNOWN: .* 1 not answering .* answered only the first time`: {reading("n", "00", 5, 0), ""},
		`^UNKNOWN: .* two different hosts`:                             {reading("n", "00", 5, 0), reading("m", "00", 35, 900)},
		`^UNKNOWN: .* what could be seen .* serves no counters`:        {withoutTotals, withoutTotals},
		`^UNKNOWN: .* could not be told`:                               {withoutTotals, reading("n", "00", 35, 900)},
	} {
		if got := sampleText(t.Context(), t, time.Millisecond, serveInTurn(t, answers...)); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("want %s: %s", want, got)
		}
	}
}

func TestALargeSampleFoldsItsFindings(t *testing.T) {
	var addresses []string
	for i := range 12 {
		node := fmt.Sprintf("n%02d", i)
		addresses = append(addresses, serveInTurn(t, reading(node, "00", 5, 0), reading(node, "00", 35, 900-i)))
	}
	for i := range 12 {
		node := fmt.Sprintf("sound%02d", i)
		addresses = append(addresses, serveInTurn(t, reading(node, "00", 5, 0), reading(node, "00", 35, 0)))
	}
	got := sampleText(t.Context(), t, time.Millisecond, addresses...)
	if strings.Count(got, "retries on") != 5 || !strings.Contains(got, "7 more, on n[05-11]") || !strings.Contains(got, "several jobs (n00, ") {
		t.Error(got)
	}
}

func TestAnInterruptedSampleEndsAtOnce(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if got := sampleText(ctx, t, time.Hour, serveInTurn(t, reading("n", "00", 5, 0))); !strings.Contains(got, "interrupted") {
		t.Error(got)
	}
}

func TestASampleKeepsBadPathsAndLeavesOutTheRest(t *testing.T) {
	host := &report.Host{
		Node: "n", Status: "warning", Peers: &report.Peers{}, Totals: &report.Totals{},
		Paths: []report.Path{{Peer: "good"}, {Peer: "bad", Bad: true}}, Recent: []report.Attempt{{Peer: "good"}},
	}
	server := httptest.NewServer(report.Source(func(context.Context) (*report.Host, error) { return host, nil }).API())
	defer server.Close()
	client := report.Client{HTTP: server.Client(), Scheme: "http", Timeout: time.Minute, Parallel: 1}
	got := client.Sample(t.Context(), []string{server.Listener.Addr().String()}, time.Millisecond)
	if m := got.Hosts[0]; len(m.Paths) != 1 || m.Paths[0].Peer != "bad" || len(m.Recent) > 0 || !m.Peers.Excerpt || !strings.Contains(got.Line(), "trouble with probes") {
		t.Errorf("%s%+v", got.Line(), m)
	}
	if len(host.Paths) != 2 || host.Peers.Excerpt {
		t.Errorf("the exporter's own report was changed: %+v", host)
	}
}

// slowHosts answer each request just within the timeout.
type slowHosts struct{ timeout time.Duration }

func (h slowHosts) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case <-time.After(h.timeout - time.Millisecond):
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(reading(r.Host, "00", 5, 0)))}, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

// The time is virtual.
func TestNoHostIsLostThatAnswersJustWithinItsTimeout(t *testing.T) {
	for _, parallel := range []int{1000, 128} {
		synctest.Test(t, func(t *testing.T) {
			const timeout, length = 6 * time.Second, 20 * time.Second
			client := report.Client{HTTP: &http.Client{Transport: slowHosts{timeout}}, Scheme: "http", Timeout: timeout, Parallel: parallel}
			addresses := make([]string, 1000)
			for i := range addresses {
				addresses[i] = podName(i) + ":1"
			}
			started := time.Now()
			for _, m := range client.Sample(t.Context(), addresses, length).Hosts {
				if m.Error != "" {
					t.Fatalf("%s: %s", m.Address, m.Error)
				}
			}
			if took := time.Since(started); parallel == len(addresses) && took > length+timeout {
				t.Errorf("the sample took %s", took)
			}
		})
	}
}
