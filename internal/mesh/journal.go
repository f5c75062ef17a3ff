package mesh

import (
	"cmp"
	"time"

	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/measure"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const recentAttempts = 50

// journal is the counts and the latest of the probes that a node has started.
type journal struct {
	counts map[countKey]uint64
	// recent is a ring buffer whose oldest element, once it is full, is at next.
	recent []health.Attempt
	next   int
}

type countKey struct {
	port   host.PortID
	kind   measure.Kind
	reason measure.Reason
}

// note counts an attempt, and keeps it for display unless it is routine.
func (n *Node) note(a *attempt, now time.Time) {
	j, key := &n.journal, countKey{a.local.ID, a.kind, a.reason()}
	if a.awaitsOwnHost() {
		return
	}
	j.counts[key]++
	if a.kind == measure.Latency && a.grade == health.GradeGood || a.contended() {
		return
	}
	entry := health.Attempt{
		Time: now, Kind: a.kind, Purpose: a.purpose, Port: a.local.ID, Peer: cmp.Or(a.seen.node, a.address),
		Result: a.result, Grade: a.grade, Reason: key.reason, Error: errorText(a.err),
	}
	if a.path != nil {
		entry.Peer = cmp.Or(a.seen.node, a.path.node)
	}
	if len(j.recent) < recentAttempts {
		j.recent = append(j.recent, entry)
	} else {
		j.recent[j.next], j.next = entry, (j.next+1)%recentAttempts
	}
	if a.err != nil && j.counts[key] == 1 && key.reason.Class() != measure.Yield && !key.reason.ExporterDown() {
		_ = level.Warn(n.config.Logger).Log("msg", "A probe gave no result; more of the same are only counted",
			"port", a.local.ID, "peer", entry.Peer, "kind", a.kind, "reason", key.reason, "err", entry.Error)
	}
}

func (j *journal) newestFirst() []health.Attempt {
	attempts := make([]health.Attempt, len(j.recent))
	for i := range attempts {
		attempts[len(attempts)-1-i] = j.recent[(j.next+i)%len(j.recent)]
	}
	return attempts
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return text.Printable(err.Error())
}
