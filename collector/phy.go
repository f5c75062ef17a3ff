package collector

import (
	"slices"
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

var phyCollector = Collector{
	Name: "phy", collect: collectPHY,
	on: func(status *monitor.Status) bool { return status.Gathered.PHY != nil },
}

func collectPHY(status *monitor.Status, out *Samples) {
	for _, answer := range status.Gathered.PHY {
		out.addPort(phySuccess, oneIf(answer.Gap == cable.NoGap), answer.Port, answer.Member)
		if answer.Gap != cable.NoGap {
			out.addPort(phyMissing, 1, answer.Port, answer.Member, string(answer.Gap))
		}
		if answer.Reading != nil {
			reading := *answer.Reading
			reading.Counts = withoutSignal(status.Host, answer.Port, answer.Member, reading.Counts)
			hostPHY.collect(&reading, out, answer.Port.Device, portLabel(answer.Port), answer.Member)
		}
	}
	for _, problem := range status.Verdict.Problems {
		for _, cause := range problem.Causes {
			out.addPort(phyCause, 1, problem.Port, string(problem.Kind), cause)
		}
	}
}

func collectSwitchGaps(subnet *graph.Subnet, out *Samples) {
	for _, node := range subnet.Nodes {
		if node.PHYGap != cable.NoGap {
			out.add(fabricPHYMissing, 1, node.GUID.String(), node.NodeName(), string(node.PHYGap))
		}
	}
}

// collect serves a reading, if there is one. at is the labels that every series starts with.
func (m *phyMetrics) collect(reading *phy.Reading, out *Samples, at ...string) {
	if reading == nil {
		return
	}
	at = slices.Grow(at, 4)
	add := func(metric *Metric, value float64, more ...string) { out.add(metric, value, append(at, more...)...) }
	m.collectCounts(reading.Counts, out, at...)
	if !reading.Time.IsZero() {
		add(m.read, timestamp(reading.Time))
	}
	if reading.Counting > 0 {
		add(m.counting, reading.Counting.Seconds())
	}
	if reason := reading.LastDown.Reason(); reason != 0 {
		add(m.lastDown, 1, reason.String(), strconv.Itoa(int(reason)), reading.LastDown.Receiver)
	}
	if advice := reading.Advice; advice.Given() {
		add(m.advice, 1, advice.Text, strconv.Itoa(int(advice.Code)))
	}
	module := &reading.Module
	if module.Known() {
		add(m.module, 1, module.Vendor, module.Part, module.Serial, module.Rated.String())
	}
	if module.Meters > 0 {
		add(m.length, module.Meters)
	}
	for _, sensor := range module.Sensors {
		if m.sensors[sensor.Quantity] == nil { // A snapshot from a later version may have more.
			continue
		}
		for lane, value := range sensor.Values {
			if sensor.Quantity.PerLane() {
				add(m.sensors[sensor.Quantity], value, strconv.Itoa(lane))
			} else {
				add(m.sensors[sensor.Quantity], value)
			}
		}
		if sensor.Alarm.Known() {
			add(m.limits[sensor.Quantity], sensor.Alarm.Low, "low_alarm")
			add(m.limits[sensor.Quantity], sensor.Alarm.High, "high_alarm")
		}
		if sensor.Warning.Known() {
			add(m.limits[sensor.Quantity], sensor.Warning.Low, "low_warning")
			add(m.limits[sensor.Quantity], sensor.Warning.High, "high_warning")
		}
	}
}

func (m *phyMetrics) collectCounts(counts []phy.Count, out *Samples, at ...string) {
	at = slices.Grow(at, 1)
	for _, count := range counts {
		if metric, served := m.counts[count.Counter]; served {
			out.add(metric.Metric, float64(count.Value)*metric.scale, append(at, count.Of)[:len(metric.Labels)]...)
		}
	}
}
