package mesh

import (
	"cmp"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// View copies the node's state. It starts no probe and waits for no peer.
func (n *Node) View() health.Probes {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.syncPorts()
	view := health.Probes{
		Time: n.now(), Transport: n.config.Transport, Interval: n.config.Interval, LatencyInterval: n.config.LatencyInterval,
		Peers: len(n.roster.entries), Entry: n.identity.entry, Inhibited: n.gate.state(host.PortID{}).inhibited, Recent: n.journal.newestFirst(),
		Unreached: n.viewUnreached(), Blames: n.blames(),
	}
	for _, l := range n.lanes {
		view.Ports = append(view.Ports, n.viewPort(l))
		view.Paths = append(view.Paths, n.viewPaths(l)...)
	}
	for key, total := range n.journal.counts {
		view.Counts = append(view.Counts, health.ProbeCount{Port: key.port, Kind: key.kind, Reason: key.reason, Total: total})
	}
	slices.SortFunc(view.Paths, func(a, b health.Path) int { return cmp.Or(a.Port.Compare(b.Port), compareEntries(a.Peer, b.Peer)) })
	slices.SortFunc(view.Counts, func(a, b health.ProbeCount) int {
		return cmp.Or(a.Port.Compare(b.Port), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reason, b.Reason))
	})
	return view
}

func (n *Node) viewPort(l *lane) health.ProbedPort {
	now := n.now()
	view := health.ProbedPort{
		ID: l.port.ID, Rail: l.rail, Busy: n.gate.state(l.port.ID).busy, Link: probedLink(&l.port), Unusable: measure.ReasonOf(l.unusable),
		Untested:  now.Sub(l.joined) < n.config.evidenceLifetime() && (!l.latency.passed() || !l.port.LatencyOnly && !l.bandwidth.passed()),
		Bandwidth: l.bandwidth.activity(), Latency: l.latency.activity(),
	}
	if l.port.LatencyOnly {
		view.Bandwidth = health.ProbeActivity{}
	}
	skipped := l.yielded
	for _, p := range l.paths {
		skipped = later(skipped, p.bandwidth.skipped)
		if n.live(p) {
			view.Partners++
		}
	}
	for _, caller := range l.latency.callers {
		if now.Sub(caller.at) <= n.callerLifetime(measure.Latency) {
			view.Callers++
		}
	}
	if best := l.round.best; lasts(best.at, skipped, now, n.config.lifetime(measure.Bandwidth)) {
		view.BestWrite, view.BestRead = best.write, best.read
	}
	return view
}

// viewPaths names a peer by its list entry when another has the same node name.
func (n *Node) viewPaths(l *lane) []health.Path {
	views := make([]health.Path, 0, len(l.paths))
	for _, p := range l.paths {
		view := health.Path{
			Port: p.local.ID, Rail: l.rail, Peer: p.node, Address: p.address, PeerPort: p.far.ID,
			Link: probedLink(&p.local), Limits: p.local.Limits.OnPath(n.config.Transport, p.local.Layer, p.ceiling),
			Bad: p.latency.streak.Bad() || p.bandwidth.streak.Bad(),
		}
		if n.live(p) {
			view.Ceiling = p.ceiling
		}
		view.Bandwidth = p.bandwidth.view(n.now(), n.config.lifetime(measure.Bandwidth))
		view.Latency = p.latency.view(n.now(), n.config.lifetime(measure.Latency))
		taken := func(other health.Path) bool { return other.Peer == view.Peer }
		if view.Peer == "" || slices.ContainsFunc(views, taken) {
			view.Peer = p.address
		}
		if !slices.ContainsFunc(views, taken) {
			views = append(views, view)
		}
	}
	return views
}

func (s *slot) view(now time.Time, lifetime time.Duration) health.PathResult {
	latest := health.PathResult{
		Grade: cmp.Or(s.grade, health.GradeUnknown), LastRun: s.lastRun, LastSuccess: s.lastSuccess, FailingSince: s.failingSince,
		Reason: measure.ReasonOf(s.err), Error: errorText(s.err),
	}
	if lasts(s.lastRun, s.skipped, now, lifetime) {
		latest.Result = s.result
	} else {
		latest.Grade = health.GradeUnknown
	}
	return latest
}

func probedLink(port *probe.Port) health.ProbedLink {
	return health.ProbedLink{Rate: port.Rate, Ceiling: port.Ceiling}
}

func (t *track) activity() health.ProbeActivity {
	return health.ProbeActivity{Measured: t.measured, Attempted: t.attempted}
}

// passed reports whether the port has had a good result on its present link.
func (t *track) passed() bool { return t.well[0].instance != "" }

func (n *Node) viewUnreached() health.UnreachedPeers {
	var peers []health.UnreachedPeer
	for address, outage := range n.outages {
		wanted := slices.ContainsFunc(n.lanes, func(l *lane) bool { return l.unreached[address] })
		if wanted && n.roster.contains(address) {
			peers = append(peers, health.UnreachedPeer{Address: address, Since: outage.since, Reason: measure.ReasonOf(outage.err), Error: errorText(outage.err)})
		}
	}
	return health.Unreached(peers)
}
