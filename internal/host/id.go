package host

import (
	"cmp"
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/text"
)

// PortID names a port on one host. Number is 0 where a whole device is meant.
type PortID struct {
	Device string `json:"device" anonymize:"keep"`
	Number int    `json:"port"`
}

// String reads like "mlx5_2 port 1".
func (id PortID) String() string {
	if id.Number == 0 {
		return id.Device
	}
	return fmt.Sprintf("%s port %d", id.Device, id.Number)
}

// Short reads like "mlx5_2:1", as commands take it.
func (id PortID) Short() string {
	if id.Number == 0 {
		return id.Device
	}
	return fmt.Sprintf("%s:%d", id.Device, id.Number)
}

// Compare orders ports by device name, mlx5_2 before mlx5_10, then by number.
func (id PortID) Compare(other PortID) int {
	return cmp.Or(text.Compare(id.Device, other.Device), cmp.Compare(id.Number, other.Number))
}
