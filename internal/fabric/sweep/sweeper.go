package sweep

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// ParseExpectation reads GUID:PORT=GBPS.
func ParseExpectation(text string) (graph.DeclaredRate, error) {
	port, gbps, _ := strings.Cut(text, "=")
	end, err := link.ParseEndID(port)
	if err != nil {
		return graph.DeclaredRate{}, err
	}
	rate, err := link.ParseRate(gbps + " Gb/sec")
	if err != nil || !rate.Known() {
		return graph.DeclaredRate{}, fmt.Errorf("%q does not end in a rate in Gb/s, such as =100", text)
	}
	return graph.DeclaredRate{End: end, Rate: rate}, nil
}

// Sweeper sweeps and keeps its last result. It is a monitor.Source. Set its fields before the first call.
type Sweeper struct {
	Access
	Host Host
	// From are the local ports to sweep from. Empty means all.
	From     []host.PortID
	Counters bool
	Interval time.Duration
	Declared []graph.DeclaredRate
	// PHY is nil unless the physical layer is wanted.
	PHY *SwitchPHY
	// Firmware is nil unless the nodes' firmware is wanted.
	Firmware *FirmwareReader
	Logger   log.Logger

	mutex sync.Mutex
	last  graph.Sweep
}

// AddTo gives the last result. Only the first call after a sweep marks it as New.
func (s *Sweeper) AddTo(e *monitor.Evidence) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	sweep := s.last
	sweep.Interval = s.Interval
	sweep.Declared = s.Declared
	if s.PHY == nil {
		sweep.Unasked = append(sweep.Unasked, problem.OpticsDegraded, problem.SwitchDegraded)
	}
	if s.Firmware == nil {
		sweep.Unasked = append(sweep.Unasked, problem.FirmwareDrift)
	}
	e.Fabric.Sweep = &sweep
	s.last.New = false
}

// Once sweeps now. A sweep that fails from every port leaves the last result in force.
func (s *Sweeper) Once(ctx context.Context) error {
	s.sweep(ctx)
	return ctx.Err()
}

func (s *Sweeper) sweep(ctx context.Context) (failure string) {
	start := time.Now()
	var subnets []*graph.Subnet
	h, err := s.Host.Links(ctx)
	if err == nil {
		subnets, err = s.Sweep(ctx, h, s.From, s.Counters)
	}
	if s.Firmware != nil {
		s.Firmware.read(ctx, s.Access, subnets)
	}
	if s.PHY != nil {
		s.PHY.read(ctx, s.Access, subnets)
	}
	if ctx.Err() != nil {
		return ""
	}
	if err != nil {
		failure = strings.ReplaceAll(err.Error(), "\n", "; ")
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(subnets) > 0 {
		s.last = graph.Sweep{Subnets: subnets, Time: time.Now(), Duration: time.Since(start), New: true}
	}
	s.last.Failure = failure
	s.last.Superseded = len(subnets) == 0
	return failure
}

// Run sweeps until ctx ends, resting for Interval between sweeps. It logs a
// failure when it differs from the one before.
func (s *Sweeper) Run(ctx context.Context) error {
	logged := ""
	for {
		failure := s.sweep(ctx)
		if failure != "" && failure != logged {
			_ = level.Warn(s.Logger).Log("msg", "Cannot sweep the fabric", "err", failure)
		}
		logged = failure
		s.Host.JudgeSoon()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(s.Interval):
		}
	}
}
