package engine

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/rdma/verbs"
)

const (
	// BandwidthQueues is how many queue pairs a bandwidth probe has, unless it asks for fewer.
	BandwidthQueues = 4
	bandwidthDepth  = 256
	latencyDepth    = 32
	// expected is how many receives stay posted, so that a notice from the peer always finds one.
	expected = 4
	// smallSpin is how long the answer to a small request is polled for. It must
	// outlast a wake-up from a deep idle state, which takes hundreds of
	// microseconds, or the two ends of a ping-pong keep each other asleep.
	smallSpin = time.Millisecond
	// sleepSlice is how long a sleeping probe takes to notice that it was canceled.
	sleepSlice = 20 * time.Millisecond
)

// connection is what the loop needs of a verbs.Connection.
type connection interface {
	Queues() []verbs.Queue
	Window() verbs.Window
	Connect(verbs.Path, []verbs.Queue) error
	Post(verbs.Request) error
	Expect() error
	Poll() ([]verbs.Completion, error)
	Wait(time.Duration) ([]verbs.Completion, error)
}

// queues is the post and poll loop over one connection. It does not allocate.
type queues struct {
	ctx           context.Context
	connection    connection
	remote        verbs.Window
	mtu, fullSize int
	// timesEach is true in a latency session, whose every request is timed.
	timesEach bool
	// spin is how long to poll before sleeping. The latest request sets it.
	spin time.Duration
	// patient is true if this end never times out, and leaves it to the peer to decide that the path is dead.
	patient bool

	// inFlight counts the requests of each connected queue pair; total is their sum.
	inFlight []int
	total    int
	// notices have arrived and are not yet consumed; last is true after the final one.
	notices int
	last    bool
	packets uint64
}

func newQueues(ctx context.Context, connection connection, spec Spec) *queues {
	return &queues{ctx: ctx, connection: connection, fullSize: spec.MessageSize, timesEach: spec.Kind == probe.Latency}
}

func (q *queues) connect(path verbs.Path, remote []verbs.Queue) error {
	remote = remote[:min(len(remote), len(q.connection.Queues()))]
	if len(remote) == 0 {
		return probe.Errorf(probe.Protocol, "the peer named no queue pair")
	}
	q.mtu = path.MTU
	q.inFlight = make([]int, len(remote))
	for range expected {
		if err := q.connection.Expect(); err != nil {
			return err
		}
	}
	err := q.connection.Connect(path, remote)
	// On RoCE the kernel looks up the route and the neighbor while it connects.
	if errors.Is(err, unix.ETIMEDOUT) || errors.Is(err, unix.ENETUNREACH) || errors.Is(err, unix.EHOSTUNREACH) {
		return probe.Errorf(probe.Unreachable, "cannot resolve %s: %w", path.GID.Unmap(), err)
	}
	return err
}

func (q *queues) measure(spec Spec) (result probe.Result, err error) {
	if spec.Kind == probe.Bandwidth {
		result, err = measureBandwidth(q, spec)
	} else {
		result, err = q.measureLatency()
	}
	if err == nil && spec.BurstSize > 0 {
		result.Burst, _ = burst(q, spec.BurstSize) // The latency stands without it, and a burst must never page.
	}
	result.Packets = q.packets
	return result, err
}

func (q *queues) measureLatency() (result probe.Result, err error) {
	if result.Write, err = latency(write, q.pingPong); err != nil {
		return probe.Result{}, err
	}
	if err := q.notifyAndDrain(verbs.Request{Last: true}); err != nil {
		return probe.Result{}, err
	}
	result.Read, err = latency(read, func() error { return once(q, read, smallMessage) })
	return result, err
}

// post gives a full-size message to the queue pair that has the least to do. A
// path that is too slow for such messages gains nothing from more than one.
func (q *queues) post(op operation, size int) (bool, error) {
	request := verbs.Request{Opcode: verbs.Write, Size: size}
	if op == read {
		request.Opcode = verbs.Read
	}
	for i, count := range q.inFlight {
		if size == q.fullSize && count < q.inFlight[request.Queue] {
			request.Queue = i
		}
	}
	if q.inFlight[request.Queue] == bandwidthDepth {
		return false, nil
	}
	err := q.send(request)
	return err == nil, err
}

