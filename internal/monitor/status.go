package monitor

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/health"
	"github.com/ib-exporter/ib_exporter/internal/host"
)

// Status is a host and its verdict at one moment. It is shared: never modify one.
type Status struct {
	Node    string
	Time    time.Time
	Host    *host.Host
	Verdict health.Verdict
	// Booting is true within the boot grace.
	Booting bool
	// Gathered is the evidence of the sources.
	Gathered health.Gathered
	Origin
	// StateShared is true when another host uses the state file that this one was given.
	StateShared bool
	// ReadDuration is how long sysfs took.
	ReadDuration time.Duration
}

// Origin says where a Status comes from, if not from an exporter on the live host.
type Origin struct {
	// Bystander is true for a command, and for any replay of a snapshot that has a time.
	Bystander bool
	// Replay is true for a snapshot. Taken is zero if that holds sysfs alone.
	Replay bool
	Taken  time.Time
	// StateError says why the state file could not be read.
	StateError string
}
