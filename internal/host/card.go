package host

import (
	"cmp"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Seat is what the machine's firmware calls the place of a card. Many machines give neither name.
type Seat struct {
	// Slot is the name in bus/pci/slots, usually a number.
	Slot string `json:"slot,omitempty" anonymize:"keep"`
	// Label is the function's own name from ACPI or SMBIOS, like "Embedded NIC 1".
	Label string `json:"label,omitempty" anonymize:"keep"`
}

// Card is an adapter as someone at the rack finds and replaces it. Every message, report and metric names an adapter
// through this type. What is unknown is empty.
type Card struct {
	Seat
	PCIAddress string    `json:"pci_address,omitempty" anonymize:"keep"`
	Model      string    `json:"model,omitempty" anonymize:"keep"`
	BoardID    string    `json:"board_id,omitempty" anonymize:"keep"`
	GUID       link.GUID `json:"node_guid,omitzero"`
}

// modelNames are by PCI id, as in the device tables of the kernel's mlx4 and mlx5 drivers.
var modelNames = map[string]string{
	"0x15b3:0x1003": "ConnectX-3",
	"0x15b3:0x1007": "ConnectX-3 Pro",
	"0x15b3:0x1011": "Connect-IB",
	"0x15b3:0x1013": "ConnectX-4",
	"0x15b3:0x1015": "ConnectX-4 Lx",
	"0x15b3:0x1017": "ConnectX-5",
	"0x15b3:0x1019": "ConnectX-5 Ex",
	"0x15b3:0x101b": "ConnectX-6",
	"0x15b3:0x101d": "ConnectX-6 Dx",
	"0x15b3:0x101f": "ConnectX-6 Lx",
	"0x15b3:0x1021": "ConnectX-7",
	"0x15b3:0x1023": "ConnectX-8",
	"0x15b3:0x1025": "ConnectX-9",
	"0x15b3:0xa2d6": "BlueField-2",
	"0x15b3:0xa2dc": "BlueField-3",
	"0x15b3:0xa2df": "BlueField-4",
}

// Card returns a device's card, or the zero Card for a software device.
func (h *Host) Card(device *Device) Card {
	if device.PCIAddress == "" {
		return Card{}
	}
	return Card{
		Seat:       h.realSeat(device.Seat),
		PCIAddress: device.PCIAddress,
		Model:      cmp.Or(modelNames[device.Model], device.HCAType, device.Model),
		BoardID:    device.BoardID,
		GUID:       device.NodeGUID,
	}
}

// UnattachedCard returns what the bus alone tells of a function's card.
func (h *Host) UnattachedCard(function Function) Card {
	return Card{
		Seat:       h.realSeat(function.Seat),
		PCIAddress: function.Address,
		Model:      cmp.Or(modelNames[function.Model], function.Model),
	}
}

// realSeat drops the slots that a hypervisor invents.
func (h *Host) realSeat(seat Seat) Seat {
	if h.Virtual {
		return Seat{}
	}
	return seat
}

// Name reads like "slot 4" or "Embedded NIC 1". It is empty if the firmware gives none.
func (s Seat) Name() string { return cmp.Or(labelled("slot", s.Slot), s.Label) }

// Place is the seat's name, or else like "PCI 0000:3e:00.0".
func (c Card) Place() string { return cmp.Or(c.Name(), labelled("PCI", c.PCIAddress)) }

// Short reads like "the card in slot 4".
func (c Card) Short() string {
	switch {
	case c.Slot != "":
		return "the card in " + c.Place()
	case c.Label != "":
		return "the card labelled " + c.Place()
	default:
		return "the card at " + c.Place()
	}
}

// Kind reads like "ConnectX-7, board MT_0000000838".
func (c Card) Kind() string { return text.Join(", ", c.Model, labelled("board", c.BoardID)) }

// String reads like "the card in slot 4 (ConnectX-7, board MT_0000000838, GUID 0xa088c20300a1b2c4, PCI 0000:3e:00.0)".
func (c Card) String() string {
	details := text.Join(", ", c.Kind(), labelled("GUID", c.GUID.String()))
	if c.Seat != (Seat{}) {
		details = text.Join(", ", details, labelled("PCI", c.PCIAddress))
	}
	if details == "" {
		return c.Short()
	}
	return c.Short() + " (" + details + ")"
}

// IsOtherKindThan reports whether two cards are known to differ in their boards or their models.
func (c Card) IsOtherKindThan(other Card) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	return differ(c.BoardID, other.BoardID) || differ(c.Model, other.Model)
}

// String reads like "ens1f1 (PCI 0000:19:00.1)". The address's last digit tells the ports of a card apart.
func (m BondMember) String() string {
	if m.PCIAddress == "" {
		return m.Name
	}
	return m.Name + " (PCI " + m.PCIAddress + ")"
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}
