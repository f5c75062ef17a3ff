package peer

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

func keyOf(t testing.TB, word string) *tokenKey {
	t.Helper()
	key, err := deriveKey(word + padding)
	must(t, err)
	return key
}

// Exporters of different releases must derive the same. The values are those of `openssl kdf`.
func TestTheDerivationIsKept(t *testing.T) {
	key := keyOf(t, "secret")
	seed := hex.EncodeToString(key.config.Certificates[0].PrivateKey.(ed25519.PrivateKey).Seed())
	if seed != "bc95378374fd8fe8f1a87c807da2c5a94b6dee392a45b37b1854cabc0d8d39a2" || key.name != "43dc015a68fee1f0.invalid" {
		t.Errorf("got the seed %s and the name %s", seed, key.name)
	}
}

// withoutTheKey has the certificate of the token "secret", which is no secret, but another token's private key.
func withoutTheKey(t *testing.T) []tls.Certificate {
	certificate := keyOf(t, "secret").config.Certificates[0]
	certificate.PrivateKey = keyOf(t, "other").config.Certificates[0].PrivateKey
	return []tls.Certificate{certificate}
}

// shakeHands connects two configurations over loopback, and returns what the responder made of it.
func shakeHands(t testing.TB, caller, responder *tls.Config) (resumed bool, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	far, err := listener.Accept()
	must(t, err)
	called := make(chan struct{})
	go func() {
		defer close(called)
		defer near.Close()
		_, _ = io.ReadAll(tls.Client(near, caller)) // A ticket comes with the first read.
	}()
	server := tls.Server(far, responder)
	err = server.Handshake()
	server.Close()
	<-called
	return server.ConnectionState().DidResume, err
}

func TestOneTicketServesForEveryPeerWithThatTokenOnly(t *testing.T) {
	caller := keyOf(t, "secret").config
	for call, want := range []bool{false, true, true} {
		if resumed, err := shakeHands(t, caller, keyOf(t, "secret").config); resumed != want || err != nil {
			t.Errorf("call %d: resumed: %t, %v", call, resumed, err)
		}
	}
	// Even a caller that would accept any responder gets nowhere with its ticket.
	careless := caller.Clone()
	careless.VerifyConnection = nil
	if resumed, err := shakeHands(t, careless, keyOf(t, "other").config); resumed || !errors.Is(err, errNoProof) {
		t.Errorf("with another token: resumed: %t, %v", resumed, err)
	}
}

func TestAWrongClockCostsOnlyAFullHandshake(t *testing.T) {
	for _, years := range []int{-50, 50} {
		caller, responder := keyOf(t, "secret").config, keyOf(t, "secret").config
		responder.Time = func() time.Time { return time.Now().AddDate(years, 0, 0) }
		for _, peer := range []*tls.Config{keyOf(t, "secret").config, responder, responder, keyOf(t, "secret").config} {
			_, err := shakeHands(t, caller, peer)
			must(t, err)
		}
	}
}

// recorder keeps all that a listener's connections read and write. Read it after they have been closed.
type recorder struct {
	net.Listener
	seen chan []byte
}

type recordedConn struct {
	net.Conn
	seen chan []byte
}

func record(listener net.Listener) recorder { return recorder{listener, make(chan []byte, 1000)} }

func (r recorder) Accept() (net.Conn, error) {
	conn, err := r.Listener.Accept()
	return recordedConn{conn, r.seen}, err
}

func (c recordedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.seen <- bytes.Clone(p[:n])
	return n, err
}

func (c recordedConn) Write(p []byte) (int, error) {
	c.seen <- bytes.Clone(p)
	return c.Conn.Write(p)
}

func (r recorder) all() (seen []byte) {
	for len(r.seen) > 0 {
		seen = append(seen, <-r.seen...)
	}
	return seen
}

func TestAListenerWithoutTheTokenIsToldNothing(t *testing.T) {
	for name, c := range map[string]struct {
		tls  *tls.Config
		want probe.Reason
	}{
		"plain HTTP, like an exporter that expects the token in a header": {nil, probe.PeerDown},
		"a certificate of its own":                                        {&tls.Config{ClientAuth: tls.RequestClientCert}, probe.Unauthorized},
		"another token's certificate":                                     {keyOf(t, "other").config, probe.Unauthorized},
		"a copy of the certificate":                                       {&tls.Config{Certificates: withoutTheKey(t)}, probe.PeerDown},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
				t.Error("it got a request")
			}))
			wire := record(server.Listener)
			server.Listener = wire
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			server.TLS = c.tls
			if c.tls == nil {
				server.Start()
			} else {
				server.StartTLS()
			}
			client, address := newClient(t, withToken(t, "secret")), server.Listener.Addr().String()
			wantReason(t, greet(t, client, address), c.want)
			_, err := client.Measure(t.Context(), address, Call{Kind: probe.Latency})
			wantReason(t, err, c.want)
			_, err = client.Order(t.Context(), address, Order{})
			wantReason(t, err, c.want)
			server.Close()
			if seen := wire.all(); len(seen) == 0 || bytes.Contains(seen, []byte(padding)) {
				t.Errorf("it saw %q", seen)
			}
		})
	}
}

