package collector

import (
	"strconv"

	"github.com/ib-exporter/ib_exporter/internal/fabric"
	"github.com/ib-exporter/ib_exporter/internal/fabric/graph"
)

func collectFabricIncidents(verdict *fabric.Verdict, sweep *graph.Sweep, out *Samples) {
	out.add(fabricIncidentsComplete, oneIf(verdict.IncidentsComplete))
	stale := sweep.Stale(verdict.Time)
	for i := range verdict.Incidents {
		incident := &verdict.Incidents[i]
		labels := fabricIncidentLabels(incident)
		out.add(fabricIncident, oneIf(incident.Open()), labels...)
		if !incident.Open() {
			continue
		}
		out.add(fabricIncidentAge, max(0, verdict.Time.Sub(incident.Since).Seconds()), labels...)
		out.add(fabricIncidentSeen, oneIf(incident.Seen && !stale), labels...)
		hostPort := ""
		if incident.Host.Port != 0 {
			hostPort = strconv.Itoa(incident.Host.Port)
		}
		out.add(fabricIncidentInfo, 1,
			append(labels, incident.Switch, incident.SwitchID, incident.Host.GUID.String(), hostPort)...)
		out.add(fabricIncidentPage, incident.Written.Seconds()+1,
			append(labels, incident.Page.Summary, incident.Page.Description)...)
	}
	for _, stranded := range verdict.Stranded {
		out.add(fabricDarkSwitch, 1, stranded.Switch.String(), stranded.Adapter.String())
	}
}

// fabricIncidentLabels are the values of perFabricIncident.
func fabricIncidentLabels(incident *fabric.Incident) []string {
	var cable, subnet string
	switch at := incident.Part.Cable; {
	case at.Port != 0:
		cable = at.String()
	case incident.IsSubnet():
		subnet = at.GUID.String()
	}
	return []string{cable, subnet, incident.Part.Subject, string(incident.Kind), string(incident.Severity)}
}
