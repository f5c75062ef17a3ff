// Package incident is the one place where time is judged. A problem is what is wrong now; an incident is one part's
// trouble as a person lives it, from the first confirmed problem to the end of the repair. Pages and drains only read
// incidents. The package does no I/O, and serves host ports, adapters and swept cables alike.
//
// With the default wait of two minutes:
//
//   - A part that is bad for two minutes in any ten opens an incident. Closing it clears that count.
//   - The incident closes once the part has been seen sound for two minutes without a break, or for ten if it had
//     another incident within the hour before. Time in which nothing could be seen counts as neither.
//   - All critical problems of a part are one incident, which an adapter shares with its ports. Each kind of warning
//     is an incident of its own, and none opens beside a critical one.
//   - While a part has an incident, the losses of its link are taken for its repair, unless they go on for 15 minutes.
package incident

import (
	"time"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Part is what a person goes and touches. Unlike a device's name, it stays the same across reboots.
type Part struct {
	// Adapter is a PCI address, or a name where there is none. Port is 0 for the adapter itself.
	Adapter string `json:"adapter,omitempty" anonymize:"keep"`
	Port    int    `json:"port,omitempty"`
	// Cable and Subject are those of a problem that a sweep has found.
	Cable   link.EndID `json:"cable,omitzero"`
	Subject string     `json:"subject,omitempty"`
}

// adapter returns the adapter that a host's port is on. It reports false for any other part.
func (p Part) adapter() (Part, bool) { return Part{Adapter: p.Adapter}, p.Port > 0 }

// isOrIsOn reports whether the part is the other one, or one of its ports.
func (p Part) isOrIsOn(other Part) bool {
	adapter, isPort := p.adapter()
	return p == other || isPort && adapter == other
}

// Check is one kind of problem on one part.
type Check struct {
	Part Part         `json:"part"`
	Kind problem.Kind `json:"problem"`
}

// Labels identify an incident's alert. They are fixed when it opens, since a change would page again.
type Labels struct {
	// Kind is the problem that opened the incident.
	Kind     problem.Kind     `json:"problem"`
	Severity problem.Severity `json:"severity"`
	// Port is the name that a host's part had.
	Port host.PortID `json:"at,omitzero"`
	// Switch and SwitchID are empty if the part's switch was not known.
	Switch   string `json:"switch,omitempty"`
	SwitchID string `json:"switch_id,omitempty"`
}

// Incident is one part's critical trouble, or one kind of warning about it. Its times are ages of its Log.
type Incident struct {
	Part Part `json:"part"`
	Labels
	// Began is when the trouble was first seen. Closed is 0 while the incident is open.
	Began  time.Duration `json:"began_ns"`
	Closed time.Duration `json:"closed_ns,omitempty"`
	// Relapse is true if the part had had such an incident shortly before.
	Relapse bool `json:"relapse,omitempty"`
	// Accepted is true from when a person accepts the part until it is next seen bad. It then closes without a wait.
	Accepted bool `json:"accepted,omitempty"`
	// Checks are those that have failed during the incident. It closes only while all of them can be made.
	Checks []Check `json:"checks"`
	// Wanted is the rate that the part must have again, if its symptoms gave one.
	Wanted link.Rate `json:"wanted_rate,omitzero"`

	// Page describes Symptom, the worst problem that was last seen. Written is when it last changed.
	Symptom problem.Kind  `json:"symptom"`
	Page    Page          `json:"page,omitzero"`
	Written time.Duration `json:"written_ns"`

	// soundFor is how long the part has been seen sound, if sound is true. A restart begins that anew.
	sound    bool
	soundFor time.Duration
}

// Open reports whether someone must still act.
func (i *Incident) Open() bool { return i.Closed == 0 }

// track is the same for all problems that belong to one incident.
type track struct {
	Part Part `json:"part"`
	// Warning is empty for a part's critical problems.
	Warning problem.Kind `json:"warning,omitempty"`
}

func trackOf(part Part, kind problem.Kind, severity problem.Severity) track {
	if severity == problem.Critical {
		return track{Part: part}
	}
	return track{Part: part, Warning: kind}
}

func (i *Incident) track() track { return trackOf(i.Part, i.Kind, i.Severity) }
