package mesh

import (
	"cmp"
	"slices"
	"sync"

	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const recentAttempts = 50

// journal counts the probes that a node has started, and keeps the latest for display.
type journal struct {
	*env

	mu     sync.Mutex
	counts map[countKey]uint64
	// recent is a ring buffer whose oldest element, once it is full, is at next.
	recent []probe.Attempt
	next   int
}

type countKey struct {
	port   host.PortID
	kind   probe.Kind
	reason probe.Reason
}

func newJournal(e *env) *journal { return &journal{env: e, counts: map[countKey]uint64{}} }

// note counts an attempt, and keeps it for display unless it is routine or was never sent.
func (j *journal) note(a *attempt) {
	key := countKey{a.local.ID, a.kind, a.reason()}
	if a.awaitsOwnHost() {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.counts[key]++
	goodLatency := a.kind == probe.Latency && a.grade == probe.GradeGood
	routineBurst := a.kind == probe.Burst && a.grade != probe.GradeSlow
	if goodLatency || routineBurst || a.contended() || a.untried {
		return
	}
	entry := probe.Attempt{
		Time:    j.now(),
		Kind:    a.kind,
		Purpose: a.purpose,
		Port:    a.local.ID,
		Peer:    cmp.Or(a.peer.node, a.lastName, a.address),
		Result:  a.result,
		Grade:   a.grade,
		Reason:  key.reason,
		Error:   errorText(a.err),
	}
	if len(j.recent) < recentAttempts {
		j.recent = append(j.recent, entry)
	} else {
		j.recent[j.next] = entry
		j.next = (j.next + 1) % recentAttempts
	}
	unusual := a.err != nil && key.reason.Class() != probe.Yield && !key.reason.ExporterDown()
	if unusual && j.counts[key] == 1 {
		_ = level.Warn(j.Logger).Log("msg", "A probe gave no result; more of the same are only counted",
			"port", a.local.ID, "peer", entry.Peer, "kind", a.kind, "reason", key.reason, "err", entry.Error)
	}
}

// view has the counts sorted by port, and the newest attempts first.
func (j *journal) view() (counts []probe.Count, recent []probe.Attempt) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for key, total := range j.counts {
		counts = append(counts, probe.Count{Port: key.port, Kind: key.kind, Reason: key.reason, Total: total})
	}
	slices.SortFunc(counts, func(a, b probe.Count) int {
		return cmp.Or(a.Port.Compare(b.Port), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reason, b.Reason))
	})
	recent = make([]probe.Attempt, len(j.recent))
	for i := range recent {
		recent[len(recent)-1-i] = j.recent[(j.next+i)%len(j.recent)]
	}
	return counts, recent
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return text.Printable(err.Error())
}
