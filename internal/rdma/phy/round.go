package phy

import (
	"bytes"
	"fmt"
	"time"
)

const (
	// maxRest is the most rounds in which a question is skipped after repeated failures.
	maxRest = 64
	// A round ends after maxSilences unanswered requests in a row, since the device is gone or wants a key.
	maxSilences = 2
)

// Asker reads one port or one switch's hardware repeatedly, and for a while skips the questions that its device keeps
// refusing. The zero value is ready.
type Asker struct {
	questions [questionCount]struct{ rest, nextRest int }
}

// skips reports whether a question rests in this round, and counts the round.
func (a *Asker) skips(question Question) bool {
	state := &a.questions[question]
	resting := state.rest > 0
	state.rest = max(0, state.rest-1)
	return resting
}

// note gives a question's first failure a rest of 0 rounds, since it may be chance.
func (a *Asker) note(question Question, answered bool) {
	state := &a.questions[question]
	if answered {
		state.nextRest = 0
		return
	}
	state.rest = state.nextRest
	state.nextRest = min(max(1, 2*state.nextRest), maxRest)
}

// Round is one reading of a port, a request at a time. If a reply is missing,
// short or for another question, only its own values are lost.
type Round struct {
	asker    *Asker
	port     Port
	up       bool
	current  Question
	replies  [QueriesPerPort]fields
	silences int
	// lanesLost is true if the map of lanes got no answer. A device that refuses it has none to give.
	lanesLost bool
}

// Begin starts a round. A port without a link is asked only why it is down, and what is plugged in.
func (a *Asker) Begin(port Port, up bool) *Round { return &Round{asker: a, port: port, up: up} }

// Next gives the request to send, if any is left. Follow it with Answered or Unanswered.
func (r *Round) Next() (Request, bool) {
	for ; int(r.current) < QueriesPerPort && !r.Abandoned(); r.current++ {
		if r.wants(r.current) && !r.asker.skips(r.current) {
			return r.request(), true
		}
	}
	return Request{}, false
}

func (r *Round) request() Request { return Request{question: r.current, port: r.port} }

func (r *Round) wants(question Question) bool {
	switch question {
	case askModuleDBm:
		return r.up && hasLight(r.replies[askModuleMicrowatts].data())
	case askLanes:
		return r.up && !r.port.InfiniBand
	case askRetransmission:
		return r.up && r.protocol() != protocolEthernet
	case askErrors, askBins:
		return r.up
	case askHistogram:
		return len(binsOf(r.replies[askBins])) > 0
	default:
		return true
	}
}

// Answered takes the register that came back, or nil if the device refused.
func (r *Round) Answered(reply []byte) {
	r.silences = 0
	r.settle(reply)
}

// Unanswered notes that nothing came back.
func (r *Round) Unanswered() {
	r.silences++
	if r.current == askLanes {
		r.lanesLost = true
	}
	r.settle(nil)
}

func (r *Round) settle(reply []byte) {
	answered := r.request().answeredBy(reply)
	if answered {
		r.replies[r.current] = bytes.Clone(reply)
	}
	r.asker.note(r.current, answered)
	r.current++
}

// Abandoned reports whether the device has stopped answering.
func (r *Round) Abandoned() bool { return r.silences >= maxSilences }

// Reading decodes the replies. It returns nil if there was none. The caller then backs off
// from the whole port, so no single question is skipped afterwards.
func (r *Round) Reading(now time.Time) *Reading {
	if !r.anyReply() {
		*r.asker = Asker{}
		return nil
	}
	reading := &Reading{
		Time:          now,
		Advice:        adviceOf(r.replies[askAdvice].data()),
		LastDown:      lastDownOf(r.replies[askLastDown].data()),
		Module:        r.module(),
		SensorsUnread: r.sensorsUnread(),
		Unanswered:    r.unanswered(),
	}
	r.addCounts(reading)
	return reading
}

func (r *Round) sensorsUnread() bool {
	missing := func(question Question) bool {
		return r.wants(question) && !r.replies[question].data().has(0, moduleSize)
	}
	return missing(askModuleMicrowatts) || missing(askModuleDBm) || r.lanesLost
}

func (r *Round) anyReply() bool {
	for _, reply := range r.replies {
		if reply != nil {
			return true
		}
	}
	return false
}

// unanswered gives each register's id, and the group or page that was asked for.
func (r *Round) unanswered() (names []string) {
	for question := range Question(QueriesPerPort) {
		if r.wants(question) && r.replies[question] == nil {
			asked := questions[question]
			names = append(names, fmt.Sprintf("%#x/%#x", asked.register, asked.index[groupByte]|asked.index[pageByte]))
		}
	}
	return names
}
