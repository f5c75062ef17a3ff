package probe

import "time"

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
