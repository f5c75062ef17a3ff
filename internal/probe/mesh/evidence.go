package mesh

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// maxRemembered bounds the peer histories, and the callers, that are kept for one kind of probe.
const maxRemembered = 2 * mostAsked

// evidence is what one kind of probe has shown of one port, with all peers and in both roles.
type evidence struct {
	// measured is the time of the last probe that gave a result.
	measured time.Time
	lastGood lastTwo
	// trouble leaves out retests with mates and nearby peers, since those are good even behind a bad uplink.
	trouble blame.Trouble
	// callers are the peers that have this port as a partner.
	callers []caller

	started, answered badResults
	// needsGoodResult is set when a round begins or a result is bad, and cleared when a probe that the port
	// starts is good.
	needsGoodResult bool

	tally blame.Tally
	// intermittent holds the blame for a fault that comes and goes, until the tally says that the fault is gone.
	intermittent badResults
}

// peerEvent is when something last happened with a peer's process.
type peerEvent struct {
	instance string
	at       time.Time
}

// lastTwo holds the latest events with two different peers, newest first. Whichever peer asks, one of
// them is then an event with another node.
type lastTwo [2]peerEvent

func (l *lastTwo) add(instance string, at time.Time) {
	if l[0].instance != instance {
		l[1] = l[0]
	}
	l[0] = peerEvent{instance, at}
}

// ago is the age of the latest event with any peer other than but, or 0 if there is none.
func (l *lastTwo) ago(but string, now time.Time) time.Duration {
	for _, c := range l {
		if c.instance != "" && c.instance != but {
			return max(now.Sub(c.at), 1)
		}
	}
	return 0
}

// caller is a peer that has this port as a partner, with the time of its last probe.
type caller struct {
	peerEvent
	mate bool
	// judged is false if the caller's last probe was graded unknown.
	judged bool
}

// badResults are a port's bad results in one role since its last good result in that role.
type badResults struct {
	histories         []*peerHistory
	firstBad, lastBad time.Time
	// spellStart is the first bad result after the last long pause between two of them.
	spellStart time.Time
	// count is the number of bad results. unreachableInARow is how many of the latest passed no data.
	count, unreachableInARow int
	// suspected is true once a diagnosis has seen bad results with more than one peer. In
	// evidence.intermittent it is true while a find of the tally waits for the next diagnosis.
	suspected bool
	// blame stays until a result is good, even if the histories of its witnesses expire.
	blame *probe.Blame
}

// peerHistory is a blame.PeerHistory with the peer's identity.
type peerHistory struct {
	blame.PeerHistory
	instance, address string
}

func (e *evidence) inRole(role probe.Role) *badResults {
	if role == probe.Answered {
		return &e.answered
	}
	return &e.started
}

func (e *evidence) allBadResults() [3]*badResults {
	return [...]*badResults{&e.started, &e.answered, &e.intermittent}
}

// reset forgets the results after the port's link has changed. It keeps a restored blame over TCP that
// matches the new link, since over TCP the link becomes known only with the first route.
func (e *evidence) reset(port *engine.Port) {
	before := *e
	*e = evidence{measured: e.measured, callers: e.callers}
	for i, b := range before.allBadResults() {
		if b.blame != nil && b.blame.TCP && b.histories == nil && b.blame.Port == port.ID &&
			b.blame.Link == probedLink(port) {
			*e.allBadResults()[i] = *b
		}
	}
}

func (e *evidence) noteCaller(latest caller, lifetime time.Duration) {
	e.callers = slices.DeleteFunc(e.callers, func(c caller) bool {
		return c.instance == latest.instance || latest.at.Sub(c.at) > lifetime
	})
	if len(e.callers) < maxRemembered {
		e.callers = append(e.callers, latest)
	}
}

func (b *badResults) history(instance string) *peerHistory {
	if i := slices.IndexFunc(b.histories, func(h *peerHistory) bool { return h.instance == instance }); i >= 0 {
		return b.histories[i]
	}
	return nil
}

// add stores a bad result with the peer that has this instance and list entry.
func (b *badResults) add(instance, address string, result blame.GradedResult, longestPause time.Duration) {
	// A peer that has restarted must not count twice.
	b.histories = slices.DeleteFunc(b.histories, func(old *peerHistory) bool {
		return address != "" && old.address == address && old.instance != instance
	})
	// Forget the slow results of a port that has died since. A slow port is not diagnosed during a job, and a dead one
	// must be.
	b.unreachableInARow++
	if result.Grade == probe.GradeSlow {
		b.unreachableInARow = 0
	} else if b.unreachableInARow >= 2 {
		b.histories = slices.DeleteFunc(b.histories, func(old *peerHistory) bool {
			return old.Latest.Grade == probe.GradeSlow
		})
	}
	current := b.history(instance)
	if current == nil {
		current = &peerHistory{instance: instance, address: address}
		if len(b.histories) == maxRemembered { // A port that tries many strangers must keep its witnesses.
			spare := max(slices.IndexFunc(b.histories, func(h *peerHistory) bool { return !h.Witness() }), 0)
			b.histories = slices.Delete(b.histories, spare, spare+1)
		}
		b.histories = append(b.histories, current)
	}
	current.Add(result)
	if b.spellStart.IsZero() || b.blame == nil && result.Time.Sub(b.lastBad) > longestPause {
		b.spellStart = result.Time
	}
	b.firstBad = sooner(b.firstBad, result.Time)
	b.lastBad = result.Time
	b.count++
}

// dead reports whether the results say that the port passes no data, rather than that it is slow.
func (b *badResults) dead() bool {
	if len(b.histories) == 0 {
		return b.blame != nil && b.blame.Kind == problem.ProbeUnreachable
	}
	return !slices.ContainsFunc(b.histories, func(h *peerHistory) bool {
		return h.Latest.Grade != probe.GradeUnreachable
	})
}

// expire drops the peers whose latest bad result is older than before.
func (b *badResults) expire(before time.Time) {
	b.histories = slices.DeleteFunc(b.histories, func(h *peerHistory) bool { return h.Latest.Time.Before(before) })
	if len(b.histories) == 0 {
		*b = badResults{blame: b.blame, lastBad: b.lastBad}
	}
}
