package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

var (
	// ErrUnsupported means that a device answers, and lacks what is wanted.
	ErrUnsupported  = errors.New("the device does not offer it")
	errDeviceSilent = errors.New("the device does not answer (is a VS_Key or PM_Key set?)")
)

// tryTwice sends a query by LID, and once more if it is lost. Unlike routed, it also calls answer with a failure.
func (a asker) tryTwice(query mad.Query, answer mad.Answer) {
	a.Get(query, func(payload *mad.Payload, err error) {
		if errors.Is(err, mad.ErrSilent) {
			a.Get(query, answer)
		} else {
			answer(payload, err)
		}
	})
}

func failureOf(err error, offered func() bool) error {
	switch {
	case errors.Is(err, mad.ErrSilent):
		return errDeviceSilent
	case err != nil:
		return fmt.Errorf("%w: %w", ErrUnsupported, err)
	case !offered():
		return ErrUnsupported
	}
	return nil
}

// offersRegisters asks whether the registers of the node at a LID can be read. If they can, it calls answer with nil.
func (a asker) offersRegisters(lid uint16, answer func(error)) {
	a.tryTwice(mad.GeneralInfo(lid), func(payload *mad.Payload, err error) {
		answer(failureOf(err, payload.OffersRegisters))
	})
}

// registerRound is a phy.Round or a phy.HardwareRound.
type registerRound interface {
	Next() (phy.Request, bool)
	Answered(reply []byte)
	Unanswered()
}

// round sends requests one at a time, and never repeats one: the next round will.
func (a asker) round(lid uint16, round registerRound, done func()) {
	request, more := round.Next()
	if !more {
		done()
		return
	}
	a.GetRegister(lid, request, func(reply []byte, err error) {
		if errors.Is(err, mad.ErrSilent) {
			round.Unanswered()
		} else {
			round.Answered(reply)
		}
		a.round(lid, round, done)
	})
}

// AskRegisters reads one round of registers from a local NVIDIA port, which has this LID.
func (a Access) AskRegisters(ctx context.Context, id host.PortID, lid uint16, round *phy.Round) (failure error) {
	var queue asker
	err := a.run(ctx, &queue, id, func() {
		queue.offersRegisters(lid, func(err error) {
			failure = err
			if err == nil {
				queue.round(lid, round, func() {})
			}
		})
	})
	if round.Abandoned() {
		failure = errDeviceSilent
	}
	return cmp.Or(err, failure)
}

// AskTransmitWait reads all 64 bits of a local port's port_xmit_wait.
func (a Access) AskTransmitWait(ctx context.Context, id host.PortID, lid uint16) (ticks uint64, failure error) {
	var queue asker
	err := a.run(ctx, &queue, id, func() {
		queue.tryTwice(mad.Performance(lid, mad.AttrClassPortInfo, 0), func(payload *mad.Payload, err error) {
			failure = failureOf(err, func() bool { return payload.CounterSupport().WideTransmitWait() })
			if failure != nil {
				return
			}
			support := payload.CounterSupport()
			query := mad.Performance(lid, mad.AttrExtendedCounters, id.Number)
			queue.tryTwice(query, func(payload *mad.Payload, err error) {
				failure = failureOf(err, func() bool { return true })
				if failure == nil {
					counters := support.AppendCounters(nil, mad.AttrExtendedCounters, payload)
					ticks = host.Find(counters, "port_xmit_wait").Value
				}
			})
		})
	})
	return ticks, cmp.Or(err, failure)
}
