package restrack

import (
	"errors"
	"slices"
	"testing"

	"github.com/mdlayher/netlink"
	"github.com/mdlayher/netlink/nltest"
	"golang.org/x/sys/unix"
)

// kernel has one device, number 3, and the process ids of each kind of resource that it can list.
type kernel map[Kind][]uint32

func (k kernel) answer(requests []netlink.Message) ([]netlink.Message, error) {
	request := requests[0]
	encoder := netlink.NewAttributeEncoder()
	encoder.Uint32(attributeDevice, 3)
	if kind := Kind(request.Header.Type & 0xff); kind != commandGetDevices {
		pids, listed := k[kind]
		if !listed {
			request.Header.Flags = 0 // Those of a dump mean something else in an error.
			return nltest.Error(int(unix.EINVAL), []netlink.Message{request})
		}
		encoder.Nested(layouts[kind].table, func(table *netlink.AttributeEncoder) error {
			for number, pid := range pids {
				table.Nested(layouts[kind].table+1, func(entry *netlink.AttributeEncoder) error {
					entry.Uint32(layouts[kind].number, uint32(number))
					if pid != 0 {
						entry.Uint32(attributePID, pid)
					}
					return nil
				})
			}
			return nil
		})
	}
	data, err := encoder.Encode()
	header := netlink.Header{Type: request.Header.Type, Sequence: request.Header.Sequence, PID: request.Header.PID}
	return []netlink.Message{{Header: header, Data: data}}, err
}

func TestProtectionDomainsStandInForContexts(t *testing.T) {
	for name, c := range map[string]struct {
		kernel kernel
		want   []Handle
	}{
		"contexts suffice": {kernel{Context: {7, 8}, ProtectionDomain: {9}}, []Handle{{3, Context, 0, 7}, {3, Context, 1, 8}}},
		"an ended thread":  {kernel{Context: {0}, ProtectionDomain: {0, 9}}, []Handle{{3, ProtectionDomain, 1, 9}}},
		"an older kernel":  {kernel{ProtectionDomain: {0, 9}}, []Handle{{3, ProtectionDomain, 1, 9}}},
		"an ancient one":   {kernel{}, nil},
	} {
		l := listing{conn: nltest.Dial(c.kernel.answer)}
		err := l.addAll()
		if got := slices.DeleteFunc(l.handles, lacksPID); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestAListingEndsAtItsLimit(t *testing.T) {
	l := listing{conn: nltest.Dial(kernel{Context: {7}}.answer), handles: make([]Handle, MaxHandles)}
	if err := l.addAll(); !errors.Is(err, errTooMany) {
		t.Errorf("got %v", err)
	}
}
