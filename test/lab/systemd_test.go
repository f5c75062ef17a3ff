//go:build lab

package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// systemdImage adds systemd and the package's files to the guests' image. The
// kernel unpacks archives in order, so the second one's /init wins.
func systemdImage(t testing.TB) string {
	t.Helper()
	root, repository := t.TempDir(), harness.Root(t)
	place := func(inside string, content []byte) {
		harness.Must(t, os.MkdirAll(filepath.Dir(root+inside), 0o755))
		harness.Must(t, os.WriteFile(root+inside, content, 0o755))
	}
	read := func(path string) []byte {
		content, err := os.ReadFile(path)
		harness.Must(t, err)
		return content
	}
	// Since version 255, systemd starts services through an executor.
	programs, _ := filepath.Glob("/usr/lib/systemd/systemd-executor")
	programs = append(programs, "/usr/lib/systemd/systemd", "/usr/bin/install", "/usr/bin/setpriv",
		harness.Tool(t, "systemctl", "systemd"), harness.Tool(t, "getent", "libc-bin"))
	for _, program := range programs {
		place(program, read(program))
		for _, match := range regexp.MustCompile(`(/\S+) \(0x`).FindAllStringSubmatch(output(t, root, "ldd", program), -1) {
			place(match[1], read(match[1]))
		}
	}
	for inside, outside := range map[string]string{
		"/usr/lib/systemd/system/ib_exporter.service":                "deploy/systemd/ib_exporter.service",
		"/usr/lib/systemd/system/openibd.service.d/ib_exporter.conf": "deploy/systemd/openibd.conf",
		"/etc/default/ib_exporter":                                   "deploy/systemd/ib_exporter.env",
		"/etc/ib_exporter/config.yml":                                "deploy/systemd/config.yml",
		"/postinstall":                                               "deploy/package/postinstall.sh",
		"/setup":                                                     "deploy/systemd/setup",
		"/preremove":                                                 "deploy/package/preremove.sh",
	} {
		place(inside, read(filepath.Join(repository, outside)))
	}
	for _, target := range []string{"default", "multi-user", "sysinit", "basic"} {
		place("/usr/lib/systemd/system/"+target+".target", []byte("[Unit]\nDefaultDependencies=no\n"))
	}
	// The guests' cards have none of the statistics that the exporter serves, so ethtool makes its calls for it.
	place("/etc/systemd/system/ib_exporter.service.d/lab.conf", []byte("[Service]\nExecStartPre=/bin/ethtool -S eth0\n"))
	// This has the type of NVIDIA's unit. It notes each stop at which no exporter runs.
	place("/etc/systemd/system/openibd.service", []byte("[Unit]\nDefaultDependencies=no\n[Service]\nType=oneshot\n"+
		"RemainAfterExit=yes\nExecStart=/bin/true\nExecStop=/bin/sh -c '! pidof ib_exporter && echo >>/tmp/unloads'\n"))
	place("/etc/os-release", []byte("ID=lab\n"))
	setUp, shell, _ := strings.Cut(string(read(filepath.Join(repository, "test/lab/testdata/init"))), "\nexec ")
	place("/init", fmt.Appendf(nil, `%s
ln /bin/ib_exporter /usr/bin/
echo ib_exporter:x:101:101::/:/bin/false >>/etc/passwd
echo ib_exporter:x:101: >>/etc/group
mkdir -p /var/tmp /run
PATH=/bin:/usr/bin %s &
exec /usr/lib/systemd/systemd
`, setUp, strings.TrimSpace(shell)))

	archive := image(t, kernel(t))
	output(t, root, "sh", "-c", `chmod 755 . && find . | cpio -o -H newc -R 0:0 --quiet >>"$0"`, archive)
	return archive
}

