package problem

import (
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Place is a port, a device, a cable or a subnet.
type Place struct {
	Port  host.PortID
	Cable link.EndID
}

// Key tells one problem from all others.
type Key struct {
	Kind Kind
	Place
	subject string
}

// Key stays the same for as long as the problem lasts.
func (p *Problem) Key() Key { return Key{p.Kind, Place{p.Port, p.Cable}, p.Subject} }
