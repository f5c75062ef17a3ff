// Package survey has running exporters measure a list of hosts, and put them under load. It plans the pairs and
// gives the orders. Package rack says what the results mean, and which tests are still needed.
//
// Every order is one short probe, and an exporter does nothing without an order. So
// the load ends by itself, whatever happens to the command.
package survey

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
)

// Exporters reaches exporters by their host:port addresses.
type Exporters interface {
	Inventory(ctx context.Context, address string, question peer.Question) (peer.Inventory, error)
	Order(ctx context.Context, address string, order peer.Order) (peer.OrderResult, error)
}

// Plan says which hosts to measure, and how.
type Plan struct {
	Exporters Exporters
	// Entries are the hosts' addresses.
	Entries []string
	// Duration is the timed part of one bandwidth operation.
	Duration time.Duration
	// BurnIn, unless 0, is how long the load lasts. It stays within each switch unless CrossSpines is true.
	BurnIn      time.Duration
	CrossSpines bool
	// Progress is given a line that says how far the run has got. It is called concurrently.
	Progress func(string)
	Random   *rand.Rand
}

// mostAtOnce bounds the hosts that are asked, and the pairs that are tested, at one time.
const mostAtOnce = 512

// run is one Plan being carried out.
type run struct {
	Plan
	// members has one element for each of the rack's hosts.
	members []member

	// mu guards members and rack while orders are under way.
	mu   sync.Mutex
	rack *rack.Rack
}

// Run returns what it has found out, also when ctx ends early. An error means that nothing was measured.
func (p Plan) Run(ctx context.Context) (*rack.Rack, error) {
	r := &run{Plan: p, rack: &rack.Rack{WithinSwitches: p.BurnIn > 0 && !p.CrossSpines}}
	r.findMembers(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if p.BurnIn > 0 {
		if err := r.canBurnIn(); err != nil {
			return nil, err
		}
	}
	r.survey(ctx)
	if p.BurnIn > 0 && ctx.Err() == nil {
		r.burnIn(ctx)
	}
	r.rack.Interrupted = ctx.Err() != nil
	return r.rack, nil
}

// each calls do with the numbers below count, mostAtOnce at a time.
func each(count int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(mostAtOnce)
	for i := range count {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // A host's failure is recorded with that host, and stops no other.
}

// sleep waits for d, and reports false if ctx has ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
