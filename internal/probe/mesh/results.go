package mesh

import (
	"slices"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

// kinds are in the order of the arrays that have an element for each.
var kinds = [...]probe.Kind{probe.Latency, probe.Bandwidth, probe.Burst}

func indexOf(kind probe.Kind) int {
	switch kind {
	case probe.Latency:
		return 0
	case probe.Burst:
		return 2
	default:
		return 1
	}
}

// results is all that a port's probes have shown: the latest results of each path, the port's best
// bandwidth, and the evidence for blame.
type results struct {
	*env

	mu    sync.Mutex
	paths []*path
	best  bests
	usual usualRates
	// evidence has the port's results with anyone, by symptom.
	evidence [symptoms]evidence
	spells   spells
	// mateless is true if the port had no mate at its last probe.
	mateless bool
	// wantsBandwidth is true until a bandwidth probe that the port starts, with any peer, gives a verdict.
	wantsBandwidth bool
	// measured is the time of the last probe that gave a result, by kind.
	measured [len(kinds)]time.Time
	callers  callers
	// stalling is the instance of the last caller whose latency probe passed no data, until that caller's next probe
	// does.
	stalling string

	// joined is when the port began to take part. lastJob is when a job last kept it from being judged.
	joined, lastJob time.Time
	// restored is true if the port was given a blame from before a restart.
	restored bool
}

// followUp is what the schedule must do because of a result.
type followUp struct {
	// remeasure is true if the path's bandwidth is to be measured now.
	remeasure bool
	// diagnoses are the times at which a diagnosis is wanted, by kind; zero for none.
	diagnoses [len(kinds)]time.Time
}

func newResults(e *env) *results {
	return &results{env: e, joined: e.now(), spells: spells{watched: e.now()}}
}

func (r *results) path(address string) *path {
	for _, p := range r.paths {
		if p.address == address {
			return p
		}
	}
	return nil
}

// add stores an attempt that has just been graded, and sets its streak.
func (r *results) add(a *attempt) (next followUp) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	if a.loaded || a.reason().ForJob() {
		r.setLastJob(now)
	}
	if !a.answered {
		p := r.path(a.address)
		if p == nil && a.partner && a.peer.instance != "" {
			p = &path{address: a.address, partnerSince: now, local: a.local}
			p.far.ID = a.peer.ID
			r.paths = append(r.paths, p)
		}
		if p != nil {
			next.remeasure = p.add(a, now, r.Interval)
		}
		r.best.add(a, now, r.Interval)
	}
	if a.err == nil {
		r.measured[indexOf(a.kind)] = now
	}
	if a.answered && a.kind == probe.Latency && !a.skipped() {
		r.noteCaller(a, now)
	}
	r.mateless = a.around.mates == 0
	r.usual.add(a)
	r.addEvidence(a, &next)
	return next
}

func (r *results) noteCaller(a *attempt, now time.Time) {
	if a.partner && (a.err == nil || a.reached) {
		r.callers.note(caller{a.peer.instance, now, a.relation == link.SameSwitch}, r.callerLifetime())
	}
	if a.grade == probe.GradeUnreachable {
		r.stalling = a.peer.instance
	} else if r.stalling == a.peer.instance {
		r.stalling = ""
	}
}

// wantBandwidth has the port look for an idle peer, unless one of its partners gives it a result first.
func (r *results) wantBandwidth() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.wantsBandwidth = true
}

// keepOnly drops the paths to peers that are not among these partners.
func (r *results) keepOnly(partners []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.paths = slices.DeleteFunc(r.paths, func(p *path) bool { return !slices.Contains(partners, p.address) })
}

// knownPeer is what is remembered of a partner from earlier probes. It is zero for other peers.
type knownPeer struct {
	node, instance           string
	partnerSince, lastAnswer time.Time
	// stalling is true if the last latency probe passed no data.
	stalling bool
	// wantsRetest is true while the path's bandwidth is bad and has retests left.
	wantsRetest bool
	local       engine.Port
}

func (r *results) peerOf(address string) knownPeer {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.path(address)
	if p == nil {
		return knownPeer{}
	}
	return knownPeer{
		node:         p.node,
		instance:     p.instance,
		partnerSince: p.partnerSince,
		lastAnswer:   p.lastAnswer,
		stalling:     p.latency.grade == probe.GradeUnreachable,
		local:        p.local,
		wantsRetest:  p.bandwidth.streak > 0 && !p.bandwidth.confirmed(r.Interval),
	}
}

// stalls reports whether a caller's last latency probe passed no data.
func (r *results) stalls(instance string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return instance != "" && r.stalling == instance
}

// lastReached is when a latency probe last passed data, in either role.
func (r *results) lastReached() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.evidence[loss].record.LastGood("").At
}

func (r *results) noteJob() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.setLastJob(r.now())
}

// setLastJob first drops the blames that have expired. A job prolongs a blame, and must not bring one back.
func (r *results) setLastJob(now time.Time) {
	for s := range r.evidence {
		r.expire(&r.evidence[s], now)
	}
	r.lastJob = now
}

func (r *results) beginRound() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.best.beginRound()
}

func (r *results) endRound() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.best.endRound()
}

// updatePorts stores the current state of each path's local port. It returns the port that represents
// the prober, which is the first partner's, and whether any result was withdrawn.
func (r *results) updatePorts(
	before *engine.Port, current func(host.PortID) engine.Port, partners []string,
) (port engine.Port, changed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	port = current(before.ID)
	for _, p := range r.paths {
		if p.updatePort(current(p.local.ID)) {
			changed = true
		}
		if len(partners) > 0 && p.address == partners[0] {
			port = p.local
		}
	}
	becameLatencyOnly := port.LatencyOnly && !before.LatencyOnly
	if sameLink(before, &port) && !becameLatencyOnly {
		return port, changed
	}
	r.best = bests{}
	r.usual = usualRates{}
	for s := range r.evidence {
		// Over TCP the link becomes known only with the first route, so a restored blame may match the new one.
		blamed := r.evidence[s].blame
		if blamed == nil || !blamed.TCP || blamed.Port != port.ID || blamed.Link != probedLink(&port) {
			r.evidence[s] = evidence{}
		}
	}
	return port, true
}

func sameLink(a, b *engine.Port) bool {
	return a.ID == b.ID && a.Rate == b.Rate && a.Ceiling == b.Ceiling
}

func probedLink(port *engine.Port) probe.Link {
	return probe.Link{Rate: port.Rate, Ceiling: port.Ceiling}
}
