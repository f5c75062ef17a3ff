package sample

import (
	"maps"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

// BusyShare is the share of its link's rate from which a port counts as busy.
const BusyShare = 0.001

// activity is what one port did during a sample.
type activity struct {
	*Port
	rail                 *railCase
	host                 int
	seconds, waitSeconds float64
	// rises holds by how much each total rose. It lacks a total that was not counted both times, was
	// reset, or was stuck throughout.
	rises map[string]float64
	// traffic is the bytes a second in its busier direction, without the probes' own.
	traffic host.Reading[float64]
	// mostlyProbes is true when the exporter's own probes may have caused the port's waits and pauses.
	mostlyProbes bool
}

func (a *activity) busy() bool {
	return a.traffic.Value > 0 && a.traffic.Value >= BusyShare*a.Rate.BytesPerSecond()
}

func (a *activity) counted(name string) bool {
	_, counted := a.rises[name]
	return counted
}

func (j *judge) doubt(at int, port host.PortID, text string) {
	j.Doubts = append(j.Doubts, Remark{at, port, text})
}

func (j *judge) gap(a *activity, text string) {
	j.Gaps = append(j.Gaps, Remark{a.host, a.ID, text})
}

func (j *judge) measureHost(at int, h *Host) {
	if h.Restarted {
		j.Gaps = append(j.Gaps, Remark{
			Host: at, Text: "Its exporter restarted during the sample, so waits were not judged.",
		})
	}
	for i := range h.Ports {
		switch port := &h.Ports[i]; {
		case port.Before != nil && port.After != nil:
			a := j.measurePort(at, h, port)
			j.ports = append(j.ports, a)
			if a.busy() {
				j.busy++
			}
		case !port.Troubled:
			j.doubt(at, port.ID, "It could not be read both times.")
		}
	}
}

func (j *judge) measurePort(at int, h *Host, port *Port) *activity {
	a := &activity{Port: port, host: at, seconds: h.Seconds, rises: map[string]float64{}}
	if elapsed := port.After.At.Sub(port.Before.At).Seconds(); elapsed > 0 && !h.Restarted {
		a.seconds = elapsed
		a.waitSeconds = port.After.WaitAt.Sub(port.Before.WaitAt).Seconds()
	}
	reset, stuck := a.measureRises(h.Restarted)
	switch {
	case port.Before.Functions != port.After.Functions:
		j.doubt(at, port.ID, "A virtual function on its cable came or went during the sample. Sample again.")
	case reset:
		j.doubt(at, port.ID,
			"Its counters were reset during the sample, as by a reboot or `perfquery -R`. Sample again.")
	default:
		j.noteStuck(a, stuck)
		j.measureTraffic(a)
		j.noteUncounted(a, stuck, h.Restarted)
		return a
	}
	// Losses of the link still count, because one may have caused the reset.
	maps.DeleteFunc(a.rises, func(name string, _ float64) bool { return name != linkLosses })
	return a
}

// measureRises fills in a.rises. It reports whether any counter was reset, and names those that were stuck.
// A sample compares ports by their rates, so the part of a rise that is known after a reset is of no use to it.
func (a *activity) measureRises(restarted bool) (reset bool, stuck []string) {
	for _, counter := range a.After.Counters {
		name := counter.Name
		rise := host.TotalOf(a.After.Counters, name).RiseSince(host.TotalOf(a.Before.Counters, name))
		keptByExporter := name == waitTicks || name == probePackets
		switch {
		case !rise.OK, restarted && keptByExporter:
		case rise.Reset:
			reset = reset || name != probePackets
		case rise.Stuck:
			stuck = append(stuck, name)
		default:
			a.rises[name] = float64(rise.Count)
		}
	}
	return reset, stuck
}

func (j *judge) noteStuck(a *activity, stuck []string) {
	for _, name := range stuck {
		if name == waitTicks {
			j.gap(a, "Its count of waits is stuck at its maximum, so they cannot be seen. "+
				"With `--collector.neighbor` the exporter reads a wider one.")
		} else if slices.Contains(errorTotals(), name) {
			j.doubt(a.host, a.ID, "Its count of "+totalWords(name)+" is stuck at its maximum. "+
				"Reset it with `perfquery -R`, and sample again.")
		}
	}
}

func (j *judge) measureTraffic(a *activity) {
	full := func(name string) bool { return host.TotalOf(a.After.Counters, name).Saturated }
	switch {
	case !a.Active && a.rises[bytesSent]+a.rises[bytesReceived] == 0:
		a.traffic = host.Read(0.0)
	case full(bytesSent) || full(bytesReceived):
		j.doubt(a.host, a.ID, "Its count of bytes is stuck at its maximum, so its traffic cannot be seen.")
	case !a.counted(bytesSent) || !a.counted(bytesReceived):
		j.doubt(a.host, a.ID, "It shows no count of bytes, so its traffic cannot be seen.")
	case a.Before.Probing || a.After.Probing:
		a.mostlyProbes = true
		j.gap(a, "A bandwidth probe was under way, so its traffic was not judged.")
	default:
		share := 1.0
		if packets := a.rises[packetsSent] + a.rises[packetsReceived]; packets > 0 {
			share = max(0, 1-a.rises[probePackets]/packets)
		}
		a.traffic = host.Read(share * max(a.rises[bytesSent], a.rises[bytesReceived]) / a.seconds)
		a.mostlyProbes = share < 0.5
	}
}

// noteUncounted notes the counters that a busy port lacks, so that the absence of a finding is not taken for health.
func (j *judge) noteUncounted(a *activity, stuck []string, restarted bool) {
	if !a.busy() {
		return
	}
	if !a.counted(retriesMade) {
		j.gap(a, "It shows no count of retries.")
	}
	switch {
	case a.Layer != link.InfiniBand:
		if !a.counted(timePaused) && !a.counted(pauseFrames) {
			j.gap(a, "It shows no count of pauses.")
		}
	case restarted || slices.Contains(stuck, waitTicks):
	case !a.counted(waitTicks):
		j.gap(a, "It shows no count of waits.")
	case a.waitSeconds <= 0:
		j.gap(a, "Its waits are counted every 10 s, so the sample was too short to see them.")
	}
}
