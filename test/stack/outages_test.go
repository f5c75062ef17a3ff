//go:build stack

package stack

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

var switchFaults = []scenario{
	{name: "a switch dies", hosts: 7, prepare: startOnLeaf, play: playDeadSwitch("* cabled to leaf-03")},
	{name: "an unknown switch dies", hosts: 7, play: playDeadSwitch("their switch is not known")},
	{name: "a leaf bounces", hosts: 5, prepare: startDeclaredOnLeaf, play: playBouncingLeaf},
	{name: "a leaf bounces under a hold", hosts: 5, prepare: startDeclaredOnLeaf, play: playHeldLeaf},
	{name: "a rolling reboot", hosts: 4, prepare: startFirstDiskless, play: playRollingReboot},
	{name: "a rack is switched off", hosts: 5, prepare: startAtHalfPace, play: playRackOff},
}

func startOnLeaf(t *testing.T, n *node, index int) { n.start(t).rememberNeighbor(t, leafPort(index+1)) }

// startDeclaredOnLeaf returns once the state file has the switch, which is where the hold command looks for it.
func startDeclaredOnLeaf(t *testing.T, n *node, _ int) {
	n.start(t, "--config.file="+writeFile(t, "config.yml", "ports: [{device: mlx4_0, switch: leaf-03}]"))
	harness.Eventually(t, time.Minute, func() error {
		if stored, _ := os.ReadFile(n.stateFile); !bytes.Contains(stored, []byte("leaf-03")) {
			return errors.New("the state file does not name the switch")
		}
		return nil
	})
}

func startFirstDiskless(t *testing.T, n *node, index int) {
	if index == 0 {
		n.loseDisk(t)
	}
	startAtHalfPace(t, n, index)
}

func playDeadSwitch(text string) func(*testing.T, *cluster) {
	return func(t *testing.T, c *cluster) {
		// A host whose scrape was late is missing from the count in the text.
		page := "firing IBManyLinksDown: * links went down together; " + text
		for _, n := range c.nodes[:6] {
			n.lose(t)
		}
		c.expectOnly(t, page)
		// It hides no later fault.
		c.nodes[6].lose(t)
		c.expect(t, page, "firing IBLinkDown: node07 mlx4_0 port 1 is down*")
	}
}

func (c *cluster) bounceLeaf(t *testing.T) {
	t.Helper()
	for range 3 {
		for _, n := range c.nodes {
			n.lose(t)
		}
		pass(45 * time.Second)
		for _, n := range c.nodes {
			n.plug(t)
		}
		pass(time.Minute)
	}
}

func playBouncingLeaf(t *testing.T, c *cluster) {
	c.bounceLeaf(t)
	c.expectOnly(t, "firing IBManyLinksDown: * links went down together; * cabled to leaf-03")
	if got := c.pages()[0].Alerts[0].Labels["switch"]; got != "leaf-03" {
		t.Errorf("a silence on the switch would not cover the page, whose switch is %q", got)
	}
}

func playHeldLeaf(t *testing.T, c *cluster) {
	for _, n := range c.nodes {
		n.command(t, "hold", "1h", "leaf-03")
	}
	c.bounceLeaf(t)
	for _, n := range c.nodes {
		n.command(t, "hold", "0s")
	}
	c.expectNone(t)
}

// Each node reboots three times. A shutdown takes the link down before the exporter, and a boot starts the exporter
// before the link.
func playRollingReboot(t *testing.T, c *cluster) {
	for range 3 {
		for _, n := range c.nodes {
			n.lose(t)
		}
		pass(scrapeInterval)
		for _, n := range c.nodes {
			n.stop()
		}
		for _, n := range c.nodes {
			n.boot(t)
		}
		pass(3 * time.Minute)
		for _, n := range c.nodes {
			n.plug(t)
		}
		pass(time.Minute)
	}
	c.expectNone(t)
}

func playRackOff(t *testing.T, c *cluster) {
	rack := c.nodes[:4]
	// The switch goes first.
	for _, n := range rack {
		n.lose(t)
	}
	pass(scrapeInterval)
	for _, n := range rack {
		n.stop()
	}
	c.monitoring.await(t, "count("+c.of("ALERTS", `alertname="IBExporterDown"`, `severity="warning"`)+") == 4")
	c.expectNone(t)
}
