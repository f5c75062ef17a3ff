package mesh

import (
	"context"
	"slices"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/probe/peer"
)

const (
	// A group has two introducers, so that one may restart. A port looks for them
	// among introducersTried entries, since some exporters may be down.
	introducers      = 2
	introducersTried = 16
	// isolatedGroup is the group of the ports that have reached too few peers. They may share a network of their own.
	isolatedGroup = "lost"
)

// findMates asks for introductions if that is due, and returns when it is next due.
func (p *prober) findMates(ctx context.Context) time.Time {
	search := p.reach.search()
	own := p.port().Switch
	isolated := search.Strangers >= 2 && search.Reached < p.Partners
	hasGroup := own.ID() != "" || isolated
	if next := p.mates.nextAsk(); !hasGroup || next.After(p.now()) {
		return next
	}
	list := p.contacts.list()
	listed := func(address string) bool {
		return address != list.place && list.Contains(address) && !p.contacts.isSelf(address)
	}
	formerCaller := p.callingMate(list)
	complete := true
	for _, id := range [...]struct{ source, id string }{{"measured/", own.Measured}, {"declared/", own.Declared}} {
		if id.id != "" {
			entries, answered := p.askIntroducers(ctx, list, id.source+id.id)
			complete = complete && answered
			if p.mates.introduced(entries, listed) {
				p.partners.reviewNow()
			}
		}
	}
	if isolated {
		entries, answered := p.askIntroducers(ctx, list, isolatedGroup)
		complete = complete && answered
		// A full group is no small network, and all the ports that it has no room for would call the same members.
		if len(slices.Compact(slices.Sorted(slices.Values(entries)))) >= peer.MaxIntroduced {
			entries = nil
		}
		p.reach.suggest(slices.DeleteFunc(entries, func(address string) bool { return !listed(address) }))
		if search.Reached == 0 {
			p.partners.reviewNow()
		}
	}
	if !complete {
		return time.Time{}
	}
	p.mates.asked()
	// Greet a new caller, since it may not ask for introductions again for a while.
	caller := p.callingMate(list)
	isNew := caller != "" && caller != formerCaller
	if isNew && p.passedOver(caller) == nil && p.partners.mayGreet() {
		_, _ = p.ask(ctx, caller, "") // The answer is not needed.
	}
	return p.mates.nextAsk()
}

// callingMate returns the mate whose first mate this port is, or "" if the port has no mates.
func (p *prober) callingMate(list listing) string {
	mates := p.mates.after(list.place)
	if len(mates) == 0 {
		return ""
	}
	return mates[len(mates)-1]
}

// askIntroducers joins the named group and returns its members. complete is false if the port ran out of
// greetings before any introducer answered.
func (p *prober) askIntroducers(ctx context.Context, list listing, name string) (entries []string, complete bool) {
	answered, tried := 0, 0
	for address := range list.After(p.rail, name) {
		tried++
		if answered == introducers || tried > introducersTried || ctx.Err() != nil {
			break
		}
		switch {
		case p.contacts.isSelf(address):
			entries = append(entries, p.introducer.introduce(group{p.rail, name}, list.entry)...)
			answered++
		case p.contacts.outage(address).reasonAt(p.now()) != nil: // Its exporter is down.
		case !p.partners.mayGreet():
			return entries, answered > 0
		default:
			self := p.contacts.hello(address, p.rail)
			self.Introduce = name
			reply, err := p.greet(ctx, address, self)
			if err == nil {
				entries = append(entries, reply.Introduced...)
				answered++
			}
		}
	}
	return entries, true
}
