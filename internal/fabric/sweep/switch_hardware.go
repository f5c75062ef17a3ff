package sweep

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/internal/watch"
)

// switchHardware is read apart from the ports, since firmware may serve the registers of one and not of the other.
type switchHardware struct {
	turn
	asker   phy.Asker
	reading *phy.Hardware
	gap     cable.Gap
}

// hardwareDue holds also while only the ports rest.
func (s *switchState) hardwareDue(now time.Time, interval time.Duration) bool {
	return s.hardware.due(now, interval) && (s.offered || !now.Before(s.restEnds))
}

func (v *visit) readHardware(queue asker, done func()) {
	if !v.wantsHardware {
		done()
		return
	}
	round := v.hardware.asker.BeginHardware()
	queue.round(v.lid(), round, func() {
		v.hardware.store(round, v.firstRest)
		done()
	})
}

// store keeps the result of a round. A fault that comes or goes is read again after the next sweep: in a large fabric
// one reading would otherwise stand for long enough to open or close an incident.
func (h *switchHardware) store(round *phy.HardwareRound, firstRest time.Duration) {
	earlier := h.reading
	h.turn = turn{asked: time.Now(), rest: watch.LongerRest(h.rest, firstRest)}
	reading := round.Reading(h.asked)
	switch {
	case reading == nil && round.Abandoned():
		h.gap = cable.GapSilent
	case reading.Blank():
		h.gap = cable.GapUnsupported
	default:
		h.gap = cable.NoGap
		h.rest = 0
	}
	if reading == nil {
		h.reading = earlier.Remembered()
		return
	}
	h.reading = reading.After(earlier)
	h.changed = fabric.ShowsFault(reading) != fabric.ShowsFault(earlier)
}
