package mesh

import (
	"context"
	"iter"
	"slices"

	"github.com/ib-exporter/ib_exporter/internal/probe"
)

// mostResting is how many useless witnesses end the search for new ones. By then the whole rail is the suspect.
const mostResting = 8

// candidate is a peer to retest with. invite is true if the peer is to start the probe, and hope if only a good result
// is wanted of it.
type candidate struct {
	address string
	purpose probe.Purpose
	invite  bool
	hope    bool
}

// candidates yields the peers to retest with, each once, the most useful first. One good result clears a port of a
// steady fault, so a peer that may give one comes before the witnesses.
func (d *diagnosis) candidates(ctx context.Context) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		var offered []string
		invite := d.ledger.Role() == probe.Answered && !d.anyResult && d.symptom != slowBursts
		offer := func(next candidate) bool {
			if next.address == "" || slices.Contains(offered, next.address) || !d.mayCall(next.address) {
				return true
			}
			offered = append(offered, next.address)
			return yield(next)
		}
		mates := d.liveMates()
		if !invite && d.switchMayMislead(mates) {
			for _, address := range d.hopes(ctx) {
				if !offer(candidate{address: address, purpose: probe.Retest, hope: true}) {
					return
				}
			}
		}
		var resting []string
		recent := d.ledger.Recent()
		for address, purpose := range d.witnesses(mates, invite) {
			if slices.Contains(recent, address) || d.isUseless(address) {
				resting = append(resting, address)
			} else if !offer(candidate{address: address, purpose: purpose, invite: invite}) {
				return
			}
			if len(resting) == mostResting {
				break
			}
		}
		slices.SortStableFunc(resting, d.compareTurns)
		for _, address := range resting {
			if !offer(candidate{address: address, purpose: probe.Retest, invite: invite}) {
				return
			}
		}
	}
}

// isUseless holds for a witness that keeps failing with the port, and has done well with nobody meanwhile.
func (d *diagnosis) isUseless(address string) bool {
	failures, vouched := d.ledger.Failures(address)
	return failures >= probe.BadRunning && !vouched
}

// compareTurns puts the peers that have had the fewest turns first.
func (d *diagnosis) compareTurns(a, b string) int {
	ofA, _ := d.ledger.Failures(a)
	ofB, _ := d.ledger.Failures(b)
	return ofA - ofB
}

func (p *prober) mayCall(address string) bool {
	return !p.contacts.isSelf(address) && p.passedOver(address) == nil && p.contacts.list().Contains(address)
}

// liveMates lists the mates whose exporters answer, and notes how many do not.
func (p *prober) liveMates() []string {
	all := p.mates.after(p.contacts.list().place)
	count := len(all)
	live := slices.DeleteFunc(all, func(address string) bool {
		return p.contacts.outage(address).err != nil || p.partners.unfit(address).err != nil
	})
	p.absentMates.Store(int64(count - len(live)))
	return live
}

// switchMayMislead reports whether the port may do well with peers other than its mates: it has none, or knows
// them only from a file, which may be out of date.
func (d *diagnosis) switchMayMislead(mates []string) bool {
	return len(mates) == 0 || d.port().Switch.Measured == ""
}

// hopes are the peers that the port is likeliest to do well with if its switch or its uplinks are at fault. They are
// the last one that it did well with and, in every other step, ports with the same trouble. Those behind the same
// uplinks reach each other, whatever their names and the topology file say.
func (d *diagnosis) hopes(ctx context.Context) (addresses []string) {
	untried := func(address string) bool {
		failures, _ := d.ledger.Failures(address)
		return failures == 0
	}
	since, _ := d.ledger.Run()
	if (!since.IsZero() || d.blamed) && untried(d.hope) {
		addresses = append(addresses, d.hope)
	}
	// Many sound ports have slow bursts for a moment, and would crowd the others out of the group.
	passing := d.symptom == slowBursts && (since.IsZero() || d.now().Sub(since) < d.spellGap())
	if passing || !d.ledger.Widespread() {
		return addresses
	}
	fellows := d.fellows(ctx)
	recent := d.ledger.Recent()
	justTried := len(recent) > 0 && slices.Contains(fellows, recent[0])
	if since.IsZero() || justTried {
		return addresses
	}
	fellows = slices.DeleteFunc(fellows, func(address string) bool { return !untried(address) })
	if len(fellows) > 0 {
		addresses = append(addresses, fellows[d.randomBelow(int64(len(fellows)))])
	}
	return addresses
}

// fellows joins the group of the rail's ports that have the same problem with several peers, and returns the others.
func (d *diagnosis) fellows(ctx context.Context) []string {
	list := d.contacts.list()
	entries, _ := d.askIntroducers(ctx, list, string(d.symptom.kind())+"/"+string(d.symptom.problem()))
	return slices.DeleteFunc(entries, d.contacts.isSelf)
}

// witnesses yields the peers whose bad results would count: the mates, or else the nearest entries of the sorted
// list, which share the port's switch if the names follow the cabling. Stand-ins follow where they are of use.
func (d *diagnosis) witnesses(mates []string, invite bool) iter.Seq2[string, probe.Purpose] {
	return func(yield func(string, probe.Purpose) bool) {
		list := d.contacts.list()
		near := mates
		switch {
		case d.ledger.Empty():
			near = slices.Concat(d.partners.list(), mates)
		case len(mates) == 0:
			near = list.Nearby(list.place, mostAsked/2)
		}
		for _, address := range near {
			if !yield(address, probe.Retest) {
				return
			}
		}
		if invite || len(mates) > 1 && !d.anyResult {
			return
		}
		count := 0
		for address := range list.After(d.rail, list.place) {
			count++
			if count > mostAsked || !yield(address, probe.StandIn) {
				return
			}
		}
	}
}
