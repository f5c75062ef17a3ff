package probing

import (
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

// addressLifetime is how long an interface's address is believed without asking the kernel again.
const addressLifetime = time.Minute

// subnets names the subnets of ports.
type subnets struct {
	mu       sync.Mutex
	prefixes map[string]string
	since    time.Time
}

// of names the port's subnet by its network and its IP prefix or, on InfiniBand, the LID of its subnet
// manager. Two different subnets may get the same name. It is empty when unknown.
func (s *subnets) of(port *node.PortVerdict) string {
	if manager := port.Port.SMLID; port.Port.Layer == link.InfiniBand && manager.Value != 0 {
		return fmt.Sprintf("%s/%d", port.Network, manager.Value)
	}
	if s == nil || port.Port.Layer != link.Ethernet {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.since) > addressLifetime {
		s.prefixes = map[string]string{}
		s.since = time.Now()
	}
	prefix, known := s.prefixes[port.Port.Netdev.Name]
	if !known {
		prefix = prefixOf(port.Port.Netdev.Name)
		s.prefixes[port.Port.Netdev.Name] = prefix
	}
	if prefix == "" {
		return ""
	}
	return port.Network + "/" + prefix
}

// prefixOf returns the prefix of an interface's first routable address. The kernel lists IPv4 first.
func prefixOf(name string) string {
	device, err := net.InterfaceByName(name)
	if err != nil {
		return ""
	}
	addresses, _ := device.Addrs() // An interface that has just gone has no address.
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().IsGlobalUnicast() {
			return prefix.Masked().String()
		}
	}
	return ""
}
