package host

import (
	"cmp"
	"fmt"
)

// PortID names a port on one host. Number is 0 where a whole device is meant.
type PortID struct {
	Device string `json:"device"`
	Number int    `json:"port"`
}

// String reads like "mlx5_2 port 1".
func (id PortID) String() string {
	if id.Number == 0 {
		return id.Device
	}
	return fmt.Sprintf("%s port %d", id.Device, id.Number)
}

// Compare orders ports by device name, mlx5_2 before mlx5_10, then by number.
func (id PortID) Compare(other PortID) int {
	return cmp.Or(CompareNames(id.Device, other.Device), cmp.Compare(id.Number, other.Number))
}

// CompareNames orders names that differ in a trailing number by that number.
func CompareNames(a, b string) int {
	return cmp.Or(cmp.Compare(stem(a), stem(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func stem(name string) string {
	end := len(name)
	for end > 0 && name[end-1] >= '0' && name[end-1] <= '9' {
		end--
	}
	return name[:end]
}
