package survey

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe/rack"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	// mostRounds is a backstop: each round asks for less than the one before.
	mostRounds = 24
	// A rail's tests between switches run in firstTurns groups, one after another, so that they do not fill the
	// uplinks. Retests run in retestTurns groups, so that up to that many run one at a time.
	firstTurns, retestTurns = 8, 24

	// An order that finds either end in another probe is given again after a pause.
	retryPause = 200 * time.Millisecond
	// mostOverlaps is how many results other traffic may spoil before an order is given up.
	mostOverlaps = 3
)

// survey tests pairs in rounds, until no further test that is possible would add to the verdict.
func (r *run) survey(ctx context.Context) {
	askedAgain := false
	for round := 0; round < mostRounds && ctx.Err() == nil; round++ {
		evidence := r.rack.Evidence()
		pairs := r.choosePairs(evidence)
		if len(pairs) == 0 && !askedAgain {
			askedAgain = true
			if r.askAbsentAgain(ctx) {
				evidence = r.rack.Evidence()
				pairs = r.choosePairs(evidence)
			}
		}
		if len(pairs) == 0 {
			return
		}
		loadsSpines := func(ends [2]int) bool { return r.mayCross(ends) && !evidence.LooksDead(ends[0], ends[1]) }
		r.testPairs(ctx, round, pairs, loadsSpines)
	}
}

// testPairs runs one round. A host is in one test at a time, since its exporter
// refuses a second. Tests that may load the spines take turns.
func (r *run) testPairs(ctx context.Context, round int, pairs [][2]int, loadsSpines func([2]int) bool) {
	r.Random.Shuffle(len(pairs), func(a, b int) { pairs[a], pairs[b] = pairs[b], pairs[a] })
	all := &resource{free: mostAtOnce}
	hosts := make([]resource, len(r.members))
	spines := r.spines(round, pairs, loadsSpines)
	tasks := make([]*task, len(pairs))
	tests := make([]rack.PairTest, len(pairs))
	var ended atomic.Int64
	for i, ends := range pairs {
		tests[i] = rack.PairTest{Ends: ends, Round: round}
		tasks[i] = &task{needs: []*resource{all}, run: func() {
			r.test(ctx, &tests[i])
			r.Progress(progressOf(round, ended.Add(1), len(pairs)))
		}}
		for _, port := range ends {
			host := &hosts[r.rack.Ports[port].Host]
			host.free = 1
			tasks[i].needs = append(tasks[i].needs, host)
		}
		if shared := spines[r.rack.Ports[ends[0]].Rail]; loadsSpines(ends) {
			tasks[i].needs = append(tasks[i].needs, shared)
			tests[i].Alone = shared.free == 1
		}
	}
	r.Progress(progressOf(round, 0, len(pairs)))
	dispatch(tasks)
	for _, test := range tests {
		if test.Reason != "" || test.WriteLatency > 0 {
			r.rack.Tests = append(r.rack.Tests, test)
		}
	}
}

func progressOf(round int, ended int64, pairs int) string {
	if round == 0 {
		return fmt.Sprintf("Measured %d of %s", ended, text.Counted(pairs, "pair"))
	}
	return fmt.Sprintf("Retested %d of %s in round %d", ended, text.Counted(pairs, "pair"), round+1)
}

func (r *run) mayCross(ends [2]int) bool {
	return r.rack.Ports[ends[0]].Switch.RelationTo(r.rack.Ports[ends[1]].Switch) != link.SameSwitch
}

// spines says, by rail, how many tests may cross between switches at once.
func (r *run) spines(round int, pairs [][2]int, loadsSpines func([2]int) bool) map[string]*resource {
	crossing := map[string]int{}
	spines := map[string]*resource{}
	for _, ends := range pairs {
		if loadsSpines(ends) {
			crossing[r.rack.Ports[ends[0]].Rail]++
		}
	}
	for rail, count := range crossing {
		spines[rail] = &resource{free: (count + retestTurns - 1) / retestTurns}
		if round == 0 {
			spines[rail].free = max(2, (count+firstTurns-1)/firstTurns)
		}
	}
	return spines
}

// test has each end call the other. It records no result if a port has dropped out or ctx has ended.
func (r *run) test(ctx context.Context, test *rack.PairTest) {
	var failure outcome
	for end, caller := range test.Ends {
		called := test.Ends[1-end]
		if r.entryFor(caller, called) == "" || !r.bothAvailable(test.Ends) || ctx.Err() != nil {
			continue
		}
		switch got := r.orderWithRetries(ctx, caller, called); {
		case ctx.Err() != nil:
		case got.Reason == "":
			test.Add(end, got.Result)
		case got.Reason == probe.Unreachable:
			*test = rack.PairTest{
				Ends: test.Ends, Round: test.Round, Alone: test.Alone, Reason: got.Reason, Error: got.Message,
			}
			return
		case !r.withdraw(&got):
			failure = got
		}
	}
	if test.WriteLatency == 0 {
		test.Reason = failure.Reason
		test.Error = failure.Message
	}
}

func (r *run) bothAvailable(ends [2]int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.rack.Available(ends[0]) && r.rack.Available(ends[1])
}

// orderWithRetries repeats an order while either exporter is in another probe or at its rate limit.
func (r *run) orderWithRetries(ctx context.Context, caller, called int) outcome {
	// Ordered probes may take a quarter of an exporter's time. An exporter that has used
	// more refuses orders for four times the length of a probe.
	deadline := time.Now().Add(20*time.Second + 12*r.Duration)
	overlaps := 0
	for {
		got := r.order(ctx, caller, called, peer.Order{Duration: r.Duration})
		pause := retryPause
		switch got.Reason {
		case probe.InSession:
		case probe.RateLimited:
			pause = max(time.Second, r.Duration)
		case probe.Overlapped:
			overlaps++
		default:
			return got
		}
		if overlaps == mostOverlaps || time.Now().After(deadline) || !sleep(ctx, pause) {
			return got
		}
	}
}

// withdraw takes a port that has a job, or a host whose exporter has gone, out of the survey.
// It reports whether it did.
func (r *run) withdraw(got *outcome) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch port := &r.rack.Ports[got.cause]; {
	case got.orderFailed && got.Reason != probe.RateLimited:
		host := &r.rack.Hosts[port.Host]
		host.Reason = cmp.Or(host.Reason, got.Reason)
		host.Error = cmp.Or(host.Error, got.Message)
	case got.Reason.ForJob():
		port.Declines = got.Reason
		port.Obstacle = got.Message
	default:
		return false
	}
	return true
}
