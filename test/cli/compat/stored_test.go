package compat

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ib-exporter/ib_exporter/internal/host/tree"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// firstRelease is the folder of 0.1.0.
const firstRelease = "testdata/7da8b4d"

// verdict is what a script reads of check's JSON.
type verdict struct {
	Node, Status string
	Problems     []struct {
		Problem, Severity, Device string
		Port                      int
	}
	Ports []struct {
		Device, State, Rail string
		Rate                struct{ Gbps float64 }
		Neighbor            struct{ Name string }
	}
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in:\n%s", err, data)
	}
	return value
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	harness.Must(t, err)
	return data
}

func run(t *testing.T, args ...string) (output []byte, code int) {
	command := exec.Command(harness.Binary(t), args...)
	output, _ = command.Output()
	return output, command.ProcessState.ExitCode()
}

func wantVerdict(t *testing.T, released string, args ...string) {
	t.Helper()
	output, _ := run(t, append(args, "--format=json")...)
	if diff := cmp.Diff(decode[verdict](t, read(t, released)), decode[verdict](t, output), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-released +now):\n%s", released, diff)
	}
}

func TestAReleasedSnapshotGivesItsVerdict(t *testing.T) {
	for _, release := range releases(t) {
		wantVerdict(t, release+"/snapshot-verdict.json", "check", "--path.sysfs="+release+"/snapshot.txtar")
	}
}

// leaves lists each value of some JSON with the way to it, like "/ports/0/device mlx5_0".
func leaves(t *testing.T, path string, value json.RawMessage) (found []string) {
	switch value[0] {
	case '{':
		for name, inner := range decode[map[string]json.RawMessage](t, value) {
			found = append(found, leaves(t, path+"/"+name, inner)...)
		}
	case '[':
		for i, inner := range decode[[]json.RawMessage](t, value) {
			found = append(found, leaves(t, fmt.Sprint(path, "/", i), inner)...)
		}
	default:
		found = append(found, path+" "+string(value))
	}
	return found
}

// Each state file is of its snapshot's host, and of sweeps of a small subnet. That of 0.1.0 is from before the
// host's faults. That of 0.2.0 has open, suspended and cleared problems, errors, a bond, a blame and an acceptance.
func TestAReleasedStateFileOpensWholeAndGivesItsVerdict(t *testing.T) {
	for _, release := range releases(t) {
		path, original := filepath.Join(t.TempDir(), "state.json"), read(t, release+"/state.json")
		harness.Must(t, os.WriteFile(path, original, 0o644))
		harness.Must(t, state.Edit(path, func(*state.Memory) bool { return true }))
		rewritten := leaves(t, "", read(t, path))
		for _, leaf := range leaves(t, "", original) {
			if !slices.Contains(rewritten, leaf) {
				t.Errorf("%s: writing it again loses %s", release, leaf)
			}
		}

		archive, err := tree.ReadArchive(release + "/snapshot.txtar")
		harness.Must(t, err)
		flags := []string{"--path.sysfs=" + harness.UnpackArchive(t, archive), "--state.file=" + path, "--node.name=gpu001", "--health.boot-grace=0"}
		wantVerdict(t, release+"/state-verdict.json", append([]string{"check"}, flags...)...)
		wantVerdict(t, release+"/state-verdict.json", "check", "--path.sysfs="+snapshotOf(t, flags))
	}
}

func snapshotOf(t *testing.T, flags []string) string {
	path := filepath.Join(t.TempDir(), "host.txtar")
	if _, code := run(t, append([]string{"snapshot", path}, flags...)...); code != 0 {
		t.Fatalf("snapshot exits %d", code)
	}
	return path
}

// past is what a verdict has from the history: when each problem began, and which ones were accepted.
type past struct {
	Status   string
	Problems []struct{ Problem, Severity, Device, Cable, Since string }
	Accepted []struct{ Problem, Subject string }
}

// Problems have had a start, and cabling could be accepted, since 0.2.0.
func TestAReleasedSnapshotKeepsItsPast(t *testing.T) {
	for _, release := range releases(t) {
		if release == firstRelease {
			continue
		}
		for command, file := range map[string]string{"check": "snapshot-verdict.json", "fabric": "fabric-verdict.json"} {
			output, _ := run(t, command, "--path.sysfs="+release+"/snapshot.txtar", "--format=json")
			want := decode[past](t, read(t, filepath.Join(release, file)))
			if diff := cmp.Diff(want, decode[past](t, output)); diff != "" {
				t.Errorf("%s/%s (-released +now):\n%s", release, file, diff)
			}
		}
	}
}
