//go:build stack

package stack

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

var forgetfulNodes = []scenario{
	{name: "re-imaged with a slow link", hosts: 1, play: playReimaged},
	{name: "diskless with a slow link", hosts: 1, prepare: startDiskless, play: playDiskless},
	{name: "an overlay boots slower", hosts: 1, play: playOverlay},
	{name: "diskless boots with a dead link", hosts: 1, prepare: startDiskless, play: playBootsDead},
	{name: "diskless boots without its card", hosts: 1, prepare: startDiskless, play: playBootsWithoutCard},
}

func startDiskless(t *testing.T, n *node, _ int) { n.loseDisk(t).start(t) }

func (c *cluster) awaitNotes(t *testing.T) {
	t.Helper()
	for _, notes := range []string{
		c.of("port:ib_rate_bytes_per_second:noted"), c.of("instance:ib_inventory:noted", `of="all"`),
	} {
		c.monitoring.await(t, "count_over_time("+notes+"[1h]) > 2")
	}
}

// bootAfresh stops a node once Prometheus has taken its notes, makes a change, and starts it without its history.
func (c *cluster) bootAfresh(t *testing.T, change func()) {
	t.Helper()
	c.awaitNotes(t)
	n := c.nodes[0]
	n.stop()
	if !n.diskless {
		harness.Must(t, os.RemoveAll(filepath.Dir(n.stateFile)))
		harness.Must(t, os.Mkdir(filepath.Dir(n.stateFile), 0o700))
	}
	change()
	pass(2 * time.Minute)
	n.start(t)
}

// pageAndForget has a slow link page, and its node then take it for normal.
func (c *cluster) pageAndForget(t *testing.T) {
	t.Helper()
	c.awaitNotes(t)
	c.nodes[0].setRate(t, halfRate)
	c.expect(t, "firing "+slowPage)
	c.bootAfresh(t, func() {})
	harness.Must(t, c.nodes[0].process.Scrape(t).Is(0, "ib_problem", "problem=link_degraded"))
	c.expectOnly(t, "firing "+slowPage)
}

func playReimaged(t *testing.T, c *cluster) {
	c.pageAndForget(t)
	c.nodes[0].command(t, "forget", "mlx4_0:1")
	c.expectOnly(t, "firing "+slowPage, "resolved "+slowPage)
}

func playDiskless(t *testing.T, c *cluster) {
	c.pageAndForget(t)
	c.nodes[0].stop()
	c.nodes[0].start(t, "--config.file="+writeFile(t, "config.yml", "ports: [{device: mlx4_0, rate_gbps: 20}]"))
	c.expectOnly(t, "firing "+slowPage, "resolved "+slowPage)
}

// On an overlay over tmpfs, the state file seems to be on a disk.
func playOverlay(t *testing.T, c *cluster) {
	n := c.nodes[0]
	c.bootAfresh(t, func() { n.setRate(t, halfRate) })
	c.expect(t, "firing IBLinkDegraded: node01 mlx4_0 port 1 runs at 20 Gb/s, expected 40 Gb/s (7-day best)")
	c.monitoring.await(t, panelQuery(t, "fleet", "Problems")+" and on (cluster, problem) "+c.of("ALERTS"))
	n.lose(t)
	c.await(t, "ib_incident", `problem="link_down"`)
	c.expectOnly(t, "firing "+slowPage)
	n.setRate(t, fullRate)
	n.plug(t)
	c.expectOnly(t, "firing "+slowPage, "resolved IBLinkDegraded: *")
}

func playBootsDead(t *testing.T, c *cluster) {
	c.bootAfresh(t, func() { c.nodes[0].unplug(t) })
	c.expectOnly(t, "firing "+deadPage)
	c.nodes[0].plug(t)
	c.expect(t, "firing "+deadPage, "resolved "+deadPage)
}

func playBootsWithoutCard(t *testing.T, c *cluster) {
	c.bootAfresh(t, func() {
		harness.Must(t, os.RemoveAll(filepath.Join(c.nodes[0].sysfs, "class/infiniband/mlx4_0")))
		harness.Must(t, os.RemoveAll(filepath.Join(c.nodes[0].sysfs, "bus/pci/devices")))
	})
	c.expectOnly(t, "firing IBDeviceMissing: node01 has fewer RDMA devices than its 7-day best")
}
