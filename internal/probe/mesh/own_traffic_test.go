package mesh_test

import (
	"testing"
	"time"
)

// A sample takes the probes' packets out of a port's traffic, so the view must count them in both roles.
func TestTheViewCountsAllPacketsOfAnIdlePort(t *testing.T) {
	c := settled(t, 4, 1)
	c.Run(time.Second)
	for _, m := range c.Hosts {
		port := m.Node.View().Ports[0]
		counted, _ := m.Packets(port.ID)
		if !port.Streaming && (counted == 0 || port.Packets < counted*99/100) {
			t.Errorf("%s counted %d packets, of which its probes account for %d", m.Name, counted, port.Packets)
		}
	}
}
