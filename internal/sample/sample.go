// Package sample judges what the ports of a job's hosts did between two readings, for `check --sample`. It does no I/O.
package sample

import (
	"cmp"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/host"
	"github.com/ib-exporter/ib_exporter/internal/link"
	"github.com/ib-exporter/ib_exporter/internal/node"
	"github.com/ib-exporter/ib_exporter/internal/problem"
)

// Host is a host that answered twice.
type Host struct {
	// Seconds is the time between the host's two answers. It is used for totals that have no times of their own.
	Seconds float64
	// Restarted is true when the answers came from two runs of its exporter.
	Restarted bool
	// Ports are its cables, without those that its config ignores.
	Ports []Port
}

// Port is a cable as it was at the end of a sample, with its totals at both ends.
type Port struct {
	ID            host.PortID
	Rail, Network string
	Layer         link.Layer
	Rate          link.Rate
	Active        bool
	// Troubled is true when the host reports a problem on this port or its device.
	Troubled bool
	Neighbor link.Neighbor
	Card     host.Card
	GPUs     []string
	// Before and After are the port's totals at the two readings. Each is nil if the port could not be read then.
	Before, After *Totals
}

// Oddity is a way in which a port stands out in a sample.
type Oddity string

// The oddities.
const (
	OddErrors  Oddity = "errors"
	OddRetries Oddity = "retries"
	UnusedRail Oddity = "unused_rail"
	UnusedHost Oddity = "unused_host"
	LowTraffic Oddity = "low_traffic"
	OddPauses  Oddity = "paused"
	OddWaits   Oddity = "waits"
)

// precedence puts causes before what may be their effects.
func (o Oddity) precedence() int {
	return slices.Index([]Oddity{OddErrors, OddRetries, UnusedRail, UnusedHost, LowTraffic, OddPauses, OddWaits}, o)
}

// Finding is one thing that stands out. Port is zero for a whole host.
type Finding struct {
	Kind            Oddity
	Host            int
	Port            host.PortID
	Message, Advice string
	// Widespread is true if most busy ports have the same finding, so that no one part is its cause.
	Widespread bool
	// size orders the findings of one kind.
	size float64
}

// Remark is a sentence about a host's port, or with a zero Port about the host.
type Remark struct {
	Host int
	Port host.PortID
	// Text does not name the port, so that many ports can share one line of the report.
	Text string
}

// Verdict says what happened on some hosts between two readings. Hosts are given by their indexes.
type Verdict struct {
	Level problem.Level
	// Findings are sorted by kind, causes before effects, and then by size.
	Findings []Finding
	// Doubts say what could not be determined, and make the level unknown. Gaps say what a port does not
	// count, and do not change the level.
	Doubts, Gaps []Remark
	Rails        []RailActivity
	// Quiet is true when no port was busy, so that little could have stood out.
	Quiet bool
}

// judge collects a Verdict.
type judge struct {
	Verdict
	ports []*activity
	// busy is the number of busy ports.
	busy int
}

// Judge compares each port with its limits, and with the ports of the other hosts.
func Judge(hosts []Host) Verdict {
	j := &judge{}
	for h := range hosts {
		j.measureHost(h, &hosts[h])
	}
	for _, a := range j.ports {
		j.checkErrors(a)
		j.checkRetries(a)
	}
	rails := railsOf(j.ports)
	j.checkCongestion()
	j.checkRails(rails, len(hosts))
	j.adviseOnSharedCauses()
	slices.SortStableFunc(j.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Kind.precedence(), b.Kind.precedence()), cmp.Compare(b.size, a.size))
	})
	j.Quiet = j.busy == 0
	j.Level = problem.LevelOK
	if len(j.Findings) > 0 {
		j.Level = problem.LevelWarning
	}
	if len(j.Doubts) > 0 {
		j.Level = j.Level.Worse(problem.LevelUnknown)
	}
	return j.Verdict
}

func (j *judge) report(kind Oddity, a *activity, size float64, message, advice string) {
	message = a.ID.String() + " " + message
	if a.Neighbor != (link.Neighbor{}) && kind != UnusedRail {
		message += "; cabled to " + a.Neighbor.String()
	}
	message = node.WithGPUs(message+node.SeatClause(a.Card), a.GPUs)
	j.Findings = append(j.Findings, Finding{
		Kind: kind, Host: a.host, Port: a.ID, Message: message, Advice: advice, size: size,
	})
}

// sharedCause replaces the advice for one port when most busy ports have the same finding.
const sharedCause = "Most busy ports do the same, so the cause is shared and is not one port's cable. " +
	"Run `ib_exporter fabric` to look for a bad link " +
	"between switches. Check whether the job or its storage sends from many hosts to one, " +
	"and on RoCE that hosts and switches agree on PFC and ECN."

func (j *judge) adviseOnSharedCauses() {
	const fewest = 4
	counts := map[Oddity]int{}
	for _, finding := range j.Findings {
		counts[finding.Kind]++
	}
	for i := range j.Findings {
		finding := &j.Findings[i]
		count := counts[finding.Kind]
		onMostPorts := count >= fewest && j.busy >= fewest && 2*count > j.busy
		if onMostPorts && slices.Contains([]Oddity{OddRetries, OddPauses, OddWaits}, finding.Kind) {
			finding.Advice = sharedCause
			finding.Widespread = true
		}
	}
}
