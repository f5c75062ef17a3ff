//go:build lab

package lab

import (
	"errors"
	"fmt"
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
// and its share of a core with them, against that of a copy to which netlink is denied.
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

	// The two run side by side, so that whatever else this machine does slows both alike.
	printed := g.run(b, `set -e
sed 's/ AF_NETLINK//; s|[$]ARGS|& --web.listen-address=:19320 --state.file=/var/lib/ib_exporter/blind.json|' \
	/usr/lib/systemd/system/ib_exporter.service >/etc/systemd/system/blind.service
systemctl daemon-reload
systemctl restart blind ib_exporter
used() { for unit in ib_exporter blind; do awk '/^usage_usec/ {print $2}' /sys/fs/cgroup/system.slice/$unit.service/cpu.stat; done; }
sleep 15; used; sleep 90; used`)
	var before, after struct{ finding, blind float64 }
	_, err := fmt.Sscan(printed, &before.finding, &before.blind, &after.finding, &after.blind)
	harness.Must(b, err)
	const onePercent = 90e6 / 100
	b.ReportMetric((after.finding-before.finding)/onePercent, "%core-finding")
	b.ReportMetric((after.blind-before.blind)/onePercent, "%core-blind")
}
