//go:build install

// Package install tests what users install: the release files, the systemd
// unit, a fresh clone and the Helm chart. It needs root, since it installs the
// .deb on this machine; it removes it again.
package install

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// run gives a program's output, and fails the test if it fails.
func run(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command(name, args...)
	command.Dir, command.Stderr = dir, &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, output, &stderr)
	}
	return string(output)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	harness.Must(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	harness.Must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// shipped lists the repository's files that match a pattern, relative to its top.
func shipped(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(harness.Root(t), pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	for i := range paths {
		paths[i] = strings.TrimPrefix(paths[i], harness.Root(t)+"/")
	}
	return paths
}

// publicDir is a temporary directory that other users can enter.
func publicDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	harness.Must(t, os.Chmod(filepath.Dir(dir), 0o755))
	harness.Must(t, os.Chmod(dir, 0o755))
	return dir
}

func credentialOf(t *testing.T, name string) *syscall.Credential {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Fatal("this suite needs root, to install a package and to become other users")
	}
	account, err := user.Lookup(name)
	harness.Must(t, err)
	uid, err := strconv.ParseUint(account.Uid, 10, 32)
	harness.Must(t, err)
	gid, err := strconv.ParseUint(account.Gid, 10, 32)
	harness.Must(t, err)
	if uid == 0 {
		t.Fatalf("%s is root", name)
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// mainJob runs two exporters as a user, on loopback, until the first serves its
// host's links and a measurement of the second. firstArgs go to the first alone.
// Both have stopped cleanly when it returns the first one's last scrape.
func mainJob(t *testing.T, binary, userName string, firstArgs ...string) (metrics harness.Metrics) {
	t.Helper()
	credential, dir := credentialOf(t, userName), publicDir(t)
	harness.Must(t, os.Chown(dir, int(credential.Uid), int(credential.Gid)))
	token := write(t, filepath.Join(dir, "token"), "a-token-for-two-exporters\n")
	addresses := []string{harness.FreeAddress(t), harness.FreeAddress(t)}
	start := func(i int, fixture string, args ...string) *harness.Process {
		sysfs := harness.Unpack(t, fixture)
		harness.Must(t, os.Chmod(sysfs, 0o755))
		command := exec.Command(binary, append(args, "--node.name="+fixture, "--path.sysfs="+sysfs,
			"--probe.transport=tcp", "--probe.token-file="+token, "--probe.listen-address="+addresses[i],
			"--probe.peer="+addresses[1-i], "--probe.interval=2s", "--probe.latency-interval=1s")...)
		if len(args) == 0 {
			command.Args = append(command.Args, "--state.file="+filepath.Join(dir, fixture+".json"))
		}
		command.Dir, command.SysProcAttr = "/", &syscall.SysProcAttr{Credential: credential}
		return harness.StartExporter(t, command)
	}
	second, first := start(1, "gpu-node-twin"), start(0, "gpu-node", firstArgs...)
	harness.Eventually(t, time.Minute, func() error {
		metrics = first.Scrape(t)
		if len(metrics.Raised("ib_probe_bandwidth_bytes_per_second", "peer=gpu-node-twin", "op=write")) == 0 {
			return fmt.Errorf("no bandwidth to the peer yet: %v", metrics.Select("ib_probe_failures_total"))
		}
		return metrics.Is(50e9, "ib_rate_bytes_per_second", "device=mlx5_0")
	})
	for _, process := range []*harness.Process{first, second} {
		if code := process.Stop(syscall.SIGTERM); code != 0 {
			t.Errorf("exit code %d after SIGTERM", code)
		}
	}
	return metrics
}

func TestAFreshCloneBuildsAndRuns(t *testing.T) {
	clone := publicDir(t)
	run(t, "", harness.Tool(t, "git", "git"), "clone", "--quiet", "file://"+harness.Root(t), clone)
	run(t, clone, "make", "build")
	binary := filepath.Join(clone, "ib_exporter")
	version := run(t, "", binary, "--version")
	for _, want := range []string{read(t, clone, "VERSION"), run(t, clone, "git", "rev-parse", "HEAD")} {
		if !strings.Contains(version, strings.TrimSpace(want)) {
			t.Errorf("--version lacks %q:\n%s", want, version)
		}
	}
	mainJob(t, binary, "nobody")
}
