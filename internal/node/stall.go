package node

import (
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text"
)

// judgeStall finds a device that takes no more commands, on a driver whose ports say ACTIVE regardless. It needs no
// past: the driver sends nothing more after one command has timed out, and counts from 0 when it is loaded again.
func judgeStall(device *host.Device) problem.Finding {
	var seen string
	if stalls := host.Find(device.HardwareCounters, host.StallCounter(device.Driver)); stalls.Value > 0 {
		seen = text.Counted(int(min(stalls.Value, 1<<31)), "command") + " to it never completed"
	}
	for i := 0; i < len(device.Ports) && seen == ""; i++ {
		if fault := device.Ports[i].CountersFault; fault != "" {
			seen = fmt.Sprintf("every read of its counters, each a command to it, gives %q", fault)
		}
	}
	if seen == "" {
		return problem.Finding{}
	}
	return problem.Finding{
		Message: fmt.Sprintf("%s has stalled, although its port says ACTIVE: %s", device.Name, seen),
		Advice: "New jobs cannot use it. Read the kernel log for its commands' errors. " + drainFirst +
			", then reboot. If it stalls again, stop and start the instance, which moves it to other hardware.",
	}
}
