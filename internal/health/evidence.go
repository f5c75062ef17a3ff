package health

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// Evidence is what is known of a host at one moment, history aside.
type Evidence struct {
	Node string
	Now  time.Time
	Host *host.Host
	// Booting is true while links may still be coming up.
	Booting bool
	// Allows turns down the devices that are not looked at. They are not missing.
	Allows func(device string) bool
	Rules  []Rule
	// Cables holds the answers that are as recent as their link's last training.
	Cables map[host.PortID]Cable
	// Probing is true when the probes judge ports, and Blame is what they found.
	Probing bool
	Blame   []Problem
}

// ruleFor returns the first rule that matches, or one that declares nothing.
func (e *Evidence) ruleFor(port subject) *Rule {
	for i := range e.Rules {
		if rule := &e.Rules[i]; rule.matches(port) && matches(rule.Host, e.Node) {
			return rule
		}
	}
	return &Rule{}
}

func subjectOf(device *host.Device, port *host.Port) subject {
	return subject{id: port.ID, pciAddress: device.PCIAddress, boardID: device.BoardID, layer: port.Layer}
}