func TestWhatAForwarderSeesIsOfNoUse(t *testing.T) {
	t.Run("a first call", func(t *testing.T) { testForwarder(t, 0) })
	t.Run("a resumed session", func(t *testing.T) { testForwarder(t, 1) })
}

func testForwarder(t *testing.T, earlierCalls int) {
	far := &recordingHost{node: "the-far-node"}
	client, address := start(t, far)
	for range earlierCalls {
		must(t, greet(t, client, address))
	}
	forwarder, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer forwarder.Close()
	var sent, answered bytes.Buffer
	forwarded := make(chan struct{})
	go func() {
		defer close(forwarded)
		in, _ := forwarder.Accept()
		defer in.Close()
		out, _ := net.Dial("tcp", address)
		defer out.Close()
		back := make(chan struct{})
		go func() {
			defer close(back)
			_, _ = io.Copy(in, io.TeeReader(out, &answered))
		}()
		_, _ = io.Copy(out, io.TeeReader(in, &sent))
		<-back
	}()
	must(t, greet(t, client, forwarder.Addr().String()))
	<-forwarded
	for _, secret := range []string{padding, helloPath, far.node} {
		if strings.Contains(sent.String()+answered.String(), secret) {
			t.Errorf("the forwarder saw %q", secret)
		}
	}
	replay, err := net.Dial("tcp", address)
	must(t, err)
	defer replay.Close()
	_, err = sent.WriteTo(replay)
	must(t, err)
	_, _ = io.ReadAll(replay) // a refusal may be a reset
	if got := far.greetings(); got != earlierCalls+1 {
		t.Errorf("after a replay, the host has been greeted %d times", got)
	}
}

// Any other reason would make an exporter that sends its token in a header report a fault.
func TestATokenInAHeaderIsAnsweredAsIfNobodyWereThere(t *testing.T) {
	far := &recordingHost{}
	_, address := start(t, far)
	conn, err := net.Dial("tcp", address)
	must(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: far\r\nAuthorization: Bearer secret%s\r\n"+
		"Content-Length: 2000\r\n\r\n%2000s", helloPath, padding, "{}")
	must(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer response.Body.Close()
	_, err = refusal(response)
	wantReason(t, err, probe.PeerDown)
	if far.greetings() > 0 {
		t.Error("the host was greeted")
	}
}

func TestACallerWithoutTheKeyIsRefused(t *testing.T) {
	far := &recordingHost{}
	responder := newResponder(t, withToken(t, "secret"), far)
	address, name := serve(t, responder), keyOf(t, "secret").name
	for what, c := range map[string]struct {
		name         string
		certificates []tls.Certificate
	}{
		"no name":                     {"", nil},
		"no certificate":              {name, nil},
		"another token's certificate": {name, keyOf(t, "other").config.Certificates},
		"a copy of the certificate":   {name, withoutTheKey(t)},
	} {
		sawCertificate := false
		transport := &http.Transport{TLSClientConfig: &tls.Config{
			ServerName: c.name, Certificates: c.certificates, InsecureSkipVerify: true,
			VerifyConnection: func(tls.ConnectionState) error {
				sawCertificate = true
				return nil
			},
		}}
		response, err := (&http.Client{Transport: transport}).Post("https://"+address+helloPath, "", strings.NewReader("{}"))
		if err == nil {
			response.Body.Close()
		}
		if err == nil || far.greetings() > 0 || sawCertificate != (c.name != "") {
			t.Errorf("%s: got %v, and saw a certificate: %t", what, err, sawCertificate)
		}
	}
}

func TestOnlyCostlyHandshakesCountAgainstAnAddress(t *testing.T) {
	responder := newResponder(t, withToken(t, "secret"), &recordingHost{})
	attempt := func(name string) error {
		near, far := net.Pipe()
		defer far.Close()
		go func() {
			defer near.Close()
			_ = near.SetReadDeadline(time.Now()) // The caller leaves after its first message.
			_ = tls.Client(near, &tls.Config{ServerName: name}).Handshake()
		}()
		_, err := newTokenConn(far, responder).Read(make([]byte, 1))
		return err
	}
	name := keyOf(t, "secret").name
	synctest.Test(t, func(t *testing.T) {
		for range maxFailedHandshakes {
			wrong, costly := attempt("wrong.invalid"), attempt(name)
			if !errors.Is(wrong, errWrongToken) || costly == nil || errors.Is(costly, errFailsTooMuch) {
				t.Fatalf("got %v and %v", wrong, costly)
			}
		}
		if err := attempt(name); !errors.Is(err, errFailsTooMuch) {
			t.Errorf("past the limit: got %v", err)
		}
	})
}
