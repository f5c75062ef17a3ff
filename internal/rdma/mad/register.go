package mad

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// NVIDIA's vendor class. Its AccessRegister attribute is the one way to read a
// register with method Get. We send no VS_Key, and only a register's first block.
const (
	classVendor = 0x0a

	attrGeneralInfo    Attribute = 0x0017
	attrAccessRegister Attribute = 0x0051

	registerOffset = 36
)

// HasRegisters reports whether a node of this vendor may be sent the vendor class.
func HasRegisters(vendorID uint32) bool { return vendorID == 0x0002c9 }

// GeneralInfo asks an NVIDIA node for its firmware and its capabilities.
func GeneralInfo(lid uint16) Query {
	return Query{class: classVendor, attribute: attrGeneralInfo, lid: lid}
}

// OffersRegisters decodes the answer to GeneralInfo.
func (p *Payload) OffersRegisters() bool {
	const capabilities, accessRegister = 160 - payloadOffset, 1 << 20
	return binary.BigEndian.Uint32(p[capabilities:])&accessRegister != 0
}

// Firmware decodes the answer to GeneralInfo: the board's PSID, and the version as mlx5 writes it in sysfs.
// The layout is that of vendstat in infiniband-diags. Chips before ConnectX-3 have only the 8-bit numbers.
func (p *Payload) Firmware() (boardID, version string) {
	major := binary.BigEndian.Uint32(p[36:])
	minor := binary.BigEndian.Uint32(p[40:])
	patch := binary.BigEndian.Uint32(p[44:])
	if major|minor|patch == 0 {
		major = uint32(p[1])
		minor = uint32(p[2])
		patch = uint32(p[3])
	}
	if major|minor|patch == 0 {
		return "", ""
	}
	psid, _, _ := bytes.Cut(p[16:32], []byte{0})
	return text.Printable(strings.TrimSpace(string(psid))), fmt.Sprintf("%d.%d.%04d", major, minor, patch)
}

// GetRegister queues the read of a register. Its answer is as for Get.
func (p *Pipeline) GetRegister(lid uint16, request phy.Request, answer func([]byte, error)) {
	query := Query{class: classVendor, attribute: attrAccessRegister, lid: lid, register: request}
	p.Get(query, func(_ *Payload, err error) {
		if err != nil {
			answer(nil, err)
			return
		}
		answer(p.packet[registerOffset:], nil) // It begins before a Payload does.
	})
}

func (q Query) encodeVendor(packet *Packet) {
	if q.attribute == attrAccessRegister {
		index := q.register.Index()
		binary.BigEndian.PutUint16(packet[22:], q.register.Register()) // The attribute modifier.
		copy(packet[registerOffset:], index[:])
	}
}
