package jobs

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/go-kit/log"
	"pgregory.net/rapid"

	"github.com/ib-exporter/ib_exporter/internal/rdma/restrack"
	"github.com/ib-exporter/ib_exporter/test/harness/property"
)

const (
	uid         = "0a1b2c3d-1111-2222-3333-444455556666"
	uidInASlice = "0a1b2c3d_1111_2222_3333_444455556666"
	staticUID   = "0a1b2c3d111122223333444455556666"
	slurmScope  = "/system.slice/slurmstepd.scope/"
)

var jobsByCgroup = map[string]job{
	slurmScope + "job_4711/step_0/user/task_0":                              {id: "4711"},
	slurmScope + "sEKNKTV3WPV500/step_batch/user/task_0":                    {id: "sEKNKTV3WPV500"},
	"/system.slice/gpu01_slurmstepd.scope/job_4711/step_extern/user/task_0": {id: "4711"},
	"/hpc.slice/slurmstepd.scope/job_4711":                                  {id: "4711"},
	"/../../../.." + slurmScope + "job_4711/step_0/user/task_0":             {id: "4711"},
	"/slurm/uid_1000/job_4711/step_0":                                       {id: "4711"},
	"/slurm_gpu01/uid_1000/job_4711/step_batch/task_0":                      {id: "4711"},
	"/kubepods/burstable/pod" + uid + "/abc":                                {uid, true},
	"/kubepods/pod" + staticUID + "/abc":                                    {staticUID, true},
	"/kubepods.slice/kubepods-pod" + uidInASlice + ".slice/crio-abc.scope":  {uid, true},
	"/../../pod" + uid + "/abc":                                             {uid, true},
	"/../../../besteffort/pod" + uid + "/abc":                               {uid, true},
	"/../../kubepods-burstable-pod" + uidInASlice + ".slice/crio-abc.scope": {uid, true},
	"/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-besteffort.slice/kubelet-kubepods-besteffort-pod" +
		uidInASlice + ".slice/cri-containerd-abc.scope": {uid, true},

	"/system.slice/nvidia-fabricmanager.service":            {},
	"/system.slice/docker-abc.scope":                        {},
	slurmScope + "system":                                   {},
	"/slurm/system":                                         {},
	"/user.slice/user-1000.slice/user@1000.service":         {},
	"/machine.slice/machine-mine_slurmstepd.scope/job_4711": {},
	"/../cri-containerd-sidecar.scope":                      {},
}

func TestACgroupNamesItsJob(t *testing.T) {
	for path, want := range jobsByCgroup {
		for _, layout := range []string{"0::%s\n", "9:pids:/system.slice/slurmd.service\n4:cpu,cpuacct:%s\n0::/\n"} {
			if got := jobIn(fmt.Sprintf(layout, path)); got != want {
				t.Errorf("%s: got %+v", path, got)
			}
		}
	}
}

func TestWhatAUserNamesBelowTheirCgroupChangesNothing(t *testing.T) {
	var paths []string
	for path := range jobsByCgroup {
		paths = append(paths, path)
	}
	slices.Sort(paths)
	property.Check(t, func(t *rapid.T) {
		delegated := rapid.SampledFrom(paths).Draw(t, "delegated")
		forged := strings.NewReplacer("4711", "1", "0a1b", "ffff", "/..", "").Replace(rapid.SampledFrom(paths).Draw(t, "forged"))
		path := delegated + rapid.SampledFrom([]string{"", "/x:", "/x:0::", "/a.slice"}).Draw(t, "between") + forged
		if got := jobIn("0::" + path + "\n"); got != jobsByCgroup[delegated] {
			t.Fatalf("%s: got %+v", path, got)
		}
	})
}

// machine is a kernel's handles and its /proc.
type machine struct {
	handles []restrack.Handle
	proc    fstest.MapFS
	opened  uint32
}

func newMachine(ownCgroup string) *machine {
	return &machine{proc: fstest.MapFS{"1/cgroup": {}, "self/cgroup": {Data: []byte("0::" + ownCgroup)}}}
}

func (m *machine) open(pid uint32, cgroup string) {
	m.opened++
	m.handles = append(m.handles, restrack.Handle{Kind: restrack.Context, Number: m.opened, PID: pid})
	m.proc[fmt.Sprint(pid, "/cgroup")] = &fstest.MapFile{Data: []byte("0::" + cgroup + "\n")}
}

func (m *machine) source(dir *Dir) *Source {
	finder := &Finder{proc: m.proc, list: func() ([]restrack.Handle, error) { return m.handles, nil }}
	return NewSource(dir, finder, log.NewNopLogger())
}

func expect(t *testing.T, s *Source, ids string, inhibited bool) {
	t.Helper()
	s.find()
	if got := latest(s); strings.Join(got.IDs, " ") != ids || got.Gap != "" || s.Inhibited() != inhibited {
		t.Errorf("got %+v, and inhibited is %t", got, s.Inhibited())
	}
}

func TestSlurmJobsInhibitAndPodsAreOnlyListed(t *testing.T) {
	ownPod := "/kubepods/pod" + staticUID
	m := newMachine(ownPod + "/exporter")
	source := m.source(nil)
	m.open(10, "/system.slice/beegfs.service")
	m.open(11, ownPod+"/sidecar")
	expect(t, source, "", false)
	m.open(12, "/kubepods/pod"+uid+"/trainer")
	expect(t, source, uid, false)
	m.open(13, slurmScope+"job_7/step_0")
	m.open(14, slurmScope+"job_7/step_1")
	expect(t, source, uid+" 7", true)

	m.handles = nil
	m.open(13, slurmScope+"job_8/step_0") // The process id is used again.
	expect(t, source, "8", true)
	m.handles = nil
	expect(t, source, "", false)
}

func TestAJobThatAHookNamesTooIsServedOnce(t *testing.T) {
	m := newMachine("/")
	m.open(13, slurmScope+"job_7/step_0")
	m.open(14, slurmScope+"job_8/step_0")
	source := m.source(NewDir(dirWith(t, "6", "7")))
	source.list()
	expect(t, source, "6 7 8", true)
}

func TestAHiddenProcessIsAGapAndAnEndedOneIsNot(t *testing.T) {
	m := newMachine("/")
	m.open(13, slurmScope+"job_7/step_0")
	delete(m.proc, "13/cgroup")
	source := m.source(nil)
	expect(t, source, "", false)
	delete(m.proc, "1/cgroup")
	source.find()
	if got := latest(source); !strings.Contains(got.Gap, "hidepid") {
		t.Errorf("got %+v", got)
	}
}

func TestAJobInhibitsThroughAFailedListing(t *testing.T) {
	m := newMachine("/")
	m.open(13, slurmScope+"job_7/step_0")
	source := m.source(nil)
	expect(t, source, "7", true)
	working := source.finder.list
	source.finder.list = func() ([]restrack.Handle, error) { return nil, syscall.ENOBUFS }
	source.find()
	if !source.Inhibited() {
		t.Error("probes may run beside the job")
	}
	source.finder.list = working
	m.handles = nil
	expect(t, source, "", false)
}

// BenchmarkFind is a full node: 192 ranks that each have 8 devices open. It leaves out the kernel's listing.
func BenchmarkFind(b *testing.B) {
	m := newMachine("/")
	for handle := range uint32(192 * 8) {
		m.open(100+handle/8, slurmScope+"job_7/step_0/user/task_0")
	}
	source := m.source(nil)
	for b.Loop() {
		source.find()
	}
}
