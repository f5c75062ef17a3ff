package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/mesh"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// Path is one local port's path to a partner. Rates are in bytes per second.
type Path struct {
	Place
	Rail       string          `json:"rail,omitempty"`
	Transport  probe.Transport `json:"transport"`
	Peer       string          `json:"peer"`
	PeerDevice string          `json:"peer_device"`
	PeerPort   int             `json:"peer_port"`
	// Bad is true when it was slow or failing twice running, whoever is to blame.
	Bad             bool    `json:"bad"`
	Ceiling         float64 `json:"ceiling_bytes_per_second,omitempty"`
	MinBandwidth    float64 `json:"min_bytes_per_second,omitempty"`
	MaxWriteLatency float64 `json:"max_write_latency_seconds,omitempty"`
	MaxReadLatency  float64 `json:"max_read_latency_seconds,omitempty"`
	Bandwidth       Outcome `json:"bandwidth"`
	Latency         Outcome `json:"latency"`
}

func (p *Path) peerPlace() Place { return Place{p.PeerDevice, p.PeerPort} }

// Outcome is how one kind of probe went.
type Outcome struct {
	Grade health.Grade `json:"grade"`
	Write Sample       `json:"write,omitzero"`
	Read  Sample       `json:"read,omitzero"`
	// Age is in seconds, by the clock of the host that measured.
	Age       *float64 `json:"age_seconds,omitempty"`
	Shortfall string   `json:"shortfall,omitempty"`
	// Reason and Error say why the latest attempt gave no result.
	Reason probe.Reason `json:"reason,omitempty"`
	Error  string       `json:"error,omitempty"`
}

// Sample is what one operation measured.
type Sample struct {
	BytesPerSecond float64 `json:"bytes_per_second,omitempty"`
	Median         float64 `json:"median_seconds,omitempty"`
	P99            float64 `json:"p99_seconds,omitempty"`
}

// Attempt is one probe that the host started or skipped.
type Attempt struct {
	Place
	Peer    string       `json:"peer"`
	Kind    probe.Kind   `json:"kind"`
	Purpose mesh.Purpose `json:"purpose"`
	Outcome
}

// AddProbes adds what a running exporter has measured.
func (h *Host) AddProbes(view mesh.View) {
	for _, path := range view.Paths {
		h.Paths = append(h.Paths, Path{
			Place: Place(path.Port), Rail: path.Rail, Transport: view.Transport, Bad: path.Bad,
			Peer: path.Peer, PeerDevice: path.PeerPort.Device, PeerPort: path.PeerPort.Number,
			Ceiling: path.Ceiling, MinBandwidth: path.Limits.MinBandwidth,
			MaxWriteLatency: path.Limits.MaxWriteLatency.Seconds(), MaxReadLatency: path.Limits.MaxReadLatency.Seconds(),
			Bandwidth: latestOutcome(path.Bandwidth, view.Time), Latency: latestOutcome(path.Latency, view.Time),
		})
	}
	for _, attempt := range view.Recent {
		h.Recent = append(h.Recent, Attempt{Place(attempt.Port), attempt.Peer, attempt.Kind, attempt.Purpose, Outcome{
			Grade: cmp.Or(attempt.Grade, health.GradeUnknown), Write: sampleOf(attempt.Result.Write), Read: sampleOf(attempt.Result.Read),
			Age: age(attempt.Time, view.Time), Reason: attempt.Reason, Error: attempt.Error,
		}})
	}
	if len(view.Paths) == 0 {
		h.Notes = append(h.Notes, fmt.Sprintf("No path has been measured yet. The peer list has %s.", counted(view.Peers, "host")))
	}
	if view.Inhibited {
		h.Notes = append(h.Notes, "Bandwidth probes are held back while the inhibit directory holds a file.")
	}
}

func latestOutcome(latest mesh.Latest, now time.Time) Outcome {
	at := latest.LastRun
	if latest.Result != (probe.Result{}) {
		at = latest.LastSuccess
	}
	return Outcome{
		Grade: cmp.Or(latest.Grade, health.GradeUnknown), Write: sampleOf(latest.Result.Write), Read: sampleOf(latest.Result.Read),
		Age: age(at, now), Shortfall: latest.Shortfall, Reason: latest.Reason, Error: latest.Error,
	}
}

func sampleOf(sample probe.Sample) Sample {
	return Sample{sample.BytesPerSecond, sample.Median.Seconds(), sample.P99.Seconds()}
}

func age(at, now time.Time) *float64 {
	if at.IsZero() {
		return nil
	}
	return new(max(0, now.Sub(at).Round(time.Second).Seconds()))
}

// blames reports whether the probes hold one of the host's ports at fault.
func (h *Host) blames(place Place) bool {
	for _, problem := range h.Problems {
		if problem.Place == place && (problem.Kind == health.ProbeSlow || problem.Kind == health.ProbeUnreachable) {
			return true
		}
	}
	return false
}
