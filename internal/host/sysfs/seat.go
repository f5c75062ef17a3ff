package sysfs

import (
	"path"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

const slotsPath = "bus/pci/slots"

// seat reads what the firmware calls the place of a physical function, given its directory. No read reaches the card.
func (s *source) seat(function string) host.Seat {
	return host.Seat{Slot: s.slotOf(function), Label: s.once(function + "/label")}
}

// slotOf also looks above the function, because a card may have a PCIe switch of its own. It stops at a bridge of
// another vendor, whose slot holds a riser or a tray and not this card alone.
func (s *source) slotOf(function string) string {
	slots := s.slots()
	if len(slots) == 0 {
		return ""
	}
	vendor := s.once(function + "/vendor")
	for dir := function; isFunction(dir) && s.once(dir+"/vendor") == vendor; dir = path.Dir(dir) {
		if name := slots[host.CardOf(path.Base(dir))]; name != "" {
			return name
		}
	}
	return ""
}

// slots returns the names that tell one slot from the others, by addresses like "0000:3e:00". Firmware that numbers
// no slot calls each "0", and the kernel adds "-1", "-2" and so on to a name that is taken (drivers/pci/slot.c).
func (s *source) slots() map[string]string {
	names := s.list(slotsPath)
	slots := make(map[string]string, len(names))
	for _, name := range names {
		given := name
		if at := strings.LastIndex(name, "-"); at >= 0 && slices.Contains(names, name[:at]) {
			given = name[:at]
		}
		if given != "0" && !slices.Contains(names, given+"-1") {
			slots[s.once(slotsPath+"/"+name+"/address")] = text.Printable(name)
		}
	}
	return slots
}
