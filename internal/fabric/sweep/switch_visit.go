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
	node *graph.Node
	// due are the ports that are still to be read.
	due []int
	// firstRest is how long the switch is left alone after one failure.
	firstRest time.Duration
}

// begin finds out, the first time, whether the switch has registers and how it numbers its ports.
func (v *visit) begin(queue asker) {
	if v.chipPorts != nil {
		v.readPorts(queue)
		return
	}
	queue.offersRegisters(v.lid(), func(err error) {
		v.gap = GapOf(err)
		if err != nil {
			v.fail()
			return
		}
		v.mapPorts(queue, make([]uint8, len(v.node.Ports)), 1)
	})
}

func (v *visit) lid() uint16 { return v.node.Ports[0].LID }

// chipPortLimit allows for a chip port on each half of a connector, and a few inside the switch.
func chipPortLimit(node *graph.Node) int { return min(2*len(node.Ports)+2, 255) }

func (v *visit) mapPorts(queue asker, chipPorts []uint8, next int) {
	if next > chipPortLimit(v.node) || !slices.Contains(chipPorts[1:], 0) {
		v.chipPorts = chipPorts
		v.readPorts(queue)
		return
	}
	request := phy.PortNumberRequest(uint8(next))
	queue.GetRegister(v.lid(), request, func(reply []byte, err error) {
		if errors.Is(err, mad.ErrSilent) {
			v.gap = cable.GapSilent
			v.fail()
			return
		}
		if number := request.PortNumber(reply); number > 0 && number < len(chipPorts) && chipPorts[number] == 0 {
			chipPorts[number] = uint8(next)
		}
		v.mapPorts(queue, chipPorts, next+1)
	})
}

// A switch is taken to refuse all of its ports once maxRefusedPorts in a row have refused and none has a reading.
const maxRefusedPorts = 3

func (v *visit) readPorts(queue asker) {
	refused := 0
	var next func()
	next = func() {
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
			port.asked = time.Now()
			port.changed = false
			if reading := round.Reading(port.asked); reading != nil {
				port.reading = reading.After(port.reading)
				refused = 0
				v.gap = cable.NoGap
				port.rest, v.backOff = 0, 0
			} else {
				port.reading, port.rest, refused = port.reading.Remembered(), watch.LongerRest(port.rest, v.firstRest), refused+1
			}
			switch {
			case round.Abandoned():
				v.gap = cable.GapSilent
				v.fail()
			case refused >= maxRefusedPorts &&
				!slices.ContainsFunc(v.ports, func(p switchPort) bool {
					return p.reading != nil && !p.reading.Time.IsZero()
				}):
				v.gap = cable.GapUnsupported
				v.fail()
			default:
				next()
			}
		})
	}
	next()
}

// fail leaves a switch alone for a time that grows with each failure, because each
// query that a key refuses sends a trap to the subnet manager.
func (v *visit) fail() {
	v.backOff = watch.LongerRest(v.backOff, v.firstRest)
	v.restEnds = time.Now().Add(v.backOff)
	v.chipPorts = nil
	for i := range v.ports {
		port := &v.ports[i]
		port.reading = port.reading.Remembered()
	}
}
