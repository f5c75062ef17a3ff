package sysfs

import (
	"strings"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/tree"
)

// signalCache spares most scrapes the many firmware commands behind these counts.
type signalCache struct {
	signals []host.Signal
	read    time.Time
}

// signal gives the physical layer's counts of an interface, or of each member of a bond.
func (r *netdevReader) signal(netdev *host.Netdev, layer link.Layer, now time.Time) []host.Signal {
	if now.Sub(r.signals.read) < slowInterval || netdev.PortName.Representor() {
		return r.signals.signals
	}
	var signals []host.Signal
	add := func(member, name string, counters []host.Counter) {
		if layer == link.Ethernet {
			counters = append(r.namedCounts(tree.FECDir+"/"+name), counters...)
		}
		signals = append(signals, host.Signal{Member: member, Counters: counters})
	}
	for _, member := range netdev.Members {
		add(member.Name, member.Name, r.namedCounts(tree.EthtoolDir+"/"+member.Name))
	}
	switch {
	case len(netdev.Members) > 0:
	case layer == link.Ethernet:
		add("", r.name, netdev.Statistics)
	default:
		add("", r.name, r.namedCounts(tree.EthtoolDir+"/"+r.name))
	}
	r.signals = signalCache{signals, now}
	return signals
}

// namedCounts reads a file of "name value" lines.
func (s *source) namedCounts(path string) (counters []host.Counter) {
	lines, _ := tree.ReadText(s.tree, path) // Most drivers have none.
	for line := range strings.Lines(lines) {
		name, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
		if value := parseDecimal([]byte(digits)); value.OK {
			counters = append(counters, host.Counter{Name: name, Value: value.Value})
		}
	}
	return counters
}
