package probe

import (
	"cmp"
	"errors"
	"fmt"
)

// Reason says why a probe gave no result. It is a label value and part of the
// peer API.
type Reason string

// The reasons, by class.
const (
	Busy        Reason = "busy"
	Inhibited   Reason = "inhibited"
	InSession   Reason = "in_session"
	RateLimited Reason = "rate_limited"
	Overlapped  Reason = "overlapped"
	Starved     Reason = "starved"

	NoRail      Reason = "no_rail"
	NoPartition Reason = "no_partition"
	NoAddress   Reason = "no_address"
	NoVerbs     Reason = "no_verbs"
	Unsupported Reason = "unsupported"
	Disabled    Reason = "disabled"
	Self        Reason = "self"

	PeerDown     Reason = "peer_down"
	Unauthorized Reason = "unauthorized"
	Protocol     Reason = "protocol"
	Memlock      Reason = "memlock"
	Resources    Reason = "resources"
	Implausible  Reason = "implausible"
	Canceled     Reason = "canceled"

	Unreachable Reason = "unreachable"
)

// Reasons lists every reason.
func Reasons() []Reason {
	return []Reason{
		Busy, Inhibited, InSession, RateLimited, Overlapped, Starved,
		NoRail, NoPartition, NoAddress, NoVerbs, Unsupported, Disabled, Self,
		PeerDown, Unauthorized, Protocol, Memlock, Resources, Implausible, Canceled,
		Unreachable,
	}
}

// Class says what a reason means for the path.
type Class int

// The classes.
const (
	// Yield is a skip: one end is in use, and the probe can be made later.
	Yield Class = iota
	// Unsuited is a skip: these two ends cannot probe each other.
	Unsuited
	// Exporter is a failure of an exporter or its host. It says nothing about the fabric.
	Exporter
	// Broken is a failure of the path between two working exporters.
	Broken
)

// Class returns the reason's class.
func (r Reason) Class() Class {
	switch r {
	case Busy, Inhibited, InSession, RateLimited, Overlapped, Starved:
		return Yield
	case NoRail, NoPartition, NoAddress, NoVerbs, Unsupported, Disabled, Self:
		return Unsuited
	case Unreachable:
		return Broken
	default:
		return Exporter
	}
}

// Skip reports whether the probe counts as skipped rather than failed.
func (r Reason) Skip() bool { return r.Class() == Yield || r.Class() == Unsuited }

// ForJob reports whether the probe was skipped because a job had the port or the host.
func (r Reason) ForJob() bool { return r == Busy || r == Inhibited }

// Error is a probe's error with its reason.
type Error struct {
	Reason Reason
	// Remote is true when it is the peer that declined or failed.
	Remote bool
	Err    error
}

func (e *Error) Error() string {
	if e.Remote {
		return "the peer says: " + e.Err.Error()
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf is fmt.Errorf with a reason.
func Errorf(reason Reason, format string, args ...any) error {
	return &Error{Reason: reason, Err: fmt.Errorf(format, args...)}
}

// ReasonOf returns the reason of an error, or "" for nil. An error that carries
// none is not held against the fabric.
func ReasonOf(err error) Reason {
	if err == nil {
		return ""
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Reason
	}
	return Resources
}

// ExporterDown reports whether the peer's exporter could not be talked to, which affects all of its ports.
func (r Reason) ExporterDown() bool { return r == PeerDown || r == Unauthorized || r == Protocol }

var reasonWords = map[Reason]string{
	Busy:         "a job was using the port",
	Inhibited:    "a job has claimed the host",
	InSession:    "another probe was running",
	RateLimited:  "the peer had had its share of probes",
	Overlapped:   "other traffic overlapped it",
	Starved:      "an exporter was kept off the CPU",
	NoRail:       "the peer has no port on this rail",
	NoPartition:  "the ports share no partition",
	NoAddress:    "the ports have no address in common",
	NoVerbs:      "verbs do not work",
	Unsupported:  "this kind of device cannot be probed",
	Disabled:     "the config allows only latency probes",
	Self:         "the peer is this host",
	PeerDown:     "the peer's exporter does not answer",
	Unauthorized: "the peer refuses the token or certificate",
	Protocol:     "the peer's answer was not understood",
	Memlock:      "the locked-memory limit is too low",
	Resources:    "an exporter ran out of resources",
	Implausible:  "the result cannot be true",
	Canceled:     "it was interrupted",
	Unreachable:  "no data got through",
}

// Words is the reason as a clause for a message. An unknown reason from a newer peer is returned as it is.
func (r Reason) Words() string { return cmp.Or(reasonWords[r], string(r)) }
