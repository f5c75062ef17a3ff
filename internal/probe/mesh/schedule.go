package mesh

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/gate"
)

const (
	// maxRetries is how many times one turn is tried again because an end is in another session.
	maxRetries = 40
	// earlyRoundBurst is how many rounds in quick succession short jobs may bring
	// forward. After that it is one an interval.
	earlyRoundBurst = 3
)

// schedule says when a port probes. Each path has a turn in every latency round and in every bandwidth
// round. A plain "round" is a bandwidth round. Retests come on top, and are rationed.
type schedule struct {
	*env

	mu    sync.Mutex
	paths []*turns
	// latencyBegan and bandwidthBegan are when the port's last round of each kind began.
	latencyBegan, bandwidthBegan time.Time

	nextRound time.Time
	// inStep is true if the next round was triggered by something that many nodes share, such as a
	// deployment or the end of a job. The round after it comes at a random time, to spread the nodes out
	// again.
	inStep bool
	// loaded is whether a job had the port at the last look.
	loaded bool
	// early limits the rounds that the end of a job brings forward.
	early *rate.Limiter
	// measured is the time of the last bandwidth probe that the port started and that was not skipped.
	measured time.Time

	retestSchedule
}

// turns are the next probes of the path to one partner.
type turns struct {
	address            string
	latency, bandwidth turn
}

type turn struct {
	// due is zero until the next round gives it a time.
	due time.Time
	// retest is true when the turn is to confirm a bad result.
	retest bool
	// retries counts how often the turn has found an end in another session.
	retries int
}

func (t *turns) of(kind probe.Kind) *turn {
	if kind == probe.Latency {
		return &t.latency
	}
	return &t.bandwidth
}

func newSchedule(e *env) *schedule {
	within := min(e.Interval, time.Minute)
	return &schedule{
		env: e, nextRound: e.now().Add(e.randomBetween(within/20, within*3/4)), inStep: true,
		early: rate.NewLimiter(rate.Every(e.Interval), earlyRoundBurst),
		retestSchedule: retestSchedule{
			retests: rate.NewLimiter(rate.Every(e.Interval/retestsPerInterval), retestBurst),
		},
	}
}

func (s *schedule) path(address string) *turns {
	if i := slices.IndexFunc(s.paths, func(t *turns) bool { return t.address == address }); i >= 0 {
		return s.paths[i]
	}
	return nil
}

// add schedules a new partner. Its first latency probe has just been made, and is repeated shortly if it
// was contended.
func (s *schedule) add(address string, contended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.path(address) != nil {
		return
	}
	t := &turns{address: address, latency: turn{due: s.nextLatencyRound()}}
	if contended {
		t.latency.due = s.now().Add(s.randomBetween(gate.LongestLatencyRetry, shortestRetry))
	}
	if !s.bandwidthBegan.IsZero() { // Otherwise the path waits for the first round.
		t.bandwidth.due = s.soon()
	}
	s.paths = append(s.paths, t)
}

func (s *schedule) keepOnly(partners []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paths = slices.DeleteFunc(s.paths, func(t *turns) bool { return !slices.Contains(partners, t.address) })
}

// latencyRound is the number of the current latency round.
func (e *env) latencyRound() int64 {
	return int64(e.now().Sub(e.firstLatencyRound) / e.LatencyInterval)
}

// nextLatencyRound is when the next latency round begins. A node makes all its latency probes together,
// since each wake-up is jitter to the job that shares the host.
func (e *env) nextLatencyRound() time.Time {
	return e.firstLatencyRound.Add(time.Duration((e.latencyRound() + 1) * int64(e.LatencyInterval)))
}

// soon is a random time, a few seconds from now, at which to try again an end that is in another session.
func (e *env) soon() time.Time { return e.now().Add(e.randomBetween(shortestRetry, longestRetry)) }

// retryTime is when to repeat an attempt that was contended.
func (e *env) retryTime(a *attempt) time.Time {
	if a.kind == probe.Latency && a.reason() != probe.RateLimited {
		return e.now().Add(e.randomBetween(gate.LongestLatencyRetry/2, gate.LongestLatencyRetry))
	}
	return e.soon()
}

// dueProbes returns the probes of a kind that are due now, and when the next of the others is due. In
// each latency round one of the probes carries a burst.
func (s *schedule) dueProbes(kind probe.Kind) (requests []request, next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	for i, t := range s.paths {
		turn := t.of(kind)
		switch {
		case !due(turn.due, now):
			next = sooner(next, turn.due)
		case turn.retest:
			requests = append(requests, request{kind: kind, purpose: probe.Retest, address: t.address, partner: true})
		default:
			burst := kind == probe.Latency && s.BurstSize > 0 && s.latencyRound()%int64(len(s.paths)) == int64(i)
			requests = append(requests, request{
				kind: kind, purpose: probe.Scheduled, address: t.address, partner: true, burst: burst,
			})
		}
	}
	if len(requests) > 1 { // Start at random, so that a short gap between jobs does not always go to the same path.
		first := s.randomBelow(int64(len(requests)))
		requests[0], requests[first] = requests[first], requests[0]
	}
	return requests, next
}

// done gives a path its next turn after an attempt, and returns when that is. A bad bandwidth result is
// retested after confirmDelay, and twice more before the next round, since noise may last for minutes.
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
		next.due = s.retryTime(a)
		next.retries++
	case a.kind == probe.Latency && a.grade.Bad() && !a.confirmed:
		*next = turn{due: sooner(s.nextLatencyRound(), s.now().Add(s.confirmDelay()))}
	case a.losing:
		*next = turn{due: sooner(s.nextLatencyRound(), s.now().Add(s.pace(loss)))}
	case a.kind == probe.Latency:
		*next = turn{due: s.nextLatencyRound()}
	case a.grade.Bad() && a.streak == 1:
		*next = turn{due: s.now().Add(s.confirmDelay()), retest: true}
	case a.grade.Bad() && !a.confirmed:
		*next = turn{due: s.now().Add(max(s.Interval/4, s.confirmDelay())), retest: true}
	default:
		*next = turn{}
	}
	return next.due
}

// bringForward makes a path's probe due now.
func (s *schedule) bringForward(address string, kind probe.Kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.path(address); t != nil {
		t.of(kind).due = s.now()
		t.of(kind).retest = false
	}
}
