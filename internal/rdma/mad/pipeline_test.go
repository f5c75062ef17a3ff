package mad

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var testLimits = Limits{Outstanding: 4, Timeout: 250 * time.Millisecond}

// echo answers each request after a delay, with what edit makes of it.
type echo struct {
	delay       time.Duration
	edit        func(*Packet) (answered bool)
	failure     error
	replies     []Packet
	due         []time.Time
	mostWaiting int
}

func (e *echo) Send(request *Packet, _ uint16, _ time.Duration) error {
	reply := *request
	reply[3], reply[4], reply[8] = methodReply, 0x80, 0xaa // The kernel owns the id's upper half.
	if e.edit == nil || e.edit(&reply) {
		e.replies, e.due = append(e.replies, reply), append(e.due, time.Now().Add(e.delay))
		e.mostWaiting = max(e.mostWaiting, len(e.replies))
	}
	return nil
}

func (e *echo) Receive(into *Packet, wait time.Duration) (Arrival, error) {
	if len(e.due) == 0 || time.Until(e.due[0]) > wait {
		time.Sleep(wait)
		return Nothing, e.failure
	}
	time.Sleep(time.Until(e.due[0]))
	*into, e.replies, e.due = e.replies[0], e.replies[1:], e.due[1:]
	return Reply, nil
}

// run sends so many queries, and returns their errors and how long they took.
func run(t *testing.T, transport Transport, count int) ([]error, time.Duration) {
	t.Helper()
	pipeline, start := NewPipeline(transport, testLimits), time.Now()
	var outcomes []error
	for range count {
		pipeline.Get(Directed("\x01", AttrNodeInfo, 0), func(_ *Payload, err error) { outcomes = append(outcomes, err) })
	}
	if err := pipeline.Run(t.Context()); err != nil || len(outcomes) != count {
		t.Fatalf("%d outcomes of %d queries, error %v", len(outcomes), count, err)
	}
	return outcomes, time.Since(start)
}

func TestPipelineFillsItsBoundAndNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := &echo{delay: time.Millisecond}
		outcomes, took := run(t, transport, 100)
		if err := errors.Join(outcomes...); err != nil || transport.mostWaiting != 4 || took != 25*time.Millisecond {
			t.Errorf("%d in flight, took %v, error %v; want 4 and 25ms", transport.mostWaiting, took, err)
		}
	})
}

func TestTimeoutsOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outcomes, took := run(t, &echo{edit: func(*Packet) bool { return false }}, 36)
		if want := testLimits.Timeout + 8*testLimits.Timeout/overdueShare; took != want {
			t.Errorf("took %v, want %v", took, want)
		}
		if slices.ContainsFunc(outcomes, func(err error) bool { return !errors.Is(err, ErrSilent) }) {
			t.Errorf("outcomes %v, want silence", outcomes)
		}
	})
}

func TestOutcomes(t *testing.T) {
	for name, test := range map[string]struct {
		transport echo
		want      error
	}{
		"overdue but in time":  {echo{delay: 200 * time.Millisecond}, nil},
		"too late":             {echo{delay: 300 * time.Millisecond}, ErrSilent},
		"busy":                 {echo{edit: func(p *Packet) bool { p[5] = 0x01; return true }}, ErrSilent},
		"unsupported":          {echo{edit: func(p *Packet) bool { p[5] = 0x0c; return true }}, ErrRefused},
		"another attribute":    {echo{edit: func(p *Packet) bool { p[17]++; return true }}, ErrRefused},
		"another conversation": {echo{edit: func(p *Packet) bool { p[12] ^= 0x80; return true }}, ErrSilent},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				outcomes, _ := run(t, &test.transport, 10)
				if slices.ContainsFunc(outcomes, func(err error) bool { return !errors.Is(err, test.want) }) {
					t.Errorf("outcomes %v, want %v", outcomes, test.want)
				}
			})
		})
	}
}

func TestRunStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		removed := errors.New("device removed")
		for failure, want := range map[error]error{removed: removed, nil: context.DeadlineExceeded} {
			pipeline := NewPipeline(&echo{delay: time.Hour, failure: failure}, Limits{Outstanding: 1, Timeout: time.Minute})
			pipeline.Get(Directed("", AttrNodeInfo, 0), func(*Payload, error) { t.Error("the query was settled") })
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if err := pipeline.Run(ctx); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			cancel()
		}
	})
}

func TestRouteLimit(t *testing.T) {
	longest, ok := Route(strings.Repeat("\x01", 62)).Then(200)
	var packet Packet
	Directed(longest, AttrNodeInfo, 0).encode(&packet, 0)
	if !ok || packet[7] != 63 || packet[191] != 200 || packet[192] != 0 {
		t.Errorf("63 hops: ok %v, packet %x", ok, packet)
	}
	if _, ok := longest.Then(1); ok {
		t.Error("64 hops were accepted")
	}
}
