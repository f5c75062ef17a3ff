//go:build lab

package lab

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// kernel returns a directory that holds vmlinuz, and in modules/ the modules
// that a guest needs, named so that they sort in the order of loading.
func kernel(t testing.TB) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	harness.Must(t, err)
	cache = filepath.Join(cache, "ib_exporter-lab")
	ready := filepath.Join(cache, "kernel-with-bonding")
	if _, err := os.Stat(ready); err == nil {
		return ready
	}
	harness.Must(t, os.MkdirAll(cache, 0o755))
	work, err := os.MkdirTemp(cache, "download")
	harness.Must(t, err)
	defer os.RemoveAll(work)

	version := downloadKernel(t, work)
	draft := filepath.Join(work, "kernel")
	harness.Must(t, os.MkdirAll(filepath.Join(draft, "modules"), 0o755))
	harness.Must(t, os.Rename(filepath.Join(work, "boot", "vmlinuz-"+version), filepath.Join(draft, "vmlinuz")))
	for i, module := range moduleFiles(t, work, version) {
		harness.Must(t, os.Rename(module, filepath.Join(draft, "modules", fmt.Sprintf("%02d-%s", i, filepath.Base(module)))))
	}
	// Another run may have got there first.
	if err := os.Rename(draft, ready); err != nil && !os.IsExist(err) {
		t.Fatal(err)
	}
	return ready
}

func downloadKernel(t testing.TB, dir string) (version string) {
	t.Helper()
	depends := output(t, dir, harness.Tool(t, "apt-cache", "apt"), "depends", "linux-image-amd64")
	match := regexp.MustCompile(`Depends: linux-image-(\S+)`).FindStringSubmatch(depends)
	if match == nil {
		t.Fatal("apt does not know linux-image-amd64: run apt-get update")
	}
	output(t, dir, harness.Tool(t, "apt-get", "apt"), "download", "linux-image-"+match[1])
	output(t, dir, "sh", "-c", "dpkg -x linux-image-*.deb . && { [ -e lib ] || ln -s usr/lib lib; }")
	return match[1]
}

func moduleFiles(t testing.TB, root, version string) (files []string) {
	t.Helper()
	output(t, root, harness.Tool(t, "depmod", "kmod"), "-b", root, version)
	plan := output(t, root, harness.Tool(t, "modprobe", "kmod"), "-d", root, "-S", version, "--show-depends", "-a",
		"virtio_pci", "virtio_net", "crc32_generic", "rdma_rxe", "ib_uverbs", "bonding")
	for line := range strings.Lines(plan) {
		if words := strings.Fields(line); words[0] == "insmod" && !slices.Contains(files, words[1]) {
			files = append(files, words[1])
		}
	}
	return files
}

func output(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	var complaints bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = dir, &complaints
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &complaints)
	}
	return string(printed)
}
