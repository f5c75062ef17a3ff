// Package cable judges one link, for hosts and sweeps alike: the rate that it should have, its errors, its
// losses and its optics. It does no I/O.
package cable

import (
	"fmt"

	"github.com/ib-exporter/ib_exporter/internal/link"
)

// Source is the evidence behind an expected rate.
type Source string

// The sources, in the order that breaks a tie.
const (
	FromConfig   Source = "config"
	FromNeighbor Source = "neighbor"
	FromHistory  Source = "history"
	FromWidth    Source = "width"
	FromSiblings Source = "siblings"
	// FromPresent replaces FromHistory when a command has no history, so that the best rate is only the present one.
	FromPresent Source = "present"
	// FromMembers replaces FromHistory for a bond that has never had all of its members at their best.
	FromMembers Source = "members"
)

// Expectation is what a link should run at. The zero value means unknown.
type Expectation struct {
	Rate   link.Rate
	Source Source
}

// String reads like "expected 400 Gb/s (4X NDR), its best rate so far".
func (e Expectation) String() string {
	reasons := map[Source]string{
		FromConfig:   "as the config declares",
		FromNeighbor: "which both ends have enabled",
		FromHistory:  "its best rate so far",
		FromMembers:  "the sum of its bond's members",
		FromWidth:    "since InfiniBand links of this speed have four lanes",
		FromSiblings: "like most of this host's ports on the same board",
	}
	return fmt.Sprintf("expected %s, %s", e.Rate, reasons[e.Source])
}

// Evidence is what is known of one link, on a host or between switches.
// Zero fields are unknown.
type Evidence struct {
	Layer link.Layer
	// Rate is what it runs at now.
	Rate link.Rate
	// Declared comes from the config, Best from history.
	Declared, Best, Siblings link.Rate
	// BestIsSum is true if Best is the sum of a bond's members, and was never seen.
	BestIsSum bool
	Cable     link.Cable
}

// Expected is the config's rate, or else the highest that any evidence gives.
func (e Evidence) Expected() Expectation {
	expected := e.firm()
	if expected.Source != FromConfig && link.Slower(expected.Rate, e.Siblings) {
		return Expectation{e.Siblings, FromSiblings}
	}
	return expected
}

// Degraded reports whether the link runs below what evidence other than its
// siblings expects, and returns that expectation.
func (e Evidence) Degraded() (Expectation, bool) {
	expected := e.firm()
	return expected, e.Rate.Known() && link.Slower(e.Rate, expected.Rate)
}

// Verified reports whether anything but the link's own past vouches for its
// rate. A link that was slow from its first day has only that.
func (e Evidence) Verified() bool {
	return e.Declared.Known() || e.Cable.Enabled().Known() || e.Siblings.Known()
}

func (e Evidence) firm() (best Expectation) {
	if e.Declared.Known() {
		return Expectation{e.Declared, FromConfig}
	}
	for _, candidate := range [...]Expectation{
		{e.Cable.Enabled(), FromNeighbor}, {e.Best, e.sourceOfBest()}, {e.fullWidth(), FromWidth},
	} {
		if link.Slower(best.Rate, candidate.Rate) {
			best = candidate
		}
	}
	return best
}

func (e Evidence) sourceOfBest() Source {
	if e.BestIsSum {
		return FromMembers
	}
	return FromHistory
}

// fullWidth returns the 4X rate for a 1X InfiniBand link of EDR or slower, because those speeds were
// never sold as 1X. For other links it returns the zero Rate: later speeds split ports on purpose, and
// Ethernet only borrows the names.
func (e Evidence) fullWidth() link.Rate {
	if e.Layer == link.InfiniBand && e.Rate.Lanes == 1 && e.Rate.Speed <= link.EDR {
		return link.NewRate(4, e.Rate.Speed)
	}
	return link.Rate{}
}
