package collector

import "github.com/ib-exporter/ib_exporter/internal/monitor"

var (
	jobTable = &Table{Title: "Jobs"}

	jobInfo = jobTable.gauge("ib_job_info",
		"A job on this host: the id of a Slurm job or the UID of a pod that has an RDMA device open, "+
			"or the name of a file in the inhibit directory.", "job_id")

	jobCollector = Collector{
		Name: "jobs",
		collect: func(status *monitor.Status, out *Samples) {
			for _, id := range status.Gathered.Jobs.IDs {
				out.add(jobInfo, 1, id)
			}
		},
		on:        func(status *monitor.Status) bool { return status.Gathered.Jobs != nil },
		succeeded: func(status *monitor.Status) bool { return status.Gathered.Jobs.Gap == "" },
	}
)
