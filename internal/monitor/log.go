package monitor

import (
	"slices"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/problem"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// log writes a line for all that has happened to problems and incidents since the last judgement.
func (s *Status) log(logger log.Logger) {
	for _, change := range s.changes() {
		logChange(logger, change, s.Time)
	}
	for _, turned := range s.turned() {
		logIncident(logger, &turned)
	}
}

// logHolds tells of the holds that an exporter finds at its start, and of those that have ended since the status
// before. The store logs each as it is given.
func (s *Status) logHolds(logger log.Logger, before *Status) {
	if before.Time.IsZero() && !s.Bystander {
		for _, hold := range s.Verdict.Holds {
			_ = level.Warn(logger).Log("msg", "Hold in force", "what", hold.Name(),
				"left", hold.Left.Round(time.Second), "by", hold.By)
		}
	}
	for _, old := range before.Verdict.Holds {
		if !slices.ContainsFunc(s.Verdict.Holds, func(hold incident.Hold) bool { return hold.What == old.What }) {
			_ = level.Info(logger).Log("msg", "Hold ended", "what", old.Name())
		}
	}
}

func logIncident(logger log.Logger, turned *incident.Incident) {
	logger = withProblem(logger, &problem.Problem{
		Kind: turned.Kind, Severity: turned.Severity,
		Port: turned.Port, Cable: turned.Part.Cable, Subject: turned.Part.Subject,
	})
	if turned.Open() {
		_ = level.Warn(logger).Log("msg", "Incident opened", "detail", turned.Page.Summary)
	} else {
		_ = level.Info(logger).Log("msg", "Incident closed", "lasted", (turned.Closed - turned.Began).Round(time.Second))
	}
}

// withProblem has each line say what is wrong, and where.
func withProblem(logger log.Logger, found *problem.Problem) log.Logger {
	logger = log.With(logger, "problem", found.Kind, "severity", found.Severity)
	switch {
	case found.Cable.Port != 0:
		return log.With(logger, "cable", found.Cable)
	case found.Subject != "":
		return log.With(logger, "subject", found.Subject)
	case found.Cable.GUID != 0:
		return log.With(logger, "subnet", found.Cable.GUID)
	case found.Port.Number != 0:
		return log.With(logger, "device", found.Port.Device, "port", found.Port.Number)
	}
	return log.With(logger, "device", found.Port.Device)
}

func logChange(logger log.Logger, change incident.Change, now time.Time) {
	logger = withProblem(logger, &change.Problem)
	message := "Problem " + string(change.Event)
	if change.Event == incident.Cleared {
		_ = level.Info(logger).Log("msg", message, "lasted", now.Sub(change.Since).Round(time.Second))
	} else {
		_ = level.Warn(logger).Log("msg", message, "since", unit.Time(change.Since), "detail", change.Message)
	}
}
