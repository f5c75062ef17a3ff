//go:build slurm

package slurm

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// Each story has a node of its name. They mostly wait, so they all run at once, however few the cores.
func TestUnderSlurm(t *testing.T) {
	stories := map[string]func(*node){
		"job":         aJobIsASeriesAndHoldsOffBandwidthProbes,
		"repair":      aRepairThatBouncesTheLinkBringsTheNodeBack,
		"brief":       briefLossesAndPlannedWorkDrainNothing,
		"person":      aPersonsDrainStays,
		"amended":     aDrainThatAPersonAmendedStays,
		"maintenance": aMaintenanceReservationIsLeftAlone,
		"traffic":     errorsTwiceInADayWaitForAPerson,
		"reimaged":    aReimagedNodeStaysOutUntilItIsRepaired,
		"flapped":     aReimagedNodeThatFlappedMustBeWatchedAgain,
		"accepted":    aReimagedNodeReturnsWhenAPersonAcceptsIt,
		"declared":    aReimagedNodeReturnsWhenTheConfigSays("rate_gbps: 20"),
		"tolerated":   aReimagedNodeReturnsWhenTheConfigSays("ignore_problems: [link_degraded]"),
		"wrong":       aWrongRateDrainsUntilItIsTakenOut,
		"typo":        aMistakeInTheConfigDrainsNothing,
		"script":      aDrainOfTheShellScriptEnds,
		"text":        aReasonStaysText,
	}
	c := startCluster(t, slices.Sorted(maps.Keys(stories)), rackNames())
	var running sync.WaitGroup
	for name, story := range stories {
		running.Go(func() { t.Run(name, func(t *testing.T) { story(c.newNode(t, name)) }) })
	}
	running.Go(func() { t.Run("rack", c.aLeafThatIsAwayTwiceDrainsNoMoreThanTheLimit) })
	running.Wait()
}

func aRepairThatBouncesTheLinkBringsTheNodeBack(n *node) {
	n.boot()
	n.degrade()
	for loss := range cable.FlapLosses + 1 {
		n.unplug()
		n.SetPort("counters/link_downed", strconv.Itoa(100+loss))
		harness.Must(n.T, n.Exporter.Scrape(n.T).Is(1, "ib_problem", "problem=link_down"))
		if loss == 0 {
			n.await("drained ib_exporter: link_down on mlx4_0:1: is down")
		}
		n.plugIn()
		harness.Must(n.T, n.Exporter.Scrape(n.T).Is(1, "ib_problem", "problem=link_degraded"))
	}
	n.repair()
	n.await(inService)
	n.run(n.T, "srun", "--nodelist="+n.Name, "true")
}

// The losses last through whole health checks, but not for the default wait of an incident.
func briefLossesAndPlannedWorkDrainNothing(n *node) {
	n.Confirm = 2 * time.Minute
	n.boot()
	for range 2 {
		n.unplug()
		n.stays(inService)
		n.plugIn()
		n.Exporter.Scrape(n.T)
	}
	n.Command("hold", "1h")
	n.Stop()
	n.Confirm = 0
	n.Start()
	n.unplug()
	n.stays(inService)
	n.Command("hold", "0s")
	n.await("drained ib_exporter: link_down")
}

func aPersonsDrainStays(n *node) {
	n.boot()
	n.update("State=DRAIN", "Reason=bad fan")
	n.SetPort("rate", harness.HalfRate)
	n.AwaitIncident("link_degraded", 1)
	n.stays("drained bad fan")
	n.repair()
	n.stays("drained bad fan")
}

func aDrainThatAPersonAmendedStays(n *node) {
	n.boot()
	n.degrade()
	amended := strings.Replace(n.show("%E"), " [since", ", card on order [since", 1)
	n.update("State=DRAIN", "Reason="+amended)
	n.repair()
	n.stays(degraded + ", card on order")
}

func aMaintenanceReservationIsLeftAlone(n *node) {
	n.boot()
	n.run(n.T, "scontrol", "create", "reservation", "Reservation=work", "StartTime=now", "Duration=60", "Users=root",
		"Flags=MAINT", "Nodes="+n.Name)
	n.await("maint")
	n.SetPort("rate", harness.HalfRate)
	n.AwaitIncident("link_degraded", 1)
	n.stays("maint none")
	n.run(n.T, "scontrol", "delete", "ReservationName=work")
	n.await(degraded)
}

// A counter that is seen to fill is critical at once, and the port looks sound again after a reset.
func errorsTwiceInADayWaitForAPerson(n *node) {
	const errorWindow = "--health.error-window=1s"
	fail := func(standing string) {
		n.SetPort("counters/symbol_error", "65535")
		n.await(standing)
		n.SetPort("counters/symbol_error", "0")
		n.AwaitIncident("link_errors", 0)
	}
	n.boot(errorWindow)
	fail("drained ib_exporter: link_errors")
	n.await(inService)
	n.stays(inService)
	n.Stop()
	n.Start(errorWindow)
	const waiting = "drained ib_exporter: twice in a day, resume by hand: link_errors"
	fail(waiting)
	n.stays(waiting)
	n.update("State=RESUME")
	n.await(inService)
}

