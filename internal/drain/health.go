// Package drain takes a node out of service for a critical incident, and puts it back. One policy serves every
// scheduler, and the package itself does no I/O.
//
// The scheduler is the memory: a drain's reason is a Claim, which says what each port must be like again. The exporter
// gives the node's Health, and keeps a Note between checks, so that a sound node need not ask the scheduler.
package drain

import (
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Health is what the exporter knows of its node at one moment.
type Health struct {
	Now time.Time `json:"now"`
	// Running is how long the exporter has run. Waits are measured by it, so setting the clock changes none.
	Running time.Duration `json:"running_ns"`
	// Confirm is how long a part must be sound to close an incident.
	Confirm time.Duration `json:"confirm_ns"`
	// Incident describes the open critical incidents in one line. It is empty if there are none.
	Incident string `json:"incident,omitempty"`
	// Wants are what the ports of those incidents must be like again.
	Wants []Want `json:"wants,omitempty"`
	// Doubt says why the node cannot be called sound even without an incident. It is empty if nothing is in doubt.
	Doubt string `json:"doubt,omitempty"`
	// Ports are those that are present.
	Ports []Port `json:"ports,omitempty"`
	// Unproven are the problems that rest on time and that this exporter has yet to rule out, wherever they could be.
	Unproven []Unproven `json:"unproven,omitempty"`
	// MissingAccepted is when a person last accepted the lack of any adapter.
	MissingAccepted time.Time `json:"missing_accepted,omitzero"`
}

// Unproven is a problem that a port may have without the exporter knowing it yet.
type Unproven struct {
	Slot
	Kind problem.Kind `json:"problem"`
	// Lacks says what it would take to know.
	Lacks string `json:"lacks"`
}

// Slot names a port. The zero Slot is the TCP path that no RDMA port carries.
type Slot struct {
	ID host.PortID `json:"at"`
	// Address is the adapter's PCI address, if that is known. Unlike its name, it outlasts the loss of another adapter.
	Address string `json:"address,omitempty"`
}

func (s Slot) is(other Slot) bool {
	if s.Address != "" && other.Address != "" {
		return s.Address == other.Address && s.ID.Number == other.ID.Number
	}
	return s.ID == other.ID
}

// Port is a port as it is now.
type Port struct {
	Slot
	Active bool    `json:"active"`
	Gbps   float64 `json:"gbps"`
	// Declared is true if the config gives the port's rate, tolerates its state or makes it a side port.
	Declared bool `json:"declared,omitempty"`
	// Accepted is when a person last had it forgotten.
	Accepted time.Time `json:"accepted,omitzero"`
}

// Want is what a port must be like again: active, at Gbps or more, and proven free of Retests.
type Want struct {
	Slot
	Gbps float64 `json:"gbps"`
	// Traffic is true if the port's fault shows only while it carries traffic.
	Traffic bool `json:"traffic,omitempty"`
	// Retests are those of its problems that rest on time, sorted. A glance at the port does not show them.
	Retests []problem.Kind `json:"retests,omitempty"`
}

// NeedsTraffic holds for the problems that stop on an idle node, repaired or not.
func NeedsTraffic(kind problem.Kind) bool {
	return kind == problem.LinkErrors || kind == problem.LinkRetransmits || kind == problem.DeviceOverheating
}

// port returns nil for a port that is absent.
func (h *Health) port(slot Slot) *Port {
	if i := slices.IndexFunc(h.Ports, func(port Port) bool { return port.is(slot) }); i >= 0 {
		return &h.Ports[i]
	}
	return nil
}

// accepted reports whether a person has accepted a port, or its absence, since a time.
func (h *Health) accepted(slot Slot, since time.Time) bool {
	if port := h.port(slot); port != nil {
		return port.Accepted.After(since)
	}
	return h.MissingAccepted.After(since)
}

// Note is what one check leaves for the next. The exporter keeps it while it runs, and stores only Drains.
type Note struct {
	// For names the scheduler and the node that the rest is about.
	For string `json:"for,omitempty"`
	// Settled is true once the scheduler was seen to hold nothing of ours for this node.
	Settled bool `json:"settled,omitempty"`
	// Draining is true from just before a drain until that is known to be within the limit, or undone.
	Draining bool `json:"draining,omitempty"`
	// CalmSince is the first of the checks that have found no fault, and is 0 after one that did. NextCount is when
	// a node that the limit has held back may ask again. Both are values of Health.Running.
	CalmSince time.Duration `json:"calm_since_ns,omitempty"`
	NextCount time.Duration `json:"next_count_ns,omitempty"`
	// Said is the outcome of the last check.
	Said        string `json:"said,omitempty"`
	node.Drains `json:"drains,omitzero"`
}

// began reports whether this history has seen a drain begin.
func (n *Note) began(claim *Claim) bool { return n.Last.Equal(claim.Since) }
