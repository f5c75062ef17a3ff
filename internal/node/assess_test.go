package node_test

import (
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

func BenchmarkAssessEightPorts(b *testing.B) {
	for name, speed := range map[string]link.Speed{"healthy": link.NDR, "one slow": link.HDR} {
		b.Run(name, func(b *testing.B) {
			s := newScene(nil, ndrCards(8)...)
			s.step(0)
			s.train(0, speed)
			b.ReportAllocs()
			for b.Loop() {
				s.step(8 * time.Second)
			}
		})
	}
}
