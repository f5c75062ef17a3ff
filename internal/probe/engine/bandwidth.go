package engine

import (
	"math/bits"
	"time"
)

// operation is the direction in which data moves, seen from the caller.
type operation byte

// The values are the TCP transport's request codes.
const (
	write operation = 'W'
	read  operation = 'R'
)

// pipe carries operations to the peer, many at a time.
type pipe interface {
	// post starts one operation. It returns false when the pipe is full.
	post(op operation, size int) (bool, error)
	// reap waits for at least one operation and returns the bytes of all that have finished.
	reap() (int, error)
}

const (
	// smallMessage is the size of a latency operation, as in perftest.
	smallMessage = 2
	// MinMessage is the size from which messages grow.
	MinMessage = 4 << 10
	// MaxMessage is the largest message, and so the size of the scratch buffer.
	MaxMessage = 1 << 20

	// firstWindow takes 13 ms at 10 Mb/s, and maxWindow 11 ms at 800 Gb/s. All
	// messages share one buffer, so a large window costs only queue entries.
	firstWindow = 16 << 10
	maxWindow   = BandwidthQueues * bandwidthDepth * MaxMessage
	// A long path has few round trips in which to grow, so it starts with what
	// 50 Mb/s would have in flight.
	assumedRate    = 6.25e6
	maxFirstWindow = 256 << 10
	// messagesPerWindow keeps the pipe fed with the fewest completions to handle.
	messagesPerWindow = 4
	// horizon is how much work is kept queued: enough to ride out a
	// descheduled thread, and well below the ACK timeout.
	horizon = 50 * time.Millisecond
)

// stream keeps a pipe full without knowing its speed. What is in flight triples
// each round trip, and never exceeds what the rate seen so far will have
// delivered by the end. So 10 Mb/s and 800 Gb/s both take the time they are given.
type stream struct {
	pipe       pipe
	op         operation
	maxMessage int

	// roundTrip is the least time that an operation has taken on the idle path.
	roundTrip time.Duration
	// delivered and busy are totals over the runs that have ended.
	delivered int
	busy      time.Duration
}

// bandwidth returns the payload rate of one operation in bytes per second.
//
// The timed run starts and ends with nothing in flight, so each byte counted
// crossed the path while the clock ran. Filling and draining the path take as
// long as one lone message does, so that message and its time are taken off.
func bandwidth(p pipe, op operation, duration time.Duration, maxMessage int) (float64, error) {
	s := stream{pipe: p, op: op, maxMessage: maxMessage}
	if err := s.ping(); err != nil {
		return 0, err
	}
	before, err := s.fastest(MinMessage)
	if err != nil {
		return 0, err
	}
	if _, _, err := s.run(duration/6 - s.roundTrip - before); err != nil {
		return 0, err
	}
	bytes, elapsed, err := s.run(duration)
	if err != nil {
		return 0, err
	}
	// A sample that was held up would make the path look faster than it is.
	after, err := s.fastest(MinMessage)
	if err != nil || bytes <= MinMessage {
		return float64(bytes) / elapsed.Seconds(), err
	}
	lone := min(before, after, 2*(s.roundTrip+time.Duration(float64(elapsed)*MinMessage/float64(bytes))))
	return float64(bytes-MinMessage) / max(elapsed-lone, elapsed/2).Seconds(), nil
}

func (s *stream) ping() (err error) {
	s.roundTrip, err = s.fastest(smallMessage)
	return err
}

// fastest times a few lone messages of one size, or one if that is slow.
func (s *stream) fastest(size int) (least time.Duration, err error) {
	const samples, budget = 8, 2 * time.Millisecond
	for count, spent := 0, time.Duration(0); count < samples && spent < budget; count++ {
		start := time.Now()
		if err := once(s.pipe, s.op, size); err != nil {
			return 0, err
		}
		took := time.Since(start)
		spent += took
		if count == 0 || took < least {
			least = took
		}
	}
	return least, nil
}

// once makes one operation on an idle pipe.
func once(p pipe, op operation, size int) error {
	if _, err := p.post(op, size); err != nil {
		return err
	}
	_, err := p.reap()
	return err
}

// run moves data for about the given time and leaves the pipe idle.
func (s *stream) run(duration time.Duration) (bytes int, elapsed time.Duration, err error) {
	if duration <= 0 {
		return 0, 0, nil
	}
	start := time.Now()
	for inFlight := 0; ; {
		window, size := s.plan(bytes, elapsed, duration)
		if inFlight, err = s.fill(inFlight, window, size); err != nil {
			return 0, 0, err
		}
		if inFlight == 0 {
			s.delivered += bytes
			s.busy += elapsed
			return bytes, elapsed, nil
		}
		done, err := s.pipe.reap()
		if err != nil {
			return 0, 0, err
		}
		bytes += done
		inFlight -= done
		elapsed = time.Since(start)
	}
}

// plan returns how many bytes may be in flight, and in messages of what size.
func (s *stream) plan(bytes int, elapsed, duration time.Duration) (window, size int) {
	delivered := s.delivered + bytes
	busy := s.busy + elapsed
	first := min(max(firstWindow, int(assumedRate*s.roundTrip.Seconds())), maxFirstWindow)
	if busy == 0 {
		return first, s.messageSize(first)
	}
	rate := float64(delivered) / max(busy-s.roundTrip, busy/4).Seconds()
	window = min(first+2*delivered, maxWindow, int(rate*max(horizon, 2*s.roundTrip).Seconds()))
	size = s.messageSize(window)

	remaining := duration - elapsed
	if elapsed > 0 && remaining <= s.roundTrip {
		return 0, size
	}
	window = min(max(window, 2*size), int(rate*remaining.Seconds()))
	if elapsed == 0 {
		window = max(window, size)
	}
	return window, size
}

func (s *stream) messageSize(window int) int {
	return min(max(floorPowerOfTwo(window/messagesPerWindow), MinMessage), s.maxMessage)
}

func (s *stream) fill(inFlight, window, size int) (int, error) {
	for inFlight+size <= window {
		if posted, err := s.pipe.post(s.op, size); !posted {
			return inFlight, err
		}
		inFlight += size
	}
	return inFlight, nil
}

func floorPowerOfTwo(n int) int { return 1 << bits.Len(uint(n)) >> 1 }
