package sample

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// The totals by which a sample judges a port, whatever its driver calls them. Other versions read these names.
const (
	bytesSent       = "bytes_sent"
	bytesReceived   = "bytes_received"
	packetsSent     = "packets_sent"
	packetsReceived = "packets_received"
	probePackets    = "probe_packets"
	retriesMade     = "retries"
	symbolErrors    = "symbol_errors"
	receiveErrors   = "receive_errors"
	linkRetrains    = "retrains"
	linkLosses      = "link_losses"
	discardsMade    = "discards"
	waitTicks       = "wait_ticks"
	slowDowns       = "congestion_notifications"
	pauseFrames     = "pause_frames_received"
	timePaused      = "paused_microseconds"
	timePausing     = "pausing_microseconds"
)

func errorTotals() []string {
	return []string{symbolErrors, receiveErrors, linkRetrains, linkLosses, discardsMade}
}

// Totals are the counts of one cable at one moment. One that is not counted is absent.
type Totals struct {
	Counters []host.Counter
	// At is when they were read, and WaitAt when waitTicks was, which may be earlier.
	At, WaitAt time.Time
	// Functions is the number of functions that share the cable. Each counts its own traffic and retries,
	// and Counters holds their sums.
	Functions int
	// Probing is true while a bandwidth probe is under way. Its packets are not in probePackets yet.
	Probing bool
	// Side is true for a side port.
	Side bool
}

// TotalsOf returns the totals of one of the verdict's ports. It returns nil unless the port is a cable
// that could be read.
func TotalsOf(verdict *node.Verdict, cable *node.PortVerdict, gathered *node.Gathered) *Totals {
	if cable.Role != host.RoleCable || cable.Port == nil {
		return nil
	}
	t := &Totals{At: cable.Device.ReadAt, WaitAt: cable.Device.ReadAt, Side: verdict.IsSide(cable.ID)}
	for i := range verdict.Ports {
		if port := &verdict.Ports[i]; port.Port != nil && (port.ID == cable.ID || port.SharesCableOf(cable)) {
			t.addFunction(port.Port, gathered.Probes)
		}
	}
	errors := cable.Port.Totals()
	t.add(symbolErrors, errors.SymbolErrors)
	t.add(receiveErrors, errors.ReceiveErrors)
	t.add(linkRetrains, errors.Retrains)
	t.add(linkLosses, errors.LinkLosses)
	t.add(discardsMade, errors.Discards)
	t.addCongestion(cable.Port, gathered)
	return t
}

func (t *Totals) find(name string) *host.Counter {
	if i := slices.IndexFunc(t.Counters, func(c host.Counter) bool { return c.Name == name }); i >= 0 {
		return &t.Counters[i]
	}
	return nil
}

// add adds to the named total. Adding an absent one changes nothing.
func (t *Totals) add(name string, more host.Total) {
	if !more.OK {
		return
	}
	if t.find(name) == nil {
		t.Counters = append(t.Counters, host.Counter{Name: name})
	}
	total := t.find(name)
	total.Value += more.Value
	total.Saturated = total.Saturated || more.Saturated
}

// addFunction adds what each function on a cable counts for itself.
func (t *Totals) addFunction(port *host.Port, probes *probe.Evidence) {
	t.Functions++
	t.add(bytesReceived, host.BytesReceived.Total(port))
	t.add(bytesSent, host.BytesSent.Total(port))
	t.add(packetsReceived, host.PacketsReceived.Total(port))
	t.add(packetsSent, host.PacketsSent.Total(port))
	t.add(retriesMade, host.Retries.Total(port))
	t.add(slowDowns, host.SlowDowns.Total(port))
	if probes == nil {
		return
	}
	if probed := probes.PortAt(port.ID); probed != nil {
		t.add(probePackets, host.Total{Value: probed.Packets, OK: true})
		t.Probing = t.Probing || probed.Streaming
	}
}

var pauseStatistics = sync.OnceValue(host.PauseStatistics)

// addCongestion adds the port's waits and pauses. Pauses are summed over all priorities, because a
// site usually makes only one of them lossless.
func (t *Totals) addCongestion(port *host.Port, gathered *node.Gathered) {
	if i := slices.IndexFunc(gathered.TransmitWait, func(w node.WideCount) bool { return w.Port == port.ID }); i >= 0 {
		wide := gathered.TransmitWait[i]
		t.add(waitTicks, host.Total{Value: wide.Value, OK: wide.Current})
		t.WaitAt = cmp.Or(wide.ReadAt, t.At)
	} else if port.Layer == link.InfiniBand {
		t.add(waitTicks, host.TotalOf(port.Counters, "port_xmit_wait"))
	}
	for _, statistic := range port.Netdev.Statistics {
		pause, counted := pauseStatistics()[statistic.Name]
		total := host.Total{Value: statistic.Value, OK: true}
		switch {
		case !counted:
		case pause.Microseconds && pause.Direction == "receive":
			t.add(timePaused, total)
		case pause.Microseconds:
			t.add(timePausing, total)
		case pause.Direction == "receive":
			t.add(pauseFrames, total)
		}
	}
}

// totalWords is a total's name in a sentence.
func totalWords(name string) string { return strings.ReplaceAll(name, "_", " ") }
