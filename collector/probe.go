package collector

import (
	"maps"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/discovery"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/mesh"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// Probes serves the mesh's cache. It starts no probe.
type Probes struct {
	View      func() mesh.View
	Discovery func() map[discovery.SourceType]discovery.Health
}

// Name implements Collector.
func (Probes) Name() string { return "probe" }

// Collect implements Collector.
func (p Probes) Collect(_ *monitor.Status, out *Samples) {
	view := p.View()
	out.add(probeInhibited, oneIf(view.Inhibited))
	out.add(probeInterval, view.Interval.Seconds(), string(probe.Bandwidth))
	out.add(probeInterval, view.LatencyInterval.Seconds(), string(probe.Latency))
	out.add(probePeers, float64(view.Peers))
	out.add(probeSelfListed, oneIf(view.Entry != ""))
	sources := p.Discovery()
	for _, source := range slices.Sorted(maps.Keys(sources)) {
		out.add(probeDiscoveryFailures, float64(sources[source].Failures), string(source))
		out.add(probeDiscoverySuccess, oneIf(!sources[source].Failing), string(source))
	}
	series := probeSeries{out: out, labels: []string{string(view.Transport)}}
	for i := range view.Ports {
		series.addPortView(&view.Ports[i])
	}
	for i := range view.Paths {
		series.addPath(&view.Paths[i])
	}
	series.addCounts(&view)
}

// probeSeries adds series that share a port and their first labels.
type probeSeries struct {
	out    *Samples
	port   host.PortID
	labels []string
}

func (s probeSeries) add(metric *Metric, value float64, more ...string) {
	s.out.addPort(metric, value, s.port, slices.Concat(s.labels, more)...)
}

// addKnown adds nothing for 0, which stands for not measured.
func (s probeSeries) addKnown(metric *Metric, value float64, more ...string) {
	if value > 0 {
		s.add(metric, value, more...)
	}
}

func (s probeSeries) addTime(metric *Metric, when time.Time, kind probe.Kind) {
	if !when.IsZero() {
		s.add(metric, float64(when.UnixMilli())/1000, string(kind))
	}
}

func (s probeSeries) addPortView(port *mesh.PortView) {
	s.port = port.ID
	s.add(probePartners, float64(port.Partners))
	s.add(probeCallers, float64(port.Callers))
	s.add(probePortBusy, oneIf(port.Busy))
	s.addKnown(probeBestBandwidth, port.BestWrite, "write")
	s.addKnown(probeBestBandwidth, port.BestRead, "read")
	s.addTime(probeLastAttempt, port.Bandwidth.Attempted, probe.Bandwidth)
	s.addTime(probeLastAttempt, port.Latency.Attempted, probe.Latency)
	s.addTime(probeLastMeasured, port.Bandwidth.Measured, probe.Bandwidth)
	s.addTime(probeLastMeasured, port.Latency.Measured, probe.Latency)
}

func (s probeSeries) addPath(path *mesh.PathView) {
	s.port, s.labels = path.Port, slices.Concat(s.labels, []string{path.Peer, path.PeerPort.Device, portLabel(path.PeerPort)})
	s.add(probePathBad, oneIf(path.Bad))
	s.addKnown(probeExpectedBandwidth, path.Ceiling)
	s.addOutcome(&path.Bandwidth, probe.Bandwidth)
	s.addOutcome(&path.Latency, probe.Latency)
	s.addOperation(path.Bandwidth.Result.Write, path.Latency.Result.Write, "write")
	s.addOperation(path.Bandwidth.Result.Read, path.Latency.Result.Read, "read")
}

func (s probeSeries) addOutcome(latest *mesh.Latest, kind probe.Kind) {
	if !latest.LastRun.IsZero() {
		s.add(probeSuccess, oneIf(latest.Succeeded()), string(kind))
	}
	s.addTime(probeLastSuccess, latest.LastSuccess, kind)
}

func (s probeSeries) addOperation(bandwidth, latency probe.Sample, op string) {
	s.addKnown(probeBandwidth, bandwidth.BytesPerSecond, op)
	s.addKnown(probeLatencyMedian, latency.Median.Seconds(), op)
	s.addKnown(probeLatencyP99, latency.P99.Seconds(), op)
}

// addCounts starts runs at 0 for every port. Failures and skips appear with
// their first count, since all reasons together would double a node's series.
func (s probeSeries) addCounts(view *mesh.View) {
	runs := map[host.PortID]map[probe.Kind]uint64{}
	for _, port := range view.Ports {
		runs[port.ID] = map[probe.Kind]uint64{}
	}
	for _, count := range view.Counts {
		if s.port = count.Port; runs[s.port] == nil {
			runs[s.port] = map[probe.Kind]uint64{}
		}
		switch {
		case count.Reason == "":
		case count.Reason.Skip():
			s.add(probeSkips, float64(count.Total), string(count.Kind), string(count.Reason))
			continue
		default:
			s.add(probeFailures, float64(count.Total), string(count.Kind), string(count.Reason))
		}
		runs[s.port][count.Kind] += count.Total
	}
	for _, s.port = range slices.SortedFunc(maps.Keys(runs), host.PortID.Compare) {
		s.add(probeRuns, float64(runs[s.port][probe.Bandwidth]), string(probe.Bandwidth))
		s.add(probeRuns, float64(runs[s.port][probe.Latency]), string(probe.Latency))
	}
}
