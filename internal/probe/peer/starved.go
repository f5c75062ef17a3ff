package peer

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
)

const (
	// starvedShare of a session off the CPU can make one of its two directions slow.
	starvedShare = 0.2
	// bandwidthTick is half of what a bandwidth probe has queued at 400 Gb/s. A latency probe ends before its first
	// latencyTick unless it stalls, so that watching it wakes nobody.
	bandwidthTick = 10 * time.Millisecond
	latencyTick   = engine.StallTimeout / 10
)

// watchCPU times how late the process wakes from short sleeps, whether other processes, a CPU limit or a hypervisor
// hold it up. The function that it returns ends the watch, and reports whether the process was starved.
func watchCPU(kind probe.Kind) (starved func() bool) {
	tick := latencyTick
	if kind == probe.Bandwidth {
		tick = bandwidthTick
	}
	stop := make(chan struct{})
	verdict := make(chan bool)
	began := time.Now()
	go func() {
		var lost time.Duration
		timer := time.NewTimer(tick)
		defer timer.Stop()
		for last, stopped := began, false; !stopped; last = time.Now() {
			select {
			case <-timer.C:
				timer.Reset(tick)
			case <-stop:
				stopped = true
			}
			if late := time.Since(last) - tick; late > bandwidthTick/2 {
				lost += late
			}
		}
		verdict <- lost.Seconds() > starvedShare*time.Since(began).Seconds()
	}()
	return func() bool {
		close(stop)
		return <-verdict
	}
}
