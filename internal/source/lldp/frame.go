// Package lldp learns the switch of each Ethernet port from the frames that the
// switch sends (IEEE 802.1AB). It only listens.
package lldp

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"net"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

const (
	etherType      = 0x88cc
	ethernetHeader = 14
	// maxText bounds each name, in characters.
	maxText = 100

	// The types of the fields that are read.
	endField             = 0
	chassisField         = 1
	portField            = 2
	ttlField             = 3
	portDescriptionField = 4
	systemNameField      = 5
	// An id begins with a byte that says what it is. Chassis and ports number those differently.
	chassisMAC     = 4
	chassisAddress = 5
	portMAC        = 3
	portAddress    = 4
)

// nearestBridge is the address that no switch forwards, so its frames come from the far end of the cable.
var nearestBridge = net.HardwareAddr{0x01, 0x80, 0xc2, 0x00, 0x00, 0x0e}

// announcement is what a switch says of itself and its port.
type announcement struct {
	chassis, name, port string
	// ttl is how long it holds. A port that is shutting down sends 0.
	ttl time.Duration
}

var (
	errNotFromNeighbor = errors.New("not an LLDP frame to the nearest bridge")
	errMalformed       = errors.New("a malformed LLDP frame")
)

// parse reads a whole Ethernet frame. Each field has 7 bits of type and 9 of length.
func parse(frame []byte) (announcement, error) {
	isLLDP := len(frame) >= ethernetHeader && binary.BigEndian.Uint16(frame[12:]) == etherType
	if !isLLDP || !bytes.HasPrefix(frame, nearestBridge) {
		return announcement{}, errNotFromNeighbor
	}
	var fields [systemNameField + 1][]byte
	for rest := frame[ethernetHeader:]; len(rest) >= 2; {
		header := binary.BigEndian.Uint16(rest)
		kind := int(header >> 9)
		length := int(header & 0x1ff)
		if kind == endField {
			break
		}
		if length > len(rest)-2 {
			return announcement{}, errMalformed
		}
		if kind < len(fields) {
			fields[kind] = rest[2 : 2+length]
		}
		rest = rest[2+length:]
	}
	chassis := fields[chassisField]
	port := fields[portField]
	if len(chassis) < 2 || len(port) < 2 || len(fields[ttlField]) < 2 {
		return announcement{}, errMalformed
	}
	heard := announcement{
		chassis: identifier(chassis, chassisMAC, chassisAddress), port: identifier(port, portMAC, portAddress),
		ttl: time.Duration(binary.BigEndian.Uint16(fields[ttlField])) * time.Second,
	}
	heard.name = cmp.Or(words(fields[systemNameField]), heard.chassis)
	if port[0] == portMAC { // Nobody finds a port by its MAC address.
		heard.port = cmp.Or(words(fields[portDescriptionField]), heard.port)
	}
	return heard, nil
}

// identifier keeps ids apart even where they are not text.
func identifier(field []byte, macKind, addressKind byte) string {
	kind := field[0]
	value := field[1:]
	// It follows a byte for its family.
	if address, valid := netip.AddrFromSlice(value[1:]); kind == addressKind && valid {
		return address.String()
	}
	if kind == macKind && len(value) == len(nearestBridge) {
		return net.HardwareAddr(value).String()
	}
	if name := words(value); name != "" && !strings.ContainsRune(name, utf8.RuneError) {
		return name
	}
	return hex.EncodeToString(value[:min(len(value), maxText/2)])
}

func words(value []byte) string {
	characters := []rune(text.Printable(strings.Trim(string(value), "\x00 \t\r\n")))
	return string(characters[:min(len(characters), maxText)])
}
