package sample

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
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
	t.addErrors(cable.Port)
	t.addCongestion(cable.Port, gathered)
	return t
}

// ErrorTotals builds totals from a port's non-zero error counters, which are all that older exporters report.
func ErrorTotals(layer link.Layer, counters []host.Counter) *Totals {
	t := &Totals{}
	port := &host.Port{
		Layer: layer, Counters: counters, HardwareCounters: counters, Netdev: host.Netdev{Statistics: counters},
	}
	t.addErrors(port)
	t.add(retriesMade, host.Retries.Count(port))
	for _, name := range append(errorTotals(), retriesMade) {
		t.add(name, host.Read[uint64](0))
	}
	return t
}

func (t *Totals) find(name string) *host.Counter {
	if i := slices.IndexFunc(t.Counters, func(c host.Counter) bool { return c.Name == name }); i >= 0 {
		return &t.Counters[i]
	}
	return nil
}

func (t *Totals) add(name string, count host.Reading[uint64]) {
	if total := t.find(name); total != nil {
		total.Value += count.Value
	} else if count.OK {
		t.Counters = append(t.Counters, host.Counter{Name: name, Value: count.Value})
	}
}

// addFile adds the value of a file of counters/ to a total. If the port lacks that file, it adds otherwise.
func (t *Totals) addFile(name string, port *host.Port, file string, otherwise host.Reading[uint64]) {
	i := slices.IndexFunc(port.Counters, func(c host.Counter) bool { return c.Name == file })
	if i < 0 {
		t.add(name, otherwise)
		return
	}
	t.add(name, host.Read(port.Counters[i].Value*host.CounterScale(file)))
	total := t.find(name)
	total.Saturated = total.Saturated || port.Counters[i].Saturated
}

func (t *Totals) addFunction(port *host.Port, probes *probe.Evidence) {
	t.Functions++
	for flow, name := range [...]string{
		host.BytesReceived:   bytesReceived,
		host.BytesSent:       bytesSent,
		host.PacketsReceived: packetsReceived,
		host.PacketsSent:     packetsSent,
		host.Retries:         retriesMade,
	} {
		t.addFile(name, port, host.Flow(flow).File(), host.Flow(flow).FromHardware(port))
	}
	t.add(slowDowns, host.Find(port.HardwareCounters, "rp_cnp_handled"))
	if probes == nil {
		return
	}
	if probed := probes.PortAt(port.ID); probed != nil {
		t.add(probePackets, host.Read(probed.Packets))
		t.Probing = t.Probing || probed.Streaming
	}
}

// addErrors prefers an Ethernet driver's own counts, since it may leave those in counters/ at zero.
func (t *Totals) addErrors(port *host.Port) {
	var carrier host.Reading[uint64]
	if port.Layer == link.Ethernet { // IPoIB also loses its carrier when the subnet manager changes.
		carrier = port.Netdev.CarrierLosses
	}
	add := func(name, file string, ethernet host.Reading[uint64]) {
		t.add(name, ethernet)
		if !ethernet.OK {
			t.addFile(name, port, file, host.Find(port.HardwareCounters, file))
		}
	}
	add(symbolErrors, cable.ErrorFiles[cable.SymbolErrors], host.FindAny(port.Netdev.Statistics, host.SymbolStatistics))
	add(receiveErrors, cable.ErrorFiles[cable.ReceiveErrors], host.FindAny(port.Netdev.Statistics, host.CRCStatistics))
	add(linkRetrains, cable.ErrorFiles[cable.Retraining], host.Reading[uint64]{})
	add(linkLosses, "link_downed", carrier)
	add(discardsMade, "port_xmit_discards", host.Find(port.Netdev.Statistics, "rx_discards_phy"))
}

var pauseStatistics = sync.OnceValue(host.PauseStatistics)

// addCongestion adds the port's waits and pauses. Pauses are summed over all priorities, because a
// site usually makes only one of them lossless.
func (t *Totals) addCongestion(port *host.Port, gathered *node.Gathered) {
	if i := slices.IndexFunc(gathered.TransmitWait, func(w node.WideCount) bool { return w.Port == port.ID }); i >= 0 {
		wide := gathered.TransmitWait[i]
		t.add(waitTicks, host.Reading[uint64]{Value: wide.Value, OK: wide.Current})
		t.WaitAt = cmp.Or(wide.ReadAt, t.At)
	} else if port.Layer == link.InfiniBand {
		t.addFile(waitTicks, port, "port_xmit_wait", host.Reading[uint64]{})
	}
	for _, statistic := range port.Netdev.Statistics {
		switch pause, counted := pauseStatistics()[statistic.Name]; {
		case !counted:
		case pause.Microseconds && pause.Direction == "receive":
			t.add(timePaused, host.Read(statistic.Value))
		case pause.Microseconds:
			t.add(timePausing, host.Read(statistic.Value))
		case pause.Direction == "receive":
			t.add(pauseFrames, host.Read(statistic.Value))
		}
	}
}

// totalWords is a total's name in a sentence.
func totalWords(name string) string { return strings.ReplaceAll(name, "_", " ") }
