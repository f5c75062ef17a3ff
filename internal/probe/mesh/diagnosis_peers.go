package mesh

import (
	"context"
	"iter"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/blame"
)

// retestWithPeers retests with the port's partners, then with its mates, then with stand-ins. A port
// without mates is finally retested with the nearby peers in the sorted list.
func (d *diagnosis) retestWithPeers(ctx context.Context) {
	mates := slices.DeleteFunc(d.mates.after(d.list.place), func(address string) bool {
		return d.contacts.outage(address).err != nil || d.partners.unfit(address).err != nil
	})
	d.Mates = len(mates)
	d.checkSpellWithNewPeer(ctx)
	// A port has few bursts to spend, and two mates are all the witnesses that it needs.
	matesOnly := d.Probes == probe.Burst && len(mates) >= enoughLikely
	likely := 0
	if d.Role == probe.Answered {
		d.Unconfirmed = d.results.unconfirmedCallers(d.Probes)
	} else {
		likely = d.tryPartners(ctx, matesOnly)
	}
	likely += d.tryOthers(ctx, slices.Values(mates), probe.Retest, 0)
	if d.Role == probe.Started && !matesOnly {
		d.tryOthers(ctx, d.list.After(d.rail, d.list.place), probe.StandIn, likely)
	}
	// Some may have turned out to be on another switch.
	d.Mates = len(slices.DeleteFunc(mates, func(address string) bool { return !d.mates.has(address) }))
	d.results.fillEvidence(&d.Evidence)
	if !d.cleared && d.Mates == 0 && d.WorthRetest() && !d.AloneOnSwitch() {
		d.Sides = [2]blame.ListSide{d.trySide(ctx, -1), d.trySide(ctx, 1)}
	}
}

// checkSpellWithNewPeer makes the probe that nextSpellCheck calls for, with a nearby peer that has not
// been tried. If only some of the spines are congested, each new path is a chance to clear the port.
func (d *diagnosis) checkSpellWithNewPeer(ctx context.Context) {
	for _, address := range d.list.Nearby(d.list.place, mostAsked/4) {
		if d.cleared || !due(d.nextSpellCheck(), d.now()) || d.unfinished {
			return
		}
		if !d.results.hasHistory(d.Probes, d.Role, address) {
			d.tryPeer(ctx, address, probe.Retest, true)
		}
	}
}

// tryPartners retests with the partners, and returns how many are likely to become witnesses.
func (d *diagnosis) tryPartners(ctx context.Context, matesOnly bool) (likely int) {
	for _, address := range d.results.bestFirst(d.Probes, d.partners.list()) {
		if d.cleared {
			break
		}
		if matesOnly && !d.mates.has(address) {
			continue
		}
		outcome := d.tryPeer(ctx, address, probe.Retest, false)
		// Bursts do not wait for every partner: one that runs a job may never have a gap for a burst.
		if outcome.canProbe && (outcome.history == nil || !outcome.history.Streak.Bad()) && d.Probes != probe.Burst {
			d.Unconfirmed++
		}
		if outcome.likelyWitness() {
			likely++
		}
	}
	return likely
}

// tryOthers retests with the candidates until enough peers are likely to become witnesses. likely is how
// many were found before, and the result includes those.
func (d *diagnosis) tryOthers(ctx context.Context, candidates iter.Seq[string], purpose probe.Purpose, likely int) int {
	asked, faulty := 0, 0
	for address := range candidates {
		if d.cleared || asked == mostAsked || likely >= enoughLikely || faulty == enoughFaulty {
			break
		}
		if d.Role == probe.Started && d.partners.has(address) || d.passedOver(address) != nil ||
			purpose == probe.StandIn && d.mates.has(address) {
			continue
		}
		asked++
		if outcome := d.tryPeer(ctx, address, purpose, purpose == probe.Retest); outcome.likelyWitness() {
			likely++
		} else if outcome.history != nil || outcome.idle && outcome.troubled {
			faulty++
		}
	}
	return likely
}

// trySide retests with the nearest idle and sound peer on one side of the
// sorted list.
func (d *diagnosis) trySide(ctx context.Context, direction int) (side blame.ListSide) {
	side.Distance = 1
	undecided := 0
	for distance, address := range d.list.Beside(d.list.place, direction) {
		if d.cleared || side.Shared() {
			return side
		}
		if distance > mostAsked {
			break
		}
		outcome := d.tryPeer(ctx, address, probe.Retest, true)
		switch {
		case outcome.history != nil && outcome.history.Witness():
			side.Witness = outcome.history
			side.Distance = distance
			return side
		case outcome.likelyWitness() && d.Probes == probe.Burst && undecided < enoughLikely:
			// The jobs at the two ends may seldom pause together, so try the next peer too.
			undecided++
		case outcome.likelyWitness():
			return side
		}
		side.PassOver(distance, outcome.history, outcome.troubled)
		side.Distance = distance + 1
	}
	side.Ended = true
	return side
}
