package collector

import "github.com/ib-exporter/ib_exporter/internal/monitor"

var (
	jobTable = &Table{Title: "Jobs"}

	jobInfo = jobTable.gauge("ib_job_info",
		"A job on this host: the name of a file in the inhibit directory. "+
			"Up to 256 names of up to 128 bytes are served.", "job_id")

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
