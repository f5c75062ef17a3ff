package lldp

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

func field(kind int, value string) []byte {
	return append([]byte{byte(kind<<1 | len(value)>>8), byte(len(value))}, value...)
}

func frameOf(fields ...[]byte) []byte {
	return slices.Concat(nearestBridge, []byte("\x02\x00\x00\x00\x00\x01\x88\xcc"), slices.Concat(fields...))
}

var byMAC, twoMinutes = field(chassisField, "\x04\x02\x00\x00\x00\x00\xab"), field(ttlField, "\x00\x78")

func TestFrames(t *testing.T) {
	const mac = "02:00:00:00:00:ab"
	forwarded := frameOf(byMAC, field(portField, "\x05swp1"), twoMinutes)
	forwarded[5] = 0 // The nearest customer bridge, which may be several switches away.
	for name, c := range map[string]struct {
		frame []byte
		want  announcement
	}{
		"an interface's name": {
			frameOf(byMAC, field(portField, "\x05Ethernet1/17"), twoMinutes, field(portDescriptionField, "to gpu1"), field(127, "vendor"), field(systemNameField, "leaf-03\x00"), field(endField, ""), []byte("padding")),
			announcement{mac, "leaf-03", "Ethernet1/17", 2 * time.Minute},
		},
		"a port known by its MAC, and no name": {
			frameOf(byMAC, field(portField, "\x03\x02\x00\x00\x00\x00\x11"), twoMinutes, field(portDescriptionField, "swp17")),
			announcement{mac, mac, "swp17", 2 * time.Minute},
		},
		"an address, and an id that is no text": {
			frameOf(field(chassisField, "\x05\x01\xc0\x00\x02\x07"), field(portField, "\x07\xff\x01"), twoMinutes, field(systemNameField, "a\x1bb")),
			announcement{"192.0.2.7", "a\ufffdb", "ff01", 2 * time.Minute},
		},
		"no time to live":       {frame: frameOf(byMAC, field(portField, "\x05swp1"))},
		"cut short":             {frame: frameOf(byMAC, twoMinutes, field(portField, "\x05swp1")[:4])},
		"not from the next hop": {frame: forwarded},
	} {
		if got, err := parse(c.frame); got != c.want || (err != nil) != (c.want == announcement{}) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAnyFrameGivesShortPrintableNamesOrAnError(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var fields [][]byte
		for kind := chassisField; kind <= systemNameField; kind++ {
			fields = append(fields, field(kind, string(rapid.SliceOfN(rapid.Byte(), 0, 300).Draw(t, "value"))))
		}
		frame := frameOf(fields...)
		said, err := parse(frame[:max(len(frame)-rapid.SampledFrom([]int{0, 0, 1, 40, 2000}).Draw(t, "cut"), 0)])
		for _, name := range []string{said.chassis, said.name, said.port} {
			if err == nil && (name == "" || text.Printable(name) != name || len([]rune(name)) > maxText) {
				t.Fatalf("got %q", name)
			}
		}
	})
}

func TestAnswers(t *testing.T) {
	heard := func(chassis, name string, ago time.Duration) *cable {
		return &cable{latest: announcement{chassis, name, "swp1", time.Minute}, since: time.Now().Add(-ago)}
	}
	l := &Listener{cables: map[string]*cable{
		"a": heard("1", "leaf-a", 0), "b": heard("2", "leaf-b", 0), "gone": heard("3", "leaf-c", time.Hour), "new": {since: time.Now()},
	}}
	for want, members := range map[node.LLDPAnswer][]string{
		{Neighbor: link.Neighbor{Name: "leaf-a+leaf-b", Chassis: "1+2", PortName: "swp1"}}: {"b", "a"},
		{Neighbor: link.Neighbor{Name: "leaf-a", Chassis: "1", PortName: "swp1"}}:          {"a", "gone"},
		{}:             {"a", "new"},
		{Silent: true}: {"gone"},
	} {
		var bond []host.BondMember
		for _, name := range members {
			bond = append(bond, host.BondMember{Name: name, Up: true})
		}
		if got := l.answer(host.PortID{}, bond); got != want {
			t.Errorf("%v: got %+v, want %+v", members, got, want)
		}
	}
}
