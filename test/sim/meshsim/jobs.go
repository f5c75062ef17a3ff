package meshsim

import (
	"math"
	"time"
)

// JobPacketsPerSecond is what a job puts on each port of its machines.
const JobPacketsPerSecond = 1e6

// Job is what runs on some machines.
type Job struct {
	// ID sets the phase that its machines share.
	ID int
	// Duty is the share of the time in which it fills their ports, in spells of 100 ms.
	Duty float64
	// Prolog is true if it keeps a file in the inhibit directory. Otherwise only its traffic shows it.
	Prolog bool
}

// BeginJob gives the machine to a job.
func (m *Machine) BeginJob(job Job) {
	m.SetTraffic(JobPacketsPerSecond)
	m.job, m.Inhibit = job, job.Prolog
}

// EndJob leaves the machine idle.
func (m *Machine) EndJob() {
	m.SetTraffic(0)
	m.Inhibit = false
}

// SetTraffic puts so many packets a second on each of the machine's ports, with no pause.
func (m *Machine) SetTraffic(packetsPerSecond float64) {
	for i := range m.Links {
		m.carry(i, m.recentTraffic())
	}
	m.traffic, m.trafficSince, m.job = packetsPerSecond, m.cluster.Elapsed(), Job{Duty: 1}
}

func (m *Machine) recentTraffic() uint64 {
	return uint64(m.traffic * (m.cluster.Elapsed() - m.trafficSince).Seconds())
}

// InJob reports whether the machine is inhibited or carries a job's traffic.
func (m *Machine) InJob() bool { return m.Inhibit || m.traffic >= JobPacketsPerSecond }

// communicating reports whether a job fills the machine's ports at this instant.
func (m *Machine) communicating() bool {
	return m.traffic >= JobPacketsPerSecond && m.cluster.spell(100*time.Millisecond, m.job.ID, 0, 7) < m.job.Duty
}

// Workload is the jobs of a cluster.
type Workload struct {
	// Busy is the share of the machines that have jobs. The rest stand idle.
	Busy float64
	// Jobs last from Shortest to Longest, evenly on a log scale, with gaps of 20 to 120 s.
	Shortest, Longest time.Duration
	// Saturating is the share of jobs that never leave their ports idle. The others fill them 30 to 90% of the time.
	Saturating float64
}

// Schedule gives runs of 1 to 64 machines that are cabled side by side one job after another.
func (c *Cluster) Schedule(w Workload, until time.Duration) {
	c.crossTraffic = 0.3 * w.Busy
	var free []*Machine
	for _, m := range c.Hosts {
		if c.chance(w.Busy) {
			free = append(free, m)
		}
	}
	length := func() time.Duration {
		return time.Duration(float64(w.Shortest) * math.Pow(float64(w.Longest)/float64(w.Shortest), c.Random.Float64()))
	}
	for id := 0; len(free) > 0; {
		machines := free[:min(1<<c.Random.IntN(7), len(free))]
		free = free[len(machines):]
		// The first began long ago, so that the run starts among long jobs, as any moment does.
		for start := -2*w.Longest - c.Within(w.Longest); start < until; id++ {
			job, end := Job{ID: id, Duty: 0.3 + 0.6*c.Random.Float64(), Prolog: c.chance(0.5)}, start+length()
			if c.chance(w.Saturating) {
				job.Duty = 1
			}
			for _, m := range machines {
				if end > 0 {
					c.After(max(start, 0), func() { m.BeginJob(job) })
				}
				if end > 0 && end < until {
					c.After(end, m.EndJob)
				}
			}
			start = end + 20*time.Second + c.Within(100*time.Second)
		}
	}
}
