package probe

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Evidence is a copy of all that a node knows of its probes. Text that came from
// peers is printable already. A zero time means never.
type Evidence struct {
	Time      time.Time `json:"time"`
	Transport Transport `json:"transport"`
	// AnswersOnly is true for a node that has no peer list, and so starts no probe.
	AnswersOnly bool `json:"answers_only,omitempty"`
	// Starting is true until the node has been given the blames from before its restart.
	Starting bool `json:"-"`
	// Excerpt is true if the ports, the counts and the healthy paths have been left out.
	Excerpt bool `json:"excerpt,omitempty"`
	// Interval and LatencyInterval are how often each path is due.
	Interval        time.Duration `json:"interval_ns"`
	LatencyInterval time.Duration `json:"latency_interval_ns"`
	// Peers is the number of entries in the peer list, this node's included.
	Peers int `json:"peers"`
	// Entry is this node's own entry in the list, or empty until it is found.
	Entry string `json:"entry,omitempty"`
	// PeerSources are sorted by type.
	PeerSources []PeerSource `json:"peer_sources,omitempty"`
	// Inhibited is true while a job has claimed the host.
	Inhibited bool `json:"inhibited,omitempty"`
	// Ports are the local ports that take part, sorted.
	Ports []Port `json:"ports,omitempty"`
	// Paths are sorted by local port, then by peer. No two have the same ends.
	Paths     []Path         `json:"paths,omitempty"`
	Unreached UnreachedPeers `json:"unreached,omitzero"`
	Blames    []Blame        `json:"blames,omitempty"`
	// Counts are sorted by port. They outlive their ports.
	Counts []Count `json:"counts,omitempty"`
	// Recent are the latest probes that this node started, newest first. Of
	// latency probes, it holds only those that were not good.
	Recent []Attempt `json:"recent,omitempty"`
}

// PeerSource is how the refreshes of the peer files, or of the DNS names, have gone.
type PeerSource struct {
	Type     string `json:"type" anonymize:"keep"`
	Failures uint64 `json:"failures"`
	Failing  bool   `json:"failing"`
}

// Link is how a local link ran when it was probed. Results hold only while it still does.
type Link struct {
	Rate link.Rate `json:"rate"`
	// Ceiling is in bytes per second.
	Ceiling float64 `json:"ceiling"`
}

// Port is one local port. On TCP its ID is that of the RDMA port that
// carries the route, else zero.
type Port struct {
	ID   host.PortID `json:"at"`
	Rail string      `json:"rail" anonymize:"keep"`
	Link Link        `json:"link"`
	// Unusable is why the port cannot be probed at all, or empty.
	Unusable Reason `json:"unusable,omitempty"`
	// Untested is true for a port that has only lately joined in, and has yet to pass each kind of probe.
	Untested bool `json:"untested,omitempty"`
	// Partners is the number of live peers that it starts paths to, and Callers
	// the number that have lately started paths to it.
	Partners int `json:"partners"`
	Callers  int `json:"callers"`
	// Switch is the id of its switch, if known, and Mates how many other ports of that it knows.
	Switch string `json:"switch,omitempty"`
	Mates  int    `json:"mates,omitempty"`
	// Strangers is how many peers the port passes over because they seem to be on another network: it has
	// never reached them, although both ends reach other peers or their subnets differ.
	Strangers int `json:"strangers,omitempty"`
	// Busy is true while other traffic keeps bandwidth probes off the port.
	Busy bool `json:"busy,omitempty"`
	// Packets is an upper bound on the packets that finished probes have sent and received on the port.
	// Streaming is true while a bandwidth probe is under way, whose packets are not yet included.
	Packets   uint64 `json:"-"`
	Streaming bool   `json:"-"`
	// BestWrite and BestRead are the best of the last round with anyone, in
	// bytes per second; 0 when there is none.
	BestWrite float64 `json:"best_write,omitempty"`
	BestRead  float64 `json:"best_read,omitempty"`
	// ConfirmedWrite and ConfirmedRead are the best of its last several rounds
	// that met the limits, with peers that can fill it, so that
	// one noisy result cannot set them; 0 until there are enough.
	ConfirmedWrite float64 `json:"confirmed_write,omitempty"`
	ConfirmedRead  float64 `json:"confirmed_read,omitempty"`
	// Low is true if either is far below the ceiling, and neither the config nor a caveat explains that.
	Low bool `json:"low,omitempty"`
	// BurstWrite and BurstRead are its best bursts of the last interval; 0 when there was none.
	BurstWrite float64  `json:"burst_write,omitempty"`
	BurstRead  float64  `json:"burst_read,omitempty"`
	Bandwidth  Activity `json:"bandwidth"`
	Latency    Activity `json:"latency"`
}

