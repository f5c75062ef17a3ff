package report

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/sample"
)

// sampler reads hosts twice. Each host has its own schedule, so a host that hangs delays no other.
type sampler struct {
	Client
	length time.Duration
	// asking bounds the requests that are under way. parsing bounds the answers that are parsed at once,
	// so that parsing does not starve the other requests until they time out.
	asking, parsing chan struct{}
}

// Sample reads each host, and reads it again length later. Each reading has the whole Timeout. It returns a
// report even when ctx ends early.
func (c *Client) Sample(ctx context.Context, addresses []string, length time.Duration) *SampledFleet {
	s := sampler{*c, length, make(chan struct{}, c.Parallel), make(chan struct{}, runtime.GOMAXPROCS(0))}
	members := make([]Member, len(addresses))
	hosts := make([]sample.Host, len(addresses))
	var group sync.WaitGroup
	for i, address := range addresses {
		group.Go(func() {
			members[i], hosts[i] = s.sample(ctx, address)
			members[i].Totals = nil
		})
	}
	group.Wait()
	return newSampledFleet(NewFleet(members, time.Now()), sample.Judge(hosts), length)
}

func (s sampler) sample(ctx context.Context, address string) (Member, sample.Host) {
	first, began, took := s.read(ctx, address)
	if first.Error != "" {
		return first, sample.Host{}
	}
	earlier := &Host{Node: first.Node, Totals: first.Totals}
	// A slow answer's counters were mostly read when it was asked for, so its wait counts, up to half of the length.
	next := began.Add(max(s.length-took, s.length/2))
	select {
	case <-time.After(time.Until(next)):
	case <-ctx.Done():
	}
	second, ended, _ := s.read(ctx, address)
	switch {
	case second.Error != "":
		return silentMember(address, "it answered only the first time: "+second.Error), sample.Host{}
	case second.Node != earlier.Node:
		return silentMember(address, "two different hosts answered at this address"), sample.Host{}
	case earlier.Totals == nil || second.Totals == nil:
		second.doubt("Its exporter serves no counters for a sample, " +
			"so what its ports did could not be told. Upgrade it.")
		return second, sample.Host{}
	default:
		return second, second.sampled(earlier, ended.Sub(began))
	}
}

// read asks one host. It also returns when the answer came, and how long the request took.
func (s sampler) read(ctx context.Context, address string) (_ Member, answered time.Time, took time.Duration) {
	s.asking <- struct{}{}
	defer func() { <-s.asking }()
	asked := time.Now()
	body, err := s.fetch(ctx, address, totalsQuery)
	answered = time.Now()
	s.parsing <- struct{}{}
	defer func() { <-s.parsing }()
	return s.member(ctx, address, body, err), answered, answered.Sub(asked)
}
