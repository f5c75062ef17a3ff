package probe

import (
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/measure"
)

func TestFasterThanTheWire(t *testing.T) {
	for name, c := range map[string]struct {
		layer           link.Layer
		shown, measured float64
		want            measure.Reason
	}{
		"200G whose rate file says 100":  {link.Ethernet, 100, 196, ""},
		"four planes of 200G":            {link.Ethernet, 200, 780, ""},
		"more than any number of planes": {link.Ethernet, 100, 900, measure.Implausible},
		"too slow to be a plane":         {link.Ethernet, 25, 40, measure.Implausible},
		"InfiniBand shows all planes":    {link.InfiniBand, 400, 500, measure.Implausible},
	} {
		sample := measure.Sample{BytesPerSecond: c.measured * link.BytesPerGigabit}
		wire := Port{Layer: c.layer, Rate: link.Rate{Gbps: c.shown}}.Wire()
		if err := (measure.Result{Write: sample, Read: sample}).Check(measure.Bandwidth, measure.RDMA, wire); measure.ReasonOf(err) != c.want {
			t.Errorf("%s: got %v, want the reason %q", name, err, c.want)
		}
	}
}
