package peer

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

const switchingProtocols = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: " + upgradeName +
	"\r\n\r\n"

// answer admits or refuses a proposal, and runs the responder's side of its session.
func (r *Responder) answer(ctx context.Context, w http.ResponseWriter, request *http.Request) {
	var asked proposal
	if err := readMessage(request.Body, &asked); err != nil {
		refuse(w, nil, err)
		return
	}
	self := r.host.Hello(asked.Hello)
	if !r.limits.sessions.TryAcquire(1) {
		refuse(w, &self,
			probe.Errorf(probe.RateLimited, "this exporter is already in %d sessions, which is its limit", maxSessions))
		return
	}
	defer r.limits.sessions.Release(1)
	admitted, err := r.admit(&asked, request)
	if err != nil {
		refuse(w, &self, err)
		return
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		admitted.End(0)
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	l := &lease{Responder: r, channel: &channel{Conn: conn, reader: buffered.Reader}, asked: &asked, admitted: admitted}
	if err := l.run(ctx, &self); err != nil {
		_ = level.Debug(r.logger).Log("msg", "A session broke off", "peer", asked.Hello.Node, "reason",
			probe.ReasonOf(err), "err", err)
	}
}

func (r *Responder) admit(asked *proposal, request *http.Request) (Session, error) {
	if err := asked.check(); err != nil {
		return nil, err
	}
	if !asked.Spec.Sustained && !r.limits.duty[asked.Spec.Kind].available() {
		return nil, probe.Errorf(probe.RateLimited,
			"this exporter answers %s probes for a quarter of the time at most, and has reached that limit",
			asked.Spec.Kind)
	}
	visit := Visit{
		Caller:    asked.Hello,
		From:      asked.From,
		Kind:      asked.Spec.Kind,
		Transport: asked.Transport,
		BurstSize: asked.Spec.BurstSize,
		Sustained: asked.Spec.Sustained,
	}
	if local, ok := request.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		visit.Local = local.AddrPort().Addr().Unmap()
	}
	admitted, err := r.host.Admit(visit)
	if err != nil || asked.Transport == probe.TCP {
		return admitted, err
	}
	if err := engine.Usable(admitted.Port()); err != nil {
		admitted.End(0)
		return nil, err
	}
	return admitted, nil
}

// lease is an admitted session. It lasts until the caller is done, its
// connection ends or its time is up.
type lease struct {
	*Responder
	channel  *channel
	asked    *proposal
	admitted Session
	starved  bool
}

func (l *lease) run(ctx context.Context, self *Hello) error {
	starved := watchCPU(l.asked.Spec.Kind)
	next, failure := l.serve(ctx, self)
	l.starved = starved()
	if next == nil {
		l.admitted.End(0)
		return failure
	}
	l.channel.allow(exchangeTimeout)
	if failure != nil {
		l.admitted.End(0)
		if err := l.channel.send(frame{Ended: l.ending(failure)}); err != nil {
			return err
		}
		if _, err := next(); err != nil {
			return err
		}
	} else if err := l.settle(next); err != nil {
		return err
	}
	if last, err := l.channel.receive(); err == nil && last.Outcome != nil {
		l.admitted.Outcome(*last.Outcome)
	}
	return failure
}

func (l *lease) ending(err error) *ending {
	ended := endingOf(err)
	ended.Starved = l.starved
	return ended
}

// settle ends a session in which this end has not failed.
func (l *lease) settle(next func() (frame, error)) error {
	last, err := next()
	if err == nil && last.Done == nil {
		err = probe.Errorf(probe.Protocol, "the caller did not end the session")
	}
	if err != nil {
		l.admitted.End(0)
		return err
	}
	var objection error
	interference := l.admitted.End(last.Done.Packets)
	if interference.Overlapped {
		objection = probe.Errorf(probe.Overlapped, "other traffic used the port during the probe")
	}
	ended := l.ending(objection)
	ended.Crowded = interference.Crowded
	return l.channel.send(frame{Ended: ended})
}

// serve lets the caller measure. It returns a function that reads the caller's next frame, or nil if no
// frame can follow.
func (l *lease) serve(ctx context.Context, self *Hello) (next func() (frame, error), err error) {
	spec := l.asked.Spec
	port := l.admitted.Port()
	spec.BurstSize = min(spec.BurstSize, l.admitted.BurstSize())
	l.channel.allow(spec.Lease())
	first := frame{Hello: self, Accept: &acceptance{End: endOf(port), Spec: spec}}
	if err := l.channel.sendAfter(switchingProtocols, first); err != nil {
		return nil, err
	}

	var since atomic.Pointer[time.Time]
	granted := func() { since.Store(new(time.Now())) }
	defer func() {
		if start := since.Load(); start != nil && !spec.Sustained {
			l.limits.duty[spec.Kind].charge(time.Since(*start))
		}
	}()
	if l.asked.Transport == probe.TCP {
		granted()
		if err := engine.ServeTCP(l.channel, spec); err != nil {
			return nil, err
		}
		return l.channel.receive, nil
	}

	// The caller's clock started later, and it is the one to say that time is up.
	l.channel.allow(spec.Lease() + exchangeTimeout)
	ctx, cancel := context.WithTimeout(ctx, spec.Lease())
	defer cancel()
	control := l.channel.watch(ctx)
	return control.next, l.engine.Answer(control.ctx, port, spec, control, granted)
}
