package peer

import (
	"crypto/tls"
	"net"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/stats"
)

// BenchmarkTCPProbe measures loopback with the token's TLS and without, so both ends' CPU is the limit.
func BenchmarkTCPProbe(b *testing.B) {
	key, err := deriveKey("secret" + padding)
	must(b, err)
	for name, config := range map[string]*tls.Config{"plain": nil, "token": key.config} {
		b.Run(name, func(b *testing.B) {
			var rates, latencies []float64
			for b.Loop() {
				rates = append(rates, probeLoopback(b, config, probe.Bandwidth).Write.BytesPerSecond*8/1e9)
				latencies = append(latencies, probeLoopback(b, config, probe.Latency).Write.Median.Seconds()*1e6)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(stats.Median(rates), "Gb/s")
			b.ReportMetric(stats.Median(latencies), "us")
		})
	}
}

func probeLoopback(b *testing.B, config *tls.Config, kind probe.Kind) probe.Result {
	spec := engine.Spec{Kind: kind, Duration: 100 * time.Millisecond}.Capped()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	must(b, err)
	far, err := listener.Accept()
	must(b, err)
	if config != nil {
		near = tls.Client(near, config)
		far = tls.Server(far, config)
	}
	defer near.Close()
	defer far.Close()
	served := make(chan error, 1)
	go func() { served <- engine.ServeTCP(far, spec) }()
	result, err := engine.MeasureTCP(b.Context(), near, spec)
	must(b, err)
	must(b, <-served)
	return result
}

// BenchmarkHandshake is the CPU time of both ends together, if it is run with -cpu=1 on an idle machine.
func BenchmarkHandshake(b *testing.B) {
	key := keyOf(b, "secret")
	forgetful := key.config.Clone()
	forgetful.ClientSessionCache = nil
	for name, caller := range map[string]*tls.Config{"first": forgetful, "resumed": key.config} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := shakeHands(b, caller, key.config)
				must(b, err)
			}
		})
	}
}
