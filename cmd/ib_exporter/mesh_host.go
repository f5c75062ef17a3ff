package main

import (
	"net"
	"net/netip"
	"os"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// meshHost implements mesh.Host.
type meshHost struct {
	*machine
	*mesh.InhibitDir
}

func (h meshHost) Ports() []probe.Port { return h.monitor.ProbePorts() }

func (h meshHost) Packets(id host.PortID) (uint64, bool) { return h.monitor.Packets(id) }

func (h meshHost) Usable(port probe.Port) error {
	if h.replay {
		return probe.Errorf(probe.NoVerbs, "%s is a device of a snapshot, not of this host", port.ID.Device)
	}
	return probe.Usable(port)
}

func (h meshHost) Carrier(local netip.Addr) probe.Port {
	if local.IsValid() {
		if port := probe.Carrier(h.Ports(), local); port.ID != (host.PortID{}) {
			return port
		}
	}
	return probe.Port{Limits: h.monitor.HostLimits()}
}

// hostAliases are the names and addresses that a peer list may have for this
// host. They are only hints, so one that cannot be read is left out.
func hostAliases(listenAddress string) []string {
	aliases := []string{"localhost"}
	if name, err := os.Hostname(); err == nil {
		aliases = append(aliases, name)
	}
	bound, _, _ := net.SplitHostPort(listenAddress)
	if ip, err := netip.ParseAddr(bound); bound != "" && (err != nil || !ip.IsUnspecified()) {
		return append(aliases, bound)
	}
	networks, _ := net.InterfaceAddrs()
	for _, network := range networks {
		if prefix, err := netip.ParsePrefix(network.String()); err == nil {
			aliases = append(aliases, prefix.Addr().String())
		}
	}
	return aliases
}
