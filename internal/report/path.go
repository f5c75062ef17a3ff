package report

import (
	"cmp"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Path is one local port's path to a partner. Rates are in bytes per second.
type Path struct {
	Place
	Rail       string           `json:"rail,omitempty"`
	Transport  probe.Transport  `json:"transport"`
	Peer       string           `json:"peer"`
	PeerDevice string           `json:"peer_device"`
	PeerPort   int              `json:"peer_port"`
	Status     probe.PathStatus `json:"status"`
	// Bad is true when the path was slow or failed twice in a row, whichever end is to blame.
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
	Grade probe.Grade `json:"grade"`
	// Level is empty unless the outcome stands out.
	Level problem.Level `json:"level,omitempty"`
	Write Sample        `json:"write,omitzero"`
	Read  Sample        `json:"read,omitzero"`
	// Age is in seconds, by the clock of the host that measured.
	Age *float64 `json:"age_seconds,omitempty"`
	// Failing is the number of seconds for which no probe has given a result.
	Failing *float64 `json:"failing_seconds,omitempty"`
	// NextTry is the number of seconds for which no probe will be sent, because the peer's exporter failed.
	NextTry *float64 `json:"next_try_seconds,omitempty"`
	// Outdated is true when the other kind of probe has failed since.
	Outdated  bool   `json:"outdated,omitempty"`
	Shortfall string `json:"shortfall,omitempty"`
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
	Peer    string        `json:"peer"`
	Kind    probe.Kind    `json:"kind"`
	Purpose probe.Purpose `json:"purpose"`
	Outcome
}

// Peers sums up the peer list.
type Peers struct {
	// Listed counts its entries, this host's included.
	Listed int `json:"listed,omitempty"`
	// Refusing counts the peers that would be partners but refuse the token, and Down counts those whose
	// exporter is down. Unreached lists the first few of both.
	Refusing  int                 `json:"refusing"`
	Down      int                 `json:"down"`
	Unreached List[UnreachedPeer] `json:"unreached"`
	// Excerpt is true when the healthy paths are left out.
	Excerpt bool `json:"excerpt,omitempty"`
}

// UnreachedPeer is one entry of the peer list.
type UnreachedPeer struct {
	Address string        `json:"address"`
	Level   problem.Level `json:"level"`
	Reason  probe.Reason  `json:"reason"`
	Error   string        `json:"error,omitempty"`
	// Failing is the number of seconds for which the peer has not been reached.
	Failing *float64 `json:"failing_seconds,omitempty"`
}

func (h *Host) describeProbes(probes *probe.Evidence, now time.Time) {
	for i := range probes.Paths {
		path := &probes.Paths[i]
		h.Paths = append(h.Paths, Path{
			Place:           Place(path.Port),
			Rail:            path.Rail,
			Transport:       probes.Transport,
			Status:          path.Status(),
			Bad:             path.Bad,
			Peer:            path.Peer,
			PeerDevice:      path.PeerPort.Device,
			PeerPort:        path.PeerPort.Number,
			Ceiling:         path.Ceiling,
			MinBandwidth:    path.Limits.MinBandwidth,
			MaxWriteLatency: path.Limits.MaxWriteLatency.Seconds(),
			MaxReadLatency:  path.Limits.MaxReadLatency.Seconds(),
			Bandwidth:       outcomeOf(path.Bandwidth, path.Latency, path.Limits, now),
			Latency: outcomeOf(path.Latency,
				path.Bandwidth, path.Limits, now),
		})
	}
	for _, attempt := range probes.Recent {
		h.Recent = append(h.Recent, Attempt{Place(attempt.Port), attempt.Peer, attempt.Kind, attempt.Purpose, Outcome{
			Grade: cmp.Or(attempt.Grade, probe.GradeUnknown), Level: probe.LevelOf(attempt.Grade, attempt.Reason),
			Write: sampleOf(attempt.Result.Write), Read: sampleOf(attempt.Result.Read),
			Age: age(attempt.Time, now), Reason: attempt.Reason, Error: attempt.Error,
		}})
	}
	h.Peers = peersOf(probes, now)
}

func peersOf(probes *probe.Evidence, now time.Time) *Peers {
	peers := &Peers{
		Listed: probes.Peers, Refusing: probes.Unreached.Refusing, Down: probes.Unreached.Down, Excerpt: probes.Excerpt,
	}
	for _, peer := range probes.Unreached.Listed {
		peers.Unreached = append(peers.Unreached, UnreachedPeer{
			peer.Address, peer.Level(), peer.Reason, peer.Error, age(peer.Since, now),
		})
	}
	return peers
}

func outcomeOf(latest, other probe.PathResult, limits probe.Limits, now time.Time) Outcome {
	at := latest.LastRun
	if latest.Result != (probe.Result{}) {
		at = latest.LastSuccess
	}
	return Outcome{
		Grade:     cmp.Or(latest.Grade, probe.GradeUnknown),
		Level:     latest.Level(),
		Write:     sampleOf(latest.Result.Write),
		Read:      sampleOf(latest.Result.Read),
		Age:       age(at, now),
		Failing:   age(latest.FailingSince, now),
		NextTry:   wait(latest.NextTry, now),
		Outdated:  latest.OutdatedBy(other),
		Shortfall: limits.Shortfall(latest.Result),
		Reason:    latest.Reason,
		Error:     latest.Error,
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

// wait is nil unless the time is still to come.
func wait(until, now time.Time) *float64 {
	if !until.After(now) {
		return nil
	}
	return age(now, until)
}

// evidence turns a path back into what package probe judges, as far as the JSON tells.
func (p *Path) evidence(now time.Time) probe.Path {
	return probe.Path{
		Port: host.PortID(p.Place), Peer: p.Peer, PeerPort: host.PortID(p.peerPlace()), Bad: p.Bad,
		Bandwidth: p.Bandwidth.evidence(now), Latency: p.Latency.evidence(now),
	}
}

func (o Outcome) evidence(now time.Time) probe.PathResult {
	result := probe.PathResult{Grade: o.Grade, Reason: o.Reason}
	if o.Age != nil {
		result.LastRun = now.Add(-time.Duration(*o.Age) * time.Second)
	}
	if o.Write != (Sample{}) {
		result.Result.Write = probe.Sample{
			BytesPerSecond: o.Write.BytesPerSecond, Median: time.Duration(o.Write.Median * 1e9),
		}
		result.LastSuccess = result.LastRun
	} else if o.Reason != "" && !o.Reason.Skip() {
		result.FailingSince = result.LastRun
	}
	return result
}
