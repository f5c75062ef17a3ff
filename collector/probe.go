package collector

import (
	"maps"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

var probeCollector = Collector{
	Name: "probe", collect: collectProbes,
	on: func(status *monitor.Status) bool {
		return status.Verdict.Probes != nil && !status.Verdict.Probes.AnswersOnly
	},
	succeeded: func(status *monitor.Status) bool { return status.Verdict.Probes.Working() },
}

func collectProbes(status *monitor.Status, out *Samples) {
	view := status.Verdict.Probes
	out.add(probeInhibited, oneIf(view.Inhibited))
	out.add(probeInterval, view.Interval.Seconds(), string(probe.Bandwidth))
	out.add(probeInterval, view.LatencyInterval.Seconds(), string(probe.Latency))
	out.add(probePorts, float64(len(view.Ports)))
	out.add(probePeers, float64(view.Peers))
	out.add(probeSelfListed, oneIf(view.Entry != ""))
	out.add(probePeersDown, float64(view.Unreached.Down))
	out.add(probePeersRefusing, float64(view.Unreached.Refusing))
	for _, source := range view.PeerSources {
		out.add(probeDiscoveryFailures, float64(source.Failures), source.Type)
		out.add(probeDiscoverySuccess, oneIf(!source.Failing), source.Type)
	}
	series := probeSeries{out: out, labels: []string{string(view.Transport)}}
	blames := probe.WorstBlames(view.Blames)
	for i := range view.Ports {
		series.addPortView(&view.Ports[i], blames)
	}
	for i := range view.Paths {
		series.addPath(&view.Paths[i])
		if view.Paths[i].Bad {
			series.addEnds(&view.Paths[i], status)
		}
	}
	series.addCounts(view)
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
		s.add(metric, timestamp(when), string(kind))
	}
}

func (s probeSeries) addPortView(port *probe.Port, blames []probe.Blame) {
	s.port = port.ID
	s.add(probePartners, float64(port.Partners))
	s.add(probeCallers, float64(port.Callers))
	s.add(probeMates, float64(port.Mates), port.Rail, port.Switch)
	s.addKnown(probeNeverReached, float64(port.Strangers), port.Rail)
	if slices.ContainsFunc(blames, func(blame probe.Blame) bool {
		return blame.Port == port.ID && blame.SwitchInDoubt
	}) {
		s.add(probeSwitchInDoubt, 1, port.Rail)
	}
	s.addKnown(probeBelowCeiling, oneIf(port.Low), port.Rail)
	s.add(probePortBusy, oneIf(port.Busy))
	s.addKnown(probeBestBandwidth, port.BestWrite, "write")
	s.addKnown(probeBestBandwidth, port.BestRead, "read")
	s.addKnown(probeConfirmedBandwidth, port.ConfirmedWrite, "write")
	s.addKnown(probeConfirmedBandwidth, port.ConfirmedRead, "read")
	s.addKnown(probeBurst, port.BurstWrite, "write")
	s.addKnown(probeBurst, port.BurstRead, "read")
	s.addTime(probeLastAttempt, port.Bandwidth.Attempted, probe.Bandwidth)
	s.addTime(probeLastAttempt, port.Latency.Attempted, probe.Latency)
	s.addTime(probeLastMeasured, port.Bandwidth.Measured, probe.Bandwidth)
	s.addTime(probeLastMeasured, port.Latency.Measured, probe.Latency)
}

func (s probeSeries) ofPath(path *probe.Path) probeSeries {
	s.port = path.Port
	s.labels = slices.Concat(s.labels, []string{path.Peer, path.PeerPort.Device, portLabel(path.PeerPort)})
	return s
}

func (s probeSeries) addPath(path *probe.Path) {
	s = s.ofPath(path)
	s.add(probePathBad, oneIf(path.Bad))
	if path.Bad {
		first := min(path.Switch, path.PeerSwitch)
		s.add(probeBadPathInfo, 1, path.Rail, badState(path), path.Switch, path.PeerSwitch, first)
	}
	s.addKnown(probeExpectedBandwidth, path.Ceiling)
	s.addOutcome(&path.Bandwidth, probe.Bandwidth)
	s.addOutcome(&path.Latency, probe.Latency)
	s.addOperation(path.Bandwidth.Result.Write, path.Latency.Result.Write, "write")
	s.addOperation(path.Bandwidth.Result.Read, path.Latency.Result.Read, "read")
}

func (s probeSeries) addOutcome(latest *probe.PathResult, kind probe.Kind) {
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
func (s probeSeries) addCounts(view *probe.Evidence) {
	runs := map[host.PortID]map[probe.Kind]uint64{}
	for _, port := range view.Ports {
		runs[port.ID] = map[probe.Kind]uint64{}
	}
	for _, count := range view.Counts {
		s.port = count.Port
		if runs[s.port] == nil {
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
		if bursts, wanted := runs[s.port][probe.Burst]; wanted {
			s.add(probeRuns, float64(bursts), string(probe.Burst))
		}
	}
}
