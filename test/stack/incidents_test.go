//go:build stack

package stack

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

const (
	slowPage = "IBLinkDegraded: node01 mlx4_0 port 1 runs at 20 Gb/s*expected 40 Gb/s*"
	deadPage = "IBLinkDown: node01 mlx4_0 port 1 is down*"
)

func TestOneFaultIsOnePage(t *testing.T) {
	t.Parallel()
	playSideBySide(t, slices.Concat(badLinks, forgetfulNodes, switchFaults))
}

var badLinks = []scenario{
	{name: "a slow link", hosts: 1, play: playSlowLink},
	{name: "down 135 s and up 75 s", hosts: 1, prepare: startAtHalfPace, play: playMostlyDown},
	{name: "a bounce with a late scrape", hosts: 1, play: playBounceWithLateScrape},
	{name: "a link that bounces as it dies and is repaired", hosts: 1, play: playDeathAndRepair},
	{name: "a slow link whose cable is out for five minutes", hosts: 1, play: playCableOut},
	{name: "a link with errors dies", hosts: 1, prepare: startCountingErrors, play: playErrorsThenDeath},
	{name: "a counter fills", hosts: 1, prepare: startCountingErrors, play: playFilledCounter},
	{name: "three bursts of errors", hosts: 1, prepare: startCountingErrors, play: playBursts},
	{name: "two short losses", hosts: 1, play: playShortLosses},
	{name: "a repair under a hold", hosts: 1, play: playHeldRepair},
	{name: "an upgrade with an open problem", hosts: 1, prepare: startUpgraded, play: playUpgrade},
}

// playSlowLink shows that the rules add no wait: the alert fires in the evaluation that first sees the incident.
// TestTheWaitsOfASlowLinksPageAddUpToItsPromise covers the rest of the way.
func playSlowLink(t *testing.T, c *cluster) {
	since := time.Now()
	c.nodes[0].setRate(t, halfRate)
	c.expect(t, "firing "+slowPage)
	took := time.Since(since)
	t.Logf("the page took %s at a speedup of %d", took.Round(time.Second), *speedup)
	if *speedup == 1 && took > promisedPage {
		t.Errorf("that is over %s", promisedPage)
	}
	c.nodes[0].setRate(t, fullRate)
	c.expectOnly(t, "firing "+slowPage, "resolved "+slowPage)

	sameEvaluations := fmt.Sprintf("count_over_time(%s[1h]) == on (cluster) count_over_time(%s[1h])",
		c.of("ALERTS", `alertname="IBLinkDegraded"`, `alertstate="firing"`), c.of("port:ib_incident_seen:timestamp_seconds"))
	if len(c.monitoring.query(t, sameEvaluations, time.Now())) != 1 {
		t.Error("the alert did not fire in just the evaluations that saw its incident")
	}
}

// startAtHalfPace doubles the exporter's waits, so that a loaded machine cannot stretch a minute into two.
func startAtHalfPace(t *testing.T, n *node, _ int) {
	n.confirm = 2 * incident.DefaultConfirm
	n.start(t)
}

func playMostlyDown(t *testing.T, c *cluster) {
	n := c.nodes[0]
	for range 3 {
		n.lose(t)
		pass(2 * 135 * time.Second)
		n.plug(t)
		pass(2 * 75 * time.Second)
	}
	n.lose(t)
	c.expectOnly(t, "firing "+deadPage)
}

func playBounceWithLateScrape(t *testing.T, c *cluster) {
	n := c.nodes[0]
	n.bounce(t, 10*time.Second)
	n.bounce(t, 10*time.Second)
	n.lose(t)
	pass(80 * time.Second)
	harness.Must(t, n.process.Command.Process.Signal(syscall.SIGSTOP))
	pass(scrapeInterval + time.Second)
	n.plug(t)
	harness.Must(t, n.process.Command.Process.Signal(syscall.SIGCONT))
	c.expectOnly(t, "firing IBLink*: node01 mlx4_0 port 1 *")
}

