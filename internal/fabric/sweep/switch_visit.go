package sweep

import (
	"errors"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/rdma/mad"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/internal/watch"
)

// visit is the work on one switch in one sweep.
type visit struct {
	*switchState
	node          *graph.Node
	wantsHardware bool
	// due are the ports that are still to be read.
	due []int
	// firstRest is how long the switch is left alone after one failure.
	firstRest time.Duration
	// repeats counts the queries that were sent again while the ports were mapped.
	repeats int
	// refused counts the ports in a row that gave no reading.
	refused int
}

const (
	// maxRepeats is how many lost queries the mapping of a switch's ports survives. It takes over a hundred.
	maxRepeats = 3
	// A switch is taken to refuse all of its ports once maxRefusedPorts in a row have refused and none has a reading.
	maxRefusedPorts = 3
)

// begin finds out, the first time, whether the switch has registers. It then reads the hardware, and the ports.
func (v *visit) begin(queue asker) {
	if v.offered {
		v.readHardware(queue, func() { v.beginPorts(queue) })
		return
	}
	queue.offersRegisters(v.lid(), func(err error) {
		if err != nil {
			v.fail(GapOf(err))
			return
		}
		v.offered = true
		v.begin(queue)
	})
}

// beginPorts finds out, the first time, how the switch numbers its ports.
func (v *visit) beginPorts(queue asker) {
	if v.chipPorts == nil && len(v.due) > 0 {
		v.mapPorts(queue, make([]uint8, len(v.node.Ports)), 1)
	} else {
		v.readPorts(queue)
	}
}

func (v *visit) lid() uint16 { return v.node.Ports[0].LID }

// chipPortLimit allows for a chip port on each half of a connector, and a few inside the switch.
func chipPortLimit(node *graph.Node) int { return min(2*len(node.Ports)+2, 255) }

// mapPorts asks which InfiniBand port each of the chip's ports is, from next on, and then reads the ports.
func (v *visit) mapPorts(queue asker, chipPorts []uint8, next int) {
	if next > chipPortLimit(v.node) || !slices.Contains(chipPorts[1:], 0) {
		v.chipPorts = chipPorts
		v.readPorts(queue)
		return
	}
	request := phy.PortNumberRequest(uint8(next))
	queue.GetRegister(v.lid(), request, func(reply []byte, err error) {
		if errors.Is(err, mad.ErrSilent) {
			v.repeats++
			if v.repeats > maxRepeats {
				v.fail(cable.GapSilent)
			} else {
				v.mapPorts(queue, chipPorts, next)
			}
			return
		}
		if number := request.PortNumber(reply); number > 0 && number < len(chipPorts) && chipPorts[number] == 0 {
			chipPorts[number] = uint8(next)
		}
		v.mapPorts(queue, chipPorts, next+1)
	})
}

// readPorts reads the ports that are due, one after another.
func (v *visit) readPorts(queue asker) {
	if len(v.due) == 0 {
		return
	}
	number := v.due[0]
	v.due = v.due[1:]
	port := &v.ports[number]
	address := phy.Port{Number: v.chipPorts[number]}
	if address.Number == 0 {
		address = phy.Port{Number: uint8(number), InfiniBand: true}
	}
	round := port.asker.Begin(address, port.linkCondition.up)
	queue.round(v.lid(), round, func() {
		v.store(port, round)
		switch {
		case round.Abandoned():
			v.fail(cable.GapSilent)
		case v.refused >= maxRefusedPorts && !slices.ContainsFunc(v.ports, switchPort.hasReading):
			v.restPorts(cable.GapUnsupported)
		default:
			v.readPorts(queue)
		}
	})
}

// store keeps the result of a round.
func (v *visit) store(port *switchPort, round *phy.Round) {
	port.asked = time.Now()
	port.changed = false
	reading := round.Reading(port.asked)
	if reading == nil {
		port.reading = port.reading.Remembered()
		port.rest = watch.LongerRest(port.rest, v.firstRest)
		v.refused++
		return
	}
	port.reading = reading.After(port.reading)
	port.rest = 0
	v.refused = 0
	v.gap = cable.NoGap
	v.backOff = 0
}

func (p switchPort) hasReading() bool { return p.reading != nil && !p.reading.Time.IsZero() }

// fail leaves the whole switch alone for as long as its ports rest.
func (v *visit) fail(gap cable.Gap) {
	v.offered = false
	v.hardware.gap = gap
	v.hardware.reading = v.hardware.reading.Remembered()
	v.restPorts(gap)
}

// restPorts leaves a switch's ports alone for a time that grows with each failure.
func (v *visit) restPorts(gap cable.Gap) {
	v.gap = gap
	v.backOff = watch.LongerRest(v.backOff, v.firstRest)
	v.restEnds = time.Now().Add(v.backOff)
	v.chipPorts = nil
	for i := range v.ports {
		port := &v.ports[i]
		port.reading = port.reading.Remembered()
	}
}
