// Package clock handles times that are stored, and that may have been read from a clock that was set since.
package clock

import (
	"time"
)

// Within reports whether then is less than limit before or after now. A time far in the future means
// that the clock has been set back since.
func Within(limit time.Duration, then, now time.Time) bool { return now.Sub(then).Abs() < limit }

// Storable drops what a time would lose in the state file.
func Storable(t time.Time) time.Time { return t.Round(0).UTC() }
