//go:build lab

package lab

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

const podUID = "0a1b2c3d-1111-2222-3333-444455556666"

// holdDevice starts ib_write_bw in a cgroup and as another user than the service. It waits for a client, with
// its device open.
func (g *guest) holdDevice(t testing.TB, cgroup string, port int) {
	t.Helper()
	g.run(t, fmt.Sprintf(`mkdir -p /sys/fs/cgroup/%[1]s
sh -c 'echo $$ >/sys/fs/cgroup/%[1]s/cgroup.procs && exec su exporter -c "exec ib_write_bw -p %[2]d"' >/tmp/holder%[2]d 2>&1 &
until rdma resource show ctx | grep -q "pid $! "; do usleep 100000; done`, cgroup, port))
}

// checkJobsAreFound runs ib_write_bw as a daemon, in a pod and in a Slurm job. The guest has neither scheduler, so
// the test makes their cgroups.
func checkJobsAreFound(t *testing.T, g *guest, service *harness.Process) {
	serves := func(inhibited float64, ids ...string) func() error {
		return func() error {
			metrics := service.Scrape(t)
			err := errors.Join(metrics.Is(inhibited, "ib_probe_inhibited"), metrics.Is(1, "ib_scrape_collector_success", "collector=jobs"))
			for _, id := range ids {
				err = errors.Join(err, metrics.Is(1, "ib_job_info", "job_id="+id))
			}
			if served := metrics.Select("ib_job_info"); len(served) != len(ids) {
				err = fmt.Errorf("want the jobs %q, not %v", ids, served)
			}
			return err
		}
	}
	g.holdDevice(t, "system.slice/storage.service/slurmstepd.scope/job_1", 18001)
	g.holdDevice(t, "kubepods/burstable/pod"+podUID+"/trainer", 18002)
	harness.Eventually(t, patience, serves(0, podUID))

	g.holdDevice(t, "system.slice/slurmstepd.scope/job_4711/step_0/user/task_0", 18003)
	opened := time.Now()
	harness.Eventually(t, patience, func() error { return service.Scrape(t).Is(1, "ib_job_info", "job_id=4711") })
	t.Logf("the job was served %.1f s after it had opened its device", time.Since(opened).Seconds())
	harness.Eventually(t, patience, serves(1, podUID, "4711"))

	g.run(t, "kill $(pidof ib_write_bw)")
	harness.Eventually(t, patience, serves(0))
}

// BenchmarkFindingJobs measures the packaged service while nobody scrapes it: how soon it serves each of five jobs,
// and its share of a core with them, against that with netlink denied to it.
func BenchmarkFindingJobs(b *testing.B) {
	g := bootImage(b, 1, systemdImage(b))[0]
	harness.Eventually(b, patience, func() error {
		_, err := g.try("systemctl is-active default.target && /postinstall 1")
		return err
	})
	service := &harness.Process{Address: g.web}
	service.AwaitHTTP(b, "/-/ready")
	var slowest time.Duration
	for job := 1; job <= 5; job++ {
		started := time.Now()
		g.holdDevice(b, fmt.Sprintf("system.slice/slurmstepd.scope/job_%d/step_0/user/task_0", job), 18000+job)
		harness.Eventually(b, patience, func() error { return service.Scrape(b).Is(1, "ib_job_info", fmt.Sprint("job_id=", job)) })
		slowest = max(slowest, time.Since(started))
	}
	b.ReportMetric(slowest.Seconds(), "s-to-find")
	b.ReportMetric(g.servicePercent(b), "%core-finding")
	g.run(b, `printf '[Service]\nRestrictAddressFamilies=~AF_NETLINK\n' >/etc/systemd/system/ib_exporter.service.d/blind.conf && /postinstall 2`)
	b.ReportMetric(g.servicePercent(b), "%core-blind")
}

// servicePercent is the service's share of a core over a minute, once it has settled.
func (g *guest) servicePercent(t testing.TB) float64 {
	const used = "$(awk '/^usage_usec/ {print $2}' /sys/fs/cgroup/system.slice/ib_exporter.service/cpu.stat)"
	printed := g.run(t, "sleep 15; before="+used+"; sleep 60; echo $(("+used+" - before))")
	microseconds, err := strconv.ParseFloat(strings.TrimSpace(printed), 64)
	harness.Must(t, err)
	return 100 * microseconds / 60e6
}