func playDeathAndRepair(t *testing.T, c *cluster) {
	n := c.nodes[0]
	n.lose(t)
	c.expect(t, "firing "+deadPage)
	for range 3 {
		n.bounce(t, 20*time.Second)
	}
	c.expectOnly(t, "firing "+deadPage, "resolved "+deadPage)
}

func playCableOut(t *testing.T, c *cluster) {
	n := c.nodes[0]
	n.setRate(t, halfRate)
	c.expect(t, "firing "+slowPage)
	n.lose(t)
	c.await(t, "ib_incident_page_info", `problem="link_degraded"`, `summary=~".* is down.*"`)
	pass(5 * time.Minute)
	c.expect(t, "firing "+slowPage)
	n.setRate(t, fullRate)
	n.plug(t)
	c.expectOnly(t, "firing "+slowPage, "resolved IBLinkDegraded: node01 mlx4_0 port 1 is down*")
}

func startCountingErrors(t *testing.T, n *node, _ int) {
	n.start(t, fmt.Sprint("--health.error-window=", scaled(cable.DefaultErrorWindow)))
}

const errorsPage = "IBLinkErrors: node01 mlx4_0 port 1 *"

func playErrorsThenDeath(t *testing.T, c *cluster) {
	n := c.nodes[0]
	const perSecond = 10 // 36,000 an hour, or 2.5e-10.
	began := time.Now()
	for len(c.pages()) == 0 && time.Since(began) < patience(25*time.Minute) {
		n.setSymbolErrors(t, int(perSecond*time.Since(began).Seconds()))
		time.Sleep(100 * time.Millisecond)
	}
	n.lose(t)
	c.expectOnly(t, "firing "+errorsPage)
	n.plug(t)
	c.expect(t, "firing "+errorsPage, "resolved "+errorsPage)
}

func playFilledCounter(t *testing.T, c *cluster) {
	n := c.nodes[0]
	n.setSymbolErrors(t, 65535)
	c.expect(t, "firing "+errorsPage)
	pass(cable.DefaultErrorWindow)
	c.expect(t, "firing "+errorsPage)
	n.command(t, "forget", "--losses")
	c.expect(t, "firing "+errorsPage, "resolved "+errorsPage)
}

func playBursts(t *testing.T, c *cluster) {
	for burst := range 3 {
		c.nodes[0].setSymbolErrors(t, 5000*(burst+1))
		pass(5 * time.Minute)
	}
	c.expectNone(t)
}

func playShortLosses(t *testing.T, c *cluster) {
	for range 2 {
		c.nodes[0].bounce(t, 10*time.Second)
		pass(3 * time.Minute)
	}
	c.expectNone(t)
}

func playHeldRepair(t *testing.T, c *cluster) {
	n := c.nodes[0]
	n.command(t, "hold", "1h", "mlx4_0:1")
	for range 4 {
		n.bounce(t, time.Minute)
	}
	n.command(t, "hold", "0s")
	c.expectNone(t)
}

// startUpgraded starts on a state file that release 0.2.0 wrote for the slow link. The exporter's wait is an hour
// even when scaled, so a page shows that the old problem has carried over without one.
func startUpgraded(t *testing.T, n *node, _ int) {
	began := time.Now().Add(-2 * time.Hour).Format(time.RFC3339)
	stored := strings.ReplaceAll(readFile(t, "testdata/slow-link-0.2.0.json"), "2027-01-01T22:30:51.646114847Z", began)
	harness.Must(t, os.WriteFile(n.stateFile, []byte(stored), 0o600))
	n.setRate(t, halfRate)
	n.confirm = time.Duration(*speedup) * time.Hour
	n.start(t)
}

func playUpgrade(t *testing.T, c *cluster) {
	c.expect(t, "firing "+slowPage)
	c.nodes[0].stop()
	c.nodes[0].start(t)
	c.expectOnly(t, "firing "+slowPage)
}
