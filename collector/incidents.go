package collector

import (
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/monitor"
	"github.com/ib-exporter/ib_exporter/internal/node"
)

var (
	incidentTable = &Table{Title: "Incidents"}

	incidentOpen = incidentTable.gauge("ib_incident",
		"1 while someone must act, and 0 for at least 10 minutes after. problem is the one that opened the incident, "+
			"and port is empty for an adapter.", perIncident()...)
	incidentInfo = incidentTable.gauge("ib_incident_info",
		"The switch of an open incident's port, if that was known when it opened.", perIncident("switch", "switch_id")...)
	incidentAge = incidentTable.gauge("ib_incident_age_seconds",
		"Time since an open incident's trouble began.", perIncident()...)
	incidentPage = incidentTable.gauge("ib_incident_page_info",
		"What an open incident's alert says. The newest text has the highest value.",
		perIncident("summary", "description", "cabled_to")...)
	incidentWantedRate = incidentTable.gauge("ib_incident_wanted_rate_bytes_per_second",
		"The rate that an open incident's port must have again, if that is known.", perIncident()...)
	portAcceptedAge = incidentTable.gauge("ib_port_accepted_age_seconds",
		"Time since a person last accepted the port with forget. Absent if nobody has. "+
			"device and port are empty for forget --missing.", perPort()...)
	settledRate = incidentTable.gauge("ib_settled_rate_bytes_per_second",
		"The rate that the host takes for a cable's normal one; absent while it is changing, held or at fault. "+
			"1 for a bond that is up, and -1 where the config decides. of is port, and also accepted after forget.",
		perPort("of")...)
	settledDevices = incidentTable.gauge("ib_settled_devices",
		"The adapters that the host takes for its normal number; absent while that is in doubt. "+
			"of is all, main for those that are not only side ports, and also accepted after forget.", "of")
)

// perIncident is the labels that are fixed when an incident opens, then more.
func perIncident(more ...string) []string {
	return append(perPort("problem", "severity"), more...)
}

func collectIncidents(status *monitor.Status, out *Samples) {
	summary := &status.Verdict.Incidents
	// Two incidents have the same labels if a device's name has passed to another. Then one that is open is served.
	served := map[incident.Labels]bool{}
	for _, wantOpen := range [...]bool{true, false} {
		for i := range summary.Incidents {
			found := &summary.Incidents[i]
			series := incident.Labels{Kind: found.Kind, Severity: found.Severity, Port: found.Port}
			if found.Open() == wantOpen && !served[series] {
				served[series] = true
				collectIncident(summary, found, out)
			}
		}
	}
	for _, accepted := range status.Verdict.Acceptances {
		out.addPort(portAcceptedAge, max(status.Time.Sub(accepted.Time), 0).Seconds(), accepted.Port)
	}
	collectSettled(&status.Verdict.Settled, out)
}

func collectSettled(settled *node.Settled, out *Samples) {
	for _, port := range settled.Rates {
		out.addPort(settledRate, port.Rate, port.Port, "port")
	}
	for _, port := range settled.AcceptedRates {
		out.addPort(settledRate, port.Rate, port.Port, "accepted")
	}
	if count := settled.Adapters; count != nil {
		out.add(settledDevices, float64(count.All), "all")
		out.add(settledDevices, float64(count.Main), "main")
		if count.Accepted {
			out.add(settledDevices, float64(count.All), "accepted")
		}
	}
}

func collectIncident(summary *incident.Summary, found *incident.Incident, out *Samples) {
	add := func(metric *Metric, value float64, more ...string) {
		out.addPort(metric, value, found.Port, append([]string{string(found.Kind), string(found.Severity)}, more...)...)
	}
	add(incidentOpen, oneIf(found.Open()))
	if !found.Open() {
		return
	}
	add(incidentInfo, 1, found.Switch, found.SwitchID)
	add(incidentAge, (summary.Age - found.Began).Seconds())
	cabledTo := ""
	if found.Page.Neighbor != (link.Neighbor{}) {
		cabledTo = found.Page.Neighbor.String()
	}
	add(incidentPage, found.Written.Seconds()+1, found.Page.Summary, found.Page.Description, cabledTo)
	if found.Wanted.Known() {
		add(incidentWantedRate, found.Wanted.BytesPerSecond())
	}
}
