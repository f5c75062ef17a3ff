package sample

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/stats"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

const (
	// UnusedShare is the share of its twins' traffic below which a port counts as unused. A port's twins
	// are the same rail's ports on the other hosts.
	UnusedShare = 0.01
	// MainRailShare is the share of the busiest rail's traffic from which a rail is
	// one of the job's own. Hosts may well differ in their use of a storage rail.
	MainRailShare = 0.1
)

// RailActivity sums up what the ports of one rail did. Traffic is in bytes a second, in each port's busier direction.
type RailActivity struct {
	Rail, Network string
	// Ports counts the ports whose traffic is known, and Busy counts the busy ones among them.
	Ports, Busy         int
	Least, Median, Most float64
	// Retries and Errors are absent unless a port counts them.
	Retries, Errors host.Reading[float64]
}

// railCase is a rail that is being judged.
type railCase struct {
	RailActivity
	// measured are the ports whose traffic is known. usual is the median traffic of the busy ports.
	measured []*activity
	usual    float64
	// oneBusy is one of the busy ports.
	oneBusy *activity
}

// railsOf groups the ports by rail, and sets each port's rail.
func railsOf(ports []*activity) (rails []*railCase) {
	byName := map[[2]string]*railCase{}
	for _, a := range ports {
		key := [2]string{a.Network, a.Rail}
		if byName[key] == nil {
			byName[key] = &railCase{RailActivity: RailActivity{Rail: a.Rail, Network: a.Network}}
			rails = append(rails, byName[key])
		}
		rail := byName[key]
		a.rail = rail
		a.addTo(&rail.Retries, retriesMade)
		a.addTo(&rail.Errors, errorTotals()...)
		if a.traffic.OK {
			rail.measured = append(rail.measured, a)
		}
	}
	for _, rail := range rails {
		rail.sumUp()
	}
	slices.SortFunc(rails, func(a, b *railCase) int {
		return cmp.Or(text.Compare(a.Rail, b.Rail), cmp.Compare(a.Network, b.Network))
	})
	return rails
}

func (a *activity) addTo(sum *host.Reading[float64], names ...string) {
	for _, name := range names {
		sum.Value += a.rises[name]
		sum.OK = sum.OK || a.counted(name)
	}
}

func (r *railCase) sumUp() {
	var all, busy []float64
	for _, a := range r.measured {
		all = append(all, a.traffic.Value)
		if a.busy() {
			busy = append(busy, a.traffic.Value)
			r.oneBusy = a
		}
	}
	r.Ports = len(all)
	r.Busy = len(busy)
	r.usual = stats.LowerMedian(busy)
	r.Median = stats.LowerMedian(all)
	if r.Ports > 0 {
		r.Least = slices.Min(all)
		r.Most = slices.Max(all)
	}
}

// hostTraffic is what all of a host's ports carried.
type hostTraffic struct {
	sum float64
	// silent is true when it is known that none of the host's ports was busy.
	silent bool
	// reported is true once the whole host has its finding.
	reported bool
	// hasOrdinary is true when the host has a port that is not a side port.
	hasOrdinary bool
}

func (j *judge) trafficByHost(hosts int) []hostTraffic {
	traffic := slices.Repeat([]hostTraffic{{silent: true}}, hosts)
	for _, a := range j.ports {
		h := &traffic[a.host]
		h.sum += a.traffic.Value
		h.silent = h.silent && a.traffic.OK && !a.busy()
		h.hasOrdinary = h.hasOrdinary || !a.After.Side
	}
	return traffic
}

// checkRails finds the ports that carry nothing, or little, while most of their twins, the same rail's ports on the
// other hosts, are busy.
func (j *judge) checkRails(rails []*railCase, hosts int) {
	traffic := j.trafficByHost(hosts)
	if hosts == 1 && j.busy > 0 {
		j.Gaps = append(j.Gaps, Remark{Text: "An unused rail shows only beside other hosts."})
	}
	for _, rail := range rails {
		j.Rails = append(j.Rails, rail.RailActivity)
	}
	for _, rail := range jobsRails(rails, MainRailShare) {
		for _, a := range rail.measured {
			if a.isOptional(traffic) {
				continue
			}
			// A single busy twin may only be writing a checkpoint. The port then counts as unused only if its host
			// moves about as much data in all as the twin's host.
			balanced := rail.Busy > 1 || traffic[a.host].sum >= traffic[rail.oneBusy.host].sum-rail.usual/2
			if a.traffic.Value < UnusedShare*rail.usual && balanced && (a.Active || !a.Troubled) {
				j.reportUnused(a, rail, &traffic[a.host])
			}
		}
	}
	j.checkTwins(jobsRails(rails, comparableShare), traffic)
}

// jobsRails returns the rails over which the hosts talk to each other, and that carry at least a share of what the
// busiest of those does.
func jobsRails(rails []*railCase, share float64) []*railCase {
	used := slices.DeleteFunc(slices.Clone(rails), func(rail *railCase) bool { return !rail.inUse() || rail.isOneWay() })
	var busiest float64
	for _, rail := range used {
		busiest = max(busiest, rail.usual)
	}
	return slices.DeleteFunc(used, func(rail *railCase) bool { return rail.usual < share*busiest })
}

// isOneWay holds for a rail that leads to storage. What a job's hosts send to each other they also receive, so the
// sums of the two are about equal.
func (r *railCase) isOneWay() bool {
	const factor = 2
	var sent, received float64
	for _, a := range r.measured {
		sent += a.rises[bytesSent] / a.seconds
		received += a.rises[bytesReceived] / a.seconds
	}
	return max(sent, received) > factor*min(sent, received)
}

// isOptional holds for a port without which, by the config, jobs can run.
func (a *activity) isOptional(traffic []hostTraffic) bool {
	return a.After.Side && traffic[a.host].hasOrdinary
}

// inUse reports whether most of the rail's ports are busy, not counting one port that may be unused.
func (r *railCase) inUse() bool { return r.Busy > 0 && 2*r.Busy > r.Ports-1 }

func (j *judge) reportUnused(a *activity, rail *railCase, whole *hostTraffic) {
	twins := fmt.Sprintf("the same rail carried %s on %s", unit.BitRate(rail.usual),
		text.Counted(rail.Busy, "other host"))
	switch {
	case !a.Active:
		j.report(UnusedRail, a, rail.usual, "is not active, while "+twins,
			"Check its cable and its switch port. It has no problem listed because it has never been seen active, "+
				"or because the config ignores its problems.")
	case !whole.silent:
		j.report(UnusedRail, a, rail.usual, "carried next to nothing, while "+twins,
			"Compare NCCL_IB_HCA or UCX_NET_DEVICES in the job's environment on this host with the others'. "+
				"Then check with `nvidia-smi topo -m` that the job has a GPU near this adapter. "+
				"NCCL_DEBUG=INFO logs the adapters that it picked.")
	case !whole.reported:
		whole.reported = true
		j.Findings = append(j.Findings, Finding{
			Kind:    UnusedHost,
			Host:    a.host,
			Message: "No port of this host was busy, while most of the other hosts were",
			Advice: "Check that the job runs here and has not stalled. If it runs, it may have fallen back to TCP: " +
				"with NCCL_DEBUG=INFO, look for NET/Socket in its log, and see whether it can open /dev/infiniband.",
		})
	}
}
