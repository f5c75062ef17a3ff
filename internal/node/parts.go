package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// card returns the card that last had the port. Older versions stored only the port's identity.
func (p *PortHistory) card() host.Card {
	if p.PCIAddress == "" {
		return host.Card{}
	}
	return cmp.Or(p.Card, host.Card{PCIAddress: p.PCIAddress, BoardID: p.BoardID, GUID: p.NodeGUID})
}

// observeCard keeps a card that one of another kind has replaced, until the port is as fast as it was.
// Call it before the record takes in the port's identity.
func (p *PortHistory) observeCard(card host.Card, port *host.Port) {
	if before := p.card(); p.WasActive && before.GUID != card.GUID && before.IsOtherKindThan(card) {
		p.Replaced = cmp.Or(p.Replaced, before)
	}
	p.Card = card
	isAsFast := port.Active() && port.Rate.Known() && !link.Slower(port.Rate, p.best())
	if isAsFast || !p.Replaced.IsOtherKindThan(card) {
		p.Replaced = host.Card{}
	}
}

// followLostCards makes the missing records name the cards that have really left. When a card vanishes, the firmware
// may number the buses anew. The next card then takes its address and so its record, and the record that is left over
// is that of a card which is still there. Call it before the records take in the reading.
func (m *matching) followLostCards() (changed bool) {
	isPresent := func(card host.Card) bool {
		return slices.ContainsFunc(m.present, func(p presentPort) bool { return p.device.NodeGUID == card.GUID })
	}
	for _, leftOver := range m.missing {
		if card := leftOver.card(); card.GUID == 0 || !isPresent(card) {
			continue
		}
		at := slices.IndexFunc(m.present, func(p presentPort) bool {
			isAlike := p.record != nil && p.record.Number == leftOver.Number
			return isAlike && p.record.card().GUID != 0 && !isPresent(p.record.card())
		})
		if at >= 0 {
			taken := m.present[at].record
			leftOver.Card, taken.Card = taken.card(), leftOver.card()
			changed = true
		}
	}
	return changed
}

// namesOtherCard holds for a record that followLostCards has changed.
func (p *PortHistory) namesOtherCard() bool { return p.card().GUID != p.NodeGUID }

// lostWords say which card has gone, with the name that its device had. That name may now be another card's.
func (j *judge) lostWords(record *PortHistory) string {
	card := record.card()
	switch {
	case card == host.Card{}:
		return record.Name() + " is gone"
	case record.namesOtherCard():
		return card.String() + " is gone, and other cards have new PCI addresses"
	case j.function(record.PCIAddress).Address != "":
		return fmt.Sprintf("%s, formerly %s, shows no RDMA device", card, record.Name())
	}
	words := fmt.Sprintf("%s, formerly %s, is gone", card, record.Name())
	for i := range j.Host.Devices {
		other := j.Host.Card(&j.Host.Devices[i])
		if card.Slot != "" && other.Slot == card.Slot && host.CardOf(other.PCIAddress) != host.CardOf(card.PCIAddress) {
			return fmt.Sprintf("%s; its slot now holds %s (%s)", words, j.Host.Devices[i].Name, other.Kind())
		}
	}
	return words
}

// blameNewCard rewrites the finding on a slow link whose card has given way to another kind, unless the link's ends
// show that the new card can do as well.
func (c *portCase) blameNewCard(degraded problem.Finding) problem.Finding {
	former := c.record.Replaced
	expected := c.Expected.Rate
	canDoAsWell := !link.Slower(c.link.Cable.Enabled(), expected)
	if degraded.Message == "" || former == (host.Card{}) || canDoAsWell {
		return degraded
	}
	accept := c.wording().AcceptByForgetting
	if c.link.Declared.Known() {
		accept = c.wording().AcceptByDeclaring
	}
	degraded.Message += fmt.Sprintf("; its card has changed from %s to %s", former.Kind(), c.Card.Kind())
	degraded.Advice = fmt.Sprintf("Put a card of the former kind in place of %s. "+
		"Only if the new card is made for %g Gb/s too, check its cable instead. %s", c.Card, expected.Gbps, accept)
	return degraded
}

// nameCards says in each problem that was seen now which card it is on. An adapter's problem names the card in full,
// for whoever replaces it. A port's names only its seat, if it has one, for whoever looks for the cable.
func (j *judge) nameCards() {
	for i := range j.Problems {
		raised := &j.Problems[i]
		card := j.cardAt(raised.Port.Device)
		isNamed := raised.Basis != problem.Seen || strings.Contains(raised.Message, card.Short())
		var clause string
		switch {
		case isNamed, card == host.Card{}:
			continue
		case raised.Port.Number == 0:
			clause = "; it is " + card.String()
		default:
			clause = SeatClause(card)
		}
		raised.Message += clause
		if raised.Summary != "" {
			raised.Summary += clause
		}
	}
}

// SeatClause ends a message about a port with where its card is. It is empty if the firmware does not say.
func SeatClause(card host.Card) string {
	if card.Seat == (host.Seat{}) {
		return ""
	}
	return "; the port is on " + card.Short()
}

// cardAt takes a device's name, or the address of a function that has no device.
func (j *judge) cardAt(name string) host.Card {
	if i := slices.IndexFunc(j.Host.Devices, func(d host.Device) bool { return d.Name == name }); i >= 0 {
		return j.Host.Card(&j.Host.Devices[i])
	}
	if i := slices.IndexFunc(j.Ports, func(port PortVerdict) bool { return port.ID.Device == name }); i >= 0 {
		return j.Ports[i].Card
	}
	return j.Host.UnattachedCard(j.function(name))
}

// UnseenCables counts the cables that should be up and have no port in the verdict: one for each card that has never
// shown a device, and those that a rule's count lacks.
func (v *Verdict) UnseenCables() int {
	portless := map[problem.Kind]int{}
	for _, raised := range v.Problems {
		hasPort := slices.ContainsFunc(v.Ports, func(port PortVerdict) bool {
			return port.ID.Device == raised.Port.Device || port.Identity.PCIAddress == raised.Port.Device
		})
		if !hasPort {
			portless[raised.Kind]++
		}
	}
	// A count takes a failed card as found, and lacks one that has no driver or does not answer.
	lacking := max(v.shortfall, portless[problem.DriverMissing]+portless[problem.DeviceUnresponsive])
	return portless[problem.DeviceFailed] + lacking
}
