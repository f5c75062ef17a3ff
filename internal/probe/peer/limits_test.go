package peer

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

func TestDutyCycleIsAQuarterAfterItsBurst(t *testing.T) {
	for _, session := range []time.Duration{250 * time.Millisecond, 20 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			var duty dutyCycle
			var used time.Duration
			for start := time.Now(); time.Since(start) < time.Hour; time.Sleep(10 * time.Millisecond) {
				if duty.available() {
					time.Sleep(session)
					duty.charge(session)
					used += session
				}
			}
			if extra := used - time.Hour/4; extra < dutyBurst-session || extra > dutyBurst+session {
				t.Errorf("sessions of %s took %s of an hour", session, used)
			}
		})
	}
}

func TestSessionsAreChargedByKind(t *testing.T) {
	files := withToken(t, "secret")
	responder := newResponder(t, files, &recordingHost{})
	client, address := newClient(t, files), serve(t, responder)
	duty := responder.limits.duty[probe.Bandwidth]
	_, err := client.Measure(t.Context(), address, Call{Kind: probe.Bandwidth})
	must(t, err)
	duty.available() // takes the lock
	if duty.paidUp.IsZero() {
		t.Error("the session was free")
	}
	duty.charge(time.Hour)
	_, err = client.Measure(t.Context(), address, Call{Kind: probe.Bandwidth})
	wantReason(t, err, probe.RateLimited)
	_, err = client.Measure(t.Context(), address, Call{Kind: probe.Latency})
	must(t, err)
}

// post returns the status of a request that needs no connection.
func post(t testing.TB, responder *Responder, path, body string) int {
	request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	request.Header.Set("Upgrade", upgradeName)
	response := httptest.NewRecorder()
	responder.route(t.Context(), response, request)
	return response.Code
}

func TestUnauthenticatedCallersDoNotUseUpThePeersRate(t *testing.T) {
	dir := t.TempDir()
	issue(t, dir)
	files := Files{WebConfig: writeFile(t, dir, "web.yml", mutual)}
	synctest.Test(t, func(t *testing.T) {
		responder := newResponder(t, files, &recordingHost{})
		statuses := map[int]int{}
		for range 1000 {
			statuses[post(t, responder, helloPath, "{}")]++
			certified := httptest.NewRequest(http.MethodPost, helloPath, strings.NewReader("{}"))
			certified.TLS = &tls.ConnectionState{VerifiedChains: make([][]*x509.Certificate, 1)}
			response := httptest.NewRecorder()
			responder.route(t.Context(), response, certified)
			statuses[response.Code]++
		}
		if statuses[http.StatusUnauthorized] != 2*unauthenticatedRate || statuses[http.StatusOK] != 2*peerRate || len(statuses) != 3 || statuses[http.StatusTooManyRequests] == 0 {
			t.Errorf("got the statuses %v", statuses)
		}
	})
}

func TestBadRequests(t *testing.T) {
	responder := newResponder(t, withToken(t, "secret"), &recordingHost{})
	for name, c := range map[string]struct {
		path, body string
		want       int
	}{
		"too large":       {helloPath, `{"node":"` + strings.Repeat("n", maxMessage) + `"}`, http.StatusBadRequest},
		"too deep":        {helloPath, strings.Repeat("[", maxMessage), http.StatusBadRequest},
		"a newer field":   {helloPath, `{"node":"n","added_later":[1]}`, http.StatusOK},
		"a newer kind":    {sessionPath, `{"transport":"tcp","spec":{"kind":"atomic"}}`, http.StatusConflict},
		"a newer version": {"/peer/v2/hello", `{}`, http.StatusNotFound},
	} {
		if got := post(t, responder, c.path, c.body); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestFailedHandshakesShutOutOnlyTheirAddressAndOnlyForASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failed failedHandshakes
		from := func(host byte, port int) net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, host), Port: port} }
		for port := range maxFailedHandshakes {
			if failed.exhausted(from(1, port)) {
				t.Fatalf("shut out after %d failures", port)
			}
			failed.fail(from(1, port))
		}
		if !failed.exhausted(from(1, 9999)) || failed.exhausted(from(2, 1)) {
			t.Error("the wrong address is shut out")
		}
		time.Sleep(time.Second)
		if failed.exhausted(from(1, 1)) {
			t.Error("still shut out after a second")
		}
	})
}

func TestFailedHandshakesFromAllLoopbackAddressesAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failed failedHandshakes
		for host := range byte(maxFailedHandshakes) {
			failed.fail(&net.TCPAddr{IP: net.IPv4(127, 0, 1, host)})
		}
		if !failed.exhausted(&net.TCPAddr{IP: net.IPv6loopback}) {
			t.Error("one more loopback address has an allowance of its own")
		}
	})
}
