package harness

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// CPUTime is what the process has used so far, in all of its threads.
func (p *Process) CPUTime(t testing.TB) time.Duration {
	t.Helper()
	const scheduled = 2 // CPUCLOCK_SCHED, as clock_getcpuclockid encodes it.
	var used unix.Timespec
	Must(t, unix.ClockGettime(int32(^p.Command.Process.Pid<<3|scheduled), &used))
	return time.Duration(used.Nano())
}

// ResidentMiB is the process's resident memory.
func (p *Process) ResidentMiB(t testing.TB) float64 {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.Command.Process.Pid))
	Must(t, err)
	var size, pages int
	_, err = fmt.Sscan(string(text), &size, &pages)
	Must(t, err)
	return float64(pages*os.Getpagesize()) / (1 << 20)
}

// StartNodeExporter runs node_exporter with only its InfiniBand collector.
func StartNodeExporter(t testing.TB, sysfs string, args ...string) *Process {
	t.Helper()
	address := FreeAddress(t)
	args = append(args, "--collector.disable-defaults", "--collector.infiniband", "--path.sysfs="+sysfs, "--web.listen-address="+address)
	process := StartCommand(t, exec.Command(Tool(t, "prometheus-node-exporter", "prometheus-node-exporter"), args...))
	process.Address = address
	process.AwaitHTTP(t, "/")
	return process
}
