//go:build install

package install

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

const (
	installedBinary = "/usr/bin/ib_exporter"
	installedUnit   = "/usr/lib/systemd/system/ib_exporter.service"
	enabledUnit     = "/etc/systemd/system/multi-user.target.wants/ib_exporter.service"
	stateDir        = "/var/lib/ib_exporter"
	stateFile       = stateDir + "/state.json"
)

// checkDeb follows a package's life on this machine: install, run, upgrade, remove, purge.
func checkDeb(t *testing.T, current, next release) {
	prepareMachine(t)
	installDeb(t, current)
	if !exists(t, enabledUnit) {
		t.Error("a first install does not enable the service")
	}
	t.Run("unit", checkUnit)
	run(t, "", "/usr/sbin/ib_exporter-setup", "--help")
	harness.Must(t, runInstalled(t).Is(1, "ib_expected_rate_info", "device=mlx5_0", "source=history"))
	remembered := read(t, stateFile)
	if !strings.Contains(remembered, "mlx5_0") {
		t.Fatalf("the service's user saved no history:\n%s", remembered)
	}

	edit(t, "")
	run(t, "", "systemctl", "disable", "ib_exporter.service")
	installDeb(t, next)
	checkEditsKept(t, "")
	if read(t, stateFile) != remembered || exists(t, enabledUnit) {
		t.Error("the upgrade changed the state, or enabled a service that was disabled")
	}
	metrics := runInstalled(t)
	harness.Must(t, metrics.Is(1, "ib_exporter_build_info", "version="+next.version))
	harness.Must(t, metrics.Is(100e9, "ib_expected_rate_bytes_per_second", "device=mlx5_0"))

	run(t, "", "systemctl", "enable", "ib_exporter.service")
	run(t, "", "dpkg", "--remove", "ib-exporter")
	checkEditsKept(t, "")
	if exists(t, installedBinary) || !exists(t, stateFile) {
		t.Error("removal should take the program and leave the state")
	}
	run(t, "", "dpkg", "--purge", "ib-exporter")
	for _, path := range []string{stateDir, enabledUnit, installedUnit, "/etc/ib_exporter", "/etc/default/ib_exporter", "/usr/share/ib_exporter"} {
		if exists(t, path) {
			t.Errorf("%s outlives a purge", path)
		}
	}
}

// prepareMachine refuses to touch a real installation, and arranges that the
// machine ends as it began.
func prepareMachine(t *testing.T) {
	credentialOf(t, "nobody")
	harness.Tool(t, "systemctl", "systemd")
	if _, err := user.Lookup("ib_exporter"); err == nil || exists(t, installedBinary) || exists(t, "/etc/ib_exporter") {
		t.Fatal("ib_exporter is or was installed on this machine; run this suite on another")
	}
	if aside := stateDir + ".before-test"; exists(t, stateDir) { // Running a build as root leaves one.
		harness.Must(t, os.Rename(stateDir, aside))
		t.Cleanup(func() { harness.Must(t, errors.Join(os.RemoveAll(stateDir), os.Rename(aside, stateDir))) })
	}
	t.Cleanup(func() {
		run(t, "", "dpkg", "--purge", "ib-exporter")
		if _, err := user.Lookup("ib_exporter"); err == nil {
			run(t, "", harness.Tool(t, "userdel", "passwd"), "ib_exporter")
		}
	})
}

func installDeb(t *testing.T, r release) {
	t.Helper()
	run(t, "", "dpkg", "--install", r.deb(runtime.GOARCH))
	if exists(t, "/run/systemd/system") { // The package has started it; the test runs its own on loopback.
		run(t, "", "systemctl", "stop", "ib_exporter.service")
	}
}

func exists(t *testing.T, path string) bool {
	t.Helper()
	_, err := os.Lstat(path)
	if !errors.Is(err, fs.ErrNotExist) {
		harness.Must(t, err)
	}
	return err == nil
}

// setting finds a line such as User=x or ARGS="x".
func setting(t *testing.T, path, key string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + key + `="?([^"\n]*)`).FindStringSubmatch(read(t, path))
	if match == nil {
		t.Fatalf("%s does not set %s", path, key)
	}
	return match[1]
}

// runInstalled runs the main job with the unit's own command, user and environment file.
func runInstalled(t *testing.T) harness.Metrics {
	t.Helper()
	environment := strings.TrimPrefix(setting(t, installedUnit, "EnvironmentFile"), "-")
	variables := map[string]string{"ARGS": setting(t, environment, "ARGS"), "SETUP_ARGS": setting(t, installedUnit, "Environment=SETUP_ARGS")}
	command := strings.Fields(os.Expand(setting(t, installedUnit, "ExecStart"), func(name string) string { return variables[name] }))
	return mainJob(t, command[0], setting(t, installedUnit, "User"), append(command[1:], "--state.file="+stateFile)...)
}

// checkUnit has systemd read the unit, alone and with the umad drop-in.
func checkUnit(t *testing.T) {
	analyze := harness.Tool(t, "systemd-analyze", "systemd")
	withDropIn := write(t, filepath.Join(t.TempDir(), "ib_exporter.service"), read(t, installedUnit))
	harness.Must(t, os.Mkdir(withDropIn+".d", 0o755))
	write(t, withDropIn+".d/umad.conf", read(t, "/usr/share/ib_exporter/umad/umad.conf"))
	for _, unit := range []string{installedUnit, withDropIn} {
		// A misspelt setting is only a message, with exit code 0.
		if output, err := exec.Command(analyze, "verify", unit).CombinedOutput(); err != nil || strings.Contains(string(output), "ib_exporter") {
			t.Errorf("systemd-analyze verify %s: %v\n%s", unit, err, output)
		}
	}
	// The threshold is ten times the exposure, which runs from 0 to 10.
	exposure := strings.Split(strings.TrimSpace(run(t, "", analyze, "security", "--offline=true", "--threshold=25", installedUnit)), "\n")
	t.Log(exposure[len(exposure)-1])
}
