package link

import (
	"fmt"
	"strconv"
	"strings"
)

// GUID names a node or a port. Zero means unknown.
type GUID uint64

// ParseGUID reads 16 hex digits, as sysfs groups them ("0002:c903:00a1:b2c0")
// or as infiniband-diags prints them ("0x0002c90300a1b2c0").
func ParseGUID(text string) (GUID, error) {
	digits := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(text), "0x"), ":", "")
	value, err := strconv.ParseUint(digits, 16, 64)
	if err != nil || len(digits) != 16 {
		return 0, fmt.Errorf("%q is not a GUID of 16 hex digits", text)
	}
	return GUID(value), nil
}

// String is the form that infiniband-diags prints and accepts, or empty for zero.
func (g GUID) String() string {
	if g == 0 {
		return ""
	}
	return fmt.Sprintf("0x%016x", uint64(g))
}

// MarshalText stores a GUID as text, since JSON numbers lose 64-bit precision.
func (g GUID) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (g *GUID) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*g = 0
		return nil
	}
	*g, err = ParseGUID(string(text))
	return err
}
