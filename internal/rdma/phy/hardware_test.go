package phy_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func TestAnyRepliesOfASwitchKeepTheBudgetAndCanBeSaved(t *testing.T) {
	likely := rapid.SampledFrom([]byte{0, 0, 0xff, 0xff, 0x50, 0x10, '\n', 'A'})
	property.Check(t, func(t *rapid.T) {
		round := new(phy.Asker).BeginHardware()
		asked := 0
		for request, more := round.Next(); more; request, more = round.Next() {
			asked++
			reply := rapid.SliceOfN(likely, request.Size(), request.Size()).Draw(t, "reply")
			reply[0] |= request.Index()[0]
			switch rapid.IntRange(0, 9).Draw(t, "outcome") {
			case 9:
				round.Unanswered()
			case 8:
				round.Answered(reply[:rapid.IntRange(0, len(reply)).Draw(t, "length")])
			default:
				round.Answered(reply)
			}
		}
		if asked > phy.QueriesPerSwitch {
			t.Fatalf("%d queries", asked)
		}
		reading := round.Reading(time.Time{})
		var saved *phy.Hardware
		data, err := json.Marshal(reading)
		if err != nil || json.Unmarshal(data, &saved) != nil || !reflect.DeepEqual(saved, reading) {
			t.Fatalf("%+v is saved as %s: %v", reading, data, err)
		}
		if reading != nil && text.Printable(reading.Nameplate.Serial) != reading.Nameplate.Serial {
			t.Fatalf("the serial is %q", reading.Nameplate.Serial)
		}
	})
}
