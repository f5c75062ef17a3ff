package node_test

import (
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

func TestAnOpticsProblemStaysOpenWhileItsSensorIsUnread(t *testing.T) {
	s := newScene(t, ndrCards(1)...)
	cool := phy.Sensor{Quantity: phy.Temperature, Values: []float64{40}, Alarm: phy.Range{High: 80}}
	light := func(watts float64) phy.Sensor {
		return phy.Sensor{Quantity: phy.ReceivePower, Values: []float64{watts}, Alarm: phy.Range{Low: 1e-4, High: 3e-3}}
	}
	read := func(unread bool, sensors ...phy.Sensor) {
		reading := &phy.Reading{Time: s.Now, Module: phy.Module{Sensors: sensors}, SensorsUnread: unread}
		s.PHY = []node.PHYAnswer{{Port: s.port(0).ID, Reading: reading}}
	}
	read(false, cool, light(1e-4))
	s.want("optics_degraded mlx5_0")
	read(true)
	s.want("optics_degraded mlx5_0")
	read(true, cool)
	s.want("optics_degraded mlx5_0")
	read(false, cool, light(1e-3))
	s.want()
}
