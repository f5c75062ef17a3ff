package collector

import (
	"github.com/prometheus/common/version"

	"github.com/ib-exporter/ib_exporter/internal/config"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/monitor/state"
)

var (
	exporterTable = &Table{Title: "The exporter"}

	nodeInfo  = exporterTable.gauge("ib_node_info", "The name by which peers know this node.", "node")
	buildInfo = exporterTable.gauge("ib_exporter_build_info", "The exporter's version.", "version",
		"revision", "branch", "goversion")
	historyPersistent = exporterTable.gauge("ib_history_persistent",
		"0 when the state file will not outlive a reboot: it is unwritable, or on a memory file system.")
	historyAge = exporterTable.gauge("ib_history_age_seconds",
		"For how long the history has kept incidents. One that was last seen before that was forgotten, not closed.")
	stateShared = exporterTable.gauge("ib_state_file_shared",
		"1 when another host uses the same state file, so that this one keeps its history beside it.")
	bootGrace = exporterTable.gauge("ib_boot_grace",
		"1 while the host has booted so recently that down and missing ports are not judged.")
	reloadSucceeded = exporterTable.gauge("ib_config_last_reload_successful",
		"0 when the last reload failed, so that an older config is in force.")
	reloadTime = exporterTable.gauge("ib_config_last_reload_success_timestamp_seconds",
		"When the config in force was read.")
	collectorDuration = exporterTable.gauge("ib_scrape_collector_duration_seconds",
		"Time that a collector took. Reading the devices counts under sysfs.", "collector")
	collectorSuccess = exporterTable.gauge("ib_scrape_collector_success",
		"0 when a collector's series are incomplete: a device did not answer, the last sweep failed or was partial, "+
			"or the probes cannot run as they should.", "collector")
	duplicateSeries = exporterTable.gauge("ib_scrape_duplicate_series",
		"Series that were left out of this scrape because one with the same labels came first.")
)

// Exporter describes the exporter itself.
func Exporter(rules *config.File, store *state.Store) Collector {
	return Collector{Name: "exporter", collect: func(status *monitor.Status, out *Samples) {
		reload := rules.Status()
		out.add(nodeInfo, 1, status.Node)
		out.add(buildInfo, 1, version.Version, version.Revision, version.Branch, version.GoVersion)
		out.add(historyPersistent, oneIf(store.Persistent()))
		out.add(historyAge, status.Verdict.Incidents.Age.Seconds())
		out.add(stateShared, oneIf(status.StateShared))
		out.add(bootGrace, oneIf(status.Booting))
		out.add(reloadSucceeded, oneIf(reload.Succeeded))
		out.add(reloadTime, float64(reload.LastSuccess.Unix()))
	}}
}
