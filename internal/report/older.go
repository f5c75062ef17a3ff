package report

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// evidence turns a path back into what health judges, as far as the JSON tells.
func (p *Path) evidence(now time.Time) probe.Path {
	return probe.Path{
		Port: host.PortID(p.Place), Peer: p.Peer, PeerPort: host.PortID(p.peerPlace()), Bad: p.Bad,
		Bandwidth: p.Bandwidth.evidence(now), Latency: p.Latency.evidence(now),
	}
}

func (o Outcome) evidence(now time.Time) probe.PathResult {
	result := probe.PathResult{Grade: o.Grade, Reason: o.Reason}
	if o.Age != nil {
		result.LastRun = now.Add(-time.Duration(*o.Age) * time.Second)
	}
	if o.Write != (Sample{}) {
		result.Result.Write = probe.Sample{
			BytesPerSecond: o.Write.BytesPerSecond, Median: time.Duration(o.Write.Median * 1e9),
		}
		result.LastSuccess = result.LastRun
	} else if o.Reason != "" && !o.Reason.Skip() {
		result.FailingSince = result.LastRun
	}
	return result
}

// pendingNote begins what every version says while it has no path.
const pendingNote = "No path has been measured yet."

// rejudgeOlder has health judge the probes in an older exporter's answer, because those versions left
// that to the reader. Such an answer has no peers field.
func (h *Host) rejudgeOlder() {
	pending := slices.ContainsFunc(h.Notes, func(note string) bool { return strings.HasPrefix(note, pendingNote) })
	if h.Peers != nil || len(h.Paths)+len(h.Recent) == 0 && !pending {
		return
	}
	probes := &probe.Evidence{Unreached: probe.Unreached(h.lastRefusals())}
	for i := range h.Paths {
		path := &h.Paths[i]
		judged := h.Paths[i].evidence(h.Time)
		path.Status = judged.Status()
		probes.Paths = append(probes.Paths, judged)
		path.Bandwidth.Level, path.Bandwidth.Outdated = judged.Bandwidth.Level(), judged.Bandwidth.OutdatedBy(judged.Latency)
		path.Latency.Level, path.Latency.Outdated = judged.Latency.Level(), judged.Latency.OutdatedBy(judged.Bandwidth)
	}
	h.Peers, h.Status = peersOf(probes, h.Time), h.Status.Worse(probes.Level())
}

// lastRefusals are the peers whose latest attempt was turned away, if no path
// has been measured since. Good latency probes are not among the attempts.
func (h *Host) lastRefusals() (peers []probe.UnreachedPeer) {
	newestResult := math.Inf(1)
	for i := range h.Paths {
		if latency := h.Paths[i].Latency; latency.Write != (Sample{}) && latency.Age != nil {
			newestResult = min(newestResult, *latency.Age)
		}
	}
	seen := map[string]bool{}
	for _, attempt := range h.Recent {
		if !seen[attempt.Peer] && attempt.Reason.ExporterDown() && attempt.Age != nil && *attempt.Age <= newestResult {
			peers = append(peers, probe.UnreachedPeer{
				Address: attempt.Peer, Reason: attempt.Reason, Error: attempt.Error,
			})
		}
		seen[attempt.Peer] = true
	}
	return peers
}
