package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
)

// drowsyHost is a connection, in the virtual time of synctest, on a host whose
// sleeping threads are slow to wake. It carries one request at a time.
type drowsyHost struct {
	connection
	takes, wakeUp time.Duration

	done  time.Time
	polls int
}

func (h *drowsyHost) Post(verbs.Request) error {
	h.done = time.Now().Add(h.takes)
	return nil
}

func (h *drowsyHost) Poll() ([]verbs.Completion, error) {
	h.polls++
	if time.Now().Before(h.done) {
		time.Sleep(time.Microsecond)
		return nil, nil
	}
	return make([]verbs.Completion, 1), nil
}

func (h *drowsyHost) Wait(time.Duration) ([]verbs.Completion, error) {
	time.Sleep(time.Until(h.done) + h.wakeUp)
	return h.Poll()
}

func (h *drowsyHost) queues(t *testing.T, kind probe.Kind) *queues {
	t.Helper()
	q := newQueues(t.Context(), h, Spec{Kind: kind}.Capped())
	q.mtu, q.inFlight = 4096, make([]int, 1)
	return q
}

const deepWakeUp = 400 * time.Microsecond

// An end that sleeps here answers late in turn, and puts the other to sleep for the next round.
func TestAnAnswerFromAPeerThatSleptIsNotSleptFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := &drowsyHost{takes: deepWakeUp + 3*time.Microsecond, wakeUp: deepWakeUp}
		start := time.Now()
		if err := once(host.queues(t, probe.Latency), write, smallMessage); err != nil || time.Since(start) != host.takes {
			t.Errorf("took %s with error %v, want %s", time.Since(start), err, host.takes)
		}
	})
}

// The round trip is taken off the timed run, so a wake-up in it would beat the wire.
func TestABandwidthProbePollsOnlyForItsRoundTrip(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := &drowsyHost{takes: 3 * time.Microsecond, wakeUp: deepWakeUp}
		s := stream{pipe: host.queues(t, probe.Bandwidth), op: write}
		if err := s.ping(); err != nil || s.roundTrip != host.takes {
			t.Errorf("got a round trip of %s with error %v, want %s", s.roundTrip, err, host.takes)
		}

		host.takes, host.polls = 500*time.Microsecond, 0
		if _, err := s.pipe.post(write, MaxMessage); err != nil {
			t.Fatal(err)
		}
		if _, err := s.pipe.reap(); err != nil || host.polls != 2 {
			t.Errorf("polled %d times for a large message with error %v, want once before sleeping and once after", host.polls, err)
		}
	})
}
