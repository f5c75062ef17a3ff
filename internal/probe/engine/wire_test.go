package engine

import (
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

func TestFasterThanTheWire(t *testing.T) {
	for name, c := range map[string]struct {
		layer           link.Layer
		shown, measured float64
		want            probe.Reason
	}{
		"200G whose rate file says 100":  {link.Ethernet, 100, 196, ""},
		"four planes of 200G":            {link.Ethernet, 200, 780, ""},
		"more than any number of planes": {link.Ethernet, 100, 900, probe.Implausible},
		"too slow to be a plane":         {link.Ethernet, 25, 40, probe.Implausible},
		"InfiniBand shows all planes":    {link.InfiniBand, 400, 500, probe.Implausible},
	} {
		sample := probe.Sample{BytesPerSecond: c.measured * link.BytesPerGigabit}
		wire := Port{Layer: c.layer, Rate: link.Rate{Gbps: c.shown}}.Wire()
		if err := (probe.Result{Write: sample, Read: sample}).Check(probe.Bandwidth, probe.RDMA, wire); probe.ReasonOf(err) != c.want {
			t.Errorf("%s: got %v, want the reason %q", name, err, c.want)
		}
	}
}
