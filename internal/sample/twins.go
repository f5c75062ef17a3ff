package sample

import (
	"fmt"
	"math"

	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

const (
	// lowShare is the share of its twins' traffic below which a port stands out. It leaves room for a port at half.
	lowShare = 0.6
	// alike is how far a port's traffic may be from its rail's median, as a share of that, to count as the same.
	alike = 0.25
	// fewestTwins must agree for their traffic to be what a port should carry.
	fewestTwins = 2
	// leastLoad is the share of a port's rate that its twins must carry. Below it, chatter agrees by chance, and no
	// link holds a job back.
	leastLoad = 0.01
)

// isEven reports whether the job spreads its traffic evenly over the rail's hosts: two thirds of the rail's ports
// carry the same, not counting one that may be at fault. Otherwise a port's traffic says nothing about the port.
func (r *railCase) isEven() bool {
	same := 0
	for _, a := range r.measured {
		if math.Abs(a.shareOfTwins()-1) <= alike {
			same++
		}
	}
	return same >= fewestTwins && 3*same >= 2*(r.Ports-1)
}

func (a *activity) shareOfTwins() float64 { return a.traffic.Value / a.rail.usual }

// checkTwins finds the ports that work, but carry much less than their twins on the job's own rails.
//
// A host may have a lighter part in the job, as both ends of a pipeline do. So a port must also be behind the other
// ports of its own host, unless that is the only light host.
func (j *judge) checkTwins(rails []*railCase, traffic []hostTraffic) {
	var compared []*activity
	bestShares := map[int]float64{}
	for _, rail := range rails {
		if !rail.isEven() {
			continue
		}
		for _, a := range rail.measured {
			isLoaded := rail.usual >= leastLoad*a.Rate.BytesPerSecond()
			if isLoaded && a.shareOfTwins() >= UnusedShare && !a.isOptional(traffic) {
				compared = append(compared, a)
				bestShares[a.host] = max(bestShares[a.host], a.shareOfTwins())
			}
		}
	}
	lightHosts := 0
	for _, share := range bestShares {
		if share < 1-alike {
			lightHosts++
		}
	}
	for _, a := range compared {
		switch share := a.shareOfTwins(); {
		case share >= lowShare:
		case share < lowShare*bestShares[a.host]:
			j.reportLow(a, "The host's other rails keep up, so look at this one: its link, its PCIe link, and with "+
				"`ib_exporter fabric` its switch port. If those are sound, compare NCCL_IB_HCA and the binding of "+
				"this host's processes with the others'.")
		case bestShares[a.host] >= lowShare:
		case lightHosts == 1:
			j.reportLow(a, "No other host carries so little. Unless this one has a lighter part in the job, "+
				"look at its links, its PCIe links and its GPUs, and at whether its traffic goes through host memory.")
		default:
			j.gap(a, "It carried much less than its twins, but so did the whole of this host and of others, "+
				"as at the ends of a pipeline.")
		}
	}
}

func (j *judge) reportLow(a *activity, advice string) {
	message := fmt.Sprintf("carried %s, which is %s of the %s that the same rail carried on %s",
		unit.BitRate(a.traffic.Value), unit.Percent(a.shareOfTwins(), 0), unit.BitRate(a.rail.usual),
		text.Counted(a.rail.Ports-1, "other host"))
	if a.Rate.Known() && a.Rate.BytesPerSecond() <= a.rail.usual {
		message += fmt.Sprintf(", and its link runs at only %s", a.Rate)
	}
	j.report(LowTraffic, a, 1-a.shareOfTwins(), message, advice)
}
