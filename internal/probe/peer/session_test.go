package peer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

func TestSessionOverTCP(t *testing.T) {
	far := &recordingHost{node: "far"}
	client, address := start(t, far)
	for _, kind := range []probe.Kind{probe.Bandwidth, probe.Latency} {
		m, err := client.Measure(t.Context(), address, Call{Kind: kind, Conclude: func(m Measurement, _ error) *Outcome {
			return &Outcome{Result: m.Result}
		}})
		must(t, err)
		write, read := m.Result.Write, m.Result.Read
		if (kind == probe.Bandwidth) != (write.BytesPerSecond > 0 && read.BytesPerSecond > 0) || (kind == probe.Latency) != (write.Median > 0) || read.Median != 0 {
			t.Errorf("%s gave %+v", kind, m.Result)
		}
		if m.Peer.Node != "far" || m.End.ID.Device != "mlx5_4" {
			t.Errorf("the peer is %+v with %+v", m.Peer, m.End)
		}
		if packets, outcome := <-far.ended, <-far.outcomes; packets != m.Result.Packets || outcome.Result != m.Result {
			t.Errorf("the responder heard of %d packets and %+v, want %+v", packets, outcome, m.Result)
		}
	}
}

func TestResponderObjects(t *testing.T) {
	for want, far := range map[probe.Reason]*recordingHost{
		probe.Busy:        {node: "far", refusal: probe.Errorf(probe.Busy, "a job runs")},
		probe.Overlapped:  {node: "far", disturbed: true},
		probe.Unsupported: {node: "far", refusal: probe.Errorf("invented_next_year", "who knows")},
	} {
		client, address := start(t, far)
		conclusions := 0
		m, err := client.Measure(t.Context(), address, Call{Kind: probe.Bandwidth, Conclude: func(_ Measurement, err error) *Outcome {
			conclusions++
			wantReason(t, err, want)
			return nil
		}})
		wantReason(t, err, want)
		if known, _ := errors.AsType[*probe.Error](err); !known.Remote || m.Peer.Node != "far" || m.Result != (probe.Result{}) || conclusions != 1 {
			t.Errorf("%s: got %+v and %+v after %d conclusions", want, m, known, conclusions)
		}
	}
}

func TestPeerTextIsCleaned(t *testing.T) {
	client, address := start(t, &recordingHost{node: "\x1b[2J" + strings.Repeat("n", 1000), refusal: probe.Errorf(probe.Busy, "\x1b]0;title\a")})
	m, err := client.Measure(t.Context(), address, Call{Kind: probe.Latency})
	if strings.ContainsAny(m.Peer.Node+err.Error(), "\x1b\a") || len([]rune(m.Peer.Node)) != maxName {
		t.Errorf("got the name %q and the error %q", m.Peer.Node, err)
	}
}

// openSession proposes a session, and hands over its connection once it is accepted.
func openSession(t *testing.T, client *Client, address string, spec engine.Spec, use func(*channel, acceptance)) {
	t.Helper()
	must(t, client.exchange(t.Context(), address, sessionPath, &proposal{Transport: probe.TCP, Spec: spec}, func(_ *http.Response, session *channel) error {
		first, err := session.receive()
		if err == nil {
			use(session, *first.Accept)
		}
		return err
	}))
}

func TestResponderCapsWhatIsAsked(t *testing.T) {
	far := &recordingHost{}
	client, address := start(t, far)
	openSession(t, client, address, engine.Spec{Kind: probe.Bandwidth, Duration: time.Hour, MessageSize: 1 << 40}, func(session *channel, _ acceptance) {
		_, err := session.Write([]byte{'R', 0x7f, 0xff, 0xff, 0xff})
		must(t, err)
		if sent, _ := io.Copy(io.Discard, session); sent != 0 {
			t.Errorf("a read of 2 GiB was answered with %d bytes", sent)
		}
	})
	if packets := <-far.ended; packets != 0 {
		t.Errorf("a broken session accounts for %d packets", packets)
	}
}

func TestCallerThatVanishesEndsItsLease(t *testing.T) {
	far := &recordingHost{}
	client, address := start(t, far)
	spec := engine.Spec{Kind: probe.Bandwidth, Duration: engine.MaxDuration}
	openSession(t, client, address, spec, func(*channel, acceptance) {})
	select {
	case <-far.ended:
	case <-time.After(spec.Lease() / 2):
		t.Error("the session outlives its connection")
	}
}

func TestCancelEndsASession(t *testing.T) {
	client, address := start(t, &recordingHost{})
	client.Duration = engine.MaxDuration
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := client.Measure(ctx, address, Call{Kind: probe.Bandwidth})
	wantReason(t, err, probe.Canceled)
}

func TestOtherServers(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    probe.Reason
	}{
		"a redirect":     {http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP, probe.Protocol},
		"the wrong port": {http.NotFound, probe.Protocol},
		"an endless body": {func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 4096))
			}
		}, probe.Protocol},
		"death in mid-probe": {func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, switchingProtocols, `{"hello":{},"accept":{"spec":{"kind":"latency"}},"new_field":1}`, "\n")
			conn.Close()
		}, probe.PeerDown},
	} {
		t.Run(name, func(t *testing.T) {
			client := newClient(t, withToken(t, "secret"))
			server := httptest.NewUnstartedServer(c.handler)
			server.TLS, _ = client.Credentials.clientTLS("")
			server.StartTLS()
			defer server.Close()
			_, err := client.Measure(t.Context(), server.Listener.Addr().String(), Call{Kind: probe.Latency})
			wantReason(t, err, c.want)
		})
	}
}

func TestIdleConnectionsKeepNobodyOut(t *testing.T) {
	client, address := start(t, &recordingHost{})
	for range 2 * maxWaiting {
		conn, err := net.Dial("tcp", address)
		must(t, err)
		defer conn.Close()
	}
	must(t, greet(t, client, address))
}

func TestOwnErrorOrThePeers(t *testing.T) {
	for _, c := range []struct{ own, objection, want probe.Reason }{
		{"", probe.Overlapped, probe.Overlapped},
		{probe.Canceled, probe.Memlock, probe.Memlock},
		{probe.Unreachable, probe.Resources, probe.Resources},
		{probe.Unreachable, probe.Overlapped, probe.Unreachable},
		{probe.Memlock, probe.Overlapped, probe.Memlock},
	} {
		got := c.objection
		if outranks((&ending{Reason: c.own}).err(), (&ending{Reason: c.objection}).err()) {
			got = c.own
		}
		if got != c.want {
			t.Errorf("%q here and %q there gave %q, want %q", c.own, c.objection, got, c.want)
		}
	}
}

func TestABurstIsAsLargeAsBothEndsAllow(t *testing.T) {
	for granted, want := range map[int]int{0: 0, 8192: 8192, engine.MaxMessage: engine.DefaultBurst} {
		client, address := start(t, &recordingHost{burstSize: granted, crowded: true})
		m, err := client.Measure(t.Context(), address, Call{Kind: probe.Latency, BurstSize: engine.DefaultBurst})
		if err != nil || m.BurstSize != want || (m.Result.Burst.Read > 0) != (want > 0) || !m.Crowded {
			t.Errorf("with %d granted: got %+v, %v", granted, m, err)
		}
	}
}
