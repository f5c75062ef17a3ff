package probing

import (
	"net"
	"net/netip"
	"os"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor/machine"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/source/jobs"
)

// localHost implements mesh.Host.
type localHost struct {
	*machine.Machine
	*jobs.Source
	// subnets is nil where none is needed.
	subnets *subnets
}

// Ports lists those that may be probed, as of the latest verdict.
func (h localHost) Ports() (ports []engine.Port) {
	verdicts := h.Latest().Verdict.Ports
	for i := range verdicts {
		if verdict := &verdicts[i]; verdict.Probed() {
			ports = append(ports, engine.Port{
				ID: verdict.ID, Rail: verdict.Rail, Network: verdict.Network,
				Layer: verdict.Port.Layer, Rate: verdict.Port.Rate, Ceiling: verdict.Ceiling, Caveats: verdict.Caveats,
				Netdev: verdict.Port.Netdev.Name, Device: verdict.Device.Identity,
				Switch: verdict.Switches.IDs(), Subnet: h.subnets.of(verdict),
				LatencyOnly: verdict.Probes == probe.ModeLatency, Limits: verdict.Limits,
			})
		}
	}
	return ports
}

func (h localHost) Usable(port engine.Port) error {
	if h.Replay {
		return probe.Errorf(probe.NoVerbs, "%s is a device of a snapshot, not of this host", port.ID.Device)
	}
	return engine.Usable(port)
}

func (h localHost) Carrier(local netip.Addr) engine.Port {
	if local.IsValid() {
		if port := engine.Carrier(h.Ports(), local); port.ID != (host.PortID{}) {
			return port
		}
	}
	verdict := &h.Latest().Verdict
	return engine.Port{Limits: verdict.HostLimits, Switch: verdict.HostSwitches.IDs()}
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
