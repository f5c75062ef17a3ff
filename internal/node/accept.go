package node

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/clock"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Acceptance is when a person last accepted a port as it was, by having it forgotten.
type Acceptance struct {
	// Port is zero for all adapters that were missing then.
	Port host.PortID `json:"at"`
	Time time.Time   `json:"time"`
}

// Accept ends the incidents of ports that a person has had forgotten, and of their adapters, unless they are still bad.
func (h *History) Accept(ports []PortHistory, now time.Time) {
	for i := range ports {
		part := ports[i].Part()
		h.Incidents.Accept(part)
		h.Incidents.Accept(incident.Part{Adapter: part.Adapter})
		h.noteAcceptance(ports[i].PortID, now)
	}
}

// AcceptMissing notes that a person has accepted the lack of any adapter, even of one that the history never knew,
// and of any Data Direct function.
func (h *History) AcceptMissing(now time.Time) {
	h.DataDirect = nil
	h.noteAcceptance(host.PortID{}, now)
}

func (h *History) noteAcceptance(at host.PortID, now time.Time) {
	h.Acceptances = slices.DeleteFunc(h.Acceptances, func(earlier Acceptance) bool { return earlier.Port == at })
	h.Acceptances = append(h.Acceptances, Acceptance{at, clock.Storable(now)})
}

// AcceptLosses ends the incidents that only a port's losses and errors keep open.
func (h *History) AcceptLosses(port *PortHistory) {
	h.Incidents.Accept(port.Part(), problem.LinkFlapping, problem.LinkErrors, problem.LinkRetransmits)
}

// AwaitsErrors reports whether an incident stays open until the port's errors are seen to have stopped.
func (h *History) AwaitsErrors(port *PortHistory) bool {
	return h.Incidents.Awaits(incident.Check{Part: port.Part(), Kind: problem.LinkErrors})
}
