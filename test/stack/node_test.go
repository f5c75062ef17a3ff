//go:build stack

package stack

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// node is the real exporter over a fixture that a test can change. Its address
// and its state file outlast a restart.
type node struct {
	name, sysfs, device, address, stateFile string
	process                                 *harness.Process
	// confirm is --health.confirm, before scaling.
	confirm  time.Duration
	diskless bool
	// losses is the port's link_downed counter.
	losses int
}

// newNode does not start it. device is the one whose first port the test will change.
func newNode(t *testing.T, name, fixture, device string) *node {
	t.Helper()
	return &node{
		name: name, sysfs: harness.Unpack(t, fixture), device: device,
		address: harness.FreeAddress(t), stateFile: filepath.Join(t.TempDir(), "state.json"),
		confirm: incident.DefaultConfirm,
	}
}

// The rates of a rack's nodes.
const (
	fullRate = "40 Gb/sec (4X QDR)"
	halfRate = "20 Gb/sec (4X DDR)"
)

// newRack makes nodes with one QDR port each, named node01 and up.
func newRack(t *testing.T, size int) (nodes []*node) {
	t.Helper()
	for i := range size {
		n := newNode(t, fmt.Sprintf("node%02d", i+1), "qdr-node", "mlx4_0")
		harness.SetFile(t, filepath.Join(n.sysfs, "class/infiniband/mlx4_0/node_guid"), fmt.Sprintf("0200:0000:00b1:%03x0", i+1))
		nodes = append(nodes, n)
	}
	return nodes
}

func startRack(t *testing.T, size int) []*node {
	t.Helper()
	nodes := newRack(t, size)
	for _, n := range nodes {
		n.start(t)
	}
	return nodes
}

func addresses(nodes ...*node) (list []string) {
	for _, n := range nodes {
		list = append(list, n.address)
	}
	return list
}

func (n *node) start(t *testing.T, flags ...string) *node {
	t.Helper()
	confirm := fmt.Sprint("--health.confirm=", scaled(n.confirm))
	n.process = harness.Start(t, append(flags, confirm, "--node.name="+n.name, "--path.sysfs="+n.sysfs,
		"--web.listen-address="+n.address, "--state.file="+n.stateFile, "--web.disable-exporter-metrics")...)
	return n
}

// boot starts a stopped node with its counters at zero, and in a boot grace that does not end.
func (n *node) boot(t *testing.T) {
	t.Helper()
	n.losses = 0
	harness.SetPort(t, n.sysfs, n.device, "counters/link_downed", "0")
	n.start(t, "--health.boot-grace=100000h")
}

// command runs one that works on the node's state file.
func (n *node) command(t *testing.T, args ...string) {
	t.Helper()
	args = append(args, "--state.file="+n.stateFile)
	if output, err := exec.Command(harness.Binary(t), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", args, err, output)
	}
}

func (n *node) stop() { n.process.Stop(syscall.SIGTERM) }

// loseDisk gives a stopped node a state file that it cannot write.
func (n *node) loseDisk(t *testing.T) *node {
	t.Helper()
	n.diskless = true
	n.stateFile = filepath.Join(writeFile(t, "not-a-directory", ""), "state.json")
	return n
}

// rememberNeighbor restarts the node with a neighbor in its state file, as the neighbor collector leaves it.
func (n *node) rememberNeighbor(t *testing.T, neighbor link.Neighbor) {
	t.Helper()
	n.process.Scrape(t)
	n.stop()
	harness.Must(t, state.Edit(n.stateFile, func(memory *state.Memory) bool {
		for _, port := range memory.Ports {
			if port.Device == n.device && port.Number == 1 {
				port.Neighbor = neighbor
			}
		}
		return true
	}))
	n.start(t)
}

func (n *node) setRate(t *testing.T, rate string) {
	t.Helper()
	harness.SetPort(t, n.sysfs, n.device, "rate", rate)
}

func (n *node) unplug(t *testing.T) {
	t.Helper()
	harness.SetPort(t, n.sysfs, n.device, "state", "1: DOWN", "phys_state", "2: Polling")
}

// lose unplugs the link, and counts that as an adapter does.
func (n *node) lose(t *testing.T) {
	t.Helper()
	n.unplug(t)
	n.losses++
	harness.SetPort(t, n.sysfs, n.device, "counters/link_downed", fmt.Sprint(n.losses))
}

// bounce loses the link for a time, and then leaves it up for as long.
func (n *node) bounce(t *testing.T, down time.Duration) {
	t.Helper()
	n.lose(t)
	pass(down)
	n.plug(t)
	pass(down)
}

func (n *node) setSymbolErrors(t *testing.T, count int) {
	t.Helper()
	harness.SetPort(t, n.sysfs, n.device, "counters/symbol_error", fmt.Sprint(count))
}

func (n *node) plug(t *testing.T) {
	t.Helper()
	harness.SetPort(t, n.sysfs, n.device, "state", "4: ACTIVE", "phys_state", "5: LinkUp")
}
