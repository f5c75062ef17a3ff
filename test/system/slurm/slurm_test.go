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
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// Each story has a node of its name. They mostly wait, so they all run at once, however few the cores.
func TestUnderSlurm(t *testing.T) {
	stories := map[string]func(*node){
		"job":       aJobIsASeriesAndHoldsOffBandwidthProbes,
		"repair":    aRepairThatBouncesTheLinkBringsTheNodeBack,
		"person":    aPersonsDrainStays,
		"amended":   aDrainThatAPersonAmendedStays,
		"again":     aDrainThatAPersonRepeatedStays,
		"twice":     theSameProblemTwiceInADayStaysDrained,
		"yesterday": anotherProblemOrAnotherDayResumes,
		"typo":      aMistakeInTheConfigDrainsNothing,
		"unknown":   anUnknownVerdictResumesNothing,
		"text":      aReasonStaysText,
	}
	c := startCluster(t, slices.Sorted(maps.Keys(stories)))
	var running sync.WaitGroup
	for name, story := range stories {
		running.Go(func() { t.Run(name, func(t *testing.T) { story(c.newNode(t, name)) }) })
	}
	running.Wait()
}

func aJobIsASeriesAndHoldsOffBandwidthProbes(n *node) {
	t, addresses := n.t, []string{harness.FreeAddress(n.t), harness.FreeAddress(n.t)}
	token := write(t, n.file("token"), "a-token-for-the-slurm-suite\n", 0o600)
	probing := func(i int) []string {
		return []string{
			"--probe.transport=tcp", "--probe.token-file=" + token, "--probe.listen-address=" + addresses[i], "--probe.peer=" + strings.Join(addresses, ","),
			"--probe.interval=2s", "--probe.latency-interval=500ms", "--probe.duration=5ms",
		}
	}
	harness.Start(t, append(probing(1), "--node.name=peer", "--path.sysfs="+harness.Unpack(t, "no-rdma"))...)
	n.boot(probing(0)...)
	bandwidth := func(name string, labels ...string) (sum float64) {
		for _, sample := range n.exporter.Scrape(t).Select(name, append(labels, "kind=bandwidth")...) {
			sum += float64(sample.Value)
		}
		return sum
	}
	runs := func() float64 { return bandwidth("ib_probe_runs_total") }
	skips := func() float64 { return bandwidth("ib_probe_skips_total", "reason=inhibited") }
	awaitMore := func(what string, count func() float64) {
		before := count()
		harness.Eventually(t, patience, func() error {
			if count() == before {
				return fmt.Errorf("no more %s than %g", what, before)
			}
			return nil
		})
	}
	awaitMore("probes", runs)

	// The job prints its id, and runs until its input ends.
	srun := n.command(t, "srun", "--nodelist="+n.name, "sh", "-c", "echo id $SLURM_JOB_ID; cat")
	input, err := srun.StdinPipe()
	harness.Must(t, err)
	job, id := harness.StartCommand(t, srun), 0
	harness.Eventually(t, patience, func() error {
		_, line, _ := strings.Cut(job.Output(), "id ")
		_, err := fmt.Sscanf(line, "%d\n", &id)
		return err
	})
	harness.Eventually(t, patience, func() error { return n.exporter.Scrape(t).Is(1, "ib_job_info", "job_id="+strconv.Itoa(id)) })
	awaitMore("skips", skips)
	before := runs()
	awaitMore("skips", skips)
	awaitMore("skips", skips)
	if after := runs(); after != before {
		t.Errorf("%g bandwidth probes ran during the job", after-before)
	}

	harness.Must(t, input.Close())
	n.await("idle none")
	harness.Eventually(t, patience, func() error {
		if jobs := n.exporter.Scrape(t).Select("ib_job_info"); len(jobs) > 0 {
			return fmt.Errorf("still served: %v", jobs)
		}
		return nil
	})
	awaitMore("probes", runs)
	before = skips()
	awaitMore("probes", runs)
	if after := skips(); after != before {
		t.Errorf("%g bandwidth probes were skipped after the job", after-before)
	}
}

// remember edits the state file between two runs of the exporter.
func (n *node) remember(edit func(*state.Memory)) {
	n.stopExporter()
	harness.Must(n.t, state.Edit(n.file("state.json"), func(memory *state.Memory) bool { edit(memory); return true }))
	n.startExporter()
}

func aRepairThatBouncesTheLinkBringsTheNodeBack(n *node) {
	n.boot()
	n.degrade()
	// The technician comes an hour later.
	n.remember(func(memory *state.Memory) {
		for _, problem := range memory.Problems {
			problem.Since = problem.Since.Add(-time.Hour)
		}
		memory.Incidents = incident.Log{} // A problem that is older than the log has an incident at once.
	})
	for loss := range cable.FlapLosses + 1 {
		n.setPort("state", "1: DOWN", "phys_state", "2: Polling", "counters/link_downed", strconv.Itoa(100+loss))
		harness.Must(n.t, n.exporter.Scrape(n.t).Is(1, "ib_problem", "problem=link_down"))
		if loss == 0 {
			n.await("drained ib_exporter: link_down on mlx4_0:1: is down (DOWN, Polling); it was active before, at 40 Gb/s (4X QDR)")
		}
		n.setPort("state", "4: ACTIVE", "phys_state", "5: LinkUp")
		harness.Must(n.t, n.exporter.Scrape(n.t).Is(1, "ib_problem", "problem=link_degraded"))
	}
	repaired := time.Now()
	n.setPort("rate", fullRate)
	n.await("idle none")
	if waited := time.Since(repaired); waited < resumeAfter-time.Second { // Uptime is read in whole seconds.
		n.t.Errorf("the node was resumed after only %s", waited)
	}
	n.run(n.t, "srun", "--nodelist="+n.name, "true")
}

