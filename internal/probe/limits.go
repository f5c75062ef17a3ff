package probe

import (
	"time"
)

// Mode says which probes a port takes part in.
type Mode string

// The probe modes.
const (
	ModeAll     Mode = "all"
	ModeLatency Mode = "latency"
	ModeOff     Mode = "off"
)

// Limits are the thresholds that the config declares for a port's paths. A
// zero field means the default.
type Limits struct {
	// MinBandwidth is in bytes per second.
	MinBandwidth    float64       `json:"min_bytes_per_second,omitempty"`
	MaxWriteLatency time.Duration `json:"max_write_latency_ns,omitempty"`
	MaxReadLatency  time.Duration `json:"max_read_latency_ns,omitempty"`
}
