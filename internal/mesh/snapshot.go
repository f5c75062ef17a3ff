package mesh

import (
	"cmp"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// View copies the node's state. It starts no probe and waits for no peer.
func (n *Node) View() View {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.syncPorts() // A scrape that shows a new rate must not show the old one's results.
	view := View{
		Time: n.now(), Transport: n.config.Transport, Interval: n.config.Interval, LatencyInterval: n.config.LatencyInterval,
		Peers: len(n.roster.entries), Entry: n.identity.entry, Inhibited: n.inhibited, Recent: n.journal.newestFirst(),
	}
	for _, l := range n.lanes {
		view.Ports = append(view.Ports, n.viewPort(l))
		view.Paths = append(view.Paths, n.viewPaths(l)...)
	}
	for key, total := range n.journal.counts {
		view.Counts = append(view.Counts, Count{key.port, key.kind, key.reason, total})
	}
	slices.SortFunc(view.Paths, func(a, b PathView) int { return cmp.Or(a.Port.Compare(b.Port), compareEntries(a.Peer, b.Peer)) })
	slices.SortFunc(view.Counts, func(a, b Count) int {
		return cmp.Or(a.Port.Compare(b.Port), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reason, b.Reason))
	})
	return view
}

func (n *Node) viewPort(l *lane) PortView {
	now := n.now()
	view := PortView{
		ID: l.port.ID, Rail: l.rail, Busy: n.busy(l.port.ID),
		Bandwidth: Activity{l.bandwidth.measured, l.bandwidth.attempted}, Latency: Activity{l.latency.measured, l.latency.attempted},
	}
	if l.port.LatencyOnly {
		view.Bandwidth = Activity{}
	}
	skipped := l.yielded
	for _, p := range l.paths {
		skipped = later(skipped, p.bandwidth.skipped)
		if n.live(p) {
			view.Partners++
		}
	}
	for _, caller := range l.latency.callers {
		if now.Sub(caller.at) <= n.callerLifetime(probe.Latency) {
			view.Callers++
		}
	}
	if best := l.round.best; lasts(best.at, skipped, now, n.config.lifetime(probe.Bandwidth)) {
		view.BestWrite, view.BestRead = best.write, best.read
	}
	return view
}

// viewPaths names a peer by its list entry when another has the same node name.
func (n *Node) viewPaths(l *lane) []PathView {
	views := make([]PathView, 0, len(l.paths))
	for _, p := range l.paths {
		view := PathView{
			Port: p.local.ID, Rail: l.rail, Peer: p.node, Address: p.address, PeerPort: p.far.ID,
			Limits: limitsOf(&p.local, p.ceiling, n.config.Transport),
			Bad:    p.latency.streak.Bad() || p.bandwidth.streak.Bad(),
		}
		if n.live(p) {
			view.Ceiling = p.ceiling
		}
		view.Bandwidth = p.bandwidth.view(view.Limits, n.now(), n.config.lifetime(probe.Bandwidth))
		view.Latency = p.latency.view(view.Limits, n.now(), n.config.lifetime(probe.Latency))
		taken := func(other PathView) bool { return other.Peer == view.Peer }
		if view.Peer == "" || slices.ContainsFunc(views, taken) {
			view.Peer = p.address
		}
		if !slices.ContainsFunc(views, taken) {
			views = append(views, view)
		}
	}
	return views
}

func (s *slot) view(limits health.Limits, now time.Time, lifetime time.Duration) Latest {
	latest := Latest{
		Grade: cmp.Or(s.grade, health.GradeUnknown), LastRun: s.lastRun, LastSuccess: s.lastSuccess,
		Reason: probe.ReasonOf(s.err), Error: errorText(s.err),
	}
	if lasts(s.lastRun, s.skipped, now, lifetime) {
		latest.Result, latest.Shortfall = s.result, limits.Shortfall(figuresOf(s.result))
	} else {
		latest.Grade = health.GradeUnknown
	}
	return latest
}
