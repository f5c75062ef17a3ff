// Package rack judges what `probe --hosts` has measured, and says which tests are still needed. It does no I/O.
package rack

import (
	"cmp"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// Rack is all that `probe --hosts` has found out about the hosts that it was given.
type Rack struct {
	Transport probe.Transport
	Hosts     []Host
	// Ports are sorted by host.
	Ports []Port
	// Tests are in the order of their rounds.
	Tests []PairTest
	// WithinSwitches is true if no path may leave a switch.
	WithinSwitches bool
	// BurnIn is nil without one.
	BurnIn      *BurnIn
	Interrupted bool
}

// Host is one entry of the list.
type Host struct {
	// Entry is the host's address in --hosts, and Name is its node name. Name is empty if no
	// exporter answered, and includes the entry if two hosts have the same name.
	Entry, Name string
	// Reason and Error say why it takes no part.
	Reason probe.Reason
	Error  string
	// Problems are those that its exporter had open when the run began.
	Problems []probe.HostProblem
}

// Port is a port of Hosts[Host]. Its Declines and Obstacle are the latest that were heard.
type Port struct {
	Host int
	probe.InventoryPort
}

// Available reports whether a port can be given a probe.
func (r *Rack) Available(port int) bool {
	p := &r.Ports[port]
	return !p.Off && !p.Down && p.Declines == "" && r.Hosts[p.Host].Reason == ""
}

// PortName reads like "gpu002 mlx5_3 port 1".
func (r *Rack) PortName(port int) string {
	return text.Join(" ", r.hostName(port), r.Ports[port].ID.String())
}

func (r *Rack) hostName(port int) string { return r.Hosts[r.Ports[port].Host].Name }

func (r *Rack) relation(a, b int) link.Relation {
	return r.Ports[a].Switch.RelationTo(r.Ports[b].Switch)
}

// switchKey tells a rail's switches apart. A declared name may stand for one switch on each rail.
type switchKey struct{ rail, id string }

func (r *Rack) switchOf(port int) switchKey {
	return switchKey{r.Ports[port].Rail, r.Ports[port].Switch.ID()}
}

// SwitchName is empty if the port's switch is not known.
func (r *Rack) SwitchName(port int) string {
	return cmp.Or(r.Ports[port].SwitchName, r.Ports[port].Switch.ID())
}

// PairTest is a probe from each of two ports to the other, or from the one that can call.
type PairTest struct {
	// Ends are indexes into the rack's Ports.
	Ends  [2]int
	Round int
	// Alone is true if no other test that may cross switches ran on its rail meanwhile.
	Alone bool
	// Sent is the lowest bandwidth that each end sent with, in bytes per second; 0 if only latency was measured.
	Sent [2]float64
	// WriteLatency and ReadLatency are each the higher of the two probes' medians.
	WriteLatency, ReadLatency time.Duration
	// Reason and Error say why it has no figures.
	Reason probe.Reason
	Error  string
}

// Add records the result of the probe that Ends[caller] made.
func (t *PairTest) Add(caller int, result probe.Result) {
	t.Sent[caller] = probe.PathCeiling(t.Sent[caller], result.Write.BytesPerSecond)
	t.Sent[1-caller] = probe.PathCeiling(t.Sent[1-caller], result.Read.BytesPerSecond)
	t.WriteLatency = max(t.WriteLatency, result.Write.Median)
	t.ReadLatency = max(t.ReadLatency, result.Read.Median)
}

func (t *PairTest) other(port int) int { return t.Ends[0] + t.Ends[1] - port }

// PortFigures are a test as one of its ports saw it. Bandwidths are in bytes per second.
type PortFigures struct {
	// Peer is an index into the rack's Ports.
	Peer                      int
	Send, Receive             float64
	WriteLatency, ReadLatency time.Duration
}

func (t *PairTest) figuresOf(port int) *PortFigures {
	figures := &PortFigures{t.other(port), t.Sent[0], t.Sent[1], t.WriteLatency, t.ReadLatency}
	if port == t.Ends[1] {
		figures.Send, figures.Receive = figures.Receive, figures.Send
	}
	return figures
}

// Bandwidth is that of the slower direction. f may be nil.
func (f *PortFigures) Bandwidth() float64 {
	if f == nil {
		return 0
	}
	return min(f.Send, f.Receive)
}

func (f *PortFigures) result() probe.Result {
	return probe.Result{
		Write: probe.Sample{BytesPerSecond: f.Send, Median: f.WriteLatency},
		Read:  probe.Sample{BytesPerSecond: f.Receive, Median: f.ReadLatency},
	}
}
