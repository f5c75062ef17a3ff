package engine

import (
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// modelPath is a bottleneck and a delay, in the virtual time of synctest.
type modelPath struct {
	bytesPerSecond float64
	roundTrip      time.Duration
	// hiccup holds up the caller once, in its first wait from hiccupAt on.
	hiccup   time.Duration
	hiccupAt time.Time

	busyUntil    time.Time
	queue        []modelMessage
	largest      int
	longestQueue time.Duration
}

type modelMessage struct {
	size int
	done time.Time
}

func (m *modelPath) post(_ operation, size int) (bool, error) {
	if len(m.queue) == BandwidthQueues*bandwidthDepth {
		return false, nil
	}
	if m.busyUntil.Before(time.Now()) {
		m.busyUntil = time.Now()
	}
	m.busyUntil = m.busyUntil.Add(time.Duration(float64(size) / m.bytesPerSecond * 1e9))
	m.queue = append(m.queue, modelMessage{size, m.busyUntil.Add(m.roundTrip)})
	m.largest, m.longestQueue = max(m.largest, size), max(m.longestQueue, time.Until(m.busyUntil))
	return true, nil
}

func (m *modelPath) reap() (bytes int, err error) {
	time.Sleep(time.Until(m.queue[0].done))
	if time.Now().After(m.hiccupAt) {
		time.Sleep(m.hiccup)
		m.hiccup = 0
	}
	for len(m.queue) > 0 && !m.queue[0].done.After(time.Now()) {
		bytes, m.queue = bytes+m.queue[0].size, m.queue[1:]
	}
	return bytes, nil
}

func TestBandwidthIsRightAndOnTimeAtAnySpeed(t *testing.T) {
	const us, ms = time.Microsecond, time.Millisecond
	for _, c := range []struct {
		gbps                float64
		roundTrip, duration time.Duration
		fullMessages        bool
	}{
		{0.01, 300 * us, 100 * ms, false},
		{0.02, ms, 100 * ms, false},
		{0.02, 20 * ms, time.Second, false},
		{0.2, 300 * us, 100 * ms, false},
		{0.2, 300 * us, 5 * time.Second, false},
		{2, 10 * us, 100 * ms, false},
		{100, ms, 100 * ms, true},
		{400, 4 * us, 10 * ms, true},
		{800, 4 * us, 100 * ms, true},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				path := &modelPath{bytesPerSecond: c.gbps * link.BytesPerGigabit, roundTrip: c.roundTrip}
				start := time.Now()
				got, err := bandwidth(path, write, c.duration, MaxMessage)
				if share := got / path.bytesPerSecond; err != nil || share < 0.99 || share > 1.001 {
					t.Errorf("measured %.4f of the rate, %v", share, err)
				}
				if took := time.Since(start); took < c.duration*9/10 || took > c.duration*5/4 {
					t.Errorf("took %s", took)
				}
				if c.fullMessages && path.largest != MaxMessage {
					t.Errorf("messages grew to %d bytes", path.largest)
				}
				if path.longestQueue > horizon*11/10 {
					t.Errorf("queued %s of work", path.longestQueue)
				}
			})
		})
	}
}

func TestLongSlowPathIsFilledFromTheStart(t *testing.T) {
	for _, rate := range []float64{2.5e6, 5e6} {
		for _, roundTrip := range []time.Duration{5 * time.Millisecond, 10 * time.Millisecond, 20 * time.Millisecond} {
			synctest.Test(t, func(t *testing.T) {
				path := &modelPath{bytesPerSecond: rate, roundTrip: roundTrip}
				if got, _ := bandwidth(path, write, 100*time.Millisecond, MaxMessage); math.Abs(got/rate-1) > 0.03 {
					t.Errorf("with a round trip of %s: measured %g, want %g", roundTrip, got, rate)
				}
			})
		}
	}
}

