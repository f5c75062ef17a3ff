package node

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
)

// checkOptics judges only while the link is up: a dead link is dark, and is a problem already.
func (j *judge) checkOptics(c *portCase) {
	ends := j.endsAt(c.ID)
	if !c.Port.Up() || j.PHY == nil {
		return
	}
	unread := slices.ContainsFunc(j.PHY, func(a PHYAnswer) bool {
		partlyRead := a.Reading != nil && a.Reading.SensorsUnread
		return a.Port == c.ID && (a.Gap != cable.NoGap || partlyRead)
	})
	open := slices.ContainsFunc(j.open, func(r *incident.Record) bool {
		return r.Port == c.ID && r.Kind == problem.OpticsDegraded
	})
	judged := ends
	if len(ends) == 1 && j.moduleOverheats(c) { // Of a bond's modules, its device shows only one.
		judged = []cable.End{withoutTemperature(ends[0])}
	}
	finding := cable.JudgeOptics(c.link, judged, open)
	if finding.Message == "" && unread && j.holdIfUnchanged(c.ID, problem.OpticsDegraded) {
		return
	}
	if !slices.ContainsFunc(ends, cable.End.HasSensors) {
		return
	}
	if finding.Message != "" {
		finding.Message += c.cabling()
		finding.Advice += " " + c.acceptByRule("ignore_problems: [optics_degraded]")
	}
	j.portCheck(c, problem.OpticsDegraded, finding, false)
}

func withoutTemperature(end cable.End) cable.End {
	reading := *end.Reading
	reading.Module.Sensors = slices.DeleteFunc(slices.Clone(reading.Module.Sensors),
		func(sensor phy.Sensor) bool { return sensor.Quantity == phy.Temperature })
	end.Reading = &reading
	return end
}
