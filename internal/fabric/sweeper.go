package fabric

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// ParseExpectation reads GUID:PORT=GBPS.
func ParseExpectation(text string) (health.EndID, link.Rate, error) {
	port, gbps, _ := strings.Cut(text, "=")
	end, err := health.ParseEndID(port)
	if err != nil {
		return end, link.Rate{}, err
	}
	rate, err := link.ParseRate(gbps + " Gb/sec")
	if err != nil || !rate.Known() {
		return end, link.Rate{}, fmt.Errorf("%q does not end in a rate in Gb/s, such as =100", text)
	}
	return end, rate, nil
}

// Sweeper sweeps, remembers the cables that it finds, and serves its last
// result. Set its fields before the first call.
type Sweeper struct {
	Access
	// From are the local ports to sweep from. Empty means all.
	From     []host.PortID
	Interval time.Duration
	Declared map[health.EndID]link.Rate
	// Host gives a recent reading of this host.
	Host func(context.Context) (*host.Host, error)
	// Remember lends the memory to use, which reports whether it changed it.
	Remember func(use func(*health.FabricMemory) (changed bool))

	last atomic.Pointer[result]
}

type result struct {
	subnets  []*health.Subnet
	ended    time.Time
	duration time.Duration
	// superseded is true once a later sweep has failed.
	superseded bool
}

// Status is the last sweep that gave a result.
type Status struct {
	health.FabricVerdict
	Time     time.Time
	Duration time.Duration
	// Current is false when a sweep has failed since.
	Current bool
}

// Once sweeps now. When only some local ports fail, there is both a new result and an error.
func (s *Sweeper) Once(ctx context.Context) error {
	start := time.Now()
	subnets, err := s.read(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if len(subnets) == 0 {
		if last := s.last.Load(); last != nil {
			stale := *last
			stale.superseded = true
			s.last.Store(&stale)
		}
		return err
	}
	ended := time.Now()
	s.Remember(func(memory *health.FabricMemory) bool {
		s.last.Store(&result{subnets: subnets, ended: ended, duration: ended.Sub(start)})
		return memory.Observe(subnets, ended)
	})
	return err
}

func (s *Sweeper) read(ctx context.Context) ([]*health.Subnet, error) {
	h, err := s.Host(ctx)
	if err != nil {
		return nil, err
	}
	return s.Sweep(ctx, h, s.From, true)
}

// Status judges the last result against the memory as it is now, so that
// forgetting a cable does not wait for a sweep. It is nil before the first result.
func (s *Sweeper) Status() (status *Status) {
	s.Remember(func(memory *health.FabricMemory) bool {
		if last := s.last.Load(); last != nil {
			evidence := &health.FabricEvidence{Now: time.Now(), Subnets: last.subnets, Declared: s.Declared}
			status = &Status{health.JudgeFabric(evidence, memory), last.ended, last.duration, !last.superseded}
		}
		return false
	})
	return status
}

// Run sweeps until ctx ends, resting for Interval between sweeps. It logs a
// failure when it differs from the one before.
func (s *Sweeper) Run(ctx context.Context, logger log.Logger) error {
	var logged error
	for {
		err := s.Once(ctx)
		if err != nil && ctx.Err() == nil && fmt.Sprint(err) != fmt.Sprint(logged) {
			_ = level.Warn(logger).Log("msg", "Cannot sweep the fabric", "err", err)
		}
		logged = err
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(s.Interval):
		}
	}
}
