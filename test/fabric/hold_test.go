//go:build fabric

package fabric

import (
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestASweepersHoldCoversASwitchsCablesUntilItEnds(t *testing.T) {
	t.Parallel()
	f := fatTree(4, 3, 4)
	s := managed(t, f.String())
	s.run(0, "fabric", "links") // The hold is given before an exporter has ever run.
	contains(t, s.run(0, "hold", "1h", "spine-2"), "4 swept cables", `'switch="spine-2"'`)
	exporter := s.serve("--collector.fabric", "--fabric.interval=100ms", "--health.confirm=0s")
	equal(t, "held cables", 4, len(s.nextSweep(exporter).Raised("ib_fabric_hold")))

	s.do(`Unlink "spine-2"[2]`)
	s.do(`Unlink "spine-1"[3]`)
	opened := func(spine string, port int) func(harness.Metrics) error {
		return func(m harness.Metrics) error {
			return m.Is(1, "ib_fabric_incident", "cable="+f.end(spine, port), "problem=link_down")
		}
	}
	s.scrapeUntil(exporter, opened("spine-1", 3))
	equal(t, "incidents of the held cable", 0, len(s.nextSweep(exporter).Select("ib_fabric_incident", "cable="+f.end("spine-2", 2))))
	s.run(0, "hold", "0s", "spine-2")
	s.scrapeUntil(exporter, opened("spine-2", 2))
}
