package sample

import (
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// The limits of a sample. The Job dashboard orders its ports by the same.
const (
	// OddErrorCount is the fewest errors that stand out, and OddRetryShare the retries per packet sent.
	OddErrorCount = cable.FewestErrors
	OddRetryShare = cable.RetryLimit
	// OddFactor is the multiple of the busy ports' median from which a port's waits or pauses stand out.
	OddFactor = 4
	// OddWaitRate, in ticks a second, and OddPauseShare, as a share of the time, are the least waits and
	// pauses that can stand out.
	OddWaitRate   = 1e7
	OddPauseShare = 0.05
	// SevereShare is the share of a port's time, or of its traffic, from which pauses or waits stand out
	// however the other ports do.
	SevereShare = 0.25
)

const (
	// largestPacket is RDMA's largest MTU, in bytes.
	largestPacket = 4096
	// shortestTick is the bytes that a port could have sent in one tick of port_xmit_wait. Adapters
	// differ, and this is the least in the table "Congestion Assessment" of NVIDIA's ibdiagnet manual.
	shortestTick = 8
)

func (j *judge) checkErrors(a *activity) {
	var seen []string
	var size float64
	limit := cable.BitErrorLimits{}.WithDefaults(a.Layer, a.Rate).Warning * a.Rate.Gbps * 1e9 * a.seconds
	count := func(name, noun string, least float64) {
		if rise := a.rises[name]; rise >= least {
			seen = append(seen, text.Counted(int(min(rise, 1e18)), noun))
			size += rise
		}
	}
	count(linkLosses, "link loss", 1)
	count(linkRetrains, "retraining", 1)
	count(symbolErrors, "symbol error", max(OddErrorCount, limit))
	count(receiveErrors, "receive error", max(OddErrorCount, limit))
	advice := text.Join(" ", a.Neighbor.ModuleWarning(""), "Run the job without this host. "+
		"Then clean and reseat both connectors, and swap the cable if the errors go on.")
	if len(seen) == 0 {
		advice = "It drops packets that it cannot pass on in time. Look for a slow or stalled link beyond it, " +
			"and on RoCE check that the job's priority is lossless."
	}
	count(discardsMade, "discarded packet", OddErrorCount)
	if len(seen) > 0 {
		j.report(OddErrors, a, size, fmt.Sprintf("had %s in %s", text.List(seen, len(seen)), unit.Span(a.seconds)),
			advice)
	}
}

// checkRetries compares a port's retries with the packets that it sent. If those are not counted, it
// assumes that the link was full.
func (j *judge) checkRetries(a *activity) {
	retries := a.rises[retriesMade]
	packets := a.rises[packetsSent]
	counted := a.counted(packetsSent) && !a.After.find(packetsSent).Saturated
	if !counted {
		packets = a.Rate.BytesPerSecond() * a.seconds / largestPacket
	}
	if retries < max(cable.FewestErrors, cable.FewestRetriesPerSecond*a.seconds) || retries <= OddRetryShare*packets {
		return
	}
	message := fmt.Sprintf("retried %.0f times in %s", retries, unit.Span(a.seconds))
	if counted && packets > retries {
		message += fmt.Sprintf(", once in every %.0f packets that it sent", packets/retries)
	}
	j.report(OddRetries, a, retries/max(1, packets), message,
		"Its packets are lost or reordered somewhere on their way. "+
			"Look for errors at the other end of its cable with `ib_exporter fabric`, "+
			"and on the hosts that it sends to. If only this port retries, run the job without this host.")
}
