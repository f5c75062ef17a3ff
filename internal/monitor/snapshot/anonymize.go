package snapshot

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host/pci"
	"github.com/ib-exporter/ib_exporter/internal/host/sysfs"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Stand-ins are numbered in order of appearance, so they cannot be turned back.
const (
	anonymousHost = "anonymous"
	// firstGUID has the bit that marks an identifier as locally administered.
	firstGUID = 0x02a0 << 48
	// The ranges that are set aside for documentation (RFC 3849) and benchmarks (RFC 2544).
	firstPrefix = 0x20010db8 << 32
	firstIPv4   = 198<<24 | 18<<16

	linkLocalPrefix = 0xfe80 << 48
	mappedIPv4      = 0xffff << 32
)

// embedded matches what udev and Hyper-V put into names: the MAC address or
// GUID of enx0c42a1b2c3d4 and rocex0c42a1fffeb2c3d4, and a VMBus device's UUID.
// Other names are built from these, so any text may come before or after.
var embedded = regexp.MustCompile(`([a-z]x)([0-9a-f]{12,})|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// numbering gives equal values the same number, from 1.
type numbering[T comparable] map[T]uint64

func (n numbering[T]) of(value T) uint64 {
	if n[value] == 0 {
		n[value] = uint64(len(n)) + 1
	}
	return n[value]
}

type anonymizer struct {
	guids, prefixes, addresses numbering[uint64]
	names                      numbering[string]
}

// anonymize replaces what identifies a host or its network: in the entries
// themselves, and in a copy of the context.
func anonymize(entries []tree.Entry, saved *Context, node string) (*Context, error) {
	a := anonymizer{numbering[uint64]{}, numbering[uint64]{}, numbering[uint64]{}, numbering[string]{}}
	for i := range entries {
		entry := &entries[i]
		entry.Path = a.inNames(entry.Path)
		if entry.Kind == tree.Value && path.Base(entry.Path) == "config" { // It may hold a serial number.
			entry.Text = string(pci.Redact([]byte(entry.Text)))
			continue
		}
		entry.Text = a.inNames(entry.Text)
		if value := strings.TrimSpace(entry.Text); entry.Kind == tree.Value && value != "" {
			if standIn, identifies := a.value(entry.Path, value); identifies {
				entry.Text = standIn + "\n"
			}
		}
	}
	return a.context(saved, node)
}

func (a anonymizer) value(name, value string) (standIn string, identifies bool) {
	switch dir, file := path.Dir(name), path.Base(name); {
	case name == tree.NodeNameFile:
		return anonymousHost, true
	case file == "node_desc": // Free text, so none of it can stay.
		return anonymousHost + " " + path.Base(dir), true
	case file == "node_guid", file == "sys_image_guid":
		guid, _ := link.ParseGUID(value)
		return grouped(a.guid(uint64(guid))), true
	case file == "vpd": // It holds the card's serial number.
		if strings.Contains(value, sysfs.BridgeMark) {
			return sysfs.BridgeMark, true
		}
		return "", true
	case path.Base(dir) == "gids":
		return a.gid(value), true
	default:
		return "", false
	}
}

func (a anonymizer) inNames(text string) string {
	return embedded.ReplaceAllStringFunc(text, func(name string) string {
		parts := embedded.FindStringSubmatch(name)
		if parts[1] == "" {
			return fmt.Sprintf("00000000-0000-0000-0000-%012x", a.names.of(name))
		}
		return fmt.Sprintf("%s%0*x", parts[1], len(parts[2]), a.names.of(parts[2]))
	})
}

func (a anonymizer) guid(guid uint64) uint64 {
	if guid == 0 {
		return 0
	}
	return firstGUID + a.guids.of(guid)
}

// gid keeps a GID's kind: unset, link-local, IPv4 or routed. Its low half may
// be a GUID, and gets that GUID's stand-in.
func (a anonymizer) gid(text string) string {
	gid, _ := netip.ParseAddr(text)
	raw := gid.As16()
	high := binary.BigEndian.Uint64(raw[:8])
	low := binary.BigEndian.Uint64(raw[8:])
	switch {
	case gid.Is4In6() && gid.IsLinkLocalUnicast(): // It must stay an address that is not routable.
		const linkLocalIPv4 = 169<<24 | 254<<16
		low = mappedIPv4 + linkLocalIPv4 + a.addresses.of(low)
	case gid.Is4In6():
		low = mappedIPv4 + firstIPv4 + a.addresses.of(low)
	case high == 0 || high == linkLocalPrefix:
		low = a.guid(low)
	default:
		high = firstPrefix + a.prefixes.of(high)
		low = a.guid(low)
	}
	return grouped(high) + ":" + grouped(low)
}

// grouped is how sysfs prints 64 bits.
func grouped(value uint64) string {
	return fmt.Sprintf("%04x:%04x:%04x:%04x", uint16(value>>48), uint16(value>>32), uint16(value>>16), uint16(value))
}
