package sysfs

import (
	"slices"
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// signal gives the physical layer's counts of an interface, or of each member of a bond.
func (r *netdevReader) signal(netdev *host.Netdev, layer link.Layer, now time.Time) []host.Signal {
	if netdev.PortName.Representor() {
		return nil
	}
	if r.signals == nil {
		r.signals = new(backgroundValue[[]host.Signal])
	}
	own := r.name
	members := netdev.Members
	statistics := netdev.Statistics
	return r.signals.get(r.source, now, func(files *source) (signals []host.Signal) {
		switch {
		case layer != link.Ethernet:
			return []host.Signal{{Counters: files.namedCounts(tree.EthtoolDir + "/" + own)}}
		case len(members) == 0:
			return []host.Signal{{Counters: append(files.namedCounts(tree.FECDir+"/"+own), statistics...)}}
		}
		for _, member := range members {
			counters := slices.Concat(files.namedCounts(tree.FECDir+"/"+member.Name),
				files.namedCounts(tree.EthtoolDir+"/"+member.Name))
			signals = append(signals, host.Signal{Member: member.Name, Counters: counters})
		}
		return signals
	})
}

// namedCounts reads a file of "name value" lines.
func (s *source) namedCounts(path string) []host.Counter {
	lines, _ := tree.ReadText(s.tree, path) // Most drivers have none.
	return parseCounts(lines)
}

func parseCounts(lines string) (counters []host.Counter) {
	for line := range strings.Lines(lines) {
		name, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
		if value := parseDecimal([]byte(digits)); value.OK {
			counters = append(counters, host.Counter{Name: name, Value: value.Value})
		}
	}
	return counters
}
