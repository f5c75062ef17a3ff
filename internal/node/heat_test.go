package node_test

import (
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

func TestAHotDeviceThatStopsAnsweringIsStillHot(t *testing.T) {
	s := newScene(t, ndrCards(2)...)
	s.device(1).Temperatures = []host.Temperature{{Celsius: 110, Critical: host.Read(105.0)}}
	s.want("device_overheating mlx5_1")
	*s.device(1) = host.Device{Name: "mlx5_1"}
	s.want("device_overheating mlx5_1", "device_unresponsive mlx5_1")
}
