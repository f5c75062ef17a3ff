// Package ethtool asks the kernel, over netlink, for an Ethernet interface's FEC
// statistics and its module's memory. It can send only those two Get commands.
package ethtool

import (
	"encoding/binary"
	"errors"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// The attributes of linux/ethtool_netlink.h that x/sys lacks.
const (
	headerAttribute = 1

	fecStatistics     = 5
	statCorrected     = 2
	statUncorrectable = 3
	statBits          = 4
	statBin           = 5
	binLow            = 2
	binHigh           = 3
	binValue          = 4

	eepromOffset  = 2
	eepromLength  = 3
	eepromPage    = 4
	eepromAddress = 6
	eepromData    = 7
)

// Conn is a connection to the kernel's ethtool family.
type Conn struct {
	*genetlink.Conn
	family genetlink.Family
}

// Dial connects to the kernel.
func Dial() (*Conn, error) {
	conn, err := genetlink.Dial(nil)
	if err != nil {
		return nil, err
	}
	return Over(conn)
}

// Over uses an open netlink connection, and closes it on an error.
func Over(conn *genetlink.Conn) (*Conn, error) {
	family, err := conn.GetFamily(unix.ETHTOOL_GENL_NAME)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &Conn{conn, family}, nil
}

func (c *Conn) get(
	command uint8, netdev string, flags uint32, more func(*netlink.AttributeEncoder),
) (*netlink.AttributeDecoder, error) {
	attributes := netlink.NewAttributeEncoder()
	attributes.Nested(headerAttribute, func(header *netlink.AttributeEncoder) error {
		header.String(unix.ETHTOOL_A_HEADER_DEV_NAME, netdev)
		header.Uint32(unix.ETHTOOL_A_HEADER_FLAGS, flags)
		return nil
	})
	more(attributes)
	data, err := attributes.Encode()
	if err != nil {
		return nil, err
	}
	replies, err := c.Execute(genetlink.Message{
		Header: genetlink.Header{Command: command, Version: c.family.Version}, Data: data,
	}, c.family.ID, netlink.Request)
	if err != nil {
		return nil, err
	}
	if len(replies) == 0 {
		return nil, unix.ENODATA
	}
	return netlink.NewAttributeDecoder(replies[0].Data)
}

// Module reads the interface's module, which takes CAP_NET_ADMIN.
func (c *Conn) Module(netdev string) (phy.Module, error) {
	return phy.ReadModule(func(window phy.Window) (data []byte, err error) {
		reply, err := c.get(unix.ETHTOOL_MSG_MODULE_EEPROM_GET, netdev, 0, func(request *netlink.AttributeEncoder) {
			request.Uint32(eepromOffset, uint32(window.Offset))
			request.Uint32(eepromLength, uint32(window.Length))
			request.Uint8(eepromPage, window.Page)
			request.Uint8(eepromAddress, window.Address)
		})
		if err != nil {
			return nil, err
		}
		for reply.Next() {
			if reply.Type() == eepromData {
				data = reply.Bytes()
			}
		}
		return data, reply.Err()
	})
}

// FEC returns what the driver counts of forward error correction. It needs no privilege.
func (c *Conn) FEC(netdev string) (counts []phy.Count, err error) {
	reply, err := c.get(unix.ETHTOOL_MSG_FEC_GET, netdev,
		unix.ETHTOOL_FLAG_STATS|unix.ETHTOOL_FLAG_COMPACT_BITSETS, func(*netlink.AttributeEncoder) {})
	if err != nil {
		return nil, err
	}
	totals := map[uint16]phy.Counter{
		statCorrected: phy.CorrectedBlocks, statUncorrectable: phy.UncorrectableBlocks, statBits: phy.CorrectedBits,
	}
	for reply.Next() {
		if reply.Type() != fecStatistics {
			continue
		}
		reply.Nested(func(statistics *netlink.AttributeDecoder) error {
			for statistics.Next() {
				// A statistic is its total and then its lanes, or empty if the driver lacks it.
				if counter, values := totals[statistics.Type()], statistics.Bytes(); counter != "" && len(values) >= 8 {
					counts = append(counts, phy.Count{Counter: counter, Value: binary.NativeEndian.Uint64(values)})
				} else if statistics.Type() == statBin {
					statistics.Nested(func(bin *netlink.AttributeDecoder) error {
						counts = append(counts, decodeBin(bin))
						return nil
					})
				}
			}
			return nil
		})
	}
	return counts, reply.Err()
}

func decodeBin(bin *netlink.AttributeDecoder) phy.Count {
	var low, high uint32
	var value uint64
	for bin.Next() {
		switch kind := bin.Type(); {
		case kind == binLow:
			low = bin.Uint32()
		case kind == binHigh:
			high = bin.Uint32()
		case kind == binValue && len(bin.Bytes()) == 4: // nla_put_uint takes the smaller size that fits.
			value = uint64(bin.Uint32())
		case kind == binValue:
			value = bin.Uint64()
		}
	}
	return phy.Count{Counter: phy.Codewords, Of: phy.Bin(int(low), int(high)), Value: value}
}
