package mesh

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

const (
	// maxRetries is how often one turn tries an end that is in another session.
	maxRetries = 40
	// lastRetested is the longest streak of bad bandwidth that is retested before the next round.
	lastRetested = 3
	// quickRetests is for how many bad latency results in a row a long latency interval is not waited out.
	quickRetests = 5
	// earlyRoundBurst is how many rounds in quick succession short jobs may bring
	// forward. After that it is one an interval.
	earlyRoundBurst = 3
)

// schedule says when a port probes. Latency is due in every sweep, and bandwidth
// in every round. Retests come on top, and are rationed.
type schedule struct {
	*env

	mu    sync.Mutex
	paths []*turns
	// swept and began are when the last sweep and the last round came to the port.
	swept, began time.Time

	round time.Time
	// inStep is true when the round that is due was started by something that
	// many nodes share, such as a deployment or the end of a job.
	inStep bool
	// loaded is whether a job had the port at the last look.
	loaded bool
	early  *rate.Limiter
	// measured is the last bandwidth probe that was not skipped.
	measured time.Time

	extras
}

// turns are those of the path to one partner.
type turns struct {
	address            string
	latency, bandwidth turn
}

type turn struct {
	// due is zero until the next round gives it a time.
	due time.Time
	// retest is true when the turn is to confirm a bad result.
	retest bool
	// retries counts the times that it has found an end in session.
	retries int
}

func (t *turns) of(kind measure.Kind) *turn {
	if kind == measure.Latency {
		return &t.latency
	}
	return &t.bandwidth
}

func newSchedule(e *env) *schedule {
	within := min(e.Interval, time.Minute)
	return &schedule{
		env: e, round: e.now().Add(e.between(within/20, within*3/4)), inStep: true,
		early:  rate.NewLimiter(rate.Every(e.Interval), earlyRoundBurst),
		extras: extras{retests: rate.NewLimiter(rate.Every(e.Interval/retestsPerInterval), retestBurst)},
	}
}

func (s *schedule) path(address string) *turns {
	if i := slices.IndexFunc(s.paths, func(t *turns) bool { return t.address == address }); i >= 0 {
		return s.paths[i]
	}
	return nil
}

// add gives turns to a new partner, whose first latency probe has been made unless it was contended.
func (s *schedule) add(address string, contended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.path(address) != nil {
		return
	}
	t := &turns{address: address, latency: turn{due: s.nextSweep()}}
	if contended {
		t.latency.due = s.now().Add(s.between(longestLatencyRetry, shortestRetry))
	}
	if !s.began.IsZero() { // Else it waits for the first round.
		t.bandwidth.due = s.soon()
	}
	s.paths = append(s.paths, t)
}

func (s *schedule) keep(partners []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paths = slices.DeleteFunc(s.paths, func(t *turns) bool { return !slices.Contains(partners, t.address) })
}

// sweep is the number of the latency interval that it is now.
func (e *env) sweep() int64 { return int64(e.now().Sub(e.firstSweep) / e.LatencyInterval) }

// nextSweep is the next turn for a latency probe. A node makes them all in one
// sweep, since each wake-up is jitter to the job that it shares the host with.
func (e *env) nextSweep() time.Time {
	return e.firstSweep.Add(time.Duration((e.sweep() + 1) * int64(e.LatencyInterval)))
}

// soon is when to try again an end that is in another session.
func (e *env) soon() time.Time { return e.now().Add(e.between(shortestRetry, longestRetry)) }

// retryTime is when to repeat an attempt that was contended.
func (e *env) retryTime(a *attempt) time.Time {
	if a.kind == measure.Latency && a.reason() != measure.RateLimited {
		return e.now().Add(e.between(longestLatencyRetry/2, longestLatencyRetry))
	}
	return e.soon()
}

// take returns the probes of a kind that are due, and when the next of the others is.
// In each sweep one of the latency probes carries a burst.
func (s *schedule) take(kind measure.Kind) (requests []request, next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	for i, t := range s.paths {
		if turn := t.of(kind); !due(turn.due, now) {
			next = sooner(next, turn.due)
		} else if turn.retest {
			requests = append(requests, request{kind: kind, purpose: health.Retest, address: t.address, partner: true})
		} else {
			burst := kind == measure.Latency && s.BurstSize > 0 && s.sweep()%int64(len(s.paths)) == int64(i)
			requests = append(requests, request{kind: kind, purpose: health.Scheduled, address: t.address, partner: true, burst: burst})
		}
	}
	if len(requests) > 1 { // Starting anywhere keeps one path from always using up what gap there is.
		first := s.below(int64(len(requests)))
		requests[0], requests[first] = requests[first], requests[0]
	}
	return requests, next
}

// done gives a path its next turn, and returns when that is. A bad bandwidth is
// retested a minute later, and twice more before the next round, since noise may last.
func (s *schedule) done(a *attempt) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.path(a.address)
	if t == nil {
		return time.Time{}
	}
	next := t.of(a.kind)
	switch {
	case a.contended() && next.retries < maxRetries:
		next.due, next.retries = s.retryTime(a), next.retries+1
	case a.kind == measure.Latency && a.grade.Bad() && a.streak <= quickRetests:
		*next = turn{due: sooner(s.nextSweep(), s.now().Add(s.confirmDelay()))}
	case a.kind == measure.Latency:
		*next = turn{due: s.nextSweep()}
	case a.grade.Bad() && a.streak == 1:
		*next = turn{due: s.now().Add(s.confirmDelay()), retest: true}
	case a.grade.Bad() && a.streak <= lastRetested:
		*next = turn{due: s.now().Add(max(s.Interval/4, s.confirmDelay())), retest: true}
	default:
		*next = turn{}
	}
	return next.due
}

// bringForward makes a path's probe due now.
func (s *schedule) bringForward(address string, kind measure.Kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.path(address); t != nil {
		t.of(kind).due, t.of(kind).retest = s.now(), false
	}
}
