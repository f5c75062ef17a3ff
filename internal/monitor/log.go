package monitor

import (
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/ib-exporter/ib_exporter/internal/incident"
	"github.com/ib-exporter/ib_exporter/internal/text/unit"
)

// logChange writes one line for a problem that has opened, changed severity or cleared.
func logChange(logger log.Logger, change incident.Change, now time.Time) {
	logger = log.With(logger, "problem", change.Kind, "severity", change.Severity)
	switch {
	case change.Cable.Port != 0:
		logger = log.With(logger, "cable", change.Cable)
	case change.Subject != "":
		logger = log.With(logger, "subject", change.Subject)
	case change.Cable.GUID != 0:
		logger = log.With(logger, "subnet", change.Cable.GUID)
	case change.Port.Number != 0:
		logger = log.With(logger, "device", change.Port.Device, "port", change.Port.Number)
	default:
		logger = log.With(logger, "device", change.Port.Device)
	}
	message := "Problem " + string(change.Event)
	if change.Event == incident.Cleared {
		_ = level.Info(logger).Log("msg", message, "lasted", now.Sub(change.Since).Round(time.Second))
	} else {
		_ = level.Warn(logger).Log("msg", message, "since", unit.Time(change.Since), "detail", change.Message)
	}
}
