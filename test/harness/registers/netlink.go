package registers

import (
	"encoding/binary"
	"slices"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/genetlink/genltest"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/rdma/ethtool"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// Memory is a module's: 256 bytes for each I2C address and page. Page 0 holds the lower half of all.
type Memory map[[2]uint8]*[256]byte

// Page makes a page if it is missing.
func (m Memory) Page(address, page uint8) *[256]byte {
	if m[[2]uint8{address, page}] == nil {
		m[[2]uint8{address, page}] = new([256]byte)
	}
	return m[[2]uint8{address, page}]
}

// Read refuses what the kernel does: a window that crosses a half, or the lower half of a later page.
func (m Memory) Read(w phy.Window) ([]byte, error) {
	page, last := m[[2]uint8{w.Address, w.Page}], w.Offset+w.Length-1
	if page == nil || w.Length < 1 || last > 255 || w.Offset/128 != last/128 || w.Page > 0 && w.Offset < 128 {
		return nil, unix.EINVAL
	}
	return slices.Clone(page[w.Offset : last+1]), nil
}

const ethtoolFamily = 30

// Netlink plays the kernel's generic netlink, for an interface that has this module.
func (m Memory) Netlink(request genetlink.Message, header netlink.Message) ([]genetlink.Message, error) {
	reply := netlink.NewAttributeEncoder()
	command := uint8(unix.CTRL_CMD_NEWFAMILY)
	switch {
	case header.Header.Type == unix.GENL_ID_CTRL:
		describeFamily(reply)
	case request.Header.Command == unix.ETHTOOL_MSG_MODULE_EEPROM_GET:
		values := map[uint16][]byte{}
		attributes, _ := netlink.UnmarshalAttributes(request.Data)
		for _, attribute := range attributes {
			values[attribute.Type] = attribute.Data
		}
		data, err := m.Read(phy.Window{
			Offset: int(binary.NativeEndian.Uint32(values[2])), Length: int(binary.NativeEndian.Uint32(values[3])), Page: values[4][0], Address: values[6][0],
		})
		if err != nil {
			return nil, genltest.Error(int(unix.EINVAL))
		}
		command = unix.ETHTOOL_MSG_MODULE_EEPROM_GET_REPLY
		reply.Bytes(7, data)
	default:
		return nil, genltest.Error(int(unix.EOPNOTSUPP))
	}
	data, err := reply.Encode()
	return []genetlink.Message{{Header: genetlink.Header{Command: command, Version: 1}, Data: data}}, err
}

func describeFamily(reply *netlink.AttributeEncoder) {
	reply.Uint16(unix.CTRL_ATTR_FAMILY_ID, ethtoolFamily)
	reply.String(unix.CTRL_ATTR_FAMILY_NAME, unix.ETHTOOL_GENL_NAME)
	reply.Uint32(unix.CTRL_ATTR_VERSION, 1)
	reply.Nested(unix.CTRL_ATTR_OPS, func(operations *netlink.AttributeEncoder) error {
		operations.Nested(1, func(operation *netlink.AttributeEncoder) error {
			operation.Uint32(unix.CTRL_ATTR_OP_ID, unix.ETHTOOL_MSG_MODULE_EEPROM_GET)
			operation.Uint32(unix.CTRL_ATTR_OP_FLAGS, unix.GENL_CMD_CAP_DO)
			return nil
		})
		return nil
	})
}

// Dial stands in for ethtool.Dial.
func (m Memory) Dial() (*ethtool.Conn, error) { return ethtool.Over(genltest.Dial(m.Netlink)) }