func TestSlowFirstRoundTripDoesNotFlatterThePath(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := &modelPath{bytesPerSecond: 2.5e6, roundTrip: time.Millisecond, hiccup: 30 * time.Millisecond}
		if got, _ := bandwidth(path, read, 100*time.Millisecond, MaxMessage); math.Abs(got/path.bytesPerSecond-1) > 0.01 {
			t.Errorf("measured %g, want %g", got, path.bytesPerSecond)
		}
	})
}

func TestDescheduledCallerDoesNotSlowThePath(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := &modelPath{bytesPerSecond: 50e9, roundTrip: 4 * time.Microsecond, hiccup: 15 * time.Millisecond, hiccupAt: time.Now().Add(60 * time.Millisecond)}
		if got, _ := bandwidth(path, write, 100*time.Millisecond, MaxMessage); got < 0.99*path.bytesPerSecond {
			t.Errorf("measured %g, want %g", got, path.bytesPerSecond)
		}
	})
}

func TestDurationShorterThanARoundTripStillMeasures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := &modelPath{bytesPerSecond: 1e9, roundTrip: 50 * time.Millisecond}
		if got, err := bandwidth(path, write, time.Millisecond, MinMessage); err != nil || !(got > 0 && got <= path.bytesPerSecond) {
			t.Errorf("measured %g, %v", got, err)
		}
	})
}

func TestLatency(t *testing.T) {
	const us = time.Microsecond
	slowWhile := func(heldUp func(iteration int) bool) func(int) time.Duration {
		return func(iteration int) time.Duration {
			if heldUp(iteration) {
				return 2000 * us
			}
			return 4 * us
		}
	}
	for _, c := range []struct {
		name       string
		op         operation
		roundTrip  func(iteration int) time.Duration
		want       probe.Sample
		iterations int
	}{
		{"write is half a round trip", write, func(int) time.Duration { return 4 * us }, probe.Sample{Median: 2 * us, P99: 2 * us}, 250},
		{"percentiles", read, func(i int) time.Duration { return time.Duration(1001 - i) }, probe.Sample{Median: 500, P99: 990}, 1000},
		{"stops after 1 ms", read, func(int) time.Duration { return 100 * us }, probe.Sample{Median: 100 * us, P99: 100 * us}, 10},
		{"a few long ones do not end it", read, slowWhile(func(i int) bool { return i <= 3 }), probe.Sample{Median: 4 * us, P99: 2000 * us}, 250},
		{"but 10 ms of them do", read, slowWhile(func(i int) bool { return i > 1 }), probe.Sample{Median: 2000 * us, P99: 2000 * us}, 6},
		{"never fewer than 5", read, func(int) time.Duration { return time.Second }, probe.Sample{Median: time.Second, P99: time.Second}, 5},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				iteration := -1
				got, err := latency(c.op, func() error {
					if iteration++; iteration == 0 {
						time.Sleep(time.Hour) // warm-up
					}
					time.Sleep(c.roundTrip(iteration))
					return nil
				})
				if err != nil || got != c.want || iteration != c.iterations {
					t.Errorf("got %v after %d iterations, %v; want %v after %d", got, iteration, err, c.want, c.iterations)
				}
			})
		})
	}
}

func TestImpossibleResultsAreFailures(t *testing.T) {
	for rate, want := range map[float64]probe.Reason{99: "", 101: probe.Implausible, 0: probe.Implausible, -1: probe.Implausible, math.Inf(1): probe.Implausible, math.NaN(): probe.Implausible} {
		result := probe.Result{Write: probe.Sample{BytesPerSecond: 50}, Read: probe.Sample{BytesPerSecond: rate}}
		if got := probe.ReasonOf(result.Check(probe.Bandwidth, probe.RDMA, 100)); got != want {
			t.Errorf("%g on a wire of 100: got %q, want %q", rate, got, want)
		}
	}
	writeOnly := probe.Result{Write: probe.Sample{Median: 1}}
	if writeOnly.Check(probe.Latency, probe.TCP, 0) != nil || writeOnly.Check(probe.Latency, probe.RDMA, 0) == nil {
		t.Error("RDMA needs a read latency, and TCP does not")
	}
}
