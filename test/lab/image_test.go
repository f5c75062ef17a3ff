//go:build lab

package lab

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// image builds the guests' initramfs from this host's programs and some more, and returns its path.
func image(t testing.TB, kernelDir string, more ...string) string {
	t.Helper()
	const libraries = "/usr/lib/x86_64-linux-gnu/"
	providers, _ := filepath.Glob(libraries + "libibverbs/librxe-rdmav*.so")
	if len(providers) == 0 {
		t.Fatal("the Soft-RoCE provider is missing: apt-get install ibverbs-providers")
	}
	// Busybox has an ip of its own, so call /sbin/ip by its path.
	programs := map[string]string{
		"/bin/busybox":     harness.Tool(t, "busybox", "busybox-static"),
		"/sbin/ip":         harness.Tool(t, "ip", "iproute2"),
		"/bin/rdma":        harness.Tool(t, "rdma", "iproute2"),
		"/bin/ethtool":     harness.Tool(t, "ethtool", "ethtool"),
		"/bin/ib_exporter": harness.Binary(t),
		providers[0]:       providers[0],
	}
	for _, name := range []string{"ib_write_bw", "ib_read_bw", "ib_write_lat", "ib_read_lat"} {
		programs["/bin/"+name] = harness.Tool(t, name, "perftest")
	}

	for _, program := range more {
		programs["/bin/"+filepath.Base(program)] = program
	}

	root := t.TempDir()
	add := func(inside, outside string) {
		harness.Must(t, os.MkdirAll(filepath.Dir(root+inside), 0o755))
		if err := os.Symlink(outside, root+inside); err != nil && !os.IsExist(err) {
			t.Fatal(err)
		}
	}
	add("/init", filepath.Join(harness.Root(t), "test/lab/testdata/init"))
	add("/etc/libibverbs.d/rxe.driver", "/etc/libibverbs.d/rxe.driver")
	add("/modules", filepath.Join(kernelDir, "modules"))
	for inside, outside := range programs {
		add(inside, outside)
		// ldd fails for a static program.
		needs := output(t, root, "sh", "-c", `ldd "$0" || true`, outside)
		for _, match := range regexp.MustCompile(`(/\S+) \(0x`).FindAllStringSubmatch(needs, -1) {
			add(match[1], match[1])
		}
	}
	archive := filepath.Join(t.TempDir(), "initramfs")
	output(t, root, "sh", "-c", `chmod -R a+rX . && find -L . | "$0" -o -L -H newc -R 0:0 --quiet >"$1"`, harness.Tool(t, "cpio", "cpio"), archive)
	return archive
}
