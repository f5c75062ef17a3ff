package jobs

import (
	"regexp"
	"strings"
)

// job is a Slurm job or a pod. The zero job is none.
type job struct {
	id    string
	isPod bool
}

// A user may name the cgroups below any service, scope, job or container that is delegated to them. So each pattern
// begins at the root, and passes only through what nobody but root can make.
const (
	// rootsOwn are systemd's slices, and the ".." by which a path leaves the reader's own cgroup namespace.
	rootsOwn = `/\.\.|/[^/]+\.slice`
	// podUID has underscores for its dashes in a slice's name, and neither in that of a static pod.
	podUID = `([0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){3}[-_]?[0-9a-f]{12})`
)

var (
	// slurmV1 and slurmV2 allow for the node's name, which a build for multiple slurmd adds. Slurm 26.05 names
	// a job's cgroup by its SLUID, an "s" and 13 digits of base 32, unless CgroupJobIdPaths is set.
	slurmV1 = regexp.MustCompile(`^(?:/\.\.)*/slurm(?:_[^/]+)?/uid_\d+/job_(\d{1,10})(?:/|$)`)
	slurmV2 = regexp.MustCompile(
		`^(?:` + rootsOwn + `)*/(?:[^/]+_)?slurmstepd\.scope/(?:job_(\d{1,10})|(s[0-9A-Z]{13}))(?:/|$)`)
	// pod matches the layouts of the kubelet's cgroupfs and systemd drivers.
	pod = regexp.MustCompile(`^(?:` + rootsOwn + `|/kubelet|/kubepods|/burstable|/besteffort)*?` +
		`/(?:(?:[^/]+-)?kubepods-(?:burstable-|besteffort-)?)?pod` + podUID + `(?:\.slice)?(?:/|$)`)
	// usersOwn are the slices in which systemd makes scopes at the request of any user.
	usersOwn = regexp.MustCompile(`^(?:/\.\.)*/(?:user|machine)\.slice/`)
)

// jobIn reads the content of /proc/PID/cgroup, which has a line for each hierarchy.
func jobIn(cgroups string) job {
	for line := range strings.Lines(cgroups) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if found := jobAt(fields[len(fields)-1]); found != (job{}) {
			return found
		}
	}
	return job{}
}

func jobAt(path string) job {
	if usersOwn.MatchString(path) {
		return job{}
	}
	if match := slurmV2.FindStringSubmatch(path); match != nil {
		return job{id: match[1] + match[2]}
	}
	if match := slurmV1.FindStringSubmatch(path); match != nil {
		return job{id: match[1]}
	}
	if match := pod.FindStringSubmatch(path); match != nil {
		return job{id: strings.ReplaceAll(match[1], "_", "-"), isPod: true}
	}
	return job{}
}