func aReimagedNodeStaysOutUntilItIsRepaired(n *node) {
	n.boot()
	n.degrade()
	n.Reimage()
	n.stays(degraded)
	n.logged("still drained, because mlx4_0:1 runs at 20 Gb/s, and ran at 40", "node=reimaged")
	n.Stop()
	n.SetPort("rate", harness.FullRate)
	n.stays(degraded)
	n.Start()
	n.await(inService)
}

func aReimagedNodeThatFlappedMustBeWatchedAgain(n *node) {
	const flapping = "drained ib_exporter: link_flapping"
	n.boot()
	n.SetPort("counters/link_downed", "100")
	n.await(flapping)
	n.Reimage()
	n.stays(flapping)
	n.logged("still drained, because mlx4_0:1 had link_flapping, and must be watched for", "node=flapped")
	n.Command("forget", "mlx4_0:1")
	n.await(inService)
}

func aReimagedNodeReturnsWhenAPersonAcceptsIt(n *node) {
	n.boot()
	n.degrade()
	n.Reimage()
	n.stays(degraded)
	n.Command("forget", "mlx4_0:1")
	n.await(inService)
}

func aReimagedNodeReturnsWhenTheConfigSays(setting string) func(*node) {
	return func(n *node) {
		n.boot()
		n.degrade()
		n.Configure("ports: [{device: mlx4_0, " + setting + "}]")
		n.Reimage()
		n.await(inService)
	}
}

// The node is diskless, so it loses its history as it boots into the corrected config.
func aWrongRateDrainsUntilItIsTakenOut(n *node) {
	n.Configure("ports: [{device: mlx4_0, rate_gbps: 400}]")
	n.Start()
	n.enlist()
	n.await("drained ib_exporter: link_degraded on mlx4_0:1: runs at 40 Gb/s (4X QDR), expected 400 Gb/s")
	n.Configure("ports: []")
	n.Reimage()
	n.await(inService)
}

// The port is a degraded side port throughout, so a check that lost the config would drain.
func aMistakeInTheConfigDrainsNothing(n *node) {
	n.Configure("ports: [{device: mlx4_0, severity: warning}]")
	n.boot()
	n.SetPort("rate", harness.HalfRate)
	harness.Must(n.T, n.Exporter.Scrape(n.T).Is(1, "ib_problem", "problem=link_degraded", "severity=warning"))
	n.Configure("ports: [{device: mlx4_0, severty: warning}]")
	harness.Must(n.T, n.Exporter.Command.Process.Signal(syscall.SIGHUP))
	harness.Eventually(n.T, patience, func() error {
		return n.Exporter.Scrape(n.T).Is(0, "ib_config_last_reload_successful")
	})
	n.stays(inService)

	n.Stop()
	output, err := exec.Command(harness.Binary(n.T), n.Flags()...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), `unknown key "severty"`) {
		n.T.Fatalf("the exporter did not refuse its config: %v\n%s", err, output)
	}
	n.stays(inService)
	n.logged("nothing done, because no exporter answers", n.Address)

	n.Configure("ports: []")
	n.Start()
	n.await(degraded)
}

// The script kept the reason as scontrol shows it. The exporter has never seen the link at its full rate.
func aDrainOfTheShellScriptEnds(n *node) {
	n.await(inService)
	n.update("State=DRAIN", "Reason=ib_exporter: "+harness.Degraded)
	write(n.T, n.file("state/"+n.Name+".reason"), n.show("%E [%u@%H]")+"\n", 0o644)
	n.SetPort("rate", harness.HalfRate)
	n.Start()
	n.enlist()
	n.stays(degraded)
	n.SetPort("rate", harness.FullRate)
	n.await(inService)
}

// Whoever manages a switch chooses its name.
func aReasonStaysText(n *node) {
	name := fmt.Sprintf("leaf $(touch %[1]s) `touch %[1]s` * \\n %%s \"x\" [root@1] State=RESUME|é", n.file("ran"))
	n.Start()
	n.Stop()
	harness.Must(n.T, state.Edit(n.StateFile(), func(memory *state.Memory) bool {
		memory.Ports[0].Neighbor = link.Neighbor{Name: name, GUID: 1, Port: 7}
		return true
	}))
	n.boot()
	n.SetPort("rate", harness.HalfRate)
	n.await(degraded + "; cabled to " + strings.NewReplacer(`"`, "'", "|", "/").Replace(name) + " port 7")
	n.repair()
	n.await(inService)
	if _, err := os.Stat(n.file("ran")); !errors.Is(err, os.ErrNotExist) {
		n.T.Errorf("the name was run: %v", err)
	}
}