func (q *queues) send(request verbs.Request) error {
	request.Remote = q.remote
	q.spin = 0
	if request.Size == smallMessage || q.timesEach && request.Size > 0 {
		q.spin = smallSpin
	}
	q.inFlight[request.Queue]++
	q.total++
	// Adapters acknowledge each message, and long ones more than once.
	data := uint64(request.Size/q.mtu + 1)
	q.packets += data + data/8 + 1
	return q.connection.Post(request)
}

func (q *queues) reap() (bytes int, err error) {
	completions, err := q.await()
	for i := range completions {
		switch completion := &completions[i]; {
		case completion.Err() != nil:
			return 0, q.diagnose(completions[i:])
		case completion.Notified():
			q.notices++
			q.last = completion.Last()
			q.packets += 2
		default:
			queue, size := completion.Request()
			q.inFlight[queue]--
			q.total--
			bytes += size
		}
	}
	return bytes, err
}

// diagnose finds the cause among failed completions. Flushed receives may come before it.
func (q *queues) diagnose(completions []verbs.Completion) error {
	for ; len(completions) > 0; completions, _ = q.connection.Wait(sleepSlice) {
		for i := range completions {
			switch err := completions[i].Err(); {
			case errors.Is(err, verbs.ErrNoAnswer):
				return &probe.Error{Reason: probe.Unreachable, Err: err}
			case err != nil && !errors.Is(err, verbs.ErrFlushed):
				return err
			}
		}
	}
	return verbs.ErrFlushed
}

// await returns at least one completion.
func (q *queues) await() ([]verbs.Completion, error) {
	select {
	case <-q.ctx.Done():
		return nil, context.Cause(q.ctx)
	default:
	}
	completions, err := q.connection.Poll()
	if len(completions) > 0 || err != nil {
		return completions, err
	}
	for start := time.Now(); len(completions) == 0 && err == nil; {
		switch waited := time.Since(start); {
		case waited < q.spin:
			completions, err = q.connection.Poll()
		case q.ctx.Err() != nil:
			err = context.Cause(q.ctx)
		default:
			// The queue is looked at once more, in case it was this process that stood still.
			completions, err = q.connection.Wait(sleepSlice)
			if len(completions) == 0 && err == nil && waited > StallTimeout && !q.patient {
				err = probe.Errorf(probe.Unreachable, "no answer over RDMA for %s", StallTimeout)
			}
		}
	}
	return completions, err
}

// knock tells the responder that the path carries RDMA. It touches no memory.
func (q *queues) knock() error { return q.notifyAndDrain(verbs.Request{}) }

func (q *queues) notifyAndDrain(request verbs.Request) error {
	err := q.notify(request)
	for err == nil && q.total > 0 {
		_, err = q.reap()
	}
	return err
}

func (q *queues) notify(request verbs.Request) error {
	for q.inFlight[0] == latencyDepth {
		if _, err := q.reap(); err != nil {
			return err
		}
	}
	request.Opcode = verbs.WriteAndNotify
	return q.send(request)
}

func (q *queues) awaitNotice() error {
	for q.notices == 0 {
		if _, err := q.reap(); err != nil {
			return err
		}
	}
	q.notices--
	return nil
}

// pingPong writes to the peer and waits for its write back. The writes carry
// immediate data, so that neither end has to watch memory for a slow answer.
func (q *queues) pingPong() error {
	if err := q.ping(); err != nil {
		return err
	}
	return q.awaitNotice()
}

// ping replaces the receive after the write has left, where it costs no time.
func (q *queues) ping() error {
	if err := q.notify(verbs.Request{Size: smallMessage}); err != nil {
		return err
	}
	return q.connection.Expect()
}

// echo answers pingPong until the caller says that it has finished.
func (q *queues) echo() error {
	for range maxIterations + 2 {
		if err := q.awaitNotice(); err != nil || q.last {
			return err
		}
		if err := q.ping(); err != nil {
			return err
		}
	}
	return probe.Errorf(probe.Protocol, "the caller went on past %d iterations", maxIterations)
}