// TestTheHardenedServiceDoesItsWholeJob installs the unit on one guest, under
// systemd as PID 1. The other guest runs the same binary outside any sandbox.
func TestTheHardenedServiceDoesItsWholeJob(t *testing.T) {
	t.Parallel()
	guests := bootImage(t, 2, systemdImage(t))
	hardened, flags := guests[0], "--probe.interval=10s --probe.latency-interval=5s"
	plain := guests[1].start(t, strings.Fields(flags+" --probe.peer="+hardened.address)...)
	harness.Eventually(t, patience, func() error {
		_, err := hardened.try("systemctl is-active default.target")
		return err
	})
	// The argument 1 is how rpm announces a first install.
	hardened.run(t, fmt.Sprintf(`sed -i 's|^ARGS="|&%s |' /etc/default/ib_exporter && /postinstall 1 && systemctl is-active ib_exporter`, flags))
	hardened.run(t, "/setup --token-file=/etc/token --peers="+guests[1].address)
	service := &harness.Process{Address: hardened.web}
	service.AwaitHTTP(t, "/-/ready")

	status := hardened.run(t, "cat /proc/$(systemctl show --value -p MainPID ib_exporter)/status")
	for _, want := range []string{"Uid:\t101\t", "Seccomp:\t2", "NoNewPrivs:\t1", "CapBnd:\t0000000000000000"} {
		if !strings.Contains(status, want) {
			t.Fatalf("the service is not confined: its status lacks %q\n%s", want, status)
		}
	}
	// Soft-RoCE has no NUMA node, so nothing here makes these calls.
	hardened.run(t, "for call in mbind sched_setaffinity; do systemctl show -p SystemCallFilter ib_exporter | grep -qw $call || exit; done")
	harness.Eventually(t, patience, func() error { return servesAllOf(service.Scrape(t), plain.Scrape(t)) })
	checkJobsAreFound(t, hardened, service)

	const running = "systemctl is-active ib_exporter"
	for _, unload := range []string{"systemctl start openibd; systemctl restart openibd", "systemctl stop openibd"} {
		hardened.run(t, unload+" && rm /tmp/unloads")
		harness.Eventually(t, patience, func() error { _, err := hardened.try(running); return err })
	}

	hardened.run(t, `echo 'ports: [{rate_gbps: 400}]' >/etc/ib_exporter/config.yml && systemctl reload ib_exporter`)
	harness.Eventually(t, patience, func() error { return service.Scrape(t).Is(1, "ib_problem", "problem=link_degraded") })

	// An upgrade restarts the service, which then knows the port's best rate from its state alone.
	hardened.run(t, `: >/etc/ib_exporter/config.yml && systemctl stop ib_exporter && ethtool -s eth0 speed 25000 duplex full && /postinstall 2`)
	service.AwaitHTTP(t, "/-/ready")
	harness.Must(t, service.Scrape(t).Is(100e9/8, "ib_expected_rate_bytes_per_second"))

	if got := hardened.run(t, "/preremove 0 && systemctl show -p ActiveState -p Result ib_exporter"); !strings.Contains(got, "=inactive") || !strings.Contains(got, "=success") {
		t.Errorf("after removal: %s", got)
	}
}

// servesAllOf wants both sides to have measured each other over RDMA, and every
// metric of the host that is served outside the sandbox.
func servesAllOf(service, plain harness.Metrics) error {
	for _, metrics := range []harness.Metrics{service, plain} {
		if len(metrics.Raised("ib_probe_bandwidth_bytes_per_second", "transport=rdma")) != 2 || len(metrics.Raised("ib_probe_latency_median_seconds")) != 2 {
			return fmt.Errorf("not measured yet: %v %v", metrics.Select("ib_probe_failures_total"), metrics.Select("ib_probe_skips_total"))
		}
	}
	for _, sample := range plain {
		if name := string(sample.Metric["__name__"]); !strings.HasPrefix(name, "ib_probe_") && len(service.Select(name)) == 0 {
			return fmt.Errorf("the sandbox hides %s", name)
		}
	}
	return service.Is(1, "ib_verbs_ready")
}
