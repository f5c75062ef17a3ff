package report_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
)

func ask(t *testing.T, handler http.Handler) report.Member {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	client := report.Client{HTTP: server.Client(), Scheme: "http", Timeout: time.Minute, Parallel: 1}
	return client.Ask(t.Context(), []string{server.Listener.Addr().String()}, func() {})[0]
}

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func TestAReportSurvivesTheAPI(t *testing.T) {
	for _, fixture := range fixtures(t) {
		sent := member(judge(t, fixture, "node"), "node", measured("peer", 0.13)).Host
		got := ask(t, report.Source(func(context.Context) (*report.Host, error) { return &sent, nil }).API())
		if diff := cmp.Diff(sent, got.Host, cmpopts.EquateEmpty()); diff != "" || got.Error != "" {
			t.Errorf("%s: %s (-sent +got):\n%s", fixture, got.Error, diff)
		}
	}
}

func TestBadAnswersAreNamed(t *testing.T) {
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<16))
		}
	}
	unreadable := report.Source(func(context.Context) (*report.Host, error) {
		return nil, errors.New("list class/infiniband: I/O error")
	})
	for want, handler := range map[string]http.Handler{
		"HTTP 404 Not Found: is that ib_exporter's web port?": http.NotFoundHandler(),
		"Unavailable: list class/infiniband: I/O error":       unreadable.API(),
		"not an ib_exporter status: invalid character '<'":    answering("<html>"),
		"it lacks node or status":                             answering(`{"status": "ok"}`),
		"want a list":                                         answering(`{"node": "a", "status": "ok", "problems": {}}`),
		"longer than the limit of 4096":                       answering(`{"ports": [` + strings.Repeat("{},", 4096) + "{}]}"),
		"larger than the limit of 4194304 bytes":              http.HandlerFunc(endless),
	} {
		if got := ask(t, handler); !strings.Contains(got.Error, want) || got.Status != problem.LevelUnknown {
			t.Errorf("got %s: %q, want unknown: %q", got.Status, got.Error, want)
		}
	}
}

func TestANewerExportersAnswerIsRead(t *testing.T) {
	got := ask(t, answering(`{"node": "a", "status": "degraded", "added": [1], "ports": null, "problems": [{"problem": "new_kind"}]}`))
	if got.Error != "" || got.Status != problem.LevelUnknown || len(got.Problems) != 1 {
		t.Errorf("got %+v", got)
	}
}

// stalling answers no request, and counts those that it holds.
type stalling struct{ held atomic.Int64 }

func (s *stalling) RoundTrip(request *http.Request) (*http.Response, error) {
	s.held.Add(1)
	defer s.held.Add(-1)
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func TestSilentHostsAreAskedInParallelUpToTheBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := &stalling{}
		client := report.Client{HTTP: &http.Client{Transport: network}, Scheme: "http", Timeout: 10 * time.Second, Parallel: 4}
		var addresses []string
		for port := range 12 {
			addresses = append(addresses, fmt.Sprint("127.0.0.1:", port+1))
		}
		ctx, interrupt := context.WithCancel(t.Context())
		var settled atomic.Int64
		time.AfterFunc(15*time.Second, func() {
			if network.held.Load() != 4 || settled.Load() != 4 {
				t.Errorf("%d hosts are being asked and %d are settled, want 4 and 4", network.held.Load(), settled.Load())
			}
			interrupt()
		})
		wantAll(t, written(t, report.NewFleet(client.Ask(ctx, addresses, func() { settled.Add(1) }), now), render.Style{}),
			`\AUNKNOWN: 12 hosts: 12 not answering`, `127.0.0.1:4: no answer within 10s$`, `(?s)127.0.0.1:5, .*127.0.0.1:12:\s+interrupted`)
	})
}

func TestThePageOnlyReads(t *testing.T) {
	response := httptest.NewRecorder()
	report.Source(nil).Page("/metrics").ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/status", nil))
	if response.Code != http.StatusMethodNotAllowed {
		t.Errorf("POST gives %d", response.Code)
	}
}
