package problem

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// Level is an overall verdict.
type Level string

// The levels.
const (
	LevelOK       Level = "ok"
	LevelWarning  Level = "warning"
	LevelCritical Level = "critical"
	LevelUnknown  Level = "unknown"
)

// ExitCode follows the Nagios convention.
func (l Level) ExitCode() int {
	switch l {
	case LevelOK:
		return 0
	case LevelWarning:
		return 1
	case LevelCritical:
		return 2
	default:
		return 3
	}
}

// Worse combines two levels: critical outranks unknown, which outranks warning.
func (l Level) Worse(other Level) Level {
	for _, level := range [...]Level{LevelCritical, LevelUnknown, LevelWarning} {
		if l == level || other == level {
			return level
		}
	}
	return LevelOK
}

// CompareUrgency sorts what to read first: critical, warning, unknown, then the rest.
func CompareUrgency(a, b Level) int {
	order := []Level{LevelUnknown, LevelWarning, LevelCritical}
	return cmp.Compare(slices.Index(order, b), slices.Index(order, a))
}

// LevelAt is the worst of the problems of a port and of its device, or empty if there is none.
func LevelAt(problems []Problem, port host.PortID) (level Level) {
	for i := range problems {
		if at := problems[i].Port; at.Device == port.Device && (at.Number == 0 || at.Number == port.Number) {
			level = level.Worse(Level(problems[i].Severity))
		}
	}
	return level
}
