//go:build system || bench

package verbs

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ebitengine/purego"
	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func compile(t testing.TB, source string, flags ...string) {
	t.Helper()
	command := exec.Command(harness.Tool(t, "gcc", "gcc"), append(flags, "-x", "c", "-")...)
	command.Stdin = strings.NewReader(source)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("gcc, which needs libibverbs-dev: %v\n%s", err, output)
	}
}

// standIn controls testdata/standin.c.
type standIn struct {
	journal                    func() string
	objects, listings, largest func() int32
	cpuinfoReads               func() int32
	reset, hang, cut           func(int32)
	ethernet                   func(sysfs string)
}

// loadStandIn loads it under libibverbs' name, so that the product finds it loaded.
func loadStandIn(t testing.TB) *standIn {
	t.Helper()
	const onlyIfLoaded = 4 // RTLD_NOLOAD
	handle, err := purego.Dlopen(verbs.LibraryName, purego.RTLD_NOW|onlyIfLoaded)
	if err != nil {
		source, err := os.ReadFile("testdata/standin.c")
		harness.Must(t, err)
		library := filepath.Join(t.TempDir(), "standin.so")
		compile(t, string(source), "-O2", "-shared", "-fPIC", "-Wl,-soname,"+verbs.LibraryName, "-o", library)
		handle, err = purego.Dlopen(library, purego.RTLD_NOW)
		harness.Must(t, err)
	}
	s := new(standIn)
	purego.RegisterLibFunc(&s.journal, handle, "standin_journal")
	purego.RegisterLibFunc(&s.objects, handle, "standin_objects")
	purego.RegisterLibFunc(&s.listings, handle, "standin_listings")
	purego.RegisterLibFunc(&s.cpuinfoReads, handle, "standin_cpuinfo_reads")
	purego.RegisterLibFunc(&s.largest, handle, "standin_largest")
	purego.RegisterLibFunc(&s.reset, handle, "standin_reset")
	purego.RegisterLibFunc(&s.hang, handle, "standin_hang")
	purego.RegisterLibFunc(&s.cut, handle, "standin_cut")
	purego.RegisterLibFunc(&s.ethernet, handle, "standin_ethernet")
	s.reset(0)
	return s
}

func (s *standIn) awaitNothingHeld(t testing.TB) {
	t.Helper()
	harness.Eventually(t, time.Minute, func() error {
		if held := s.objects(); held != 0 {
			return fmt.Errorf("%d objects are held", held)
		}
		return nil
	})
}

// farHost admits everyone to the second port of the far adapter.
type farHost struct{}

func (farHost) Hello(peer.Hello) peer.Hello              { return peer.Hello{Node: "far"} }
func (h farHost) Admit(peer.Visit) (peer.Session, error) { return h, nil }
func (farHost) End(uint64) peer.Interference             { return peer.Interference{} }
func (farHost) BurstSize() int                           { return engine.DefaultBurst }
func (farHost) Outcome(peer.Outcome)                     {}
func (farHost) Port() engine.Port {
	return engine.Port{ID: host.PortID{Device: "far", Number: 2}, Layer: link.InfiniBand}
}

// pair is a caller on the near adapter and a responder on the far one.
type pair struct {
	client  peer.Client
	port    engine.Port
	address string
}

func newPair(t testing.TB, near, far engine.Addressing) *pair {
	t.Helper()
	token := filepath.Join(t.TempDir(), "token")
	harness.SetFile(t, token, "a-token-for-the-stand-in")
	credentials, err := peer.LoadCredentials(peer.Files{Token: token}, log.NewNopLogger())
	harness.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	served := make(chan error)
	go func() {
		responder := peer.NewResponder(credentials, engine.NewEngine(far), farHost{}, log.NewNopLogger())
		served <- responder.Serve(t.Context(), listener, slog.New(slog.DiscardHandler))
	}()
	t.Cleanup(func() { harness.Must(t, <-served) })
	return &pair{
		client:  peer.Client{Credentials: credentials, Engine: engine.NewEngine(near), Transport: probe.RDMA, Duration: 20 * time.Millisecond},
		port:    engine.Port{ID: host.PortID{Device: "near", Number: 1}, Layer: link.InfiniBand},
		address: listener.Addr().String(),
	}
}

func (p *pair) measure(ctx context.Context, kind probe.Kind) (probe.Result, error) {
	measurement, err := p.client.Measure(ctx, p.address, peer.Call{Port: p.port, Kind: kind})
	return measurement.Result, err
}

func defaults() engine.Addressing { return engine.Addressing{GIDIndex: engine.AutomaticGID} }

// BenchmarkPostAndPoll runs the real loop, foreign calls included, against a
// library whose requests finish at once. The loop has one core to itself.
func BenchmarkPostAndPoll(b *testing.B) {
	loadStandIn(b)
	p := newPair(b, defaults(), defaults())
	p.client.Duration = 500 * time.Millisecond
	var total float64
	for b.Loop() {
		result, err := p.measure(b.Context(), probe.Bandwidth)
		harness.Must(b, err)
		total += min(result.Write.BytesPerSecond, result.Read.BytesPerSecond)
	}
	rate := total / float64(b.N)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1e9*engine.MaxMessage/rate, "ns/message")
	b.ReportMetric(800*link.BytesPerGigabit/rate, "cores/800Gb/s")
}

// BenchmarkLatencyProbeCPU is what one latency probe costs both exporters
// together on this CPU, less the kernel's and the adapter's share of verbs calls.
func BenchmarkLatencyProbeCPU(b *testing.B) {
	library := loadStandIn(b)
	p := newPair(b, defaults(), defaults())
	cpu := func() time.Duration {
		var usage syscall.Rusage
		harness.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	start := cpu()
	for b.Loop() {
		library.reset(0)
		_, err := p.measure(b.Context(), probe.Latency)
		harness.Must(b, err)
		time.Sleep(10 * time.Millisecond) // keeps within the responder's rate limit
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((cpu()-start).Seconds()*1e3/float64(b.N), "cpu-ms/latency-probe")
}
