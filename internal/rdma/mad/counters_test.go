package mad

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

func TestCountersComeFromTheWidestAttribute(t *testing.T) {
	replies := map[Attribute]*Payload{
		AttrCounters:         {7: 255, 19: 0x3f, 24: 255, 25: 255, 26: 255, 27: 255, 43: 9},
		AttrExtendedCounters: {11: 2, 94: 1, 151: 20, 159: 15, 175: 10},
	}
	narrowErrors := []host.Counter{
		{Name: "link_downed", Value: 255, Saturated: true},
		{Name: "local_link_integrity_errors", Value: 3},
		{Name: "excessive_buffer_overrun_errors", Value: 15, Saturated: true},
	}
	wideData := host.Counter{Name: "port_xmit_data", Value: 2 << 32}
	for name, test := range map[string]struct {
		classPortInfo Payload
		want          []host.Counter
	}{
		"32 bits, no transmit wait": {Payload{}, append(narrowErrors[:3:3], host.Counter{Name: "port_xmit_data", Value: 1<<32 - 1, Saturated: true})},
		"64-bit traffic":            {Payload{2: 0x12}, append(narrowErrors[:3:3], host.Counter{Name: "port_xmit_wait", Value: 9}, wideData)},
		"64 bits without multicast": {Payload{2: 0x04}, append(narrowErrors[:3:3], wideData)},
		"all 64 bits": {Payload{2: 0x12, 7: 0x40}, []host.Counter{
			{Name: "link_downed", Value: 256},
			{Name: "local_link_integrity_errors", Value: 20},
			{Name: "excessive_buffer_overrun_errors", Value: 15},
			{Name: "port_xmit_wait", Value: 10},
			wideData,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			support := test.classPortInfo.CounterSupport()
			var got []host.Counter
			for _, attribute := range support.Attributes() {
				for _, counter := range support.AppendCounters(nil, attribute, replies[attribute]) {
					if counter.Value != 0 {
						got = append(got, counter)
					}
				}
			}
			if diff := cmp.Diff(test.want, got, cmpopts.SortSlices(func(a, b host.Counter) bool { return a.Name < b.Name })); diff != "" {
				t.Errorf("counters above zero (-want +got):\n%s", diff)
			}
		})
	}
}
