//go:build slurm

package slurm

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func aJobIsASeriesAndHoldsOffBandwidthProbes(n *node) {
	t, addresses := n.T, []string{harness.FreeAddress(n.T), harness.FreeAddress(n.T)}
	token := write(t, n.file("token"), "a-token-for-the-slurm-suite\n", 0o600)
	probing := func(i int) []string {
		return []string{
			"--probe.transport=tcp", "--probe.token-file=" + token, "--probe.listen-address=" + addresses[i],
			"--probe.peer=" + strings.Join(addresses, ","),
			"--probe.interval=2s", "--probe.latency-interval=500ms", "--probe.duration=5ms",
		}
	}
	harness.Start(t, append(probing(1), "--node.name=peer", "--path.sysfs="+harness.Unpack(t, "no-rdma"))...)
	n.boot(append(probing(0), "--probe.inhibit-dir="+n.file("jobs"))...)
	bandwidth := func(name string, labels ...string) (sum float64) {
		for _, sample := range n.Exporter.Scrape(t).Select(name, append(labels, "kind=bandwidth")...) {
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
	srun := n.command(t, "srun", "--nodelist="+n.Name, "sh", "-c", "echo id $SLURM_JOB_ID; cat")
	input, err := srun.StdinPipe()
	harness.Must(t, err)
	job, id := harness.StartCommand(t, srun), 0
	harness.Eventually(t, patience, func() error {
		_, line, _ := strings.Cut(job.Output(), "id ")
		_, err := fmt.Sscanf(line, "%d\n", &id)
		return err
	})
	harness.Eventually(t, patience, func() error {
		return n.Exporter.Scrape(t).Is(1, "ib_job_info", "job_id="+strconv.Itoa(id))
	})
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
		if jobs := n.Exporter.Scrape(t).Select("ib_job_info"); len(jobs) > 0 {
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
