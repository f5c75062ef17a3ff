//go:build slurm

package slurm

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestScriptsPassShellcheck(t *testing.T) {
	scripts, err := filepath.Glob(script(t, "*"))
	harness.Must(t, err)
	output, err := exec.Command(harness.Tool(t, "shellcheck", "shellcheck"), scripts...).CombinedOutput()
	if err != nil {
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

// NHC drains a node when a check calls die, and runs $ONLINE_NODE when all checks have passed.
func TestTheManualsRecipeForNHCResumesOnlyANodeThatIsKnownToBeSound(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(harness.Root(t), "docs/tasks/drain.md"))
	harness.Must(t, err)
	recipe := regexp.MustCompile("(?s)```bash\n(.*?)```").FindSubmatch(page)[1]
	n := harness.NewNode(t, "n1")
	want := func(action string) {
		t.Helper()
		nhc := exec.Command("bash", "-c", string(recipe)+`
			ib_exporter() { "$0" "$@" "${flags[@]}"; }
			die() { echo "drain $2"; }
			flags=("$@") ONLINE_NODE="echo resume"
			check_ib_exporter && $ONLINE_NODE`, harness.Binary(t))
		nhc.Args = append(append(nhc.Args, "--path.sysfs="+n.Sysfs, "--health.boot-grace=0"), n.Identity()...)
		if output, _ := nhc.Output(); strings.TrimSpace(string(output)) != action {
			t.Errorf("NHC would %q, want %q", output, action)
		}
	}
	want("")
	n.Confirm = 0
	n.Start()
	n.Stop()
	want("resume")
	n.SetPort("rate", harness.HalfRate)
	n.Start()
	n.Stop()
	want("drain " + harness.Degraded)
}
