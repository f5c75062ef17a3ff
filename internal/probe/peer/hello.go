package peer

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
)

// Hello is how either end introduces itself, on its own or at the start of a
// session. Times travel as ages, so that clocks need not agree.
type Hello struct {
	Node string `json:"node"`
	// Instance is random and lasts as long as the process. It tells a node that
	// it has called itself, or the same peer under two names.
	Instance string `json:"instance,omitempty"`
	// Entry is the sender's own entry in its peer list, once it has found it.
	Entry string `json:"entry,omitempty"`
	// Ports are the ports that the sender offers: all of them, or only the one
	// on the caller's Rail.
	Ports []Offer `json:"ports,omitempty"`

	// Introduced lists the entries that have lately asked about the group named in Introduce.
	Introduced []string `json:"introduced,omitempty"`

	// The remaining fields are set by callers only.

	// Dialed is the list entry that the caller used, from which the responder
	// may learn its own name.
	Dialed string `json:"dialed,omitempty"`
	// Rail, unless empty, is the only rail that the caller wants to hear of.
	Rail string `json:"rail,omitempty"`
	// Partner is true in a session with a peer that the caller probes every interval.
	Partner bool `json:"partner,omitempty"`
	// Extra is true in a session beyond the caller's schedule. Responders ration these.
	Extra bool `json:"extra,omitempty"`
	// Retest asks the responder to start a probe of this kind with the caller, on Rail. The responder does
	// so only if Entry is in its own peer list, and is a mate or a nearby peer.
	Retest probe.Kind `json:"retest,omitempty"`
	// Introduce names a group of ports on Rail, such as those of one switch. The caller joins it and asks for its
	// members.
	Introduce string `json:"introduce,omitempty"`
}

// Offer is a port that takes part in probes.
type Offer struct {
	Rail string      `json:"rail"`
	ID   host.PortID `json:"id"`
	// Declines is why a bandwidth probe would be declined now, or empty.
	Declines probe.Reason `json:"declines,omitempty"`
	// Loaded is true while a job runs on the host or traffic fills the port.
	Loaded bool `json:"loaded,omitempty"`
	// These are its standings as to slow results of each kind, and as to lost latency and bandwidth probes.
	Bandwidth Standing `json:"bandwidth,omitzero"`
	Latency   Standing `json:"latency,omitzero"`
	Burst     Standing `json:"burst,omitzero"`
	Loss      Standing `json:"loss,omitzero"`
	LargeLoss Standing `json:"large_loss,omitzero"`
	// Shown is what it usually reaches. It has up to MaxShown elements.
	Shown []Shown `json:"shown,omitempty"`
	// SpellAgo is how long ago a port of the rail was last slow for a while and recovered by itself, or 0 if none
	// lately was. Watched is for how long the rail's ports have looked out for that.
	SpellAgo time.Duration `json:"spell_ago_ns,omitempty"`
	Watched  time.Duration `json:"watched_ns,omitempty"`

	Switch link.SwitchIDs `json:"switch,omitzero"`
	Subnet string         `json:"subnet,omitempty"`
	Reach  blame.Reach    `json:"reach,omitzero"`
	// Callers counts the peers, other than the receiver, that have this port as a partner. FarCallers counts
	// those of them that are not its mates.
	Callers    int `json:"callers,omitempty"`
	FarCallers int `json:"far_callers,omitempty"`
}

// MaxShown is for how many different ceilings a port keeps what is usual. A rail seldom has more than two.
const MaxShown = 8

// Shown is what a port usually reaches on the paths that have one ceiling, in bytes per second; 0 where unknown.
type Shown struct {
	Ceiling   float64 `json:"ceiling"`
	Bandwidth float64 `json:"bandwidth,omitempty"`
	Burst     float64 `json:"burst,omitempty"`
}

// ShownAt is what the port usually reaches on paths with this ceiling.
func (o *Offer) ShownAt(ceiling float64) Shown {
	for _, shown := range o.Shown {
		if shown.Ceiling == ceiling {
			return shown
		}
	}
	return Shown{}
}

// Standing sums up a port's recent results as to one symptom.
type Standing struct {
	// LastGoodAgo is how long ago the port's latest good probe began, leaving out probes with the receiver
	// of this message. It is 0 if there has been none.
	LastGoodAgo time.Duration `json:"well_ago_ns,omitempty"`
	// Blamed is true while the port is blamed for the symptom.
	Blamed bool `json:"blamed,omitempty"`
	// Troubled is true while a port without mates has bad results with several peers.
	Troubled bool `json:"troubled,omitempty"`
	// SlowCount is how often the port has lately had it, leaving out probes with the receiver of this message.
	SlowCount probe.SlowCount `json:"record,omitzero"`
}

// Outcome is what the caller tells the responder of a finished session. The
// responder judges it by its own limits.
type Outcome struct {
	Result probe.Result `json:"result"`
	// Reason is empty when Result holds a measurement.
	Reason probe.Reason `json:"reason,omitempty"`
	// Crowded is true if other traffic at the caller's end may have slowed the burst.
	Crowded bool `json:"crowded,omitempty"`
	// Starved is true if either exporter was kept off the CPU.
	Starved bool `json:"starved,omitempty"`
}