// Activity is when a port last took part in one kind of probe.
type Activity struct {
	// Measured is its last successful probe, started or answered, with anyone.
	Measured time.Time `json:"measured,omitzero"`
	// Attempted is its last turn, whether it was run, failed or skipped.
	Attempted time.Time `json:"attempted,omitzero"`
}

// Path is one local port's path to one partner's port.
type Path struct {
	Port host.PortID `json:"at"`
	Rail string      `json:"rail" anonymize:"keep"`
	Link Link        `json:"link"`
	// Peer is the partner's node name, and Address its entry in the peer list.
	Peer     string      `json:"peer"`
	Address  string      `json:"address"`
	PeerPort host.PortID `json:"peer_port"`
	// Switch and PeerSwitch are the ids of its ends' switches; empty where unknown.
	Switch     string `json:"switch,omitempty"`
	PeerSwitch string `json:"peer_switch,omitempty"`
	// Ceiling is in bytes per second; 0 when unknown, and on TCP.
	Ceiling float64 `json:"ceiling,omitempty"`
	// Limits are the thresholds in force. A zero field is not checked.
	Limits Limits `json:"limits,omitzero"`
	// Bad is true when either kind was slow or failing twice running. BadFor is then how long that has been so.
	// It is also true while the path is Lossy: it loses some of its probes.
	Bad       bool          `json:"bad"`
	Lossy     bool          `json:"lossy,omitempty"`
	BadFor    time.Duration `json:"bad_for_ns,omitempty"`
	Bandwidth PathResult    `json:"bandwidth"`
	Latency   PathResult    `json:"latency"`
}

// PathResult is the state of one kind of probe on a path.
type PathResult struct {
	// Result is zero when there is none, or it was withdrawn or has expired.
	Result Result `json:"result,omitzero"`
	// Grade is the verdict on the last probe that was not skipped.
	Grade Grade `json:"grade"`
	// LastRun is the last probe that was not skipped; it was a success if it
	// equals LastSuccess, which is also the time of Result.
	LastRun     time.Time `json:"last_run,omitzero"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	// FailingSince is the first of the failures since the last success.
	FailingSince time.Time `json:"failing_since,omitzero"`
	// Reason and Error say why the latest attempt, skips included, gave no
	// result. They are empty if it gave one.
	Reason Reason `json:"reason,omitempty"`
	Error  string `json:"error,omitempty" anonymize:"drop"`
	// NextTry is set while no probe is sent, because the peer's exporter could not be talked to.
	NextTry time.Time `json:"next_try,omitzero"`
}

// Succeeded reports whether the last probe that was not skipped gave a result.
func (r PathResult) Succeeded() bool { return !r.LastRun.IsZero() && r.LastRun.Equal(r.LastSuccess) }

// UnreachedPeers are those that would be partners if their exporters let them.
type UnreachedPeers struct {
	// Refusing counts those that refuse the credentials, and Down the rest.
	Refusing int `json:"refusing,omitempty"`
	Down     int `json:"down,omitempty"`
	// Listed are the first few, with those that refuse before the rest.
	Listed []UnreachedPeer `json:"listed"`
}

// UnreachedPeer is one entry of the peer list.
type UnreachedPeer struct {
	Address string    `json:"address"`
	Since   time.Time `json:"since,omitzero"`
	Reason  Reason    `json:"reason"`
	Error   string    `json:"error,omitempty" anonymize:"drop"`
}

// Count is how often the probes of one kind that a port started ended one way.
type Count struct {
	Port host.PortID `json:"at"`
	Kind Kind        `json:"kind"`
	// Reason is empty for successes.
	Reason Reason `json:"reason,omitempty"`
	Total  uint64 `json:"total"`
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
	Time    time.Time   `json:"time"`
	Kind    Kind        `json:"kind"`
	Purpose Purpose     `json:"purpose"`
	Port    host.PortID `json:"at"`
	// Peer is the node name, or the list entry of a peer that has not answered.
	Peer   string `json:"peer"`
	Result Result `json:"result,omitzero"`
	Grade  Grade  `json:"grade"`
	// Reason and Error are empty when Result holds a measurement.
	Reason Reason `json:"reason,omitempty"`
	Error  string `json:"error,omitempty" anonymize:"drop"`
}
