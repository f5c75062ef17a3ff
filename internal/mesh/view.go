package mesh

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// View is a copy of all that a node knows of its probes. Text that came from
// peers is printable already. A zero time means never.
type View struct {
	Time      time.Time
	Transport probe.Transport
	// Interval and LatencyInterval are how often each path is due.
	Interval, LatencyInterval time.Duration
	// Peers is the number of entries in the peer list, this node's included.
	Peers int
	// Entry is this node's own entry in the list, or empty until it is found.
	Entry string
	// Inhibited is true while the inhibit directory holds a file.
	Inhibited bool
	// Ports are the local ports that take part, sorted.
	Ports []PortView
	// Paths are sorted by local port, then by peer. No two have the same ends.
	Paths []PathView
	// Counts are sorted by port. They outlive their ports.
	Counts []Count
	// Recent are the latest probes that this node started, newest first. Of
	// latency probes, it holds only those that were not good.
	Recent []Attempt
}

// PortView is one local port. On TCP its ID is that of the RDMA port that
// carries the route, else zero.
type PortView struct {
	ID   host.PortID
	Rail string
	// Partners is the number of live peers that it starts paths to, and Callers
	// the number that have lately started paths to it.
	Partners, Callers int
	// Busy is true while other traffic keeps bandwidth probes off the port.
	Busy bool
	// BestWrite and BestRead are the best of the last round with anyone, in
	// bytes per second; 0 when there is none.
	BestWrite, BestRead float64
	Bandwidth, Latency  Activity
}

// Activity is when a port last took part in one kind of probe.
type Activity struct {
	// Measured is its last successful probe, started or answered, with anyone.
	Measured time.Time
	// Attempted is its last turn, whether it was run, failed or skipped.
	Attempted time.Time
}

// PathView is one local port's path to one partner's port.
type PathView struct {
	Port host.PortID
	Rail string
	// Peer is the partner's node name, and Address its entry in the peer list.
	Peer, Address string
	PeerPort      host.PortID
	// Ceiling is in bytes per second; 0 when unknown, and on TCP.
	Ceiling float64
	// Limits are the thresholds in force. A zero field is not checked.
	Limits health.Limits
	// Bad is true when either kind was slow or failing twice running.
	Bad                bool
	Bandwidth, Latency Latest
}

// Latest is the state of one kind of probe on a path.
type Latest struct {
	// Result is zero when there is none, or it was withdrawn or has expired.
	Result probe.Result
	// Grade is the verdict on the last probe that was not skipped.
	Grade health.Grade
	// Shortfall says which of Result's figures miss their limits, if any.
	Shortfall string
	// LastRun is the last probe that was not skipped; it was a success if it
	// equals LastSuccess, which is also the time of Result.
	LastRun, LastSuccess time.Time
	// Reason and Error say why the latest attempt, skips included, gave no
	// result. They are empty if it gave one.
	Reason probe.Reason
	Error  string
}

// Succeeded reports whether the last probe that was not skipped gave a result.
func (l Latest) Succeeded() bool { return !l.LastRun.IsZero() && l.LastRun.Equal(l.LastSuccess) }

// Count is how often the probes of one kind that a port started ended one way.
type Count struct {
	Port host.PortID
	Kind probe.Kind
	// Reason is empty for successes.
	Reason probe.Reason
	Total  uint64
}

// Purpose is why a probe was started.
type Purpose string

// The purposes.
const (
	// Scheduled is a partner's regular turn.
	Scheduled Purpose = "scheduled"
	// StandIn is a probe with an idle peer in place of busy or bad partners.
	StandIn Purpose = "stand-in"
	// Retest confirms or clears a bad result.
	Retest Purpose = "retest"
)

// Attempt is one probe that this node started or skipped.
type Attempt struct {
	Time    time.Time
	Kind    probe.Kind
	Purpose Purpose
	Port    host.PortID
	// Peer is the node name, or the list entry of a peer that has not answered.
	Peer   string
	Result probe.Result
	Grade  health.Grade
	// Reason and Error are empty when Result holds a measurement.
	Reason probe.Reason
	Error  string
}
