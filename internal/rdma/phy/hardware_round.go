package phy

import (
	"bytes"
	"math/bits"
	"slices"
	"time"
)

const (
	// mostFanLimits is how many slow fans are asked for their limit: those of two drawers.
	mostFanLimits = 4
	// QueriesPerSwitch is the most that one HardwareRound asks.
	QueriesPerSwitch = int(askFanSpeed-askTemperature) + mostFans + mostFanLimits
)

// HardwareRound is one reading of a switch's hardware, a request at a time. A missing reply loses only its own values.
type HardwareRound struct {
	asker    *Asker
	pending  []Request
	replies  map[Request]fields
	silences int
}

// BeginHardware starts a round.
func (a *Asker) BeginHardware() *HardwareRound {
	r := &HardwareRound{asker: a, replies: map[Request]fields{}}
	for question := askTemperature; !question.isAboutFan(); question++ {
		if !a.skips(question) {
			r.pending = append(r.pending, Request{question: question})
		}
	}
	return r
}

// Next gives the request to send, if any is left. Follow it with Answered or Unanswered.
func (r *HardwareRound) Next() (Request, bool) {
	if len(r.pending) == 0 || r.Abandoned() {
		return Request{}, false
	}
	return r.pending[0], true
}

// Answered takes the register that came back, or nil if the switch refused.
func (r *HardwareRound) Answered(reply []byte) {
	r.silences = 0
	r.settle(reply)
}

// Unanswered notes that nothing came back.
func (r *HardwareRound) Unanswered() {
	r.silences++
	r.settle(nil)
}

// Abandoned reports whether the switch has stopped answering.
func (r *HardwareRound) Abandoned() bool { return r.silences >= maxSilences }

func (r *HardwareRound) settle(reply []byte) {
	request := r.pending[0]
	r.pending = r.pending[1:]
	answered := len(reply) >= request.Size() && request.answeredBy(reply)
	if answered {
		r.replies[request] = bytes.Clone(reply)
	}
	r.asker.note(request.question, answered)
	switch request.question {
	case askFans:
		r.askEach(askFanSpeed, r.fansFitted(), mostFans)
	case askFansOutOfRange:
		r.askEach(askFanLimits, r.fansFitted()&r.fansTooSlow(), mostFanLimits)
	default:
	}
}

func (r *HardwareRound) askEach(question Question, fans fanSet, most int) {
	if fans == 0 || r.asker.skips(question) {
		return
	}
	for _, fan := range fans.numbers()[:min(most, fans.count())] {
		r.pending = append(r.pending, Request{question: question, fan: fan})
	}
}

// fanSet has bit n set for tachometer n.
type fanSet uint16

func (s fanSet) has(fan uint8) bool { return s&(1<<fan) != 0 }

func (s fanSet) count() int { return bits.OnesCount16(uint16(s)) }

func (s fanSet) numbers() (fans []uint8) {
	for fan := range uint8(mostFans) {
		if s.has(fan) {
			fans = append(fans, fan)
		}
	}
	return fans
}

func (r *HardwareRound) reply(question Question) fields {
	return r.replies[Request{question: question}]
}

func (r *HardwareRound) fansFitted() fanSet { return fanSet(r.reply(askFans).u16(4)) }

func (r *HardwareRound) fansTooSlow() fanSet { return fanSet(r.reply(askFansOutOfRange).u16(0)) }

func (r *HardwareRound) fansTooFast() fanSet { return fanSet(r.reply(askFansOutOfRange).u16(4)) }

// Reading decodes the replies. It returns nil if there was none. The caller then backs off
// from all of the hardware, so no single question is skipped afterwards.
func (r *HardwareRound) Reading(now time.Time) *Hardware {
	if len(r.replies) == 0 {
		*r.asker = Asker{}
		return nil
	}
	h := &Hardware{
		Time:        now,
		Nameplate:   nameplateOf(r.reply(askIdentity)),
		Uptime:      uptimeOf(r.reply(askUptime)),
		Temperature: temperatureOf(r.reply(askTemperature)),
		Supplies:    suppliesOf(r.reply(askSupplies)),
	}
	if r.reply(askSupplies) == nil {
		h.Unread = append(h.Unread, Supplies)
	}
	r.addFans(h)
	if r.reply(askTemperature) == nil {
		h.Unread = append(h.Unread, Chip)
	}
	return h
}

// addFans takes fans that all stand still, with no complaint from the switch, for a register of zeros.
func (r *HardwareRound) addFans(h *Hardware) {
	for _, fan := range r.fansFitted().numbers() {
		speed := r.replies[Request{question: askFanSpeed, fan: fan}]
		if speed == nil {
			continue
		}
		h.Fans = append(h.Fans, Fan{
			Number:    int(fan),
			RPM:       int(speed.u16(6)),
			TooSlow:   r.fansTooSlow().has(fan),
			TooFast:   r.fansTooFast().has(fan),
			LowestRPM: int(r.replies[Request{question: askFanLimits, fan: fan}].u16(6)),
		})
	}
	if r.reply(askFans) == nil || r.reply(askFansOutOfRange) == nil || len(h.Fans) < r.fansFitted().count() {
		h.Unread = append(h.Unread, Fans)
	}
	if !slices.ContainsFunc(h.Fans, func(fan Fan) bool { return fan.RPM > 0 || fan.TooSlow }) {
		h.Fans = nil
	}
}
