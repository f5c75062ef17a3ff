package rack

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

const (
	// A port passes only if it moved data for the share leastLoaded of the time. The share is low
	// because each port of a switch with three is idle for a third of the time.
	leastLoaded = 0.25
	// mostRefused is the share of the time that a port may lose to a job, or to trouble with its exporter.
	mostRefused = 0.1
	// refusalGrace is the time that a port may lose in any case, so that one refusal does not fail a short run.
	refusalGrace = 10 * time.Second
)

func (j *judge) judgeBurnIn() {
	judged := j.portsWhere(func(port int) bool {
		status := j.verdict.Ports[port].Status
		return status != PortOff && status != PortDown
	})
	l := newLoadJudge(j)
	l.nameBadPortsUnderLoad()
	j.nameRestarts()
	for _, port := range judged {
		j.judgeCounts(port, &j.BurnIn.Ports[port])
	}
	l.nameUnexplainedTrouble()
	var stuck, withoutCounters int
	for _, port := range judged {
		load := &j.BurnIn.Ports[port]
		j.judgeHeat(port, load)
		if j.proven[port] && !j.Ports[port].LatencyOnly && !load.Down {
			j.judgeLoadedTime(port, load)
		}
		_, symbols := load.Counts[probe.CountSymbolErrors]
		_, packets := load.Counts[probe.CountReceiveErrors]
		if load.Loaded > 0 && !symbols && !packets {
			withoutCounters++
		}
		if load.latest.Stuck {
			stuck++
		}
	}
	j.note(withoutCounters > 0 && j.Transport == probe.RDMA,
		fmt.Sprintf("No counter of link errors could be read on %s.", text.Counted(withoutCounters, "loaded port")))
	j.note(stuck > 0,
		fmt.Sprintf("An error counter is stuck at its maximum on %s, and may hide errors. "+
			"`ib_exporter check` names it.", text.Counted(stuck, "port")))
}

func (j *judge) judgeLoadedTime(port int, load *PortLoad) {
	took := j.BurnIn.Took
	host := &j.BurnIn.Hosts[j.Ports[port].Host]
	reason := cmp.Or(load.Reason, probe.NoRail)
	why := cmp.Or(load.Error, "it had no sound partner that allows a burn-in and that it can call or be called by")
	if j.Interrupted && load.Reason == "" {
		reason = probe.Canceled
		why = "the command was interrupted"
	}
	switch {
	case j.verdict.Ports[port].Status.Level() == problem.LevelCritical:
		return
	case host.Reason != "":
		reason = host.Reason
		why = "it could not be read at the end of the load: " + host.Error
	case load.Loaded == 0:
		why = "it was not put under load: " + why
	case load.Loaded.Seconds() < leastLoaded*took.Seconds(),
		load.Refused > max(time.Duration(mostRefused*float64(took)), refusalGrace):
		why = "it was under load for only part of the time: " + why
	default:
		return
	}
	j.mark(port, PortUnmeasured)
	j.omit(j.Ports[port].Host, j.railOf(port), reason, why)
}

// nameRestarts names each host whose exporter restarted. A crash resets the host's counters, so they would not show it.
func (j *judge) nameRestarts() {
	restarted := j.portsWhere(func(port int) bool {
		return j.BurnIn.Hosts[j.Ports[port].Host].Restarts > 0 && j.verdict.Ports[port].Status != PortOff
	})
	for _, ports := range groupBy(restarted, func(port int) int { return j.Ports[port].Host }) {
		for _, port := range ports {
			j.mark(port, PortRestarted)
		}
		j.add(Finding{
			PortRestarted, CulpritHost, j.hostName(ports[0]), ports,
			fmt.Sprintf("Its exporter restarted %s under load.",
				text.Counted(j.BurnIn.Hosts[j.Ports[ports[0]].Host].Restarts, "time")),
			"Unless someone restarted it, look at the host's uptime and its logs for a crash.",
		})
	}
}

// judgeCounts judges only the counters that show a fault at the port itself.
// Discards and retries may have a cause anywhere on the path.
func (j *judge) judgeCounts(port int, load *PortLoad) {
	var seen []string
	tell := func(name probe.LoadCount, noun string, allowed float64) {
		if count := load.Counts[name]; float64(count) > allowed {
			seen = append(seen, text.Counted(int(min(count, 1<<62)), noun))
		}
	}
	allowedErrors := max(cable.FewestErrors-1, load.latest.ErrorLimit*j.BurnIn.Took.Seconds())
	tell(probe.CountLosses, "link loss", 0)
	tell(probe.CountRetrains, "retraining", 0)
	tell(probe.CountSymbolErrors, "symbol error", allowedErrors)
	tell(probe.CountReceiveErrors, "receive error", allowedErrors)
	advice := j.onCable(port, "Clean and reseat both connectors, then swap the cable, and run the burn-in again.")
	if len(seen) == 0 {
		advice = "Reseat the adapter and its riser, and read the kernel log."
	}
	tell(probe.CountPCIeErrors, "uncorrectable PCIe error", 0)
	message := ""
	if len(seen) > 0 {
		message = fmt.Sprintf("It had %s in %s of load.", text.List(seen, len(seen)),
			unit.Span(j.BurnIn.Took.Seconds()))
	}
	if load.Down {
		j.namePort(port, PortDown, text.Join(" ", "It went down under load, and has not come back.", message),
			j.onCable(port, downAdvice))
	} else if message != "" {
		j.namePort(port, PortErrors, message, advice)
	}
}

func (j *judge) judgeHeat(port int, load *PortLoad) {
	for i, heat := range [...]HeatRange{load.Adapter, load.Module} {
		if limit := heat.Highest.Limit; limit > 0 && heat.Highest.Celsius >= limit-cable.NearCelsius {
			j.namePort(port, PortHot,
				fmt.Sprintf("Its %s went from %.0f °C to %.0f °C under load, and has a limit of %.0f °C.",
					[...]string{"adapter", "module"}[i], heat.First, heat.Highest.Celsius, limit),
				"Check the fans, the air flow and the blanking panels around it.")
		}
	}
}
