// Package probe is the vocabulary of probes: their kinds, their results and limits, and the reasons why one
// gives none. It grades one path, and does no I/O.
package probe

import (
	"math"
	"time"
)

// Transport is what a probe travels over.
type Transport string

// The transports.
const (
	RDMA Transport = "rdma"
	TCP  Transport = "tcp"
)

// Kind is what a probe measures.
type Kind string

// The kinds.
const (
	Bandwidth Kind = "bandwidth"
	Latency   Kind = "latency"
	// Burst is a few short transfers at the end of a latency session. It has no session of its own.
	Burst Kind = "burst"
)

// Sample is the outcome of one operation. Only its Kind's fields are set, and
// the zero Sample was not measured.
type Sample struct {
	BytesPerSecond float64       `json:"bytes_per_second,omitempty"`
	Median         time.Duration `json:"median_ns,omitempty"`
	P99            time.Duration `json:"p99_ns,omitempty"`
}

// Result is one measurement of a path.
type Result struct {
	Write Sample      `json:"write"`
	Read  Sample      `json:"read"`
	Burst BurstResult `json:"burst,omitzero"`
	// Packets is an upper bound on the packets that the probe made either end
	// send and receive, warm-up and acknowledgements included.
	Packets uint64 `json:"packets"`
}

// BurstResult is the burst that rode on a latency probe.
type BurstResult struct {
	// Write and Read are the fastest transfers, in bytes per second; 0 if one stalled.
	Write float64 `json:"write,omitempty"`
	Read  float64 `json:"read,omitempty"`
	// Took is how long all of the burst's transfers occupied the port.
	Took time.Duration `json:"took_ns,omitempty"`
}

// Result is the burst as a measurement of bandwidth. One transfer is too short
// to time exactly, so it is cut to the path's ceiling, unless that is 0.
func (b BurstResult) Result(ceiling float64) Result {
	if ceiling > 0 {
		b.Write = min(b.Write, ceiling)
		b.Read = min(b.Read, ceiling)
	}
	return Result{Write: Sample{BytesPerSecond: b.Write}, Read: Sample{BytesPerSecond: b.Read}}
}

// Check refuses a result that cannot be true. wire is the rate of the slower
// end in bytes per second, or 0 when it is unknown.
func (r Result) Check(kind Kind, transport Transport, wire float64) error {
	if kind == Latency {
		if r.Write.Median <= 0 || transport == RDMA && r.Read.Median <= 0 {
			return Errorf(Implausible, "measured a latency of zero")
		}
		return nil
	}
	for _, rate := range [...]float64{r.Write.BytesPerSecond, r.Read.BytesPerSecond} {
		if !(rate > 0) || math.IsInf(rate, 0) {
			return Errorf(Implausible, "measured %g bytes per second", rate)
		}
		if wire > 0 && rate > wire {
			return Errorf(Implausible, "measured %.4g bytes per second on a wire that carries %.4g", rate, wire)
		}
	}
	return nil
}
