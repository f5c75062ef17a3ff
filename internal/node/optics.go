package node

import (
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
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
	finding := cable.JudgeOptics(c.link, ends, open)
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
