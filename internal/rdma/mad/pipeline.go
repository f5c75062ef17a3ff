package mad

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// Transport carries packets to and from one local port.
type Transport interface {
	// Send hands over a request, whose reply is awaited for timeout.
	Send(request *Packet, lid uint16, timeout time.Duration) error
	// Receive waits at most wait for news of any request.
	Receive(into *Packet, wait time.Duration) (Arrival, error)
}

// Arrival is what Transport.Receive found.
type Arrival int

// The arrivals.
const (
	Nothing Arrival = iota
	Reply
	// Lost means that a request timed out. The packet holds that request's header.
	Lost
	// Truncated is a reply whose end is missing, and would read as counts of zero.
	Truncated
)

// Limits keep queries from flooding switches, which drop management packets
// rather than queue them.
type Limits struct {
	// Outstanding is how many queries may await a prompt reply at once.
	Outstanding int
	// Timeout is how long one query is awaited.
	Timeout time.Duration
}

const (
	// A query that is unanswered after Timeout/overdueShare no longer counts as outstanding, though its reply is still
	// awaited. The timeouts of the many cables to one silent switch then overlap instead of adding up.
	overdueShare = 10
	// MaxOutstanding is the highest Limits.Outstanding. It also bounds all queries in flight, including the overdue
	// ones.
	MaxOutstanding = 128
	// longestWait bounds how long Run takes to notice that it was cancelled.
	longestWait = 100 * time.Millisecond
)

// Answer takes the outcome of a query: a payload, valid until it returns, or
// ErrSilent or ErrRefused. It may queue more queries.
type Answer func(*Payload, error)

type call struct {
	query       Query
	answer      Answer
	transaction uint32
	sent        time.Time
}

// Pipeline keeps a bounded number of queries in flight, on one goroutine.
type Pipeline struct {
	transport Transport
	limits    Limits
	queued    []call
	// inFlight is in the order of sending.
	inFlight    []call
	transaction uint32
	packet      Packet
}

// NewPipeline starts with nothing queued.
func NewPipeline(transport Transport, limits Limits) *Pipeline {
	// A random start keeps late replies to an earlier pipeline from matching.
	return &Pipeline{transport: transport, limits: limits, transaction: rand.Uint32()}
}

// Get queues a query for Run.
func (p *Pipeline) Get(query Query, answer Answer) {
	p.queued = append(p.queued, call{query: query, answer: answer})
}

// Run returns when every query has had its outcome, or with the error of the
// transport or the context.
func (p *Pipeline) Run(ctx context.Context) error {
	for len(p.queued)+len(p.inFlight) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := p.fill(); err != nil {
			return err
		}
		if err := p.receive(); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) fill() error {
	for len(p.queued) > 0 && time.Until(p.nextFreePlace()) <= 0 && len(p.inFlight) < MaxOutstanding {
		next := p.queued[0]
		p.queued[0] = call{} // This lets go of its answer function.
		p.queued = p.queued[1:]
		p.transaction++
		next.transaction = p.transaction
		next.sent = time.Now()
		next.query.encode(&p.packet, next.transaction)
		if err := p.transport.Send(&p.packet, next.query.lid, p.limits.Timeout); err != nil {
			return err
		}
		p.inFlight = append(p.inFlight, next)
	}
	return nil
}

// nextFreePlace is when another query may be sent even if no reply comes.
func (p *Pipeline) nextFreePlace() time.Time {
	blocking := len(p.inFlight) - p.limits.Outstanding
	if blocking < 0 {
		return time.Time{}
	}
	return p.inFlight[blocking].sent.Add(p.limits.Timeout / overdueShare)
}

// receive settles at most one query. It gives up on one only when nothing waits
// to be read, so that a stall of this process does not look like a silent node.
func (p *Pipeline) receive() error {
	expiry := p.inFlight[0].sent.Add(p.limits.Timeout)
	wait := min(time.Until(expiry), longestWait)
	if len(p.queued) > 0 && len(p.inFlight) < MaxOutstanding {
		wait = min(wait, time.Until(p.nextFreePlace()))
	}
	expired := time.Until(expiry) <= 0
	arrival, err := p.transport.Receive(&p.packet, max(wait, 0))
	if err != nil {
		return err
	}
	if arrival == Nothing {
		if expired {
			p.settle(0, Lost)
		}
		return nil
	}
	transaction := p.packet.transaction()
	if i := slices.IndexFunc(p.inFlight, func(c call) bool { return c.transaction == transaction }); i >= 0 {
		p.settle(i, arrival)
	}
	return nil
}

func (p *Pipeline) settle(i int, arrival Arrival) {
	settled := p.inFlight[i]
	p.inFlight = slices.Delete(p.inFlight, i, i+1)
	switch arrival {
	case Lost:
		settled.answer(nil, ErrSilent)
	case Truncated:
		settled.answer(nil, fmt.Errorf("%w: the reply is cut short", ErrRefused))
	default:
		settled.answer(settled.query.decode(&p.packet))
	}
}
