package node

import (
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/cable"
	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

func (j *judge) checkErrors(c *portCase) {
	log := &c.record.Errors
	finding := log.Finding(c.ID.String(), c.ID.Short())
	if finding.Message != "" {
		finding.Message += c.cabling()
		finding.Advice += " " + c.acceptByRule("ignore_problems: [link_errors]")
	}
	if finding.Message != "" || c.CountsErrors {
		j.portCheck(c, problem.LinkErrors, finding, false)
	}
	if log.RetryRatio > 0 {
		j.portCheck(c, problem.LinkRetransmits, problem.Finding{
			Message: fmt.Sprintf("%s has had to retry once in every %.0f packets that it sent within %s",
				c.ID, 1/log.RetryRatio, unit.Age(log.Window.Seconds())),
			Advice:  retryAdvice(c.Device.Driver) + " " + c.acceptByRule("ignore_problems: [link_retransmits]"),
			Passing: log.RetryProbation > 0,
		}, false)
	} else if c.record.countsRetries {
		j.portCheck(c, problem.LinkRetransmits, problem.Finding{}, false)
	}
}

func retryAdvice(driver string) string {
	if counter := host.SilenceCounter(driver); counter != "" {
		return "Its packets time out, or its peers do not answer: see whether its " + counter + " rises. If so, " +
			"check that they are up and that the security group allows all traffic within itself. " +
			"If only this adapter retries, replace the instance."
	}
	return "The cause may be anywhere on the path: this cable, a switch, congestion or the other host. " +
		"Look for link errors and discards here, on the switches and on its peers."
}

func (p *PortHistory) observeErrors(e *Evidence, port *host.Port) (changed bool) {
	if !port.Up() && !port.Down() {
		return false
	}
	reading := cable.ReadingOfHost(port)
	if reading.HasCounters() {
		p.countsErrors = reading.CountsErrors()
		p.countsRetries = reading.CountsRetries()
	}
	watch := cable.ErrorWatch{
		Window: e.ErrorWindow,
		Limits: e.ruleFor(p.subject()).BitErrors,
		Paused: e.Booting || e.Bystander || !p.Role.Wired(),
	}
	return p.Errors.Observe(&p.errorTally, reading, watch, e.Now)
}

// StuckErrorCounters names the cable's error counters that are stuck at their maximum.
func (v *PortVerdict) StuckErrorCounters() []string {
	if v.Port == nil || v.Role != host.RoleCable {
		return nil
	}
	return v.Port.Totals().StuckErrorFiles()
}
