package phy_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/rdma/fwctl"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

func read(asker *phy.Asker, device *registers.Device) *phy.Reading {
	round := asker.Begin(phy.AdapterPort(), true)
	_ = fwctl.Device(device.Ioctl).Ask(round) // A refusal shows in the reading.
	return round.Reading(time.Unix(1, 0))
}

// values flattens a reading, by the page that each value comes from.
func values(r *phy.Reading) map[string]registers.Page {
	pages := map[phy.Counter]registers.Page{phy.Codewords: registers.Histogram, phy.Retransmission: registers.Retransmission, phy.RetryEvents: registers.Retransmission}
	flat := map[string]registers.Page{}
	for _, count := range r.Counts {
		page, listed := pages[count.Counter]
		if !listed {
			page = registers.Errors
		}
		flat[fmt.Sprint(count)] = page
	}
	for _, sensor := range r.Module.Sensors {
		flat[fmt.Sprint(sensor)] = registers.Module
	}
	if r.Module.Serial != "" {
		flat[r.Module.Serial] = registers.Module
	}
	return flat
}

func TestABadReplyCostsOnlyItsOwnValues(t *testing.T) {
	port := registers.Healthy()
	registers.Put[uint8](port, registers.Module, 0x06, 7) // A module of four lanes needs no map of them.
	whole := values(read(new(phy.Asker), registers.Adapter(port)))
	// Without these two, another page cannot be understood.
	explains := map[registers.Page]registers.Page{registers.Bins: registers.Histogram, registers.ModuleInDBm: registers.Module}
	for spoilt := range port {
		for length := -1; length < 256; length++ {
			device := registers.Adapter(port)
			device.Spoil = func(page registers.Page, reply []byte) []byte {
				switch {
				case page != spoilt:
					return reply
				case length < 0:
					return nil
				}
				return reply[:length]
			}
			got := values(read(new(phy.Asker), device))
			for value := range got {
				if _, right := whole[value]; !right {
					t.Fatalf("%+v cut to %d bytes invents %s", spoilt, length, value)
				}
			}
			for value, page := range whole {
				if _, kept := got[value]; !kept && page != spoilt && page != explains[spoilt] {
					t.Fatalf("%+v cut to %d bytes costs %s", spoilt, length, value)
				}
			}
		}
	}
}

func TestAReadingNamesTheRegistersThatGaveNoReply(t *testing.T) {
	port := registers.Healthy()
	if got := read(new(phy.Asker), registers.Adapter(port)).Unanswered; got != nil {
		t.Errorf("a healthy port left %q unanswered", got)
	}
	delete(port, registers.Histogram)
	if got := read(new(phy.Asker), registers.Adapter(port)).Unanswered; fmt.Sprint(got) != "[0x5008/0x23]" {
		t.Errorf("a port without a histogram left %q unanswered", got)
	}
}

func TestRandomRepliesStayNumbersAndText(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		device, keepIndex := registers.Adapter(registers.Healthy()), rapid.Bool().Draw(t, "keep the index")
		device.Spoil = func(_ registers.Page, reply []byte) []byte {
			noise := rapid.SliceOfN(rapid.Byte(), 256, 256).Draw(t, "reply")
			if noise[1] = 9; keepIndex {
				copy(noise[1:8], reply[1:])
			}
			return noise
		}
		reading := read(new(phy.Asker), device)
		if !keepIndex {
			if reading != nil {
				t.Fatalf("replies about another port gave %+v", reading)
			}
			return
		}
		if _, err := json.Marshal(reading); err != nil { // It refuses NaN and infinities.
			t.Fatal(err)
		}
		for _, words := range []string{reading.Module.Vendor, reading.Module.Part, reading.Module.Serial, reading.Advice.Text} {
			if words != text.Printable(words) {
				t.Fatalf("%q is not printable", words)
			}
		}
		series := map[phy.Count]bool{}
		for _, count := range reading.Counts {
			series[phy.Count{Counter: count.Counter, Of: count.Of}] = true
		}
		if len(series) != len(reading.Counts) {
			t.Fatalf("a count comes twice: %v", reading.Counts)
		}
	})
}

func sensor(r *phy.Reading, quantity phy.Quantity) string {
	if i := slices.IndexFunc(r.Module.Sensors, func(s phy.Sensor) bool { return s.Quantity == quantity }); i >= 0 {
		return fmt.Sprintf("%.3g %v", r.Module.Sensors[i].Values, r.Module.Sensors[i].Coarse)
	}
	return "none"
}

func TestLight(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(registers.Port)
		want string
	}{
		"in microwatts": {func(registers.Port) {}, "[0.001 0.0009 0.0008 0.0007] false"},
		"old firmware gives dBm whatever is asked": {
			func(p registers.Port) { p[registers.Module] = p[registers.ModuleInDBm] }, "[0.001 0.001 0.000794 0.000631] true",
		},
		"the second half of a split cable": {
			func(p registers.Port) { registers.Put[uint32](p, registers.Lanes, 0, 2, 2<<16, 3<<16) }, "[0.0008 0.0007] false",
		},
		"lanes that are received in another order": {
			func(p registers.Port) { registers.Put[uint32](p, registers.Lanes, 0, 1<<31|2, 3<<24, 1<<16) }, "[0.0007 0.001] false",
		},
		"a module that two ports may share, and no map": {func(p registers.Port) { delete(p, registers.Lanes) }, "none"},
		"copper":    {func(p registers.Port) { registers.Put[uint8](p, registers.Module, 0x04, 0x30) }, "none"},
		"unplugged": {func(p registers.Port) { registers.Put[uint8](p, registers.Module, 0x04, 0x40) }, "none"},
	} {
		port := registers.Healthy()
		c.edit(port)
		if got := sensor(read(new(phy.Asker), registers.Adapter(port)), phy.ReceivePower); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestARefusedRegisterIsAskedEverMoreRarely(t *testing.T) {
	port := registers.Healthy()
	whole := maps.Clone(port)
	delete(port, registers.Retransmission)
	device, asker, refusals := registers.Adapter(port), new(phy.Asker), 0
	device.Others = func(uint16, []byte) bool { refusals++; return false }
	for range 200 {
		before := device.Queries()
		if reading := read(asker, device); reading.Module.Rated != link.NDR || device.Queries()-before > phy.QueriesPerPort {
			t.Fatalf("%d queries gave %+v", device.Queries()-before, reading)
		}
	}
	if refusals > 10 {
		t.Errorf("it was asked %d times in 200 rounds", refusals)
	}
	maps.Copy(port, whole)
	for range 64 {
		read(asker, device)
	}
	if !slices.Contains(read(asker, device).Counts, phy.Count{Counter: phy.Retransmission, Of: "sent", Value: 104}) {
		t.Error("it is never asked again")
	}
}

func FuzzModuleMemory(f *testing.F) {
	f.Add([]byte{0x18, 0, 0, 7})
	f.Fuzz(func(t *testing.T, content []byte) {
		module, _ := phy.ReadModule(func(w phy.Window) ([]byte, error) { return content[:min(len(content), w.Length)], nil })
		if _, err := json.Marshal(module); err != nil || module.Serial != text.Printable(module.Serial) {
			t.Fatalf("%+v: %v", module, err)
		}
	})
}
