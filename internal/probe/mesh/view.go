package mesh

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/probe/mesh/roster"
	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

// View copies the node's state. It changes nothing and waits for nothing.
func (n *Node) View() probe.Evidence {
	n.mu.Lock()
	probers := n.list
	starting := !n.restored
	n.mu.Unlock()
	list := n.contacts.list()
	view := probe.Evidence{
		Time:            n.now(),
		Transport:       n.Transport,
		Interval:        n.Interval,
		LatencyInterval: n.LatencyInterval,
		Starting:        starting,
		Peers:           list.Len(),
		Entry:           list.entry,
		Inhibited:       n.gate.State(host.PortID{}).Inhibited,
		Blames:          n.Blames(),
	}
	view.Counts, view.Recent = n.journal.view()
	missing := map[string]bool{}
	for _, p := range probers {
		view.Ports = append(view.Ports, p.viewPort())
		view.Paths = append(view.Paths, p.viewPaths(view.Blames)...)
		for _, address := range p.partners.missing() {
			missing[address] = true
		}
	}
	view.Unreached = n.contacts.unreached(missing)
	slices.SortFunc(view.Paths, func(a, b probe.Path) int {
		return cmp.Or(a.Port.Compare(b.Port), roster.Compare(a.Peer, b.Peer))
	})
	return view
}

// Blames returns the blames that have not expired. A port may have several.
func (n *Node) Blames() (blames []probe.Blame) {
	for _, p := range n.probers() {
		blames = p.results.appendBlames(blames, n.now())
	}
	return blames
}

func (p *prober) viewPort() probe.Port {
	port := p.port()
	view := probe.Port{
		ID:        port.ID,
		Rail:      p.rail,
		Busy:      p.gate.State(port.ID).Busy,
		Link:      probedLink(port),
		Unusable:  probe.ReasonOf(p.unusable()),
		Switch:    port.Switch.ID(),
		Mates:     p.mates.count(),
		Strangers: p.reach.countOnOtherNetworks(),
	}
	for _, address := range p.partners.list() {
		if p.contacts.outage(address).err == nil {
			view.Partners++
		}
	}
	view.Packets, view.Streaming = p.gate.OwnTraffic(port.ID)
	view.Latency.Attempted, view.Bandwidth.Attempted = p.schedule.lastTurns()
	p.results.viewPort(&view, port)
	if port.LatencyOnly {
		view.Bandwidth = probe.Activity{}
	}
	return view
}

// viewPaths names a peer by its list entry when another has the same node name.
func (p *prober) viewPaths(blames []probe.Blame) (views []probe.Path) {
	for _, address := range p.partners.list() {
		view, known := p.results.viewPath(address)
		view.Rail = p.rail
		outage := p.contacts.outage(address)
		if outage.err != nil {
			view.Ceiling = 0
		}
		if outage.reasonAt(p.now()) != nil {
			view.Bandwidth.NextTry = outage.until
			view.Latency.NextTry = outage.until
		}
		// The path to a stranger that may just be on another network is bad only once this port is blamed.
		stranger, isStranger := p.reach.stranger(address)
		if stranger.reachesOthers || isStranger && p.reach.search().MayBeUnlucky() {
			view.Bad = view.Bad && slices.ContainsFunc(blames, func(b probe.Blame) bool { return b.Port == view.Port })
		}
		taken := func(other probe.Path) bool { return other.Peer == view.Peer }
		if view.Peer == "" || slices.ContainsFunc(views, taken) {
			view.Peer = address
		}
		if known && !slices.ContainsFunc(views, taken) {
			views = append(views, view)
		}
	}
	return views
}

func (r *results) viewPort(view *probe.Port, port *engine.Port) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	didWell := func(s symptom) bool { return r.evidence[s].record.LastGood("").Peer != "" }
	passed := didWell(highLatency) && (port.LatencyOnly || didWell(lowBandwidth))
	view.Untested = !r.restored && !passed && now.Sub(r.joined) < r.evidenceLifetime()
	view.Latency.Measured = r.measured[indexOf(probe.Latency)]
	view.Bandwidth.Measured = r.measured[indexOf(probe.Bandwidth)]
	view.Callers, _ = r.callers.count("", now.Add(-r.callerLifetime()))
	skipped := r.lastJob
	for _, p := range r.paths {
		skipped = later(skipped, p.bandwidth.skipped)
	}
	if best := r.best.round; stillValid(best.at, skipped, now, r.lifetime(probe.Bandwidth)) {
		view.BestWrite = best.write
		view.BestRead = best.read
	}
	if best := r.best.confirmed(); stillValid(best.at, skipped, now, r.lifetime(probe.Bandwidth)) {
		view.ConfirmedWrite = best.write
		view.ConfirmedRead = best.read
		explained := r.Transport == probe.TCP || port.Limits.MinBandwidth > 0
		view.Low = !explained && probe.FarBelow(min(best.write, best.read), port.Caveats.Assured(port.Ceiling))
	}
	burst := r.best.burst(now.Add(-max(r.Interval, r.lifetime(probe.Latency))))
	view.BurstWrite = burst.write
	view.BurstRead = burst.read
}

func (r *results) viewPath(address string) (view probe.Path, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.path(address)
	if p == nil {
		return view, false
	}
	view = probe.Path{
		Port:       p.local.ID,
		Peer:       p.node,
		Address:    p.address,
		PeerPort:   p.far.ID,
		Link:       probedLink(&p.local),
		Switch:     p.local.Switch.ID(),
		PeerSwitch: p.farSwitch.ID(),
		Ceiling:    p.ceiling,
		Limits:     p.local.Limits.OnPath(r.Transport, p.local.Layer, p.expected()),
		Bad:        p.latency.streak.Bad() || p.bandwidth.streak.Bad() || p.loss.Lossy,
		Lossy:      p.loss.Lossy,
		BadFor:     p.badFor(r.now()),
		Bandwidth:  p.bandwidth.view(r.now(), r.lifetime(probe.Bandwidth)),
		Latency:    p.latency.view(r.now(), r.lifetime(probe.Latency)),
	}
	if p.local.Switch.RelationTo(p.farSwitch) == link.SameSwitch { // One end may know it by another name.
		view.PeerSwitch = view.Switch
	}
	return view, true
}

// troubled reports whether the port has a symptom with several peers. Two bad paths are enough, since the third may
// be good only because it stays on the switch. They also outlast a job, which keeps bandwidth probes away.
func (r *results) troubled(s symptom) bool {
	if s == slowBursts {
		s = lowBandwidth
	}
	bad := 0
	for _, p := range r.paths {
		if p.of(s.kind()).streak.Bad() {
			bad++
		}
	}
	_, run := r.evidence[s].ledger.Run()
	return bad >= probe.BadRunning || run > probe.BadRunning
}

// describe adds to an offer how the port does with peers other than the one with this instance and node name.
func (r *results) describe(offer *peer.Offer, instance, node string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	for s := range symptoms {
		e := &r.evidence[s]
		standing := s.standingIn(offer)
		standing.Blamed = r.isBlamed(e, now)
		standing.Troubled = r.mateless && r.troubled(s)
		standing.SlowCount = e.record.Without(node)
		if good := e.record.LastGood(node); good.Peer != "" {
			standing.LastGoodAgo = max(now.Sub(good.At), 1)
		}
	}
	offer.Shown = r.usual.shown
	r.spells.tell(offer, now, &r.Settings)
	offer.Callers, offer.FarCallers = r.callers.count(instance, now.Add(-r.callerLifetime()))
}
