//go:build slurm

package slurm

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ib-exporter/ib_exporter/internal/drain/socket"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

// standIn is an scontrol that counts its calls, and shows a node in service. It shows what the real one cannot: that it
// was not called.
type standIn struct {
	t   *testing.T
	dir string
}

func newStandIn(t *testing.T) *standIn {
	s := &standIn{t, t.TempDir()}
	newTools(t, s.dir)
	calls := write(t, filepath.Join(s.dir, "calls"), "", 0o644)
	write(t, filepath.Join(s.dir, "bin/scontrol"), "#!/bin/sh\necho >>"+calls+"\nprintf '\\n   State=IDLE\\n'\n", 0o755)
	return s
}

// check runs the health check under both shells. It wants so many calls in all, and some words in the log.
func (s *standIn) check(calls int, words string, flags ...string) {
	s.t.Helper()
	log := write(s.t, filepath.Join(s.dir, "log"), "", 0o644)
	runScript(s.t, "health-check", []string{"PATH=" + filepath.Join(s.dir, "bin"), "SLURMD_NODENAME=n1"}, flags...)
	made, _ := os.ReadFile(filepath.Join(s.dir, "calls"))
	logged, _ := os.ReadFile(log)
	if len(made) != calls || !strings.Contains(string(logged), words) {
		s.t.Fatalf("%q: want %d calls and %q, got %d and:\n%s", flags, calls, words, len(made), logged)
	}
}

func TestASoundNodeAsksSlurmOnceAfterItsExporterStarts(t *testing.T) {
	slurm, n := newStandIn(t), harness.NewNode(t, "n1")
	n.Start()
	slurm.check(0, "unknown long flag", append(n.Identity(), "--resume-afer=5")...)
	slurm.check(1, "no critical incident", n.Identity()...)
	slurm.check(1, "", "--hosts="+n.Address, "--resume-after=600")
	n.Exporter.Stop(syscall.SIGKILL)
	n.Start()
	slurm.check(2, "", n.Identity()...)
}

func TestAnUnknownVerdictOrASnapshotLeavesSlurmAlone(t *testing.T) {
	slurm := newStandIn(t)
	hosts := func(sysfs string) string { return "--hosts=" + harness.Start(t, "--path.sysfs="+sysfs).Address }
	slurm.check(0, "shows no RDMA device", hosts(harness.Unpack(t, "no-rdma")))
	slurm.check(0, "replays a snapshot", hosts(harness.Fixture(t, "trained-1x")))
}

func TestOnlyRootAndTheExportersUserCanOpenItsSocket(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	n := harness.NewNode(t, "n1")
	n.Start()
	if info, err := os.Stat(socket.PathBeside(n.StateFile(), n.Name)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v (%v)", info, err)
	}
}

func TestNoOtherListenerOnThePortIsBelieved(t *testing.T) {
	slurm, n := newStandIn(t), harness.NewNode(t, "n1")
	flags := append(n.Identity(), "--hosts="+n.Address)

	const nobody = 65534
	home, sysfs := t.TempDir(), harness.Unpack(t, "qdr-node")
	harness.Must(t, os.Chmod(filepath.Dir(home), 0o755))
	harness.Must(t, os.Chown(home, nobody, nobody))
	binary, err := os.ReadFile(harness.Binary(t))
	harness.Must(t, err)
	command := exec.Command(write(t, filepath.Join(home, "ib_exporter"), string(binary), 0o755), "--node.name=n1",
		"--path.sysfs="+sysfs, "--state.file="+filepath.Join(home, "state.json"), "--web.listen-address="+n.Address)
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	usersOwn := harness.StartExporter(t, command)
	slurm.check(0, fmt.Sprint("served by user ", nobody), flags...)
	usersOwn.Stop(syscall.SIGTERM)

	// This listener names the socket of another exporter that root runs.
	other := harness.NewNode(t, "n1")
	other.Start()
	listener, err := net.Listen("tcp", n.Address)
	harness.Must(t, err)
	defer listener.Close()
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, socket.PathBeside(other.StateFile(), other.Name))
		}))
	}()
	slurm.check(0, "does not have the port", flags...)
}
