package jobs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/rdma/restrack"
)

var errHidden = errors.New("/proc hides the processes of other users, by its option hidepid or by ProtectProc")

// Finder finds the jobs that have an RDMA device open. It is not safe for concurrent use.
type Finder struct {
	list func() ([]restrack.Handle, error)
	proc fs.FS
	// known has the job behind each handle of the last listing. A process id may be used again, but not a handle.
	known map[restrack.Handle]job
}

// NewFinder asks the running kernel, while the sysfs at the given path shows that its RDMA core is loaded.
func NewFinder(sysfs string) *Finder {
	return &Finder{proc: os.DirFS("/proc"), list: func() ([]restrack.Handle, error) {
		if _, err := os.Stat(filepath.Join(sysfs, "class/infiniband")); err != nil {
			return nil, restrack.ErrUnsupported
		}
		return restrack.List()
	}}
}

// find returns each job once, and with an error those that it could find. The exporter's own job or pod is none.
func (f *Finder) find() (jobs []job, err error) {
	handles, err := f.list()
	known := make(map[restrack.Handle]job, len(f.known))
	byPID := map[uint32]job{}
	unreadable := false
	for _, handle := range handles {
		found, seen := f.known[handle]
		if !seen {
			found, seen = byPID[handle.PID]
		}
		if !seen {
			cgroups, err := fs.ReadFile(f.proc, fmt.Sprint(handle.PID, "/cgroup"))
			unreadable = unreadable || err != nil
			found = jobIn(string(cgroups))
			byPID[handle.PID] = found
		}
		if found == (job{}) {
			continue // It is read again next time, since a process may be moved into a job.
		}
		if handle.Number != 0 { // Older kernels number none.
			known[handle] = found
		}
		if !slices.Contains(jobs, found) {
			jobs = append(jobs, found)
		}
	}
	f.known = known
	if err == nil && unreadable && f.hidesOthers() {
		err = errHidden
	}
	return f.withoutOwn(jobs), err
}

// hidesOthers tells a process that is hidden from one that has just ended.
func (f *Finder) hidesOthers() bool {
	_, err := fs.ReadFile(f.proc, "1/cgroup")
	return err != nil
}

func (f *Finder) withoutOwn(jobs []job) []job {
	if len(jobs) == 0 {
		return nil
	}
	cgroups, _ := fs.ReadFile(f.proc, "self/cgroup") // Without it, no other process was read either.
	own := jobIn(string(cgroups))
	return slices.DeleteFunc(jobs, func(j job) bool { return j == own })
}