func aPersonsDrainStays(n *node) {
	n.boot()
	n.update("State=DRAIN", "Reason=bad fan")
	n.setPort("rate", halfRate)
	n.stays("drained bad fan")
	n.setPort("rate", fullRate)
	n.stays("drained bad fan")
}

func aDrainThatAPersonAmendedStays(n *node) {
	const reason = "ib_exporter: " + degraded + ", card on order"
	n.boot()
	n.degrade()
	n.update("State=DRAIN", "Reason="+reason)
	n.awaitChecks()
	n.setPort("rate", fullRate)
	n.stays("drained " + reason)
}

// The person even uses our words, and is root as we are. Slurm ignores an
// update that changes neither the state nor the reason, so they resume it first.
func aDrainThatAPersonRepeatedStays(n *node) {
	n.boot()
	n.degrade()
	n.stopExporter()
	n.awaitChecks()
	time.Sleep(time.Second) // Slurm keeps a reason's time in seconds.
	n.update("State=RESUME")
	n.update("State=DRAIN", "Reason=ib_exporter: "+degraded)
	n.setPort("rate", fullRate)
	n.startExporter()
	n.stays("drained ib_exporter: " + degraded)
}

func theSameProblemTwiceInADayStaysDrained(n *node) {
	const held = "drained ib_exporter: twice in a day, resume by hand: " + degraded
	n.boot()
	n.degrade()
	n.setPort("rate", fullRate)
	n.await("idle none")
	n.setPort("rate", halfRate)
	n.await(held)
	n.setPort("rate", fullRate)
	n.stays(held)
	n.update("State=RESUME")
	n.await("idle none")
}

func anotherProblemOrAnotherDayResumes(n *node) {
	now := time.Now().Unix()
	write(n.t, n.file("state/"+n.name+".drains"),
		fmt.Sprintf("%d link_degraded on mlx4_0:1\n%d link_down on mlx4_0:1\n%[2]d link_degraded on mlx4_0:11\n", now-25*3600, now-3600), 0o644)
	n.boot()
	n.degrade()
	n.setPort("rate", fullRate)
	n.await("idle none")
}

// The port is a degraded side port throughout, so a check that lost the config would drain.
func aMistakeInTheConfigDrainsNothing(n *node) {
	n.configure("ports: [{device: mlx4_0, severity: warning}]")
	n.boot()
	n.setPort("rate", halfRate)
	harness.Must(n.t, n.exporter.Scrape(n.t).Is(1, "ib_problem", "problem=link_degraded", "severity=warning"))
	n.configure("ports: [{device: mlx4_0, severty: warning}]")
	harness.Must(n.t, n.exporter.Command.Process.Signal(syscall.SIGHUP))
	harness.Eventually(n.t, patience, func() error { return n.exporter.Scrape(n.t).Is(0, "ib_config_last_reload_successful") })
	n.stays("idle none")

	n.stopExporter()
	output, err := exec.Command(harness.Binary(n.t), n.exporterFlags()...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), `unknown key "severty"`) {
		n.t.Fatalf("the exporter did not refuse its config: %v\n%s", err, output)
	}
	n.stays("idle none")
	n.logged("nothing done, because the check could not tell: the exporter at " + n.address + " gave no answer")

	n.configure("ports: []")
	n.startExporter()
	n.await("drained ib_exporter: " + degraded)
}

func anUnknownVerdictResumesNothing(n *node) {
	n.boot()
	n.degrade()
	n.stopExporter()
	n.setPort("rate", fullRate)
	n.stays("drained ib_exporter: " + degraded)
	n.startExporter()
	n.await("idle none")
}

// Whoever manages a switch chooses its name.
func aReasonStaysText(n *node) {
	name := fmt.Sprintf("leaf $(touch %[1]s) `touch %[1]s` * \\n %%s \"x\" [root@1] State=RESUME|é", n.file("ran"))
	n.boot()
	n.remember(func(memory *state.Memory) { memory.Ports[0].Neighbor = link.Neighbor{Name: name, GUID: 1, Port: 7} })
	n.setPort("rate", halfRate)
	n.await("drained ib_exporter: " + degraded + "; cabled to " + strings.NewReplacer(`"`, "'", "|", "/").Replace(name) + " port 7")
	n.setPort("rate", fullRate)
	n.await("idle none")
	if _, err := os.Stat(n.file("ran")); !errors.Is(err, os.ErrNotExist) {
		n.t.Errorf("the name was run: %v", err)
	}
}
