package node_test

import (
	"fmt"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/host"
)

func TestABridgeThatHangsIsOneProblem(t *testing.T) {
	for _, wasSeen := range []bool{true, false} {
		s := newScene(t, ndrCards(5)...)
		for i := range 4 {
			s.device(i).BoardID, s.device(i).PCIAddress = "MT_0000001121", fmt.Sprintf("0000:0d:00.%d", i)
		}
		if wasSeen {
			s.want()
		}
		for i := range 5 {
			s.device(i).Responsive = false
			*s.port(i) = host.Port{ID: s.port(i).ID, Layer: s.port(i).Layer}
		}
		s.want("device_unresponsive mlx5_0", "device_unresponsive mlx5_4")
		s.says("NVLink bridge")
		s.Rules = []config.Rule{{Selector: devicesNamed("mlx5_0"), Ignore: true}}
		s.want("device_unresponsive mlx5_1", "device_unresponsive mlx5_4")
	}
}
