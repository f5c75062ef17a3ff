package node

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// Drains is what the history keeps for the drain command.
type Drains struct {
	// Last is when the last drain began. A scheduler that gives another time holds one that this history has not seen.
	Last time.Time `json:"last,omitzero"`
	// Returns are those of the last day.
	Returns []Return `json:"returns,omitempty"`
}

// Return is when the node went back into service after a port's fault that only traffic shows. Such an incident
// closes on an idle node whether or not the port was repaired.
type Return struct {
	Port host.PortID `json:"at"`
	Time time.Time   `json:"time"`
}
