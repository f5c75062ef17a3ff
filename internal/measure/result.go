// Package measure is the vocabulary of probes: their kinds, their results, and
// the reasons why one gives none. It does no I/O.
package measure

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
	Write Sample `json:"write"`
	Read  Sample `json:"read"`
	// Packets is an upper bound on the packets that the probe made either end
	// send and receive, warm-up and acknowledgements included.
	Packets uint64 `json:"packets"`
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
