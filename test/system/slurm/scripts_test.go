//go:build slurm

package slurm

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestScriptsPassShellcheck(t *testing.T) {
	scripts, err := filepath.Glob(script(t, "*"))
	harness.Must(t, err)
	if output, err := exec.Command(harness.Tool(t, "shellcheck", "shellcheck"), scripts...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// runScript fails the test unless the script succeeds, under both shells that /bin/sh usually is.
func runScript(t *testing.T, name string, environment []string, args ...string) {
	t.Helper()
	for _, shell := range []string{"dash", "bash"} {
		command := exec.Command(harness.Tool(t, shell, shell), append([]string{script(t, name)}, args...)...)
		command.Env = environment
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s %s %q with %q: %v\n%s", shell, name, args, environment, err, output)
		}
	}
}

func TestThePrologAndEpilogNeverFail(t *testing.T) {
	dir := t.TempDir()
	path, jobs := "PATH="+newTools(t, dir), filepath.Join(dir, "run/jobs")
	kept := write(t, filepath.Join(dir, "run/kept"), "", 0o644)
	for _, name := range []string{"prolog", "epilog"} {
		for _, id := range []string{"UNSET=", "SLURM_JOB_ID=", "SLURM_JOB_ID=../kept", "SLURM_JOB_ID=*"} {
			runScript(t, name, []string{path, id}, jobs)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "run/*")); len(left) != 1 || left[0] != kept {
		t.Errorf("without a job's id, the scripts left %q", left)
	}

	job := []string{path, "SLURM_JOB_ID=7"}
	runScript(t, "prolog", job, kept) // It is no directory.
	write(t, filepath.Join(jobs, "7/in-the-way"), "", 0o644)
	runScript(t, "epilog", job, jobs)
	log, _ := os.ReadFile(filepath.Join(dir, "log"))
	if !strings.Contains(string(log), "cannot record job 7") || !strings.Contains(string(log), "cannot remove job 7") {
		t.Errorf("the log has %q", log)
	}
}

func TestTheEpilogLeavesOtherJobs(t *testing.T) {
	dir := t.TempDir()
	path, jobs := "PATH="+newTools(t, dir), filepath.Join(dir, "jobs")
	runScript(t, "prolog", []string{path, "SLURM_JOB_ID=7"}, jobs)
	runScript(t, "prolog", []string{path, "SLURM_JOB_ID=77"}, jobs)
	runScript(t, "epilog", []string{path, "SLURM_JOB_ID=7"}, jobs)
	if left, err := os.ReadDir(jobs); len(left) != 1 || left[0].Name() != "77" {
		t.Errorf("left: %v, %v", left, err)
	}
}

// A stand-in for scontrol shows what the real one cannot: that it was not called.
func TestTheHealthCheckLeavesSlurmAloneUnlessItKnows(t *testing.T) {
	dir := t.TempDir()
	environment := []string{"PATH=" + newTools(t, dir), "SLURMD_NODENAME=n1"}
	calls := write(t, filepath.Join(dir, "calls"), "", 0o644)
	write(t, filepath.Join(dir, "bin/scontrol"), "#!/bin/sh\necho \"$1\" >>"+calls+"\nexit 1\n", 0o755)
	check := func(args ...string) string {
		runScript(t, "health-check", environment, append([]string{"--state-dir=" + dir}, args...)...)
		made, err := os.ReadFile(calls)
		harness.Must(t, err)
		return string(made)
	}
	exporter := func(fixture string) string {
		return "--hosts=" + harness.Start(t, "--path.sysfs="+harness.Fixture(t, fixture)).Address
	}
	broken := exporter("trained-1x")
	for _, args := range [][]string{{exporter("qdr-node")}, {exporter("no-rdma")}, {broken, "--resume-afer=5"}} {
		if made := check(args...); made != "" {
			t.Fatalf("%q called scontrol %s", args, made)
		}
	}
	if made := check(broken); made != "show\nshow\n" {
		t.Errorf("a node whose state cannot be read must not be updated, but the calls were %q", made)
	}
}

// NFS refuses an exclusive lock on a file that is open only for reading (flock(2)),
// and Lustre may refuse every lock. flock then exits with 65 or 71, and with 1 if the lock is taken.
func TestOnlyAnotherCheckKeepsTheHealthCheckFromRunning(t *testing.T) {
	broken := "--hosts=" + harness.Start(t, "--path.sysfs="+harness.Fixture(t, "trained-1x")).Address
	for _, c := range []struct{ name, flock, want string }{
		{"the file system has no locks", "exit 71", "show\nshow\n"},
		{"another check has the lock", "exit 1", ""},
		{"another check has the lock on NFS", "echo >&9 || exit 65; exit 1", ""},
	} {
		dir := t.TempDir()
		environment := []string{"PATH=" + newTools(t, dir), "SLURMD_NODENAME=n1"}
		calls := write(t, filepath.Join(dir, "calls"), "", 0o644)
		write(t, filepath.Join(dir, "bin/scontrol"), "#!/bin/sh\necho \"$1\" >>"+calls+"\nexit 1\n", 0o755)
		write(t, filepath.Join(dir, "bin/flock"), "#!/bin/sh\n"+c.flock+"\n", 0o755)
		runScript(t, "health-check", environment, "--state-dir="+dir, broken)
		if made, err := os.ReadFile(calls); string(made) != c.want {
			t.Errorf("%s: the calls of scontrol were %q, want %q (%v)", c.name, made, c.want, err)
		}
		if lock, err := os.Stat(filepath.Join(dir, "n1.running")); err != nil || lock.Mode().Perm() != 0o600 {
			t.Errorf("%s: other users must not be able to open the lock, which is %v (%v)", c.name, lock, err)
		}
	}
}
