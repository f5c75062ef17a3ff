package mesh

import (
	"context"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// retestTries is how many times a retest is tried while an end is in another session, or a job's traffic
// spoils its burst.
const retestTries = 4

// honorInvitations makes the retests that peers have asked for.
func (p *prober) honorInvitations(ctx context.Context) {
	for _, wanted := range p.schedule.takeInvitations() {
		if p.mayCall(wanted.address) {
			p.probeBeyondSchedule(ctx, request{kind: wanted.kind, purpose: probe.Retest, address: wanted.address})
		}
	}
}

var errNoRetest = probe.Errorf(probe.RateLimited, "the port has reached its limit of retests for now")

// probeBeyondSchedule makes a retest or a probe with a stand-in, if the port's ration allows.
func (p *prober) probeBeyondSchedule(ctx context.Context, wanted request) *attempt {
	a := &attempt{request: wanted, grade: probe.GradeUnknown, err: errNoRetest}
	wanted.partner = p.partners.has(wanted.address)
	for try := 1; p.schedule.mayRetest(wanted.kind, 0); try++ {
		a = p.probe(ctx, wanted)
		burstSpoilt := a.burstMade && a.crowded && a.burstGrade == probe.GradeUnknown
		worthRetry := a.contended() || burstSpoilt
		if !worthRetry || a.reason() == probe.RateLimited || try == retestTries || ctx.Err() != nil {
			break
		}
		p.Clock.Sleep(ctx, p.retryTime(a).Sub(p.now()))
		wanted.peer = peerStatus{}
	}
	return a
}
