package mesh

import (
	"context"
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"

	"github.com/go-kit/log"

	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/gate"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// Host is the machine that a Node runs on.
type Host interface {
	gate.Host
	// Ports are the ports that may be probed, sorted. It waits for no device.
	Ports() []engine.Port
	// Usable says why a port cannot be probed over RDMA.
	Usable(engine.Port) error
	// Carrier is the port that carries TCP from a local address. If none does,
	// or the address is zero, it has the zero ID and the host's own limits.
	Carrier(local netip.Addr) engine.Port
}

// Network reaches other nodes by their entries in the peer list.
type Network interface {
	Hello(ctx context.Context, address string, self peer.Hello) (peer.Hello, error)
	Measure(ctx context.Context, address string, call peer.Call) (peer.Measurement, error)
	// Route is the one of ports that carries TCP to the address, else the zero Port.
	Route(ctx context.Context, address string, ports []engine.Port) engine.Port
}

// Config is a Node's identity and surroundings.
type Config struct {
	Settings
	// Name is the node name, and Instance a random name for this process.
	Name, Instance string
	// Aliases are other names and addresses that may stand for this host in the
	// peer list, with ListenPort. They only speed up the search for itself.
	Aliases    []string
	ListenPort int

	Host    Host
	Network Network
	Clock   gate.Clock
	Random  *rand.Rand
	Logger  log.Logger
}

// env is the Config, with the clock and the random numbers that every part uses.
type env struct {
	Config
	// firstLatencyRound is when the node's latency round 0 began. It is random, so that nodes do not all probe at once.
	firstLatencyRound time.Time
	randomMu          sync.Mutex
}

func newEnv(config Config) *env {
	e := &env{Config: config}
	e.firstLatencyRound = e.now().Add(-e.randomBetween(0, config.LatencyInterval))
	return e
}

func (e *env) now() time.Time { return e.Clock.Now() }

// randomBelow is a random number from 0 to limit-1.
func (e *env) randomBelow(limit int64) int64 {
	e.randomMu.Lock()
	defer e.randomMu.Unlock()
	return e.Random.Int64N(limit)
}

// randomBetween is a random duration from low to high.
func (e *env) randomBetween(low, high time.Duration) time.Duration {
	return low + time.Duration(e.randomBelow(int64(high-low)+1))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// due reports whether a time is set and has come.
func due(when, now time.Time) bool { return !when.IsZero() && !when.After(now) }

// sooner is the earlier of two times. The zero time means never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// SystemClock is the real time.
type SystemClock struct{}

// Now implements gate.Clock.
func (SystemClock) Now() time.Time { return time.Now() }

// Sleep implements gate.Clock.
func (SystemClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
