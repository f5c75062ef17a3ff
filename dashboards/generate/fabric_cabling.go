package main

func fabricCabling() row {
	const keys = "cluster, problem, cable, subject"
	problems := "group by (" + keys + ", message) (ib_fabric_cabling_problem_info{" + inJobs + "})"
	total := func(kinds string) string {
		return `sum(max by (cluster, problem) (ib_fabric_cabling_problems{problem=~"` + kinds + `", ` + inJobs + "}))"
	}
	return row{"Cabling", []panel{
		figure{title: "Miswired cables",
			description: "Cables on a leaf of another rail. " +
				"With a plan, also those that are on the wrong port, missing or extra.",
			unit:   count,
			colors: worseFrom(1, "orange"),
			query:  total("link_miswired")},
		figure{title: "Short leaves", description: "Leaves with fewer uplinks than the leaves like them.",
			unit: count, colors: worseFrom(1, "orange"), query: total("uplinks_missing")},
		figure{title: "Mixed firmware",
			description: "Models of switch or adapter that run more than one firmware version.",
			unit:        count,
			colors:      worseFrom(1, "orange"),
			query:       total("firmware_drift")},
		figure{title: "Mixed MTUs", description: "Rails whose ports have different MTUs.",
			unit: count, colors: worseFrom(1, "orange"), query: total("mtu_drift")},
		figure{title: "Accepted",
			description: "Cabling problems that `ib_exporter forget` has accepted as deliberate.",
			unit:        count,
			colors:      plain(),
			query:       "sum(max by (cluster) (ib_fabric_cabling_accepted_problems{" + inJobs + "}))"},
		figure{title: "Cables in the plan",
			description: "Of `--fabric.plan`. Without a plan, only crossed rails and short leaves are found.",
			unit:        count,
			colors:      plain(),
			query: "sum(max by (cluster) (ib_fabric_plan_cables{" + inJobs +
				"} or 0 * ib_fabric_cabling_accepted_problems{" + inJobs + "}))"},
		list{
			title: "Cabling problems", width: 24, height: 8, empty: "No cabling problems",
			description: "The first 100 of each kind. " +
				"`ib_exporter fabric links --problems` lists them all, with advice.",
			labels: []string{"message"},
			values: []value{{
				title: "since",
				unit:  timeAgo,
				query: valueOf(problems, keys, "ib_fabric_cabling_problem_since_timestamp_seconds") + " * 1000",
			}},
		},
		list{
			title: "Firmware", width: 24, height: 7, empty: "No node has told its firmware", sortBy: "board_id",
			description: "NVIDIA switches and adapters, by model and version.",
			labels:      []string{"type", "board_id", "firmware_version"},
			values: []value{{title: "nodes", unit: count, query: "sum by (type, board_id, firmware_version) " +
				"(max by (cluster, subnet, type, board_id, firmware_version) " +
				"(ib_fabric_firmware_nodes{" + inJobs + "}))"}},
		},
	}}
}
