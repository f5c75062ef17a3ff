package mesh

import (
	"context"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
)

const (
	// sharedTrouble is how many of the nearest hosts in the list must have a port's trouble before their switch is the
	// likelier cause. With 5% of the ports faulty, that is so by chance for 1 port in 170.
	sharedTrouble = 3
	// mostCandidates bounds the peers that one step asks: as many nearby ones as stand-ins.
	mostCandidates = 2 * mostAsked
	// A witness for bursts must have had a good one within the interval divided by burstFreshness. An older one may
	// be from before its job.
	burstFreshness = 2
)

// diagnosis is one step at finding out whether a port is at fault: a retest with the peer that can show the most.
// It draws no conclusion. Each result is judged as it comes, whoever asked for it.
type diagnosis struct {
	*prober
	symptom symptom
	// ledger is a copy of the symptom's, and hope is the peer that the port last did well with.
	ledger blame.Ledger
	hope   string
	// anyResult is true if a result with any peer is wanted, as for a round in which no partner was idle.
	anyResult bool
	blamed    bool
	// postponed is true if a retest could not be made, and may be in a moment.
	postponed bool
}

// nextDiagnosis returns the step that a kind of probe calls for, or nil. If there is one, so is the pause after it.
func (r *results) nextDiagnosis(kind probe.Kind) (*diagnosis, time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for s := range symptoms {
		e := &r.evidence[s]
		r.expire(e, r.now())
		anyResult := s == lowBandwidth && r.wantsBandwidth
		if s.kind() == kind && (anyResult || e.ledger.WorthRetest(r.gaps(s), s == loss)) {
			return &diagnosis{
				symptom:   s,
				ledger:    e.ledger.Clone(),
				hope:      e.record.LastGood("").Address,
				anyResult: anyResult,
				blamed:    e.blame != nil,
			}, r.retestPause(s)
		}
	}
	return nil, 0
}

func (r *results) suspectsBandwidth() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.evidence[lowBandwidth].ledger.Empty() || !r.evidence[largeLoss].ledger.Empty()
}

// diagnose makes a step, if one is needed, and schedules the next. It reports whether the port has just been found
// bad with a second peer.
func (p *prober) diagnose(ctx context.Context, kind probe.Kind) (suspected bool) {
	d, pause := p.results.nextDiagnosis(kind)
	if d == nil {
		return false
	}
	d.prober = p
	port := p.port()
	inJob := p.gate.State(port.ID).Loaded() && !d.symptom.showsInJobs()
	if inJob || port.LatencyOnly && kind != probe.Latency {
		p.schedule.diagnoseAt(kind, p.now().Add(p.confirmDelay()))
		return false
	}
	p.sharedTrouble.Store(d.troubleIsShared(ctx))
	made := d.step(ctx)
	after, _ := p.results.nextDiagnosis(kind)
	switch {
	case after == nil:
		return false
	case made: // Its result has scheduled the next step, unless a peer was only invited.
	case d.postponed:
		pause = max(p.pace(d.symptom), min(pause, p.confirmDelay()))
	case d.ledger.Empty():
		pause = p.Interval
	default:
		pause = max(pause, p.confirmDelay())
	}
	p.schedule.diagnoseAt(kind, p.now().Add(pause))
	return !d.ledger.Widespread() && after.ledger.Widespread()
}

// troubleIsShared asks the nearest hosts in the list, for a port without mates that keeps failing.
func (d *diagnosis) troubleIsShared(ctx context.Context) bool {
	if _, run := d.ledger.Run(); run < probe.BadRunning || len(d.liveMates()) > 0 {
		return false
	}
	troubled := 0
	list := d.contacts.list()
	for _, address := range list.Nearby(list.place, nearbyTried) {
		if !d.mayCall(address) {
			continue
		}
		status, err := d.ask(ctx, address, "")
		if err == nil && (d.symptom.standingIn(&status.Offer).Troubled || status.Loss.Troubled) {
			troubled++
		}
	}
	return troubled >= sharedTrouble
}

// step retests with the first candidate that can be probed, and reports whether there was one. Loss that comes and
// goes takes many probes to prove, and they cost little, so such a step goes on while they pass. So does one whose
// burst met a job, since the jobs of two hosts may seldom pause together.
func (d *diagnosis) step(ctx context.Context) (made bool) {
	since, _ := d.ledger.Run()
	wanted := 1
	if d.symptom == loss && since.IsZero() || d.symptom == slowBursts {
		wanted = peersInTurn
	}
	asked := 0
	for candidate := range d.candidates(ctx) {
		if ctx.Err() != nil || asked == mostCandidates {
			break
		}
		asked++
		grade, tried := d.tryPeer(ctx, candidate)
		if tried {
			made = true
			wanted--
		}
		answered := grade.Bad() || d.symptom == slowBursts && grade == probe.GradeGood
		rationed := d.postponed && !d.schedule.mayRetest(d.symptom.kind(), 0)
		if wanted == 0 || answered || rationed {
			break
		}
	}
	return made
}

// tryPeer asks a peer for its status. If the peer is fit, it starts a probe or invites the peer to start one.
func (d *diagnosis) tryPeer(ctx context.Context, with candidate) (grade probe.Grade, tried bool) {
	kind := d.symptom.kind()
	if !d.schedule.mayRetest(kind, 0) {
		d.postponed = true
		return "", false
	}
	status, err := d.ask(ctx, with.address, "")
	if err != nil {
		d.postponed = d.postponed || probe.ReasonOf(err) == probe.RateLimited
		return "", false
	}
	if !d.isFit(&status, with.hope) || !d.mayReach(ctx, with.address) {
		return "", false
	}
	if with.invite {
		_, err := d.ask(ctx, with.address, kind)
		return "", err == nil
	}
	wanted := request{kind: kind, purpose: with.purpose, address: with.address, peer: status}
	if kind == probe.Burst {
		wanted.kind = probe.Latency
		wanted.burst = true
	}
	a := d.probeBeyondSchedule(ctx, wanted)
	grade = a.grade
	if wanted.burst {
		grade = a.burstGrade
	}
	tried = grade.Bad() || a.err == nil
	d.postponed = d.postponed || a.contended() || a.reason() == probe.Overlapped
	return grade, tried
}

// isFit reports whether a probe with the peer would mean anything. For bursts a witness must have had a good one
// lately, which shows that its job leaves gaps and that it has bursts turned on.
func (d *diagnosis) isFit(status *peerStatus, hope bool) bool {
	standing := d.symptom.standingIn(&status.Offer)
	switch {
	case standing.Blamed || status.Loss.Blamed:
		return false
	case d.symptom == loss:
		return true
	case d.symptom == slowBursts:
		return hope || standing.LastGoodAgo > 0 && standing.LastGoodAgo < d.Interval/burstFreshness
	default:
		return !status.Loaded && (d.symptom == highLatency || status.Declines != probe.Disabled)
	}
}

// mayReach reports whether the peer is on the port's network, so that peers on other networks are not
// retested. A peer that has never been reached gets a latency probe first. Any peer will do if the
// question is whether the port passes data at all.
func (d *diagnosis) mayReach(ctx context.Context, address string) bool {
	if d.symptom == loss || d.reach.has(address) {
		return true
	}
	stranger, _ := d.reach.stranger(address)
	if stranger.until.After(d.now()) || d.reach.reachesNobody() || !d.reach.mayTry(address) {
		return false
	}
	a := d.probeBeyondSchedule(ctx, request{kind: probe.Latency, purpose: probe.StandIn, address: address})
	if a.grade == probe.GradeUnreachable {
		d.reach.payForTry()
	}
	return a.err == nil
}
