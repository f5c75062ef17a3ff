package engine

import (
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// pin keeps the calling goroutine on a thread of its own, on those of the listed CPUs that the process may use. If
// those are none or all, it is left free, since waking a goroutine that has a thread of its own costs more.
func pin(cpuList string) (unpin func()) {
	runtime.LockOSThread()
	var allowed unix.CPUSet
	err := unix.SchedGetaffinity(0, &allowed)
	near := selectCPUs(allowed, cpuList)
	narrows := err == nil && near.Count() > 0 && near != allowed
	if !narrows || unix.SchedSetaffinity(0, &near) != nil {
		runtime.UnlockOSThread()
		return func() {}
	}
	return func() {
		// A thread that stays locked ends with its goroutine.
		if unix.SchedSetaffinity(0, &allowed) == nil {
			runtime.UnlockOSThread()
		}
	}
}

// selectCPUs keeps the CPUs that a kernel list such as "0-31,64-95" names.
func selectCPUs(allowed unix.CPUSet, list string) (selected unix.CPUSet) {
	for span := range strings.SplitSeq(list, ",") {
		low, high, isRange := strings.Cut(span, "-")
		if !isRange {
			high = low
		}
		first, firstErr := strconv.ParseUint(low, 10, 16)
		last, lastErr := strconv.ParseUint(high, 10, 16)
		if firstErr != nil || lastErr != nil {
			return unix.CPUSet{}
		}
		for cpu := int(first); cpu <= int(last); cpu++ {
			if allowed.IsSet(cpu) {
				selected.Set(cpu)
			}
		}
	}
	return selected
}
