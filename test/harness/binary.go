// Package harness runs the real binary, and the tools that it is compared
// with, for the test suites.
package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var root = sync.OnceValues(func() (string, error) {
	// This finds the main module from test/rulers too, which is a module of its own.
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/ib-exporter/ib_exporter").Output()
	return strings.TrimSpace(string(dir)), err
})

// Root is the top of the repository.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	if err != nil {
		t.Fatalf("find the repository: %v", err)
	}
	return dir
}

var (
	plainBinary = sync.OnceValues(func() ([]byte, error) { return build("plain", "CGO_ENABLED=0") })
	raceBinary  = sync.OnceValues(func() ([]byte, error) { return build("race", "CGO_ENABLED=1", "-race") })
)

func binaryPath(variant string) string {
	dir, _ := root()
	return filepath.Join(dir, ".cache", variant, "ib_exporter")
}

func build(variant, environment string, flags ...string) ([]byte, error) {
	args := append([]string{"build", "-trimpath", "-buildvcs=false", "-o", binaryPath(variant)}, flags...)
	command := exec.Command("go", append(args, "./cmd/ib_exporter")...)
	command.Dir, _ = root()
	command.Env = append(os.Environ(), environment)
	return command.CombinedOutput()
}

// Binary builds ib_exporter, once per test process, and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	if output, err := plainBinary(); err != nil {
		t.Fatalf("build ib_exporter: %v\n%s", err, output)
	}
	return binaryPath("plain")
}

// RaceBinary is Binary with the race detector, which needs a C compiler.
func RaceBinary(t testing.TB) string {
	t.Helper()
	if output, err := raceBinary(); err != nil {
		t.Fatalf("build ib_exporter with the race detector: %v\n%s", err, output)
	}
	return binaryPath("race")
}

// Tool returns a program's path, or fails the test and names its package.
func Tool(t testing.TB, name, debianPackage string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is missing: apt-get install %s", name, debianPackage)
	return ""
}
