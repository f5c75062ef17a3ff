package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// PeerCheck is the output of the probe command. Its JSON names are public.
type PeerCheck struct {
	render.Stamp
	Node      string          `json:"node"`
	Peer      string          `json:"peer"`
	Address   string          `json:"address"`
	Transport probe.Transport `json:"transport"`
	Status    problem.Level   `json:"status"`
	Paths     []CheckedPath   `json:"paths"`
}

// CheckedPath leaves out what was not measured.
type CheckedPath struct {
	Device     string           `json:"device,omitempty"`
	Port       int              `json:"port,omitempty"`
	PeerDevice string           `json:"peer_device,omitempty"`
	PeerPort   int              `json:"peer_port,omitempty"`
	Status     problem.Level    `json:"status"`
	Ceiling    float64          `json:"expected_bandwidth_bytes_per_second,omitempty"`
	Write      CheckedOperation `json:"write,omitzero"`
	Read       CheckedOperation `json:"read,omitzero"`
	Reason     probe.Reason     `json:"reason,omitempty"`
	Message    string           `json:"message,omitempty"`
}

// CheckedOperation is the figures of write or of read.
type CheckedOperation struct {
	Bandwidth float64 `json:"bandwidth_bytes_per_second,omitempty"`
	Median    float64 `json:"latency_median_seconds,omitempty"`
	P99       float64 `json:"latency_p99_seconds,omitempty"`
}

// DescribePeerCheck makes the report.
func DescribePeerCheck(check *probe.PeerCheck) *PeerCheck {
	report := &PeerCheck{
		Node: check.Node, Peer: check.Peer, Address: check.Address, Transport: check.Transport, Status: check.Level(),
	}
	operation := func(s probe.Sample) CheckedOperation {
		return CheckedOperation{s.BytesPerSecond, s.Median.Seconds(), s.P99.Seconds()}
	}
	for i := range check.Paths {
		path := &check.Paths[i]
		described := CheckedPath{
			Device:     path.Port.Device,
			Port:       path.Port.Number,
			PeerDevice: path.PeerPort.Device,
			PeerPort:   path.PeerPort.Number,
			Status:     path.Level(),
			Ceiling:    path.Ceiling,
			Write:      operation(path.Result.Write),
			Read:       operation(path.Result.Read),
			Reason:     path.Reason,
			Message:    path.Error,
		}
		if described.Status == problem.LevelWarning && path.Reason != probe.Unreachable {
			described.Message = text.Join("; ", "slow: "+path.Limits.Shortfall(path.Result), path.Error)
		}
		report.Paths = append(report.Paths, described)
	}
	return report
}

// Document implements render.Report.
func (c *PeerCheck) Document() *render.Document {
	figures := []string{"WRITE", "READ", "CEILING", "WRITE LAT", "WRITE P99", "READ LAT", "READ P99"}
	paths := render.NewTable(slices.Concat([]string{
		"PORT", "PEER PORT",
	}, figures, []string{"RESULT"})...).AlignRight(figures...)
	paths.In("Gb/s", "WRITE", "READ", "CEILING").In("µs", "WRITE LAT", "WRITE P99", "READ LAT", "READ P99").NamedBy(2)
	findings := render.Section{Title: "Findings"}
	for _, p := range c.Paths {
		local := host.PortID{Device: p.Device, Number: p.Port}
		level := p.Status
		if level == problem.LevelOK {
			level = ""
		}
		paths.AddAt(level, local.Short(), Place{p.PeerDevice, p.PeerPort}.label(),
			unit.Gigabits(p.Write.Bandwidth), unit.Gigabits(p.Read.Bandwidth), unit.Gigabits(p.Ceiling),
			unit.Microseconds(p.Write.Median), unit.Microseconds(p.Write.P99), unit.Microseconds(p.Read.Median),
			unit.Microseconds(p.Read.P99), p.result())
		if p.Message != "" {
			findings.Items = append(findings.Items, render.Item{
				Level: level, Label: "from " + cmp.Or(local.String(), "this host"),
				Text: p.Message + reasonCode(p.Reason),
			})
		}
	}
	d := &render.Document{
		Level:    c.Status,
		Headline: fmt.Sprintf("%s to %s over %s", c.Node, c.Peer, strings.ToUpper(string(c.Transport))),
	}
	d.Add(findings)
	d.Sections = append(d.Sections, render.Section{
		Title: "Paths", Tables: []*render.Table{paths},
		Caption: "Bandwidth is in Gb/s. Latency is in microseconds: half a round trip for write, " +
			"and a whole one for read.",
	})
	return d
}

// result goes by the reason first, since a dead side port is only a warning.
func (p CheckedPath) result() string {
	switch {
	case p.Reason == probe.Unreachable:
		return "unreachable"
	case p.Status == problem.LevelOK:
		return "ok"
	case p.Status == problem.LevelWarning:
		return "slow"
	default:
		return p.Reason.Words()
	}
}

// reasonCode is the word by which metrics and the runbook know a failure.
func reasonCode(reason probe.Reason) string {
	if reason == "" {
		return ""
	}
	return " (" + string(reason) + ")"
}
