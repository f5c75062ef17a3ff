package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// What a Node's one port can run at.
const (
	FullRate = "40 Gb/sec (4X QDR)"
	HalfRate = "20 Gb/sec (4X DDR)"
	// Degraded is how drain describes the port at half its rate.
	Degraded = "link_degraded on mlx4_0:1: runs at 20 Gb/s (4X DDR), expected 40 Gb/s (4X QDR), its best rate so far"
)

// Node is an exporter over a host with one QDR port, for a scheduler to drain.
type Node struct {
	T        *testing.T
	Name     string
	Address  string
	Exporter *Process
	// Confirm is --health.confirm at the next start.
	Confirm time.Duration
	// Dir holds config.yml, and the history in a folder of its own.
	Dir   string
	Sysfs string
}

// NewNode starts nothing yet.
func NewNode(t *testing.T, name string) *Node {
	n := &Node{T: t, Name: name, Address: FreeAddress(t), Dir: t.TempDir(), Sysfs: Unpack(t, "qdr-node")}
	n.Confirm = time.Second
	n.Configure("ports: []")
	return n
}

// Configure takes effect at the exporter's next start or reload.
func (n *Node) Configure(config string) { SetFile(n.T, filepath.Join(n.Dir, "config.yml"), config) }

// StateFile is where the history is.
func (n *Node) StateFile() string { return filepath.Join(n.Dir, "history/state.json") }

// Identity are the flags by which a command finds this node's exporter.
func (n *Node) Identity() []string {
	return []string{"--node.name=" + n.Name, "--state.file=" + n.StateFile()}
}

// Flags are the exporter's.
func (n *Node) Flags() []string {
	return append(n.Identity(), "--path.sysfs="+n.Sysfs, "--web.listen-address="+n.Address,
		"--config.file="+filepath.Join(n.Dir, "config.yml"), "--health.confirm="+n.Confirm.String())
}

// Start runs the exporter with more flags, and returns once it has seen the host.
func (n *Node) Start(flags ...string) {
	n.Exporter = Start(n.T, append(flags, n.Flags()...)...)
	n.Exporter.Scrape(n.T)
}

// Stop ends the exporter.
func (n *Node) Stop() { n.Exporter.Stop(syscall.SIGTERM) }

// Reimage starts the exporter anew, without its history.
func (n *Node) Reimage() {
	n.Stop()
	Must(n.T, os.RemoveAll(filepath.Dir(n.StateFile())))
	n.Start()
}

// SetPort takes names and values in turn.
func (n *Node) SetPort(namesAndValues ...string) { SetPort(n.T, n.Sysfs, "mlx4_0", namesAndValues...) }

// Command runs a command such as forget or hold on the node.
func (n *Node) Command(args ...string) {
	n.T.Helper()
	args = append(append(args, "--path.sysfs="+n.Sysfs), n.Identity()...)
	if output, err := exec.Command(Binary(n.T), args...).CombinedOutput(); err != nil {
		n.T.Fatalf("%q: %v\n%s", args, err, output)
	}
}

// AwaitIncident waits until a critical incident that a problem has opened is open (1) or closed (0).
func (n *Node) AwaitIncident(problem string, value float64) {
	n.T.Helper()
	Eventually(n.T, time.Minute, func() error {
		return n.Exporter.Scrape(n.T).Is(value, "ib_incident", "problem="+problem, "severity=critical")
	})
}
