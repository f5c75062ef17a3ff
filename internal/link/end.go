package link

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// EndID names a port of the fabric by its node's GUID and its number.
type EndID struct {
	GUID GUID `json:"guid"`
	Port int  `json:"port"`
}

// ParseEndID reads what EndID.String writes.
func ParseEndID(text string) (EndID, error) {
	if colon := strings.LastIndexByte(text, ':'); colon >= 0 {
		guid, guidErr := ParseGUID(text[:colon])
		port, portErr := strconv.ParseUint(text[colon+1:], 10, 8)
		if guidErr == nil && portErr == nil && port > 0 {
			return EndID{GUID: guid, Port: int(port)}, nil
		}
	}
	return EndID{}, fmt.Errorf("%q is not GUID:PORT, such as 0x0002c90300a1b2c0:17", text)
}

// String reads like "0x0002c90300a1b2c0:17".
func (id EndID) String() string { return id.GUID.String() + ":" + strconv.Itoa(id.Port) }

// Compare orders ports by GUID, then by number.
func (id EndID) Compare(other EndID) int {
	return cmp.Or(cmp.Compare(id.GUID, other.GUID), cmp.Compare(id.Port, other.Port))
}
