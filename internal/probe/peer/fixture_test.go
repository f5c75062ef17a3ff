package peer

import (
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-kit/log"
	"go.uber.org/goleak"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantReason(t testing.TB, err error, want probe.Reason) {
	t.Helper()
	if got := probe.ReasonOf(err); got != want {
		t.Errorf("got the reason %q (%v), want %q", got, err, want)
	}
}

func writeFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// padding makes a word long enough to be a token.
const padding = "-and-twenty-four-characters"

// withToken makes a token of each word.
func withToken(t testing.TB, words ...string) Files {
	return Files{Token: writeFile(t, t.TempDir(), "token", strings.Join(words, padding+"\n")+padding)}
}

// recordingHost admits everyone unless it has a refusal.
type recordingHost struct {
	node      string
	refusal   error
	disturbed bool

	mutex     sync.Mutex
	hellos    int
	burstSize int
	crowded   bool
	ended     chan uint64
	outcomes  chan Outcome
}

func (h *recordingHost) Hello(Hello) Hello {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.hellos++
	return Hello{Node: h.node}
}

func (h *recordingHost) Admit(Visit) (Session, error) { return h, h.refusal }
func (h *recordingHost) Port() engine.Port {
	return engine.Port{ID: host.PortID{Device: "mlx5_4", Number: 1}}
}
func (h *recordingHost) BurstSize() int          { return h.burstSize }
func (h *recordingHost) Outcome(outcome Outcome) { h.outcomes <- outcome }

func (h *recordingHost) End(packets uint64) Interference {
	h.ended <- packets
	return Interference{Overlapped: h.disturbed, Crowded: h.crowded}
}

func newResponder(t testing.TB, files Files, h *recordingHost) *Responder {
	t.Helper()
	h.ended, h.outcomes = make(chan uint64, 1000), make(chan Outcome, 1000)
	return NewResponder(newClient(t, files).Credentials, nil, h, log.NewNopLogger())
}

// serve returns the responder's address.
func serve(t testing.TB, responder *Responder) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	served := make(chan error)
	go func() { served <- responder.Serve(t.Context(), listener, slog.New(slog.DiscardHandler)) }()
	t.Cleanup(func() { must(t, <-served) })
	return listener.Addr().String()
}

func newClient(t testing.TB, files Files) *Client {
	t.Helper()
	credentials, err := LoadCredentials(files, log.NewNopLogger())
	must(t, err)
	return &Client{Credentials: credentials, Transport: probe.TCP, Duration: 10 * time.Millisecond}
}

// start returns a client, and the address of a responder that shares its token.
func start(t testing.TB, h *recordingHost) (*Client, string) {
	files := withToken(t, "secret")
	return newClient(t, files), serve(t, newResponder(t, files, h))
}

func greet(t testing.TB, client *Client, address string) error {
	_, err := client.Hello(t.Context(), address, Hello{})
	return err
}

func (h *recordingHost) greetings() int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.hellos
}
