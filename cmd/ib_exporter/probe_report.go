package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/peer"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/table"
)

// probeReport is the output of the probe command. Its JSON names are public.
type probeReport struct {
	Node      string          `json:"node"`
	Peer      string          `json:"peer"`
	Address   string          `json:"address"`
	Transport probe.Transport `json:"transport"`
	Status    health.Level    `json:"status"`
	Paths     []*pathReport   `json:"paths"`
}

// pathReport leaves out what was not measured.
type pathReport struct {
	Device     string       `json:"device,omitempty"`
	Port       int          `json:"port,omitempty"`
	PeerDevice string       `json:"peer_device,omitempty"`
	PeerPort   int          `json:"peer_port,omitempty"`
	Status     health.Level `json:"status"`
	Ceiling    float64      `json:"expected_bandwidth_bytes_per_second,omitempty"`
	Write      opReport     `json:"write,omitzero"`
	Read       opReport     `json:"read,omitzero"`
	Reason     probe.Reason `json:"reason,omitempty"`
	Message    string       `json:"message,omitempty"`

	figures health.Figures
}

type opReport struct {
	Bandwidth float64 `json:"bandwidth_bytes_per_second,omitempty"`
	Median    float64 `json:"latency_median_seconds,omitempty"`
	P99       float64 `json:"latency_p99_seconds,omitempty"`
}

func (o *opReport) add(sample probe.Sample) {
	o.Bandwidth += sample.BytesPerSecond
	o.Median += sample.Median.Seconds()
	o.P99 += sample.P99.Seconds()
}

func newPathReport(port probe.Port) *pathReport {
	return &pathReport{Device: port.ID.Device, Port: port.ID.Number}
}

// record takes one measurement of each kind; they fill different fields.
func (p *pathReport) record(m peer.Measurement, err error) {
	p.PeerDevice, p.PeerPort = cmp.Or(m.End.ID.Device, p.PeerDevice), cmp.Or(m.End.ID.Number, p.PeerPort)
	p.Ceiling = cmp.Or(m.Ceiling, p.Ceiling)
	if err != nil {
		p.Reason, p.Message = probe.ReasonOf(err), err.Error()
		return
	}
	write, read := m.Result.Write, m.Result.Read
	p.Write.add(write)
	p.Read.add(read)
	p.figures = health.Figures{
		WriteBandwidth: p.Write.Bandwidth, ReadBandwidth: p.Read.Bandwidth,
		WriteLatency: p.figures.WriteLatency + write.Median, ReadLatency: p.figures.ReadLatency + read.Median,
	}
}

func (p *pathReport) judge(port probe.Port, transport probe.Transport) {
	limits := port.Limits
	if transport == probe.RDMA {
		limits = limits.OnRDMAPath(port.Layer, p.Ceiling)
	}
	switch {
	case p.Reason == probe.Unreachable:
		p.Status = health.LevelCritical
	case limits.Slow(p.figures):
		p.Status, p.Message = health.LevelWarning, strings.TrimSuffix("slow: "+limits.Shortfall(p.figures)+"; "+p.Message, "; ")
	case p.Reason == "" || p.Reason == probe.Disabled && p.Write.Median > 0:
		p.Status = health.LevelOK
	default:
		p.Status = health.LevelUnknown
	}
}

// absent is true when there is no such path to measure, as on a rail that only this host has.
func (p *pathReport) absent() bool {
	return p.Status == health.LevelUnknown && (p.Reason == probe.NoRail || p.Reason == probe.Unsupported)
}

func (r *probeReport) judge() {
	r.Status = health.LevelOK
	present := slices.DeleteFunc(slices.Clone(r.Paths), (*pathReport).absent)
	for _, path := range present {
		r.Status = r.Status.Worse(path.Status)
	}
	if len(present) == 0 {
		r.Status = health.LevelUnknown
	}
}

func (p *pathReport) local() string {
	return cmp.Or(host.PortID{Device: p.Device, Number: p.Port}.String(), "this host")
}

func (r *probeReport) write(w io.Writer, format string) error {
	if format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}
	const columns = 98
	title := fmt.Sprintf("%s: %s to %s over %s", strings.ToUpper(string(r.Status)), r.Node, r.Peer, strings.ToUpper(string(r.Transport)))
	sections := []string{title + "\n", r.table().Text()}
	if format == "markdown" {
		sections = []string{"# " + table.EscapeMarkdown(title) + "\n", r.table().Markdown()}
	}
	sections = append(sections, "Bandwidth is in Gb/s. Latency is in us: half a round trip for write, and a whole one for read.\n")
	for _, path := range r.Paths {
		switch note := path.local() + ": " + path.Message; {
		case path.Message == "":
		case format == "markdown":
			sections = append(sections, "- "+table.EscapeMarkdown(note)+"\n")
		default:
			sections = append(sections, strings.Join(table.Wrap(note, columns), "\n  ")+"\n")
		}
	}
	_, err := io.WriteString(w, strings.Join(sections, "\n"))
	return err
}

func (r *probeReport) table() *table.Table {
	figures := []string{"WRITE", "READ", "CEILING", "WRITE LAT", "P99", "READ LAT", "P99"}
	t := table.New(slices.Concat([]string{"PORT", "PEER PORT"}, figures, []string{"RESULT"})...).AlignRight(figures...)
	const microsecond = 1e-6
	for _, p := range r.Paths {
		result := cmp.Or(string(p.Reason), "ok")
		if p.Status == health.LevelWarning {
			result = "slow"
		}
		t.Add(portCell(p.Device, p.Port), portCell(p.PeerDevice, p.PeerPort),
			figureCell(p.Write.Bandwidth/link.BytesPerGigabit), figureCell(p.Read.Bandwidth/link.BytesPerGigabit), figureCell(p.Ceiling/link.BytesPerGigabit),
			figureCell(p.Write.Median/microsecond), figureCell(p.Write.P99/microsecond),
			figureCell(p.Read.Median/microsecond), figureCell(p.Read.P99/microsecond), result)
	}
	return t
}

func portCell(device string, port int) string {
	if device == "" {
		return ""
	}
	return device + ":" + strconv.Itoa(port)
}

// figureCell has at least three significant digits, and is empty for zero.
func figureCell(value float64) string {
	switch {
	case value == 0:
		return ""
	case value >= 100:
		return strconv.FormatFloat(value, 'f', 0, 64)
	default:
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
}
